"""A table with a row for each sensor and time, as historians export it, made a row a time."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zsl_jax.data import limits
from zsl_jax.data.legend import Column
from zsl_jax.data.names import NOT_FOUND, folded, positions, quoted, some
from zsl_jax.errors import InputError
from zsl_jax.io.tables.features import as_known, feature_values, holds_numbers
from zsl_jax.io.tables.packing import numbered
from zsl_jax.io.tables.sheet import Sheet, is_it

_SENSOR = re.compile(
    r"(?:sensor|tag|variable|var|channel|signal|parameter|metric|(?:data ?)?point|item|field|key"
    r"|feature|measurement|messstelle|capteur) ?(?:name|id|no\.?|number|path)?|name"
)
_VALUE = re.compile(
    r"(?:(?:sensor|tag|var|raw|measured|numeric|float|mess) ?)?"
    r"(?:value|val|reading|result|measurement|wert|valeur|valor)"
)
_QUALITY = re.compile(r".*(?:quality|status|flag).*")
_BAD = re.compile(r"bad|invalid|fail|err", re.IGNORECASE)
_MOST_COLUMNS = 20
_MOST_OTHERS = 3  # Such as a row's number and a code of quality. More make it a wide table.


class Long(NamedTuple):
    """The places of the columns that name the sensor and that hold its reading."""

    sensor: int
    value: int


def find_long(sheet: Sheet, names: Sequence[str] | None) -> Long | None:
    """Tells the long form by its headers, or by a column that holds a model's feature `names`."""
    known = set(map(folded, names or ()))
    headers = {at: folded(name) for at, name in sheet.header.items()}
    given = {kind: at for at, kind in sheet.kinds.items() if at in headers}
    if "sensor" not in given and known & {*headers.values()}:
        return None
    free = {at: name for at, name in headers.items() if at not in sheet.kinds}
    if "sensor" not in given and len(free) > _MOST_COLUMNS:
        return None
    numeric = [at for at in free if holds_numbers(set(sheet.top(at)))]
    values = [given["number"]] if "number" in given else []
    values += [at for at in numeric if _VALUE.fullmatch(free[at])]
    sensors = [given["sensor"]] if "sensor" in given else []
    others = [at for at in free if at not in values[:1]]
    texts = [at for at in others if at not in numeric]
    sensors += [at for at in texts if known & {*map(folded, as_known(sheet.top(at), names or ()))}]
    is_sure = bool(sensors)
    if not is_sure and len(numeric) > _MOST_OTHERS + 1:
        return None
    named = [at for at in others if _SENSOR.fullmatch(free[at])]
    sensors += sorted(named, key=lambda at: -len(set(sheet.columns[at])))
    if sensors and not values:
        values = [at for at in numeric if at != sensors[0] and not _QUALITY.fullmatch(free[at])]
        values = values if len(values) == 1 else []
    elif values and not sensors and len(numeric) == 1:
        sensors = sorted(texts, key=lambda at: -len(set(sheet.columns[at])))
    if is_sure and not values and "sensor" in given:
        mend = "Name the column of readings with --column=NAME=number."
        raise InputError(f"{sheet.path}: has a row for each sensor, but no column 'value'. {mend}")
    if not (sensors and values):
        return None
    is_repeated = is_sure or 1 < len(set(sheet.columns[sensors[0]])) <= len(sheet) / 2
    return Long(sensors[0], values[0]) if is_repeated else None


