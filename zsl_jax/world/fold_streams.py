"""Folds that imitate a stream.

Each third of a fold's held-out classes plays the strangers once, and the rest play described ones.
The reserved samples of the fold's training classes play the trained ones.
"""

from collections.abc import Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zsl_jax.compiling import jit
from zsl_jax.core.candidates import Candidates
from zsl_jax.data.rows import unit_rows
from zsl_jax.linalg.softmax import Choices
from zsl_jax.methods.prototypes import Prototypes
from zsl_jax.tuning.folds import Folds
from zsl_jax.world.cues import CLASS_CUES, CueInputs, Cues, Scorer, cues
from zsl_jax.world.open_world import class_shares
from zsl_jax.world.outcomes import DESCRIBED, STRANGER, TRAINED, kind_shares, sample_weights
from zsl_jax.world.space import PREPARATION, ClassEvidence, fit_space, raw_means
from zsl_jax.world.verdict import best_family

RESERVE = 0.2
# The weights are fitted at this share of strangers. Another share only shifts one logit.
STRANGERS = 0.2
_SHOTS = 1, 1, 2, 3, 5, 10
_RIVALS = 5  # of each kind that a sample meets there: its nearest


class FoldPredictions(NamedTuple):
    """A fold's stream with its answers. Classes are the folds'."""

    folds: Folds
    fold: int
    described: np.ndarray  # the classes that played described ones
    kinds: np.ndarray
    labels: np.ndarray
    predicted: np.ndarray
    confidence: np.ndarray
    unfamiliar: np.ndarray


class FoldStream(NamedTuple):
    """One way to give a fold's classes their parts. `inputs` has a row for every class."""

    folds: Folds
    fold: int
    inputs: CueInputs
    rows: np.ndarray  # the stream, as rows of the folds' data
    kinds: np.ndarray  # each sample's

    @property
    def labels(self) -> np.ndarray:
        """Each sample's class."""
        return self.folds.data.labels[self.rows]

    def predictions(
        self, probabilities: np.ndarray, families: np.ndarray | None = None
    ) -> FoldPredictions:
        """Its answers by class or, given each class's family, by family."""
        if families is None:
            labels, predicted = self.labels, probabilities[:, :-1].argmax(axis=1)
            confidence, unfamiliar = probabilities[:, :-1].max(axis=1), probabilities[:, -1]
        else:
            predicted, confidence = best_family(probabilities, families)
            labels, unfamiliar = families[self.labels], np.zeros_like(confidence)
        described = np.flatnonzero(self.inputs.classes.described)
        return FoldPredictions(
            self.folds, self.fold, described, self.kinds, labels, predicted, confidence, unfamiliar
        )

    def choices(self, shuffled: np.ndarray, count: int) -> Choices:
        """Its first samples in this order, with their nearest classes and none as options."""
        picked, data, classes = shuffled[:count], self.folds.data, self.inputs.classes
        rows, kinds = np.resize(self.rows[picked], count), self.kinds[picked]
        features = np.asarray(data.features[rows], self.folds.dtype)
        labels, log_prior = data.labels[rows], np.asarray(classes.log_prior)
        answer = _rivals(self.inputs, features, labels)
        found, nearness, columns = jax.device_get(answer)
        offsets = np.where(np.isfinite(nearness), log_prior[columns], -np.inf)
        offsets = np.pad(offsets, ((0, 0), (0, 1)), constant_values=np.log(STRANGERS))
        right = np.where(np.isfinite(log_prior[labels]), nearness.argmax(axis=1), columns.shape[1])
        design, offsets, right = (
            x[: len(kinds)] for x in (_design(found, columns), offsets, right)
        )
        shares = kind_shares(np.asarray(classes.trained), np.exp(log_prior))
        return Choices(design, offsets, right, sample_weights(kinds, labels[: len(kinds)], shares))


def fold_streams(
    folds: Folds, fold: int, method: Prototypes, scorer: Scorer, random: np.random.Generator
) -> Iterator[FoldStream]:
    """Yields each stream with descriptions alone, and then each again after a few corrections.

    The first ones have the same samples, and differ only in the classes that they list.
    """
    reserved, held_out = folds.reserved_rows(fold), folds.held_out_rows(fold)
    problem, labels = folds.problem(PREPARATION, fold), folds.data.labels
    space = fit_space(method, problem, folds.raw_classes(problem))
    trained = np.asarray(problem.classes.valid)
    signatures = Candidates.of(folds.data.attributes, seen=trained, dtype=folds.dtype)
    scorer, signatures = jax.device_put((scorer, signatures))
    means, sizes = np.asarray(raw_means(problem)), folds.training_counts(fold)
    order = random.permutation(folds.held_out_classes(fold))
    for corrected in (False, True):
        for strangers in np.array_split(order, min(3, len(order))):
            listed_rows = np.setdiff1d(order, strangers)
            sums, counts = means * sizes[:, None], sizes.copy()
            listed = np.isin(np.arange(len(trained)), listed_rows)
            described, taught = listed.copy(), [reserved[:0]]
            for each in listed_rows if corrected else ():
                own = held_out[labels[held_out] == each]
                shots = own[: min(random.choice(_SHOTS), len(own) // 2)]
                sums[each], counts[each] = unit_rows(folds.data.features[shots]).sum(0), len(shots)
                described[each] = not len(shots) or random.random() < 2 / 3
                taught.append(shots)
            rows = np.concatenate([reserved, held_out[~np.isin(held_out, np.concatenate(taught))]])
            log_prior = np.full(len(trained), -np.inf, folds.dtype)
            named = trained | listed
            log_prior[named] = np.log((1 - STRANGERS) * class_shares(trained[named]))
            classes = ClassEvidence.of(
                signatures=signatures,
                sums=sums,
                counts=counts,
                described=described,
                log_prior=log_prior,
            )
            kinds = np.select([trained, listed], [TRAINED, DESCRIBED], STRANGER)[labels[rows]]
            yield FoldStream(folds, fold, CueInputs.of(space, scorer, classes), rows, kinds)


@jit
def _rivals(inputs: CueInputs, features: Array, labels: Array) -> tuple[Cues, Array, Array]:
    """The cues, and the nearness and rows of each sample's own class and its nearest others."""
    found, classes = cues(inputs, features), inputs.classes
    is_own = labels[:, None] == jnp.arange(len(classes.trained))
    nearness = jnp.where(is_own, 2, found.of_classes[CLASS_CUES.index("cosine")])
    listed = jnp.isfinite(classes.log_prior)
    tops = [
        jax.lax.top_k(jnp.where(kind, nearness, -jnp.inf), min(_RIVALS, len(listed)))
        for kind in (classes.trained, listed & ~classes.trained)
    ]
    nearest, columns = (jnp.hstack(parts) for parts in zip(*tops, strict=True))
    return found, nearest, columns


def _design(found: Cues, columns: np.ndarray) -> np.ndarray:
    """[n, options, weights]: what each weight multiplies, for these rows and then for none."""
    whole = np.broadcast_arrays(*found.of_classes)
    chosen = np.stack([np.take_along_axis(cue, columns, axis=1) for cue in whole], axis=2)
    of_classes = (found.states[columns][..., None] * chosen[:, :, None]).reshape(*columns.shape, -1)
    design = np.pad(of_classes, ((0, 0), (0, 1), (0, found.of_none.shape[1])))
    design[:, -1, of_classes.shape[2] :] = found.of_none
    return design
