"""The rows of a table of samples: their ids, classes, events, times, split and features."""

import re
from collections.abc import Sequence

import numpy as np

from zsl_jax.data.names import folded, quoted
from zsl_jax.data.rows import batches
from zsl_jax.data.samples import Samples, column, event_column, row_numbers
from zsl_jax.errors import InputError
from zsl_jax.io.tables.clocks import take_clock
from zsl_jax.io.tables.features import feature_values, find_features, known_features
from zsl_jax.io.tables.long_form import find_long, widen
from zsl_jax.io.tables.sheet import HEADER, Sheet
from zsl_jax.io.tables.vectors import are_of_vector, find_vectors, read_vectors

MISSING_CODES = (-999.0, -999.9, -9999.0, -9999.9, -99999.0, -999999.0)
_TRAIN = {"train": True, "training": True, "test": False, "testing": False}
_OTHER_PARTS = {"", "val", "valid", "validation", "dev", "trainval"}
_SPLIT_FLAG = re.compile(r"(?:is|in|for)? ?(?:train|test)(?:ing)? ?(?:set|image|sample)?\??")
_RUN = re.compile(r"(?:(?:simulation|test) ?)?(?:run|event|episode) ?(?:id|no\.?|number|name)?")

# The names of a model's features, which are empty if it has none; or None to find the features.
Wanted = Sequence[str] | None


def read_rows(sheet: Sheet, class_place: int | None, names: Wanted, has_split: bool) -> Samples:
    """Reads a table that holds its features. Afterwards the sheet has a row a sample."""
    id_place, event_place = sheet.take("id"), take_event(sheet, names)
    run_place = None if event_place is not None else _take_run(sheet, names)
    clock, features = take_clock(sheet, names or ()), None
    if names != () and (long := find_long(sheet, names)):
        if id_place is not None and len(set(sheet.columns[id_place])) == len(sheet):
            id_place = None  # It numbers the readings.
        shared = [at for at in (id_place, class_place, event_place, run_place) if at is not None]
        rows, features, names = widen(sheet, long, shared, clock and clock.stamps, names)
        sheet.keep(rows)
        clock = clock and clock._replace(stamps=clock.stamps[rows])
    samples = described(sheet, id_place, class_place, event_place, has_split)
    if run_place is not None:
        samples = samples.replace(events=_runs(sheet.columns[run_place], samples.classes))
    if features is None:
        features, names = _features(sheet, names)
    for _, block in batches(features):
        block[np.isin(block, MISSING_CODES)] = np.nan
    return samples.replace(
        features=features,
        feature_names=tuple(names) if names else None,
        times=clock and clock.times(samples.events),
    )


def events_and_times(
    sheet: Sheet, classes: np.ndarray | None, names: Sequence[str]
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Reads only those, of samples whose features and classes are known already."""
    events = None
    if (place := take_event(sheet, names)) is not None:
        events = event_column(sheet.columns[place])
    elif (place := _take_run(sheet, names)) is not None:
        events = _runs(sheet.columns[place], classes)
    clock = take_clock(sheet, names)
    return events, clock and clock.times(events)


def described(
    sheet: Sheet,
    id_place: int | None,
    class_place: int | None,
    event_place: int | None,
    has_split: bool,
) -> Samples:
    """The samples as these columns describe them, with no features yet."""
    if id_place is not None:
        sheet.distinct(id_place, "id")
    return Samples(
        features=np.empty((len(sheet), 0)),
        ids=row_numbers(len(sheet)) if id_place is None else sheet.columns[id_place],
        classes=None if class_place is None else column(sheet.columns[class_place]),
        events=None if event_place is None else event_column(sheet.columns[event_place]),
        train=take_split(sheet) if has_split else None,
    )


def take_event(sheet: Sheet, names: Wanted) -> int | None:
    """The column of events, unless a model has a feature of that name."""
    return None if "event" in map(folded, names or ()) else sheet.take("event")


def _take_run(sheet: Sheet, names: Wanted) -> int | None:
    features = set(map(folded, names or ()))
    for place, name in sheet.header.items():
        if (
            place not in sheet.kinds
            and folded(name) not in features
            and _RUN.fullmatch(folded(name))
        ):
            cells = set(map(folded, sheet.columns[place]))
            if not (
                folded(name) == "run" and cells <= {"", "0", "1", "true", "false"}
            ):  # A motor's.
                return sheet.merge((place,), "event")
    return None


def _runs(cells: list[str], classes: np.ndarray | None) -> np.ndarray:
    """Where each class numbers its own runs, the class is part of a run's name."""
    runs = event_column(cells)
    if classes is None:
        return runs
    pairs = list(zip(classes.tolist(), runs.tolist(), strict=True))
    if len({(folded(name), run) for name, run in set(pairs)}) == len(set(runs)):
        return runs
    return event_column(f"{folded(name)}/{run}" if run else "" for name, run in pairs)


def _features(sheet: Sheet, names: Wanted) -> tuple[np.ndarray, Sequence[str]]:
    headers = set(map(folded, sheet.header.values()))
    is_wide = bool(names and headers.intersection(map(folded, names)))
    if not is_wide and (not names or are_of_vector(names)) and (found := find_vectors(sheet)):
        features, own = read_vectors(sheet, *found)
        return features, own if names is None else names if len(names) == len(own) else ()
    if names == ():
        raise InputError(
            f"{sheet.path}: the model's features have no names, so it cannot read them from a "
            "table's columns. Give them as a .npy file, or fit on data whose samples.csv holds "
            "them as columns."
        )
    columns = find_features(sheet) if names is None else known_features(sheet, names)
    return feature_values(sheet, columns), names or [each.name for each in columns.values()]


def take_split(sheet: Sheet) -> np.ndarray | None:
    """Which samples train, if the table says."""
    if (train := sheet.split(_TRAIN, "train or test")) is not None:
        return train
    # Ignoring a misnamed split would train on test samples.
    parts = _TRAIN.keys() | _OTHER_PARTS
    for place, name in list(sheet.header.items()):
        is_flag = _SPLIT_FLAG.fullmatch(folded(name))
        if place in sheet.kinds or not (is_flag or {*map(folded, sheet.top(place))} <= parts):
            continue
        words = {cell.casefold() for cell in set(sheet.columns[place])}
        if (words & _TRAIN.keys() and words <= parts) or (is_flag and len(words - {""}) in (1, 2)):
            mend = "Name it 'split', and write train or test in each row."
            sheet.complain(HEADER, place, f"{quoted(name)} holds a split. {mend}")
            del sheet.header[place]
    return None
