"""Whether a batch is drawn like the samples that a certificate rests on."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from zsl_jax.data.events import SAME, Spacing, event_numbers, first_of_event, nearest
from zsl_jax.data.names import some
from zsl_jax.data.rows import Matrix, Rows
from zsl_jax.world.ledger import Inbox

# Each of three tests wrongly finds a difference with about this chance.
_BY_CHANCE = 0.003
_LEAST_EVENTS, _LEAST_FOR_MEANS = 10, 3  # Fewer show nothing of how a batch is drawn.
_LEAST_SHIFT = 0.25  # of a feature's deviation. A large batch would show the smallest drift.
_POOLING_SLACK, _POOLING_ERRORS = 0.05, 3.3
_WHOLE_INBOX = 0.9
_MOST_EVENTS, _MOST_SOUGHT = 2000, 300


@dataclasses.dataclass(frozen=True)
class BatchProfile:
    """What some samples are like, with each event counted once.

    Attributes:
        events, accepted: how many there are, and how many of those pass the threshold.
        pooled: the share of the samples that were answered together with others.
        solitude, solitude_variance: the mean and variance of 1 / the samples that share an answer.
        sought, in_inbox: how many events were sought in the model's inbox, and how many are there.
        means, variances: [d] of the features.

    A certificate of format 3 or earlier recorded only the first two.
    """

    events: int
    accepted: int
    pooled: float | None = None
    solitude: float = 1.0
    solitude_variance: float = 0.0
    sought: int = 0
    in_inbox: int = 0
    means: np.ndarray | None = None
    variances: np.ndarray | None = None

    @property
    def is_of_inbox(self) -> bool:
        """Whether the model had adapted to most of the samples."""
        return 2 * self.in_inbox > self.sought


class Answered(NamedTuple):
    """Samples with their answers, a row each."""

    features: Matrix  # as the judge takes them
    events: list[str]
    is_sound: np.ndarray  # whether it has no fault
    best: np.ndarray  # the likeliest class
    accepted: np.ndarray
    pool_sizes: np.ndarray


def profile_of(batch: Answered, spacing: Spacing, inbox: Inbox | None) -> BatchProfile | None:
    """Describes a batch by a fixed draw of its events. None if all its samples are faulty."""
    sound, firsts = np.flatnonzero(batch.is_sound), first_of_event(batch.events, len(batch.events))
    if not sound.size:
        return None
    rows = sound[np.unique(firsts[sound], return_index=True)[1]]
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_EVENTS])
    features = np.asarray(batch.features[rows])
    if len(rows) >= _LEAST_EVENTS:
        copies = event_numbers(features, batch.best[rows], None, spacing)
        kept = np.unique(copies, return_index=True)[1]
        rows, features = rows[kept], features[kept]
    sought = np.random.default_rng(0).permutation(rows)[: _MOST_SOUGHT if inbox else 0]
    in_inbox = 0
    if inbox:  # It kept one sample of each event, which need not be this batch's first.
        members = np.flatnonzero(np.isin(firsts, firsts[sought]))
        limit = SAME * spacing.limit(len(inbox.features))
        is_kept = nearest(Rows(batch.features, members), inbox.features, limit) >= 0
        in_inbox = len(set(firsts[members[is_kept]]))
    solitude = 1 / batch.pool_sizes[rows]
    return BatchProfile(
        events=len(rows),
        accepted=int(batch.accepted[rows].sum()),
        pooled=float(np.mean(batch.pool_sizes[sound] > 1)),
        solitude=float(solitude.mean()),
        solitude_variance=float(solitude.var()),
        sought=len(sought),
        in_inbox=in_inbox,
        means=features.mean(axis=0, dtype=float),
        variances=features.var(axis=0, dtype=float),
    )


def difference(
    scope: BatchProfile, batch: BatchProfile, feature_names: Sequence[str] | None
) -> str | None:
    """The first way in which a batch is unlike a certificate's samples, in words, or None."""
    if _is_pooled_otherwise(scope, batch):
        return f"It is for {_pooling(scope)}, and these are {_pooling(batch)}."
    if _is_outside_inbox(scope, batch):
        return "It is for the inbox that the model adapted to, and these samples are not of that."
    if batch.events < _LEAST_FOR_MEANS:
        return None
    counts = scope.accepted, scope.events, batch.accepted, batch.events
    if batch.events >= _LEAST_EVENTS and _share_differs(*counts):
        return (
            f"Its threshold accepts {batch.accepted / batch.events:.0%} of these samples, and "
            f"accepted {scope.accepted / scope.events:.0%} of its own, so they are drawn otherwise."
        )
    if (shifted := _shifted_features(scope, batch)).size:
        names = (
            some(feature_names[at] for at in shifted.tolist())
            if feature_names
            else "their features"
        )
        return (
            f"These samples are drawn otherwise than its own: they differ in the mean of {names}."
        )
    return None


def _is_pooled_otherwise(scope: BatchProfile, batch: BatchProfile) -> bool:
    """Pooling makes answers surer, so the same confidence then means another risk."""
    if scope.pooled is None or batch.pooled is None:
        return False
    if scope.pooled == 0:  # The claim counts samples, which one large event could swamp.
        return batch.pooled > _POOLING_SLACK
    variance = max(scope.solitude_variance, batch.solitude_variance)
    error = np.sqrt(variance * (1 / scope.events + 1 / batch.events))
    return abs(scope.solitude - batch.solitude) > _POOLING_SLACK + _POOLING_ERRORS * error


def _pooling(profile: BatchProfile) -> str:
    if not profile.pooled:
        return "single samples, with no events"
    return f"events of about {1 / profile.solitude:.2g} samples"


def _is_outside_inbox(scope: BatchProfile, batch: BatchProfile) -> bool:
    """A model answers its inbox better than other samples."""
    if not (scope.in_inbox and batch.sought):
        return False
    own, found = scope.in_inbox / scope.sought, batch.in_inbox / batch.sought
    if own >= _WHOLE_INBOX and not batch.is_of_inbox:
        return True
    return found < own / 2 and _share_differs(
        scope.in_inbox, scope.sought, batch.in_inbox, batch.sought
    )


def _share_differs(count: int, total: int, other_count: int, other_total: int) -> bool:
    """Fisher's exact test, from both sides. SciPy's own would take half a second to import."""
    both, counts = count + other_count, np.arange(other_total + 1)
    counts = counts[(counts <= both) & (both - counts <= total)]
    sizes = np.stack([counts, other_total - counts, both - counts, total - both + counts])
    chances = scipy.special.softmax(-scipy.special.gammaln(sizes + 1).sum(axis=0))
    tails = chances[counts <= other_count].sum(), chances[counts >= other_count].sum()
    return 2 * min(tails) < _BY_CHANCE


def _shifted_features(scope: BatchProfile, batch: BatchProfile) -> np.ndarray:
    """The features whose means differ by more than chance, the most shifted first."""
    if (
        scope.means is None
        or scope.variances is None
        or batch.means is None
        or batch.variances is None
    ):
        return np.zeros(0, int)
    # The larger variance keeps a few outliers from passing for a shift.
    deviations = np.sqrt(np.maximum(scope.variances, batch.variances))
    shifts = np.abs(batch.means - scope.means) / np.maximum(
        deviations, 1e-6 * np.abs(scope.means) + 1e-30
    )
    errors = -scipy.special.ndtri(_BY_CHANCE / 2 / len(shifts))
    least = max(_LEAST_SHIFT, errors * np.sqrt(1 / scope.events + 1 / batch.events))
    return np.argsort(-shifts)[: np.sum(shifts > least)]
