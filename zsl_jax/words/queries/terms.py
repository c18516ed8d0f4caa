"""What a query asks for, once it is read."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Literal

_LISTED = 3


@dataclasses.dataclass(frozen=True)
class Term:
    """One thing that a sample may show. `str` gives it in words.

    Attributes:
        said: how it is printed; for `words`, the text for the tower.
        among: the attributes or classes of which any one will do.
        bounds: for a measurement, its least and greatest value; None stands for the median.
    """

    kind: Literal["attributes", "measurement", "classes", "words"]
    said: str
    among: tuple[int, ...] = ()
    bounds: tuple[float | None, float | None] = (-math.inf, math.inf)
    negated: bool = False

    def __str__(self) -> str:
        said = f"{self.said!r} (by the text tower)" if self.kind == "words" else self.said
        return f"not {said}" if self.negated else said


def any_of(terms: Sequence[Term]) -> Term:
    """One term for all those that are of the first one's kind and bounds."""
    first = terms[0]
    terms = [t for t in dict.fromkeys(terms) if (t.kind, t.bounds) == (first.kind, first.bounds)]
    if len(terms) == 1:
        return first
    rest = f" and {len(terms) - _LISTED} more" if len(terms) > _LISTED else ""
    said = f"any of ({', '.join(term.said for term in terms[:_LISTED])}{rest})"
    return dataclasses.replace(first, said=said, among=tuple(term.among[0] for term in terms))


# A sample must meet every clause. It meets one by having all the terms of any of its options.
Option = tuple[Term, ...]
Clause = tuple[Option, ...]


@dataclasses.dataclass(frozen=True)
class Reading:
    """A query's clauses, and sentences on the words that were respelt or ignored."""

    clauses: tuple[Clause, ...]
    respelt: tuple[str, ...]
    ignored: tuple[str, ...]

    @property
    def terms(self) -> list[Term]:
        return [term for clause in self.clauses for option in clause for term in option]

    @property
    def phrases(self) -> tuple[str, ...]:
        """Each clause in words."""
        return tuple(
            " or ".join(
                (" and " if len(clause) > 1 else ", ").join(map(str, each)) for each in clause
            )
            for clause in self.clauses
        )
