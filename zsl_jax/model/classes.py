"""A model's candidates: choosing them from a table, and checking the table's scale."""

import itertools
import warnings
from collections.abc import Iterator

import numpy as np

from zsl_jax import InputError
from zsl_jax.data import ClassTable, Dataset
from zsl_jax.data.auditing import signature_warnings
from zsl_jax.data.names import NOT_FOUND, folded, positions, some
from zsl_jax.world.examples import NONE

# Fewer values than this may be an edit or an odd class, and say nothing of a column's scale.
_ENOUGH = 3
_FAR = 4


def unseen_rows(table: ClassTable) -> ClassTable:
    """The classes marked unseen."""
    assert table.seen is not None
    return rows_of(table, ~table.seen)


def rows_of(table: ClassTable, chosen: np.ndarray) -> ClassTable:
    """The classes of a mask, without their split."""
    names = tuple(itertools.compress(table.class_names, chosen))
    return ClassTable(names, table.attribute_names, table.attributes[chosen], None)


def open_candidates(table: ClassTable, current: ClassTable, kinds: np.ndarray) -> ClassTable:
    """An open world's classes after it is given a table. `kinds` are those of its `current` ones.

    Classes made from samples have no row, so they stay. So do the trained ones, unless the table
    lists some of them.
    """
    check_names(table)
    listed = positions(current.class_names, table.class_names) != NOT_FOUND
    trained = kinds == "trained"
    stays = (kinds == "taught") | (trained & ~(listed & trained).any())
    kept = rows_of(current, stays & ~listed)
    values = np.concatenate([kept.attributes, table.attributes])
    return ClassTable(kept.class_names + table.class_names, table.attribute_names, values, None)


def dropped(trained: ClassTable, chosen: ClassTable) -> Iterator[str]:
    """Tells of trained classes that an open world's new table leaves out."""
    lost = rows_of(trained, positions(trained.class_names, chosen.class_names) == NOT_FOUND)
    if lost.class_names:
        yield (
            f"The table lists some trained classes but not {some(lost.class_names, 3)}. "
            "Samples of these now count as none of the classes."
        )


def check_names(table: ClassTable) -> None:
    """Refuses a class that an open world could not tell from none of these."""
    if NONE in map(folded, table.class_names):
        raise InputError(f"In an open world {NONE} means none of the classes. Rename that class.")


def aligned(table: ClassTable, names: tuple[str, ...]) -> ClassTable:
    """The table with its attributes in the order of `names`."""
    columns = positions(names, table.attribute_names)
    if missing := [name for name, at in zip(names, columns, strict=True) if at == NOT_FOUND]:
        raise InputError(f"The classes lack the attributes {some(missing)}.")
    values = np.asarray(table.attributes, np.float64)[:, columns]
    return ClassTable(table.class_names, names, values, table.seen)


def changed(table: ClassTable, known: ClassTable) -> np.ndarray:
    """Which classes of `table` are new to `known`, or have another signature there."""
    before, now = _counterparts(table, known), table.attributes
    # Spreadsheets round the last digits, which float32 would drop anyway.
    same = np.isclose(now, before, rtol=1e-7, atol=0, equal_nan=True).all(axis=1)
    return ~same | (positions(table.class_names, known.class_names) == NOT_FOUND)


def check_scale(table: ClassTable, known: ClassTable) -> Iterator[str]:
    """Refuses a table that is surely on another scale than `known`; yields lesser doubts."""

    def named(columns: np.ndarray) -> str:
        return some(table.attribute_names[column] for column in np.flatnonzero(columns))

    mend = "Write the values in the units that the model was fitted on, or fit it again."
    if (factors := _factors(table.attributes, _counterparts(table, known))).any():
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


def blank_columns(table: ClassTable, known: ClassTable) -> Iterator[str]:
    """Tells of empty columns, which the full table's marks would have made zeros."""
    blank = np.isnan(table.attributes).all(axis=0) & ~np.isnan(known.attributes).all(axis=0)
    if blank.any():
        yield (
            f"The attributes {some(itertools.compress(table.attribute_names, blank))} are blank "
            "for every class, and so unknown. Write 0 where a class lacks them."
        )


def check_held_out(data: Dataset, known: ClassTable) -> None:
    """Refuses samples that are test samples only because their class is now marked unseen."""
    assert known.seen is not None
    names = [data.class_names[row] for row in np.unique(data.labels) if not data.seen[row]]
    rows = positions(names, known.class_names)
    if trained := list(itertools.compress(names, (rows != NOT_FOUND) & known.seen[rows])):
        raise InputError(
            f"The data marks {some(trained)} unseen, but the model was fitted on them, so these "
            "may be its training samples. Refit, or give new samples, marked as test samples of "
            "seen classes."
        )


def doubts(candidates: ClassTable, trained: np.ndarray) -> Iterator[str]:
    """What may spoil predictions among these candidates, of which some are `trained` on."""
    yield from signature_warnings(candidates.class_names, candidates.attributes)
    if len(candidates.class_names) == 1:
        yield "There is one candidate, so every sample is given that class, with confidence 1."
    if trained.any() and not trained.all():
        yield "Some candidates are seen classes, which a closed world favours over the new ones."


def unused(table: ClassTable, candidates: ClassTable) -> Iterator[str]:
    """Tells of unseen classes in some data's own table that the candidates do not have so."""
    offered = unseen_rows(table)
    if set(offered.attribute_names) == set(candidates.attribute_names):
        others = changed(aligned(offered, candidates.attribute_names), candidates)
    else:
        others = positions(offered.class_names, candidates.class_names) == NOT_FOUND
    if others.any():
        yield (
            f"The data's table has new or changed unseen classes, which are not the model's "
            f"candidates: {some(itertools.compress(offered.class_names, others))}. "
            "To use them, give that table as the classes (--classes)."
        )


def _counterparts(table: ClassTable, known: ClassTable) -> np.ndarray:
    """The signatures in `known` of the table's classes; NaN for a new class."""
    padded = np.pad(known.attributes, ((0, 1), (0, 0)), constant_values=np.nan)
    return padded[positions(table.class_names, known.class_names)]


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
