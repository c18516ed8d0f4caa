"""Prototypes: predict each candidate's mean in a discriminant space, and score by cosine."""

from typing import ClassVar

import jax.numpy as jnp
from jax import Array

from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import add_diagonal, unit_length
from zsl_jax.methods.base import Info, Method, Params, Stage
from zsl_jax.methods.candidates import Candidates
from zsl_jax.methods.preprocessing import Preparation
from zsl_jax.methods.problem import Problem


class Prototypes(Method):
    """Regularised discriminant analysis, then kernel ridge from signatures to class means."""

    name: ClassVar[str] = "prototypes"
    stages: ClassVar[tuple[Stage, ...]] = (
        Stage(
            grid={
                "shrinkage": (0.1, 1.0, 10.0),
                "kernel_decay": (0.03, 0.3, 3.0),
                "kernel_ridge": (0.001, 0.01, 0.1),
            }
        ),
    )

    shrinkage: float = 1.0
    kernel_decay: float = 0.3
    kernel_ridge: float = 0.01

    @property
    def preparation(self) -> Preparation:
        return Preparation(attributes="raw")

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        weighted = problem.class_means * jnp.sqrt(problem.counts)[:, None]
        solved = (weighted / (problem.gram + self.shrinkage * problem.mean_eigenvalue)).T
        share, rotation = factor.eigh(weighted @ solved)
        scale = jnp.where(share > 1e-5 * share[0], (share * (1 - share)) ** -0.5, 0)
        projection = solved @ rotation * scale
        valid = problem.classes.valid[:, None]
        roots = _root(problem.classes.attributes)
        params = {"projection": projection, "centre": roots.mean(axis=0, where=valid)}
        params["anchors"] = unit_length(roots - params["centre"])
        kernel = self._kernel(params, problem.classes) * valid * valid.T
        params["coefficients"] = factor.solve_positive(
            add_diagonal(kernel, self.kernel_ridge), problem.class_means @ projection
        )
        return params, Info.of(params)

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        return self._kernel(params, candidates) @ params["coefficients"]

    def _kernel(self, params: Params, candidates: Candidates) -> Array:
        signatures = unit_length(_root(candidates.attributes) - params["centre"])
        return jnp.exp(2 * self.kernel_decay * (signatures @ params["anchors"].T - 1))


def _root(values: Array) -> Array:
    return jnp.sign(values) * jnp.sqrt(jnp.abs(values))
