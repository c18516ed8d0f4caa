import jax.numpy as jnp
import numpy as np
import pytest

from tests.methods.linear import linear
from zsl_jax import Candidates, InputError, get_method, with_transduction
from zsl_jax.core.wrappers.transductive import _nearness

RANDOM = np.random.default_rng(0)
LABELS = np.arange(200) % 4
FEATURES = np.eye(4)[LABELS] + 0.2 * RANDOM.normal(size=(200, 4))
# The first signature is so large that it takes samples of the other classes.
SIGNATURES = np.eye(4) + np.array([[0.7], [0], [0], [0]])
CANDIDATES = Candidates.of(SIGNATURES)
PLAIN = linear(4)


def adapted(kind, **settings):
    return PLAIN.replace(method=with_transduction(PLAIN.method, kind).replace(**settings))


def accuracy(fitted):
    return np.mean(fitted.decide(FEATURES, CANDIDATES).predicted == LABELS)


@pytest.mark.parametrize("kind", ["adapt", "balanced"])
def test_it_mends_a_shifted_prototype(kind):
    assert accuracy(PLAIN) < 0.9
    assert accuracy(adapted(kind)) > 0.97


@pytest.mark.parametrize("kind", ["adapt", "balanced"])
def test_a_lone_sample_keeps_its_scores(kind):
    scores = [each.score(FEATURES[:1], CANDIDATES) for each in (PLAIN, adapted(kind))]
    np.testing.assert_allclose(*scores, atol=1e-6)


def test_balancing_alone_evens_out_the_classes():
    predicted = adapted("balanced", batch_weight=0.0).decide(FEATURES, CANDIDATES).predicted
    assert np.abs(np.bincount(predicted) - 50).max() <= 5


def test_order_and_masked_candidates_are_irrelevant():
    fitted, order = adapted("balanced"), RANDOM.permutation(200)
    padded = Candidates.of(np.tile(SIGNATURES, (2, 1)), valid=np.arange(8) < 4)
    scores = fitted.score(FEATURES[order], padded)
    assert np.isneginf(scores[:, 4:]).all()
    np.testing.assert_allclose(scores[:, :4], fitted.score(FEATURES, CANDIDATES)[order], atol=1e-4)


def test_a_sample_is_left_out_of_the_means_it_meets():
    samples = FEATURES[:9] / np.linalg.norm(FEATURES[:9], axis=1, keepdims=True)
    shares = RANDOM.dirichlet(np.ones(3), 9)
    found = _nearness(jnp.asarray(samples), jnp.asarray(shares), 0.1)
    means = shares[1:].T @ samples[1:] / (shares[1:].sum(0)[:, None] + 0.1)
    np.testing.assert_allclose(found[0], means @ samples[0] - (means**2).sum(1) / 2, atol=1e-5)


def test_kinds():
    method = get_method("prototypes")
    assert with_transduction(method, "none") is method
    assert with_transduction(method, "adapt").transductive
    with pytest.raises(InputError, match="none, adapt, balanced"):
        with_transduction(method, "yes")
