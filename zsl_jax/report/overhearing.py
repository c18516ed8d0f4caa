"""Gathering warnings, so that a page can repeat them."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

from zsl_jax.errors import ZslWarning


@contextlib.contextmanager
def overheard() -> Iterator[list[str]]:
    """Yields a list that gains the library's warnings, which are still shown as they come."""
    told: list[str] = []

    def gather(message: Warning | str, *details: Any, **more: Any) -> None:
        if isinstance(message, ZslWarning):
            told.append(str(message))
        show(message, *details, **more)

    with warnings.catch_warnings():
        show, warnings.showwarning = warnings.showwarning, gather
        yield told
