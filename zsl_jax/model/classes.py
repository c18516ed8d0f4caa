"""Class tables: taking rows, merging and comparing them, and what in them may spoil answers."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from zsl_jax.data.auditing import signature_warnings
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.legend import Legend
from zsl_jax.data.names import NOT_FOUND, folded, positions, some
from zsl_jax.data.tables.cells import Cells
from zsl_jax.data.tables.classes import ClassTable, read_like
from zsl_jax.data.tables.joining import with_attributes
from zsl_jax.data.tables.wording import class_cells
from zsl_jax.errors import InputError
from zsl_jax.world.examples import NONE


def unseen_rows(table: ClassTable) -> ClassTable:
    """The classes marked unseen."""
    assert table.seen is not None
    return rows_of(table, ~table.seen)


def rows_of(table: ClassTable, chosen: np.ndarray) -> ClassTable:
    """The classes of a mask, without their split."""
    names = tuple(itertools.compress(table.class_names, chosen))
    return ClassTable(names, table.attribute_names, table.attributes[chosen], None, table.legend)


def without(table: ClassTable, others: ClassTable) -> ClassTable:
    """The classes that `others` lacks."""
    return rows_of(table, positions(table.class_names, others.class_names) == NOT_FOUND)


def merged(table: ClassTable, later: ClassTable) -> ClassTable:
    """The table with the later one's rows, which replace those of the same names in place."""
    rows = positions(later.class_names, table.class_names)
    is_new = rows == NOT_FOUND
    names = np.array(table.class_names + later.class_names, object)
    order = np.arange(len(table.class_names))
    order[rows[~is_new]] = len(order) + np.flatnonzero(~is_new)
    order = np.append(order, len(order) + np.flatnonzero(is_new))
    old, new = table.legend, later.legend
    kept = without(table, later).class_names
    forms = {name: old.forms[name] for name in kept if name in old.forms}
    forms |= {name: new.forms[name] for name in later.class_names if name in new.forms}
    legend = Legend(new.columns or old.columns, old.texts | new.texts, forms)
    values = np.concatenate([table.attributes, later.attributes])[order]
    return ClassTable(tuple(names[order]), table.attribute_names, values, None, legend)


def without_attributes(table: ClassTable) -> ClassTable:
    """Its classes, their split and their words."""
    return with_attributes(table, ClassTable((), (), np.empty((0, 0))))


def with_table(dataset: Dataset, table: ClassTable) -> Dataset:
    """The dataset with other signatures for the same classes."""
    names = {"attribute_names": table.attribute_names, "legend": table.legend}
    return dataset.replace(attributes=table.attributes, sample_attributes=None, **names)


def by_first_sample(dataset: Dataset) -> Dataset:
    """With its trained classes in the order of their first samples, and then the others by name."""
    trained = dict.fromkeys(dataset.labels[dataset.train].tolist())
    order = list(trained | dict.fromkeys(np.argsort(dataset.class_names).tolist()))
    return dataset.replace(
        labels=np.where(dataset.labels < 0, dataset.labels, np.argsort(order)[dataset.labels]),
        attributes=dataset.attributes[order],
        seen=dataset.seen[order],
        class_names=[dataset.class_names[row] for row in order],
    )


def blank_rows(names: Sequence[str], like: ClassTable) -> ClassTable:
    """Classes of which no attribute is known."""
    values = np.full((len(names), len(like.attribute_names)), np.nan)
    return ClassTable(tuple(names), like.attribute_names, values)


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


def alike(table: ClassTable) -> Iterator[str]:
    """Tells of classes that their signatures hardly tell apart."""
    return signature_warnings(table.class_names, table.legend.comparable(table.attributes))


def closed_doubts(trained: np.ndarray) -> Iterator[str]:
    """What may spoil a closed world's answers, given which candidates it was trained on."""
    if len(trained) == 1:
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
