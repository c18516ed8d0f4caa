"""From gathered moments to a `Problem`: preprocessing is fitted and applied by algebra."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import jit
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.preprocessing import Preparation, Preprocessing, Scaling
from zsl_jax.core.problem import AttributeMoments, Problem
from zsl_jax.linalg.basics import inner, unit_length
from zsl_jax.linalg.moments import Moments, add, affine
from zsl_jax.linalg.spectrum import eigenbasis


class FeatureView(NamedTuple):
    """The costly half of a problem, which does not depend on how attributes are scaled."""

    scaling: Scaling
    basis: Array | None
    gram: Array
    class_sums: Array
    counts: Array
    energy: Array
    per_sample: AttributeMoments | None  # about `attribute_mean`, not yet scaled
    attribute_mean: Array
    class_squares: Array | None


@jit(static_argnames=("width", "preparation", "max_rank"))
def view_features(
    groups: list[Moments],
    kept: Array,
    origin: Array,
    width: int,
    preparation: Preparation,
    max_rank: int | None,
) -> FeatureView:
    """Scales and rotates the features of the kept groups, which are their first `width` columns.

    A mask picks the groups, so that the folds and the whole training set share one compilation.
    """
    moments = add(*(Moments(*(part * kept[i] for part in group)) for i, group in enumerate(groups)))
    total = moments.counts.sum()
    mean = origin + moments.sums.sum(axis=0) / total
    is_feature = jnp.arange(len(origin)) < width
    shift, scale = mean, jnp.ones_like(mean)
    if preparation.features in ("raw", "unit"):
        shift = jnp.where(is_feature, 0, mean)
    if preparation.features == "standardised":
        variance = jnp.diag(moments.gram) / total - (mean - origin) ** 2
        varies = variance > 1e-8 * variance[:width].mean()
        scale = jnp.where(is_feature & varies, jnp.sqrt(variance), 1)
    joint, sums, counts, _ = affine(moments, shift - origin, scale)
    gram, cross, class_sums = joint[:width, :width], joint[:width, width:], sums[:, :width]
    energy, basis = jnp.trace(gram), None
    if preparation.reads == "spectrum":
        gram, basis = eigenbasis(gram, class_sums, max_rank)
        cross, class_sums = inner(basis, cross), class_sums @ basis
    return FeatureView(
        Scaling(shift=shift[:width], scale=scale[:width], unit=preparation.unit_features),
        basis,
        gram,
        class_sums,
        counts,
        energy,
        AttributeMoments(cross, joint[width:, width:], sums[:, width:]) if cross.size else None,
        mean[width:],
        _squares(moments, mean - origin, scale)[:, :width] if basis is None else None,
    )


def _squares(moments: Moments, mean: Array, scale: Array) -> Array:
    """Each class's sums of squares about the mean, but zero where they are mere rounding."""
    squares = affine(moments, mean, scale).squares
    rounding = 100 * jnp.finfo(mean.dtype).eps * moments.squares.sum(axis=0) / scale**2
    return jnp.where(squares.sum(axis=0) > rounding, jnp.maximum(squares, 0), 0)


def make_problem(view: FeatureView, classes: Candidates, attributes: str) -> Problem:
    """Adds the raw signatures of all classes, of which only those with samples are read."""
    scaling, typical, classes, per_sample = _view_attributes(
        view._replace(basis=None, gram=view.energy, class_squares=None), classes, attributes
    )
    return Problem(
        preprocessing=Preprocessing(
            features=view.scaling, attributes=scaling, typical=typical, basis=view.basis
        ),
        classes=classes,
        counts=view.counts,
        class_sums=view.class_sums,
        gram=view.gram,
        energy=view.energy,
        per_sample=per_sample,
        class_squares=view.class_squares,
    )


@jit(static_argnames="kind")
def _view_attributes(
    view: FeatureView, classes: Candidates, kind: str
) -> tuple[Scaling, Array, Candidates, AttributeMoments | None]:
    valid = view.counts > 0
    known = classes.known & valid[:, None]
    typical = jnp.where(known, classes.attributes, 0).sum(0) / jnp.maximum(known.sum(0), 1)
    signatures = jnp.where(known, classes.attributes, typical)
    scaling = _fit_scaling(signatures, valid[:, None], kind, unit=view.per_sample is None)
    signatures = jnp.where(valid[:, None], scaling(signatures), 0)
    prepared = Candidates(attributes=signatures, known=known, seen=valid, valid=valid)
    if view.per_sample is None:
        return scaling, typical, prepared, None
    (cross, gram, sums), offset = view.per_sample, view.attribute_mean - scaling.shift
    per_sample = AttributeMoments(
        (cross + jnp.outer(view.class_sums.sum(axis=0), offset)) / scaling.scale,
        (gram + view.counts.sum() * jnp.outer(offset, offset)) / scaling.scale**2,
        (sums + jnp.outer(view.counts, offset)) / scaling.scale,
    )
    return scaling, typical, prepared, per_sample


def _fit_scaling(signatures: Array, valid: Array, kind: str, unit: bool) -> Scaling:
    shift, scale = jnp.zeros_like(signatures[0]), jnp.ones_like(signatures[0, 0])
    by_length = kind in ("unit", "centred")
    if by_length and unit:
        signatures = unit_length(signatures)
    elif by_length:
        scale = jnp.sqrt(jnp.mean(signatures**2, where=valid) * len(shift))
    if kind == "centred":
        shift = jnp.mean(signatures, axis=0, where=valid)
    if kind == "probability":
        lowest = jnp.min(signatures, where=valid, initial=0)
        shift, scale = shift + lowest, jnp.max(signatures, where=valid, initial=0) - lowest
    return Scaling(shift=shift, scale=jnp.where(scale > 0, scale, 1), unit=by_length and unit)
