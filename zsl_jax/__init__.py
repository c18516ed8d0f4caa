"""Attribute-based zero-shot classification, retrieval and abstention in JAX."""

from zsl_jax.data import Dataset, load
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.methods import get_method, method_names
from zsl_jax.methods.base import Info, Method, Params, Stage
from zsl_jax.methods.candidates import Candidates
from zsl_jax.methods.fitted import Fitted
from zsl_jax.methods.preprocessing import Preparation
from zsl_jax.methods.problem import Problem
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
    "Params",
    "Preparation",
    "Problem",
    "Stage",
    "Sweep",
    "ZslWarning",
    "get_method",
    "load",
    "method_names",
    "static",
    "sweep",
]
