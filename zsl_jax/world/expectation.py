"""What accuracy the folds lead one to expect."""

import dataclasses
import math
from typing import Self

import numpy as np
import scipy

from zsl_jax.selective.metrics import aurcc, per_class_accuracy
from zsl_jax.tuning.tasks import OutOfFold

_VAGUEST = 0.25  # Where the accuracy may lie this far below its forecast, the user is told why.


@dataclasses.dataclass(frozen=True)
class Expectation:
    """How the method did on the seen classes that each fold held out.

    Attributes:
        accuracies: each fold's per-class accuracy.
        classes: the mean number of classes that a fold held out, and chose among.
        aurcc: of the method's confidence. A closed world's was learned on the other folds.
    """

    accuracies: tuple[float, ...]
    classes: float
    aurcc: float

    @classmethod
    def of(cls, found: OutOfFold) -> Self:
        """Sums up the folds' predictions."""
        masks = [found.fold == fold for fold in np.unique(found.fold)]
        return cls(
            tuple(per_class_accuracy(found.labels[mask], found.predicted[mask]) for mask in masks),
            len(np.unique(found.labels)) / len(masks),
            aurcc(found.confidences["confidence"], found.correct),
        )

    @property
    def chance(self) -> float:
        """The accuracy of guessing, among the mean number of classes rounded up or down."""
        fewest, larger = divmod(self.classes, 1)
        return (1 - larger) / fewest + larger / (fewest + 1)

    @property
    def is_near_chance(self) -> bool:
        """Whether it is under twice as good as guessing, and mends under a third of its errors."""
        accuracy, chance = float(np.mean(self.accuracies)), self.chance
        return accuracy < min(2 * chance, chance + (1 - chance) / 3)

    @property
    def may_be_chance(self) -> bool:
        """Whether the 95% interval of the folds' mean reaches down to chance."""
        folds = len(self.accuracies)
        error = np.std(self.accuracies, ddof=1) / math.sqrt(folds)
        return (
            np.mean(self.accuracies) - scipy.special.stdtrit(folds - 1, 0.975) * error
            <= self.chance
        )

    def __str__(self) -> str:
        sizes = " or ".join(map(str, sorted({math.floor(self.classes), math.ceil(self.classes)})))
        return (
            f"Among {sizes} held-out classes, per-class accuracy was "
            f"{np.mean(self.accuracies):.0%} ({min(self.accuracies):.0%} to "
            f"{max(self.accuracies):.0%} over {len(self.accuracies)} folds; chance is "
            f"{self.chance:.0%}) and AURCC {self.aurcc:.3f}."
        )


@dataclasses.dataclass(frozen=True)
class Forecast:
    """What to expect on the described classes, judged from their signatures alone.

    Attributes:
        accuracy: the mean of their accuracies.
        low, high: its 90% interval, which allows for how classes vary.
        pairs: (class, rival, the share of the class's samples that go to the rival), worst first.
    """

    accuracy: float
    low: float
    high: float
    pairs: tuple[tuple[str, str, float], ...]

    def __str__(self) -> str:
        lines = [
            f"Expect a per-class accuracy of {self.accuracy:.0%} on the described classes "
            f"(90% interval: {self.low:.0%} to {self.high:.0%})."
        ]
        if self.accuracy - self.low > _VAGUEST:
            lines.append("The folds hold too few classes or errors to say more exactly.")
        if self.pairs:
            lines.append(
                "Expect these confusions. An attribute that tells a pair apart would help."
            )
        lines += [f"  {rate:4.0%} of {own} taken for {rival}" for own, rival, rate in self.pairs]
        return "\n".join(lines)
