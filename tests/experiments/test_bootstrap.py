import numpy as np
import pytest
from hypothesis import given, strategies as st

from experiments.harness.bootstrap import _measure, interval, paired_bootstrap
from zsl_jax import InputError
from zsl_jax.selective import aurcc, per_class_accuracy


@given(st.integers(0, 1000), st.integers(1, 30))
def test_counting_draws_equals_repeating_samples(seed, size):
    random = np.random.default_rng(seed)
    confidence, correct = random.integers(4, size=size), random.random(size) < 0.6
    drawn = random.integers(size, size=size)
    found = _measure(confidence, correct, np.full(size, 1 / size))(
        np.bincount(drawn, minlength=size)
    )
    assert found == pytest.approx((correct[drawn].mean(), aurcc(confidence[drawn], correct[drawn])))


def test_draws_have_the_stratified_mean_and_deviation():
    random = np.random.default_rng(0)
    labels = random.permutation(np.repeat([3, 5, 9], [20, 100, 400]))
    correct = random.random(520) < labels / 10
    draws = paired_bootstrap(labels, {"a": (random.random(520), correct)}, 3000)["a"]
    variance = sum(correct[labels == c].var() / np.sum(labels == c) for c in (3, 5, 9)) / 9
    wanted = per_class_accuracy(labels, np.where(correct, labels, -1))
    assert draws.per_class_accuracy.mean() == pytest.approx(wanted, abs=0.003)
    assert draws.per_class_accuracy.std() == pytest.approx(variance**0.5, rel=0.05)


def test_pairing_resolves_a_difference_that_separate_intervals_hide():
    random = np.random.default_rng(0)
    confidence, worse = random.random(1000), random.random(1000) < 0.5
    better = worse | (np.arange(1000) < 30)
    outcomes = {"worse": (confidence, worse), "better": (confidence, better)}
    first, second = (
        d.per_class_accuracy for d in paired_bootstrap(np.arange(1000) % 5, outcomes).values()
    )
    assert interval(second)[0] < interval(first)[1]
    assert interval(second - first)[0] > 0


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="3 labels, but 2 predictions"):
        paired_bootstrap([0, 0, 1], {"a": ([1, 2], [True, False])})
    with pytest.raises(InputError, match="at least one resample"):
        paired_bootstrap([0], {}, 0)
