"""Other candidates for a model, from a later class table or a list of names."""

import contextlib
import os
from collections.abc import Collection, Mapping

import numpy as np

from zsl_jax.data.arrays import is_frame
from zsl_jax.data.class_sets import merged, with_attributes, without
from zsl_jax.data.class_table import Classes, ClassTable
from zsl_jax.data.names import NOT_FOUND, as_name, class_positions, some
from zsl_jax.data.taxa import label_positions
from zsl_jax.errors import InputError, suggestion, warn
from zsl_jax.files import PathLike, naming
from zsl_jax.io.labels import listed_classes
from zsl_jax.io.tables.classes import read_like
from zsl_jax.io.tables.frame import source_of_cells
from zsl_jax.model.scale import check_scale
from zsl_jax.model.state import State
from zsl_jax.model.table_checks import aligned, blank_columns
from zsl_jax.words.sources import Sources

Names = PathLike | Collection[object]


def choose_candidates(
    model: State, classes: Classes | None, only: Names | None
) -> tuple[ClassTable, Sources | None]:
    """The candidates that `Model.with_classes` describes, and the texts with any new ones."""
    chosen, sources = model.candidates, model.sources
    if classes is not None:
        if isinstance(classes, Collection) and not (isinstance(classes, str) or is_frame(classes)):
            table = _named(classes, model.all_classes, may_be_new=sources is not None)
            # A list of known classes has nothing to add or to edit, so it can only mean to narrow.
            narrows = not without(table, model.all_classes).class_names
        else:
            table, narrows = _read(model, classes), False
        sources = sources and sources.including(table, model.backbone, model.subject)
        chosen = table if narrows else model.judge.candidates(table, chosen)
    if only is not None:
        known = merged(model.all_classes, chosen)
        names = (
            listed_classes(only, known.class_names) if isinstance(only, str | os.PathLike) else only
        )
        chosen = _named(names, known, may_be_new=False)
    return chosen, sources


def _read(model: State, classes: Classes) -> ClassTable:
    """A table with this model's attributes. It may lack them if texts are used too."""
    uses_text, path = model.sources is not None, None
    if isinstance(classes, ClassTable):
        table = classes
    else:
        path, grid = source_of_cells(classes)
        table = read_like(model.table, path, grid, words_suffice=uses_text)
    if uses_text and not (table.attribute_names and model.table.attribute_names):
        return with_attributes(table, model.all_classes)
    table = table if path else aligned(table, model.table)
    with naming(path) if path else contextlib.nullcontext():
        warn(*check_scale(table, model.table))
    if not uses_text:
        warn(*blank_columns(table, model.table))
    return table


def _named(names: Collection[object], known: ClassTable, may_be_new: bool) -> ClassTable:
    """The known classes of these names. Where `may_be_new`, other names are classes as well."""
    wanted = list(dict.fromkeys(map(as_name, names)))
    if isinstance(names, Mapping) or not wanted or any(np.ndim(name) for name in names):  # type: ignore[arg-type]
        raise InputError(
            "Give the classes as a list of names, a DataFrame indexed by class, a ClassTable or a "
            "table's file."
        )
    rows = (class_positions if may_be_new else label_positions)(wanted, known.class_names)
    new = [name for name, row in zip(wanted, rows, strict=True) if row == NOT_FOUND]
    if new and not may_be_new:
        raise InputError(
            f"The model knows no class {some(new)}.{suggestion(new[0], known.class_names)} "
            "A new class needs its attributes: give a DataFrame or a table's file as the classes."
        )
    spelled = {
        name if row == NOT_FOUND else known.class_names[row]: row
        for name, row in zip(wanted, rows, strict=True)
    }
    values = np.pad(known.attributes, ((0, 1), (0, 0)), constant_values=np.nan)[[*spelled.values()]]
    return ClassTable(tuple(spelled), known.attribute_names, values, None, known.legend)
