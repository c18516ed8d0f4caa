"""Adapting any method to the unlabelled batch that it classifies."""

from typing import ClassVar, Literal

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.errors import InputError
from zsl_jax.interface.candidates import Candidates
from zsl_jax.interface.method import Method, Params, Stage
from zsl_jax.linalg.basics import inner, unit_length
from zsl_jax.parts.scores import spread
from zsl_jax.struct import static
from zsl_jax.wrappers.wrapper import Wrapper

KINDS = ("none", "adapt", "balanced")
_ROUNDS, _BALANCING_ROUNDS = 15, 5
# With this many other samples a candidate, the batch gets half of its full say.
_HALF_TRUST = 3.0
# Keeps the mean of a class with no samples at the origin.
_PSEUDO_COUNT = 0.1


class Transductive(Wrapper):
    """Alternates soft assignment of the batch with scoring by nearness to the assigned means.

    Attributes:
        batch_sharpness: of the assignment's softmax, for scores of unit spread.
        batch_weight: the assigned means' share in the score, for a large batch.
        transduction: `balanced` also assumes that the candidates are equally frequent.
    """

    wrapper_name: ClassVar[str] = "transductive"
    stages: ClassVar[tuple[Stage, ...]] = (
        Stage(
            scoring={
                "batch_sharpness": (1.5, 3.0, 6.0, 12.0),
                "batch_weight": (0.0, 0.5, 0.7, 0.85, 1.0),
            }
        ),
    )
    transductive: ClassVar[bool] = True

    batch_sharpness: float = 3.0
    batch_weight: float = 0.7
    transduction: Literal["adapt", "balanced"] = static(default="adapt")

    def score(self, params: Params, features: Array, candidates: Candidates) -> Array:
        valid, samples = candidates.valid, unit_length(self.embed_samples(params, features))
        start = jnp.where(valid, self.inner.score(params, features, candidates), 0)
        unit = spread(start, valid)
        sharpness = self.batch_sharpness / unit
        others = (len(samples) - 1) / valid.sum(dtype=start.dtype)
        trust = others / (others + _HALF_TRUST)

        def with_prior(scores: Array) -> Array:
            if self.transduction == "adapt":
                return scores
            return scores + trust * _balancing_offsets(sharpness * scores, valid) / sharpness

        def step(scores: Array, _: None) -> tuple[Array, None]:
            nearness = _nearness(samples, jax.nn.softmax(sharpness * scores, where=valid))
            nearness *= unit / spread(nearness, valid)
            return with_prior(start + trust * self.batch_weight * (nearness - start)), None

        scores, _ = jax.lax.scan(step, with_prior(start), length=_ROUNDS)
        return jnp.where(valid, scores, -jnp.inf)


def _nearness(samples: Array, shares: Array) -> Array:
    """[n, c] x·m − ‖m‖²/2 for a unit sample x and the mean m of a class's other samples."""
    sums = inner(shares, samples)
    products = samples @ sums.T
    squares = jnp.sum(sums**2, axis=1) - 2 * shares * products + shares**2
    counts = shares.sum(axis=0) - shares + _PSEUDO_COUNT
    return (products - shares) / counts - squares / (2 * counts**2)


def _balancing_offsets(logits: Array, valid: Array) -> Array:
    """[c] additions to the logits that even out the candidates' shares (Sinkhorn scaling)."""

    def step(offsets: Array, _: None) -> tuple[Array, None]:
        shares = jax.nn.softmax(logits + offsets, where=valid).mean(axis=0)
        return offsets - jnp.log(shares * valid.sum(dtype=shares.dtype) + 1e-9), None

    return jax.lax.scan(step, jnp.zeros_like(logits[0]), length=_BALANCING_ROUNDS)[0]


def with_transduction(method: Method, kind: str) -> Method:
    """`method` itself for "none"; otherwise a wrapper that `sweep` tunes on the method's fits."""
    if kind not in KINDS:
        raise InputError(f"transductive must be one of {', '.join(KINDS)}, not {kind!r}.")
    return method if kind == "none" else Transductive(inner=method, transduction=kind)  # type: ignore[arg-type]
