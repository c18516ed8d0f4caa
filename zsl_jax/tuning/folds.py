"""Cross-validation folds that hold out whole classes."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import jax
import numpy as np
from numpy.typing import DTypeLike

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.problem import Problem
from zsl_jax.data.dataset import Dataset, fingerprint
from zsl_jax.data.events import first_of_event
from zsl_jax.errors import InputError
from zsl_jax.tuning.holding_out import dealt_classes, given_classes
from zsl_jax.tuning.problems import TrainingSet

# Each fold keeps d × d matrices: 1 GB apiece at this limit.
MAX_FEATURES = 16_384
MAX_ATTRIBUTES = 16_384
_ENOUGH_ROWS = 50  # of one class, to validate on


class Folds(TrainingSet):
    """Splits a dataset's training set by class.

    Test samples and unseen signatures are dropped here, so no sweep can read them. Sweeps that
    share one `Folds` share its moments, its eigenbases and the tuning of a common base method.

    Args:
        data: the dataset.
        num_folds: lowered, with a warning, if a fold would hold out fewer than two classes.
        seed: decides the folds and the fits' random starts.
        sample_attributes: train on each sample's own attributes instead of its class's.
        reserve: the share of each class's samples that no fold trains on, for validating on seen
            classes. The final fit uses them. Where the data has events, they are whole ones.
        max_rank: screen on this many leading directions of the features, plus the class means.
            The final fit uses the whole spectrum.
        max_validation: a fold validates on at most this many samples, drawn from all its classes.
        dtype: of all arithmetic. float64 needs JAX's x64 mode.
        balanced: let each class count once, however many samples it has, as `fit` does.
        deal: which of the seed's ways to deal the classes into folds.
        validation_classes: the seen classes to hold out, by name or by their rows of
            `data.attributes`, in place of `num_folds` random groups. One list makes one fold. A
            list of lists makes a fold of each, and those may share classes.
    """

    def __init__(
        self,
        data: Dataset,
        num_folds: int = 5,
        *,
        seed: int = 0,
        sample_attributes: bool = False,
        reserve: float = 0.0,
        max_rank: int | None = None,
        max_validation: int = 10_000,
        dtype: DTypeLike = np.float32,
        balanced: bool = False,
        deal: int = 0,
        validation_classes: Iterable[Any] | None = None,
    ) -> None:
        super().__init__(data, sample_attributes, max_rank, dtype, balanced)
        self.seed, self.reserve, self.max_validation = seed, reserve, max_validation
        self.deal, self._are_given = deal, validation_classes is not None
        self._check()
        random, labels = np.random.default_rng(seed), self.data.labels
        # [folds, classes] true where a fold holds a class out.
        if validation_classes is None:
            self._holds = dealt_classes(labels, num_folds, random, deal)
        else:
            self._holds = given_classes(validation_classes, data.class_names, self.data.class_names)
        self.num_folds = len(self._holds)
        random = np.random.default_rng([seed, deal]) if deal else random  # To reserve other rows.
        self._rank = _random_rank_in_class(labels, random)
        reserved = self._rank < (reserve * np.bincount(labels)).astype(int)[labels]
        if self.data.events is not None:
            reserved = _runs_of_events(labels, self.data.events, reserve, random)
        # Classes that the same folds train on form a group. Reserved samples form the last.
        trains, group_of_class = np.unique(~self._holds, axis=1, return_inverse=True)
        self._group = np.where(reserved, trains.shape[1], group_of_class.ravel()[labels])
        self._trains, self._reserved = np.pad(trains, ((0, 0), (0, 1))), reserved
        self._held_out = [self._draw(holds[labels]) for holds in self._holds]

    def __len__(self) -> int:
        return self.num_folds

    def deals(self, held_out: int, most: int) -> Iterator["Folds"]:
        """These folds, and then up to `most` deals in all, until so many classes were held out."""
        yield self
        if self._are_given:
            return
        for deal in range(1, min(math.ceil(held_out / len(self.data.class_names)), most)):
            yield Folds(
                self.data,
                self.num_folds,
                seed=self.seed,
                sample_attributes=self.sample_attributes,
                reserve=self.reserve,
                max_rank=self.max_rank,
                max_validation=self.max_validation,
                dtype=self.dtype,
                balanced=self.balanced,
                deal=deal,
            )

    def held_out_classes(self, fold: int) -> np.ndarray:
        """The classes that a fold validates on.

        Args:
            fold: its number, from 0.

        Returns:
            Their rows of `self.data.attributes`.
        """
        return np.flatnonzero(self._holds[fold])

    def held_out_rows(self, fold: int) -> np.ndarray:
        """The samples that a fold validates on.

        Args:
            fold: its number, from 0.

        Returns:
            At most `max_validation` rows of `self.data`.
        """
        return self._held_out[fold]

    def reserved_rows(self, fold: int) -> np.ndarray:
        """Samples of the fold's training classes that it does not train on.

        Args:
            fold: its number, from 0.

        Returns:
            At most `max_validation` rows of `self.data`, and none if `reserve` is zero.
        """
        return self._draw(self._reserved & ~self._holds[fold, self.data.labels])

    def training_counts(self, fold: int | None) -> np.ndarray:
        """How many samples of each class a fold trains on, or with None the final fit."""
        trains = self._kept_groups(fold)[self._group]
        return np.bincount(self.data.labels[trains], minlength=len(self.data.class_names))

    def raw_classes(self, problem: Problem) -> Candidates:
        """The problem's training classes, with their signatures as the table has them."""
        raw = Candidates.of(self.data.attributes, dtype=self.dtype)
        return raw.replace(valid=problem.classes.valid)

    def identity(self) -> dict[str, Any]:
        """All that decides these folds, as JSON values."""
        options = "num_folds", "seed", "sample_attributes", "reserve", "max_rank", "max_validation"
        digest = self.once("fingerprint", fingerprint, self.data).data
        found = {"data": digest, "dtype": self.dtype.name} | {n: getattr(self, n) for n in options}
        found |= {name: getattr(self, name) for name in ("balanced", "deal") if getattr(self, name)}
        if self._are_given:
            found["validation_classes"] = [np.flatnonzero(row).tolist() for row in self._holds]
        if self.data.legend.is_typed:
            found["columns"] = [[each.name, each.kind] for each in self.data.legend.sources]
        return found

    def _draw(self, mask: np.ndarray) -> np.ndarray:
        """At most `max_validation` of the rows, in proportion to their classes, and shuffled."""
        rows = np.random.default_rng(self.seed).permutation(np.flatnonzero(mask))
        sizes, labels = np.bincount(self.data.labels), self.data.labels[rows]
        if self.balanced:  # More rows of a huge class would only take the others' places.
            most = (
                max(_ENOUGH_ROWS, 2 * np.median(sizes))
                * len(rows)
                / max(sizes[np.unique(labels)].sum(), 1)
            )
            kept = _random_rank_in_class(labels, np.random.default_rng(self.seed)) < most
            rows, labels = rows[kept], labels[kept]
        share = self._rank[rows] / sizes[labels]
        return rows[np.sort(share.argsort(kind="stable")[: self.max_validation])]

    def _check(self) -> None:
        (classes, attributes), features = self.data.attributes.shape, self.data.features.shape[1]
        causes = {
            f"The seed must lie in 0..2³² − 1, not {self.seed}.": not 0 <= self.seed < 2**32,
            f"reserve must lie in [0, 1), not {self.reserve}.": not 0 <= self.reserve < 1,
            "max_rank and max_validation must be positive.": (
                self.max_validation < 1 or (self.max_rank is not None and self.max_rank < 1)
            ),
            f"Too few classes: {classes} seen classes have training samples, and cross-validation "
            "over classes needs at least 4.": classes < 4,
            f"{features:,} features are past the limit of {MAX_FEATURES:,}. "
            "Reduce them first, for example by PCA.": features > MAX_FEATURES,
            "The classes have no attributes. Add a column for each to their table, or use their "
            "names with `fit --use=names`.": not attributes,
            f"{attributes:,} attributes are past the limit of {MAX_ATTRIBUTES:,}.": (
                attributes > MAX_ATTRIBUTES
            ),
            "The data has no per-sample attributes (sample_attributes.csv in the tables layout).": (
                self.sample_attributes and self.data.sample_attributes is None
            ),
            f"dtype must be float32, or float64 with JAX_ENABLE_X64=1, not {self.dtype}.": (
                self.dtype not in (np.float32, jax.dtypes.canonicalize_dtype(np.float64))
            ),
        }
        for cause, applies in causes.items():
            if applies:
                raise InputError(cause)
        if self.sample_attributes and self.data.sample_attributes is not None:
            _check_one_scale(self.data.attributes, self.data.sample_attributes)


