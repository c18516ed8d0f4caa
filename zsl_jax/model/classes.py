"""A model's candidates: choosing them from a table, and what may spoil them."""

import dataclasses
import itertools
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import numpy as np

from zsl_jax.data.auditing import signature_warnings
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.legend import Legend
from zsl_jax.data.names import NOT_FOUND, as_name, class_positions, folded, positions, some
from zsl_jax.data.tables.cells import Cells
from zsl_jax.data.tables.classes import ClassTable, read_like
from zsl_jax.data.tables.wording import class_cells
from zsl_jax.errors import InputError, suggestion
from zsl_jax.world.examples import NONE


def unseen_rows(table: ClassTable) -> ClassTable:
    """The classes marked unseen."""
    assert table.seen is not None
    return rows_of(table, ~table.seen)


def rows_of(table: ClassTable, chosen: np.ndarray) -> ClassTable:
    """The classes of a mask, without their split."""
    names = tuple(itertools.compress(table.class_names, chosen))
    return ClassTable(names, table.attribute_names, table.attributes[chosen], None, table.legend)


def named(names: Collection[object], known: ClassTable, may_be_new: bool) -> ClassTable:
    """The known classes of these names. Where `may_be_new`, other names are classes as well."""
    wanted = list(dict.fromkeys(map(as_name, names)))
    if isinstance(names, Mapping) or not wanted or any(np.ndim(name) for name in names):  # type: ignore[arg-type]
        raise InputError(
            "Give the classes as a list of names, a DataFrame indexed by class, a ClassTable or a "
            "table's file."
        )
    rows = class_positions(wanted, known.class_names)
    if (new := list(itertools.compress(wanted, rows == NOT_FOUND))) and not may_be_new:
        raise InputError(
            f"The model knows no class {some(new)}.{suggestion(new[0], known.class_names)} "
            "A new class needs its attributes: give a DataFrame or a table's file."
        )
    spelled = [
        name if row == NOT_FOUND else known.class_names[row]
        for name, row in zip(wanted, rows, strict=True)
    ]
    values = np.pad(known.attributes, ((0, 1), (0, 0)), constant_values=np.nan)[rows]
    return ClassTable(tuple(spelled), known.attribute_names, values, None, known.legend)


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
    old, new = current.legend, table.legend
    forms = {name: old.forms[name] for name in kept.class_names if name in old.forms} | new.forms
    legend = Legend(new.columns or old.columns, old.texts | new.texts, forms)
    names = kept.class_names + table.class_names
    return ClassTable(names, table.attribute_names, values, None, legend)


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


def aligned(table: ClassTable, first: ClassTable) -> ClassTable:
    """The table with the attributes of `first`, and its columns read as they were there."""
    if table.legend.sources and table.legend.sources == first.legend.sources:
        return table
    has_all = NOT_FOUND not in positions(first.attribute_names, table.attribute_names)
    if table.legend.forms or (first.legend.is_typed and (table.legend.is_typed or not has_all)):
        grid: Cells = {
            number: tuple(map(str, row)) for number, row in enumerate(class_cells(table), 1)
        }
        return read_like(first, Path("The classes"), grid)
    ordered = _ordered(table, first.attribute_names)
    return dataclasses.replace(ordered, legend=Legend(first.legend.columns, table.legend.texts))


def _ordered(table: ClassTable, names: tuple[str, ...]) -> ClassTable:
    columns = positions(names, table.attribute_names)
    if missing := [name for name, at in zip(names, columns, strict=True) if at == NOT_FOUND]:
        raise InputError(f"The classes lack the attributes {some(missing)}.")
    values = np.asarray(table.attributes, np.float64)[:, columns]
    return ClassTable(table.class_names, names, values, table.seen)


def changed(table: ClassTable, known: ClassTable) -> np.ndarray:
    """Which classes of `table` are new to `known`, or have another signature there."""
    before, now = counterparts(table, known), table.attributes
    # Spreadsheets round the last digits, which float32 would drop anyway.
    same = np.isclose(now, before, rtol=1e-7, atol=0, equal_nan=True).all(axis=1)
    return ~same | (positions(table.class_names, known.class_names) == NOT_FOUND)


def are_the_same(table: ClassTable, known: ClassTable) -> bool:
    """Whether two tables have the same classes and forms, in any order."""

    def forms(each: ClassTable) -> dict[str, set[tuple[float | None, ...]]]:
        own = each.legend.forms
        return {folded(name): set(own[name].values()) for name in each.class_names if name in own}

    same_size = len(table.class_names) == len(known.class_names)
    return same_size and not changed(table, known).any() and forms(table) == forms(known)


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


def alike(table: ClassTable) -> Iterator[str]:
    """Tells of classes that their signatures hardly tell apart."""
    return signature_warnings(table.class_names, table.legend.comparable(table.attributes))


def doubts(candidates: ClassTable, trained: np.ndarray) -> Iterator[str]:
    """What may spoil predictions among these candidates, of which some are `trained` on."""
    if len(candidates.class_names) == 1:
        yield "There is one candidate, so every sample is given that class, with confidence 1."
    if trained.any() and not trained.all():
        yield "Some candidates are seen classes, which a closed world favours over the new ones."


def unused(table: ClassTable, candidates: ClassTable) -> Iterator[str]:
    """Tells of unseen classes in some data's own table that the candidates do not have so."""
    offered = unseen_rows(table)
    if set(offered.attribute_names) == set(candidates.attribute_names):
        others = changed(_ordered(offered, candidates.attribute_names), candidates)
    else:
        others = positions(offered.class_names, candidates.class_names) == NOT_FOUND
    if others.any():
        yield (
            f"The data's table has new or changed unseen classes, which are not the model's "
            f"candidates: {some(itertools.compress(offered.class_names, others))}. "
            "To use them, give that table as the classes (--classes)."
        )


def counterparts(table: ClassTable, known: ClassTable) -> np.ndarray:
    """The signatures in `known` of the table's classes; NaN for a new class."""
    padded = np.pad(known.attributes, ((0, 1), (0, 0)), constant_values=np.nan)
    return padded[positions(table.class_names, known.class_names)]
