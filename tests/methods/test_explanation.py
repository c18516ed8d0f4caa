import numpy as np
import pytest
from hypothesis import given, strategies as st

from tests.methods.linear import Dot, linear
from zsl_jax import Candidates, InputError, explain


@given(st.integers(0, 2**32 - 1))
def test_weights_are_a_linear_scores_terms(seed):
    random, fitted = np.random.default_rng(seed), linear(6)
    features, signatures = random.normal(size=(300, 6)), random.normal(size=(4, 6))
    found = explain(fitted, features, Candidates.of(signatures))
    decision = fitted.decide(features, Candidates.of(signatures))
    difference = signatures[decision.predicted] - signatures[decision.runner_up]
    terms = features * difference
    np.testing.assert_allclose(found.weights, -np.sort(-terms)[:, :3].clip(max=0), atol=1e-4)
    rows, places = np.nonzero(found.attributes >= 0)
    chosen = rows, found.attributes[rows, places]
    np.testing.assert_allclose(terms[chosen], found.weights[rows, places], atol=1e-4)
    np.testing.assert_array_equal(difference[chosen] > 0, found.present[rows, places])


def test_shared_and_unknown_attributes_explain_nothing():
    candidates = Candidates.of([[1, 1, 1, 0], [1, np.nan, 0, 1]])
    found = explain(linear(4), np.array([[9, 9, 1, -2]]), candidates, top=5)
    assert found.attributes.tolist() == [[3, 2, -1, -1, -1]]
    assert found.present.tolist() == [[False, True, False, False, False]]


def test_one_candidate_has_no_rival():
    found = explain(linear(4), np.ones((2, 4)), Candidates.of([[1, 0, 1, 0]]))
    assert (found.attributes == -1).all()
    assert not found.weights.any()


def test_the_differences_are_found_among_many_attributes():
    signatures = np.ones((2, 200))
    signatures[1, [150, 199]] = 0
    found = explain(linear(200), np.arange(200)[None] / 200, Candidates.of(signatures))
    assert found.attributes.tolist() == [[199, 150, -1]]


def test_top_must_be_positive():
    with pytest.raises(InputError, match="top"):
        explain(linear(4), np.ones((2, 4)), Candidates.of(np.eye(4)), top=0)


def test_a_score_of_the_methods_own_is_refused():
    class Reversed(Dot):
        def score(self, params, features, candidates):
            return -super().score(params, features, candidates)

    with pytest.raises(InputError, match="score of its own"):
        explain(linear(4).replace(method=Reversed()), np.ones((2, 4)), Candidates.of(np.eye(4)))
