"""Bringing a later class table into line with the first, and what in it may spoil answers."""

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from zsl_jax.data.class_sets import changed, unseen_rows
from zsl_jax.data.class_table import ClassTable, class_cells
from zsl_jax.data.legend import Legend
from zsl_jax.data.names import NOT_FOUND, positions, some
from zsl_jax.errors import InputError
from zsl_jax.io.tables.cells import Cells
from zsl_jax.io.tables.classes import read_like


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


def blank_columns(table: ClassTable, known: ClassTable) -> Iterator[str]:
    """Tells of empty columns, which the full table's marks would have made zeros."""
    blank = np.isnan(table.attributes).all(axis=0) & ~np.isnan(known.attributes).all(axis=0)
    if blank.any():
        yield (
            f"The attributes {some(itertools.compress(table.attribute_names, blank))} are blank "
            "for every class, and so unknown. Write 0 where a class lacks them."
        )


def unused_classes(table: ClassTable, candidates: ClassTable) -> Iterator[str]:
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
