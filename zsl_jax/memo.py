"""Work that is done once for an owner, such as a `Folds` or a `Model`, and freed with it."""

import functools
import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

_KEPT: weakref.WeakKeyDictionary[object, dict[Hashable, Any]] = weakref.WeakKeyDictionary()


def once(owner: object, key: Hashable, compute: Callable[[], T]) -> T:
    """Computes a value once for this owner. The value must not refer to the owner."""
    kept = _KEPT.setdefault(owner, {})
    if key not in kept:
        kept[key] = compute()
    return kept[key]


def per_owner(function: Callable[[Any], T]) -> Callable[[Any], T]:
    """Makes a function of one argument run `once` for each."""
    return functools.wraps(function)(lambda owner: once(owner, function, lambda: function(owner)))
