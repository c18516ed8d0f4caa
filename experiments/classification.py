"""Scoring a tuned method on the unseen test classes."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from zsl_jax import Candidates, Dataset, Fitted, selective
from zsl_jax.files import write_csv


@dataclasses.dataclass(frozen=True)
class Predictions:
    """An entry for each unseen test sample. Classes index `test.class_names`."""

    test: Dataset
    predicted: np.ndarray
    confidences: dict[str, np.ndarray]

    @classmethod
    def of(cls, fitted: Fitted, data: Dataset) -> "Predictions":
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
        }

    def write(self, path: Path) -> None:
        names = np.array(self.test.class_names, object)
        confidence = self.confidences["confidence"].tolist()
        columns = self.test.ids, names[self.test.labels], names[self.predicted], confidence
        header = "id", "true_class", "predicted_class", "confidence"
        write_csv(path, header, zip(*columns, strict=True))
