"""A fitted method with its names, backbone and threshold: what is saved and deployed."""

from zsl_jax.model.findings import Expectation
from zsl_jax.model.fitting import fit
from zsl_jax.model.model import Model
from zsl_jax.model.predictions import Predictions
from zsl_jax.report.hits import Hits
from zsl_jax.search.index import Index

__all__ = ["Expectation", "Hits", "Index", "Model", "Predictions", "fit"]
