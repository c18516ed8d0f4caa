"""All that a world keeps of labelled samples: their sums by class, and a fingerprint of each."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np

from zsl_jax.data.auditing import row_hashes
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.events import SAME, Spacing, nearest
from zsl_jax.data.names import NONE, NOT_FOUND, positions
from zsl_jax.data.rows import Matrix, batches, unit_rows
from zsl_jax.errors import InputError

MAX_STRANGERS = 5000
_SKETCH = 32
_LEAST_SKETCHED = 4 * _SKETCH  # A sketch of fewer features would give the sample away.


@dataclasses.dataclass(frozen=True)
class Examples:
    """A row for each class with samples. Each taught stranger is a class of its own, named NONE.

    Attributes:
        trained, fitted: how many of the first rows, and of the first hashes, come from the fit.
        sums, counts: of each row's samples, as raw features at unit length.
        hashes, rows: for each sample, its hash and the row that it was added to.
        sketches: a few random projections of each sample of the fit, which survive rounding.
    """

    names: tuple[str, ...]
    trained: int
    fitted: int
    sums: np.ndarray
    counts: np.ndarray
    hashes: np.ndarray
    rows: np.ndarray
    sketches: np.ndarray | None = None

    @classmethod
    def of(cls, training: Dataset, means: np.ndarray) -> Self:
        """Records a training set, whose class means are at hand."""
        names, labels = training.class_names, training.labels
        hashes, first = np.unique(sample_hashes(training.features), return_index=True)
        is_wide = training.features.shape[1] >= _LEAST_SKETCHED
        return cls(
            names=names,
            trained=len(names),
            fitted=len(hashes),
            sums=means.astype(np.float64) * np.bincount(labels)[:, None],
            counts=np.bincount(labels),
            hashes=hashes,
            rows=labels[first],
            sketches=_sketches(training.features) if is_wide else None,
        )

    @classmethod
    def empty(cls, width: int) -> Self:
        """Makes a record of no samples, for features of this width."""
        empty = np.zeros(0, np.int64)
        return cls((), 0, 0, np.zeros((0, width)), empty, empty.astype(np.uint64), empty)

    def knows(self, features: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """Which of these samples the fit has used, and which an update."""
        hashes, (fitted, taught) = sample_hashes(features), np.split(self.hashes, [self.fitted])
        return np.isin(hashes, fitted), np.isin(hashes, taught)

    def was_fitted_on(self, features: Matrix, spacing: Spacing) -> np.ndarray:
        """Which of these samples the fit has used, be they rounded or embedded anew since."""
        is_same = self.knows(features)[0]
        if self.sketches is None:
            return is_same
        limit = SAME * spacing.limit(len(self.sketches))
        return is_same | (nearest(_sketches(features), self.sketches, limit) >= 0)

    def labels_of(self, features: Matrix) -> list[str]:
        """Under which class it has each of these samples; "" if it lacks one."""
        rows = dict(zip(self.hashes.tolist(), self.rows.tolist(), strict=True))
        names = (*self.names, "")
        return [names[rows.get(key, -1)] for key in sample_hashes(features).tolist()]

    def without(self, name: str) -> Self:
        """A copy without the name and the samples of a class that was not trained on."""
        kept = (np.array(self.names, object) != name) | (np.arange(len(self.names)) < self.trained)
        # A sample of the fit stays known, even if it was moved to that class.
        known = kept[self.rows] | (np.arange(len(self.rows)) < self.fitted)
        return dataclasses.replace(
            self,
            names=tuple(
                own if stays else NONE for own, stays in zip(self.names, kept, strict=True)
            ),
            sums=self.sums * kept[:, None],
            counts=self.counts * kept,
            hashes=self.hashes[known],
            rows=self.rows[known],
        )

    def add(self, features: Matrix, labels: Sequence[str]) -> Self:
        """Adds these samples, in order. One that it has under another label changes class."""
        fresh = [label for label in dict.fromkeys(labels) if label not in (*self.names, NONE)]
        names = [*self.names, *fresh]
        known = dict(zip(self.hashes.tolist(), self.rows.tolist(), strict=True))
        hashes, sources = sample_hashes(features), np.full(len(labels), NOT_FOUND)
        targets = positions(labels, names)
        for sample, (label, key) in enumerate(zip(labels, hashes.tolist(), strict=True)):
            sources[sample] = source = known.get(key, NOT_FOUND)
            if source != NOT_FOUND and names[source] == label:
                targets[sample] = source
            elif label == NONE:
                targets[sample] = len(names)
                names.append(NONE)
            known[key] = targets[sample]
        if names.count(NONE) > MAX_STRANGERS:
            raise InputError(
                f"{names.count(NONE):,} samples labelled {NONE} are past the limit of "
                f"{MAX_STRANGERS:,} for one model. Teach only those that it accepted."
            )
        added = len(names) - len(self.names)
        sums, counts = np.pad(self.sums, ((0, added), (0, 0))), np.pad(self.counts, (0, added))
        for start, block in batches(features):
            rows = slice(start, start + len(block))
            moved = sources[rows] != targets[rows]
            for places, sign in ((targets[rows], 1), (sources[rows], -1)):
                chosen = moved & (places != NOT_FOUND)
                np.add.at(sums, places[chosen], sign * unit_rows(block[chosen]))
                np.add.at(counts, places[chosen], sign)
        sums[counts == 0] = 0
        return dataclasses.replace(
            self,
            names=tuple(names),
            sums=sums,
            counts=counts,
            hashes=np.array(list(known), np.uint64),
            rows=np.array(list(known.values()), np.int64),
        )


def sample_hashes(features: Matrix) -> np.ndarray:
    """Equal for samples whose values are equal in float32."""
    return np.concatenate([row_hashes(block.astype(np.float32)) for _, block in batches(features)])


def _sketches(features: Matrix) -> np.ndarray:
    # Unlike a generator's, these numbers are the same in every release of NumPy.
    directions = np.random.RandomState(0).normal(size=(features.shape[1], _SKETCH))
    parts = [unit_rows(block) @ directions for _, block in batches(features)]
    return np.concatenate(parts).astype(np.float16)
