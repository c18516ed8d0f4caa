"""A fitted open world, applied to raw features."""

import dataclasses
import functools
from collections.abc import Callable

import jax
import numpy as np
import scipy

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.fitted import Fitted
from zsl_jax.data.names import NOT_FOUND, positions
from zsl_jax.data.rows import Matrix
from zsl_jax.data.tables.classes import ClassTable, form_rows
from zsl_jax.world.cues import Weights, known_of, logits
from zsl_jax.world.examples import NONE, Examples
from zsl_jax.world.foreign import resemblance
from zsl_jax.world.space import Lineup, Space

_BATCH = 256
# A kind of class is taken to have at least this share of all classes, so none of few is favoured.
_LEAST_KIND = 0.1
_LEAST_STRANGERS = 0.05  # Once some are known, even where none was expected.


@dataclasses.dataclass(frozen=True)
class OpenWorld:
    """Gives each sample a probability for each named class, and one for none of them.

    Attributes:
        strangers: the share of samples that is expected to be of no named class.
        least_resemblance: below this a sample is of another kind.
        cutoff: the least probability that is shortlisted, until calibration sets one.
    """

    space: Space
    weights: Weights
    examples: Examples
    strangers: float
    least_resemblance: float
    cutoff: float

    def judge(self, fitted: Fitted, classes: ClassTable) -> Callable[[Matrix], np.ndarray]:
        """Maps features to [n, classes + 1] float64 probabilities, the last for none of these."""
        lineup, named = self.lineup(classes), len(classes.class_names)
        _, owner = form_rows(classes, whole=self.is_trained(classes.class_names))
        of_rows = distribution(self.space, self.weights, fitted, lineup, self.strangers)
        first_forms = owner.searchsorted(range(named))
        familiar = self.examples.sums[np.array(self.examples.names, object) != NONE]

        def probabilities(features: Matrix) -> np.ndarray:
            found = of_rows(features)
            of_classes = np.add.reduceat(found[:, : len(owner)], first_forms, axis=1)
            found = np.column_stack([of_classes, found[:, len(owner) :].sum(axis=1)])
            is_foreign = resemblance(features, familiar) < self.least_resemblance
            found[is_foreign] = np.eye(1, named + 1, named)
            return found

        return probabilities

    def is_trained(self, names: tuple[str, ...]) -> np.ndarray:
        """Which of these classes were training classes."""
        return positions(names, self.examples.names[: self.examples.trained]) != NOT_FOUND

    def lineup(self, classes: ClassTable) -> Lineup:
        """These classes' forms, then all else that has samples, which counts as none of them."""
        examples, dtype = self.examples, self.space.shift.dtype
        is_trained = self.is_trained(classes.class_names)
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


def distribution(
    space: Space, weights: Weights, fitted: Fitted, lineup: Lineup, strangers: float
) -> Callable[[Matrix], np.ndarray]:
    """Maps features to [n, rows + 1] probabilities: the lineup's rows, then a stranger."""
    space, weights, on_device, lineup = jax.device_put((space, weights, fitted, lineup))
    known = known_of(space, on_device, lineup)
    kernel = functools.partial(logits, space, weights, on_device, lineup, known)

    def probabilities(features: Matrix) -> np.ndarray:
        of_classes, of_none = fitted.in_batches(kernel, _BATCH, features)
        with np.errstate(divide="ignore"):
            joined = np.column_stack([of_classes, of_none + np.log(strangers)])
        # float64 keeps near-certainties apart.
        return scipy.special.softmax(joined.astype(np.float64), axis=1)

    return probabilities
