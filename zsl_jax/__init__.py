"""Attribute-based zero-shot classification, retrieval and abstention in JAX."""

import lazy_loader

from zsl_jax import data as data

__version__ = "0.2.0"

# __init__.pyi lists the exports. They load on first use, so work on data alone skips JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
