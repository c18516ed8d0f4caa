"""What a method asks of its inputs, and the fitted maps that provide it."""

import dataclasses
from typing import Literal

import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import jit, precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.column_scale import ColumnScale, scaled
from zsl_jax.core.fields import check_values
from zsl_jax.linalg.basics import unit_length
from zsl_jax.struct import Struct, static


@dataclasses.dataclass(frozen=True)
class Preparation:
    """The work done once a fold for a method. Methods that ask for the same share it.

    Args:
        features: `raw`; `unit` length; `centred` (unit length, less the mean); or `standardised`
            (each feature to mean 0 and variance 1).
        attributes: `raw`, `unit` or `centred` likewise, with each class counting once in the
            mean; or `probability` (the training values' range mapped to 0..1). With per-sample
            attributes one common factor replaces unit length, so that a signature stays the mean
            of its samples'.
        reads: `spectrum` (moments, rotated so that XᵀX is diagonal), `moments` (not rotated) or
            `samples` (those moments, and batches).
        phrases: internal, for `grounded`. What kind of thing has the attributes, or "".
    """

    features: Literal["raw", "unit", "centred", "standardised"] = "centred"
    attributes: Literal["raw", "unit", "centred", "probability"] = "centred"
    reads: Literal["spectrum", "moments", "samples"] = "spectrum"
    phrases: str | None = None

    def __post_init__(self) -> None:
        check_values(self)

    @property
    def unit_features(self) -> bool:
        return self.features in ("unit", "centred")


class Scaling(Struct):
    """Rows to unit length if `unit`, then (row − shift) / scale."""

    shift: Array
    scale: Array
    unit: bool = static(default=False)

    def __call__(self, rows: Array) -> Array:
        rows = jnp.asarray(rows, self.shift.dtype)
        return ((unit_length(rows) if self.unit else rows) - self.shift) / self.scale


class Preprocessing(Struct):
    """Maps raw features and signatures to the coordinates that a method works in."""

    features: Scaling
    attributes: Scaling
    typical: Array  # [k] the training classes' mean signature, which stands in for unknowns
    basis: Array | None = None  # [d, rank] for methods that read the spectrum
    columns: ColumnScale | None = None  # for a typed table; it comes before all else

    @precise
    def samples(self, features: Array) -> Array:
        """Prepares raw features.

        Args:
            features: [n, d] as the dataset has them.

        Returns:
            [n, d] features for `Method.score`, or fewer columns in a fold that is screened.
        """
        rows = self.features(features)
        return rows if self.basis is None else rows @ self.basis

    def candidates(self, candidates: Candidates) -> Candidates:
        """Prepares raw signatures, and fills in unknown values with the training mean.

        Args:
            candidates: with [c, k] attributes, as the dataset has them.

        Returns:
            Candidates for `Method.score`. `known` still tells which values were filled in.
        """
        candidates = scaled(self.columns, candidates)
        filled = jnp.where(candidates.known, candidates.attributes, self.typical)
        return candidates.replace(attributes=self.attributes(filled))


@jit
def prepare(
    preprocessing: Preprocessing, features: Array, candidates: Candidates
) -> tuple[Array, Candidates]:
    """Prepares raw features and candidates in one compiled call."""
    return preprocessing.samples(features), preprocessing.candidates(candidates)
