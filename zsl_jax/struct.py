"""Frozen dataclasses that are pytrees."""

import dataclasses
from typing import Any, Self, TypeVar, dataclass_transform

import jax

T = TypeVar("T")


def static(*, default: T) -> T:
    """Marks a field that fixes shapes or control flow. Each value compiles anew.

    Args:
        default: the field's default value, which must be hashable.

    Returns:
        A dataclass field that is no leaf of the pytree, so a sweep does not vmap it.
    """
    return dataclasses.field(default=default, metadata={"static": True})


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(static,))
class Struct:
    """Subclasses are frozen, keyword-only dataclasses whose non-static fields are pytree leaves."""

    def __init_subclass__(cls) -> None:
        fields = dataclasses.fields(dataclasses.dataclass(frozen=True, kw_only=True)(cls))  # type: ignore[arg-type]
        fixed = [field.name for field in fields if field.metadata.get("static")]
        traced = [field.name for field in fields if field.name not in fixed]

        def flatten(struct: Any) -> tuple[list[tuple[Any, Any]], tuple[Any, ...]]:
            children = [(jax.tree_util.GetAttrKey(name), getattr(struct, name)) for name in traced]
            return children, tuple(getattr(struct, name) for name in fixed)

        def unflatten(statics: tuple[Any, ...], children: Any) -> Any:
            struct = object.__new__(cls)
            vars(struct).update(zip(fixed + traced, (*statics, *children), strict=True))
            return struct

        # Not register_dataclass: on JAX 0.10 jit can mistake one such class for another.
        jax.tree_util.register_pytree_with_keys(cls, flatten, unflatten)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return dataclasses.replace(self, **changes)  # type: ignore[type-var]
