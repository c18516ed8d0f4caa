"""A package's public names, which load when they are first used."""

import ast
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lazy_loader


def from_stub(init_file: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """The `__getattr__`, `__dir__` and `__all__` for the names that `__init__.pyi` imports.

    They may come from anywhere in the library, so a public path need not follow the code's layout.
    """
    stub = ast.parse(Path(init_file).with_suffix(".pyi").read_text(encoding="utf-8"))
    names = {
        str(node.module).removeprefix("zsl_jax."): [each.name for each in node.names]
        for node in stub.body
        if isinstance(node, ast.ImportFrom)
    }
    return lazy_loader.attach("zsl_jax", submod_attrs=names)
