"""Finding samples by descriptions, and descriptions by samples."""

from zsl_jax.retrieval.descriptions import query_candidates
from zsl_jax.retrieval.top_k import search

__all__ = ["query_candidates", "search"]
