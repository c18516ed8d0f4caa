import numpy as np
from scipy import optimize, stats

from zsl_jax.data.legend import Column, Legend
from zsl_jax.tuning import weighing

RANDOM = np.random.default_rng(0)
LEGEND = Legend(
    (Column("mass", "measurement"), Column("hue", "categories", ("a", "b", "c")), Column("junk"))
)
SIGNATURES = np.column_stack(
    [RANDOM.lognormal(3, 2, 33), np.eye(3)[RANDOM.integers(3, size=33)], RANDOM.random(33)]
)
RANKS = (stats.rankdata(SIGNATURES[:, 0]) - 0.5) / 33
MEANS = np.column_stack([3 * RANKS, SIGNATURES[:, 1:4]]) @ RANDOM.normal(size=(4, 12))
MEANS += 0.1 * RANDOM.normal(size=MEANS.shape)


def scale_of(signatures):
    return weighing.rank_scale(LEGEND, signatures, np.dtype(np.float32))


def test_a_measurement_counts_by_its_rank_in_any_unit():
    for signatures in (SIGNATURES, SIGNATURES * [1000, 1, 1, 1, 1]):
        values = weighing.on_scale(scale_of(signatures), signatures)
        np.testing.assert_allclose(values, np.column_stack([RANKS, SIGNATURES[:, 1:]]), atol=1e-5)


def test_a_column_that_says_nothing_gets_little_weight():
    scale = weighing.weighed(scale_of(SIGNATURES), SIGNATURES, MEANS)
    weights = weighing.column_weights(scale, LEGEND, SIGNATURES)
    assert weights["junk"] < 0.03 and min(weights["mass"], weights["hue"]) > 0.2


def test_the_shares_maximise_the_gaussian_likelihood():
    values, column = RANDOM.normal(size=(33, 5)), np.array([0, 1, 1, 1, 2])
    draws = values * [1, 0.5, 0.5, 0.5, 0.2] @ RANDOM.normal(size=(5, 40))
    draws += 0.5 * RANDOM.normal(size=draws.shape)

    def loss(logs):
        kernel = values * np.exp(logs[column]) @ values.T + np.exp(logs[3]) * np.eye(33) + 10
        fit = stats.multivariate_normal(cov=kernel).logpdf(draws.T).mean()
        return -2 * fit + weighing._PRIOR * 3 * logs[:3].var()

    best = optimize.minimize(loss, np.zeros(4), method="Nelder-Mead", tol=1e-7).x
    found, _ = weighing._likeliest_shares(values, column, draws @ draws.T / 40)
    np.testing.assert_allclose(found, np.exp(best[:3]), rtol=0.01)
