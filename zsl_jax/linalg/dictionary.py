"""Least squares with columns of at most unit length, by the Lagrange dual (SZSC, Eq. 13-18)."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import add_diagonal, inner, precise

_MAX_NEWTON_STEPS = 100


class Dictionary(NamedTuple):
    """Q = cross·mixing, left as a product: a caller's next factor can join the small one."""

    cross: Array  # [m, K]
    mixing: Array  # [K, K]
    gram: Array  # QᵀQ
    duals: Array  # [K] multipliers of the constraints
    gain: Array  # ‖T‖² − ‖T − ZQᵀ‖²

    @property
    @precise
    def atoms(self) -> Array:
        """Q, [m, K]."""
        return self.cross @ self.mixing

    @classmethod
    def of(cls, atoms: Array) -> "Dictionary":
        """A starting point with the given atoms."""
        identity = jnp.eye(atoms.shape[1], dtype=atoms.dtype)
        zeros = jnp.zeros_like(identity[0])
        return cls(atoms, identity, inner(atoms, atoms), zeros, zeros[0])


@precise
def fit_dictionary(gram: Array, cross: Array, duals: Array | None = None) -> Dictionary:
    """Minimises ‖T − ZQᵀ‖² over Q with ‖q_j‖ ≤ 1: Q = TᵀZ(ZᵀZ + diag λ)⁻¹ with λ ≥ 0.

    Args:
        gram: ZᵀZ, [K, K]. It may be singular.
        cross: TᵀZ, [m, K].
        duals: the λ of a nearby problem, as a warm start.
    """
    rows, size = cross.shape
    root = cross
    if rows > 2 * size:  # Only crossᵀcross matters to the dual, so a square root of it will do.
        squared = inner(cross, cross)
        limits = jnp.finfo(cross.dtype)
        jitter = (size + 16) * limits.eps * jnp.diag(squared) + limits.tiny**0.5
        root = factor.cholesky(add_diagonal(squared, jitter)).T
    start = jnp.zeros_like(gram[0]) if duals is None else duals
    return Dictionary(cross, *_solve_dual(gram, root, start))


class _Point(NamedTuple):
    duals: Array
    inverse: Array  # (gram + diag duals)⁻¹
    atoms: Array
    squared_norms: Array
    loss: Array  # the dual function, negated


_State = tuple[_Point, Array, Array]  # with the damping and the steps taken


@factor.looped_on_cpu
def _solve_dual(gram: Array, cross: Array, start: Array) -> tuple[Array, Array, Array, Array]:
    """Damped, projected Newton steps on 1/‖q_j‖ = 1, which is nearly linear in λ."""
    eps = float(jnp.finfo(gram.dtype).eps)
    tolerance = 8 * eps**0.5 if eps > 1e-10 else 1e-9
    scale = jnp.trace(gram) / len(gram)
    # The floor keeps a singular Gram matrix positive definite through rounding.
    floor = (len(gram) + 16) * eps**0.9 / 8 * jnp.where(scale > 0, scale, 1)

    def evaluate(duals: Array) -> _Point:
        inverse = factor.invert_positive(add_diagonal(gram, duals))
        atoms = cross @ inverse
        loss = jnp.vdot(atoms, cross) + duals.sum()
        return _Point(duals, inverse, atoms, jnp.sum(atoms * atoms, 0), loss)

    def violation(point: _Point) -> Array:
        excess = point.squared_norms - 1
        return jnp.max(jnp.where(point.duals > floor, jnp.abs(excess), excess))

    def newton(point: _Point, damping: Array) -> Array:
        norms = point.squared_norms
        hessian = inner(point.atoms, point.atoms) * point.inverse
        curvature = jnp.diag(hessian)
        slope = norms * (jnp.sqrt(norms) - 1)
        # A multiplier whose own step would pass the floor moves alone, and stops there.
        free = (point.duals - floor) * curvature + slope > 0
        coupled = jnp.where(free[:, None] & free, hessian, 0)
        damped = add_diagonal(coupled, jnp.where(free, damping * curvature, 1))
        alone = jnp.where(curvature > 0, slope / (curvature * (1 + damping)), -point.duals)
        together = factor.solve_positive(damped, jnp.where(free, slope, 0))
        return point.duals + jnp.where(free, together, alone)

    def unfinished(state: _State) -> Array:
        point, damping, steps = state
        return (violation(point) > tolerance) & (steps < _MAX_NEWTON_STEPS) & (damping < 1e6)

    def improve(state: _State) -> _State:
        point, damping, steps = state
        duals = jax.lax.cond(steps == 0, lambda *_: start, newton, point, damping)
        trial = evaluate(jnp.maximum(duals, floor))
        # Near the optimum rounding hides the loss's fall, but not the violation's.
        better = (steps == 0) | (trial.loss < point.loss)
        better |= violation(trial) < violation(point) / 2
        point = jax.lax.cond(better, lambda: trial, lambda: point)
        return point, jnp.where(better, damping / 10, jnp.maximum(10 * damping, 0.1)), steps + 1

    # The first evaluation is inside the loop too, so that it is compiled only once.
    unsolved = _Point(start, gram, cross, jnp.full_like(start, jnp.inf), scale)
    point, _, _ = jax.lax.while_loop(
        unfinished, improve, (unsolved, jnp.zeros_like(scale), jnp.int32(0))
    )
    # Putting the active atoms exactly on the sphere leaves an error of second order.
    active = (point.squared_norms > 1) | (
        (point.duals > floor) & (point.squared_norms > 1 - tolerance)
    )
    correction = jax.lax.rsqrt(jnp.where(active, point.squared_norms, 1))
    atoms = point.atoms * correction
    atom_gram = inner(atoms, atoms)
    gain = 2 * jnp.vdot(atoms, cross) - jnp.vdot(atom_gram, gram)
    return point.inverse * correction, atom_gram, point.duals, gain
