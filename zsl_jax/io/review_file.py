"""The labels file that the review page saves, and how its rows find their samples again."""

import collections
import datetime
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from zsl_jax.data.names import folded, photo_id
from zsl_jax.data.samples import Samples
from zsl_jax.io.marks import boxes_of, marks_of
from zsl_jax.io.tables.matching import id_matches
from zsl_jax.io.tables.sheet import Sheet

LABELS = "labels.csv"
# docs/review.md says what they hold. A user's own columns are carried along.
COLUMNS = "id", "class", "chosen", "draw", "by", "taken_out", "among", "mark", "box", "time"
Row = dict[str, str]

_LEAST_OVERLAP = 0.5
_NUMBERS = {"draw": re.compile(r"\d*"), "among": re.compile(r"\d*")}
_NUMBERS["box"] = re.compile(r"(?:-?\d+(?:\.\d+)?(?: -?\d+(?:\.\d+)?){3})?")


def is_saved_by_page(sheet: Sheet) -> bool:
    """Whether the table has the page's columns."""
    return {"id", "class", "chosen", "mark"} <= {*map(folded, sheet.names.values())}


def saved_rows(sheet: Sheet) -> list[Row]:
    """The table's rows. One that was added by hand is as new as its file."""
    own = {folded(name): name for name in COLUMNS}
    names = {at: own.get(folded(name), name) for at, name in sheet.names.items()}
    for at, name in names.items():
        if form := _NUMBERS.get(name):
            wrong = [cell for cell in set(sheet.columns[at]) if not form.fullmatch(cell)]
            sheet.complain_of(at, dict.fromkeys(wrong, f"the page wrote no such {name}. Clear it."))
    sheet.problems.check()
    rows = [
        blank_row() | {name: sheet.columns[at][line] for at, name in names.items()}
        for line in range(len(sheet))
    ]
    changed = time_of(sheet.path)
    return [row | {"chosen": folded(row["chosen"]), "time": row["time"] or changed} for row in rows]


def blank_row() -> Row:
    """A row that says nothing."""
    return dict.fromkeys(COLUMNS, "")


def time_of(path: Path) -> str:
    """When the file was last changed, as the page writes times; "" if there is no such file."""
    if not path.is_file():
        return ""
    time = datetime.datetime.fromtimestamp(path.stat().st_mtime, datetime.UTC)
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def later_downloads(path: Path) -> list[Path]:
    """The files beside this one that were numbered, such as "labels (1).csv" or "labels 2.csv"."""
    numbered = re.compile(rf"{re.escape(path.stem)}(?: ?\(\d+\)|[ _-]\d+)+{re.escape(path.suffix)}")
    return [other for other in path.parent.glob("*") if numbered.fullmatch(other.name)]


def place(rows: Iterable[Row], samples: Samples) -> tuple[dict[int, Row], list[Row]]:
    """Each sample's newest row, by the sample's number; and the rows that are of no sample.

    A row follows its photo to another name, and its box to another place in the detector's file.
    """
    rows, ids, marks, boxes = list(rows), samples.ids, marks_of(samples), boxes_of(samples)
    photos: dict[str, dict[str, list[int]]] = collections.defaultdict(dict)
    for at, (mark, name) in enumerate(zip(marks, ids, strict=True)):
        photos[mark].setdefault(photo_id(name).strip(), []).append(at)
    unmarked = [row["id"] for row in rows if not row["mark"]]
    by_id = dict(zip(unmarked, id_matches(unmarked, [name.strip() for name in ids]), strict=True))

    def sample_of(row: Row) -> int | None:
        if not row["mark"]:
            return by_id[row["id"]][0] if len(by_id[row["id"]]) == 1 else None
        if not (copies := photos.get(row["mark"])):
            return None
        frame = copies.get(photo_id(row["id"])) or next(iter(copies.values()))
        return _animal_of(row, frame, ids, boxes)

    placed, strays = {}, {}
    for row in sorted(rows, key=lambda row: row["time"]):
        if (number := sample_of(row)) is None:
            strays[row["id"], row["mark"], row["box"]] = row
        else:
            placed[number] = row | {"id": ids[number], "mark": marks[number]}
            placed[number]["box"] = boxes[number] or row["box"]
    return placed, list(strays.values())


def _animal_of(row: Row, frame: list[int], ids: Sequence[str], boxes: list[str]) -> int | None:
    """Which of one photo's samples the row is about, if any."""
    if row["box"] and boxes[frame[0]]:
        overlap, number = max((_overlap(row["box"], boxes[each]), each) for each in frame)
        return number if overlap >= _LEAST_OVERLAP else None
    if len(frame) == 1:
        return frame[0]
    # Embedded data has forgotten its boxes. A whole frame's label fits none of several animals.
    named = (each for each in frame if not boxes[each] and ids[each] == row["id"])
    return next(named, None)


def _overlap(first: str, second: str) -> float:
    """The area that two boxes share, as a part of that which either covers."""
    (x, y, width, height), (left, top, across, down) = (
        map(float, box.split()) for box in (first, second)
    )
    shared = max(min(x + width, left + across) - max(x, left), 0)
    shared *= max(min(y + height, top + down) - max(y, top), 0)
    return 1.0 if first == second else shared / (width * height + across * down - shared or 1)
