"""ALE trained at five learning rates on cub-resnet, against the same steps in float32 NumPy.

The peer trains all of W, as the paper does. Ours works in the span of the 150 signatures.
"""

import jax
import numpy as np
from sklearn.utils.extmath import randomized_svd

from benchmarks.arrays import Centred, unseen_accuracy
from benchmarks.measure import Measurement, real_data, timed, timed_warm
from zsl_jax import Dataset, Folds, Problem
from zsl_jax.methods.baselines.ale import ALE

WORKLOAD = "ALE grid"
METHOD = ALE()
RATES = np.array(METHOD.default_grid()["learning_rate"], np.float32)


def run() -> list[Measurement]:
    data = real_data("cub-resnet")

    def quality(fits: list[np.ndarray]) -> str:
        mean = np.mean([unseen_accuracy(data, np.asarray(weights)) for weights in fits])
        return f"mean unseen accuracy {mean:.1%}"

    ours, seconds, compiling = timed_warm(lambda: _fit_all(Folds(data).problem(METHOD.preparation)))
    theirs, their_seconds = timed(lambda: _numpy(data.training_set()))
    return [
        Measurement(WORKLOAD, "zsl_jax", seconds, quality(ours), compiling),
        Measurement(WORKLOAD, "NumPy", their_seconds, quality(theirs)),
    ]


@jax.jit
def _fit_all(problem: Problem) -> jax.Array:
    def fit(rate: jax.Array) -> jax.Array:
        return METHOD.replace(learning_rate=rate).fit(jax.random.key(0), problem)[0]["projection"]

    return jax.vmap(fit)(jax.numpy.asarray(RATES))


def _numpy(training: Dataset) -> list[np.ndarray]:
    features, labels, signatures = Centred.of(training)
    covariance = features.T @ features / np.float32(len(features))
    vectors, values, _ = randomized_svd(covariance, 64, n_iter=1, random_state=0)
    floor = max(values[-1], covariance.diagonal().mean())
    shrunk, each = vectors * (values / (values + floor)), np.arange(METHOD.batch_size)
    ranks = np.arange(1, len(signatures) + 1, dtype=np.float32)
    rank_weights = np.cumsum(1 / ranks) / ranks
    batches = np.random.default_rng(0).integers(len(labels), size=(METHOD.steps, len(each)))
    fits = []
    for rate in RATES:
        weights = np.zeros((features.shape[1], signatures.shape[1]), np.float32)
        velocity = np.zeros_like(weights)
        for step, rows in enumerate(batches):
            batch, own = features[rows], labels[rows]
            scores = batch @ weights @ signatures.T
            violated = scores > scores[each, own][:, None] - 1
            violated[each, own] = False
            count = violated.sum(axis=1)
            slopes = violated * rank_weights[np.maximum(count, 1) - 1][:, None]
            slopes[each, own] = -slopes.sum(axis=1)
            gradient = batch.T @ (slopes @ signatures)
            direction = gradient - shrunk @ (vectors.T @ gradient)
            direction *= rate * np.sqrt(ranks[-1] / floor / np.vdot(gradient, direction))
            velocity *= 0.7
            velocity += direction
            weights -= 0.3 * (1 - step / METHOD.steps) * velocity
        fits.append(weights)
    return fits
