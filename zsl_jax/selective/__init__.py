"""Abstention: confidences, risk-coverage metrics and certified thresholds."""

from zsl_jax.selective.certificate import Certificate, Estimate, certify, estimate_threshold
from zsl_jax.selective.metrics import (
    augrc,
    aurcc,
    calibration_error,
    coverage,
    coverage_at_risk,
    excess_aurcc,
    per_class_accuracy,
    reliability,
    risk,
    risk_coverage_curve,
)

__all__ = [
    "Certificate",
    "Estimate",
    "augrc",
    "aurcc",
    "calibration_error",
    "certify",
    "coverage",
    "coverage_at_risk",
    "estimate_threshold",
    "excess_aurcc",
    "per_class_accuracy",
    "reliability",
    "risk",
    "risk_coverage_curve",
]
