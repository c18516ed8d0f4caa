"""Adapting any method to the unlabelled batch that it classifies."""

from typing import ClassVar, Literal

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.errors import InputError
from zsl_jax.linalg.basics import unit_length
from zsl_jax.methods.base import Method, Params, Stage
from zsl_jax.methods.candidates import Candidates
from zsl_jax.methods.wrapper import Wrapper
from zsl_jax.struct import static

KINDS = ("none", "adapt", "balanced")
_ROUNDS = 15


class Transductive(Wrapper):
    """Alternates soft assignment with moving each class towards its assigned samples."""

    stages: ClassVar[tuple[Stage, ...]] = (
        Stage(scoring={"batch_sharpness": (2.0, 4.0, 8.0), "batch_weight": (0.0, 0.5, 0.7, 1.0)}),
    )
    transductive: ClassVar[bool] = True

    batch_sharpness: float = 4.0
    batch_weight: float = 0.5
    transduction: Literal["adapt", "balanced"] = static(default="adapt")

    def score(self, params: Params, features: Array, candidates: Candidates) -> Array:
        valid = candidates.valid
        samples = unit_length(self.embed_samples(params, features))

        def standard(scores: Array) -> Array:
            scores = jnp.where(valid, scores, 0)
            return scores / jnp.sqrt(scores.var(axis=1, where=valid).mean() + 1e-20)

        start = standard(self.inner.score(params, features, candidates))

        def step(scores: Array, _: None) -> tuple[Array, None]:
            shares = jax.nn.softmax(self.batch_sharpness * scores, where=valid)
            for _ in range(5 * (self.transduction == "balanced")):
                shares /= shares.sum(0) + 1e-20
                shares /= shares.sum(1, keepdims=True)
            moved = standard(samples @ unit_length(shares.T @ samples).T)
            return (1 - self.batch_weight) * start + self.batch_weight * moved, None

        return jnp.where(valid, jax.lax.scan(step, start, length=_ROUNDS)[0], -jnp.inf)


def with_transduction(method: Method, kind: str) -> Method:
    """`method` itself for "none"; otherwise a wrapper that `sweep` tunes on the method's fits."""
    if kind not in KINDS:
        raise InputError(f"transductive must be one of {', '.join(KINDS)}, not {kind!r}.")
    return method if kind == "none" else Transductive(inner=method, transduction=kind)  # type: ignore[arg-type]
