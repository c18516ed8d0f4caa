"""Projection on the probability simplex."""

import jax.numpy as jnp
from jax import Array


def project_on_simplex(rows: Array, valid: Array) -> Array:
    """The nearest rows that are non-negative, sum to one and are zero where `valid` is false."""
    rows = jnp.where(valid, rows, -jnp.inf)
    totals = jnp.cumsum(jnp.sort(rows, axis=-1, descending=True), axis=-1)
    shifts = (totals - 1) / jnp.arange(1, rows.shape[-1] + 1, dtype=rows.dtype)
    return jnp.maximum(rows - shifts.max(axis=-1, keepdims=True), 0)
