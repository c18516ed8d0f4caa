import jax
import numpy as np
import pytest
from hypothesis import example, given, strategies as st
from scipy import optimize

from zsl_jax.linalg.dictionary import fit_dictionary

SIZE = 12
fit = jax.jit(fit_dictionary)


def problem(seed, rows, rank, scale, zero_column=False):
    random = np.random.default_rng(seed)
    codes = random.normal(size=(60, rank)) @ random.normal(size=(rank, SIZE))
    codes *= np.exp(random.normal(size=SIZE))
    codes[:, 0] *= not zero_column
    targets = scale * (codes @ random.normal(size=(SIZE, rows)) + random.normal(size=(60, rows)))
    return codes.T @ codes, targets.T @ codes


def assert_optimal(gram, cross, solution, tolerance):
    atoms, duals = np.asarray(solution.atoms, float), np.asarray(solution.duals, float)
    norms, size = (atoms**2).sum(0), np.linalg.norm(cross)
    assert (duals >= 0).all()
    assert (norms <= 1 + tolerance).all()
    assert np.linalg.norm(atoms @ gram + atoms * duals - cross) <= tolerance * size
    assert np.abs(duals * (1 - norms)).max() <= tolerance * (size + np.linalg.norm(gram))


problems = given(
    seed=st.integers(0, 10_000),
    rows=st.sampled_from([3, 40]),
    rank=st.sampled_from([1, 5, SIZE, 40]),
    scale=st.sampled_from([0.01, 0.1, 0.3, 1.0, 100.0]),
    zero_column=st.booleans(),
)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-6), (np.float32, 2e-2)])
@problems
def test_kkt_conditions_hold_for_full_and_singular_grams(dtype, tolerance, **case):
    gram, cross = problem(**case)
    with jax.enable_x64():
        solution = fit(gram.astype(dtype), cross.astype(dtype))
        assert solution.mixing.dtype == dtype
        assert_optimal(gram, cross, solution, tolerance)


@problems
def test_a_poor_warm_start_reaches_the_same_gain(**case):
    gram, cross = problem(**case)
    start = np.random.default_rng(0).choice([0, 1e-3, 1e4], SIZE)
    with jax.enable_x64():
        np.testing.assert_allclose(fit(gram, cross, start).gain, fit(gram, cross).gain, rtol=1e-5)


@problems
@example(seed=1024, rows=3, rank=1, scale=0.3, zero_column=True)
def test_reusing_the_inverse_for_the_same_gram_changes_nothing(**case):
    gram, cross = problem(**case)
    moved = cross + 0.1 * gram[: len(cross)].sum(axis=0)
    with jax.enable_x64():
        before = fit(gram, cross)
        reused = fit(gram, moved, before.duals, before.inverse)
        np.testing.assert_allclose(reused.gain, fit(gram, moved, before.duals).gain, rtol=1e-6)
        assert_optimal(gram, moved, reused, 1e-6)


def test_agrees_with_a_general_constrained_solver():
    gram, cross = problem(0, rows=3, rank=40, scale=0.5)
    unit = np.abs(cross).sum()

    def loss(flat):
        atoms = flat.reshape(cross.shape)
        return (np.vdot(atoms @ gram, atoms) - 2 * np.vdot(atoms, cross)) / unit

    inside = {"type": "ineq", "fun": lambda flat: 1 - (flat.reshape(cross.shape) ** 2).sum(0)}
    options = {"ftol": 1e-14, "maxiter": 2000}
    peer = optimize.minimize(loss, np.zeros(cross.size), constraints=inside, options=options)
    with jax.enable_x64():
        solution = fit(gram, cross)
        atoms = np.asarray(solution.atoms)
    assert 0 < ((atoms**2).sum(0) > 0.999).sum() < SIZE
    assert loss(atoms) == pytest.approx(peer.fun, rel=1e-7)
    assert -float(solution.gain) / unit == pytest.approx(peer.fun, rel=1e-7)
    np.testing.assert_allclose(solution.gram, atoms.T @ atoms, atol=1e-9)


def test_nothing_to_fit_gives_zero_atoms():
    solution = fit(np.zeros((SIZE, SIZE), "f"), np.zeros((40, SIZE), "f"))
    np.testing.assert_array_equal(solution.atoms, 0)
