"""Names as words: tokens, word vectors, augmented attributes and search queries. NumPy only."""

from zsl_jax.words.augmented import AugmentedAttributes, augment
from zsl_jax.words.queries.query import Query, parse_query
from zsl_jax.words.tokens import tokenise
from zsl_jax.words.vectors import word_vectors

__all__ = ["AugmentedAttributes", "Query", "augment", "parse_query", "tokenise", "word_vectors"]
