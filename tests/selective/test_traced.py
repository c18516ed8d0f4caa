"""The metrics inside JAX's transformations, and their smooth stand-ins."""

import jax
import numpy as np
import pytest
from scipy import optimize, special

from zsl_jax import selective

RANDOM = np.random.default_rng(0)
TIED = RANDOM.integers(0, 9, (3, 40)) / 8
CORRECT = RANDOM.random(TIED.shape) < TIED
LABELS = RANDOM.choice([2, 5, 11], TIED.shape)


def every_metric(confidence, correct, labels):
    pair = confidence, correct
    return (
        selective.coverage(confidence, 0.5),
        selective.risk(*pair, 0.5),
        selective.risk(*pair, 2.0),
        selective.risk_coverage_curve(*pair)[1],
        selective.aurcc(*pair),
        selective.excess_aurcc(*pair),
        selective.augrc(*pair),
        selective.coverage_at_risk(*pair, 0.3),
        selective.calibration_error(*pair, bins=16),
        selective.per_class_accuracy(labels, labels * correct),
    )


def test_every_metric_is_the_same_under_jit_and_vmap():
    traced = jax.device_get(jax.jit(jax.vmap(every_metric))(TIED, CORRECT, LABELS))
    for row, arrays in enumerate(zip(TIED, CORRECT, LABELS, strict=True)):
        for found, wanted in zip(traced, every_metric(*arrays), strict=True):
            np.testing.assert_allclose(found[row], wanted, atol=1e-6)


def test_the_smooth_aurcc_nears_the_true_one_and_its_gradient_lowers_that():
    confidence, correct = RANDOM.permutation(40) / 40, CORRECT[0]
    area = selective.aurcc(confidence, correct)
    assert selective.smooth_aurcc(confidence, correct, 1e-3) == pytest.approx(area, abs=1e-5)
    slopes = jax.grad(selective.smooth_aurcc)(confidence, correct)
    assert selective.aurcc(confidence - slopes, correct) < area - 0.02


def test_the_cross_entropy_takes_the_best_temperature_and_weighs_classes_alike():
    labels = np.repeat([0, 1, 2], [20, 5, 9])
    scores = RANDOM.normal(size=(34, 3)) + np.eye(3)[labels]

    def loss(sharpness):
        losses = -special.log_softmax(sharpness * scores, axis=1)[np.arange(34), labels]
        return np.mean([losses[labels == each].mean() for each in range(3)])

    masked = np.pad(1e3 * scores - 5e3, ((0, 0), (0, 1)), constant_values=-np.inf)
    value, slopes = jax.value_and_grad(selective.cross_entropy)(masked, labels)
    assert value == pytest.approx(optimize.minimize_scalar(loss).fun, rel=1e-5)
    assert np.isfinite(slopes).all()
