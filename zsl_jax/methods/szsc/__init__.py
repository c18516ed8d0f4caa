"""Selective zero-shot classification (Song et al. 2018), and the LAD that it builds on."""

from zsl_jax.methods.szsc.equations import (
    classify,
    decorrelation_step,
    latent_objective,
    latent_step,
    mixed_confidence,
    residual_confidence,
    residual_step,
)

__all__ = [
    "classify",
    "decorrelation_step",
    "latent_objective",
    "latent_step",
    "mixed_confidence",
    "residual_confidence",
    "residual_step",
]
