"""Latent attribute dictionaries (Jiang et al. 2017): the first stage of SZSC."""

from typing import Literal

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Info, Params, Stage
from zsl_jax.core.problem import Problem
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import add_diagonal, inner, project_on_simplex, unit_length
from zsl_jax.linalg.dictionary import Dictionary, fit_dictionary
from zsl_jax.linalg.ridge import ridge_coder, with_ridge
from zsl_jax.methods.bases import ChosenScaling
from zsl_jax.methods.szsc.codes import Design, Stacked
from zsl_jax.methods.szsc.equations import latent_step
from zsl_jax.struct import static

_State = tuple[Stacked, Dictionary, Dictionary, Dictionary]


class LAD(ChosenScaling):
    """min ‖X − Q_d·L‖² + α‖L − Q_l·D‖² + β‖H − U·L‖², all atoms of length ≤ 1 (SZSC, Eq. 9).

    Attributes:
        latent_weight: α.
        label_weight: β.
        attribute_ridge: a ridge on Q_l, in units of the mean diagonal of DDᵀ, which is singular
            when attributes outnumber classes.
        code_ridge: the ridge with which a test sample is coded on Q_d.
        space: where samples meet classes: the `latent` space, the `attribute` space, or `joint`,
            the latent space beside the space of similarities to the seen classes.
        latent_size: K, lowered to the number of features if that is less.
        iterations: rounds of alternating minimisation.
        feature_scaling: see `Preparation`.
    """

    name = "lad"
    stages = (
        Stage(
            grid={
                "latent_weight": (0.01, 0.1, 1.0, 10.0),
                "label_weight": (0.001, 0.01, 0.1, 1.0),
                "attribute_ridge": (0.01, 0.1, 1.0),
                "latent_size": (128,),
            },
            scoring={
                "code_ridge": (0.001, 0.01, 0.1, 1.0, 10.0),
                "space": ("latent", "attribute", "joint"),
            },
        ),
    )
    feature_params = ("projection", "code_features")

    latent_weight: float = 0.1
    label_weight: float = 0.01
    attribute_ridge: float = 0.1
    code_ridge: float = 0.1
    space: Literal["latent", "attribute", "joint"] = static(default="latent")
    latent_size: int = static(default=128)
    iterations: int = static(default=20)
    feature_scaling: Literal["unit", "centred"] = static(default="centred")

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        design, classes = Design.of(problem), len(problem.counts)
        X, D, H = design.columns()
        attribute_gram = with_ridge(problem.attribute_moments.gram, self.attribute_ridge)
        alpha, beta = self.latent_weight, self.label_weight

        def iterate(state: _State, _: None) -> tuple[_State, Array]:
            Q_d, Q_l, U = state[1:]
            L = latent_step(X, D, H, Q_d, Q_l.atoms, U, alpha, beta)
            cross = design.correlate(L)  # XᵀL above HᵀL
            gram = L.inner(cross)
            Q_d = fit_dictionary(gram, cross.features, Q_d.duals)
            latent_cross = inner(cross.side, design.to_attributes)
            Q_l = fit_dictionary(attribute_gram, latent_cross, Q_l.duals, Q_l.inverse)
            U = fit_dictionary(gram, cross.side[:classes], U.duals)
            objective = (  # Eq. 9, from what each dictionary explains
                (problem.energy - Q_d.gain)
                + alpha * (jnp.trace(gram) - Q_l.gain)
                + beta * (problem.num_samples - U.gain)
            )
            return (L, Q_d, Q_l, U), objective / problem.num_samples

        size = atom_count(self.latent_size, problem)
        atoms = problem.random_directions(key, size)
        start = (
            X @ atoms,
            Dictionary.of(atoms),
            Dictionary.of(jnp.zeros((size, len(attribute_gram)), atoms.dtype)),
            Dictionary.of(jnp.zeros((classes, size), atoms.dtype)),
        )
        (L, Q_d, Q_l, U), objective = jax.lax.scan(iterate, start, length=self.iterations)
        projection = Q_d.atoms
        params = {
            "projection": projection,
            "atom_gram": inner(projection, projection),
            "latent_atoms": Q_l.atoms,
            "label_atoms": U.atoms,
            "code_features": L.features,
            "code_side": L.side,
            "seen_attributes": problem.classes.attributes,
            "seen_mask": problem.classes.valid,
        }
        return params, Info.of(params, objective)

    def latent_code(self, params: Params, projected: Array) -> Array:
        """l, the ridge code on Q_d of samples given as x·Q_d."""
        gram = add_diagonal(params["atom_gram"], self.code_ridge)
        return projected @ factor.invert_positive(gram)

    def embed_samples(self, params: Params, features: Array) -> Array:
        code = self.latent_code(params, features @ params["projection"])
        if self.space == "attribute":
            return code @ ridge_coder(params["latent_atoms"].T, self.code_ridge)
        if self.space == "joint":
            return _side_by_side(code, code @ params["label_atoms"].T)
        return code

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        if self.space == "attribute":
            return candidates.attributes
        code = candidates.attributes @ params["latent_atoms"].T
        if self.space == "latent":
            return code
        seen = params["seen_mask"]
        coder = ridge_coder(params["seen_attributes"], self.code_ridge, seen.sum(dtype=code.dtype))
        return _side_by_side(code, project_on_simplex(candidates.attributes @ coder, seen))


def atom_count(wanted: int, problem: Problem) -> int:
    """How many atoms rebuild the features: as many as wanted, but no more than there are features.

    More would be dependent, and leave the codes undetermined. Each round then magnifies the last
    one's rounding, until the gradient is noise.
    """
    return min(wanted, len(problem.gram))


def _side_by_side(first: Array, second: Array) -> Array:
    return jnp.concatenate([unit_length(first), unit_length(second)], axis=1)