def widen(
    sheet: Sheet,
    long: Long,
    labels: Sequence[int],
    stamps: np.ndarray | None,
    names: Sequence[str] | None,
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Gathers the rows of each sample.

    Args:
        labels: the columns, such as the class and the event, that a sample's rows share.
        stamps: [rows] numbers, equal for rows of the same time.
        names: the sensors to give, by default all.

    Returns:
        Each sample's first row, [samples, sensors] readings, and the sensors' names.
    """
    sensor_name, value_name = (sheet.header.pop(place) for place in long)
    sheet.complain_of(long.sensor, {"": "the sensor is blank. Fill it in."})
    sensors, found = numbered(sheet.columns[long.sensor])
    readings = _readings(sheet, long.value)
    sheet.problems.check()
    if names is None:
        names = [found[at] for at in np.unique(sensors[~np.isnan(readings)])]
    columns = positions(names, as_known(found, names))
    if missing := [name for name, at in zip(names, columns, strict=True) if at == NOT_FOUND]:
        near = is_it(missing[0], found)
        raise InputError(f"{sheet.path}: lacks the model's features {some(missing)}.{near}")
    places = np.full(len(found), NOT_FOUND)
    places[columns] = np.arange(len(names))
    rows = np.flatnonzero(places[sensors] != NOT_FOUND)
    if not rows.size:
        raise InputError(f"{sheet.path}: {quoted(value_name)} holds no readings.")
    sensors, readings = places[sensors[rows]], readings[rows]
    groups = np.zeros(len(rows), np.int64)
    for place in labels:
        cells, distinct = numbered(sheet.columns[place])
        groups = _pairs(groups, numbered(list(map(folded, distinct)))[0][cells[rows]])
    samples = _samples(sheet, rows, sensors, groups, None if stamps is None else stamps[rows])
    firsts, samples = _in_order(samples)
    limits.check_limit(sheet.path, len(firsts) * len(names), limits.SAMPLE_CELLS, "readings")
    matrix = np.full((len(firsts), len(names)), np.nan)
    matrix[samples, sensors] = readings
    stored = matrix[samples, sensors]
    for row in rows[(stored != readings) & ~np.isnan(readings)].tolist():
        sensor = quoted(sheet.columns[long.sensor][row])
        sheet.complain(row, long.value, f"{sensor} has another reading at this time. Keep one.")
    sheet.problems.notes.append(
        f"Each row is one reading: {quoted(sensor_name)} names the sensor, and "
        f"{quoted(value_name)} holds its value. The rows of one time are a sample."
    )
    return rows[firsts], matrix, list(names)


def _readings(sheet: Sheet, place: int) -> np.ndarray:
    """NaN where the historian calls one bad."""
    readings = feature_values(sheet, {place: Column(sheet.names[place])})[:, 0]
    for at, name in sheet.header.items():
        if at not in sheet.kinds and _QUALITY.fullmatch(folded(name)):
            rows, words = numbered(sheet.columns[at])
            readings[np.array([bool(_BAD.match(word)) for word in words])[rows]] = np.nan
    return readings


def _samples(
    sheet: Sheet,
    rows: np.ndarray,
    sensors: np.ndarray,
    groups: np.ndarray,
    stamps: np.ndarray | None,
) -> np.ndarray:
    """[rows] numbers, equal for the readings of one sample."""
    times = groups if stamps is None else _pairs(groups, np.unique(stamps, return_inverse=True)[1])
    turns = _turns(times, sensors)
    for place, name in sheet.header.items() if turns.any() else ():
        is_free = place not in sheet.kinds and not _QUALITY.fullmatch(folded(name))
        if is_free and not holds_numbers(set(sheet.top(place))):  # It may name the machine.
            finer = _pairs(times, numbered(sheet.columns[place])[0][rows])
            if np.count_nonzero(own := _turns(finer, sensors)) < np.count_nonzero(turns) / 2:
                times, turns = finer, own
    width = sensors.max() + 1
    if turns.any():  # A clock may be coarse or set back. Then all sensors repeat a time.
        scans = _pairs(times, turns)
        sizes = np.bincount(scans)[scans]
        times = _pairs(times, np.where(sizes > width / 2, turns, 0))
        if stamps is None and np.any(sizes[turns > 0] < width):
            mend = "Add a column 'time' or 'id', which a sample's rows share."
            raise InputError(f"{sheet.path}: some sensors have more rows than others. {mend}")
    if len(rows) > width * (times.max() + 1) / 2 or stamps is None:
        return times
    # A logger that polls its sensors in turn gives each reading a time of its own.
    scans = _pairs(groups, _turns(groups, sensors))
    order = np.lexsort((scans, stamps, groups))
    is_in_turn = np.count_nonzero(np.diff(scans[order])) == scans.max()
    if is_in_turn and np.all(np.bincount(scans) == width):
        return scans
    raise InputError(
        f"{sheet.path}: the sensors were read at different times, so most times lack most "
        "readings. Export the readings at a fixed interval, as sampled or interpolated values."
    )


def _pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Numbers from 0, equal where both are."""
    both = first * (second.max() + 1) + second
    if both.max() > 4 * len(both):
        return np.unique(both, return_inverse=True)[1]
    return (np.cumsum(np.bincount(both) > 0) - 1)[both]  # With no sorting.


def _turns(groups: np.ndarray, sensors: np.ndarray) -> np.ndarray:
    """How many earlier rows of its group each row's sensor has."""
    pairs = _pairs(groups, sensors)
    sizes, turns = np.bincount(pairs), np.zeros(len(pairs), np.int64)
    if sizes.max() > 1:
        starts = np.repeat(sizes.cumsum() - sizes, sizes)
        turns[pairs.argsort(kind="stable")] = np.arange(len(pairs)) - starts
    return turns


def _in_order(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's first row, and the samples numbered again in the order of those."""
    firsts = np.full(samples.max() + 1, len(samples))
    np.minimum.at(firsts, samples, np.arange(len(samples)))
    return np.sort(firsts), firsts.argsort().argsort()[samples]
