"""Numerical kernels. They know nothing of files, names or configs."""

from zsl_jax.exports import from_stub

__getattr__, __dir__, __all__ = from_stub(__file__)