def _check_one_scale(signatures: np.ndarray, per_sample: np.ndarray) -> None:
    """A signature stands for the mean of its samples' attributes, so the two share one scaling."""
    tops = [np.nanmax(np.abs(values), initial=0) for values in (signatures, per_sample)]
    if max(tops) > 20 * min(tops):
        raise InputError(
            f"The classes' attributes reach {tops[0]:g} and the samples' {tops[1]:g}. "
            "Put both on one scale, such as 0 to 1."
        )


def _random_rank_in_class(labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    order = np.lexsort((random.random(len(labels)), labels))
    rank = np.empty_like(order)
    rank[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return rank


def _runs_of_events(
    labels: np.ndarray, events: np.ndarray, share: float, random: np.random.Generator
) -> np.ndarray:
    """About a share of each class's samples, as consecutive events, since neighbours are alike."""
    reserved, firsts = np.zeros(len(labels), bool), first_of_event(events.tolist(), len(labels))
    for label in dict.fromkeys(labels.tolist()):
        rows = np.flatnonzero(labels == label)
        own, event_of_row = np.unique(firsts[rows], return_inverse=True)
        count = min(max(1, int(share * len(own))), len(own) - 1) if share * len(rows) >= 1 else 0
        reserved[rows] = (event_of_row - random.integers(len(own))) % len(own) < count
    return reserved
