"""Attribute-based zero-shot classification, retrieval and abstention in JAX."""

import lazy_loader

from zsl_jax import data as data
from zsl_jax.formats import RELEASE

__version__ = RELEASE

# __init__.pyi lists the exports. They load on first use, so work on data alone skips JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
