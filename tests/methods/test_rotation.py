"""A user's method that meets features outside its `feature_params`."""

import jax.numpy as jnp
import numpy as np
import pytest

from tests.synthetic import make_dataset, unseen_task
from zsl_jax import Folds, Info, InputError, Method, Preparation, ZslWarning, sweep
from zsl_jax.linalg.ridge import ridge_coder

DATA = make_dataset()


class Means(Method):
    """Compares features directly with predicted class means."""

    feature_params = ()

    def fit(self, key, problem):
        coder = ridge_coder(problem.classes.attributes, 0.1, problem.num_classes)
        params = {"means": (coder @ problem.class_means).T}
        return params, Info.of(params)

    def embed_samples(self, params, features):
        return features

    def embed_candidates(self, params, candidates):
        return candidates.attributes @ params["means"].T


class Peaked(Means):
    def compare(self, samples, candidates):
        return jnp.exp(10 * super().compare(samples, candidates))


class Listed(Means):
    feature_params = ("means",)


class Unrotated(Means):
    preparation = Preparation(reads="moments")


def tune(method):
    return sweep(method, Folds(DATA), progress=False)


@pytest.mark.parametrize("method", [Means(), Peaked()])
def test_a_fit_that_rotation_would_spoil_is_refused_with_its_mends(method):
    with pytest.raises(InputError, match=r"not predict as it validated.*moments.*feature_params"):
        tune(method)


@pytest.mark.parametrize("method", [Listed(), Unrotated()])
def test_either_mend_works(method):
    features, labels, candidates = unseen_task(DATA)
    assert np.mean(tune(method).fitted.decide(features, candidates).predicted == labels) > 0.9


def test_a_missing_feature_param_is_named():
    class Default(Means):
        feature_params = Method.feature_params

    with pytest.raises(InputError, match="feature_params names 'projection'"):
        tune(Default())


def test_a_spoilt_confidence_is_named():
    class Peeking(Listed):
        def confidences(self, params, features, candidates, scores):
            return {"confidence": features[:, 0]}

    with pytest.warns(ZslWarning, match="'confidence' changes"):
        tune(Peeking())
