"""What XLA is asked to compile, and with which options, when JAX reports another back end."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax._src import compiler

import zsl_jax as zsl
from tests.synthetic import make_dataset
from zsl_jax import compiling
from zsl_jax.compiling import GPU_OPTIONS, UNOPTIMISED, jit
from zsl_jax.linalg import factor
from zsl_jax.tuning.rounds import member

ROW = np.ones(3, "f")


class Compiled(NamedTuple):
    name: str
    options: dict
    products: list[str]


@pytest.fixture
def compile_for(monkeypatch):
    """Mocks the back end, and gives a list that gains each compilation from then on."""
    found, real = [], compiler.compile_or_get_cached

    def record(backend, module, *args, **kwargs):
        (options,) = (each for each in args if hasattr(each, "env_option_overrides"))
        name = module.operation.attributes["sym_name"].value.removeprefix("jit_")
        products = [line for line in str(module).splitlines() if ".dot_general" in line]
        found.append(Compiled(name, dict(options.env_option_overrides), products))
        return real(backend, module, *args, **kwargs)

    def start(platform):
        monkeypatch.setattr(jax, "default_backend", lambda: platform)
        monkeypatch.setattr(compiler, "compile_or_get_cached", record)
        fresh = functools.lru_cache(compiling.MOST_KEPT)(compiling._copy.__wrapped__)
        monkeypatch.setattr(compiling, "_copy", fresh)
        return found

    return start


def square(row):
    return row @ row


def options_of(compiled, name):
    return [each.options for each in compiled if each.name == name]


@pytest.mark.parametrize(
    ("platform", "plain", "brief"),
    [("cpu", {}, UNOPTIMISED), ("gpu", GPU_OPTIONS, GPU_OPTIONS), ("tpu", {}, {})],
)
def test_each_platform_gets_its_own_options(compile_for, platform, plain, brief):
    compiled = compile_for(platform)
    jit(square)(ROW)
    jit(square).trace(ROW).lower().compile()
    jit(square, compiler_options=UNOPTIMISED)(ROW)
    with compiling.unoptimised():
        jit(square)(ROW)
    assert options_of(compiled, "square") == [plain, plain, brief, brief]


def test_a_cpu_chosen_beside_a_gpu_gets_the_cpus_options(compile_for):
    compiled = compile_for("gpu")
    with jax.default_device(jax.devices("cpu")[0]):
        jit(square, compiler_options=UNOPTIMISED)(ROW)
    assert options_of(compiled, "square") == [UNOPTIMISED]


def test_an_unknown_option_is_left_out(compile_for, monkeypatch):
    compiled = compile_for("gpu")
    monkeypatch.setattr(compiling, "GPU_OPTIONS", {"xla_gpu_unheard_of": True} | GPU_OPTIONS)
    assert jit(square)(ROW) == 3 and options_of(compiled, "square") == [GPU_OPTIONS]


def test_a_users_transformations_work_round_it_whether_or_not_they_trace_its_arguments(compile_for):
    compile_for("gpu")
    squared, dot = jit(square), jit(lambda left, right: left @ right).partial(ROW)

    def outer(row):
        return squared(row) + squared(ROW) + dot(row) + dot(ROW)

    assert outer(ROW) == jax.jit(outer)(ROW) == jax.vmap(outer)(ROW[None]) == 12
    assert jax.lax.map(outer, ROW[None]) == 12
    for slope in (jax.grad(outer), jax.jit(jax.grad(outer)), jax.jacfwd(outer)):
        np.testing.assert_array_equal(slope(ROW), 3 * ROW)


def test_a_direct_factorisation_gets_the_options(compile_for):
    compiled = compile_for("gpu")
    factor.cholesky(np.eye(3, dtype="f"))
    assert options_of(compiled, "cholesky") == [GPU_OPTIONS]


def use_a_model(data):
    model, test = zsl.fit(data), data.test_set()
    model.update(test.select(range(20))).predict(test)
    return {"fit_chunk", "validate_chunk", "slice_chunk", "_with_leaves"}


def tune_by_gradient(data):
    zsl.sweep(zsl.get_method("eszsl"), zsl.Folds(data), search="gradient", progress=False)
    return {"_loss_and_slopes", "update_fn"}


@pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
@pytest.mark.parametrize("work", [use_a_model, tune_by_gradient])
def test_all_products_of_a_job_get_the_gpus_options_and_full_precision(compile_for, work):
    compiled = compile_for("gpu")
    names = work(make_dataset())
    assert names <= {each.name for each in compiled}
    for name, options, products in compiled:
        assert options.items() <= GPU_OPTIONS.items(), name
        assert options == GPU_OPTIONS or not (products or name in names), name
        assert all("HIGHEST" in product for product in products), name


def test_a_point_is_sliced_on_the_device_by_one_compilation(compile_for):
    table, exact = jnp.arange(6).reshape(3, 2), np.arange(3) / 3
    compiled = compile_for("gpu")
    for slot in range(3):
        row, number = member((table, exact), slot)
        assert type(row) is np.ndarray and row.tolist() == [2 * slot, 2 * slot + 1]
        assert number == slot / 3
    assert len(options_of(compiled, "slice_chunk")) == 1
