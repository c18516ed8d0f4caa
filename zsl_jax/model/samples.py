"""Samples that have been read, with their ids, labels, events and faults."""

import dataclasses
import functools
import itertools
import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.data import frames
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import photo_id, some
from zsl_jax.data.rows import Matrix, Rows, is_mapped
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike
from zsl_jax.io.photos.boxes import Boxes, Found
from zsl_jax.io.tables import layout as tables
from zsl_jax.io.tables.kinds import Overrides

Events = PathLike | Iterable[object]


@dataclasses.dataclass(frozen=True)
class Samples:
    """A row a sample.

    Attributes:
        measured: the features in their own units.
        classes, events, pictures: "" or None where a sample has none.
        faults: why a sample can have no answer, or "".
        data: the dataset that they came from, if they did.
        index: that of the DataFrame that they came from.
        boxes, animals: the detector's output, if one was given, and each sample's animal in it.
        overrides: what the user says of the columns of their table, labels and events.
    """

    measured: Matrix
    scaling: FeatureScaling
    ids: Sequence[str]
    classes: Sequence[str]
    pictures: Sequence[Any]
    events: Sequence[str]
    faults: Sequence[str]
    data: Dataset | None = None
    index: Any = None
    boxes: Boxes | None = None
    animals: Sequence[Found | None] = ()
    overrides: Overrides = dataclasses.field(default_factory=lambda: Overrides(None))

    @functools.cached_property
    def features(self) -> Matrix:
        """As the model's method takes them."""
        return self.scaling(self.measured)

    def select(self, rows: np.ndarray) -> "Samples":
        """Those of these rows."""
        columns = self.ids, self.classes, self.pictures, self.events, self.faults
        chosen: Any = ([column[row] for row in rows] for column in columns)
        return Samples(Rows(self.measured, rows), self.scaling, *chosen)

    def with_events(self, events: Events | None) -> "Samples":
        """With the events of a table's file, or with one for each sample, if any are given."""
        if events is None:
            return self
        return dataclasses.replace(self, events=events_of(events, self.ids, self.overrides))

    def answered_together(self) -> list[str]:
        """Its events, but for those with several animals in a frame, which may differ in kind."""
        pairs = zip(self.events, self.ids, strict=True)
        crowded = {event for event, name in pairs if photo_id(name) != name and self.pictures[0]}
        return ["" if event in crowded else event for event in self.events]

    def sound(self) -> "Samples":
        """Without those that have a broken or missing reading, which a warning names."""
        if not any(faulty := [" reading: " in fault for fault in self.faults]):
            return self
        cause = f"broken or missing readings: {some(itertools.compress(self.ids, faulty))}."
        if all(faulty):
            raise InputError(f"All samples have {cause}")
        warn(f"Left out the samples with {cause}")
        return self.select(np.flatnonzero(~np.array(faulty)))

    def snapshot(self) -> "Samples":
        """Samples that stay as they are if a caller refills its array."""
        kept = self.measured if is_mapped(self.measured) else np.array(self.measured)
        return dataclasses.replace(self, measured=kept)


def events_of(events: Events, ids: Sequence[str], overrides: Overrides | None = None) -> list[str]:
    """Each sample's event, from a table's file or from a list with one for each."""
    if isinstance(events, str | os.PathLike):
        return tables.read_events(events, ids, overrides)
    if len(names := frames.names_in(frames.joined("events", events, [ids]))) != len(ids):
        raise InputError(f"There are {len(names)} events for {len(ids)} samples.")
    return names
