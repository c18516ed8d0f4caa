"""The columns of a table of samples that are its features."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from zsl_jax.data import limits
from zsl_jax.data.legend import Column
from zsl_jax.data.names import NOT_FOUND, folded, positions, some
from zsl_jax.data.samples import Samples
from zsl_jax.errors import InputError
from zsl_jax.io.tables.columns import Columns, read_each, take_known
from zsl_jax.io.tables.kinds import Overrides, is_row_number
from zsl_jax.io.tables.measurements import parse
from zsl_jax.io.tables.sheet import HEADER, Problems, Sheet
from zsl_jax.io.tables.values import NO, YES, is_number

# Text that starts with no number, or the overflow that a meter writes as 9.9E37 or 1.#INF.
_NO_READING = re.compile(r"\D+|[a-z#].*|.*#.*|[+-]?[\d.,]+e\+?(?:[2-9]\d|[1-9]\d\d)", re.IGNORECASE)
_LEAST_ROWS = 12  # In fewer, a sensor may rise throughout by chance.
_COUNTER = re.compile(r"time|date|count|total|index|\b(?:seq\w*|no|nr|id|n|t|s|sec\w*|hours?)\b")
_UNIT = re.compile(r"\s*(?:\([^()]*\)|\[[^\[\]]*\])$")


def find_features(sheet: Sheet) -> Columns:
    """The columns not yet taken that hold numbers. Those that do not are noted."""
    columns, texts = {}, []
    for place, name in sheet.take_rest().items():
        kind = sheet.kinds.get(place)
        if kind in ("categories", "form"):
            sheet.complain(HEADER, place, "a feature must be a number. Give each value a column.")
        elif kind is None and not holds_numbers(_telling(sheet, place)):
            texts.append(name)
        elif kind in ("number", "measurement") or not (kind or _numbers_rows(sheet, place)):
            columns[place] = Column(name)
    if not columns:
        sheet.problems.check()
        raise InputError(
            f"{sheet.path.with_name('features.npy')}: there is no such file, and {sheet.path.name} "
            "has no columns of numbers to serve as features."
        )
    limits.check_limit(sheet.path, len(columns), limits.FEATURE_COLUMNS, "features")
    if texts:
        note = f"These columns hold no numbers, so are not features: {some(texts)}."
        sheet.problems.notes.append(note)
    return columns


def known_features(sheet: Sheet, names: Sequence[str]) -> Columns:
    """The columns of a model's features, in its order."""
    sheet.header = dict(zip(sheet.header, as_known(sheet.header.values(), names), strict=True))
    return take_known(sheet, list(map(Column, names)), "the model's features")


def as_known(found: Iterable[str], names: Sequence[str]) -> list[str]:
    """Without the unit in a name such as `flow (m3/h)`, if a model knows only `flow`."""
    found = list(found)
    lacked = set(map(folded, names)) - set(map(folded, found))
    return [bare if folded(bare := _UNIT.sub("", name)) in lacked else name for name in found]


def feature_values(sheet: Sheet, columns: Columns) -> np.ndarray:
    """[rows, columns], with NaN for a blank and for a logger's word for no reading.

    A column of bare numbers is read in bulk, if the careful reading agrees on some examples.
    """
    sheet.refuse_summary(min(sheet.columns))
    bulk = {place: numbers for place in columns if (numbers := sheet.numbers(place))}
    cells = {place: _telling(sheet, place) for place in columns}
    read = _meanings(sheet, cells, columns)
    doubtful = [
        place
        for place, numbers in bulk.items()
        if any(read[place][0][cell] != value for cell, value in numbers.examples.items())
    ]
    if doubtful:
        cells |= {place: set(sheet.columns[place]) for place in doubtful}
        read = _meanings(sheet, cells, columns)
    matrix = np.empty((len(sheet), len(columns)))
    for index, (place, (meaning, faults)) in enumerate(read.items()):
        sheet.complain_of(place, faults)
        if place in bulk and place not in doubtful:
            values, _, rows, odd = bulk.pop(place)
            values[rows] = [meaning[cell] for cell in odd]
        else:
            values = np.array([meaning[cell] for cell in sheet.columns[place]])
        matrix[:, index] = values
        sheet.drop(place)
    return matrix


