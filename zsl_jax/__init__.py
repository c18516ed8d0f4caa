"""Attribute-based zero-shot classification, retrieval and abstention in JAX."""
