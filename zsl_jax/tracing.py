"""Code that runs in NumPy, and also inside JAX's transformations."""

import sys
from typing import Any

import numpy as np


def namespace(*values: Any) -> Any:
    """`jax.numpy` if any value is traced, and otherwise NumPy, which compiles nothing."""
    jax = sys.modules.get("jax")  # Unless it has been imported, nothing can be traced.
    traced = jax and any(isinstance(value, jax.core.Tracer) for value in values)
    return sys.modules["jax.numpy"] if traced else np
