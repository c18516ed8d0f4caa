"""What SZSC and SZSC⁻ share: residual attributes, learnt on top of LAD (Song et al. 2018)."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Info, Params, Stage
from zsl_jax.core.problem import Problem
from zsl_jax.core.wrappers.wrapper import Wrapper
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import add_diagonal, inner, unit_length
from zsl_jax.linalg.dictionary import Dictionary, fit_dictionary
from zsl_jax.linalg.ridge import ridge_coder, with_ridge
from zsl_jax.methods.szsc.codes import Design, Stacked
from zsl_jax.struct import static

# Q_rᵀQ_r + δVᵀV and LLᵀ are singular once K passes the data's rank.
RESIDUAL_RIDGE = 1e-3
PROJECTION_RIDGE = 1e-4

MIXES = {"residual_mix": (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)}
RESIDUAL_GRID: dict = {"residual_label_weight": (0.01, 0.1, 1.0), "residual_size": (128,)}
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
        residual_size: K_r.
    """

    feature_params = (
        "projection",
        "code_features",
        "residual_projection",
    )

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
        visual, labels = params["projection"], params["label_atoms"]
        code = Stacked(params["code_features"], params["code_side"])
        code_cross = design.correlate(code)
        code_gram = code.inner(code_cross)
        code_inverse = factor.invert_positive(with_ridge(code_gram, PROJECTION_RIDGE))
        (reading, eta), delta = self.third_criterion(), self.residual_label_weight
        if reading == "printed":  # Eq. 11 stacks δ and η into a matrix, which squares them.
            delta, eta = delta**2, eta**2

        def left_over(total: Array, atoms: Array, cross: Array) -> Array:
            return total - 2 * jnp.vdot(atoms, cross) + jnp.vdot(inner(atoms, atoms), code_gram)

        visual_error = left_over(problem.energy, visual, code_cross.features)
        label_error = left_over(problem.num_samples, labels, code_cross.side[:classes])

        def iterate(state: _State, _: None) -> tuple[_State, Array]:
            residual, residual_labels, link = state  # Q_r, V, W
            atoms, label_atoms = residual.atoms, delta * residual_labels.atoms
            # The right-hand side of Eq. 12 is Z·direct + L·through_code.
            direct = Stacked(atoms, design.from_labels(label_atoms))
            through_code = -inner(visual, atoms) - inner(labels, label_atoms)
            system = add_diagonal(residual.gram + delta * residual_labels.gram, RESIDUAL_RIDGE)
            if reading == "printed":
                system, through_code = add_diagonal(system, eta), through_code + eta * link.atoms.T
            inverse = factor.invert_positive(system)
            overlap = code_cross.inner(direct) + code_gram @ through_code  # Lᵀ·right-hand side
            through_code, projected = through_code @ inverse, code_inverse @ overlap
            if reading == "decorrelate":  # The part in L's span meets the stronger ridge.
                through_code += projected @ (
                    factor.invert_positive(add_diagonal(system, eta)) - inverse
                )
            weights = direct.times(inverse).plus(code.times(through_code))
            overlap = code_cross.inner(direct) @ inverse + code_gram @ through_code  # LᵀR
            cross = design.correlate(weights)
            gram = weights.inner(cross)
            residual = fit_dictionary(gram, cross.features - visual @ overlap, residual.duals)
            label_cross = cross.side[:classes] - labels @ overlap
            residual_labels = fit_dictionary(gram, label_cross, residual_labels.duals)
            objective = visual_error - residual.gain + delta * (label_error - residual_labels.gain)
            objective += RESIDUAL_RIDGE * jnp.trace(gram)
            if reading == "printed":
                link = fit_dictionary(code_gram, overlap.T, link.duals, link.inverse)
                objective += eta * (jnp.trace(gram) - link.gain)
            if reading == "decorrelate":
                objective += eta * jnp.vdot(overlap, code_inverse @ overlap)
            return (residual, residual_labels, link), objective / problem.num_samples

        start = tuple(map(Dictionary.of, self.residual_start(key, problem)))
        (residual, *_), objective = jax.lax.scan(iterate, start, length=self.inner.iterations)  # type: ignore[arg-type]
        atoms = residual.atoms
        params = params | {
            "residual_projection": atoms,  # Q_r
            "residual_gram": inner(atoms, atoms),
            "atom_overlap": inner(visual, atoms),
            "projected_means": problem.class_means @ visual,
            "residual_means": problem.class_means @ atoms,
        }
        return params, Info.of(params, objective)

    def residual_start(self, key: Array, problem: Problem) -> tuple[Array, Array, Array]:
        """Random Q_r, V and W with unit columns. V follows the classes, whatever their order."""
        keys = jax.random.split(jax.random.fold_in(key, 1), 3)
        atoms, probes = (problem.random_directions(key, self.residual_size) for key in keys[:2])
        link = jax.random.normal(keys[2], (self.residual_size, self.inner.latent_size), atoms.dtype)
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

        def similarities(codes: Array, seen_codes: Array) -> Array:
            size = params["seen_mask"].sum(dtype=codes.dtype)
            return unit_length(codes @ ridge_coder(seen_codes, self.similarity_ridge, size))

        projected = features @ params["projection"]
        if self.inner.space == "attribute":
            by_defined = similarities(
                self.embed_samples(params, features), params["seen_attributes"]
            )
        else:
            seen_codes = params["seen_attributes"] @ params["latent_atoms"].T
            by_defined = similarities(self.inner.latent_code(params, projected), seen_codes)
        by_residual = similarities(
            residual_code(projected, features @ params["residual_projection"]),
            residual_code(params["projected_means"], params["residual_means"]),
        )
        defined, residual = scores.max(axis=1), jnp.sum(by_defined * by_residual, axis=1)
        mixed = (1 - self.residual_mix) * defined + self.residual_mix * residual
        return {"confidence": mixed, "defined": defined, "residual": residual}
