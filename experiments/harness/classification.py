"""Tuning a classifier, and scoring it on the unseen test classes."""

import dataclasses
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ml_collections import ConfigDict

from experiments.harness import curves, tuning
from experiments.harness.results import tuning_record
from zsl_jax import (
    Candidates,
    Dataset,
    Fitted,
    Folds,
    Method,
    Sweep,
    learn_confidence,
    selective,
    with_transduction,
)
from zsl_jax.files import write_csv


@dataclasses.dataclass(frozen=True)
class Scored:
    """An entry for each unseen test sample. Classes index `test.class_names`."""

    test: Dataset
    predicted: np.ndarray
    confidences: dict[str, np.ndarray]

    @classmethod
    def of(cls, fitted: Fitted, data: Dataset) -> "Scored":
        test, unseen = data.test_set(), np.flatnonzero(~data.seen)
        candidates = Candidates.of(
            data.attributes[unseen], dtype=fitted.preprocessing.typical.dtype
        )
        decision = fitted.decide(test.features, candidates)
        confidences = {name: np.asarray(v) for name, v in decision.confidences.items()}
        return cls(test, unseen[decision.predicted], confidences)

    @property
    def correct(self) -> np.ndarray:
        return self.predicted == self.test.labels

    def record(self) -> dict[str, Any]:
        """The metrics for `results.json`."""
        outcomes = self.confidences["confidence"], self.correct
        return {
            "accuracy": float(self.correct.mean()),
            "per_class_accuracy": selective.per_class_accuracy(self.test.labels, self.predicted),
            "aurcc": selective.aurcc(*outcomes),
            "excess_aurcc": selective.excess_aurcc(*outcomes),
            "augrc": selective.augrc(*outcomes),
            "coverage_at_risk": {
                str(risk): selective.coverage_at_risk(*outcomes, risk) for risk in (0.05, 0.1, 0.2)
            },
            "aurcc_by_confidence": {
                name: selective.aurcc(values, self.correct)
                for name, values in self.confidences.items()
            },
            "curves": {
                name: curves.risk_by_coverage(values, self.correct)
                for name, values in self.confidences.items()
                if name in curves.CONFIDENCES
            },
        }

    def write(self, path: Path) -> None:
        names = np.array(self.test.class_names, object)
        confidence = self.confidences["confidence"].tolist()
        columns = self.test.ids, names[self.test.labels], names[self.predicted], confidence
        header = "id", "true_class", "predicted_class", "confidence"
        write_csv(path, header, zip(*columns, strict=True))


class Evaluation(NamedTuple):
    """A tuned method, its test predictions, and its entry in `results.json`."""

    tuned: Sweep
    predictions: Scored
    record: dict[str, Any]


def chosen_classifiers(config: ConfigDict, default: tuple[str, ...]) -> dict[str, Method]:
    """The methods to run, wrapped as `config.transductive` asks."""
    methods = tuning.chosen_methods(config, default)
    return {name: with_transduction(each, config.transductive) for name, each in methods.items()}


def label(name: str, config: ConfigDict) -> str:
    """A method's name in tables and figures, marked if it saw the test features."""
    return name if config.transductive == "none" else f"{name} ({config.transductive})"


def evaluate(
    name: str,
    method: Method,
    data: Dataset,
    folds: Folds,
    config: ConfigDict,
    workdir: Path,
    learn: bool = False,
) -> Evaluation:
    """Tunes and predicts. The confidences include "own", and with `learn` also "learned"."""
    start, grid = time.perf_counter(), tuning.grid_for(config, name, method)
    tuned = tuning.tune(name, method, grid, folds, config, workdir)
    predictions = Scored.of(learn_confidence(tuned) if learn else tuned.fitted, data)
    found = predictions.confidences
    found["learned" if learn else "own"] = found["confidence"]
    found["confidence"] = found["own"]  # The headline figures judge all methods alike.
    record = predictions.record() | tuning_record(tuned, time.perf_counter() - start)
    record |= {"confidence": "own", "transductive": config.transductive}
    if learn:
        record["calibration_error"] = selective.calibration_error(
            found["learned"], predictions.correct
        )
    return Evaluation(tuned, predictions, record)
