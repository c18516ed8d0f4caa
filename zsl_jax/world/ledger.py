"""What updates have taught a world, sample by sample, so that any lesson can be taken back."""

import collections
import dataclasses
import functools
import itertools
from typing import Any, ClassVar, Self

import numpy as np

from zsl_jax.data.names import some
from zsl_jax.world.examples import Examples


@dataclasses.dataclass(frozen=True)
class Ledger:
    """An entry a taught sample, in the order of teaching. The latest label of a sample counts.

    Attributes:
        features: [entries, d] as the world takes them.
        lessons: the number of the update that each came in, from 1.
        surprised: whether the model would have given it another name.
    """

    features: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros((0, 0), np.float32))
    labels: tuple[str, ...] = ()
    lessons: tuple[int, ...] = ()
    surprised: tuple[bool, ...] = ()

    def with_lesson(self, features: np.ndarray, labels: list[str], surprised: list[bool]) -> Self:
        """With one more update's samples."""
        number = max(self.lessons, default=0) + 1
        return type(self)(
            np.array([*self.features, *features], np.float32),
            (*self.labels, *labels),
            self.lessons + (number,) * len(labels),
            (*self.surprised, *surprised),
        )

    def keeping(self, kept: np.ndarray) -> Self:
        """The entries of a mask."""
        columns: Any = self.labels, self.lessons, self.surprised
        return type(self)(
            self.features[kept], *(tuple(itertools.compress(c, kept)) for c in columns)
        )

    def lines(self) -> list[str]:
        """Each lesson in words."""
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
