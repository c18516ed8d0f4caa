"""What updates have taught a world, sample by sample, so that any lesson can be taken back."""

import collections
import dataclasses
import functools
import itertools
from typing import Any, ClassVar, Self

import numpy as np

from zsl_jax.data.names import some
from zsl_jax.world.examples import Examples

_SHOWN_GROUPS = 10


@dataclasses.dataclass(frozen=True)
class Inbox:
    """The unlabelled samples that a world has adapted to.

    Attributes:
        lesson: its number among the lessons.
        features: [n, d] as the world takes them, of one sample for each event.
        clusters: [3, n] each sample's cluster at three heights, the finest first.
        stranger_shift: added to a stranger's log-odds, to suit their share in the inbox.
        groups: of strangers. Each has its cluster at the last height, its size and a description.
        drift: sentences on how the inbox differs from what was expected.
    """

    lesson: int
    features: np.ndarray
    clusters: np.ndarray
    stranger_shift: float = 0.0
    groups: tuple[tuple[int, int, str], ...] = ()
    drift: tuple[str, ...] = ()

    @property
    def descriptions(self) -> dict[str, str]:
        """By the groups' names."""
        return {f"group {number}": text for number, (*_, text) in enumerate(self.groups, 1)}

    def lines(self) -> list[str]:
        """The lesson in words."""
        sizes = (size for _, size, _ in self.groups)
        groups = [
            f"{name} ({size:,} samples): {text}"
            for size, (name, text) in zip(sizes, self.descriptions.items(), strict=True)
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
        inbox: the latest that the world has adapted to.
    """

    features: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros((0, 0), np.float32))
    labels: tuple[str, ...] = ()
    lessons: tuple[int, ...] = ()
    surprised: tuple[bool, ...] = ()
    inbox: Inbox | None = None

    @property
    def numbers(self) -> set[int]:
        """Of all lessons."""
        return {*self.lessons, *([self.inbox.lesson] if self.inbox else [])}

    @property
    def next_lesson(self) -> int:
        return max(self.numbers, default=0) + 1

    def with_lesson(self, features: np.ndarray, labels: list[str], surprised: list[bool]) -> Self:
        """With one more update's samples."""
        return type(self)(
            np.array([*self.features, *features], np.float32),
            (*self.labels, *labels),
            self.lessons + (self.next_lesson,) * len(labels),
            (*self.surprised, *surprised),
            self.inbox,
        )

    def keeping(self, kept: np.ndarray) -> Self:
        """The entries of a mask."""
        names = "labels", "lessons", "surprised"
        columns: Any = {name: tuple(itertools.compress(vars(self)[name], kept)) for name in names}
        return dataclasses.replace(self, features=self.features[kept], **columns)

    def without(self, lesson: int) -> Self:
        """Less the lesson of this number."""
        if self.inbox and self.inbox.lesson == lesson:
            return dataclasses.replace(self, inbox=None)
        return self.keeping(np.array(self.lessons) != lesson)

    def lines(self) -> list[str]:
        """Each lesson of labels in words."""
        by_lesson = collections.defaultdict(list)
        for number, label in zip(self.lessons, self.labels, strict=True):
            by_lesson[number].append(label)
        return [
            f"Lesson {number:<5}{len(labels):,} labelled {some(dict.fromkeys(labels))}"
            for number, labels in by_lesson.items()
        ]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Teachable:
    """What the open worlds share.

    Attributes:
        base, ledger: the samples of the fit, and those that were taught since.
        strangers: the share of samples that is expected to be of no named class.
        cutoff: the least probability that is shortlisted, until calibration sets one.
    """

    world: ClassVar[str] = "open"

    base: Examples
    strangers: float
    cutoff: float
    ledger: Ledger = dataclasses.field(default_factory=Ledger)

    @functools.cached_property
    def examples(self) -> Examples:
        """Its labelled samples, with all lessons applied."""
        if not self.ledger.labels:
            return self.base
        return self.base.taught(self.ledger.features, self.ledger.labels)
