"""Which photos a camera took at one trigger, by their folders, numbers and recorded times."""

import collections
import contextlib
import datetime
import itertools
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image

_GAP = 5  # In seconds.
_NUMBERED_GAP = 60  # Where the camera numbers its triggers, the time only tells a restart.
_MOST_FRAMES = 20  # More are a time lapse.
_MOST_AT_ONCE = 5  # More with one time come from a clock that stands still.
_LONGEST_STEP = 10  # From one file's number to the next, since frames may have been deleted.
_COUNTER = re.compile(r"(.*?)(?<!\d)(\d{1,5})(\D*)")  # More digits are a time.
_EXIF, _TAKEN, _SERIAL, _MAKE, _MODEL, _NOTE = 0x8769, 0x9003, 0xA431, 0x010F, 0x0110, 0x927C
_RECONYX = struct.Struct("<2s16x8H")  # Its mark, and words 9 to 16.
_RECONYX_MARK = b"\x01\xf1"


class _Frame(NamedTuple):
    """A photo that records its time.

    Attributes:
        series, number: its name without its counter, and that counter.
        trigger: the camera's own number for it, if there is one.
    """

    time: datetime.datetime
    series: str
    number: int
    file: Path
    camera: str
    trigger: tuple[int, int] | None


def triggers(files: Sequence[Path], ids: Sequence[str]) -> list[str]:
    """For each sample, the id of its trigger's first; "" if it is alone. Files may repeat."""
    first = {file: ids[row] for row, file in reversed(list(enumerate(files)))}
    events = {file: first[file] for file, count in collections.Counter(files).items() if count > 1}
    by_camera = collections.defaultdict(list)
    for frame in filter(None, map(_frame, first)):
        by_camera[frame.file.parent, frame.camera, frame.trigger].append(frame)
    for run in itertools.chain.from_iterable(map(_runs, by_camera.values())):
        is_running = run[0].time != run[-1].time or run[0].trigger
        if 1 < len(run) <= (_MOST_FRAMES if is_running else _MOST_AT_ONCE):
            events.update({frame.file: first[run[0].file] for frame in run})
    return [events.get(file, "") for file in files]


def _runs(frames: list[_Frame]) -> Iterator[list[_Frame]]:
    """A clock that was reset gives like times to frames whose numbers tell them apart."""
    gap = _NUMBERED_GAP if frames[0].trigger else _GAP
    by_name = sorted(frames, key=lambda frame: (frame.series, frame.number))
    ranks = {frame: rank for rank, frame in enumerate(by_name)}

    def is_soon(before: _Frame, frame: _Frame) -> bool:
        return 0 <= (frame.time - before.time).total_seconds() <= gap

    def is_next(before: _Frame, frame: _Frame) -> bool:
        is_near = frame.number - before.number <= _LONGEST_STEP
        return is_near and ranks[frame] == ranks[before] + 1 and is_soon(before, frame)

    for run in _split(sorted(frames), is_soon):
        if len({frame.series for frame in run}) == 1:
            yield from _split(sorted(run, key=ranks.__getitem__), is_next)
        else:
            yield run


def _split(frames: list[_Frame], follows: Callable[[_Frame, _Frame], bool]) -> list[list[_Frame]]:
    runs = [frames[:1]]
    for before, frame in itertools.pairwise(frames):
        if not follows(before, frame):
            runs.append([])
        runs[-1].append(frame)
    return runs


def _frame(file: Path) -> _Frame | None:
    """The time of the last edit is not when it was taken, so it is not used."""
    with contextlib.suppress(OSError, ValueError, KeyError), Image.open(file) as image:
        tags = image.getexif()
        details = tags.get_ifd(_EXIF)
        camera = str((tags.get(_MAKE), tags.get(_MODEL), details.get(_SERIAL)))
        time, trigger = _reconyx(details.get(_NOTE)) or (
            datetime.datetime.strptime(str(details[_TAKEN])[:19], "%Y:%m:%d %H:%M:%S"),
            None,
        )
        name = _COUNTER.fullmatch(file.stem)
        series, number = (f"{name[1]}/{name[3]}", int(name[2])) if name else (file.stem, 0)
        return _Frame(time, series, number, file, camera, trigger)
    return None


def _reconyx(note: object) -> tuple[datetime.datetime, tuple[int, int]] | None:
    """The time and the trigger's number, if this is a Reconyx HyperFire's maker's note."""
    if isinstance(note, bytes) and note.startswith(_RECONYX_MARK):
        with contextlib.suppress(struct.error, ValueError):
            _, high, low, second, minute, hour, month, day, year = _RECONYX.unpack_from(note)
            return datetime.datetime(year, month, day, hour, minute, second), (high, low)
    return None
