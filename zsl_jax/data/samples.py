"""The one record of samples, which every reader returns."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.data.names import UNKNOWN, as_name, folded, photo_id
from zsl_jax.data.refusals import Kind, Refusal
from zsl_jax.data.rows import Matrix, Rows, batches, is_mapped

_NO_EVENT = UNKNOWN | {"none", "(none)", "no event", "nil", "nat"}
_FEW_FEATURES = 8  # So few may well be equal by chance.


@dataclasses.dataclass(eq=False, repr=False, kw_only=True)
class Samples:
    """A row a sample. A column is None if no sample has such a thing.

    Attributes:
        features: [n, d] in their own units. Photos have none until they are embedded.
        classes: [n] names, with "" for no label.
        train: [n] which samples their source marks for training.
        pictures: [n] photos' files, or photos in memory.
        events: [n] names, with "" for a sample that is an event of its own.
        times: [n] finite numbers that put the rows of an event in time order, in any unit.
        faults: [n] a `Refusal` for each sample that can have no answer, and None for the others.
        animals: [n] the detection that each was cut round, or None.
        backbone: what made the features.
        feature_names: by which the features are joined to a model's.
        guessed_events: whether a camera's clock suggested the events, and nobody named them.
        boxed: whether the features are of detections, and not of whole frames.
        detections: the contents of the detector's file.
        index: that of the DataFrame that they came from.
    """

    columns: ClassVar[tuple[str, ...]] = (
        "classes",
        "train",
        "pictures",
        "events",
        "times",
        "faults",
        "animals",
    )

    features: Matrix
    ids: Sequence[str]
    classes: np.ndarray | None = None
    train: np.ndarray | None = None
    pictures: np.ndarray | None = None
    events: np.ndarray | None = None
    times: np.ndarray | None = None
    faults: np.ndarray | None = None
    animals: np.ndarray | None = None
    backbone: str | None = None
    feature_names: tuple[str, ...] | None = None
    guessed_events: bool = False
    boxed: bool = False
    detections: bytes | None = None
    index: Any = None

    def __len__(self) -> int:
        return len(self.ids)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return dataclasses.replace(self, **changes)

    def select(self, samples: ArrayLike) -> Self:
        """The given samples (a mask or indices). Features are not copied."""
        chosen = np.asarray(samples)
        rows = np.arange(len(self))[chosen if chosen.size else slice(0)]  # [] has type float.
        columns = {name: getattr(self, name) for name in self.columns}
        return self.replace(
            features=Rows(self.features, rows),
            ids=[self.ids[row] for row in rows],
            guessed_events=self.guessed_events,
            **{name: values[rows] for name, values in columns.items() if values is not None},
        )

    def listed(self, name: str, absent: Any = None) -> list[Any]:
        """A column as a list, with `absent` for each sample if there is no such column."""
        values = getattr(self, name)
        if values is None:
            return [absent] * len(self)
        return values.tolist() if values.ndim == 1 else list(values)

    def has_fault(self, *kinds: Kind) -> np.ndarray:
        """[n] which samples have a fault of these kinds; by default of any kind."""
        if self.faults is None:
            return np.zeros(len(self), bool)
        return np.array([bool(f) and (not kinds or f.kind in kinds) for f in self.faults], bool)

    def are_blank(self) -> np.ndarray:
        """[n] which samples are marked blank, or hold one value throughout."""
        if self.features.shape[1] <= _FEW_FEATURES:
            return self.has_fault("blank")
        blocks = [(rows == rows[:, :1]).all(axis=1) for _, rows in batches(self.features)]
        return self.has_fault("blank") | np.concatenate(blocks)

    def answered_together(self) -> list[str]:
        """The events, but for those with several animals in a frame, which may differ in kind."""
        events = self.listed("events", "")
        if self.pictures is None:
            return events
        pairs = zip(events, self.ids, strict=True)
        crowded = {event for event, name in pairs if photo_id(name) != name}
        return ["" if event in crowded else event for event in events]

    def snapshot(self) -> Self:
        """Samples that stay as they are if a caller refills its array."""
        return self if is_mapped(self.features) else self.replace(features=np.array(self.features))


def column(values: Iterable[object]) -> np.ndarray:
    """[n] objects, which NumPy must not look into."""
    return np.fromiter(values, object)


def blank_faults(is_blank: np.ndarray) -> np.ndarray | None:
    """The column of faults for samples of which some are blank photos."""
    return (
        np.where(is_blank, column([Refusal("blank")]), column([None])) if is_blank.any() else None
    )


def row_numbers(count: int) -> list[str]:
    """The ids of samples that have none."""
    return list(map(str, range(count)))


def event_column(values: Iterable[object]) -> np.ndarray:
    """Events' names, in which a word for a missing value is no name."""
    names = list(map(as_name, values))
    missing = {name for name in set(names) if folded(name) in _NO_EVENT}
    return np.array(["" if name in missing else name for name in names], str)
