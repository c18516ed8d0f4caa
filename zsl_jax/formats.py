"""Versions of what users store. Each is a chain of small upgrades that starts at 1."""

from collections.abc import Sequence
from typing import Any, TypeVar

from zsl_jax.errors import InputError

T = TypeVar("T")
RELEASE = "0.4.0"


def newest(upgrades: Sequence[Any]) -> int:
    """The version that the whole chain leads to."""
    return len(upgrades) + 1


def pending(upgrades: Sequence[T], version: Any, kind: str = "format") -> Sequence[T]:
    """The upgrades that something stored at `version` still needs, in order."""
    if type(version) is not int or version < 1:
        raise InputError(f"is damaged: its {kind} is {version!r:.20}, not a whole number from 1.")
    if version > newest(upgrades):
        raise InputError(
            f"has {kind} {version}, so a newer release wrote it. This one reads up to {kind} "
            f"{newest(upgrades)}. Upgrade zsl-jax."
        )
    return upgrades[version - 1 :]
