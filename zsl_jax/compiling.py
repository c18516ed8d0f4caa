"""`jax.jit` at full precision, with a bound on the compiled code that a process keeps.

Each executable maps memory, and Linux ends a process at 65,530 maps. JAX keeps an executable for as
long as its function lives. So each set of shapes gets its own copy of the function, which is
dropped once it is among the least recently used.
"""

import functools
import inspect
import threading
from collections.abc import Callable, Hashable
from typing import Any, ParamSpec, TypeVar

import jax

P = ParamSpec("P")
T = TypeVar("T")

MOST_KEPT = 200  # An executable takes about 100 maps, and the largest a few hundred.
_LOCK = threading.Lock()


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
        self._function, self._options = function, options
        self._names = list(inspect.signature(function).parameters)
        names = jax.tree.leaves(options.get("static_argnames"))
        numbers = jax.tree.leaves(options.get("static_argnums"))
        self._static = {*names, *(self._names[number] for number in numbers)}
        # Only the outermost function is compiled, and it alone may have compiler options.
        nested = {name: value for name, value in options.items() if name != "compiler_options"}
        self._nested = jax.jit(precise(function), **nested)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._copy_for(args, kwargs)(*args, **kwargs)

    def trace(self, *args: Any, **kwargs: Any) -> jax.stages.Traced:
        """As that of `jax.jit`. A later call reuses what is compiled from it."""
        return self._copy_for(args, kwargs).trace(*args, **kwargs)

    def _copy_for(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        named = dict(zip(self._names, args, strict=False)) | kwargs
        static = tuple(named.pop(name, None) for name in self._static)
        leaves, structure = jax.tree.flatten((named, args[len(self._names) :]))
        if any(isinstance(leaf, jax.core.Tracer) for leaf in leaves):
            return self._nested
        types = [(leaf.shape, leaf.dtype) if hasattr(leaf, "shape") else None for leaf in leaves]
        with _LOCK:  # Or two threads could each make a copy, and compile it.
            return _copy(self, (static, structure, *types))


@functools.lru_cache(MOST_KEPT)
def _copy(jitted: Jitted, signature: Hashable) -> Any:
    return jax.jit(precise(jitted._function), **jitted._options)


def jit(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Use it as `@jit`, or with the options of `jax.jit`, as `@jit(static_argnames="size")`."""
    return functools.partial(jit, **options) if function is None else Jitted(function, options)
