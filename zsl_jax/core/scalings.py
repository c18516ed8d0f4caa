"""Maps from features in any units to comparable ones, each value on its own."""

import dataclasses

import numpy as np

from zsl_jax.data.backbones import parts_of
from zsl_jax.data.checks import MAX_MAGNITUDE
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.rows import Matrix, Rows, rows_by_class, unit_rows
from zsl_jax.errors import InputError, suggestion

SCALINGS = {
    "none": "as they are",
    "standardised": "each has mean 0 and deviation 1",
    "compressed": "each is the logarithm of its distance from its median, with the sign",
    "spread": "each is the logarithm of its distance from its median",
    "balanced": "each backbone's vary equally",
}
# A scaling is learnt from at most this many rows, and this many values.
_MOST_ROWS, _MOST_VALUES = 20_000, 1 << 23


@dataclasses.dataclass(frozen=True, eq=False)
class FeatureScaling:
    """A function of z = (x − centre) · factor.

    Attributes:
        kind: `none` leaves x as it is. `standardised` is z, by the mean and standard deviation.
            `spread` is log(1 + |z|), by the median and the median absolute deviation.
            `compressed` is that with the sign of z. `balanced` brings each backbone's part of x to
            unit length, and then to the same spread.
        centre, factor: [d] in float64, or empty for `none`. A constant feature's factor is zero.
        cuts: where each backbone after the first begins, if `balanced`.
    """

    kind: str = "none"
    centre: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0))
    factor: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0))
    cuts: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0, np.int64))

    def __post_init__(self) -> None:
        if self.kind not in SCALINGS:
            raise InputError(
                f"There is no feature scaling {self.kind!r}.{suggestion(self.kind, SCALINGS)} "
                f"The scalings are {', '.join(SCALINGS)}."
            )
        alike = self.centre.ndim == 1 and self.centre.shape == self.factor.shape
        if not (alike and np.isfinite([self.centre, self.factor]).all()):
            raise InputError("A feature scaling needs a finite centre and factor for each feature.")

    @classmethod
    def learn(cls, kind: str, data: Dataset) -> "FeatureScaling":
        """Learns it from the training samples alone, in which each class counts once.

        Several backbones' features are never left as they are, but balanced.
        """
        cuts = np.array([part.columns.start for part in parts_of(data.backbone)[1:]], np.int64)
        if kind == "none" and not cuts.size:
            return cls()
        training = data.training_set()
        features = Rows(training.features, rows_by_class(training.labels, _MOST_ROWS))
        if kind not in ("none", "balanced"):
            return cls.of(kind, features)
        return cls.balancing(features, cuts)

    @classmethod
    def balancing(cls, features: Matrix, cuts: np.ndarray) -> "FeatureScaling":
        """Measures the spread of each backbone's part."""
        parts = [unit_rows(part) for part in np.hsplit(_draw(features), cuts)]
        factors = [np.full(p.shape[1], 1 / (np.sqrt(p.var(axis=0).sum()) or 1)) for p in parts]
        return cls("balanced", np.zeros(features.shape[1]), np.concatenate(factors), cuts)

    @classmethod
    def of(cls, kind: str, features: Matrix) -> "FeatureScaling":
        """Measures each feature's centre and spread, for a kind that scales them one by one."""
        values = _draw(features)
        centre = values.mean(axis=0) if kind == "standardised" else np.median(values, axis=0)
        gaps = np.abs(values - centre)
        gaps[gaps <= 1e-12 * np.abs(centre)] = 0  # Mere rounding must not set a unit.
        unit = np.sqrt(np.mean(gaps**2, axis=0)) if kind == "standardised" else typical_gaps(gaps)
        return cls(kind, centre, np.divide(1, unit, np.zeros_like(unit), where=unit > 1e-100))

    def __call__(self, features: Matrix) -> Matrix:
        """[n, d] scaled features, which are read and computed only when indexed."""
        if self.kind == "none":
            return features
        if features.shape[1:] != self.centre.shape:
            raise InputError(
                f"The features have shape {features.shape}, but the model needs rows of "
                f"{len(self.centre)} values."
            )
        return Rows(features, np.arange(len(features)), self._convert)

    def dataset(self, data: Dataset) -> Dataset:
        """The same dataset with scaled features."""
        return data if self.kind == "none" else data.replace(features=self(data.features))

    def _convert(self, values: np.ndarray) -> np.ndarray:
        # One memory layout, so that NumPy takes the same logarithm for a row and for a batch.
        values = np.ascontiguousarray(values, np.float64)
        if self.kind == "balanced":
            values = np.hstack([unit_rows(part) for part in np.hsplit(values, self.cuts)])
        scaled = (values - self.centre) * self.factor
        if self.kind in ("balanced", "standardised"):
            return np.clip(scaled, -MAX_MAGNITUDE, MAX_MAGNITUDE).astype(np.float32)
        sizes = np.log1p(np.abs(scaled))
        return (sizes if self.kind == "spread" else np.copysign(sizes, scaled)).astype(np.float32)


def _draw(features: Matrix) -> np.ndarray:
    size = min(len(features), _MOST_ROWS, max(1, _MOST_VALUES // features.shape[1]))
    rows = np.random.default_rng(0).choice(len(features), size, replace=False)
    return np.asarray(features[np.sort(rows)], np.float64)


def typical_gaps(gaps: np.ndarray) -> np.ndarray:
    """Each column's median; for a mostly constant one, that of the gaps that are not zero."""
    medians = np.median(gaps, axis=0)
    for column in np.flatnonzero((medians == 0) & gaps.any(axis=0)):
        medians[column] = np.median(gaps[gaps[:, column] > 0, column])
    return medians
