"""The share of strangers in a batch, from how unfamiliar its samples look."""

import numpy as np

from zsl_jax.world.outcomes import DESCRIBED, STRANGER, TRAINED, Outcomes

_LEAST_SAMPLES = 100
_MOST_STRANGERS = 0.9
_LEAST_CONTRAST = 0.1  # Where strangers look hardly odder than listed classes, nothing counts them.
_SURELY = 2.0  # standard errors


def stranger_share(unfamiliar: np.ndarray, outcomes: Outcomes) -> float | None:
    """Their share in a batch, if that refutes the share that the outcomes assume.

    The batch's mean lies between those of held-out listed classes and of held-out strangers. To
    refute, it must be too high even if all its listed samples are of the kind that looks oddest.

    Args:
        unfamiliar: the probability of none of these, for each independent sample of the batch.
    """
    if len(unfamiliar) < _LEAST_SAMPLES:
        return None
    shares, found = outcomes.shares, unfamiliar.mean()
    means = np.array([outcomes.mean(outcomes.unfamiliar, kind) for kind in range(3)])
    oddest = max((TRAINED, DESCRIBED), key=lambda kind: means[kind])
    if means[STRANGER] - means[oddest] < _LEAST_CONTRAST:
        return None
    worst = outcomes.with_strangers(shares[STRANGER])
    gaps = worst.weight * (worst.unfamiliar - means[worst.kinds]) / worst.weight.sum()
    variance = np.sum(np.bincount(worst.classes, gaps) ** 2) + unfamiliar.var() / len(unfamiliar)
    highest = means[oddest] + shares[STRANGER] * (means[STRANGER] - means[oddest])
    if found <= highest + _SURELY * np.sqrt(variance):
        return None
    listed = np.average(means[:STRANGER], weights=shares[:STRANGER])
    return float(min((found - listed) / (means[STRANGER] - listed), _MOST_STRANGERS))
