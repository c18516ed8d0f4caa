"""Abstention: confidences, risk-coverage metrics and certified thresholds."""

from zsl_jax.exports import from_stub

__getattr__, __dir__, __all__ = from_stub(__file__)
