"""The table of samples: their split, and their features if those are columns."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zsl_jax.data import limits
from zsl_jax.data.legend import Column
from zsl_jax.data.names import folded, quoted
from zsl_jax.data.tables.columns import Columns, read_columns
from zsl_jax.data.tables.kinds import Overrides, is_row_number
from zsl_jax.data.tables.measurements import parse
from zsl_jax.data.tables.sheet import HEADER, Problems, Sheet, read_cells
from zsl_jax.data.tables.values import UNKNOWN, is_number
from zsl_jax.errors import InputError

_TRAIN = {"train": True, "training": True, "test": False, "testing": False}
_OTHER_PARTS = {"", "val", "valid", "validation", "dev", "trainval"}
_SPLIT_FLAG = re.compile(r"(?:is|in|for)? ?(?:train|test)(?:ing)? ?(?:set|image|sample)?\??")


def read_sheet(path: Path, keys: Sequence[str], problems: Problems) -> Sheet:
    """A table with a row a sample."""
    return Sheet(path, read_cells(path, keys), keys, problems)


def take_split(sheet: Sheet) -> np.ndarray | None:
    """Which samples train, if the table says."""
    if (train := sheet.split(_TRAIN, "train or test")) is not None:
        return train
    # Ignoring a misnamed split would train on test samples.
    for place, name in list(sheet.header.items()):
        words = {cell.casefold() for cell in set(sheet.columns[place])}
        names_parts = words & _TRAIN.keys() and words <= _TRAIN.keys() | _OTHER_PARTS
        if names_parts or (_SPLIT_FLAG.fullmatch(folded(name)) and len(words - {""}) in (1, 2)):
            mend = "Name it 'split', and write train or test in each row."
            sheet.complain(HEADER, place, f"{quoted(name)} holds a split. {mend}")
            del sheet.header[place]
    return None


def find_features(sheet: Sheet, overrides: Overrides) -> tuple[Columns, list[str]]:
    """The columns not yet taken that hold numbers, and the names of those that hold none."""
    names = sheet.take_rest()
    given, columns, texts = overrides.of(list(names.values())), {}, []
    for place, name in names.items():
        cells = sheet.columns[place]
        kind = given.get(name, "ignore" if is_row_number(name, cells) else None)
        if kind in ("categories", "form"):
            sheet.complain(HEADER, place, "a feature must be a number. Give each value a column.")
        elif kind is None and not any(is_number(cell) or parse(cell) for cell in set(cells)):
            texts.append(name)
        elif kind not in ("label", "ignore"):
            columns[place] = Column(name)
    if not columns:
        sheet.problems.check()
        raise InputError(
            f"{sheet.path.with_name('features.npy')}: there is no such file, and {sheet.path.name} "
            "has no columns of numbers to serve as features."
        )
    limits.check_limit(sheet.path, len(columns), limits.FEATURE_COLUMNS, "features")
    return columns, texts


def feature_values(sheet: Sheet, columns: Columns, mend: str) -> np.ndarray:
    """As `read_columns`, but no value may be unknown."""
    sheet.refuse_summary(min(sheet.columns))
    values = read_columns(sheet, columns, mend)
    gap = "the value is missing. Fill it in, or remove the sample."
    for place, has_gaps in zip(columns, np.isnan(values).any(axis=0), strict=True):
        if has_gaps:
            sheet.complain_of(
                place, {c: gap for c in sheet.columns[place] if c.casefold() in UNKNOWN}
            )
    return values
