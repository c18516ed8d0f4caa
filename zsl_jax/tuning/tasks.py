"""What a sweep measures on a fold's held-out classes."""

import dataclasses
import operator
from typing import Any, ClassVar, NamedTuple, Protocol

import jax
import numpy as np

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.decision import Decision, decide
from zsl_jax.core.method import Method, Params
from zsl_jax.core.preprocessing import Preparation, Preprocessing, prepare
from zsl_jax.selective import metrics
from zsl_jax.tuning.folds import Folds

MINIMISED = frozenset({"aurcc"})


class Task(Protocol):
    """A frozen dataclass, because it is hashed."""

    # The names of what `measure` returns. The first picks winners unless a stage names another.
    metrics: ClassVar[tuple[str, ...]]

    def __hash__(self) -> int: ...

    def identity(self) -> dict[str, Any]:
        """JSON values that tell it from other tasks. Checkpoints hold them, so they must last."""

    def inputs(self, folds: Folds, fold: int, preprocessing: Preprocessing) -> Any:
        """The fold's validation arrays, made once. Equal shapes let folds share a compilation."""

    def outputs(self, method: Method, params: Params, inputs: Any) -> Any:
        """A pure function, jitted and vmapped. A non-finite output fails the grid point."""

    def measure(self, outputs: Any, folds: Folds, fold: int) -> tuple[float, ...]:
        """The metrics of one grid point, on the host."""

    def collect(self, outputs: list[Any], folds: Folds) -> Any:
        """Joins the winner's outputs on all folds into `Sweep.out_of_fold`."""


def fold_inputs(task: Task, folds: Folds, fold: int, preparation: Preparation) -> Any:
    """The task's validation arrays, made once for all methods of one preparation."""
    preprocessing = folds.problem(preparation, fold).preprocessing
    key = "inputs", task, preparation, fold
    return folds.once(key, task.inputs, folds, fold, preprocessing)


def held_out(
    folds: Folds, fold: int, preparation: Preparation
) -> tuple[Any, Candidates, np.ndarray]:
    """A fold's prepared samples and candidates, and each sample's row of the candidates."""
    features, candidates = fold_inputs(Classification(), folds, fold, preparation)
    labels = folds.data.labels[np.resize(folds.held_out_rows(fold), len(features))]
    return features, candidates, np.searchsorted(folds.held_out_classes(fold), labels)


class OutOfFold(NamedTuple):
    """The predictions for held-out classes. Rows and classes index `folds.data`.

    Attributes:
        rows: [n] the samples.
        fold: [n] the fold that held each out.
        labels: [n] their true classes.
        predicted: [n] their predicted classes, among those of the same fold.
        confidences: [n] values by name. The one under "confidence" decides abstention.
    """

    rows: np.ndarray
    fold: np.ndarray
    labels: np.ndarray
    predicted: np.ndarray
    confidences: dict[str, np.ndarray]

    @classmethod
    def of(cls, answers: list[tuple[Any, dict[str, Any]]], folds: Folds) -> "OutOfFold":
        """Joins each fold's predictions and confidences, without their padding."""
        parts = []
        for fold, answer in enumerate(answers):
            rows, classes = folds.held_out_rows(fold), folds.held_out_classes(fold)
            predicted, confidences = jax.tree.map(operator.itemgetter(slice(len(rows))), answer)
            places = rows, np.full(len(rows), fold), folds.data.labels[rows]
            parts.append(cls(*places, classes[predicted], confidences))
        return jax.tree.map(lambda *arrays: np.concatenate(arrays), *parts)

    @property
    def correct(self) -> np.ndarray:
        return self.predicted == self.labels


@dataclasses.dataclass(frozen=True)
class Classification:
    """Classifies a fold's held-out samples among its held-out classes."""

    metrics: ClassVar[tuple[str, ...]] = ("per_class_accuracy", "accuracy", "aurcc")

    def identity(self) -> dict[str, Any]:
        return {"name": "classification"}

    def inputs(self, folds: Folds, fold: int, preprocessing: Preprocessing) -> Any:
        most_rows = max(len(folds.held_out_rows(each)) for each in range(len(folds)))
        most_classes = max(len(folds.held_out_classes(each)) for each in range(len(folds)))
        # Padding repeats rows, so that a method that adapts to the batch sees only real ones.
        rows = np.resize(folds.held_out_rows(fold), most_rows)
        classes = folds.held_out_classes(fold)
        candidates = Candidates.of(
            folds.data.attributes[np.resize(classes, most_classes)],
            valid=np.arange(most_classes) < len(classes),
            dtype=folds.dtype,
        )
        features = np.asarray(folds.data.features[rows], folds.dtype)
        return prepare(preprocessing, features, candidates)

    def outputs(self, method: Method, params: Params, inputs: Any) -> Decision:
        return decide(method, params, *inputs)

    def measure(self, outputs: Decision, folds: Folds, fold: int) -> tuple[float, ...]:
        labels = folds.data.labels[folds.held_out_rows(fold)]
        predicted = folds.held_out_classes(fold)[outputs.predicted[: len(labels)]]
        confidence, correct = outputs.confidences["confidence"][: len(labels)], predicted == labels
        accuracy = metrics.per_class_accuracy(labels, predicted)
        return accuracy, float(correct.mean()), metrics.aurcc(confidence, correct)

    def collect(self, outputs: list[Decision], folds: Folds) -> OutOfFold:
        return OutOfFold.of([(each.predicted, each.confidences) for each in outputs], folds)
