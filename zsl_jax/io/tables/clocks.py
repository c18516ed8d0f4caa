"""The columns of a table of samples that tell the time, and the order of rows that they give."""

import datetime
import functools
import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from zsl_jax.data.names import UNKNOWN, folded, quoted, some
from zsl_jax.errors import warn
from zsl_jax.io.tables.packing import numbered
from zsl_jax.io.tables.sheet import Sheet

_DAY, _EPOCH = 86400, datetime.date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = 25569  # its number for 1 January 1970
_LEAST_ROWS = 12  # In fewer, a sensor may rise throughout by chance.
_MOSTLY = 0.8
_SPANS = r"(?:[mnuμ]?s|(?:milli|micro)?sec(?:ond)?s?|min(?:ute)?s?|h|hrs?|hours?|d|days?)"
_TIME_NAME = re.compile(
    r"(?:(?:unix|local|utc|log|sample|record|event|elapsed|rel|relative|system|start|end) ?)?"
    r"(?:(?P<date>date|datum|fecha)|(?:date ?(?:and )?)?time(?: ?stamp)?|epoch|elapsed"
    rf"|(?:datum )?(?:uhr)?zeit(?:stempel)?|hora|heure|tijd)(?: (?:{_SPANS}|utc|gmt|local|\d+))*"
)
# These may also be sensors, so they must count as well.
_STEP_NAME = re.compile(
    rf"(?:ts?|(?:time ?)?step|sample|cycle|record|scan|ticks?|millis)(?: (?:{_SPANS}|no|number))?"
    r"|sec(?:ond)?s?|minutes?|hours?|days?"
)
_PARTS = "year", "month", "day", "doy", "hour", "minute", "second", "millisecond"
_SHORT = {"min": "minute", "sec": "second", "ms": "millisecond", "day of year": "doy"}
_DATE = re.compile(r"\d{1,4}([-/.])(?:\d\d?|[A-Za-z]{3})\1\d{1,4}")
_ISO = re.compile(r"\d{4}-\d\d-\d\d[ T](?!24)\d\d:\d\d(?::[0-5]\d(?:\.\d+)?)?")
_CLOCK = re.compile(
    r"T?(?<![\d:])(\d{1,3}):(\d\d)(?::(\d\d))?(?:[.,:](\d+))? ?(?:([AaPp])\.?[Mm]\.?)?"
    r" ?(?:Z|[A-Z]{2,4}[TC])?(?:([+-])(\d\d):?(\d\d)?)?"
)


class Clock(NamedTuple):
    """What a table's columns say of time.

    Attributes:
        stamps: [n] numbers, equal for rows of the same time.
        is_ordered: whether they rise with time, as they do unless the cells could not be read.
        wraps: whether they are times of day, which start again at midnight.
    """

    stamps: np.ndarray
    is_ordered: bool = True
    wraps: bool = False

    def times(self, events: np.ndarray | None) -> np.ndarray | None:
        """[n] numbers that order each event's rows. Where a clock is set back, the file does."""
        if not self.is_ordered:
            return None
        runs = np.zeros(len(self.stamps), int) if events is None else numbered(events.tolist())[0]

        def steps(order: np.ndarray) -> np.ndarray:
            """[3, events] how often the time falls, stays and rises from one row to the next."""
            counts, within = np.zeros((3, runs.max() + 1), int), np.diff(runs[order]) == 0
            signs = np.sign(np.diff(self.stamps[order])).astype(int)
            np.add.at(counts, (signs[within] + 1, runs[order][1:][within]), 1)
            return counts

        falls, _, rises = steps(runs.argsort(kind="stable"))
        is_doubtful = self.wraps | (steps(np.lexsort((self.stamps, runs)))[1] > 0)
        is_one_way = np.maximum(falls, rises) >= _MOSTLY * (falls + rises)
        follows_file = (is_doubtful & is_one_way & (falls > 0))[runs]
        in_file = np.where(rises > falls, 1, -1)[runs] * np.arange(len(runs))
        return np.where(follows_file, in_file, self.stamps).astype(np.float64)


def is_stamp(cell: str) -> bool:
    """Whether it is written as a date, a time of day, or both."""
    return bool(_DATE.fullmatch(cell) or (len(cell) < 40 and _CLOCK.search(cell)))


def take_clock(sheet: Sheet, features: Collection[str]) -> Clock | None:
    """Takes the columns that tell the time, unless a model has them as `features`."""
    given = [at for at in sheet.header if sheet.kinds.get(at) == "time"]
    kept = set(map(folded, features))
    free = [at for at, n in sheet.header.items() if at not in sheet.kinds and folded(n) not in kept]
    parts = {_SHORT.get(name := _words(sheet.header[at]), name): at for at in free}
    parted = [parts[name] for name in _PARTS if name in parts]
    sorts = {at: _sort_of(sheet, at) for at in given + free}
    has_date = "date" in sorts.values()
    parted = parted if len(parted) + has_date > 2 else []
    found = {at: sort for at, sort in sorts.items() if sort and at not in parted}
    if names := [sheet.header.pop(at) for at in sorted({*found, *parted, *given})]:
        sheet.problems.notes.append(
            f"These columns tell the time, so are not features: {some(names)}."
        )
    first = {sort: [at] for at, sort in reversed(found.items()) if any(sheet.top(at))}
    places = first.get("date", []) + parted + first.get("clock", []) + first.get("number", [])
    if not (places := given or places or first.get("step", [])):
        return None
    clocks = [_read(sheet, place) for place in places]
    stamps = clocks[0].stamps
    if len(places) > 1 and sorts[places[0]] == "date" and _are_day_numbers(stamps):
        stamps = (stamps - _SPREADSHEET_EPOCH) * _DAY
    for clock in clocks[1:]:
        if clock.wraps and not np.any(stamps % _DAY):  # A date, and then the time of day.
            stamps = stamps + clock.stamps
            continue
        major, minor = (np.unique(each, return_inverse=True)[1] for each in (stamps, clock.stamps))
        stamps = major * (minor.max() + 1) + minor
    return Clock(stamps, all(clock.is_ordered for clock in clocks), clocks[0].wraps)


