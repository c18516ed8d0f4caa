"""Risk and coverage on labelled samples, by class and by kind of class."""

import collections
import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from tabulate import tabulate

from zsl_jax.data import frames
from zsl_jax.data.names import NOT_FOUND, positions, some

CLASS_KINDS = "trained", "described", "taught", "stranger"


@dataclasses.dataclass(frozen=True)
class Group:
    """The labelled samples of one class or of one kind.

    Attributes:
        kind: `trained`, `described`, `taught` (made from samples alone) or `stranger`.
        errors: how many of the accepted samples are wrong.
    """

    name: str
    kind: str
    samples: int
    accepted: int
    errors: int

    @property
    def coverage(self) -> float:
        """The share of its samples that are accepted."""
        return self.accepted / self.samples

    @property
    def risk(self) -> float | None:
        """The share of the accepted ones that are wrong; None if none is accepted."""
        return self.errors / self.accepted if self.accepted else None


@dataclasses.dataclass(frozen=True)
class Calibration:
    """What `calibrate` found beside its certificate.

    Attributes:
        classes: each true class's samples, at the certified threshold.
        left_out: a sentence on each sort of sample that was not counted.
        coverage, cutoff: how often a shortlist holds the truth, and the least probability that it
            lists.
        hard: the lower cutoffs of the classes that the common one would too often leave out.
    """

    classes: tuple[Group, ...]
    left_out: tuple[str, ...]
    coverage: float | None = None
    cutoff: float | None = None
    hard: dict[str, float] = dataclasses.field(default_factory=dict)

    @property
    def kinds(self) -> tuple[Group, ...]:
        """The classes added up by kind, and last the whole."""
        return by_kind(self.classes)

    def to_frame(self) -> Any:
        """A pandas DataFrame indexed by class, with each one's counts, coverage and risk."""
        rows = [vars(g) | {"coverage": g.coverage, "risk": g.risk} for g in self.classes]
        return frames.pandas().DataFrame(rows).set_index("name").rename_axis("class")

    @property
    def shortlists(self) -> list[str]:
        """The promise about shortlists, if there is one."""
        if self.coverage is None:
            return []
        return [f"A shortlist holds the truth for {100 * self.coverage:g}% of samples, on average."]

    def __str__(self) -> str:
        lines = []
        if any(group.accepted for group in self.classes):
            lines += [group_table("Class", self.classes), "", group_table("Kind", self.kinds)]
        if strangers := [group.name for group in self.classes if group.kind == "stranger"]:
            lines.append(f"These labels were counted as strangers: {some(strangers)}.")
        return "\n".join(lines)


def by_class(
    labels: Sequence[str],
    candidates: Sequence[str],
    kinds: np.ndarray,
    predicted: np.ndarray,
    accepted: np.ndarray,
) -> tuple[Group, ...]:
    """A group for each label but the blank one, kind by kind. `predicted` are candidates' rows."""
    counts: dict[tuple[str, str], np.ndarray] = collections.defaultdict(lambda: np.zeros(3, int))
    for sample, row in enumerate(positions(labels, candidates)):
        if label := labels[sample]:
            key = (label, "stranger") if row == NOT_FOUND else (candidates[row], str(kinds[row]))
            counts[key] += 1, accepted[sample], accepted[sample] and predicted[sample] != row
    groups = [Group(*key, *found.tolist()) for key, found in counts.items()]
    return tuple(sorted(groups, key=lambda group: (CLASS_KINDS.index(group.kind), group.name)))


def by_kind(classes: Sequence[Group]) -> tuple[Group, ...]:
    """The classes added up by kind, and last the whole."""
    members = {kind: [each for each in classes if each.kind == kind] for kind in CLASS_KINDS}
    return tuple(
        Group(kind, "", *np.sum([(g.samples, g.accepted, g.errors) for g in found], 0).tolist())
        for kind, found in (members | {"all": list(classes)}).items()
        if found
    )


def group_table(heading: str, groups: Iterable[Group]) -> str:
    """Each group's risk and coverage."""
    rows = [
        (
            g.name,
            g.kind,
            g.samples,
            f"{g.coverage:.1%}",
            g.errors,
            "" if g.risk is None else f"{g.risk:.1%}",
        )
        for g in groups
    ]
    header = heading, "", "samples", "coverage", "wrongly accepted", "risk"
    sides = "left", "left", *["right"] * 4
    return tabulate(rows, header, "plain", colalign=sides if rows else None, disable_numparse=True)
