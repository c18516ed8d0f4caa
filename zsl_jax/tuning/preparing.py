"""From gathered moments to a `Problem`: preprocessing is fitted and applied by algebra."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from zsl_jax.compiling import jit
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.column_scale import ColumnScale
from zsl_jax.core.preprocessing import Preparation, Preprocessing, Scaling
from zsl_jax.core.problem import AttributeMoments, BatchSource, Problem
from zsl_jax.errors import InputError
from zsl_jax.linalg.basics import filled_with_mean, inner, unit_length
from zsl_jax.linalg.moments import Moments, add, affine, moments_of
from zsl_jax.linalg.spectrum import eigenbasis
from zsl_jax.tuning.weighing import on_scale


def make_problem(
    preparation: Preparation, features: Array, labels: Array, attributes: Array
) -> Problem:
    """What `Method.fit` takes, from arrays that may be traced. So gradients reach them.

    Args:
        preparation: what the method asks for, `method.preparation`.
        features: [n, d] raw features, such as an encoder's outputs.
        labels: [n] rows of `attributes`. A sample with any other label, such as −1, is left out.
        attributes: [classes, k] raw signatures. A class with no samples is masked.

    Returns:
        The prepared problem, as `Folds.problem` gives it for a plain table of attributes.
    """
    shapes = np.shape(features), np.shape(labels), np.shape(attributes)
    if tuple(map(len, shapes)) != (2, 1, 2) or len(features) != len(labels):
        raise InputError(
            f"The features, labels and attributes need the shapes [n, d], [n] and [classes, k], "
            f"not {shapes}."
        )
    if preparation.phrases is not None:
        raise InputError("This method reads the attributes' names, so it needs `Folds.problem`.")
    labels = jnp.where((labels >= 0) & (labels < len(attributes)), labels, -1)
    features = jnp.where(labels[:, None] >= 0, features, 0.0)
    rows = unit_length(features) if preparation.unit_features else features
    origin = rows.mean(axis=0, where=labels[:, None] >= 0)
    moments = moments_of(rows - origin, labels, len(attributes))
    options = len(origin), preparation.features, preparation.reads == "spectrum", None
    view = view_features([moments], np.ones(1, bool), origin, *options)
    if preparation.reads == "samples":
        source = BatchSource(labels=labels, order=jnp.argsort(labels < 0), table=features)
        view = view.replace(samples=source)
    return with_classes(view, attributes, None, preparation.attributes)


@jit(static_argnames="num_unit")
def accumulate(
    moments: Moments,
    rows: Array,
    labels: Array,
    origin: Array,
    weights: Array | None,
    num_unit: int,
) -> Moments:
    """Adds the moments of rows about the origin, with their first columns at unit length."""
    samples = rows.at[:, :num_unit].set(unit_length(rows[:, :num_unit])) - origin
    return add(moments, moments_of(samples, labels, len(moments.counts), weights))


@jit(static_argnames=("width", "kind", "rotated", "max_rank"))
def view_features(
    groups: list[Moments],
    kept: Array,
    origin: Array,
    width: int,
    kind: str,
    rotated: bool,
    max_rank: int | None,
) -> Problem:
    """Scales and rotates the features of the kept groups, which are their first `width` columns.

    This is the costly half of a problem. It has no signatures yet, and per-sample attributes are
    only centred. A mask picks the groups, so that all folds share one compilation.
    """
    moments = add(*(Moments(*(part * kept[i] for part in group)) for i, group in enumerate(groups)))
    total = moments.counts.sum()
    mean = origin + moments.sums.sum(axis=0) / total
    is_feature = jnp.arange(len(origin)) < width
    shift, scale = mean, jnp.ones_like(mean)
    if kind in ("raw", "unit"):
        shift = jnp.where(is_feature, 0, mean)
    if kind == "standardised":
        variance = jnp.diag(moments.gram) / total - (mean - origin) ** 2
        varies = variance > 1e-8 * variance[:width].mean()
        scale = jnp.sqrt(jnp.where(is_feature & varies, variance, 1))
    joint, sums, counts, _ = affine(moments, shift - origin, scale)
    gram, cross, class_sums = joint[:width, :width], joint[:width, width:], sums[:, :width]
    energy, basis = jnp.trace(gram), None
    if rotated:
        gram, basis = eigenbasis(gram, class_sums, max_rank)
        cross, class_sums = inner(basis, cross), class_sums @ basis
    features = Scaling(shift=shift[:width], scale=scale[:width], unit=kind in ("unit", "centred"))
    attributes, valid = Scaling(shift=shift[width:], scale=scale[width:]), counts > 0
    per_sample = AttributeMoments(cross, joint[width:, width:], sums[:, width:])
    return Problem(
        preprocessing=Preprocessing(
            features=features, attributes=attributes, typical=mean[width:], basis=basis
        ),
        classes=Candidates(attributes=sums[:, :0], known=sums[:, :0], seen=valid, valid=valid),
        counts=counts,
        class_sums=class_sums,
        gram=gram,
        energy=energy,
        per_sample=per_sample if cross.size else None,
        class_squares=None if rotated else _squares(moments, mean - origin, scale)[:, :width],
    )


def _squares(moments: Moments, mean: Array, scale: Array) -> Array:
    """Each class's sums of squares about the mean, but zero where they are mere rounding."""
    squares = affine(moments, mean, scale).squares
    rounding = 100 * jnp.finfo(mean.dtype).eps * moments.squares.sum(axis=0) / scale**2
    return jnp.where(squares.sum(axis=0) > rounding, jnp.maximum(squares, 0), 0)


def with_classes(view: Problem, raw: Any, scale: ColumnScale | None, kind: str) -> Problem:
    """Adds the raw signatures of all classes, of which only those with samples are read."""
    dtype = view.counts.dtype
    classes = Candidates.of(raw if scale is None else on_scale(scale, raw), dtype=dtype)
    own = view.counts, view.class_sums, view.per_sample, view.preprocessing.typical
    scaling, typical, classes, per_sample = _view_attributes(classes, kind, *own)
    if scale is not None and scale.text_mean is not None:
        classes = classes.replace(text=np.nan_to_num(raw[:, scale.num_attributes :]).astype(dtype))
    preprocessing = view.preprocessing.replace(attributes=scaling, typical=typical, columns=scale)
    return view.replace(preprocessing=preprocessing, classes=classes, per_sample=per_sample)


@jit(static_argnames="kind")
def _view_attributes(
    classes: Candidates,
    kind: str,
    counts: Array,
    class_sums: Array,
    per_sample: AttributeMoments | None,
    mean: Array,
) -> tuple[Scaling, Array, Candidates, AttributeMoments | None]:
    valid = counts > 0
    known = classes.known & valid[:, None]
    signatures, typical = filled_with_mean(classes.attributes, known)
    scaling = _fit_scaling(signatures, valid[:, None], kind, unit=per_sample is None)
    signatures = jnp.where(valid[:, None], scaling(signatures), 0)
    if per_sample is not None:
        (cross, gram, sums), offset = per_sample, mean - scaling.shift
        per_sample = AttributeMoments(
            (cross + jnp.outer(class_sums.sum(axis=0), offset)) / scaling.scale,
            (gram + counts.sum() * jnp.outer(offset, offset)) / scaling.scale**2,
            (sums + jnp.outer(counts, offset)) / scaling.scale,
        )
    prepared = Candidates(attributes=signatures, known=known, seen=valid, valid=valid)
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
