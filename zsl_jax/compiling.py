"""`jax.jit` at full precision, with each device's options and a bound on the code that is kept.

Each executable maps memory, and Linux ends a process at 65,530 maps. JAX keeps an executable for as
long as its function lives. So each set of shapes gets its own copy of the function, which is
dropped once it is among the least recently used.
"""

import contextlib
import contextvars
import functools
import inspect
import threading
from collections.abc import Callable, Hashable, Iterator
from typing import Any, ParamSpec, TypeVar

import jax
from jax.extend.core import get_opaque_trace_state

P = ParamSpec("P")
T = TypeVar("T")

MOST_KEPT = 200  # An executable takes about 100 maps, and the largest a few hundred.
_LOCK = threading.Lock()
_IS_UNOPTIMISED = contextvars.ContextVar("is_unoptimised", default=False)
# For `compiler_options`, where a function does so little that optimising it would take longer.
UNOPTIMISED = {"xla_backend_optimization_level": 0, "xla_cpu_parallel_codegen_split_count": 1}
if jax.__version_info__ < (0, 11):  # Its older emitters are far quicker. Later ones lack them.
    UNOPTIMISED["xla_cpu_use_fusion_emitters"] = False
GPU_OPTIONS = {
    # Trying out kernels for full-precision products would take nine tenths of a first fit.
    "xla_gpu_enable_triton_gemm": False,
    "xla_gpu_autotune_level": 0,
    "xla_gpu_exclude_nondeterministic_ops": True,  # A rerun is then equal to the last bit.
}
with jax.core.eval_context():
    _UNTRACED = get_opaque_trace_state()


@contextlib.contextmanager
def unoptimised(is_brief: bool = True) -> Iterator[None]:
    """Leaves the CPU's code `UNOPTIMISED`, for a job that would take longer to compile than to run.

    Matmuls and factorisations are as quick as ever. All else runs a few times as slowly.
    """
    token = _IS_UNOPTIMISED.set(is_brief and _platform() == "cpu")
    try:
        yield
    finally:
        _IS_UNOPTIMISED.reset(token)


def precise(function: Callable[P, T]) -> Callable[P, T]:
    """Runs the function's matmuls at full precision, where accelerators would round them."""

    @functools.wraps(function)
    def wrapped(*args: P.args, **kwargs: P.kwargs) -> T:
        with jax.default_matmul_precision("highest"):
            return function(*args, **kwargs)

    return wrapped


class Jitted:
    """What `jit` returns."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self._cpu_options = options.pop("compiler_options", {})
        self._function, self._options = function, options
        self._names = list(inspect.signature(function).parameters)
        names = jax.tree.leaves(options.get("static_argnames"))
        numbers = jax.tree.leaves(options.get("static_argnums"))
        self._static = {*names, *(self._names[number] for number in numbers)}
        # Only the outermost function is compiled, and it alone may have compiler options.
        self._nested = jax.jit(precise(function), **options)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._copy_for(args, kwargs)(*args, **kwargs)

    def trace(self, *args: Any, **kwargs: Any) -> jax.stages.Traced:
        """As that of `jax.jit`. A later call reuses what is compiled from it."""
        return self._copy_for(args, kwargs).trace(*args, **kwargs)

    def partial(self, *first: Any) -> Callable[[Any], Any]:
        """The function of its last array alone. It inspects the rest once, not at each call."""
        leaves, structure = jax.tree.flatten(jax.device_put(first))
        fixed, arguments = (self, structure, _types(leaves)), (self._function, structure, leaves)
        return lambda last: _with_leaves._copy((fixed, _types([last])))(*arguments, last)

    def _copy_for(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        named = dict(zip(self._names, args, strict=False)) | kwargs
        static = tuple(named.pop(name, None) for name in self._static)
        leaves, structure = jax.tree.flatten((named, args[len(self._names) :]))
        return self._copy((static, structure, _types(leaves)))

    def _copy(self, signature: Hashable) -> Any:
        if get_opaque_trace_state() != _UNTRACED:  # Even if no argument is traced.
            return self._nested
        with _LOCK:  # Or two threads could each make a copy, and compile it.
            return _copy(self, signature, _platform(), _IS_UNOPTIMISED.get())


def _types(leaves: list[Any]) -> Hashable:
    return tuple((leaf.shape, leaf.dtype) if hasattr(leaf, "shape") else None for leaf in leaves)


@functools.lru_cache(MOST_KEPT)
def _copy(jitted: Jitted, signature: Hashable, platform: str, is_brief: bool) -> Any:
    by_platform = {"cpu": UNOPTIMISED if is_brief else jitted._cpu_options, "gpu": GPU_OPTIONS}
    options = _known_options(platform, tuple(by_platform.get(platform, {}).items()))
    return jax.jit(precise(jitted._function), compiler_options=options, **jitted._options)


def _platform() -> str:
    """Where new work runs: "cpu", "gpu" or "tpu"."""
    chosen = jax.default_device.value  # A device, a platform's name or None.
    return getattr(chosen, "platform", chosen) or jax.default_backend()


@functools.cache
def _known_options(platform: str, options: tuple[tuple[str, Any], ...]) -> dict[str, Any]:
    """Those that the platform's compiler accepts. Releases of XLA add and drop options."""
    if not options or _compiles_with(dict(options)):
        return dict(options)
    return {name: value for name, value in options if _compiles_with({name: value})}


def _compiles_with(options: dict[str, Any]) -> bool:
    try:
        jax.jit(lambda: None, compiler_options=options).lower().compile()
    except jax.errors.JaxRuntimeError:
        return False
    return True


def jit(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Use it as `@jit`, or with the options of `jax.jit`, as `@jit(static_argnames="size")`.

    `compiler_options` are for a CPU alone. A GPU always gets `GPU_OPTIONS`.
    """
    return functools.partial(jit, **options) if function is None else Jitted(function, options)


@jit(static_argnums=(0, 1))
def _with_leaves(function: Callable[..., T], structure: Any, leaves: list[Any], last: Any) -> T:
    return function(*structure.unflatten(leaves), last)
