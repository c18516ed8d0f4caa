"""Datasets and their files. NumPy only: nothing here touches JAX."""

from zsl_jax.exports import from_stub

__getattr__, __dir__, __all__ = from_stub(__file__)
