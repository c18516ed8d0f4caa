"""Grounded: reads attributes off a photo through the backbone's text tower."""

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Info, Params
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Problem
from zsl_jax.linalg.basics import inner, power_where
from zsl_jax.methods.bases import DotProduct
from zsl_jax.struct import static

_FLOOR = 1e-4


class Grounded(DotProduct):
    """Scores a description by how well its attributes' phrases suit the photo.

    Training reads the attributes' names and the features' spread, but no attribute value. Each
    phrase is set against the others of its column, such as a part's other colours, and a softmax
    among them makes its cosine a probability.

    Attributes:
        sharpness: of that softmax, on cosines standardised over the training photos.
        subject: what kind of thing the photos show, such as "bird".
    """

    name = "grounded"

    sharpness: float = 0.5
    subject: str = static(default="")

    @property
    def preparation(self) -> Preparation:
        return Preparation(attributes="probability", phrases=self.subject)

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        assert problem.phrases is not None and problem.preprocessing.basis is not None
        vectors, group = problem.phrases
        sizes = _by_group(jnp.ones_like(vectors[:, :1]), group)
        contrasts = vectors - jnp.where(sizes > 1, _by_group(vectors, group) / sizes, 0)
        projection = inner(problem.preprocessing.basis, contrasts.T)
        variances = problem.gram @ projection**2 / problem.num_samples
        projection *= power_where(variances > 0, variances, -0.5)
        params = {"projection": projection, "group": group.astype(projection.dtype)}
        return params, Info.of(params)

    def embed_samples(self, params: Params, features: Array) -> Array:
        """[log p, log(1 − p)], each less what it would be if all alternatives were alike."""
        group = params["group"].astype(jnp.int32)
        odds = jnp.exp(jnp.clip(self.sharpness * features @ params["projection"], -30, 30)).T
        sizes = _by_group(jnp.ones_like(odds[:, :1]), group)
        # A lone attribute's alternative is its absence.
        shares = odds / (_by_group(odds, group) + (sizes == 1))
        even = 1 / jnp.maximum(sizes, 2)
        return jnp.log(jnp.vstack([shares / even, (1 - shares) / (1 - even)]) + _FLOOR).T

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        wanted = jnp.clip(candidates.attributes, 0, 1)
        return jnp.where(jnp.tile(candidates.known, 2), jnp.hstack([wanted, 1 - wanted]), 0)


def _by_group(rows: Array, group: Array) -> Array:
    """Each row's group's sum."""
    return jax.ops.segment_sum(rows, group, len(group))[group]
