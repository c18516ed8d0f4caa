"""What updates have taught a world, sample by sample, so that any lesson can be taken back."""

import collections
import dataclasses
import itertools
from typing import NamedTuple, Self

import numpy as np

from zsl_jax.data.names import some
from zsl_jax.world.examples import sample_hashes

_SHOWN_GROUPS = 10


class StrangerGroup(NamedTuple):
    """Like samples of the inbox that seem to be of no listed class."""

    cluster: int  # at the last height
    size: int
    description: str


@dataclasses.dataclass(frozen=True)
class Inbox:
    """The unlabelled samples that a world has adapted to.

    Attributes:
        lesson: its number among the lessons.
        features: [n, d] as the world takes them, of one sample for each event.
        clusters: [3, n] each sample's cluster at three heights, the finest first.
        stranger_shift: added to a stranger's log-odds, to suit their share in the inbox.
        groups: of strangers, the largest first.
        drift: sentences on how the inbox differs from what was expected.
    """

    lesson: int
    features: np.ndarray
    clusters: np.ndarray
    stranger_shift: float = 0.0
    groups: tuple[StrangerGroup, ...] = ()
    drift: tuple[str, ...] = ()

    @property
    def named_groups(self) -> dict[str, StrangerGroup]:
        """The groups by the names that users see."""
        return {f"group {number}": group for number, group in enumerate(self.groups, 1)}

    def lines(self) -> list[str]:
        """The lesson in words."""
        groups = [
            f"{name} ({group.size:,} samples): {group.description}"
            for name, group in self.named_groups.items()
        ]
        if len(groups) > _SHOWN_GROUPS:
            groups[_SHOWN_GROUPS:] = [f"and {len(groups) - _SHOWN_GROUPS:,} smaller groups"]
        heading = f"Lesson {self.lesson:<5}adapted to {len(self.features):,} unlabelled samples"
        return [heading, *(f"{'':<12}{line}" for line in (*self.drift, *groups))]


@dataclasses.dataclass(frozen=True)
class Ledger:
    """An entry a taught sample, in the order of teaching. The latest label of a sample counts.

    Attributes:
        features: [entries, d] as the world takes them.
        lessons: the number of the update that each came in, from 1.
        surprised: whether the model would have given it another name.
        events: equal for the samples of one event in a lesson.
        inbox: the latest that the world has adapted to.
    """

    features: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros((0, 0), np.float32))
    labels: tuple[str, ...] = ()
    lessons: tuple[int, ...] = ()
    surprised: tuple[bool, ...] = ()
    events: tuple[int, ...] = ()
    inbox: Inbox | None = None

    @property
    def numbers(self) -> set[int]:
        """The numbers of all lessons."""
        return {*self.lessons, *([self.inbox.lesson] if self.inbox else [])}

    @property
    def next_lesson(self) -> int:
        return max(self.numbers, default=0) + 1

    @property
    def latest(self) -> dict[int, int]:
        """Each sample's last entry, by its hash."""
        hashes = sample_hashes(self.features).tolist() if self.labels else []
        return {key: entry for entry, key in enumerate(hashes)}

    def with_lesson(
        self, features: np.ndarray, labels: list[str], surprised: list[bool], events: list[int]
    ) -> Self:
        """A copy with one more update's samples."""
        return dataclasses.replace(
            self,
            features=np.array([*self.features, *features], np.float32),
            labels=(*self.labels, *labels),
            lessons=self.lessons + (self.next_lesson,) * len(labels),
            surprised=(*self.surprised, *surprised),
            events=(*self.events, *events),
        )

    def select(self, kept: np.ndarray) -> Self:
        """A copy with the entries of a mask."""
        if not kept.any():
            return type(self)(inbox=self.inbox)
        return dataclasses.replace(
            self,
            features=self.features[kept],
            labels=tuple(itertools.compress(self.labels, kept)),
            lessons=tuple(itertools.compress(self.lessons, kept)),
            surprised=tuple(itertools.compress(self.surprised, kept)),
            events=tuple(itertools.compress(self.events, kept)),
        )

    def count_new(self, earlier: "Ledger") -> int:
        """How many samples have a label that the earlier ledger did not give them."""
        before = {key: earlier.labels[entry] for key, entry in earlier.latest.items()}
        return sum(before.get(key) != self.labels[entry] for key, entry in self.latest.items())

    def without(self, lesson: int) -> Self:
        """A copy without the lesson of this number."""
        if self.inbox and self.inbox.lesson == lesson:
            return dataclasses.replace(self, inbox=None)
        return self.select(np.array(self.lessons) != lesson)

    def lines(self) -> list[str]:
        """Each lesson of labels in words."""
        by_lesson = collections.defaultdict(list)
        for number, label in zip(self.lessons, self.labels, strict=True):
            by_lesson[number].append(label)
        return [
            f"Lesson {number:<5}{len(labels):,} labelled {some(dict.fromkeys(labels))}"
            for number, labels in by_lesson.items()
        ]
