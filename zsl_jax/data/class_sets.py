"""Class tables as sets of classes: taking rows, merging and comparing them."""

import itertools
from collections.abc import Sequence

import numpy as np

from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.legend import Legend
from zsl_jax.data.names import NOT_FOUND, class_positions, folded, positions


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


def blank_rows(names: Sequence[str], like: ClassTable) -> ClassTable:
    """Classes of which no attribute is known."""
    values = np.full((len(names), len(like.attribute_names)), np.nan)
    return ClassTable(tuple(names), like.attribute_names, values)


def counterparts(table: ClassTable, known: ClassTable) -> np.ndarray:
    """The signatures in `known` of the table's classes; NaN for a new class."""
    padded = np.pad(known.attributes, ((0, 1), (0, 0)), constant_values=np.nan)
    return padded[positions(table.class_names, known.class_names)]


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


def with_attributes(table: ClassTable, known: ClassTable) -> ClassTable:
    """A table's classes and words, with the attributes that `known` has for them, if any."""
    rows = class_positions(table.class_names, known.class_names)
    values = np.pad(known.attributes, ((0, 1), (0, 0)), constant_values=np.nan)[rows]
    own, spellings = known.legend.spelled_out(known.attribute_names), [*known.class_names, ""]
    pairs = zip(table.class_names, (spellings[row] for row in rows), strict=True)
    forms = {name: own.forms[spelling] for name, spelling in pairs if spelling in own.forms}
    words = [each for each in table.legend.columns if each.kind == "label"]
    traits = [each for each in own.columns if each.kind != "label"]
    legend = Legend((*traits, *words), table.legend.texts, forms)
    return ClassTable(table.class_names, known.attribute_names, values, table.seen, legend)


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
