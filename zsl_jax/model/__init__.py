"""A fitted method with its names, backbone and threshold: what is saved and deployed."""

from zsl_jax.model.fitting import fit
from zsl_jax.model.model import Model
from zsl_jax.model.results import Expectation, Hits, Predictions

__all__ = ["Expectation", "Hits", "Model", "Predictions", "fit"]
