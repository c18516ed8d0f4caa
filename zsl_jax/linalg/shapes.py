"""Checking a kernel's arguments, so that a transposed one gets a message that names it."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import chex

P = ParamSpec("P")
T = TypeVar("T")


def shaped(**patterns: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Asserts the shapes of a function's arguments, as in `@shaped(rows="n m", atoms="m K")`.

    Axes of one name must be equally long, and "m | m r" allows either rank. An argument with no
    `shape`, such as None or a stand-in for an array, is not checked.
    """

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        signature = inspect.signature(function)

        @functools.wraps(function)
        def checked(*args: P.args, **kwargs: P.kwargs) -> T:
            given, sizes = signature.bind(*args, **kwargs).arguments, dict[str, int]()
            for name, pattern in patterns.items():
                if hasattr(array := given.get(name), "shape"):
                    _assert_pattern(f"{function.__name__}'s {name}", array, pattern, sizes)
            return function(*args, **kwargs)

        return checked

    return decorate


def _assert_pattern(subject: str, array: Any, pattern: str, sizes: dict[str, int]) -> None:
    """Asserts the array's shape, and adds the lengths of its new axes to `sizes`."""
    choices = [choice.split() for choice in pattern.split("|")]
    axes = next((choice for choice in choices if len(choice) == len(array.shape)), choices[0])
    known = ", ".join(f"{axis} = {sizes[axis]}" for axis in dict.fromkeys(axes) if axis in sizes)
    message = f"{subject} must be [{', '.join(axes)}]" + (f", where {known}" if known else "")
    chex.assert_shape(array, [sizes.get(axis) for axis in axes], custom_message=message)
    sizes.update(zip(axes, array.shape, strict=True))
    chex.assert_shape(array, [sizes[axis] for axis in axes], custom_message=message)  # "m m"
