"""A method as JSON values, and back through its upgrades."""

import dataclasses
from typing import Any

import jax
import numpy as np

from zsl_jax import formats
from zsl_jax.core.fields import field_values
from zsl_jax.core.method import REGISTRY, Method, Params
from zsl_jax.errors import InputError


def encode(value: Any) -> Any:
    """A method or one of its settings."""
    if isinstance(value, Method):
        if type(value) not in REGISTRY.values():
            raise InputError(f"{type(value).__name__} cannot be saved until it sets a `name`.")
        settings = {name: encode(setting) for name, setting in field_values(value).items()}
        return {"name": value.name, "version": formats.newest(value.upgrades), "settings": settings}
    if isinstance(value, tuple):
        return [encode(item) for item in value]
    if isinstance(value, np.generic | np.ndarray | jax.Array) and not value.ndim:
        return value.item()
    if isinstance(value, str | int | float | None):
        return value
    raise InputError(
        f"A setting of type {type(value).__name__} cannot be saved. Settings are numbers, text, "
        "methods and tuples of these; arrays belong in the params."
    )


def decode(record: dict[str, Any], params: Params) -> tuple[Method, Params]:
    """The method and its params, both brought up to its present version."""

    def value_of(stored: Any) -> Any:
        nonlocal params
        if isinstance(stored, list):
            return tuple(map(value_of, stored))
        if not isinstance(stored, dict):
            return stored
        name = stored["name"]
        if (kind := REGISTRY.get(name)) is None:
            raise InputError(
                f"needs the method {name!r}. Import the module that defines it, or upgrade zsl-jax."
            )
        settings = {key: value_of(setting) for key, setting in stored["settings"].items()}
        for upgrade in formats.pending(kind.upgrades, stored["version"], f"{name!r} version"):
            settings, params = {**upgrade.settings, **settings}, upgrade.params(params)
        # No default fills a gap, because defaults change.
        if odd := settings.keys() ^ {field.name for field in dataclasses.fields(kind)}:
            raise InputError(
                f"was saved by a version of {name!r} that differs in the setting {min(odd)!r}. "
                "Use that version, or give the method an Upgrade that adds the setting."
            )
        return kind(**settings)

    method = value_of(record)
    return method, params
