"""Zero-shot retrieval by dominant attributes (Long et al. 2018), and its ablation."""

from zsl_jax.methods.liad.equations import (
    latent_gradient,
    latent_step,
    objective_terms,
    projection_step,
    spectral_solution,
)

__all__ = [
    "latent_gradient",
    "latent_step",
    "objective_terms",
    "projection_step",
    "spectral_solution",
]
