from zsl_jax.retrieval.descriptions import Query as Query
from zsl_jax.search.queries.query import parse_query as parse_query
from zsl_jax.words.augmented import AugmentedAttributes as AugmentedAttributes, augment as augment
from zsl_jax.words.tokens import tokenise as tokenise
from zsl_jax.words.vectors import word_vectors as word_vectors
