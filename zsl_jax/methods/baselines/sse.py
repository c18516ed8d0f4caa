"""Semantic similarity embedding (Zhang and Saligrama 2015)."""

from typing import Literal

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Params, Stage
from zsl_jax.core.problem import Batch, Problem
from zsl_jax.linalg.basics import cosine, project_on_simplex
from zsl_jax.linalg.ridge import ridge_coder
from zsl_jax.methods.baselines.trained import Trained, rival_hinges
from zsl_jax.struct import static


class SSE(Trained):
    """Samples and classes are both mixtures of the seen classes. The confidence is the top score.

    A class's mixture z is its ridge code over the seen signatures, on the simplex. A sample's is
    π_s = w·min(x, v_s), with a template v_s for each seen class.

    Attributes:
        code_ridge: of z, in units of the seen signatures' mean squared length.
        transform: `int` as above, or `relu`: π_s = −w·max(0, x − v_s). They differ by w·x, so one
            fit serves both, and they rank a sample's classes alike.
    """

    name = "sse"
    stages = (
        Stage(
            grid={
                "learning_rate": (0.5, 2.0),
                "code_ridge": (1.0, 10.0, 100.0),
                "feature_scaling": ("centred", "unit"),
            },
            scoring={"transform": ("int", "relu")},
        ),
    )
    feature_params = ("templates",)

    code_ridge: float = 1.0
    transform: Literal["int", "relu"] = static(default="int")
    steps: int = static(default=400)
    batch_size: int = static(default=64)

    def start(self, key: Array, problem: Problem) -> Params:
        signatures, width = problem.classes.attributes, len(problem.gram)
        return {
            "templates": problem.class_means.T,
            "weights": jnp.ones_like(problem.gram[0]),
            "gain": 10 * (1 + self.code_ridge) / (width * _deviation(problem)),
            "coder": ridge_coder(signatures, self.code_ridge, problem.num_classes),
            "seen_mask": problem.classes.valid,
        }

    def step_lengths(self, problem: Problem) -> Params:
        variance, width = _deviation(problem) ** 2, len(problem.gram)
        return {
            "templates": variance * jnp.sqrt(width * problem.num_classes),
            "weights": jnp.asarray(width**0.5 / 3, variance.dtype),
        }

    @precise
    def loss(self, params: Params, batch: Batch, problem: Problem) -> Array:
        codes = self.embed_candidates(params, problem.classes)
        # With a sharp corner in the minimum, rounding errors would steer the training.
        scores = _intersections(params, batch.features, _deviation(problem)) @ codes.T
        own = jnp.take_along_axis(scores, batch.labels[:, None], axis=1)
        signatures = problem.classes.attributes
        margins = 1 - cosine(signatures, signatures)[batch.labels]
        return rival_hinges(margins + scores - own, batch, problem).sum(axis=1).mean()

    def embed_samples(self, params: Params, features: Array) -> Array:
        mixtures = _intersections(params, features)
        if self.transform == "int":
            return mixtures
        return mixtures - params["gain"] * (features @ params["weights"])[:, None]

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        return project_on_simplex(candidates.attributes @ params["coder"], params["seen_mask"])


def _deviation(problem: Problem) -> Array:
    """Of a typical feature."""
    return jnp.sqrt(problem.mean_eigenvalue / problem.num_samples)


def _intersections(params: Params, features: Array, rounding: Array | None = None) -> Array:
    """[n, classes], a sample at a time, since all at once would take n × classes × d."""
    templates, weights = params["templates"], params["gain"] * params["weights"]

    @jax.checkpoint
    def one(sample: Array) -> Array:
        excess = templates - sample[:, None]
        if rounding is None:
            return weights @ (templates - jax.nn.relu(excess))
        near = jnp.clip(excess / rounding + 0.5, 0, 1)
        near = jax.lax.stop_gradient(near)  # It minimises what follows, so it adds no gradient.
        return weights @ (templates - near * excess + rounding * near * (near - 1) / 2)

    return jax.lax.map(one, features)
