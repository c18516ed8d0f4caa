"""Adapting any method to the unlabelled batch that it classifies."""

from typing import Literal

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Method, Params, Stage, Upgrade
from zsl_jax.core.scores import spread
from zsl_jax.core.wrappers.wrapper import Wrapper
from zsl_jax.errors import InputError
from zsl_jax.linalg.basics import inner, unit_length
from zsl_jax.struct import static

KINDS = ("none", "adapt", "balanced")


class Transductive(Wrapper):
    """Alternates soft assignment of the batch with scoring by nearness to the assigned means.

    Attributes:
        batch_sharpness: of the assignment's softmax, for scores of unit spread.
        batch_weight: the assigned means' share in the score, for a large batch.
        transduction: `balanced` also assumes that the candidates are equally frequent.
        batch_half_trust: with this many other samples a candidate, the batch has half its say.
        batch_pseudo_count: keeps the mean of a class with no samples at the origin.
        batch_rounds, balancing_rounds: of the assignment, and of the balancing within each.
    """

    name = "+transductive"
    stages = (
        Stage(
            scoring={
                "batch_sharpness": (1.5, 3.0, 6.0, 12.0),
                "batch_weight": (0.0, 0.5, 0.7, 0.85, 1.0),
            }
        ),
    )
    transductive = True
    upgrades = (
        Upgrade(
            {"batch_half_trust": 3.0, "batch_pseudo_count": 0.1}
            | {"batch_rounds": 15, "balancing_rounds": 5}
        ),
    )

    batch_sharpness: float = 3.0
    batch_weight: float = 0.7
    transduction: Literal["adapt", "balanced"] = static(default="adapt")
    batch_half_trust: float = static(default=3.0)
    batch_pseudo_count: float = static(default=0.1)
    batch_rounds: int = static(default=15)
    balancing_rounds: int = static(default=5)

    def score(self, params: Params, features: Array, candidates: Candidates) -> Array:
        valid, samples = candidates.valid, unit_length(self.embed_samples(params, features))
        start = jnp.where(valid, self.inner.score(params, features, candidates), 0)
        unit = spread(start, valid)
        sharpness = self.batch_sharpness / unit
        others = (len(samples) - 1) / valid.sum(dtype=start.dtype)
        trust = others / (others + self.batch_half_trust)

        def with_prior(scores: Array) -> Array:
            if self.transduction == "adapt":
                return scores
            offsets = _balancing_offsets(sharpness * scores, valid, self.balancing_rounds)
            return scores + trust * offsets / sharpness

        def step(scores: Array, _: None) -> tuple[Array, None]:
            shares = jax.nn.softmax(sharpness * scores, where=valid)
            nearness = _nearness(samples, shares, self.batch_pseudo_count)
            nearness *= unit / spread(nearness, valid)
            return with_prior(start + trust * self.batch_weight * (nearness - start)), None

        scores, _ = jax.lax.scan(step, with_prior(start), length=self.batch_rounds)
        return jnp.where(valid, scores, -jnp.inf)


def _nearness(samples: Array, shares: Array, pseudo_count: float) -> Array:
    """[n, c] x·m − ‖m‖²/2 for a unit sample x and the mean m of a class's other samples."""
    sums = inner(shares, samples)
    products = samples @ sums.T
    squares = jnp.sum(sums**2, axis=1) - 2 * shares * products + shares**2
    counts = shares.sum(axis=0) - shares + pseudo_count
    return (products - shares) / counts - squares / (2 * counts**2)


def _balancing_offsets(logits: Array, valid: Array, rounds: int) -> Array:
    """[c] additions to the logits that even out the candidates' shares (Sinkhorn scaling)."""

    def step(offsets: Array, _: None) -> tuple[Array, None]:
        shares = jax.nn.softmax(logits + offsets, where=valid).mean(axis=0)
        return offsets - jnp.log(shares * valid.sum(dtype=shares.dtype) + 1e-9), None

    return jax.lax.scan(step, jnp.zeros_like(logits[0]), length=rounds)[0]


def with_transduction(method: Method, kind: str) -> Method:
    """Makes a method adapt to the unlabelled batch that it classifies.

    A sample's scores then depend on the rest of its batch, so they cannot be certified.

    Args:
        method: any method.
        kind: "none", "adapt", or "balanced", which also takes all candidates to be equally
            frequent in the batch.

    Returns:
        `method` itself for "none", and otherwise a wrapper that `sweep` tunes on its fits.
    """
    if kind not in KINDS:
        raise InputError(f"transductive must be one of {', '.join(KINDS)}, not {kind!r}.")
    return method if kind == "none" else Transductive(inner=method, transduction=kind)  # type: ignore[arg-type]
