"""Minimising over matrices with orthonormal columns, by Cayley steps (Wen and Yin 2013)."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import jit, precise
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import add_diagonal, inner, power_where
from zsl_jax.linalg.shapes import shaped

_MAX_BACKTRACKS = 12
_SUFFICIENT_DECREASE = 1e-4
_MEMORY = 0.85  # of the running mean of past values, which a step must improve on


class Solution(NamedTuple):
    """Where `minimise` stopped."""

    point: Array
    value: Array
    steps: Array
    converged: Array


class Curve(NamedTuple):
    """The V(τ) of `cayley_step` for every τ, from Φ = UYᵀ with U = [Δ, V] and Y = [V, −Δ]."""

    point: Array  # V, [N, K]
    tangent: Array  # Δ less its part normal to the manifold, which leaves Φ as it is
    products: Array  # YᵀU

    @classmethod
    @precise
    def of(cls, point: Array, gradient: Array) -> "Curve":
        """The descent curve from V for the Euclidean gradient Δ."""
        along = inner(point, gradient)
        tangent = gradient - point @ ((along + along.T) / 2)
        # Derived from `along`, the overlap would carry rounding error that long steps magnify.
        gram, overlap = inner(point, point), inner(point, tangent)
        products = jnp.block([[overlap, gram], [-inner(tangent, tangent), -overlap.T]])
        return cls(point, tangent, products)

    @property
    def descent(self) -> Array:
        """‖Φ‖²/2: the rate at which the objective falls at τ = 0."""
        size = self.point.shape[1]
        return jnp.sum(self.products[:size, :size] ** 2) - jnp.trace(self.products[size:, :size])

    @property
    @precise
    def uphill(self) -> Array:
        """ΦV: the curve leaves V in the opposite direction."""
        size = self.point.shape[1]
        return self.tangent + self.point @ self.products[size:, size:]

    @precise
    def at(self, step: Array | float) -> Array:
        """V(τ), whose columns are as orthonormal as those of V."""
        size = self.point.shape[1]
        # Solving for τ·Δ's coefficients keeps the system balanced whatever the objective's scale.
        scale = jnp.repeat(jnp.array([step, 1], self.point.dtype), size)
        products = scale[::-1, None] * self.products * scale
        mixing = factor.solve(add_diagonal(products / 2, 1), products[:, size:])
        return self.point - self.tangent @ (step * mixing[:size]) - self.point @ mixing[size:]


@jit
@shaped(point="N K", gradient="N K")
def cayley_step(point: Array, gradient: Array, length: Array | float) -> Array:
    """Moves downhill while the columns stay orthonormal (LIAD, Eq. 13-14).

        V(τ) = (I + τΦ/2)⁻¹·(I − τΦ/2)·V,    Φ = ΔVᵀ − VΔᵀ

    Args:
        point: V, [N, K], with orthonormal columns.
        gradient: Δ, [N, K], the objective's gradient at V.
        length: τ.

    Returns:
        V(τ), [N, K]. It takes one 2K × 2K solve, and no N × N matrix.

    Examples:
        >>> turned = cayley_step(jnp.array([[1.0], [0.0]]), jnp.array([[0.0], [-1.0]]), 1.0)
        >>> [round(value, 3) for value in turned.ravel().tolist()]
        [0.6, 0.8]
    """
    return Curve.of(point, gradient).at(length)


@jax.custom_jvp
def nearest_orthonormal(target: Array, start: Array, max_steps: int) -> Array:
    """The [N, K] orthonormal columns nearest to the target, by Cayley steps from `start`."""
    return minimise(lambda point: -2 * jnp.sum(point * target), start, max_steps).point


@factor.derivative_of(nearest_orthonormal)
def _nearest_tangent(arguments: tuple[Any, ...], point: Array, change: Array, *_: Any) -> Array:
    """That of the optimum, where target = V·S for a symmetric S."""
    stretch, along = inner(point, arguments[0]), inner(point, change)
    values, vectors = factor.eigh((stretch + stretch.T) / 2)
    sums = values + values[:, None]
    inverses = power_where(sums > 64 * jnp.finfo(sums.dtype).eps * values[0], sums, -1)
    within = vectors @ (inner(vectors, (along - along.T) @ vectors) * inverses)
    outside = (change - point @ along) @ vectors * (2 * jnp.diag(inverses))
    return (point @ within + outside) @ vectors.T


class _State(NamedTuple):
    curve: Curve
    uphill: Array
    value: Array
    reference: Array
    step: Array
    steps: Array
    stuck: Array


def orthogonality_error(point: Array) -> Array:
    """‖VᵀV − I‖, the Frobenius norm."""
    return jnp.linalg.norm(add_diagonal(inner(point, point), -1))


@precise
def minimise(
    objective: Callable[[Array], Array],
    start: Array,
    max_steps: int = 200,
    tolerance: float = 1e-4,
) -> Solution:
    """Minimises a differentiable function of V subject to VᵀV = I. Composes with jit and vmap.

    Step lengths are Barzilai and Borwein's, cut back until a non-monotone Armijo test holds.

    Args:
        objective: maps [N, K] to a scalar.
        start: [N, K] orthonormal columns.
        max_steps: the most Cayley steps.
        tolerance: stop once the gradient along the manifold is this share of the first whole one.
    """
    evaluate = jax.value_and_grad(objective)
    value, gradient = evaluate(start)
    norm = jnp.linalg.norm(gradient)

    def converged(state: _State) -> Array:
        return state.curve.descent <= (tolerance * norm) ** 2

    def unfinished(state: _State) -> Array:
        return ~converged(state) & ~state.stuck & (state.steps < max_steps)

    def advance(state: _State) -> _State:
        point, accepted = _line_search(objective, state)
        value, gradient = evaluate(point)
        curve = Curve.of(point, gradient)
        uphill = curve.uphill
        moved, turned = point - state.curve.point, uphill - state.uphill
        curvature = jnp.abs(jnp.sum(moved * turned))
        step = jnp.where(
            state.steps % 2, jnp.sum(moved**2) / curvature, curvature / jnp.sum(turned**2)
        )
        step = jnp.where(jnp.isfinite(step) & (step > 0), step, state.step)
        reference = _MEMORY * state.reference + (1 - _MEMORY) * value
        return _State(curve, uphill, value, reference, step, state.steps + 1, ~accepted)

    curve, step = Curve.of(start, gradient), start.shape[1] ** 0.5 / norm
    first = _State(curve, curve.uphill, value, value, step, jnp.int32(0), jnp.bool_(False))
    last = jax.lax.while_loop(unfinished, advance, first)
    # One Newton-Schulz step removes the drift that rounding has built up.
    point = last.curve.point
    point -= point @ add_diagonal(inner(point, point), -1) / 2
    return Solution(point, objective(point), last.steps, converged(last))


def _line_search(objective: Callable[[Array], Array], state: _State) -> tuple[Array, Array]:
    """The first point on the curve that is low enough, and whether there was one."""
    curve = state.curve
    rounding = 8 * jnp.finfo(curve.point.dtype).eps * jnp.abs(state.reference)
    ceiling = jnp.maximum(state.reference, state.value) + rounding

    def attempt(trial: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        tries = trial[2]
        step = state.step * jnp.exp2(-2 * tries.astype(state.step.dtype))
        point = curve.at(step)
        wanted = ceiling - _SUFFICIENT_DECREASE * step * curve.descent
        return point, objective(point) <= wanted, tries + 1

    point, accepted, _ = jax.lax.while_loop(
        lambda trial: ~trial[1] & (trial[2] < _MAX_BACKTRACKS),
        attempt,
        (curve.point, jnp.bool_(False), jnp.int32(0)),
    )
    return jnp.where(accepted, point, curve.point), accepted
