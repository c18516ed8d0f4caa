"""Attributes back in words, as cells to save or to read again."""

from collections.abc import Iterator, Sequence

import numpy as np

from zsl_jax.data.legend import Column, Legend
from zsl_jax.data.tables.classes import ClassTable


def class_cells(table: ClassTable) -> Iterator[list[object]]:
    """The header, and then a row for each class or form."""
    legend = table.legend.spelled_out(table.attribute_names)
    spans = [(column, span) for column, span in legend.spans() if column.kind != "ignore"]
    split = [] if table.seen is None else ["split"]
    yield ["class", *split, *(column.name for column, _ in spans)]
    for row, name in enumerate(table.class_names):
        split = [] if table.seen is None else ["seen" if table.seen[row] else "unseen"]
        texts = legend.texts.get(name, {})
        for form, signature in legend.forms_of(name, table.attributes[row]).items():
            values = signature.tolist()
            cells = (_cell(column, values[span], form, texts) for column, span in spans)
            yield [name, *split, *cells]


def sample_cells(legend: Legend, ids: Sequence[str], values: np.ndarray) -> Iterator[list[object]]:
    """The header, and then a row for each sample's attributes."""
    spans = [(column, span) for column, span in legend.spans() if column.attribute_names]
    yield ["id", *(column.name for column, _ in spans)]
    for name, row in zip(ids, values, strict=True):
        own = row.tolist()
        yield [name, *(_cell(column, own[span], "", {}) for column, span in spans)]


def _cell(column: Column, values: list[float], form: str, texts: dict[str, str]) -> object:
    if column.kind == "form":
        return form
    if column.kind == "label":
        return texts.get(column.name, "")
    if column.kind == "categories":
        pairs = zip(column.values, values, strict=True)
        return "; ".join(name for name, value in pairs if value > 0)
    (value,) = map(float, values)
    if value != value:
        return ""
    number = int(value) if value.is_integer() else value
    return f"{number} {column.unit}" if column.unit else number
