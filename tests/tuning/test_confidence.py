import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.linear_model import LogisticRegression

from tests.synthetic import make_dataset, unseen_task
from zsl_jax import (
    Candidates,
    Folds,
    get_method,
    learn_confidence,
    out_of_fold_confidence,
    selective,
    sweep,
    with_transduction,
)
from zsl_jax.selective.logistic import Logistic

DATA = make_dataset(seen=62, unseen=30, per_class=20, noise=2)
FEATURES, LABELS, CANDIDATES = unseen_task(DATA)
FOLDS = Folds(DATA)


@pytest.fixture(scope="module")
def tuned():
    return sweep(get_method("prototypes"), FOLDS, {}, progress=False)


@pytest.fixture(scope="module")
def model(tuned):
    return learn_confidence(tuned)


def test_predictions_and_the_methods_confidence_are_kept(tuned, model):
    before, after = (each.decide(FEATURES, CANDIDATES) for each in (tuned.fitted, model))
    np.testing.assert_array_equal(before.predicted, after.predicted)
    np.testing.assert_allclose(
        before.confidences["confidence"], after.confidences["own"], atol=1e-6
    )
    assert all(value.dtype in (np.float32, bool) for value in model.params.values())


@pytest.mark.parametrize("count", [1, 3, 10, 30])
def test_it_is_calibrated_for_any_number_of_candidates(model, count):
    """The folds hold out 12 or 13 classes."""
    confidence, correct = np.zeros(len(LABELS)), np.zeros(len(LABELS), bool)
    for group in range(30 // count):
        valid = np.arange(30) // count == group
        found, rows = model.decide(FEATURES, CANDIDATES.replace(valid=valid)), valid[LABELS]
        confidence[rows] = found.confidences["confidence"][rows]
        correct[rows] = (found.predicted == LABELS)[rows]
    assert selective.calibration_error(confidence, correct) < 0.08


def test_a_masked_candidate_equals_a_removed_one(model):
    masked = model.decide(FEATURES, CANDIDATES.replace(valid=np.arange(30) < 4))
    removed = model.decide(FEATURES, Candidates.of(CANDIDATES.attributes[:4]))
    np.testing.assert_allclose(*(d.confidences["confidence"] for d in (masked, removed)), atol=1e-4)


def test_out_of_fold_confidences_line_up_with_the_sweep(tuned):
    found = out_of_fold_confidence(tuned)
    np.testing.assert_array_equal(found.rows, tuned.out_of_fold.rows)
    np.testing.assert_array_equal(found.predicted, tuned.out_of_fold.predicted)
    assert selective.calibration_error(found.confidences["confidence"], found.correct) < 0.05


def test_it_wraps_a_tuned_transductive_method(tuned):
    method = with_transduction(get_method("prototypes"), "adapt")
    adapted = sweep(method, FOLDS, {"batch_weight": (0.0, 0.7)}, progress=False)
    assert adapted.num_fits == tuned.num_fits
    assert adapted.trials[-2].metrics == pytest.approx(tuned.validation, abs=1e-3)
    model = learn_confidence(adapted)
    found = model.decide(FEATURES, CANDIDATES)
    confidence, correct = found.confidences["confidence"], found.predicted == LABELS
    assert model.method.transductive
    assert selective.aurcc(confidence, correct) < 0.7 * (1 - correct.mean())


@given(st.integers(0, 2**32 - 1))
def test_the_logistic_fit_equals_scikit_learns(seed):
    random = np.random.default_rng(seed)
    cues = random.normal(size=(200, 3)) * [1, 1e3, 1e-3] + 5
    outcomes = cues[:, 0] + random.logistic(size=200) > 4
    design = np.column_stack([(cues - cues.mean(0)) / cues.std(0), np.ones(200)])
    peer = LogisticRegression(fit_intercept=False, tol=1e-9).fit(design, outcomes)
    found = Logistic.fit(cues, outcomes)(cues)
    np.testing.assert_allclose(found, peer.predict_proba(design)[:, 1], atol=1e-4)


def test_constant_cues_and_no_errors_give_a_probability_below_one():
    cues = np.column_stack([np.zeros(50), np.full(50, 0.3), np.arange(50)])
    found = Logistic.fit(cues, np.ones(50, bool))(np.array([[np.inf, -7, 25]]))
    assert 0.9 < found[0] < 1
