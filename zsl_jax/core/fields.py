"""Checking a method's fields against their annotations."""

import dataclasses
import numbers
import sys
import types
import typing
from typing import Any, Literal

from zsl_jax.errors import InputError, suggestion


def check_definition(kind: type) -> None:
    """Refuses a field that a sweep would vmap but cannot."""
    for field in dataclasses.fields(kind):
        field.type = _resolved(field.type, kind.__module__)
        if field.type in (int, bool, str) and not field.metadata.get("static"):
            raise TypeError(
                f"{kind.__name__}.{field.name} cannot be vmapped: give it "
                "static(default=...), or annotate it as a float."
            )


def check_values(method: Any) -> None:
    """Refuses a value of the wrong kind."""
    for field in dataclasses.fields(method):
        if wanted := _expectation(field, value := getattr(method, field.name)):
            near = suggestion(str(value), map(str, typing.get_args(field.type)))
            owner = type(method).__name__
            raise InputError(f"{owner}'s {field.name} must be {wanted}, not {value!r}.{near}")


def field_values(method: Any) -> dict[str, Any]:
    """Its own fields by name, without its base's."""
    return {field.name: getattr(method, field.name) for field in dataclasses.fields(method)}


def _resolved(annotation: Any, module: str) -> Any:
    """The type behind a string, as `from __future__ import annotations` leaves them."""
    if not isinstance(annotation, str):
        return annotation
    # One at a time, so that a name that only a type checker sees exempts its own field alone.
    holder = types.SimpleNamespace(__annotations__={"field": annotation})
    names = getattr(sys.modules.get(module), "__dict__", {})
    try:
        return typing.get_type_hints(holder, names)["field"]
    except (NameError, AttributeError, TypeError):
        return annotation


def _expectation(field: dataclasses.Field, value: Any) -> str | None:
    """What the field should hold, if `value` is not that. Leaves may be traced."""
    annotation = field.type
    if typing.get_origin(annotation) is Literal and value not in typing.get_args(annotation):
        return f"one of {typing.get_args(annotation)}"
    if annotation is int:
        least = 0 if field.default == 0 else 1
        if not (isinstance(value, numbers.Integral) and int(value) >= least):
            return "a positive whole number" if least else "a whole number, zero or more"
    if annotation is float and isinstance(value, str | tuple | list):
        return "a number"
    return None
