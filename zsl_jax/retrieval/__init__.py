"""Finding samples by descriptions, and descriptions by samples."""

from zsl_jax.retrieval.descriptions import dominant_attributes, query_candidates
from zsl_jax.retrieval.hits import HitRates, hit_rates
from zsl_jax.retrieval.top_k import search

__all__ = ["HitRates", "dominant_attributes", "hit_rates", "query_candidates", "search"]