def _meanings(
    sheet: Sheet, cells: dict[int, set[str]], columns: Columns
) -> dict[int, tuple[dict[str, float], dict[str, str]]]:
    """For each column, the value of each of these cells, and what is wrong with any."""
    words = {place: _words(own) for place, own in cells.items()}
    lists = {at: ["?" if cell in words[at] else cell for cell in cells[at]] for at in cells}
    return {
        place: (dict(zip(cells[place], values.tolist(), strict=True)), faults)
        for place, values, faults in read_each(sheet, lists, columns, "")
    }


def _telling(sheet: Sheet, place: int) -> set[str]:
    """A column's cells, but only examples of its bare numbers."""
    if numbers := sheet.numbers(place):
        return {*numbers.examples, *numbers.odd_cells}
    return set(sheet.columns[place])


def _numbers_rows(sheet: Sheet, place: int) -> bool:
    name = sheet.names[place]
    return is_row_number(name, sheet.top(place)) and is_row_number(name, sheet.columns[place])


def holds_numbers(cells: Collection[str]) -> bool:
    """Whether distinct cells are readings, among which may be a logger's words."""
    words = _words(cells)
    numbers = {cell for cell in cells if cell not in words and (is_number(cell) or parse(cell))}
    is_worded = 2 * len(words) > len({*cells} - {""}) and len(numbers) < _LEAST_ROWS // 2
    return bool(numbers) and not is_worded


def _words(cells: Iterable[str]) -> set[str]:
    """The cells that hold no reading, such as ERR or inf. A slip such as 12o holds one."""
    return {
        cell
        for cell in filter(_NO_READING.fullmatch, set(cells))
        if cell.casefold() not in YES | NO
    }


def without_counters(samples: Samples, overrides: Overrides, problems: Problems) -> Samples:
    """Without the features that count rows or time, unless the user gave their kinds."""
    names, features = samples.feature_names or (), np.asarray(samples.features)
    is_free = positions(names, list(overrides.given)) == NOT_FOUND
    classes = samples.listed("classes", "")
    changes = sum(map(str.__ne__, classes, classes[1:]))
    in_blocks = 0 < changes < max(len(set(classes)), len(classes) / 50)
    counts = np.array(
        [
            is_free[at] and _counts(features[:, at], in_blocks or bool(_COUNTER.search(folded(n))))
            for at, n in enumerate(names)
        ]
    )
    if not counts.any():
        return samples
    counters = some(name for name, drops in zip(names, counts, strict=True) if drops)
    mend = "--column=NAME=number keeps one."
    if counts.all():
        raise InputError(f"There are no features, since {counters} count rows or time. {mend}")
    problems.notes.append(f"These columns count rows or time, so are not features: {counters}.")
    kept = tuple(name for name, drops in zip(names, counts, strict=True) if not drops)
    return samples.replace(features=features[:, ~counts], feature_names=kept)


def _counts(values: np.ndarray, is_suspect: bool) -> bool:
    """Whether a column keeps one step, or goes one way at a steady pace.

    A table may also be sorted by a sensor, whose values thin out towards their ends.

    Args:
        is_suspect: whether its name, or classes that come in blocks, let any pace count.
    """
    if len(values := values[~np.isnan(values)]) < _LEAST_ROWS:
        return False
    steps, ordered = np.diff(values), np.sort(values)
    for own in (steps, np.diff(ordered)):
        usual = np.median(own[:: len(own) // 1000 + 1])
        if usual and np.mean(np.abs(own - usual) < 1e-3 * abs(usual)) > 0.8:
            return True
    if not (np.all(steps >= 0) or np.all(steps <= 0)) or np.mean(steps != 0) <= 0.25:
        return False
    spans = np.diff(np.quantile(ordered, np.linspace(0, 1, 11)))
    return is_suspect or max(spans[0], spans[-1]) < 2 * np.median(spans)
