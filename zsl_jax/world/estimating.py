"""From the folds' answers to the thresholds of a model."""

import dataclasses
from typing import NamedTuple

import numpy as np

from zsl_jax.core.fitted import Fitted
from zsl_jax.selective.certificate import Estimate
from zsl_jax.world.expectation import Expectation, Forecast
from zsl_jax.world.fold_streams import FoldPredictions
from zsl_jax.world.judge import FITTED, Judge
from zsl_jax.world.outcomes import DESCRIBED, Outcomes, sample_weights


class FoldResults(NamedTuple):
    """What a model takes from its folds."""

    fitted: Fitted
    judge: Judge
    expectation: Expectation
    forecast: Forecast | None
    estimate: Estimate
    broader_threshold: float | None


def trials_of(
    stages: dict[str, list[FoldPredictions]], shares: np.ndarray, forecast: Forecast | None
) -> dict[str, Outcomes]:
    """Each stage's outcomes, as they would be for a table with this forecast.

    Args:
        shares: the stream's, of trained, described and strange samples.
    """
    trials = {name: _pooled(own, shares).thinned() for name, own in stages.items()}
    if forecast is None:
        return trials
    accuracies = {name: own.mean(own.correct, DESCRIBED) for name, own in trials.items()}
    # A table that looks easier than the folds earns no laxer threshold.
    ease = min(1, forecast.accuracy / (accuracies[FITTED] or 1))
    # Once a class has samples, its row of the table hardly matters.
    return {
        name: own.tilt(DESCRIBED, accuracies[name] * (1 if "taught" in name else ease))
        for name, own in trials.items()
    }


def broader_threshold(
    predictions: list[FoldPredictions],
    broader: list[FoldPredictions],
    shares: np.ndarray,
    limit: Estimate,
) -> float | None:
    """The least probability of a family that keeps to the aim, among the refused samples."""
    classes, families = _pooled(predictions, shares), _pooled(broader, shares)
    weight = classes.weight * ~limit.accepts(classes.judged)
    if not weight.any():
        return None
    outcomes = dataclasses.replace(families, weight=weight, classes=classes.classes)
    threshold = outcomes.estimate(limit.risk).threshold
    # Refused samples are often strangers, of which the folds have few. So each answer must be sure.
    return threshold and max(threshold, 1 - limit.risk)


def _pooled(predictions: list[FoldPredictions], shares: np.ndarray) -> Outcomes:
    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(each, field) for each in predictions])

    kinds, folds = joined("kinds"), predictions[0].folds
    classes = np.unique(joined("labels"), return_inverse=True)[1]
    return Outcomes(
        confidence=joined("confidence").astype(np.float64),
        unfamiliar=joined("unfamiliar").astype(np.float32),
        names_trained=~np.concatenate([np.isin(e.predicted, e.described) for e in predictions]),
        correct=joined("predicted") == joined("labels"),
        kinds=kinds.astype(np.int8),
        classes=classes.astype(np.int32),
        weight=sample_weights(kinds, classes, shares).astype(np.float32),
        samples=sum(len(folds.held_out_rows(fold)) for fold in range(len(folds))),
    )
