"""The table of samples: their ids, classes and split, and their features if those are columns."""

import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zsl_jax.data import limits
from zsl_jax.data.names import NOT_FOUND, folded, positions, quoted, some
from zsl_jax.data.tables import measurements
from zsl_jax.data.tables.cells import read_cells
from zsl_jax.data.tables.columns import named_columns
from zsl_jax.data.tables.kinds import Overrides, is_row_number
from zsl_jax.data.tables.orientation import CLASS, header_keys
from zsl_jax.data.tables.sheet import HEADER, Problems, Sheet
from zsl_jax.data.tables.values import UNKNOWN, interpret, is_number, read_values
from zsl_jax.errors import InputError, suggestion

_TRAIN = {"train": True, "training": True, "test": False, "testing": False}
_OTHER_PARTS = {"", "val", "valid", "validation", "dev", "trainval"}
_SPLIT_FLAG = re.compile(r"(?:is|in|for)? ?(?:train|test)(?:ing)? ?(?:set|image|sample)?\??")


class Features(NamedTuple):
    """A row a sample. `notes` tell of columns that were passed over."""

    values: np.ndarray
    names: tuple[str, ...] | None
    notes: tuple[str, ...] = ()


def read_sheet(path: Path, keys: Sequence[str], problems: Problems) -> Sheet:
    """A table with a row a sample."""
    return Sheet(path, read_cells(path, keys), keys, problems)


def read_measured(path: Path, names: Sequence[str], problems: Problems) -> Sheet:
    """A table of samples that should have these features, and may have nothing else."""
    keys = ("id", *CLASS, *map(folded, names))
    grid = read_cells(path, keys)
    return Sheet(path, grid, header_keys(grid, keys), problems)


def ids_of(sheet: Sheet, place: int | None) -> list[str]:
    """The id column, or else the rows' numbers from 0."""
    return list(map(str, range(len(sheet)))) if place is None else sheet.distinct(place, "id")


def take_split(sheet: Sheet) -> np.ndarray | None:
    """Which samples train, if the table says."""
    if (split := sheet.take("split")) is not None:
        return sheet.flags(split, _TRAIN, "train or test")
    # Ignoring a misnamed split would train on test samples.
    for place, name in list(sheet.header.items()):
        words = {cell.casefold() for cell in set(sheet.columns[place])}
        names_parts = words & _TRAIN.keys() and words <= _TRAIN.keys() | _OTHER_PARTS
        if names_parts or (_SPLIT_FLAG.fullmatch(folded(name)) and len(words - {""}) in (1, 2)):
            mend = "Name it 'split', and write train or test in each row."
            sheet.complain(HEADER, place, f"{quoted(name)} holds a split. {mend}")
            del sheet.header[place]
    return None


def new_features(sheet: Sheet, overrides: Overrides) -> Features:
    """The columns not yet taken that hold numbers."""
    names = named_columns(sheet)
    given, places, texts = overrides.of(list(names.values())), [], []
    for place, name in names.items():
        cells = sheet.columns[place]
        is_serial = is_row_number(name, cells)
        if given.get(name) in ("categories", "form"):
            sheet.complain(HEADER, place, "a feature must be a number. Give each value a column.")
        elif given.get(name) in ("label", "ignore") or (name not in given and is_serial):
            continue
        elif name in given or any(is_number(c) or measurements.parse(c) for c in set(cells)):
            places.append(place)
        else:
            texts.append(name)
    if not places:
        sheet.problems.check()
        raise InputError(
            f"{sheet.path.with_name('features.npy')}: there is no such file, and {sheet.path.name} "
            "has no columns of numbers to serve as features."
        )
    limits.check_limit(sheet.path, len(places), limits.FEATURE_COLUMNS, "features")
    notes = (f"These columns hold no numbers, so are not features: {some(texts)}.",)

    def mend(place: int) -> str:
        option = shlex.quote(f"--column={names[place]}=ignore")
        return f"Correct it, or if the column is no feature, add {option}."

    values = _values(sheet, places, mend)
    return Features(values, tuple(names[place] for place in places), notes if texts else ())


def known_features(sheet: Sheet, wanted: Sequence[str]) -> np.ndarray:
    """The columns of these names, in this order. Others are passed over."""
    names = {place: name for place, name in sheet.header.items() if name}
    places: dict[int, int] = {}
    for place, index in zip(names, positions(list(names.values()), wanted).tolist(), strict=True):
        if index != NOT_FOUND and places.setdefault(index, place) != place:
            sheet.complain(HEADER, place, f"{quoted(names[place])} is there twice.")
    if missing := [name for index, name in enumerate(wanted) if index not in places]:
        spare = [name for place, name in names.items() if place not in places.values()]
        near = suggestion(missing[0], spare).replace("Did you mean", "Is it")
        raise InputError(f"{sheet.path}: lacks the model's features {some(missing)}.{near}")
    return _values(sheet, [places[index] for index in range(len(wanted))], lambda _: "Correct it.")


def _values(sheet: Sheet, places: list[int], mend: Callable[[int], str]) -> np.ndarray:
    sheet.refuse_summary(min(sheet.columns))
    texts = set().union(*(sheet.columns[place] for place in places))
    values = read_values(sheet, places, interpret(texts, sheet.has_semicolons), mend)
    unknown = (text for text in texts if text.casefold() in UNKNOWN)
    gaps = dict.fromkeys(unknown, "the value is missing. Fill it in, or remove the sample.")
    for place, column in zip(places, values.T, strict=True):
        if np.isnan(column).any():
            sheet.complain_of(place, gaps)
    return values
