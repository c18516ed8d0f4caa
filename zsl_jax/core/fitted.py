"""A method with its params and preprocessing, applied to raw features in bounded memory."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import numpy as np
from jax import Array

from zsl_jax.compiling import jit, precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.decision import Decision, decide
from zsl_jax.core.method import Method, Params, lineage, trainer
from zsl_jax.core.preprocessing import Preprocessing
from zsl_jax.data.arrays import as_array
from zsl_jax.data.checks import check_features
from zsl_jax.data.rows import Rows
from zsl_jax.errors import InputError
from zsl_jax.struct import Struct

T = TypeVar("T")

# Every batch has this many rows, so a sample scores the same whatever comes with it.
_BATCH = 512
ROTATION_MEND = (
    "Let `preparation` return Preparation(reads='moments'), which rotates nothing. Or let features "
    "meet only params whose first axis runs over features, and list those in `feature_params`."
)


class Fitted(Struct):
    """A fitted method. It takes raw features, memory-mapped ones too, and returns NumPy arrays.

    Attributes:
        method: with its settings.
        params: what its `fit` returned.
        preprocessing: what features and signatures go through first.
    """

    method: Method
    params: Params
    preprocessing: Preprocessing

    @precise
    def unrotated(self) -> "Fitted":
        """The same function of raw features, without the d × d basis."""
        if (basis := self.preprocessing.basis) is None:
            return self
        names = {name for each in lineage(self.method) for name in each.feature_params}
        if unsuited := [n for n in names if np.shape(self.params.get(n, 0))[:1] != basis.shape[1:]]:
            raise InputError(
                f"{type(self.method).__name__}'s feature_params names {min(unsuited)!r}, but its "
                f"fit gives no such param with a row for each feature. {ROTATION_MEND}"
            )
        rotated = {name: basis @ self.params[name] for name in names}
        preprocessing = self.preprocessing.replace(basis=None)
        return self.replace(params=self.params | rotated, preprocessing=preprocessing)

    def score(self, features: Any, candidates: Candidates) -> np.ndarray:
        """How well each sample suits each candidate.

        Args:
            features: [n, d].
            candidates: c of them.

        Returns:
            [n, c] scores. Higher is better.
        """
        return np.asarray(self.apply(type(self.method).score, features, candidates))

    def decide(self, features: Any, candidates: Candidates) -> Decision:
        """The best two candidates for each sample.

        Args:
            features: [n, d].
            candidates: those to choose among.

        Returns:
            `predicted` and `runner_up`, which are [n] rows of the candidates, and `confidences`,
            which holds [n] values by name.
        """
        return self.apply(decide, features, candidates)

    def apply(
        self,
        function: Callable[[Method, Params, Array, Candidates], T],
        features: Any,
        candidates: Candidates,
    ) -> T:
        """Jits `function(method, params, prepared features, prepared candidates)` over batches.

        Its outputs must have a row a sample.
        """
        return bound(self, function, candidates)(features)

    def in_batches(self, kernel: Callable[..., T], size: int, features: Any, *more: Any) -> T:
        """Joins `kernel(features, *more)` over batches of rows, each padded to `size`."""
        parts = []
        for start in range(0, len(features), size):
            rows = slice(start, start + size)
            batch = np.asarray(features[rows], self.preprocessing.typical.dtype)
            if not np.isfinite(batch).all():
                check_features(features)
            padding = (0, size - len(batch)), (0, 0)
            arrays = batch, *(array[rows] for array in more)
            parts.append(jax.device_get(kernel(*(np.pad(array, padding) for array in arrays))))
        return jax.tree.map(lambda *arrays: np.concatenate(arrays)[: len(features)], *parts)

    def check(self, features: Any, candidates: Candidates) -> None:
        """Refuses features or candidates that do not suit the model."""
        if not isinstance(candidates, Candidates):
            raise InputError("Give the candidates as Candidates.of(attributes).")
        width, attributes = len(self.preprocessing.features.shift), len(self.preprocessing.typical)
        if np.shape(features)[1:] != (width,) or not len(features):
            raise InputError(
                f"The features have shape {np.shape(features)}, but the model needs at least one "
                f"row of {width} values."
            )
        if candidates.attributes.shape[1:] != (attributes,) or not np.any(candidates.valid):
            raise InputError(
                f"The candidates have shape {candidates.attributes.shape}, but the model needs at "
                f"least one valid row of {attributes} attributes."
            )


def bound(fitted: Fitted, function: Callable[..., T], candidates: Candidates) -> Callable[[Any], T]:
    """`fitted.apply` as a function of features alone, which readies its candidates once."""

    @functools.cache
    def on_device() -> tuple[Fitted, Candidates]:
        trained = _train_for(fitted, candidates) if trainer(fitted.method) else None
        return jax.device_put((fitted, candidates.replace(trained=trained)))

    def apply(features: Any) -> T:
        features = features if isinstance(features, Rows) else as_array(features)
        fitted.check(features, candidates)
        size = len(features) if fitted.method.transductive else _BATCH
        return fitted.in_batches(functools.partial(_apply, function, *on_device()), size, features)

    return apply


@jit(static_argnums=0)
def _apply(function: Callable, fitted: Fitted, candidates: Candidates, features: Array) -> Any:
    prepared = fitted.preprocessing.samples(features), fitted.preprocessing.candidates(candidates)
    return function(fitted.method, fitted.params, *prepared)


@jit
def _train_for(fitted: Fitted, candidates: Candidates) -> Array:
    method = trainer(fitted.method)
    assert method is not None
    return method.train_for(fitted.params, fitted.preprocessing.candidates(candidates))
