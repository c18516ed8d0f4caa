"""Every public kernel checks its arguments' shapes, and multiplies at full precision."""

import importlib
import inspect
import re
from pathlib import Path

import jax
import numpy as np
import pytest

from zsl_jax import cosine
from zsl_jax.linalg import basics, cayley_step, dictionary_step, factor, ridge, spectrum
from zsl_jax.methods import liad, szsc

LENGTHS = {"n": 9, "d": 7, "k": 6, "c": 5, "K": 4, "r": 2}
# Two letters make a matrix, one a vector, and anything else is passed as it is.
KERNELS = {
    ridge.ridge_code: ("nd", "dK", 0.1),
    ridge.ridge_coder: ("Kd", 0.1),
    ridge.with_ridge: ("dd", 0.1),
    dictionary_step: ("nd", "nK"),
    cayley_step: ("nK", "nK", 0.1),
    factor.cholesky: ("dd",),
    factor.solve_positive: ("dd", "dK"),
    factor.invert_positive: ("dd",),
    factor.solve: ("dd", "dK"),
    factor.eigh: ("dd",),
    factor.svd: ("nd",),
    factor.orthonormalise: ("nd",),
    szsc.classify: ("nK", "cK"),
    szsc.residual_confidence: ("nK", "nr", "cK", "cr", 0.1),
    szsc.mixed_confidence: ("n", "n", 0.1),
    szsc.latent_objective: ("nd", "nk", "nc", "nK", "dK", "Kk", "cK", 0.1, 0.1),
    szsc.latent_step: ("nd", "nk", "nc", "dK", "Kk", "cK", 0.1, 0.1),
    szsc.residual_step: ("nd", "nc", "nK", "dK", "cK", "dr", "cr", 0.1, "rK", 0.1),
    szsc.decorrelation_step: ("nr", "nK", "rK", "dr", "cr", 0.1, 0.1),
    liad.objective_terms: ("nK", "nK", "nK"),
    liad.projection_step: ("dd", "dK", 0.1),
    liad.latent_step: ("nK", "nK", "nK", 0.1),
    liad.latent_gradient: ("nK", "nK", "nK", 0.1),
    liad.spectral_solution: ("dd", "dk", "kk", 0.1, 2),
}
HELPERS = {
    cosine: ("nK", "cK"),
    basics.squared_distances: ("nK", "cK"),
    spectrum.eigenbasis: ("nn", "rn", 2),
    spectrum.solve_sylvester: ("d", "kk", "dk"),
}
TAKE_ANY_MATRIX = factor.svd, ridge.ridge_coder


def arguments_of(kernel):
    return [
        np.ones([LENGTHS[axis] for axis in each], "f") if isinstance(each, str) else each
        for each in (KERNELS | HELPERS)[kernel]
    ]


def name_of(kernel):
    return kernel.__name__


def test_all_public_kernels_are_listed():
    page = (Path(__file__).parents[1] / "docs/api.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(zsl_jax\.(?:linalg|methods)[\w.]*)` \| (.*?) \|", page, re.MULTILINE)
    assert set(KERNELS) == {
        getattr(importlib.import_module(module), name)
        for module, names in rows
        for name in re.findall(r"`(\w+)`", names)
    }


@pytest.mark.parametrize("kernel", KERNELS, ids=name_of)
def test_a_misshapen_argument_gets_a_message(kernel):
    arguments, names = arguments_of(kernel), list(inspect.signature(kernel).parameters)
    for place, array in enumerate(arguments):
        if not np.ndim(array):
            continue
        before, after = arguments[:place], arguments[place + 1 :]
        with pytest.raises(AssertionError, match=rf"{kernel.__name__}'s {names[place]} must be \["):
            kernel(*before, array[None], *after)
        if array.ndim == 2 and kernel not in TAKE_ANY_MATRIX:
            wrong = array[1:] if array.shape == array.T.shape else array.T
            with pytest.raises(AssertionError, match=rf"{kernel.__name__}'s \w+ must be"):
                kernel(*before, wrong, *after)


def test_the_message_gives_the_lengths_that_other_arguments_imply():
    rows, atoms, strength = arguments_of(ridge.ridge_code)
    with pytest.raises(AssertionError, match=r"\(4, 7\).*atoms must be \[m, K\], where m = 7"):
        ridge.ridge_code(rows, atoms.T, strength)


@pytest.mark.parametrize("kernel", KERNELS | HELPERS, ids=name_of)
def test_no_product_of_a_kernel_or_its_gradient_is_rounded(kernel):
    arguments = arguments_of(kernel)

    def total(arrays):
        results = kernel(*(arrays.get(place, each) for place, each in enumerate(arguments)))
        return sum(leaf.sum().astype("f") for leaf in jax.tree.leaves(results))

    arrays = {place: each for place, each in enumerate(arguments) if np.ndim(each)}
    text = jax.jit(jax.value_and_grad(total)).lower(arrays).as_text()
    assert all("HIGHEST" in line for line in text.splitlines() if ".dot_general" in line)
