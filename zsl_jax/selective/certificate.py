"""Thresholds for a wanted error rate: certified on labelled samples, or estimated from folds."""

import bisect
import dataclasses
from typing import Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from zsl_jax.errors import InputError, check_rate
from zsl_jax.selective.boundary import staircase
from zsl_jax.selective.ranking import OperatingPoints, as_confidence, operating_points

MIN_DELTA = 1e-12
_RISKS = [step / 1000 for step in (*range(1, 10), *range(10, 1000, 10))]
_GROWTHS = 1.1 ** np.arange(1, 150)
# The rate among fewer samples than this says too little to extrapolate from.
_MIN_ACCEPTED = 10


@dataclasses.dataclass(frozen=True)
class _Threshold:
    threshold: float | None
    risk: float
    samples: int
    accepted: int
    errors: int

    @classmethod
    def of(cls, points: OperatingPoints, passing: np.ndarray, risk: float, *more: float) -> Self:
        """The passing threshold that accepts most."""
        samples = round(points.accepted[-1])
        if not passing.any():
            return cls(None, risk, samples, 0, 0, *more)
        threshold, accepted, errors = (column[passing][-1].item() for column in points)
        return cls(threshold, risk, samples, round(accepted), round(errors), *more)

    @property
    def coverage(self) -> float:
        """The share of the given samples that the threshold accepts."""
        return self.accepted / self.samples

    def accepts(self, confidence: ArrayLike) -> np.ndarray:
        """Which of these confidences reach the threshold.

        Args:
            confidence: [n] the confidences of new predictions.

        Returns:
            [n] booleans, all false if there is no threshold.
        """
        values = as_confidence(confidence)
        return np.zeros(len(values), bool) if self.threshold is None else values >= self.threshold


@dataclasses.dataclass(frozen=True)
class Certificate(_Threshold):
    """The answer of `certify`. `str` gives it in words, and `dataclasses.asdict` as JSON values.

    Attributes:
        threshold: accept from this confidence up; None if the risk cannot be certified.
        risk: the error rate that was asked for.
        samples: how many calibration samples there were.
        accepted: how many of them the threshold accepts.
        errors: how many of the accepted ones are wrong.
        delta: the chance of a false certificate that was allowed.
        best_risk: without a threshold, the lowest risk that these samples certify, if any.
        labels_needed: without a threshold, roughly how many samples like these would certify
            `risk`; None if their error rate is too high at every threshold.
        unit: what it counts. A model's counts "events" where some samples belong together.
    """

    delta: float
    best_risk: float | None = None
    labels_needed: int | None = None
    unit: str = "samples"

    @property
    def certified(self) -> bool:
        """Whether there is a threshold."""
        return self.threshold is not None

    def __str__(self) -> str:
        claim = (
            f"an error rate of at most {_percent(self.risk)} among accepted {self.unit}, "
            f"with probability {_percent(1 - self.delta)}"
        )
        if self.certified:
            return (
                f"Certified: {claim}. Threshold {self.threshold:.6g} accepts {self.accepted} of "
                f"{self.samples} {self.unit} ({self.coverage:.1%}), {self.errors} of them wrong."
            )
        best = (
            f"at best an error rate of {_percent(self.best_risk)}" if self.best_risk else "nothing"
        )
        mend = (
            f"It would take roughly {self.labels_needed} labelled {self.unit}."
            if self.labels_needed
            else "More labels are unlikely to help at this risk."
        )
        return f"Cannot certify {claim}. These {self.samples} {self.unit} certify {best}. {mend}"


@dataclasses.dataclass(frozen=True)
class Estimate(_Threshold):
    """The answer of `estimate_threshold`. `str` gives it in words.

    Attributes:
        threshold: accept from this confidence up; None if no threshold met the risk.
        risk: the error rate that was aimed at.
        samples: how many predictions it was estimated from.
        accepted: how many of them the threshold accepts.
        errors: how many of the accepted ones are wrong.
    """

    def __str__(self) -> str:
        return self.in_words("held-out classes")

    def in_words(self, evidence: str) -> str:
        """As `str`, for predictions on this evidence."""
        aim = f"an error rate of at most {_percent(self.risk)}"
        if self.threshold is None:
            return f"Estimate: judged by {evidence}, no threshold gives {aim}."
        return (
            f"Estimate, not a guarantee: threshold {self.threshold:.6g} aims at {aim}. Judged by "
            f"{evidence}, it accepts {self.coverage:.0%} of samples, "
            f"{self.errors / max(self.accepted, 1):.0%} of them wrongly."
        )


