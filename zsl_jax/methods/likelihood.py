"""Ranks by how likely a sample is to be described in a given way."""

from typing import ClassVar

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.methods.base import Info, Method, Params, Stage
from zsl_jax.methods.candidates import Candidates
from zsl_jax.methods.preprocessing import Preparation
from zsl_jax.methods.problem import Problem


class Likelihood(Method):
    """Predicts each attribute's probability p by ridge regression.

    A wanted attribute adds log(p / Σp), a negated one log(1 − p), and an unknown one nothing.

    Attributes:
        feature_ridge: in units of the mean eigenvalue of XᵀX.
        floor: probabilities stay this far from 0 and 1.
    """

    name: ClassVar[str] = "likelihood"
    stages: ClassVar[tuple[Stage, ...]] = (
        Stage(
            grid={"feature_ridge": (0.01, 0.1, 1.0, 10.0, 100.0)},
            scoring={"floor": (0.001, 0.01, 0.1)},
        ),
    )

    feature_ridge: float = 1.0
    floor: float = 0.03

    @property
    def preparation(self) -> Preparation:
        return Preparation(attributes="probability")

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        cross, _, sums = problem.attribute_moments
        spectrum = problem.gram + self.feature_ridge * problem.mean_eigenvalue
        projection, mean = cross / spectrum[:, None], sums.sum(axis=0) / problem.num_samples
        params = {
            "projection": projection,
            "mean": mean,
            "reference": mean + problem.class_means @ projection,
            "reference_share": problem.counts / problem.num_samples,
        }
        return params, Info.of(params)

    def embed_samples(self, params: Params, features: Array) -> Array:
        logs = self._logs(params["mean"] + features @ params["projection"])
        return jnp.pad(logs, ((0, 0), (0, 1)), constant_values=1)

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        wanted = jnp.clip(candidates.attributes, 0, 1)
        weights = jnp.where(jnp.tile(candidates.known, 2), jnp.hstack([wanted, 1 - wanted]), 0)
        scores = weights @ self._logs(params["reference"]).T + jnp.log(params["reference_share"])
        return jnp.hstack([weights, -jax.nn.logsumexp(scores, axis=1, keepdims=True)])

    def compare(self, samples: Array, candidates: Array) -> Array:
        return samples @ candidates.T

    def _logs(self, predicted: Array) -> Array:
        present = jnp.clip(predicted, self.floor, 1 - self.floor)
        return jnp.log(jnp.hstack([present / present.sum(axis=1, keepdims=True), 1 - present]))
