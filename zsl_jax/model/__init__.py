"""A fitted method with its names, backbone and threshold: what is saved and deployed."""

from zsl_jax.model.fitting import fit
from zsl_jax.model.model import Model
from zsl_jax.report.hits import Hits
from zsl_jax.report.predictions import Predictions
from zsl_jax.search.index import Index
from zsl_jax.world.expectation import Expectation

__all__ = ["Expectation", "Hits", "Index", "Model", "Predictions", "fit"]
