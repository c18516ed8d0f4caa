import itertools

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from sklearn.calibration import calibration_curve
from sklearn.metrics import balanced_accuracy_score

from zsl_jax.errors import InputError
from zsl_jax.selective import metrics

samples = st.lists(
    st.tuples(st.sampled_from([-np.inf, -1.0, 0.0, 0.5, np.inf]), st.booleans()),
    min_size=1,
    max_size=6,
)
seeded = settings(derandomize=True, deadline=None)


def risks_over_all_tie_orders(pairs):
    curves = [
        np.cumsum([not right for _, right in order]) / np.arange(1, len(order) + 1)
        for order in itertools.permutations(pairs)
        if all(first[0] >= second[0] for first, second in itertools.pairwise(order))
    ]
    return np.mean(curves, axis=0)


@seeded
@given(samples)
def test_curve_and_areas_are_means_over_tie_orders(pairs):
    outcomes = list(zip(*pairs, strict=True))
    risks = risks_over_all_tie_orders(pairs)
    coverages = np.arange(1, len(pairs) + 1) / len(pairs)
    best = risks_over_all_tie_orders([(right, right) for _, right in pairs])
    np.testing.assert_allclose(metrics.risk_coverage_curve(*outcomes), [coverages, risks])
    assert metrics.aurcc(*outcomes) == pytest.approx(risks.mean())
    assert metrics.augrc(*outcomes) == pytest.approx((risks * coverages).mean())
    assert metrics.excess_aurcc(*outcomes) == pytest.approx(risks.mean() - best.mean())


@seeded
@given(samples, st.sampled_from([0, 0.2, 1 / 3, 0.5, 1]))
def test_coverage_at_risk_is_that_of_the_best_real_threshold(pairs, limit):
    confidence, correct = zip(*pairs, strict=True)
    allowed = [t for t in confidence if metrics.risk(confidence, correct, t) <= limit]
    expected = max((metrics.coverage(confidence, t) for t in allowed), default=0)
    assert metrics.coverage_at_risk(confidence, correct, limit) == expected


def test_worked_example():
    confidence, correct = [4, 3, 2, 1], [0, 1, 1, 1]
    assert metrics.aurcc(confidence, correct) == pytest.approx(25 / 48)
    assert metrics.coverage(confidence, 3) == 0.5
    assert metrics.risk(confidence, correct, 3) == 0.5
    assert np.isnan(metrics.risk(confidence, correct, 5))


def test_per_class_accuracy_and_reliability_match_scikit_learn():
    rng = np.random.default_rng(0)
    labels, predicted = rng.choice(4, (2, 300), p=[0.7, 0.1, 0.1, 0.1])
    expected = pytest.approx(balanced_accuracy_score(labels, predicted))
    assert metrics.per_class_accuracy(labels, predicted) == expected
    assert metrics.per_class_accuracy(labels.astype(str), predicted.astype(str)) == expected
    confidence = np.append(rng.uniform(0.3, 1, 299), 1)
    accuracy, mean_confidence = calibration_curve(labels == predicted, confidence, n_bins=10)
    bins = metrics.reliability(confidence, labels == predicted)
    np.testing.assert_allclose([bins.accuracy, bins.confidence], [accuracy, mean_confidence])


def test_calibration_error_weights_bins_by_size():
    error = metrics.calibration_error([0.9, 0.9, 0.9, 0.2], [1, 1, 0, 0])
    assert error == pytest.approx(0.75 * (0.9 - 2 / 3) + 0.25 * 0.2)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (metrics.aurcc, ([], []), "empty"),
        (metrics.aurcc, ([1, np.nan], [1, 0]), "NaN at index 1"),
        (metrics.aurcc, ([1, 2], [1]), "2 values, but correct has 1"),
        (metrics.aurcc, ([1, 0], [0.3, 0.9]), "order"),
        (metrics.aurcc, ([[1, 2]], [1]), "shape"),
        (metrics.aurcc, (["high"], [1]), "number"),
        (metrics.coverage, ([1], np.nan), "threshold is NaN"),
        (metrics.coverage_at_risk, ([1], [1], 5), "fraction"),
        (metrics.calibration_error, ([1.5], [1]), "probabilities"),
        (metrics.calibration_error, ([1], [1], 0), "bins"),
        (metrics.per_class_accuracy, ([1, 2], [1]), "shapes"),
        (metrics.per_class_accuracy, ([np.nan], [1]), "NaN"),
        (metrics.per_class_accuracy, (["owl"], [0]), "names"),
    ],
)
def test_bad_input(function, arguments, message):
    with pytest.raises(InputError, match=message):
        function(*arguments)
