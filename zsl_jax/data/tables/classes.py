"""The class table: a row a class, a column an attribute."""

import collections
import dataclasses
import warnings
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zsl_jax.data import frames
from zsl_jax.data.checks import MAX_MAGNITUDE, as_attribute_matrix, as_flags, as_names
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.legend import Legend, mean_signature, source_of
from zsl_jax.data.names import folded, quoted
from zsl_jax.data.tables import columns as typed
from zsl_jax.data.tables.cells import Cells, read_cells
from zsl_jax.data.tables.frame import source_of_cells
from zsl_jax.data.tables.kinds import Overrides, is_row_number
from zsl_jax.data.tables.orientation import CLASS, HEADER_WORDS, class_sheet
from zsl_jax.data.tables.sheet import Problems, Sheet
from zsl_jax.data.tables.values import is_number
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.files import PathLike

_SEEN = {"seen": True, "unseen": False, "train": True, "test": False}
_LIST_TITLES = "classes", "name", "names", "species", "label", "labels", "category"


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
    def of(cls, dataset: Dataset) -> "ClassTable":
        """The classes of a dataset, with its split."""
        names = dataset.class_names, dataset.attribute_names
        return cls(*names, dataset.attributes, dataset.seen, dataset.legend)

    def to_frame(self) -> Any:
        """A pandas DataFrame indexed by class, in the table's own words."""
        from zsl_jax.data.tables.wording import class_cells  # It builds on this module.

        header, *rows = class_cells(self)
        cells = [[None if cell == "" else cell for cell in row] for row in rows]
        return frames.pandas().DataFrame(cells, columns=header).set_index("class")


# A file, a DataFrame or a table that is read already.
Classes = ClassTable | PathLike | Any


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


def read_classes(
    path: PathLike | Any,
    attribute_names: Sequence[str] | None = None,
    *,
    columns: Mapping[str, str] | None = None,
) -> ClassTable:
    """Reads a class table, with each column as docs/class-tables.md describes.

    Args:
        path: a .csv, .tsv or .xlsx file, or a DataFrame that is indexed by class.
        attribute_names: if given, the table must have exactly these attributes, as numbers and in
            any order. They come back in this one.
        columns: how to read some columns, such as {"code": "categories"}. The kinds are number,
            measurement, categories, label, form and ignore.

    Returns:
        The classes, with a signature for each.
    """
    path, grid = source_of_cells(path)
    if attribute_names is not None:
        if columns:
            raise InputError("Give attribute_names or columns, not both.")
        no_rows = np.empty((0, len(attribute_names)))
        return read_like(ClassTable((), tuple(attribute_names), no_rows), path, grid)
    problems, overrides = Problems(), Overrides(columns)
    table = gather_classes(path, problems, overrides, grid=grid)
    overrides.check_used()
    problems.check()
    return table


def gather_classes(
    path: Path,
    problems: Problems,
    overrides: Overrides,
    exact_names: bool = False,
    grid: Cells | None = None,
) -> ClassTable:
    """As `read_classes`, but only records the problems after which it can go on.

    Args:
        exact_names: whether a program wrote the names, so that case alone may tell them apart.
    """
    sheet = class_sheet(path, grid or read_cells(path, HEADER_WORDS), (), problems)
    place, seen = _class_and_split(sheet, ())
    reading = typed.read_new(sheet, overrides, sheet.columns[place])
    return _table(sheet, place, seen, reading, sheet.columns[place] if exact_names else ())


def read_like(
    first: ClassTable, path: Path, grid: Cells | None = None, *, words_suffice: bool = False
) -> ClassTable:
    """Reads a later table, from the file or from `grid`, in the way that `first` was read.

    Args:
        words_suffice: whether it may have only names and descriptions, and so no attributes.
    """
    problems, legend = Problems(), first.legend.spelled_out(first.attribute_names)
    known = [column.name for column in legend.columns if column.attribute_names]
    sheet = class_sheet(path, grid or read_cells(path, HEADER_WORDS), known, problems)
    place, seen = _class_and_split(sheet, known)
    if words_suffice and (not known or all(map(source_of, sheet.header.values()))):
        reading = typed.read_words(sheet)
    else:
        reading = typed.read_known(sheet, legend)
    table = _table(sheet, place, seen, reading, first.class_names)
    problems.check()
    for note in reading.notes:
        warnings.warn(note, ZslWarning, stacklevel=3)
    return table


