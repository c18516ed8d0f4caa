"""The measurements of `experiments.abstention`, a table each."""

from collections.abc import Mapping, Sequence

import numpy as np

from experiments.harness.classification import Scored
from experiments.harness.tables import Table
from zsl_jax import Candidates, Dataset, Fitted, selective

Outcomes = tuple[np.ndarray, np.ndarray]  # confidence, correct

_CANDIDATE_COUNTS = (2, 5, 10, 25)
_IMBALANCES = (10, 100)


def summary(found: Mapping[str, Scored]) -> Table:
    """Each kind of transduction on the whole test set."""
    columns = {"transduction": "", "accuracy": ".1%", "per-class accuracy": ".1%", "AURCC": ".3f"}
    rows = []
    for kind, predictions in found.items():
        record = predictions.record()
        headline = (record[name] for name in ("accuracy", "per_class_accuracy", "aurcc"))
        outcomes = predictions.confidences["confidence"], predictions.correct
        by_margin = record["aurcc_by_confidence"]["margin"]
        rows.append((kind, *headline, by_margin, selective.calibration_error(*outcomes)))
    return Table(columns | {"by margin": ".3f", "calibration error": ".1%"}, rows)


def thresholds(
    held_out: Outcomes, unseen: Outcomes, risks: Sequence[float], halves: int, seed: int
) -> Table:
    """Certificates from random halves of the test samples, and the estimate from the folds.

    Coverage and error are the other half's, pooled over the splits that certify. A certificate is
    broken if its threshold misses the risk on all samples, the nearest thing to the true risk.
    """
    random, (confidence, correct), rows = np.random.default_rng(seed), unseen, []
    splits = [np.array_split(random.permutation(len(correct)), 2) for _ in range(halves)]
    for risk in risks:
        accepted, broken = [], 0
        for first, second in splits:
            certificate = selective.certify(confidence[first], correct[first], risk)
            if certificate.threshold is not None:
                accepted.append((certificate.accepts(confidence)[second], correct[second]))
                broken += selective.risk(*unseen, certificate.threshold) > risk
        certified = _coverage_and_error(*np.hstack(accepted)) if accepted else (None, None)
        estimate = selective.estimate_threshold(*held_out, risk)
        estimated = _coverage_and_error(estimate.accepts(confidence), correct)
        rows.append((risk, len(accepted) / halves, broken / halves, *certified, *estimated))
    names = "risk", "certified", "broken", "coverage", "error"
    return Table(dict.fromkeys((*names, "estimate's coverage", "estimate's error"), ".1%"), rows)


class Trials:
    """Classifies random parts of the unseen test set among random sets of its classes."""

    def __init__(self, data: Dataset, seed: int, draws: int) -> None:
        test, unseen = data.test_set(), np.flatnonzero(~data.seen)
        self.features, self.signatures = np.asarray(test.features), data.attributes[unseen]
        self.labels = np.searchsorted(unseen, test.labels)
        self.random, self.draws = np.random.default_rng(seed), range(draws)

    def calibration(self, model: Fitted) -> Table:
        """The learned confidence as the number of candidates changes."""
        classes, rows = len(self.signatures), []
        for count in (*(count for count in _CANDIDATE_COUNTS if count < classes), classes):
            parts = []
            for _ in self.draws if count < classes else range(1):
                groups = self.random.permutation(classes) // count
                for group in np.unique(groups[self.labels]):
                    if (valid := groups == group).sum() == count:
                        inside = valid[self.labels]
                        found = model.decide(self.features[inside], self._candidates(model, valid))
                        right = found.predicted == self.labels[inside]
                        parts.append((found.confidences["confidence"], right))
            if parts:
                confidence, correct = (np.concatenate(each) for each in zip(*parts, strict=True))
                error = selective.calibration_error(confidence, correct)
                rows.append((count, correct.mean(), float(confidence.mean()), error))
        rates = dict.fromkeys(("accuracy", "mean confidence", "calibration error"), ".1%")
        return Table({"candidates": "d"} | rates, rows)

    def outsiders(self, model: Fitted) -> Table:
        """Half the classes are no candidates. How well does each confidence tell their samples?"""
        measured: dict[str, list] = {"learned": [], "margin": [], "top score": []}
        for _ in self.draws:
            valid = self._half_of_classes()
            inside, candidates = valid[self.labels], self._candidates(model, valid)
            if inside.all():
                continue
            found = model.decide(self.features, candidates).confidences
            top = model.score(self.features, candidates).max(axis=1)
            for name, each in zip(
                measured, (found["confidence"], found["margin"], top), strict=True
            ):
                own, others = np.asarray(each[inside]), np.asarray(each[~inside])
                passing = [np.mean(others >= np.quantile(own, 1 - kept)) for kept in (0.5, 0.9)]
                measured[name].append((selective.auroc(each, inside), *passing))
        columns = {"confidence": "", "AUROC": ".3f"}
        columns |= dict.fromkeys(("accepted at 50% coverage", "at 90%"), ".1%")
        return Table(columns, [(n, *np.mean(v, axis=0)) for n, v in measured.items() if v])

    def transduction(self, models: Mapping[str, Fitted], batch_sizes: Sequence[int]) -> Table:
        """Accuracy when classes are uneven or absent, and when batches are small."""
        count = len(self.labels)
        cases = {"whole test set": [np.arange(count)]}
        for ratio in _IMBALANCES:
            cases[f"classes thinned by up to {ratio}:1"] = [self._uneven(ratio) for _ in self.draws]
        cases["half the candidates absent"] = [
            np.flatnonzero(self._half_of_classes()[self.labels]) for _ in self.draws
        ]
        for size in (size for size in batch_sizes if size < count):
            order = self.random.permutation(count)[: count - count % size]
            cases[f"batches of {size}"] = list(order.reshape(-1, size))
        rows = [
            (name, *(self._accuracy(model, batches) for model in models.values()))
            for name, batches in cases.items()
        ]
        return Table({"test samples": ""} | dict.fromkeys(models, ".1%"), rows)

    def _accuracy(self, model: Fitted, batches: list[np.ndarray]) -> float:
        rows, candidates = np.concatenate(batches), self._candidates(model, True)
        batches = batches if model.method.transductive else [rows]
        scores = [model.score(self.features[batch], candidates) for batch in batches]
        return float(np.mean(np.concatenate(scores).argmax(axis=1) == self.labels[rows]))

    def _uneven(self, ratio: float) -> np.ndarray:
        """Rows, with the classes' chances of being kept falling geometrically from 1."""
        chances = self.random.permutation(np.geomspace(1, 1 / ratio, len(self.signatures)))
        order = np.argsort(self.random.random(len(self.labels)) / chances[self.labels])
        return order[: max(1, round(chances.mean() * len(order)))]  # One size compiles once.

    def _half_of_classes(self) -> np.ndarray:
        """A mask over the candidates that keeps half of those with samples."""
        present = self.random.permutation(np.unique(self.labels))
        return np.isin(np.arange(len(self.signatures)), present[::2])

    def _candidates(self, model: Fitted, valid: np.ndarray | bool) -> Candidates:
        return Candidates.of(self.signatures, valid=valid, dtype=model.preprocessing.typical.dtype)


def _coverage_and_error(accepted: np.ndarray, correct: np.ndarray) -> tuple[float, float | None]:
    return float(accepted.mean()), float(1 - correct[accepted].mean()) if accepted.any() else None
