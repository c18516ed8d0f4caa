"""A method with its params and preprocessing, applied to raw features in bounded memory."""

import functools
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import numpy as np
from jax import Array

from zsl_jax.compiling import UNOPTIMISED, jit
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.decision import Decision, decide
from zsl_jax.core.method import Method, Params, lineage, trainer
from zsl_jax.core.preprocessing import Preprocessing, prepare
from zsl_jax.data.arrays import as_array
from zsl_jax.data.checks import check_features
from zsl_jax.data.rows import Rows
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.struct import Struct

T = TypeVar("T")

# Every batch has this many rows, so a sample scores the same whatever comes with it.
_BATCH = 512
# Far above rounding, and far below what a forgotten param does.
_TOLERANCE = 0.01
_ROTATION_MEND = (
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

    def unrotated(self) -> "Fitted":
        """The same function of raw features, without the d × d basis."""
        if (basis := self.preprocessing.basis) is None:
            return self
        names = {name for each in lineage(self.method) for name in each.feature_params}
        if unsuited := [n for n in names if np.shape(self.params.get(n, 0))[:1] != basis.shape[1:]]:
            raise InputError(
                f"{type(self.method).__name__}'s feature_params names {min(unsuited)!r}, but its "
                f"fit gives no such param with a row for each feature. {_ROTATION_MEND}"
            )
        rotated = {name: np.asarray(basis) @ np.asarray(self.params[name]) for name in names}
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
        return np.asarray(bound(self, type(self.method).score, candidates)(features))

    def decide(self, features: Any, candidates: Candidates) -> Decision:
        """The best two candidates for each sample.

        Args:
            features: [n, d].
            candidates: those to choose among.

        Returns:
            `predicted` and `runner_up`, which are [n] rows of the candidates, and `confidences`,
            which holds [n] values by name.
        """
        return bound(self, decide, candidates)(features)

    def in_batches(self, kernel: Callable[..., T], size: int, features: Any, *more: Any) -> T:
        """Joins `kernel(features, *more)` over batches of rows, each padded to `size`."""
        parts = []
        for start in range(0, len(features), size):
            rows = slice(start, start + size)
            batch = np.asarray(features[rows], self.preprocessing.typical.dtype)
            if not np.isfinite(batch).all():
                check_features(features)
            arrays = [batch, *(array[rows] for array in more)]
            if spare := size - len(batch):
                arrays = [np.pad(array, ((0, spare), (0, 0))) for array in arrays]
            outputs, structure = jax.tree.flatten(kernel(*arrays))
            parts.append([np.asarray(output)[: len(batch)] for output in outputs])
        return jax.tree.unflatten(structure, map(np.concatenate, zip(*parts, strict=True)))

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
    """`function(method, params, prepared features, prepared candidates)`, for raw features alone.

    It runs jitted, in batches, and readies the candidates once. Outputs must have a row a sample.
    """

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
    prepared = prepare(fitted.preprocessing, features, candidates)
    return function(fitted.method, fitted.params, *prepared)


@jit
def _train_for(fitted: Fitted, candidates: Candidates) -> Array:
    method = trainer(fitted.method)
    assert method is not None
    return method.train_for(fitted.params, fitted.preprocessing.candidates(candidates))


def checked_unrotated(fitted: Fitted, features: np.ndarray, candidates: Candidates) -> Fitted:
    """`fitted.unrotated()`, once it is seen to give these raw samples the same scores."""
    plain, name = fitted.unrotated(), type(fitted.method).__name__
    if plain is fitted:
        return plain
    before, after = jax.device_get(_outputs((fitted, plain), features, candidates))
    cause = "changes when its features leave the eigenbasis that it was fitted in"
    if _differ(before[0], after[0]):
        raise InputError(f"{name} would not predict as it validated: it {cause}. {_ROTATION_MEND}")
    for key in before[1]:
        if _differ(before[1][key], after[1][key]):
            warnings.warn(f"{name}'s {key!r} {cause}. {_ROTATION_MEND}", ZslWarning, stacklevel=3)
    return plain


def _differ(before: np.ndarray, after: np.ndarray) -> bool:
    """For the median sample, since rounding may break a tie for a few."""
    before, after = np.nan_to_num([before, after], posinf=0, neginf=0)
    allowed = _TOLERANCE * before.std() + 1e-4 * np.abs(before).mean()
    largest = np.abs(before - after).reshape(len(before), -1).max(axis=1)
    return bool(np.median(largest) > allowed)


@jit(compiler_options=UNOPTIMISED)
def _outputs(
    fits: tuple[Fitted, ...], features: Array, candidates: Candidates
) -> list[tuple[Array, dict[str, Array]]]:
    outputs = []
    for fitted in fits:
        method, params = fitted.method, fitted.params
        samples, classes = prepare(fitted.preprocessing, features, candidates)
        scores = method.score(params, samples, classes)
        outputs.append((scores, method.confidences(params, samples, classes, scores)))
    return outputs