def _class_and_split(sheet: Sheet, attributes: Sequence[str]) -> tuple[int, np.ndarray | None]:
    """With no class column, the first one names the classes, unless most values repeat."""
    place, split = sheet.take(*CLASS), sheet.take("split")
    if place is None:
        place = _first_column(sheet)
        if place is None or not _can_name(sheet, place, attributes):
            place = sheet.require(*CLASS)
        if len(sheet.header) == 1 and folded(title := sheet.header[place]) not in _LIST_TITLES:
            mend = "Start the list with a line that says class."
            raise InputError(f"{sheet.path}: {quoted(title)} may be a class or a header. {mend}")
        del sheet.header[place]
    return place, None if split is None else sheet.flags(split, _SEEN, "seen or unseen")


def _first_column(sheet: Sheet) -> int | None:
    """Row numbers are passed over where names follow them."""
    first, second, *_ = *sheet.header, None, None
    if first is None or second is None or any(map(is_number, sheet.columns[second])):
        return first
    return second if is_row_number(sheet.header[first], sheet.columns[first]) else first


def _can_name(sheet: Sheet, place: int, attributes: Sequence[str]) -> bool:
    name, cells = sheet.header[place], sheet.columns[place]
    may_repeat = not name or "form" in map(folded, sheet.header.values())
    is_attribute = folded(name) in map(folded, attributes)
    # A few repeats are forms or slips, and are reported as such.
    return not is_attribute and (may_repeat or 2 * len(set(cells)) >= len(cells))


def _table(
    sheet: Sheet,
    place: int,
    seen: np.ndarray | None,
    reading: typed.Reading,
    exact: Collection[str],
) -> ClassTable:
    sheet.refuse_summary(place)
    by_kind: dict[str, dict[str, list[str]]] = collections.defaultdict(dict)
    for each, column in reading.columns.items():
        by_kind[column.kind][column.name] = sheet.columns[each]
    rows = _rows_by_class(sheet, place, list(by_kind["form"].values()))
    if seen is not None:
        _check_splits(sheet, place, seen, set(exact))
    texts: dict[str, dict[str, str]] = {}
    attributes, forms = [], {}
    for name, own in rows.items():
        members = list(own.values())
        values = reading.values[members]
        attributes.append(values[0] if len(own) == 1 else mean_signature(values))
        if len(own) > 1:
            stored = (tuple(None if v != v else v for v in row) for row in values.tolist())
            forms[name] = dict(zip(own, stored, strict=True))
        for title, cells in by_kind["label"].items():
            if text := "; ".join(dict.fromkeys(cells[row] for row in members if cells[row])):
                texts.setdefault(name, {})[title] = text
    legend = Legend(tuple(reading.columns.values()), texts, forms)
    repeats = len(set(legend.attribute_names)) < len(legend.attribute_names)
    if repeats or np.any(np.abs(reading.values) > MAX_MAGNITUDE):
        sheet.problems.check()  # They name the cells, which the table's own refusal could not.
    is_plain = all(column.kind == "number" for column in legend.columns)
    return ClassTable(
        tuple(rows),
        legend.attribute_names,
        np.array(attributes),
        None if seen is None else seen[[min(own.values()) for own in rows.values()]],
        Legend() if is_plain else legend,
    )


def _rows_by_class(sheet: Sheet, place: int, forms: list[list[str]]) -> dict[str, dict[str, int]]:
    """Each class's rows, by form."""
    rows: dict[str, dict[str, int]] = {}
    first: dict[tuple[str, str], int] = {}
    for row, name in enumerate(sheet.columns[place]):
        form = " ".join(cells[row] for cells in forms).strip()
        if not name:
            sheet.complain(row, place, "the class is blank. Fill it in.")
        elif (other := first.setdefault((name, folded(form)), row)) != row:
            mend = "If these are forms of it, such as male and female, say so in a column 'form'."
            mend = "Give each row of a class its own form." if forms else mend
            where = sheet.cell(other, place)
            sheet.complain(row, place, f"the class {quoted(name)} is also in {where}. {mend}")
        rows.setdefault(name, {})[form] = row
    return rows


def _check_splits(sheet: Sheet, place: int, seen: np.ndarray, exact: set[str]) -> None:
    """Refuses a class that is both seen and unseen, also under two spellings."""
    names, first = sheet.columns[place], dict[str, int]()
    typed_in = {folded(name) for name in names if name not in exact}
    for row, name in enumerate(names):
        other = first.setdefault(folded(name) if folded(name) in typed_in else name, row)
        if seen[other] != seen[row]:
            twin = f"{quoted(names[other])} in {sheet.cell(other, place)}"
            cause = f"{quoted(name)} and {twin} look like one class, but only one is seen."
            sheet.complain(row, place, f"{cause} Remove or rename one.")
