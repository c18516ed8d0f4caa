"""CADA-VAE against the paper's equations in NumPy, and against scikit-learn's softmax."""

from unittest import mock

import jax
import numpy as np
import pytest
from scipy import linalg, special, stats
from sklearn.linear_model import LogisticRegression

import zsl_jax as zsl
from tests.synthetic import make_dataset, unseen_task
from zsl_jax.core import fitted as fitted_module

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")

DATA = make_dataset()
FEATURES, _, CANDIDATES = unseen_task(DATA)
METHOD = zsl.get_method("cada_vae", latent_size=8, hidden_size=16, alignment_weight=2.0)


def through(params, name, rows):
    own = {key.split("/")[-1]: np.float64(v) for key, v in params.items() if key.startswith(name)}
    hidden = rows @ own["weights_0"] + own["bias_0"]
    return hidden * special.expit(hidden) @ own["weights_1"] + own["bias_1"]


def gaussians(params, side, rows):
    outputs = through(params, f"{side}_encoder", np.float64(rows) / params[f"{side}_unit"])
    return outputs[:, :8], np.exp(outputs[:, 8:] / 2)


def test_the_terms_are_the_papers():
    problem, random = zsl.Folds(DATA).problem(METHOD.preparation), np.random.default_rng(0)
    networks, units = jax.device_get(jax.jit(METHOD.start)(jax.random.key(0), problem))
    params = {n: v + 0.2 * random.normal(size=v.shape).astype("f") for n, v in networks.items()}
    params, batch = params | units, problem.batch(jax.random.key(1), 5)
    noise = random.normal(size=(2, 5, 8)).astype("f")
    rows = {"feature": np.float64(batch.features), "attribute": np.float64(batch.attributes)}
    encoded = {side: gaussians(params, side, own) for side, own in rows.items()}
    wanted = dict.fromkeys(("reconstruction", "cross", "divergence", "alignment"), 0.0)
    for (source, (mean, deviation)), own in zip(encoded.items(), noise, strict=True):
        for side, target in rows.items():
            decoded = through(params, f"{side}_decoder", mean + deviation * own)
            error = np.abs(decoded - target / params[f"{side}_unit"]).sum()
            wanted["reconstruction" if side == source else "cross"] += error / 5
        cross_entropy = (np.log(2 * np.pi) + mean**2 + deviation**2) / 2
        wanted["divergence"] += np.sum(cross_entropy - stats.norm.entropy(mean, deviation)) / 5
    for mean, deviation, other_mean, other in zip(
        *encoded["feature"], *encoded["attribute"], strict=True
    ):
        one, two = np.diag(deviation**2), np.diag(other**2)
        root = linalg.sqrtm(linalg.sqrtm(one) @ two @ linalg.sqrtm(one))
        wanted["alignment"] += (
            np.sqrt(np.sum((mean - other_mean) ** 2) + np.trace(one + two - 2 * root)) / 5
        )
    terms = jax.jit(METHOD.terms)(params, batch, noise)
    found = {name: float(value) for name, value in terms.items()}
    assert found == pytest.approx(wanted, rel=1e-3)


@pytest.fixture(scope="module")
def model():
    return zsl.fit(DATA, METHOD.replace(learning_rate=0.003), world="closed", progress=False)


def test_the_classifier_is_the_best_softmax_of_latent_samples(model):
    params, candidates = model.fitted.params, model.fitted.preprocessing.candidates(CANDIDATES)
    # Wider Gaussians overlap, so that the best softmax is finite.
    params = params | {"attribute_encoder/bias_1": np.repeat(np.float32([0, 3]), 8)}
    means, deviations = gaussians(params, "attribute", candidates.attributes)
    latent = means + deviations * np.random.default_rng(0).normal(size=(4000, *means.shape))
    latent, labels = latent.reshape(-1, 8), np.tile(np.arange(len(means)), 4000)
    wanted = LogisticRegression(C=1e6, max_iter=1000).fit(latent, labels).predict_proba(latent)

    def error(weights):
        found = special.softmax(latent @ weights[:, :-1].T + weights[:, -1], axis=1)
        return np.abs(found - wanted).sum(axis=1).mean()

    assert (
        error(jax.jit(METHOD.replace(classifier_steps=20_000).train_for)(params, candidates)) < 0.04
    )
    assert error(METHOD.embed_candidates(params, candidates)) > 0.1


def test_a_model_trains_once_for_each_set_of_classes(model, monkeypatch):
    spy = mock.Mock(wraps=fitted_module._train_for)
    monkeypatch.setattr(fitted_module, "_train_for", spy)
    names = model.candidates.class_names
    for count, classes in enumerate((names, names[:2]), 1):
        own = model.with_classes(list(classes))
        found = [own.predict(FEATURES).predicted for _ in range(2)]
        assert spy.call_count == count
        assert found[0] == found[1] and set(found[0]) <= set(classes)


def test_a_kept_classifier_scores_as_one_trained_on_the_spot(model):
    method, params, preprocessing = model.method, model.fitted.params, model.fitted.preprocessing
    wanted = jax.jit(method.score)(
        params, preprocessing.samples(FEATURES), preprocessing.candidates(CANDIDATES)
    )
    np.testing.assert_allclose(model.fitted.score(FEATURES, CANDIDATES), wanted, atol=1e-3)
