"""Least squares with columns of at most unit length, by the Lagrange dual (SZSC, Eq. 13-18)."""

from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import jit, precise
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import add_diagonal, inner
from zsl_jax.linalg.shapes import shaped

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
    inverse: Array  # of the system
    system: Array  # ZᵀZ + diag duals

    @property
    def atoms(self) -> Array:
        """Q, [m, K]."""
        atoms = _atoms(self)
        # With dependent codes, rounding in that product can leave an atom a little too long.
        return atoms * jax.lax.rsqrt(jnp.maximum(jnp.sum(atoms**2, axis=0), 1))

    def __matmul__(self, matrix: Array) -> Array:
        return _product(self, matrix)

    @classmethod
    def of(cls, atoms: Array) -> "Dictionary":
        """A starting point with the given atoms."""
        identity = jnp.eye(atoms.shape[1], dtype=atoms.dtype)
        zeros = jnp.zeros_like(identity[0])
        return cls(atoms, identity, inner(atoms, atoms), zeros, zeros[0], identity, identity)


@jit
@shaped(targets="n m", codes="n K")
def dictionary_step(targets: Array, codes: Array) -> Array:
    """The dictionary that best rebuilds the targets from their codes (SZSC, Eq. 13-18).

        min ‖T − Z·Qᵀ‖² subject to ‖q_j‖ ≤ 1,    so    Q = TᵀZ·(ZᵀZ + Λ)⁻¹

    The diagonal Λ ≥ 0 comes from Newton steps on the Lagrange dual. Derivatives are those of the
    optimum, and not of the steps.

    Args:
        targets: T, [n, m].
        codes: Z, [n, K]. Its columns may be dependent.

    Returns:
        Q, [m, K], whose columns are the atoms.

    Examples:
        The first atom would be (3, 4), and is cut to length one. The second is short enough.

        >>> atoms = dictionary_step(jnp.array([[3.0, 4.0], [0.5, 0.0]]), jnp.eye(2))
        >>> [[round(value, 2) for value in atom] for atom in atoms.T.tolist()]
        [[0.6, 0.8], [0.5, 0.0]]
    """
    return fit_dictionary(inner(codes, codes), inner(targets, codes)).atoms


def fit_dictionary(
    gram: Array, cross: Array, duals: Array | None = None, inverse: Array | None = None
) -> Dictionary:
    """`dictionary_step` from the moments alone.

    Args:
        gram: ZᵀZ, [K, K].
        cross: TᵀZ, [m, K].
        duals: the λ of a nearby problem, as a warm start.
        inverse: that problem's, if it had the same `gram`. This saves the first factorisation.
    """
    chex.assert_shape(gram, (cross.shape[1],) * 2)
    start = jnp.zeros_like(gram[0]) if duals is None else duals
    mixing, atom_gram, duals, gain, inverse = _optimum(gram, cross, start, inverse)
    return Dictionary(cross, mixing, atom_gram, duals, gain, inverse, add_diagonal(gram, duals))


@jax.custom_jvp
@precise
def _optimum(gram: Array, cross: Array, start: Array, known: Array | None) -> tuple[Array, ...]:
    rows, size = cross.shape
    if rows > 2 * size:  # Only crossᵀcross matters to the dual, so a square root of it will do.
        squared = inner(cross, cross)
        limits = jnp.finfo(cross.dtype)
        jitter = (size + 16) * limits.eps * jnp.diag(squared) + limits.tiny**0.5
        cross = factor.cholesky(add_diagonal(squared, jitter)).T
    return _solve_dual(gram, cross, start, known)


@factor.derivative_of(_optimum)
def _optimum_tangent(
    arguments: tuple[Any, ...], result: tuple[Array, ...], d_gram: Array, d_cross: Array, *_: Any
) -> tuple[Array, ...]:
    """The multipliers move so that the atoms on the sphere stay on it."""
    (gram, cross), (mixing, atom_gram, duals), inverse = arguments[:2], result[:3], result[-1]
    atoms = _refined(cross, add_diagonal(gram, duals), inverse)
    active = jnp.diag(atom_gram) > 1 - 16 * jnp.finfo(gram.dtype).eps
    d_floor = jnp.where(active, 0, jax.jvp(_floor, (gram,), (d_gram,))[1])
    overlaps, along = inner(atoms, atoms), inner(atoms, d_cross)
    growth = jnp.sum((along - overlaps @ add_diagonal(d_gram, d_floor)) * inverse, axis=1)
    hessian = add_diagonal(jnp.where(active & active[:, None], overlaps * inverse, 0), ~active)
    d_duals = factor.invert_positive(hessian) @ jnp.where(active, growth, 0) + d_floor
    d_system = add_diagonal(d_gram, d_duals)
    half, pull = (along - overlaps @ d_system) @ inverse, -inverse @ d_system
    d_gain = 2 * jnp.trace(along) - jnp.vdot(atom_gram, d_gram)
    return pull @ mixing, half + half.T, d_duals, d_gain, pull @ inverse


@jax.custom_jvp
@precise
def _atoms(dictionary: Dictionary) -> Array:
    return dictionary.cross @ dictionary.mixing


@factor.derivative_of(_atoms)
def _atoms_tangent(arguments: tuple[Dictionary], _: Array, change: Dictionary) -> Array:
    """Through the system, since the tangent of `mixing` would square its condition number."""
    (own,) = arguments
    atoms = _refined(own.cross, own.system, own.inverse)
    return (change.cross - atoms @ change.system) @ own.inverse


@jax.custom_jvp
@precise
def _product(dictionary: Dictionary, matrix: Array) -> Array:
    return dictionary.cross @ (dictionary.mixing @ matrix)


@factor.derivative_of(_product)
def _product_tangent(arguments: tuple[Dictionary, Array], _: Array, *changes: Any) -> Array:
    return jax.jvp(lambda dictionary, matrix: _atoms(dictionary) @ matrix, arguments, changes)[1]


def _refined(cross: Array, system: Array, inverse: Array) -> Array:
    """cross·inverse, less most of its rounding error, which a tangent would magnify."""
    atoms = cross @ inverse
    return atoms + (cross - atoms @ system) @ inverse


def _floor(gram: Array) -> Array:
    """The least λ, whose bias about equals the rounding error of inverting a singular matrix."""
    scale = jnp.trace(gram) / len(gram)
    share = float(jnp.finfo(gram.dtype).eps) ** 0.55
    return share * (jnp.diag(gram) + 1e-3 * jnp.where(scale > 0, scale, 1))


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
    floor, zero = _floor(gram), jnp.zeros((), gram.dtype)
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
    unsolved = _Point(start, gram, gram, start, zero)
    point, _, _ = jax.lax.while_loop(unfinished, improve, (unsolved, zero, jnp.int32(0)))
    # Putting the active atoms exactly on the sphere leaves an error of second order.
    norms = jnp.diag(point.overlaps)
    active = (norms > 1) | ((point.duals > floor) & (norms > 1 - tolerance))
    correction = jax.lax.rsqrt(jnp.where(active, norms, 1))
    atom_gram = point.overlaps * jnp.outer(correction, correction)
    gain = 2 * jnp.vdot(point.fits, correction) - jnp.vdot(atom_gram, gram)
    return point.inverse * correction, atom_gram, point.duals, gain, point.inverse
