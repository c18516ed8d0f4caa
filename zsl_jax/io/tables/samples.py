"""The table of samples: their split, and their features if those are columns."""

import re
from collections.abc import Iterable

import numpy as np

from zsl_jax.data import limits
from zsl_jax.data.legend import Column
from zsl_jax.data.names import folded, quoted, some
from zsl_jax.errors import InputError
from zsl_jax.io.tables.columns import Columns, read_columns
from zsl_jax.io.tables.kinds import is_row_number
from zsl_jax.io.tables.measurements import parse
from zsl_jax.io.tables.sheet import HEADER, Sheet
from zsl_jax.io.tables.values import NO, YES, is_number

MISSING_CODES = (-999.0, -999.9, -9999.0, -9999.9, -99999.0, -999999.0)
_TIMES = re.compile(r"(?:unix ?)?(?:date|time|date ?time|time ?stamp|epoch)(?: \(?(?:m?s|utc)\)?)?")
# Text that starts with no number, or the overflow that a meter writes as 9.9E37 or 1.#INF.
_NO_READING = re.compile(r"\D+|[a-z#].*|.*#.*|[+-]?[\d.,]+e\+?(?:[2-9]\d|[1-9]\d\d)", re.IGNORECASE)
_LEAST_ROWS = 12  # In fewer, a sensor may rise throughout by chance.
_TRAIN = {"train": True, "training": True, "test": False, "testing": False}
_OTHER_PARTS = {"", "val", "valid", "validation", "dev", "trainval"}
_SPLIT_FLAG = re.compile(r"(?:is|in|for)? ?(?:train|test)(?:ing)? ?(?:set|image|sample)?\??")


def take_split(sheet: Sheet) -> np.ndarray | None:
    """Which samples train, if the table says."""
    if (train := sheet.split(_TRAIN, "train or test")) is not None:
        return train
    # Ignoring a misnamed split would train on test samples.
    for place, name in list(sheet.header.items()):
        words = {cell.casefold() for cell in set(sheet.columns[place])}
        names_parts = words & _TRAIN.keys() and words <= _TRAIN.keys() | _OTHER_PARTS
        is_flag = _SPLIT_FLAG.fullmatch(folded(name)) and len(words - {""}) in (1, 2)
        if (names_parts or is_flag) and place not in sheet.kinds:
            mend = "Name it 'split', and write train or test in each row."
            sheet.complain(HEADER, place, f"{quoted(name)} holds a split. {mend}")
            del sheet.header[place]
    return None


def find_features(sheet: Sheet) -> Columns:
    """The columns not yet taken that hold readings. Those that do not are noted."""
    columns, texts, clocks = {}, [], []
    for place, name in sheet.take_rest().items():
        cells = sheet.columns[place]
        kind = sheet.kinds.get(place, "ignore" if is_row_number(name, cells) else None)
        if kind in ("categories", "form"):
            sheet.complain(HEADER, place, "a feature must be a number. Give each value a column.")
        elif kind is None and not _holds_numbers(set(cells)):
            texts.append(name)
        elif kind is None and (_TIMES.fullmatch(folded(name)) or _counts(cells)):
            clocks.append(name)
        elif kind in (None, "number", "measurement"):
            columns[place] = Column(name)
    if not columns:
        sheet.problems.check()
        raise InputError(
            f"{sheet.path.with_name('features.npy')}: there is no such file, and {sheet.path.name} "
            "has no columns of numbers to serve as features."
        )
    limits.check_limit(sheet.path, len(columns), limits.FEATURE_COLUMNS, "features")
    causes = {"hold no numbers": texts, "count rows or tell the time": clocks}
    notes = (f"These columns {c}, so are not features: {some(n)}." for c, n in causes.items() if n)
    sheet.problems.notes += notes
    return columns


def feature_values(sheet: Sheet, columns: Columns) -> np.ndarray:
    """As `read_columns`, with NaN for a logger's word or code for a missing reading too."""
    sheet.refuse_summary(min(sheet.columns))
    for place in columns:
        sheet.rewrite(place, dict.fromkeys(_words(sheet.columns[place]), "?"))
    values = read_columns(sheet, columns, "")
    return np.where(np.isin(values, MISSING_CODES), np.nan, values)


def _holds_numbers(cells: set[str]) -> bool:
    is_worded = 2 * len(_words(cells)) > len(cells - {""})
    return not is_worded and any(is_number(cell) or parse(cell) for cell in cells)


def _words(cells: Iterable[str]) -> set[str]:
    """The cells that hold no reading, such as ERR or inf. A slip such as 12o holds one."""
    return {
        cell
        for cell in filter(_NO_READING.fullmatch, set(cells))
        if cell.casefold() not in YES | NO
    }


def _counts(cells: list[str]) -> bool:
    """Whether the column goes only one way, keeps one step or holds times since 1970."""
    try:
        values = np.array([cell for cell in cells if cell], float)
    except ValueError:
        return False
    if len(values) < _LEAST_ROWS:
        return False
    steps, sorted_steps = np.diff(values), np.diff(np.sort(values))
    is_one_way = (np.all(steps >= 0) or np.all(steps <= 0)) and np.mean(steps != 0) > 0.25
    is_even = (np.mean((own == np.median(own)) & (own != 0)) > 0.8 for own in (steps, sorted_steps))
    is_time = (1e9 < values.min() / unit < values.max() / unit < 2.2e9 for unit in (1, 1000))
    return bool(is_one_way) or any(is_even) or any(is_time)
