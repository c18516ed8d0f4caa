"""Names as words: tokens, word vectors and augmented attributes."""

from zsl_jax.exports import from_stub

__getattr__, __dir__, __all__ = from_stub(__file__)
