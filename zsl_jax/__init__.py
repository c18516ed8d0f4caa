"""Attribute-based zero-shot classification, retrieval and abstention in JAX."""

import importlib
from typing import TYPE_CHECKING, Any

from zsl_jax.data import Dataset, load
from zsl_jax.errors import InputError, ZslWarning

if TYPE_CHECKING:
    from zsl_jax.linalg.basics import cosine, unit_length
    from zsl_jax.methods import get_method, method_names
    from zsl_jax.methods.base import Info, Method, Params, Stage
    from zsl_jax.methods.candidates import Candidates
    from zsl_jax.methods.explanation import explain
    from zsl_jax.methods.fitted import Fitted
    from zsl_jax.methods.preprocessing import Preparation
    from zsl_jax.methods.problem import Problem
    from zsl_jax.methods.transductive import with_transduction
    from zsl_jax.model import Model, fit
    from zsl_jax.struct import static
    from zsl_jax.tuning.confidence import learn_confidence, out_of_fold_confidence
    from zsl_jax.tuning.folds import Folds
    from zsl_jax.tuning.generalised import generalised_accuracy, tune_offset
    from zsl_jax.tuning.retrieval import Retrieval
    from zsl_jax.tuning.supervision import supervise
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
    "Retrieval",
    "Stage",
    "Sweep",
    "ZslWarning",
    "cosine",
    "explain",
    "fit",
    "generalised_accuracy",
    "get_method",
    "learn_confidence",
    "load",
    "method_names",
    "out_of_fold_confidence",
    "static",
    "supervise",
    "sweep",
    "tune_offset",
    "unit_length",
    "with_transduction",
]

# Imported on first use, so that work on data alone does not wait for JAX.
_LAZY = {
    "linalg.basics": ("cosine", "unit_length"),
    "methods": ("get_method", "method_names"),
    "methods.base": ("Info", "Method", "Params", "Stage"),
    "methods.candidates": ("Candidates",),
    "methods.explanation": ("explain",),
    "methods.fitted": ("Fitted",),
    "methods.preprocessing": ("Preparation",),
    "methods.problem": ("Problem",),
    "methods.transductive": ("with_transduction",),
    "model": ("Model", "fit"),
    "struct": ("static",),
    "tuning.confidence": ("learn_confidence", "out_of_fold_confidence"),
    "tuning.folds": ("Folds",),
    "tuning.generalised": ("generalised_accuracy", "tune_offset"),
    "tuning.retrieval": ("Retrieval",),
    "tuning.supervision": ("supervise",),
    "tuning.sweep": ("Sweep", "sweep"),
}


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
