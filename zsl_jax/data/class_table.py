"""The class table: a row a class, a column an attribute."""

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from zsl_jax.data import frames
from zsl_jax.data.checks import as_attribute_matrix, as_flags, as_names
from zsl_jax.data.legend import Column, Legend
from zsl_jax.files import PathLike

_SEPARATOR = re.compile(r"(?:[,;/|&+]| (?:and|n?or) )(?![^()]*\))|^(?:not|never) ")  # Of values.


@dataclasses.dataclass(frozen=True)
class ClassTable:
    """Classes and their signatures, checked on construction.

    Attributes:
        class_names, attribute_names: distinct names.
        attributes: [classes, k] signatures, with NaN where a value is unknown. Measurements are in
            their columns' units, and categories are ones and zeros.
        seen: [classes] booleans; None for a table without a split.
        legend: which column each attribute came from.
    """

    class_names: tuple[str, ...]
    attribute_names: tuple[str, ...]
    attributes: np.ndarray
    seen: np.ndarray | None = None
    legend: Legend = dataclasses.field(default_factory=Legend, repr=False)

    def __post_init__(self) -> None:
        values, rows, columns = frames.named(
            self.attributes, self.class_names, self.attribute_names
        )
        seen = frames.joined("seen", self.seen, frames.axes(values, names=rows))
        classes, width = (values := as_attribute_matrix("attributes", values)).shape
        vars(self).update(
            class_names=as_names("class name", rows, classes, "class_"),
            attribute_names=as_names("attribute name", columns, width, "attribute_"),
            attributes=values,
            seen=None if seen is None else as_flags("seen", seen, classes, "classes"),
        )

    @classmethod
    def of(cls, dataset: Any) -> "ClassTable":
        """The classes of a `Dataset`, with its split."""
        names = dataset.class_names, dataset.attribute_names
        return cls(*names, dataset.attributes, dataset.seen, dataset.legend)

    def to_frame(self) -> Any:
        """A pandas DataFrame indexed by class, in the table's own words."""
        header, *rows = class_cells(self)
        cells = [[None if cell == "" else cell for cell in row] for row in rows]
        return frames.pandas().DataFrame(cells, columns=header).set_index("class")


def form_rows(table: ClassTable, whole: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """A signature for each form of each class, and each one's class. `whole` ones are not split."""
    if not table.legend.forms:
        return table.attributes, np.arange(len(table.attributes))
    rows, owner = [], []
    for row, (name, own) in enumerate(zip(table.class_names, table.attributes, strict=True)):
        is_whole = whole is not None and whole[row]
        forms = [own] if is_whole else list(table.legend.forms_of(name, own).values())
        rows += forms
        owner += [row] * len(forms)
    return np.array(rows), np.array(owner)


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
        if any(map(_SEPARATOR.search, present)):
            return "&".join(f"{{{name}}}" for name in present)
        return "; ".join(present or [f"not {name}" for name, value in pairs if value == 0])
    (value,) = map(float, values)
    if value != value:
        return ""
    number = int(value) if value.is_integer() else value
    return f"{number} {column.unit}" if column.unit else number


# A file, a DataFrame or a table that is read already.
Classes = ClassTable | PathLike | Any
