"""The columns of a table of samples that are its features."""

import itertools
import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import scipy

from zsl_jax.data import limits
from zsl_jax.data.legend import Column
from zsl_jax.data.names import NOT_FOUND, folded, positions, some
from zsl_jax.data.samples import Samples
from zsl_jax.errors import InputError
from zsl_jax.io.tables.columns import Columns, read_each, take_known
from zsl_jax.io.tables.kinds import Overrides, is_row_number
from zsl_jax.io.tables.measurements import parse
from zsl_jax.io.tables.packing import numbered
from zsl_jax.io.tables.sheet import HEADER, Problems, Sheet
from zsl_jax.io.tables.values import NO, YES, is_number

# Text that starts with no number, a file's name, or a meter's overflow such as 9.9E37 or 1.#INF.
_NO_READING = re.compile(
    r"\D+|[a-z#].*|.*\.[a-z]{2}\w*|.*#.*|[+-]?[\d.,]+e\+?(?:[2-9]\d|[1-9]\d\d)", re.IGNORECASE
)
_LEAST_ROWS = 12  # In fewer, a sensor may rise throughout by chance.
_COUNTER = re.compile(r"time|date|counter|(?<!/)\b(?:seq\w*|nr|id|s|secs?|seconds|hours)\b")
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
    sheet.names |= sheet.header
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
    # A logger that separates by semicolons does so because it writes decimal commas.
    sign = "," if any("," in cell for own in lists.values() for cell in own) else ""
    return {
        place: (dict(zip(cells[place], values.tolist(), strict=True)), faults)
        for place, values, faults in read_each(sheet, lists, columns, "", sign)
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
    numbers = (cell for cell in cells if cell not in words and (is_number(cell) or parse(cell)))
    least = _LEAST_ROWS // 2 if 2 * len(words) > len({*cells} - {""}) else 1
    return len([*itertools.islice(numbers, least)]) == least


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
    labels = numbered(samples.listed("classes", ""))[0]
    changes = np.count_nonzero(np.diff(labels))
    in_blocks = 0 < changes < max(labels.max() + 1, len(labels) / 50)
    is_resorted = _is_resorted(labels, samples.times)
    counts = np.zeros(len(names), bool)
    for at in np.flatnonzero(is_free):
        values = features[:, at][~np.isnan(features[:, at])]
        is_suspect = bool(in_blocks or _COUNTER.search(folded(names[at])))
        counts[at] = len(values) >= _LEAST_ROWS and (
            _keeps_step(values) or (not is_resorted and _runs_on(values, is_suspect))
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


def _is_resorted(labels: np.ndarray, times: np.ndarray | None) -> bool:
    """Whether the rows were sorted by a sensor, and so not by time.

    Then the times are shuffled, or the classes mingle and yet lie at different depths.
    """
    if len(labels) < _LEAST_ROWS:
        return False
    if times is not None:
        return bool(0.25 < np.mean(np.diff(times) < 0) < 0.75)
    depths = np.linspace(-1, 1, len(labels)) * np.sqrt(3)  # Of mean 0 and variance 1.
    chi_square = np.sum(np.bincount(labels, depths) ** 2 / np.bincount(labels))
    is_layered = chi_square > scipy.special.chdtri(max(labels.max(), 1), 0.001)
    return bool(is_layered and np.mean(np.diff(labels) != 0) > 1 / 3)


def _keeps_step(values: np.ndarray) -> bool:
    """Whether most steps are equal, as the rows stand or once they are sorted."""
    for steps in (np.diff(values), np.diff(np.sort(values))):
        usual = np.median(steps[:: len(steps) // 1000 + 1])
        if usual and np.mean(np.abs(steps - usual) < 1e-3 * abs(usual)) > 0.8:
            return True
    return False


def _runs_on(values: np.ndarray, is_suspect: bool) -> bool:
    """Whether it goes one way at a steady pace. A sorted sensor's values thin out at their ends.

    Args:
        is_suspect: whether its name, or classes that come in blocks, let any pace count.
    """
    steps = np.diff(values)
    if not (np.all(steps >= 0) or np.all(steps <= 0)) or np.mean(steps != 0) <= 0.25:
        return False
    spans = np.diff(np.quantile(values, np.linspace(0, 1, 11)))
    return is_suspect or max(spans[0], spans[-1]) < 2 * np.median(spans)
