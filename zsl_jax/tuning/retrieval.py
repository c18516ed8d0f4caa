"""Tuning for retrieval: a fold's held-out samples are the gallery."""

import dataclasses
from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Method, Params
from zsl_jax.core.preprocessing import Preprocessing, prepare
from zsl_jax.errors import InputError
from zsl_jax.retrieval.descriptions import dominant_attributes, on_scale
from zsl_jax.retrieval.hits import Standing, distinct
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.supervision import Level, check_level, require_sample_attributes


class Outputs(NamedTuple):
    a2i: Standing
    i2a: Standing
    checksum: Array  # A score that is not finite shows here, and fails the grid point.


@dataclasses.dataclass(frozen=True)
class Retrieval:
    """A task for `sweep`, which matches held-out samples with their descriptions, both ways.

    The winner has the best mean hit rate over both directions and ranks 1, 5, 10, 20 and 50.

    Args:
        level: under `instance` a sample is described by its own attributes; under `class` by a
            random draw from its class's; under `words` by its class's name.
        max_attributes: at most this many make a description.
        gallery_size: at most this many samples of a fold take part.
    """

    metrics: ClassVar[tuple[str, ...]] = ("mean_hit_rate", "a2i_at_10", "i2a_at_10")

    level: Level
    _: dataclasses.KW_ONLY
    max_attributes: int = 20
    gallery_size: int = 2000

    def __post_init__(self) -> None:
        check_level(self.level)
        if min(self.max_attributes, self.gallery_size) < 1:
            raise InputError("max_attributes and gallery_size must be positive.")

    def identity(self) -> dict[str, Any]:
        return {"name": "retrieval", **dataclasses.asdict(self)}

    def inputs(self, folds: Folds, fold: int, preprocessing: Preprocessing) -> Any:
        rows, real = self.padded_rows(folds, fold)
        values = self._descriptions(folds, rows)
        first, place = distinct(values)
        features = np.asarray(folds.data.features[rows], folds.dtype)
        prepared = prepare(preprocessing, features, Candidates.of(values, dtype=folds.dtype))
        return *prepared, first[place], real

    def outputs(self, method: Method, params: Params, inputs: Any) -> Outputs:
        features, descriptions, first_copy, real = inputs
        # Equal descriptions share one column, since rounding could otherwise break their tie.
        return standings(method.score(params, features, descriptions)[:, first_copy], real)

    def measure(self, outputs: Outputs, folds: Folds, fold: int) -> tuple[float, ...]:
        labels = folds.data.labels[self._rows(folds, fold)]
        a2i, i2a = (
            Standing(*(counts[: len(labels)] for counts in standing)).hit_rates(labels)
            for standing in outputs[:2]
        )
        return float(np.mean([*a2i.values(), *i2a.values()])), a2i[10], i2a[10]

    def collect(self, outputs: list[Any], folds: Folds) -> None:
        """Retrieval has no out-of-fold predictions."""

    def _rows(self, folds: Folds, fold: int) -> np.ndarray:
        return folds.held_out_rows(fold)[: self.gallery_size]

    def padded_rows(self, folds: Folds, fold: int) -> tuple[np.ndarray, np.ndarray]:
        """The fold's gallery, repeated to the length of the longest, and which rows are real."""
        most = max(len(self._rows(folds, each)) for each in range(len(folds)))
        rows = self._rows(folds, fold)
        return np.resize(rows, most), np.arange(most) < len(rows)

    def _descriptions(self, folds: Folds, rows: np.ndarray) -> np.ndarray:
        scale = folds.data.attributes
        values = scale[folds.data.labels[rows]]
        if self.level == "words":
            return values
        if self.level == "instance":
            scale = require_sample_attributes(folds.data)
            values = scale[rows]
        else:
            limits = np.nanmin(scale, initial=0), np.nanmax(scale, initial=0)
            values = values > np.random.default_rng([folds.seed, 1]).uniform(*limits, values.shape)
        return on_scale(dominant_attributes(values, self.max_attributes, folds.seed), scale)


def standings(scores: Array, real: Array) -> Outputs:
    """From square scores [samples, descriptions], whose diagonal holds the true pairs."""
    own = np.arange(len(scores))
    return Outputs(
        Standing.of(jnp.where(real, scores.T, -jnp.inf), own),
        Standing.of(jnp.where(real, scores, -jnp.inf), own),
        jnp.trace(scores),
    )
