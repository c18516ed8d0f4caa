"""What `zsl-jax inspect` prints of a class table or a dataset."""

import itertools
import textwrap
from collections.abc import Sequence

import numpy as np
from tabulate import tabulate

from zsl_jax.data.auditing import audit, format_audit, signature_warnings
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.legend import Column, Legend
from zsl_jax.data.names import some
from zsl_jax.io.tables.measurements import unit_of

_MOST_LISTED = 40
_OVERRIDE = "To read a column in another way, add --column=NAME=KIND."


def format_table(table: ClassTable, notes: Sequence[str] = ()) -> str:
    """Its sizes, every column's reading, and what may spoil a result."""
    names, seen = table.class_names, table.seen
    split = "no split column, so those with samples will be seen"
    if seen is not None:
        split = f"{seen.sum():,} seen, {(~seen).sum():,} unseen"
    doubts = signature_warnings(names, table.legend.comparable(table.attributes))
    lines = [
        f"Classes     {len(names):,} ({split}): {some(names, 3)}",
        f"Attributes  {len(table.attribute_names):,}",
        "",
        _columns(table, most=len(table.attribute_names)),
    ]
    return "\n".join([*lines, *notes, *(f"Warning: {doubt}" for doubt in doubts)])


def format_dataset(dataset: Dataset) -> str:
    """Its columns' readings, and its audit."""
    parts = [_columns(ClassTable.of(dataset), _MOST_LISTED), format_audit(audit(dataset))]
    if dataset.feature_names:
        listed = f"Features    {some(dataset.feature_names, 100)}"
        parts.insert(1, textwrap.fill(listed, 100, subsequent_indent=" " * 12))
    return "\n\n".join(parts)


def _columns(table: ClassTable, most: int) -> str:
    """Of more than `most` columns of plain numbers, only the count is given."""
    legend = table.legend.spelled_out(table.attribute_names)
    rows = [
        (column.name, column.kind, _detail(column, table.attributes[:, span], legend))
        for column, span in legend.spans()
    ]
    others = [row for row in rows if row[1] != "number"]
    if (count := len(rows) - len(others)) > most:
        rows = [*others, (f"{count:,} columns", "number", "")]
    listed = tabulate(rows, ("Column", "read as", "holds"), "plain", disable_numparse=True)
    return f"{listed}\n{_OVERRIDE}"


def _detail(column: Column, values: np.ndarray, legend: Legend) -> str:
    if column.kind == "label":
        texts = (own[column.name] for own in legend.texts.values() if column.name in own)
        return f"text such as {some(itertools.islice(texts, 1)) or 'notes'}; not an attribute"
    if column.kind == "form":
        return some(dict.fromkeys(form for own in legend.forms.values() for form in own))
    if not values.size:
        return ""
    unknown = np.isnan(values).all(axis=1)
    blanks = f"; {unknown.sum():,} unknown" if unknown.any() else ""
    if column.kind == "categories" or unknown.all():
        return f"{some(column.values, 4)}{blanks}".removeprefix("; ")
    return f"{np.nanmin(values):g} to {np.nanmax(values):g} {unit_of(column)}".strip() + blanks
