"""Opening a table of samples, which may be long and may have a logger's lines round its header."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from zsl_jax.data import limits
from zsl_jax.data.folders import read_text
from zsl_jax.data.names import UNKNOWN, some
from zsl_jax.io.tables.cells import (
    HEADER_ROWS,
    SEPARATORS,
    Cells,
    Rows,
    SemicolonCells,
    filled,
    separator_of,
    text_rows,
)
from zsl_jax.io.tables.clocks import is_stamp
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.io.tables.sheet import Problems, Sheet, header_row, read_cells, tidy
from zsl_jax.io.tables.values import is_number

_TIMES = "time", "timestamp", "datetime"
_LOOKED_AT = 20
_NO_READING = re.compile(
    r"[+-]?inf.*|.*(?:err|bad|fail|time ?out|range|invalid|offline|calib|created|shutdown|#).*",
    re.IGNORECASE,
)


def sample_sheet(
    path: Path, keys: Sequence[str], problems: Problems, overrides: Overrides, has_readings: bool
) -> Sheet:
    """Reads a table of samples a block at a time.

    Args:
        has_readings: whether its columns are the features, which may have their units below them.
    """
    kind: type[Cells] = dict
    if path.suffix.lower() == ".xlsx":
        rows: Rows = iter(read_cells(path, keys).items())
    else:
        text = read_text(path, limits.SAMPLE_BYTES)
        has_spaces = has_readings and path.suffix.lower() not in (".csv", ".tsv")
        separator = separator_of(text, keys, SEPARATORS + " " * has_spaces)
        rows = text_rows(path, text, separator, limits.SAMPLE_CELLS, limits.SAMPLE_CELLS)
        kind = SemicolonCells if separator == ";" else dict
        del text  # The rows let go of it when they end.
    top: Cells = dict(itertools.islice(rows, 2 * HEADER_ROWS))
    if not (has_readings and top):
        return Sheet(path, kind(top), keys, problems, overrides, more=rows)
    keys, table = (*keys, *_TIMES), _without_preamble(top)
    header = header_row(path, table, keys)
    below = [number for number in table if number > header]
    headings = list(itertools.takewhile(lambda n: _is_heading(table, n), below))
    for number in headings:
        cells = some(filter(None, tidy(top[number])), 3)
        problems.notes.append(f"The row of {cells} describes the columns, and is no sample.")
    # Files that were joined end to end repeat these lines.
    skipped = [top[number] for number in top if number < header or number in headings]
    grid = kind({n: row for n, row in table.items() if n >= header and n not in headings})
    return Sheet(path, grid, keys, problems, overrides, more=rows, skipped=skipped)


def _without_preamble(top: Cells) -> Cells:
    """From the first row of names that is about as full as the table is wide."""
    width = len(top[max(top)])
    start = next((number for number, row in top.items() if width / 2 < filled(row) <= width), 0)
    if not start or any(map(is_number, tidy(top[start]))):
        return top
    return {number: row for number, row in top.items() if number >= start}


def _is_heading(table: Cells, number: int) -> bool:
    """Whether the row has words, such as units, over numbers, and nothing that a sample has."""
    later = (tidy(row) for other, row in table.items() if other > number and row != table[number])
    words, has_label, lacks_time = [], False, False
    columns = itertools.zip_longest(*itertools.islice(later, _LOOKED_AT), fillvalue="")
    for cell, cells in zip(tidy(table[number]), columns, strict=False):
        # As a unit, N is no "no", and a ratio has 1.
        if is_stamp(cell) or (is_number(cell) and cell != "1" and len(cell) > cell.isalpha()):
            return False
        if any(map(is_stamp, cells)):
            lacks_time = True
        elif cell.casefold() in UNKNOWN or cell == "1":
            continue
        elif any(is_number(each) and not each.isalpha() for each in cells):
            words.append(cell)
        else:
            has_label = has_label or cell in cells
    if all(map(_NO_READING.fullmatch, words)):
        return lacks_time and not (words or has_label)
    return lacks_time or not has_label
