"""Least squares with columns of at most unit length, by the Lagrange dual (SZSC, Eq. 13-18)."""

from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import precise
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import add_diagonal, inner

_MAX_NEWTON_STEPS = 100
_PATIENCE = 12  # steps after which a warm start is given up for a cold one
# λ falls by at most this factor a step: a leap to zero lands where a singular system misleads.
_MAX_FALL = 30


class Dictionary(NamedTuple):
    """Q = cross·mixing, left as a product: a caller's next factor can join the small one."""

    cross: Array  # [m, K]
    mixing: Array  # [K, K]
    gram: Array  # QᵀQ
    duals: Array  # [K] multipliers of the constraints
    gain: Array  # ‖T‖² − ‖T − ZQᵀ‖²
    inverse: Array  # (ZᵀZ + diag duals)⁻¹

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
        return cls(atoms, identity, inner(atoms, atoms), zeros, zeros[0], identity)


@precise
def fit_dictionary(
    gram: Array, cross: Array, duals: Array | None = None, inverse: Array | None = None
) -> Dictionary:
    """Minimises ‖T − ZQᵀ‖² over Q with ‖q_j‖ ≤ 1: Q = TᵀZ(ZᵀZ + diag λ)⁻¹ with λ ≥ 0.

    Args:
        gram: ZᵀZ, [K, K]. It may be singular.
        cross: TᵀZ, [m, K].
        duals: the λ of a nearby problem, as a warm start.
        inverse: that problem's, if it had the same `gram`. This saves the first factorisation.
    """
    rows, size = cross.shape
    chex.assert_shape(gram, (size, size))
    root = cross
    if rows > 2 * size:  # Only crossᵀcross matters to the dual, so a square root of it will do.
        squared = inner(cross, cross)
        limits = jnp.finfo(cross.dtype)
        jitter = (size + 16) * limits.eps * jnp.diag(squared) + limits.tiny**0.5
        root = factor.cholesky(add_diagonal(squared, jitter)).T
    start = jnp.zeros_like(gram[0]) if duals is None else duals
    return Dictionary(cross, *_solve_dual(gram, root, start, inverse))


class _Point(NamedTuple):
    duals: Array
    inverse: Array  # (gram + diag duals)⁻¹
    overlaps: Array  # QᵀQ
    fits: Array  # q_j·cross_j
    loss: Array  # the dual function, negated


_State = tuple[_Point, Array, Array]  # with the damping and the steps taken


@factor.looped_on_cpu
def _solve_dual(gram: Array, cross: Array, start: Array, known: Array | None) -> tuple[Array, ...]:
    """Damped, projected Newton steps on 1/‖q_j‖ = 1, which is nearly linear in λ."""
    eps = float(jnp.finfo(gram.dtype).eps)
    tolerance = 8 * eps**0.5 if eps > 1e-10 else 1e-9
    scale = jnp.trace(gram) / len(gram)
    # A floor on λ, about where its bias equals the rounding error of inverting a singular matrix.
    floor = eps**0.55 * (jnp.diag(gram) + 1e-3 * jnp.where(scale > 0, scale, 1))
    cold = jnp.linalg.norm(cross, axis=0)  # Well inside the constraints, and well conditioned.
    warm, start = (start > 0).all(), jnp.where(start > 0, start, cold)

    def evaluate(duals: Array, first: Array) -> _Point:
        system = add_diagonal(gram, duals)
        if known is None:
            inverse = factor.invert_positive(system)
        else:
            inverse = jax.lax.cond(first & warm, lambda _: known, factor.invert_positive, system)
        atoms = cross @ inverse
        overlaps, fits = inner(atoms, atoms), jnp.sum(atoms * cross, axis=0)
        # Equal to Σ fits + Σ λ, but in this form the inverse's error is of second order.
        loss = 2 * fits.sum() - jnp.vdot(overlaps, system) + duals.sum()
        return _Point(duals, inverse, overlaps, fits, loss)

    def violation(point: _Point) -> Array:
        excess = jnp.diag(point.overlaps) - 1
        influence = (point.duals - floor) * jnp.diag(point.inverse)
        return jnp.max(jnp.maximum(excess, jnp.minimum(-excess, influence)))

    def newton(point: _Point, damping: Array) -> Array:
        norms = jnp.diag(point.overlaps)
        hessian = point.overlaps * point.inverse
        curvature = jnp.diag(hessian)
        slope = norms * (jnp.sqrt(norms) - 1)
        # A multiplier whose own step would pass the floor moves alone, and stops there.
        free = (point.duals - floor) * curvature + slope > 0
        coupled = jnp.where(free[:, None] & free, hessian, 0)
        damped = add_diagonal(coupled, jnp.where(free, damping * curvature, 1))
        alone = jnp.where(curvature > 0, slope / (curvature * (1 + damping)), -point.duals)
        together = factor.solve_positive(damped, jnp.where(free, slope, 0))
        return jnp.maximum(point.duals + jnp.where(free, together, alone), point.duals / _MAX_FALL)

    def unfinished(state: _State) -> Array:
        point, damping, steps = state
        hopeful = (steps <= _PATIENCE) | ((steps < _MAX_NEWTON_STEPS) & (damping < 1e6))
        return (steps == 0) | ((violation(point) > tolerance) & hopeful)

    def improve(state: _State) -> _State:
        point, damping, steps = state
        afresh, fresh = (steps == 0) | (steps == _PATIENCE), jnp.where(steps == 0, start, cold)
        damping = jnp.where(afresh, 0, damping)
        duals = jax.lax.cond(afresh, lambda *_: fresh, newton, point, damping)
        trial = evaluate(jnp.maximum(duals, floor), steps == 0)
        # Near the optimum rounding hides the loss's fall, but not the violation's.
        better = afresh | (trial.loss < point.loss)
        level = trial.loss < point.loss * (1 + eps**0.5)
        better |= level & (violation(trial) < violation(point) / 2)
        point = jax.lax.cond(better, lambda: trial, lambda: point)
        return point, jnp.where(better, damping / 10, jnp.maximum(10 * damping, 0.1)), steps + 1

    # The first evaluation is inside the loop too, so that it is compiled only once.
    unsolved = _Point(start, gram, gram, start, scale)
    point, _, _ = jax.lax.while_loop(
        unfinished, improve, (unsolved, jnp.zeros_like(scale), jnp.int32(0))
    )
    # Putting the active atoms exactly on the sphere leaves an error of second order.
    norms = jnp.diag(point.overlaps)
    active = (norms > 1) | ((point.duals > floor) & (norms > 1 - tolerance))
    correction = jax.lax.rsqrt(jnp.where(active, norms, 1))
    atom_gram = point.overlaps * jnp.outer(correction, correction)
    gain = 2 * jnp.vdot(point.fits, correction) - jnp.vdot(atom_gram, gram)
    return point.inverse * correction, atom_gram, point.duals, gain, point.inverse
