"""Attributes back in words, as cells to save or to read again."""

from collections.abc import Iterator
from typing import Any

from zsl_jax.data.legend import Column


def class_cells(table: Any) -> Iterator[list[object]]:
    """The header, and then a row for each class or form of a `ClassTable` or a `Dataset`."""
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


def _cell(column: Column, values: list[float], form: str, texts: dict[str, str]) -> object:
    if column.kind == "form":
        return form
    if column.kind == "label":
        return texts.get(column.name, "")
    if column.kind == "categories":
        pairs = list(zip(column.values, values, strict=True))
        present = [name for name, value in pairs if value > 0]
        return "; ".join(present or [f"not {name}" for name, value in pairs if value == 0])
    (value,) = map(float, values)
    if value != value:
        return ""
    number = int(value) if value.is_integer() else value
    return f"{number} {column.unit}" if column.unit else number
