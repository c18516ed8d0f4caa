"""The world's numerics against plain float64 NumPy, optimality conditions and MAPIE."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from mapie.classification import SplitConformalClassifier
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin

from tests.world.worlds import STREAM, open_model
from zsl_jax import Candidates
from zsl_jax.data.rows import unit_rows
from zsl_jax.linalg.softmax import Choices, fit_softmax
from zsl_jax.methods.prototypes import Prototypes
from zsl_jax.selective import shortlist_cutoff
from zsl_jax.world.cues import CueInputs, class_terms, logits
from zsl_jax.world.open_world import class_shares

TRAINING = STREAM.known.training_set()
UNIT = unit_rows(TRAINING.features)
MEANS = np.array([UNIT[TRAINING.labels == row].mean(axis=0) for row in range(30)])
# Each class counts as the harmonic mean of their sizes.
SIZES = np.bincount(TRAINING.labels)
WEIGHTS, ORIGIN = (1 / SIZES / np.mean(1 / SIZES))[TRAINING.labels], MEANS.mean(axis=0)


def kernel(rows, others):
    centre = np.sqrt(TRAINING.attributes).mean(axis=0)
    rows, others = (unit_rows(np.sqrt(each) - centre) for each in (rows, others))
    return np.exp(-0.3 * np.sum((rows[:, None] - others) ** 2, axis=2))


def predicted(signatures, kept):
    known = TRAINING.attributes[kept]
    system = kernel(known, known) + 0.09 * np.eye(len(known))
    return kernel(signatures, known) @ np.linalg.solve(system, MEANS[kept] - ORIGIN)


def shrunken(within, total, shrinkage=0.3):
    """Plus the root of the total scatter, in units of its mean eigenvalue, and a sphere."""
    values, vectors = np.linalg.eigh(total)
    added = shrinkage * np.sqrt(values / values.mean() + 1e-3) + 1e-4
    both = within + values.mean() * (vectors * added) @ vectors.T
    return (0.7 * both / np.trace(both) + 0.3 * np.eye(len(both)) / len(both)) * np.trace(within)


def test_misses_equal_leaving_each_class_out():
    left_out = [predicted(TRAINING.attributes[[c]], np.arange(30) != c)[0] for c in range(30)]
    centred = MEANS - ORIGIN
    found = (
        Prototypes(kernel_ridge=0.3)
        .regression(Candidates.of(TRAINING.attributes))
        .misses(centred.astype("f"))
    )
    np.testing.assert_allclose(found, centred - left_out, atol=1e-4)


def test_the_space_whitens_the_scatter_within_classes():
    residuals, projection = UNIT - MEANS[TRAINING.labels], open_model().judge.space.projection
    centred = UNIT - ORIGIN
    within = shrunken(residuals.T * WEIGHTS @ residuals, centred.T * WEIGHTS @ centred)
    within /= WEIGHTS.sum() - 30
    np.testing.assert_allclose(projection.T @ within @ projection, np.eye(32), atol=2e-3)


def test_a_described_class_follows_bayes_rule():
    model, name = open_model(), "species 30"
    samples = STREAM.features[STREAM.labels == name][:3]
    row, world = model.candidates.class_names.index(name), model.judge
    space, updated = world.space, model.update(samples, [name] * 3).judge
    prior, posterior = (
        space.beliefs(each.evidence(model.candidates, np.arange(36) < 30))
        for each in (world, updated)
    )
    wanted = predicted(model.candidates.attributes[[row]], np.arange(30) >= 0) @ space.projection
    np.testing.assert_allclose(prior.means[row], wanted[0], atol=5e-3)
    precision = 1 / np.asarray(prior.variances[row], float)
    total = ((unit_rows(samples) - ORIGIN) @ space.projection).sum(axis=0)
    wanted = (precision * prior.means[row] + total) / (precision + 3)
    np.testing.assert_allclose(posterior.means[row], wanted, atol=1e-3)
    np.testing.assert_allclose(posterior.variances[row], 1 / (precision + 3), rtol=1e-4)


def test_the_logits_lower_for_accelerators_at_full_precision():
    model = open_model()
    world, features = model.judge, STREAM.features[:4].astype("f")
    arguments = world.space, model.fitted, world.evidence(model.candidates, np.arange(36) < 30)
    inputs = CueInputs.of(*arguments)
    traced = class_terms.trace(*arguments), logits.trace(inputs, world.weights, features)
    for platform in ("cuda", "tpu"):
        text = "\n".join(each.lower(lowering_platforms=(platform,)).as_text() for each in traced)
        products = [line for line in text.splitlines() if "dot_general" in line]
        assert products and all("HIGHEST" in line for line in products)


def test_the_softmax_recovers_the_weights_behind_its_choices():
    random, truth = np.random.default_rng(0), np.array([2.0, -1.0, 0.5])
    design, offsets = random.normal(size=(20_000, 4, 3)), random.normal(size=(20_000, 4))
    offsets[::2, 3] = -np.inf
    right = np.argmax(design @ truth + offsets + random.gumbel(size=offsets.shape), axis=1)
    choices = Choices(design.astype("f"), offsets, right, np.ones(20_000))
    np.testing.assert_allclose(fit_softmax(choices, np.zeros(3), 1e-3), truth, atol=0.06)


@given(st.integers(1, 200), st.integers(0, 200))
def test_neither_kind_of_class_is_favoured(trained, described):
    shares = class_shares(np.arange(trained + described) < trained)
    assert shares.sum() == pytest.approx(1)
    assert shares.max() <= 10 * shares.min() * (1 + 1e-9)
    if min(trained, described) >= (trained + described) / 10:
        assert shares[:trained].sum() == pytest.approx(0.5)


class Given(ClassifierMixin, BaseEstimator):
    """Its features are its probabilities."""

    def fit(self, features, labels):
        self.classes_ = np.arange(features.shape[1])
        return self

    def predict_proba(self, features):
        return features

    def predict(self, features):
        return features.argmax(axis=1)


def draw(random, count):
    """Overconfident probabilities, and the true classes."""
    scores = 2 * random.normal(size=(count, 6))
    return special.softmax(2 * scores, axis=1), (scores + random.gumbel(size=scores.shape)).argmax(
        1
    )


@pytest.mark.parametrize(("count", "coverage"), [(100, 0.9), (333, 0.8), (1324, 0.9), (500, 0.95)])
def test_shortlists_agree_with_mapie(count, coverage):
    random = np.random.default_rng(count)
    (scores, labels), (new, _) = draw(random, count), draw(random, 2000)
    peer = SplitConformalClassifier(Given().fit(scores, labels), coverage, "lac", prefit=True)
    wanted = peer.conformalize(scores, labels).predict_set(new)[1][:, :, 0]
    cutoff = shortlist_cutoff(scores[np.arange(count), labels], coverage)
    np.testing.assert_array_equal(new >= cutoff, wanted)


@pytest.mark.parametrize("count", [5, 19, 100])
def test_shortlists_miss_no_more_often_than_they_state(count):
    scores, labels = draw(np.random.default_rng(0), 20_000 * (count + 1) // 10)
    of_truth = scores[np.arange(len(labels)), labels].reshape(-1, count + 1)
    held = np.mean([row[0] >= shortlist_cutoff(row[1:], 0.9) for row in of_truth])
    noise = 3 * np.sqrt(0.09 / len(of_truth))
    assert 0.9 - noise <= held <= 0.9 + 1 / (count + 1) + noise
