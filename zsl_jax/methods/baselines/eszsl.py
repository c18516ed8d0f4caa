"""An embarrassingly simple approach to zero-shot learning (Romera-Paredes and Torr 2015)."""

from typing import Literal

import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Info, Params, Stage
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Problem
from zsl_jax.core.scores import top_cosine
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import inner
from zsl_jax.methods.bases import DotProduct
from zsl_jax.struct import static

_DECADES = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)
_FORMS = {  # The second value of each is the paper's.
    "ridge_units": ("relative", "absolute"),
    "feature_scaling": ("centred", "raw"),
    "attribute_scaling": ("centred", "unit"),
}


class ESZSL(DotProduct):
    """V = (XᵀX + γI)⁻¹·XᵀHA·(AᵀA + λI)⁻¹, and the score is x·V·a.

    The confidence is the cosine of x·V and the predicted signature. Both embeddings are in the
    eigenbasis of AᵀA, where a new λ needs no fit.

    Attributes:
        feature_ridge: γ.
        attribute_ridge: λ.
        ridge_units: `relative` to each matrix's mean eigenvalue, or `absolute` as in the paper.
        feature_scaling: see `Preparation`.
        attribute_scaling: likewise.
    """

    name = "eszsl"
    stages = (Stage({"feature_ridge": _DECADES, **_FORMS}, {"attribute_ridge": _DECADES}),)

    feature_ridge: float = 1.0
    attribute_ridge: float = 1.0
    ridge_units: Literal["relative", "absolute"] = static(default="relative")
    feature_scaling: Literal["raw", "unit", "centred", "standardised"] = static(default="centred")
    attribute_scaling: Literal["raw", "unit", "centred"] = static(default="centred")

    @property
    def preparation(self) -> Preparation:
        return Preparation(self.feature_scaling, self.attribute_scaling)

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        moments, signatures = problem.attribute_moments, problem.classes.attributes
        gram, rank = inner(signatures, signatures), len(signatures)
        if problem.per_sample is not None:  # Each sample is then a class of its own.
            gram, rank = moments.gram * problem.num_classes / problem.num_samples, len(gram)
        values, vectors = factor.eigh(gram)
        values, vectors = values[:rank], vectors[:, :rank]
        spectrum = problem.gram + self._ridge(self.feature_ridge, problem.mean_eigenvalue)
        params = {
            "projection": moments.cross @ vectors / spectrum[:, None],
            "attribute_spectrum": values,
            "attribute_basis": vectors,
        }
        return params, Info.of(params)

    def embed_samples(self, params: Params, features: Array) -> Array:
        values = params["attribute_spectrum"]
        ridge = self._ridge(self.attribute_ridge, values.sum() / len(params["attribute_basis"]))
        return features @ params["projection"] / (values + ridge)

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        return candidates.attributes @ params["attribute_basis"]

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        embedded = self.embed_samples(params, features), candidates.attributes
        return {"confidence": top_cosine(scores, *(jnp.linalg.norm(e, axis=1) for e in embedded))}

    def _ridge(self, strength: float, mean_eigenvalue: Array) -> Array | float:
        return strength * mean_eigenvalue if self.ridge_units == "relative" else strength
