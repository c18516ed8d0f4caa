"""AUROC, FPR and OSCR against scikit-learn and plain NumPy, with ties."""

import jax
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from zsl_jax import InputError
from zsl_jax.selective import auroc, fpr_at_tpr, oscr

RANDOM = np.random.default_rng(0)
KNOWN = RANDOM.permuted(np.tile(np.arange(50) < 20, (6, 1)), axis=1)  # 95% of 20 is a whole number.
STEPS = np.array([1, 1, 3, 3, 1000, 1000])[:, None]
CONFIDENCE = np.round(STEPS * (RANDOM.normal(size=KNOWN.shape) + KNOWN)) / STEPS
CORRECT = RANDOM.random(KNOWN.shape) < 0.7
TPRS = 0.0, 0.5, 0.95, 1.0


def measured(confidence, correct, known):
    rates = [fpr_at_tpr(confidence, known, tpr) for tpr in TPRS]
    return [auroc(confidence, known), oscr(confidence, correct, known), *rates]


def wanted(confidence, correct, known):
    false, true, _ = roc_curve(known, confidence, drop_intermediate=False)
    gaps = confidence[known, None] - confidence[~known]
    won_and_right = np.mean(np.heaviside(gaps, 0.5) * correct[known, None])
    rates = [false[true >= tpr].min() for tpr in TPRS]
    return [roc_auc_score(known, confidence), won_and_right, *rates]


def test_they_agree_with_independent_versions_also_under_jit_and_vmap():
    rows = list(zip(CONFIDENCE, CORRECT, KNOWN, strict=True))
    reference = [wanted(*row) for row in rows]
    np.testing.assert_allclose([measured(*row) for row in rows], reference, atol=1e-12)
    traced = jax.jit(jax.vmap(measured))(CONFIDENCE, CORRECT, KNOWN)
    np.testing.assert_allclose(np.transpose(traced), reference, atol=1e-6)


def test_any_one_argument_may_be_traced():
    confidence, correct, known = CONFIDENCE[0], CORRECT[0], KNOWN[0]
    reference = wanted(confidence, correct, known)
    rates = jax.vmap(lambda tpr: fpr_at_tpr(confidence, known, tpr))(np.array(TPRS))
    np.testing.assert_allclose(rates, reference[2:], atol=1e-6)
    area = jax.jit(lambda flags: oscr(confidence, flags, known))(correct)
    assert area == pytest.approx(reference[1])


@pytest.mark.parametrize("flag", [True, False])
def test_samples_of_one_kind_are_refused_or_give_nan_when_traced(flag):
    arrays = CONFIDENCE[0], CORRECT[0], np.full(50, flag)
    with pytest.raises(InputError, match="both kinds"):
        measured(*arrays)
    assert np.isnan(jax.jit(measured)(*arrays)).all()


def test_a_percentage_or_swapped_arguments_are_refused():
    with pytest.raises(InputError, match="tpr must be a share"):
        fpr_at_tpr(CONFIDENCE[0], KNOWN[0], 95)
    with pytest.raises(InputError, match=r"order is \(confidence, positive\)"):
        auroc(KNOWN[0], CONFIDENCE[0])
