"""From the folds' answers to the thresholds of a model."""

from typing import NamedTuple

import numpy as np

from zsl_jax.core.fitted import Fitted
from zsl_jax.selective.certificate import Estimate
from zsl_jax.world.expectation import Expectation, Forecast
from zsl_jax.world.fold_streams import DESCRIBED, FoldPredictions, sample_weights
from zsl_jax.world.judge import Judge
from zsl_jax.world.threshold import WeightedOutcomes


class FoldResults(NamedTuple):
    """What a model takes from its folds."""

    fitted: Fitted
    judge: Judge
    expectation: Expectation
    forecast: Forecast | None
    estimate: Estimate
    broader_threshold: float | None


def estimate_threshold_for(
    predictions: list[FoldPredictions], shares: np.ndarray, forecast: Forecast | None, risk: float
) -> Estimate:
    """The threshold for a table with this forecast.

    Args:
        shares: the stream's, of trained, described and strange samples.
    """
    outcomes, folds = _pooled(predictions, shares), predictions[0].folds
    if forecast:
        is_described = np.concatenate([each.kinds for each in predictions]) == DESCRIBED
        # A table that looks easier than the folds earns no laxer threshold.
        on_folds = np.average(outcomes.correct[is_described], weights=outcomes.weight[is_described])
        accuracy = min(forecast.accuracy, float(on_folds))
        outcomes = outcomes.tilt(is_described, accuracy)
    return outcomes.estimate(risk, sum(len(folds.held_out_rows(n)) for n in range(len(folds))))


def broader_threshold(
    predictions: list[FoldPredictions],
    broader: list[FoldPredictions],
    shares: np.ndarray,
    limit: Estimate,
) -> float | None:
    """The least probability of a family that keeps to the aim, among the refused samples."""
    classes, families = _pooled(predictions, shares), _pooled(broader, shares)
    weight = classes.weight * ~limit.accepts(classes.confidence)
    if not weight.any():
        return None
    outcomes = families._replace(weight=weight, classes=classes.classes)
    threshold = outcomes.estimate(limit.risk, limit.samples).threshold
    # Refused samples are often strangers, of which the folds have few. So each answer must be sure.
    return threshold and max(threshold, 1 - limit.risk)


def _pooled(predictions: list[FoldPredictions], shares: np.ndarray) -> WeightedOutcomes:
    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(each, field) for each in predictions])

    labels = joined("labels")
    weight = sample_weights(joined("kinds"), np.unique(labels, return_inverse=True)[1], shares)
    confidence = joined("confidence").astype(np.float64)
    return WeightedOutcomes(confidence, joined("predicted") == labels, weight, labels)
