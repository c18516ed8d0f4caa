"""Attribute-based zero-shot classification, retrieval and abstention in JAX."""

import importlib
from typing import TYPE_CHECKING, Any

from zsl_jax.data import Dataset, load
from zsl_jax.errors import InputError, ZslWarning

if TYPE_CHECKING:
    from zsl_jax.methods import get_method, method_names
    from zsl_jax.methods.base import Info, Method, Params, Stage
    from zsl_jax.methods.candidates import Candidates
    from zsl_jax.methods.fitted import Fitted
    from zsl_jax.methods.preprocessing import Preparation
    from zsl_jax.methods.problem import Problem
    from zsl_jax.model import Model, fit
    from zsl_jax.struct import static
    from zsl_jax.tuning.folds import Folds
    from zsl_jax.tuning.sweep import Sweep, sweep

__version__ = "0.1.0"

__all__ = [
    "Candidates",
    "Dataset",
    "Fitted",
    "Folds",
    "Info",
    "InputError",
    "Method",
    "Model",
    "Params",
    "Preparation",
    "Problem",
    "Stage",
    "Sweep",
    "ZslWarning",
    "fit",
    "get_method",
    "load",
    "method_names",
    "static",
    "sweep",
]

# Imported on first use, so that work on data alone does not wait for JAX.
_LAZY = {
    "methods": ("get_method", "method_names"),
    "methods.base": ("Info", "Method", "Params", "Stage"),
    "methods.candidates": ("Candidates",),
    "methods.fitted": ("Fitted",),
    "methods.preprocessing": ("Preparation",),
    "methods.problem": ("Problem",),
    "model": ("Model", "fit"),
    "struct": ("static",),
    "tuning.folds": ("Folds",),
    "tuning.sweep": ("Sweep", "sweep"),
}


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
