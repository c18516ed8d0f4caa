"""Events that the user names."""

import os
from collections.abc import Iterable
from typing import TypeVar

from zsl_jax.data import frames
from zsl_jax.data.names import NOT_FOUND, photo_id, some
from zsl_jax.data.samples import Samples, event_column
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.tables.cameras import other_cameras
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.io.tables.sheet import Problems, Sheet

Events = PathLike | Iterable[object]

S = TypeVar("S", bound=Samples)


def with_events(samples: S, events: Events | None, overrides: Overrides | None = None) -> S:
    """The samples with the events of a table's file, or with one for each, if any are given."""
    if events is None:
        return samples
    if isinstance(events, str | os.PathLike):
        names = event_column(_read_events(events, samples, overrides))
    else:
        names = event_column(frames.joined("events", events, [samples.ids]))
    if len(names) != len(samples):
        raise InputError(f"There are {len(names)} events for {len(samples)} samples.")
    return samples.replace(events=names, guessed_events=False)


def _read_events(path: PathLike, samples: Samples, overrides: Overrides | None) -> list[str]:
    """Each sample's event, or "", from a table of id and event. It may list other samples too."""
    sheet = Sheet(expanded(path), None, ("id", "event"), Problems(), overrides)
    ids = samples.ids
    pictures = dict(zip([*ids, *map(photo_id, ids)], samples.listed("pictures") * 2, strict=True))
    known = list(pictures)
    place = sheet.take("event", "event id", "eventid", "sequence", "sequence id", "trigger", "run")
    if (listed := sheet.find("id", known, rival=0.5)) is None:
        raise InputError(f"{path}: has none of the samples' ids, such as {some(ids[:1])}.")
    events = sheet.columns[sheet.require("event") if place is None else place]
    rows = sheet.join_ids(listed, known, others=True)
    sheet.problems.check()
    rows[list(other_cameras(sheet, listed, rows, known, list(pictures.values())))] = NOT_FOUND
    found = {known[row]: event for row, event in zip(rows, events, strict=True) if row != NOT_FOUND}
    if not found:
        raise InputError(f"{path}: is of another folder's photos, which only share these names.")
    return [found.get(name, found.get(photo_id(name), "")) for name in ids]
