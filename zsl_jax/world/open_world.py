"""A fitted open world, applied to raw features."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from zsl_jax.compiling import hastily
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.explanation import BATCH, Explanation
from zsl_jax.core.fitted import Fitted
from zsl_jax.data.class_table import ClassTable, form_rows
from zsl_jax.data.names import NOT_FOUND, positions
from zsl_jax.data.rows import Matrix, batches, unit_rows
from zsl_jax.world.adapting import adapted
from zsl_jax.world.clusters import Compass, centres
from zsl_jax.world.cues import Weights, deciding_attributes, known_of, logits
from zsl_jax.world.examples import NONE
from zsl_jax.world.foreign import resemblance
from zsl_jax.world.judge import Panel, Verdict, best_forms
from zsl_jax.world.ledger import Teachable
from zsl_jax.world.space import Lineup, Space

# A kind of class is taken to have at least this share of all classes, so none of few is favoured.
_LEAST_KIND = 0.1
_LEAST_STRANGERS = 0.05  # Once some are known, even where none was expected.
_FEW = 16  # So few samples are explained in a small batch.


@dataclasses.dataclass(frozen=True, kw_only=True)
class OpenWorld(Teachable):
    """Gives each sample a probability for each named class, and one for none of them.

    Attributes:
        least_resemblance: below this a sample is of another kind.
    """

    space: Space
    weights: Weights
    least_resemblance: float

    def among(self, fitted: Fitted, classes: ClassTable, trained: np.ndarray) -> Panel:
        """A class has the probability of all its forms."""
        _, owner = form_rows(classes, whole=trained)
        named = len(classes.class_names)
        parts = readied(self.space, self.weights, fitted, self.lineup(classes, trained))
        logits_of, starts = evidence(parts), owner.searchsorted(range(named + 1))
        familiar = unit_rows(self.examples.sums[np.array(self.examples.names, object) != NONE])

        def of_forms(features: Matrix) -> np.ndarray:
            return distribution(logits_of(features), self.strangers)

        def probabilities(features: Matrix) -> np.ndarray:
            return np.add.reduceat(of_forms(features), starts, axis=1)

        if inbox := self.ledger.inbox:
            on_inbox = probabilities(inbox.features)
            improved = adapted(inbox, Compass.of(self.space), on_inbox, trained)

        def verdict(features: Matrix) -> Verdict:
            found = probabilities(features)
            if inbox:
                found = improved(features, found)
            is_foreign = resemblance(features, familiar) < self.least_resemblance
            return Verdict(found[:, :-1], found, found[:, :-1].max(axis=1)).refusing(is_foreign)

        def explain(features: Matrix, pairs: np.ndarray, top: int) -> Explanation:
            if len(owner) > named:
                pairs = best_forms(of_forms(features)[:, : len(owner)], owner, pairs)
            kernel = functools.partial(deciding_attributes, *parts[:2], *parts[3:], top=top)
            size = _FEW if len(features) <= _FEW else BATCH
            return Explanation(*fitted.in_batches(kernel, size, features, pairs))

        return Panel(verdict, explain)

    def widest_clusters(self, features: Matrix) -> np.ndarray:
        """Each sample's cluster of the inbox, or −1 if it is in none."""
        compass, found = Compass.of(self.space), []
        for _, block in batches(features, len(self._widest_centres)):
            shares = compass.memberships(compass.points(block), self._widest_centres)
            found.append(np.where(shares.max(axis=1) > 0.5, shares.argmax(axis=1), -1))
        return np.concatenate(found)

    @functools.cached_property
    def _widest_centres(self) -> np.ndarray:
        inbox = self.ledger.inbox
        assert inbox is not None
        return centres(Compass.of(self.space).points(inbox.features), inbox.clusters[-1])

    def lineup(self, classes: ClassTable, is_trained: np.ndarray) -> Lineup:
        """These classes' forms, then all else that has samples, which counts as none of them."""
        examples, dtype = self.examples, self.space.shift.dtype
        forms, owner = form_rows(classes, whole=is_trained)
        named = positions(classes.class_names, examples.names)[owner]
        others = np.setdiff1d(np.arange(len(examples.names)), named)
        rows = np.concatenate([named, others])
        signatures = np.pad(forms, ((0, len(others)), (0, 0)), constant_values=np.nan)
        sampled = rows != NOT_FOUND
        counts, trained = sampled * examples.counts[rows], sampled & (rows < examples.trained)
        shares = (1 - self.strangers) * (class_shares(is_trained) / np.bincount(owner))[owner]
        # Strangers that were taught, or classes that were removed, stand for some of the strangers.
        active = counts[len(named) :] > 0
        of_others = active * max(self.strangers, _LEAST_STRANGERS)
        of_others /= active.sum() + _LEAST_KIND * examples.trained
        with np.errstate(divide="ignore"):
            log_prior = np.log(np.concatenate([shares, of_others]))
        has_signature = ~np.isnan(signatures).all(axis=1)
        return Lineup(
            signatures=Candidates.of(signatures, seen=trained, dtype=dtype),
            **jax.device_put(
                {
                    "sums": (sampled[:, None] * examples.sums[rows]).astype(dtype),
                    "counts": counts.astype(dtype),
                    "described": (has_signature & ~trained) | (counts == 0),
                    "trained": trained,
                    "log_prior": log_prior.astype(dtype),
                }
            ),
        )


def standing(probabilities: np.ndarray) -> np.ndarray:
    """What a threshold judges: the best class's probability, or 0 if none of these is likelier."""
    best = probabilities[:, :-1].max(axis=1)
    return np.where(best > probabilities[:, -1], best, 0)


def class_shares(trained: np.ndarray) -> np.ndarray:
    """Each named class's prior. Trained classes and the others get half each, as near as may be."""
    sizes = np.where(trained, trained.sum(), (~trained).sum())
    shares = 1 / np.maximum(sizes, _LEAST_KIND * len(trained))
    return shares / shares.sum()


def readied(space: Space, weights: Weights, fitted: Fitted, lineup: Lineup) -> tuple[Any, ...]:
    """The arguments of `logits` but the features, on the device."""
    space, weights, fitted, lineup = jax.device_put((space, weights, fitted, lineup))
    return space, weights, fitted, lineup, known_of(space, fitted, lineup)


def evidence(parts: tuple[Any, ...]) -> Callable[[Matrix], np.ndarray]:
    """The `logits` of a `readied` lineup, as a function of any number of rows."""
    kernel, fitted = logits.partial(*parts), parts[2]

    def logits_of(features: Matrix) -> np.ndarray:
        if len(features) == 1:
            return fitted.in_batches(kernel, 1, features)
        with hastily():  # A batch's time goes to matmuls, which optimising leaves as they are.
            return fitted.in_batches(kernel, BATCH, features)

    return logits_of


def distribution(found: np.ndarray, strangers: float) -> np.ndarray:
    """From `logits` to the probabilities of a lineup's rows, and then of a stranger."""
    odds = found.astype(np.float64)  # It keeps near-certainties apart.
    odds[:, -1] += np.log(strangers) if strangers else -np.inf
    odds = np.exp(odds - odds.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
