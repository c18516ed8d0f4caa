"""Latent embeddings (Xian et al. 2016)."""

import functools

import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Params, Stage
from zsl_jax.core.problem import Batch, Problem
from zsl_jax.methods.baselines.trained import Trained, rival_hinges
from zsl_jax.struct import static


class LatEm(Trained):
    """Scores max_j x·W_j·a, trained by the ranking hinge. The confidence is the top score.

    Attributes:
        num_maps: how many matrices W_j. They stand side by side in the projection.
    """

    name = "latem"
    stages = (
        Stage(
            {
                "learning_rate": (0.03, 0.1, 0.3),
                "num_maps": (2, 4),
                "feature_scaling": ("centred", "standardised"),
            }
        ),
    )

    num_maps: int = static(default=2)

    def start(self, key: Array, problem: Problem) -> Params:
        # Short, since noise outside the seen signatures' span is never trained away.
        outputs = self.num_maps * problem.classes.attributes.shape[1]
        return {"projection": 0.01 * problem.random_directions(key, outputs)}

    @precise
    def loss(self, params: Params, batch: Batch, problem: Problem) -> Array:
        embedded = self.embed_samples(params, batch.features)
        own = jnp.stack([jnp.sum(part * batch.attributes, 1) for part in self._parts(embedded)])
        scores = self.compare(embedded, self.embed_candidates(params, problem.classes))
        return rival_hinges(1 + scores - own.max(axis=0)[:, None], batch, problem).sum(1).mean()

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        return jnp.tile(candidates.attributes, self.num_maps)

    def compare(self, samples: Array, candidates: Array) -> Array:
        pairs = zip(self._parts(samples), self._parts(candidates), strict=True)
        return functools.reduce(jnp.maximum, (left @ right.T for left, right in pairs))

    def _parts(self, embedded: Array) -> list[Array]:
        return jnp.split(embedded, self.num_maps, axis=1)
