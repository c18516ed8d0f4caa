"""Telling whether a new table is on the scale of the one that a model was fitted on."""

import warnings
from collections.abc import Iterator

import numpy as np

from zsl_jax.data.class_sets import changed, counterparts
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.names import some
from zsl_jax.errors import InputError

# Fewer values than this may be an edit or an odd class, and say nothing of a column's scale.
_ENOUGH = 3
_FAR = 4


def check_scale(table: ClassTable, known: ClassTable) -> Iterator[str]:
    """Refuses a table that is surely on another scale than `known`; yields lesser doubts."""

    def named(columns: np.ndarray) -> str:
        return some(table.attribute_names[column] for column in np.flatnonzero(columns))

    mend = "Write the values in the units that the model was fitted on, or fit it again."
    if (factors := _factors(table.attributes, counterparts(table, known))).any():
        raise InputError(
            f"The attributes {named(factors)} are rescaled: classes that the model knows have "
            f"{factors[factors != 0][0]:.3g} times their former values. {mend}"
        )
    new, old = _sizes(table.attributes[changed(table, known)]), _sizes(known.attributes)
    top = np.nan_to_num(np.fmax.reduce(old))
    if np.isnan(new).all() or not top.any():
        return
    # A rare attribute's top says little about its scale, so the other columns vouch for it.
    reach = np.maximum(top, np.median(top[top > 0]))
    count, large = (new > 0).sum(axis=0), (new > _FAR * reach).sum(axis=0)
    whole_table = large.sum() * 2 > count.sum()
    if (far := large > 0 if whole_table else (large >= _ENOUGH) & (large * 2 > count)).any():
        raise InputError(
            f"The attributes {named(far)} look rescaled: they reach "
            f"{np.nanmax(new[:, far]):.4g}, where the model's reach {top[far].max():.4g}. {mend}"
        )
    if np.nanmax(new / reach) * _FAR < np.nanmin(np.fmax.reduce(old / reach, axis=1)):
        raise InputError(
            f"The attributes look rescaled: they reach only {np.nanmax(new):.4g}, where the "
            f"model's reach {top.max():.4g}. {mend}"
        )
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Empty columns.
        low = np.minimum(np.nanquantile(old, 0.1, axis=0), top / (2 * _FAR))
    small = (count >= _ENOUGH) & (np.fmax.reduce(new) < low)
    for columns, side in ((large > 0, "above"), (small, "below")):
        if columns.any():
            yield f"Values of {named(columns)} lie far {side} the model's. Check their units."


def _sizes(values: np.ndarray) -> np.ndarray:
    """Magnitudes, with NaN for zero, which is the same on every scale."""
    return np.where(values != 0, np.abs(values), np.nan)


def _factors(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    """For each column, the factor by which nearly all its values changed; else 0."""
    both = _sizes(now) * _sizes(before) > 0
    ratios = np.ma.masked_array(now / np.where(both, before, 1), ~both)
    factors = np.ma.median(ratios, axis=0).filled(1)
    agree = (np.abs(ratios / np.where(factors, factors, 1) - 1) < 0.1).filled(False).sum(axis=0)
    rescaled = (agree >= _ENOUGH) & (agree >= 0.8 * both.sum(axis=0)) & (np.abs(factors - 1) > 0.2)
    return np.where(rescaled, factors, 0)