def _are_day_numbers(values: np.ndarray) -> bool:
    """Whether they are dates from 1970 to 2110, as a spreadsheet counts them."""
    return bool(values.min() > _SPREADSHEET_EPOCH and values.max() < 3 * _SPREADSHEET_EPOCH)


def _words(header: str) -> str:
    """Without a unit in brackets, and without punctuation."""
    return " ".join(re.findall(r"\w+", folded(re.sub(r"[(\[].*?[)\]]", "", header))))


def _sort_of(sheet: Sheet, place: int) -> str:
    """Whether a column holds a date, a clock, a number or a step; or "" if it tells no time."""
    name, cells = sheet.header[place], [cell for cell in sheet.top(place) if cell]
    if cells and np.mean([*map(is_stamp, cells[:_LEAST_ROWS])]) > _MOSTLY:
        return "clock" if _CLOCK.fullmatch(cells[0]) else "date"
    if named := _TIME_NAME.fullmatch(_words(name)):
        return "date" if named["date"] else "number"
    try:
        values = np.array([cell.replace(",", ".") for cell in cells], float)
    except ValueError:
        return ""
    for unit in (1, 1e3, 1e6, 1e9) if len(values) >= _LEAST_ROWS else ():  # Since 1970.
        if 1e9 < values.min() / unit <= values.max() / unit < 2.2e9:
            return "date"
    if name.startswith("T") and len(name.split()[0]) < 3:  # A temperature.
        return ""
    if not (_STEP_NAME.fullmatch(_words(name)) and (numbers := sheet.numbers(place))):
        return ""
    steps = np.diff(numbers.values[~np.isnan(numbers.values)])
    steps = steps[steps != 0]
    if len(steps) < _LEAST_ROWS - 1:
        return "step" if len(steps) > 1 and np.allclose(steps, steps[0]) else ""
    return "step" if max(np.mean(steps > 0), np.mean(steps < 0)) > _MOSTLY else ""


def _read(sheet: Sheet, place: int) -> Clock:
    """A row with no time has that of the row above."""
    rows, cells = numbered(sheet.columns[place])
    is_known = np.array([cell.casefold() not in UNKNOWN for cell in cells])
    if not is_known.any():
        return Clock(rows, is_ordered=False)
    has_time = is_known[rows]
    above = np.maximum.accumulate(np.where(has_time, np.arange(len(rows)), has_time.argmax()))
    rows, cells = (is_known.cumsum() - 1)[rows[above]], np.array(cells, object)[is_known].tolist()
    try:
        return Clock(_seconds(cells)[rows], wraps=bool(_CLOCK.fullmatch(cells[0])))
    except (ValueError, OverflowError) as error:
        warn(
            f"{sheet.path}: the times in {quoted(sheet.names[place])} cannot be read ({error}), "
            "so the rows are taken to be in time order. Write them as 2026-03-01 14:30:00."
        )
        return Clock(rows, is_ordered=False)


def _seconds(cells: list[str]) -> np.ndarray:
    """Numbers stay as they are."""
    if not is_stamp(cells[0]) and re.fullmatch(r"[-+\d.,eE]+", cells[0]):
        return np.nan_to_num(np.array([cell.replace(",", ".") for cell in cells], float))
    if all(map(_ISO.fullmatch, cells)):  # NumPy reads these ten times as fast.
        return np.array(cells, "datetime64[us]").astype(np.int64) / 1e6
    dates, seconds, in_day = [], [], functools.cache(_since_midnight)
    for cell in cells:
        clock = _CLOCK.search(cell)
        dates.append(f"{cell[: clock.start()]} {cell[clock.end() :]}" if clock else cell)
        seconds.append(in_day(*clock.groups("")) if clock else 0)
    rows, distinct = numbered(dates)
    return _days([date.strip(" _,-") for date in distinct])[rows] * _DAY + np.array(seconds)


def _since_midnight(hour: str, minute: str, second: str, part: str, half: str, *zone: str) -> float:
    hours = int(hour) % 12 + 12 * (half in "Pp") if half else int(hour)
    sign, ahead, rest = zone
    minutes = 60 * hours + int(minute) - int(f"{sign}1") * (60 * int(ahead or 0) + int(rest or 0))
    return 60 * minutes + float(f"0{second}.{part}")


def _days(dates: list[str]) -> np.ndarray:
    """Days since 1970. Of the ways to read 01/02/26, that counts in which the dates are closest."""
    from dateutil import parser

    start = datetime.datetime(2000, 1, 1)  # A date may lack its year, and this one has a leap day.

    def days(date: str, dayfirst: bool, yearfirst: bool) -> int:
        found = parser.parse(date, default=start, dayfirst=dayfirst, yearfirst=yearfirst)
        return found.toordinal() - _EPOCH

    is_iso = dates[0][:4].isdecimal()
    orders = [(False, True)] if is_iso else [(False, False), (True, False), (False, True)]
    readings = [[days(date, *order) if date else 0 for date in dates] for order in orders]
    return np.array(min(readings, key=lambda each: np.log1p(np.abs(np.diff(each))).sum()))
