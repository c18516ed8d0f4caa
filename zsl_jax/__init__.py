"""Attribute-based zero-shot classification, retrieval and abstention in JAX."""

from zsl_jax import data as data
from zsl_jax.exports import from_stub
from zsl_jax.formats import RELEASE

__version__ = RELEASE

# __init__.pyi lists the exports. They load on first use, so work on data alone skips JAX.
__getattr__, __dir__, __all__ = from_stub(__file__)
