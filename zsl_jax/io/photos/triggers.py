"""Which photos a camera took at one trigger, by their folders and the times that they record."""

import collections
import contextlib
import datetime
import itertools
from collections.abc import Sequence
from pathlib import Path

_GAP = datetime.timedelta(seconds=5)
_MOST_FRAMES = 20  # More are a time lapse.
_MOST_AT_ONCE = 5  # More with one time come from a clock that stands still.
_EXIF, _TAKEN, _SERIAL, _MAKE, _MODEL = 0x8769, 0x9003, 0xA431, 0x010F, 0x0110


def triggers(files: Sequence[Path], ids: Sequence[str]) -> list[str]:
    """For each sample, the id of its trigger's first; "" if it is alone. Files may repeat."""
    first = {file: ids[row] for row, file in reversed(list(enumerate(files)))}
    events = {file: first[file] for file, count in collections.Counter(files).items() if count > 1}
    by_camera = collections.defaultdict(list)
    for file in first:
        if taken := _taken(file):
            by_camera[file.parent, taken[0]].append((taken[1], file))
    for frames in map(sorted, by_camera.values()):
        runs = [frames[:1]]
        for before, frame in itertools.pairwise(frames):
            if frame[0] - before[0] > _GAP:
                runs.append([])
            runs[-1].append(frame)
        for times, run in (zip(*each, strict=True) for each in runs):
            if 1 < len(run) <= (_MOST_FRAMES if len(set(times)) > 1 else _MOST_AT_ONCE):
                events.update(dict.fromkeys(run, first[run[0]]))
    return [events.get(file, "") for file in files]


def _taken(file: Path) -> tuple[str, datetime.datetime] | None:
    """By which camera and when. The time of the last edit is not that, so it is not used."""
    from PIL import Image

    with contextlib.suppress(OSError, ValueError, KeyError), Image.open(file) as image:
        tags = image.getexif()
        details = tags.get_ifd(_EXIF)
        camera = str((tags.get(_MAKE), tags.get(_MODEL), details.get(_SERIAL)))
        return camera, datetime.datetime.strptime(str(details[_TAKEN])[:19], "%Y:%m:%d %H:%M:%S")
    return None
