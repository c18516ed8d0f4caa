from zsl_jax.selective.certificate import (
    Certificate as Certificate,
    Estimate as Estimate,
    certify as certify,
    estimate_threshold as estimate_threshold,
)
from zsl_jax.selective.detection import auroc as auroc, fpr_at_tpr as fpr_at_tpr, oscr as oscr
from zsl_jax.selective.metrics import (
    augrc as augrc,
    aurcc as aurcc,
    calibration_error as calibration_error,
    coverage as coverage,
    coverage_at_risk as coverage_at_risk,
    excess_aurcc as excess_aurcc,
    per_class_accuracy as per_class_accuracy,
    reliability as reliability,
    risk as risk,
    risk_coverage_curve as risk_coverage_curve,
)
from zsl_jax.selective.shortlists import shortlist_cutoff as shortlist_cutoff
from zsl_jax.selective.smooth import cross_entropy as cross_entropy, smooth_aurcc as smooth_aurcc
