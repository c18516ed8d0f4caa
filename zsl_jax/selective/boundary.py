"""An exact binomial test of all thresholds at once.

Read the calibration samples from the most confident down, as a walk of right and wrong answers. A
threshold passes if the walk, where it stops, is inside a staircase of few errors and many right
answers. Whatever the true risks are, the chance that some threshold riskier than r passes is at
most the chance that a walk of independent errors of rate r ever enters the staircase (the proof is
in docs/abstention.md). That chance is computed exactly, and the staircase is widened up to δ.
"""

import functools
from typing import NamedTuple

import numpy as np
import scipy

_MAX_STEPS = 300
_BISECTIONS = 12
# A step's share of δ grows as this power of its errors, since high coverage is worth most.
_TILT = 0.25
_NEGLIGIBLE = 1e-30


class Staircase(NamedTuple):
    """Step j admits at most `errors[j]` errors with at least `right[j]` right answers."""

    errors: np.ndarray
    right: np.ndarray

    def admits(self, accepted: np.ndarray, errors: np.ndarray) -> np.ndarray:
        needed = np.append(self.right, np.inf)[np.searchsorted(self.errors, errors)]
        return accepted - errors >= needed


@functools.lru_cache(maxsize=256)
def staircase(samples: int, risk: float, delta: float) -> Staircase:
    """The widest staircase that a walk of `samples` steps enters with probability at most δ."""
    if samples * np.log1p(-risk) > np.log(delta):  # Even a walk without an error is too likely.
        return Staircase(np.zeros(0, int), np.zeros(0, int))
    from scipy import stats  # Slow to import, and needed only to certify.

    most = int(samples * risk)
    errors = np.unique(np.round(np.linspace(0, np.sqrt(most), _MAX_STEPS) ** 2)).astype(int)
    shares = ((errors + 1) / (most + 1)) ** _TILT

    def at_level(level: float) -> Staircase:
        right = np.maximum.accumulate(stats.nbinom.isf(level * shares, errors + 1, risk) + 1)
        reachable = errors + right <= samples
        return Staircase(errors[reachable], right[reachable].astype(int))

    # The lower end is safe by the union bound.
    safe, unsafe = delta / len(errors), min(delta / shares[0], 1.0)
    for _ in range(_BISECTIONS):
        level = np.sqrt(safe * unsafe)
        if entry_probability(at_level(level), risk) <= delta:
            safe = level
        else:
            unsafe = level
    return at_level(safe)


def entry_probability(stairs: Staircase, risk: float) -> float:
    """The chance that a walk of independent errors of rate `risk` ever enters the staircase."""
    # outside[i] is the chance of `fewest` + i errors so far without having entered.
    outside, fewest, entered = np.ones(1), 0, 0.0
    strides = np.diff(stairs.errors + stairs.right, prepend=0)
    for allowed, stride in zip(stairs.errors, strides, strict=True):
        outside = np.convolve(outside, _binomial(stride, risk))
        inside = allowed + 1 - fewest
        entered += outside[:inside].sum()
        outside, fewest = outside[inside:], allowed + 1
        if not (likely := np.flatnonzero(outside > _NEGLIGIBLE)).size:
            break
        outside = outside[: likely[-1] + 1]
    return float(entered)


def _binomial(trials: int, rate: float) -> np.ndarray:
    """The binomial probabilities, without the far upper tail. `stats.binom` is slow to call."""
    errors = np.arange(min(trials, int(trials * rate + 12 * np.sqrt(trials * rate) + 40)) + 1)
    log_ways = -np.log1p(trials) - scipy.special.betaln(trials - errors + 1, errors + 1)
    return np.exp(log_ways + errors * np.log(rate) + (trials - errors) * np.log1p(-rate))
