"""What SZSC and SZSC⁻ share: residual attributes, learnt on top of LAD (Song et al. 2018)."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Info, Params, Stage
from zsl_jax.core.problem import Problem
from zsl_jax.core.scores import top
from zsl_jax.core.wrappers.wrapper import Wrapper
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import add_diagonal, inner, unit_length
from zsl_jax.linalg.dictionary import Dictionary, fit_dictionary
from zsl_jax.linalg.ridge import with_ridge
from zsl_jax.methods.szsc.codes import Design, Stacked
from zsl_jax.methods.szsc.equations import (
    RESIDUAL_RIDGE,
    decorrelation_step,
    mixed_confidence,
    residual_confidence,
    residual_step,
)
from zsl_jax.methods.szsc.lad import atom_count
from zsl_jax.struct import static

PROJECTION_RIDGE = 1e-4  # LᵀL is singular once K passes the data's rank.

MIXES = {"residual_mix": (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)}
RESIDUAL_GRID: dict = {"residual_label_weight": (0.01, 0.1, 1.0), "residual_size": (32, 64, 128)}
CONFIDENCE_STAGE = Stage(
    scoring={"similarity_ridge": (0.01, 0.1, 1.0, 10.0, 100.0), **MIXES}, metric="aurcc"
)

_State = tuple[Dictionary, Dictionary, Dictionary]


class Residual(Wrapper):
    """LAD's predictions, with a confidence that residual attributes R inform (Eq. 3-7).

    The first two criteria are min ‖X − Q_d·L − Q_r·R‖² + δ‖H − U·L − V·R‖².

    Attributes:
        residual_label_weight: δ.
        similarity_ridge: γ of Eq. 4-5, in units of the seen classes' mean squared length.
        residual_mix: λ of Eq. 7.
        residual_size: K_r, lowered to the number of features if that is less.
    """

    feature_params = ("residual_projection",)

    inner: Any  # A LAD.
    residual_label_weight: float = 0.1
    similarity_ridge: float = 1.0
    residual_mix: float = 0.5
    residual_size: int = static(default=128)

    def third_criterion(self) -> tuple[str | None, float]:
        """Its reading and its weight η; by default there is none."""
        return None, 0.0

    def refine(self, key: Array, problem: Problem, params: Params) -> tuple[Params, Info]:
        design, classes = Design.of(problem), len(problem.counts)
        (X, _, H), Q_d, U = design.columns(), params["projection"], params["label_atoms"]
        L = Stacked(features=params["code_features"], side=params["code_side"])
        code_cross = design.correlate(L)
        code_gram = L.inner(code_cross)
        code_inverse = factor.invert_positive(with_ridge(code_gram, PROJECTION_RIDGE))
        (reading, eta), delta = self.third_criterion(), self.residual_label_weight
        if reading == "printed":  # Eq. 11 stacks δ and η into a matrix, which squares them.
            delta, eta = delta**2, eta**2

        def left_over(total: Array, atoms: Array, cross: Array) -> Array:
            return total - 2 * jnp.vdot(atoms, cross) + jnp.vdot(inner(atoms, atoms), code_gram)

        visual_error = left_over(problem.energy, Q_d, code_cross.features)
        label_error = left_over(problem.num_samples, U, code_cross.side[:classes])

        def iterate(state: _State, _: None) -> tuple[_State, Array]:
            """A round of Algorithm 1."""
            Q_r, V, W = state
            pull = (W.atoms, eta) if reading == "printed" else ()
            R = residual_step(X, H, L, Q_d, U, Q_r, V, delta, *pull)
            if reading == "decorrelate":
                regression = R.inner(code_cross) @ code_inverse
                R = decorrelation_step(R, L, regression, Q_r, V, delta, eta)
            cross, overlap = design.correlate(R), code_cross.inner(R)  # XᵀR above HᵀR, and LᵀR
            gram = R.inner(cross)
            Q_r = fit_dictionary(gram, cross.features - Q_d @ overlap, Q_r.duals)  # Eq. 14
            V = fit_dictionary(gram, cross.side[:classes] - U @ overlap, V.duals)  # Eq. 16
            objective = visual_error - Q_r.gain + delta * (label_error - V.gain)
            objective += RESIDUAL_RIDGE * jnp.trace(gram)
            if reading == "printed":
                W = fit_dictionary(code_gram, overlap.T, W.duals, W.inverse)  # Eq. 18
                objective += eta * (jnp.trace(gram) - W.gain)
            if reading == "decorrelate":
                objective += eta * jnp.vdot(overlap, code_inverse @ overlap)
            return (Q_r, V, W), objective / problem.num_samples

        start = tuple(map(Dictionary.of, self.residual_start(key, problem)))
        (Q_r, *_), objective = jax.lax.scan(iterate, start, length=self.inner.iterations)  # type: ignore[arg-type]
        atoms = Q_r.atoms
        params = params | {
            "residual_projection": atoms,
            "residual_gram": inner(atoms, atoms),
            "atom_overlap": inner(Q_d, atoms),
            "projected_means": problem.class_means @ Q_d,
            "residual_means": problem.class_means @ atoms,
        }
        return params, Info.of(params, objective)

    def residual_start(self, key: Array, problem: Problem) -> tuple[Array, Array, Array]:
        """Random Q_r, V and W with unit columns. V follows the classes, whatever their order."""
        keys = jax.random.split(jax.random.fold_in(key, 1), 3)
        sizes = atom_count(self.residual_size, problem), atom_count(self.inner.latent_size, problem)
        atoms, probes = (problem.random_directions(key, sizes[0]) for key in keys[:2])
        link = jax.random.normal(keys[2], sizes, atoms.dtype)
        return atoms, unit_length(problem.class_means @ probes, axis=0), unit_length(link, axis=0)

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        inverse = factor.invert_positive(
            add_diagonal(params["residual_gram"], self.inner.code_ridge)
        )

        def residual_code(on_defined: Array, on_residual: Array) -> Array:
            explained = self.inner.latent_code(params, on_defined) @ params["atom_overlap"]
            return (on_residual - explained) @ inverse

        projected, D_o = features @ params["projection"], params["seen_attributes"]
        if self.inner.space == "attribute":
            defined = self.embed_samples(params, features)
        else:
            defined, D_o = self.inner.latent_code(params, projected), D_o @ params["latent_atoms"].T
        residual = residual_code(projected, features @ params["residual_projection"])
        R_o = residual_code(params["projected_means"], params["residual_means"])
        size, conf_d = params["seen_mask"].sum(dtype=scores.dtype), top(scores)
        conf_r = residual_confidence(defined, residual, D_o, R_o, self.similarity_ridge, size)
        mixed = mixed_confidence(conf_d, conf_r, self.residual_mix)
        return {"confidence": mixed, "defined": conf_d, "residual": conf_r}
