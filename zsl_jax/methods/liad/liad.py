"""Latent instance attributes discovery (the retrieval paper's Eq. 8-17), from moments."""

from typing import Literal

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Info, Params, Stage
from zsl_jax.core.problem import Problem
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import inner, power_where
from zsl_jax.methods.liad.equations import latent_step, objective_terms, spectral_solution
from zsl_jax.methods.liad.shared_space import DISTANCES, SharedSpace, Whitened
from zsl_jax.struct import static

# P₁ and P₂ of the whitened sides, and the histories of the objective and its terms.
_Solved = tuple[Array, Array, dict[str, Array]]


class LIAD(SharedSpace):
    """min ‖XP₁ − V‖² + ρ_X‖P₁‖² + γ(‖AP₂ − V‖² + ρ_A‖P₂‖²) subject to VᵀV = I (Eq. 8).

    The `cayley` solver reports Fig. 2's curves in `info.terms`: `visual` ‖XP₁ − V‖², `semantic`
    ‖AP₂ − V‖² and `orthogonality` ‖VᵀV − I‖.

    Attributes:
        attribute_weight: γ.
        feature_ridge, attribute_ridge: ρ_X and ρ_A, in units of their side's mean eigenvalue.
        kept_share: the share of the K latent attributes that scoring uses, best first. The
            optimum for a smaller K is a leading part of that for a larger, so this tunes K
            without refitting.
        latent_size: K, lowered if X and A span fewer directions.
        solver: `cayley` is Algorithm 1; `spectral` finds the global optimum by one eigenproblem.
        iterations, inner_steps: the rounds of Algorithm 1, and the most Cayley steps in each.
    """

    name = "liad"
    stages = (
        Stage(
            grid={
                "attribute_weight": (1.0, 30.0),
                "feature_ridge": (0.01, 0.3, 10.0),
                "attribute_ridge": (1e-6, 1e-4, 1e-2, 1.0, 100.0),
            },
            scoring={"kept_share": (0.0625, 0.125, 0.25, 0.5, 1.0), "distance": DISTANCES},
        ),
    )

    attribute_weight: float = 1.0
    feature_ridge: float = 1.0
    attribute_ridge: float = 0.1
    kept_share: float = 1.0
    latent_size: int = static(default=128)
    solver: Literal["spectral", "cayley"] = static(default="spectral")
    iterations: int = static(default=20)
    inner_steps: int = static(default=20)

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        sides = Whitened.of(problem, self.feature_ridge, self.attribute_ridge)
        size = min(self.latent_size, sum(sides.cross.shape))
        if self.solver == "spectral":
            moments = jnp.diag(sides.feature_gram), sides.cross, jnp.diag(sides.attribute_gram)
            visual, semantic, objective = spectral_solution(*moments, self.attribute_weight, size)
            history = {"objective": objective[None]}
        else:
            visual, semantic, history = self._alternate(key, sides, size)
        params = {
            "projection": sides.feature_map[:, None] * visual,  # P₁
            "attribute_projection": sides.attribute_map @ semantic,  # P₂
        }
        return params, Info.of(params, **history)

    def embed_samples(self, params: Params, features: Array) -> Array:
        return self.kept(features @ params["projection"])

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        return self.kept(candidates.attributes @ params["attribute_projection"])

    def kept(self, latent: Array) -> Array:
        """Zeroes the latent attributes past `kept_share`."""
        size = latent.shape[1]
        return jnp.where(jnp.arange(size, dtype=latent.dtype) < self.kept_share * size, latent, 0)

    def _alternate(self, key: Array, sides: Whitened, size: int) -> _Solved:
        """Algorithm 1. V never leaves the span of [X, A], so it is held in coordinates of that."""
        gamma, width = self.attribute_weight, len(sides.cross)
        lengths, attributes = _coordinates(sides)

        def regress(V: Array) -> tuple[Array, Array]:  # Eq. 10-11, whose inverses whitening took
            return lengths * V[:width], inner(attributes, V)

        def iterate(V: Array, _: None) -> tuple[Array, dict[str, Array]]:
            P1, P2 = regress(V)
            XP1, AP2 = jnp.zeros_like(V).at[:width].set(lengths * P1), attributes @ P2
            V = latent_step(XP1, AP2, V, gamma, self.inner_steps)
            P1, P2 = regress(V)
            objective = (1 + gamma) * size - jnp.sum(P1**2) - gamma * jnp.sum(P2**2)
            return V, {"objective": objective, **objective_terms(XP1, AP2, V)}

        noise = jax.random.normal(key, (len(attributes), size), attributes.dtype)
        latent, history = jax.lax.scan(
            iterate, factor.orthonormalise(noise), length=self.iterations
        )
        visual, semantic = regress(latent)
        # Rotating V changes no distance, and puts the best directions first.
        _, rotation = factor.eigh(inner(visual, visual) + gamma * inner(semantic, semantic))
        return visual @ rotation, semantic @ rotation, history


def _coordinates(sides: Whitened) -> tuple[Array, Array]:
    """The whitened X (diagonal, as a column) and A in an orthonormal basis of their span."""
    squared = (sides.feature_gram / sides.feature_map**2)[:, None]
    rounding = 8 * jnp.finfo(squared.dtype).eps
    real, gram = squared > rounding * squared.max(), sides.feature_gram[:, None]
    along = sides.cross * power_where(real, gram, -0.5)
    values, vectors = factor.eigh(jnp.diag(sides.attribute_gram) - inner(along, along))
    apart = vectors * power_where(values > rounding * sides.attribute_gram.max(), values, 0.5)
    return power_where(real, gram, 0.5), jnp.concatenate([along, apart.T])