def certify(
    confidence: ArrayLike, correct: ArrayLike, risk: float, delta: float = 0.05
) -> Certificate:
    """The lowest threshold whose true error rate is at most `risk`, with probability 1 − `delta`.

    The samples must be independent draws from the data that the threshold will meet, and must have
    had no part in fitting or tuning the model. Nothing else is assumed: confidences may be tied,
    uncalibrated or useless. "Cannot certify" is a normal answer.

    Args:
        confidence: [n] numbers, higher for a more trusted prediction.
        correct: [n] booleans, true where the prediction was right.
        risk: the highest error rate allowed among accepted samples, strictly between 0 and 1.
        delta: the chance, over the draw of these samples, that the certificate is false.

    Returns:
        A certificate with a `threshold`, or else with `best_risk` and `labels_needed`.

    Examples:
        >>> confidence = np.linspace(0, 1, 200)
        >>> certificate = certify(confidence, confidence > 0.2, risk=0.1)
        >>> certificate.accepts([0.1, 0.9]).tolist()
        [False, True]

        Ten samples are too few, even if all are right.

        >>> certify(np.arange(10), [True] * 10, risk=0.1).certified
        False
    """
    check_rate("risk", risk, strict=True)
    check_rate("delta", delta, strict=True)
    if delta < MIN_DELTA:
        raise InputError(f"delta must be a fraction of at least {MIN_DELTA}, not {delta}.")
    risk, delta = float(risk), float(delta)
    points = operating_points(confidence, correct)

    def passing(rate: float) -> np.ndarray:
        stairs = staircase(int(points.accepted[-1]), rate, delta)
        return stairs.admits(points.accepted, points.errors)

    certificate = Certificate.of(points, passing(risk), risk, delta)
    if certificate.certified:
        return certificate
    higher = [rate for rate in _RISKS if rate > risk]
    first = bisect.bisect_left(higher, True, key=lambda rate: bool(passing(rate).any()))
    return dataclasses.replace(
        certificate,
        best_risk=higher[first] if first < len(higher) else None,
        labels_needed=_labels_needed(points, risk, delta),
    )


def estimate_threshold(confidence: ArrayLike, correct: ArrayLike, risk: float) -> Estimate:
    """The lowest threshold whose error rate on these predictions is at most `risk`.

    Meant for out-of-fold predictions of held-out classes. New classes are not drawn like those, so
    this promises nothing.

    Args:
        confidence: [n] numbers, higher for a more trusted prediction.
        correct: [n] booleans, true where the prediction was right.
        risk: the error rate to aim at among accepted samples, as a fraction.

    Returns:
        An estimate, whose `threshold` is None if no threshold keeps to the risk.

    Examples:
        >>> estimate_threshold([0.9, 0.8, 0.7, 0.6], [True, True, True, False], 0.1).threshold
        0.7
    """
    check_rate("risk", risk)
    points = operating_points(confidence, correct)
    return Estimate.of(points, points.errors / points.accepted <= risk, float(risk))


def _labels_needed(points: OperatingPoints, risk: float, delta: float) -> int | None:
    """The size at which some threshold would pass, if all the observed rates stayed."""
    samples = points.accepted[-1]
    hopeful = points.errors < risk * points.accepted
    hopeful &= points.accepted >= min(_MIN_ACCEPTED, samples)
    errors, right = points.errors[hopeful], (points.accepted - points.errors)[hopeful]

    def enough(growth: float) -> bool:
        # The staircase tests a threshold at about a fifth of δ.
        p_values = scipy.special.betainc(growth * right, growth * errors + 1, 1 - risk)
        return bool((p_values <= delta / 5).any())

    first = bisect.bisect_left(_GROWTHS, True, key=enough)
    if first == len(_GROWTHS):
        return None
    return int(float(f"{np.ceil(samples * _GROWTHS[first]):.2g}"))


def _percent(rate: float) -> str:
    return f"{100 * rate:.12g}%"
