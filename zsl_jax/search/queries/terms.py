"""What a query asks for, once it is read."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Sequence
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


@dataclasses.dataclass(frozen=True)
class Compound:
    """Terms and groups of which a sample must show all, or any one. Only terms are negated."""

    link: Literal["and", "or"]
    parts: "tuple[Term | Compound, ...]"

    def __str__(self) -> str:
        """In words that are read as the same. A "not" would reach over the next "or"."""
        said = []
        for part, after in itertools.zip_longest(self.parts, self.parts[1:]):
            reaches = self.link == "or" and _is_negated(part) and after and not _is_negated(after)
            said.append(f"({part})" if reaches or isinstance(part, Compound) else str(part))
        return f" {self.link} ".join(said)


def _is_negated(part: Term | Compound) -> bool:
    return isinstance(part, Term) and part.negated


def joined(link: Literal["and", "or"], parts: Iterable[Term | Compound]) -> Term | Compound:
    """The plainest form of a group."""
    flat = [each for part in parts for each in members(part, link)]
    return flat[0] if len(set(flat)) == 1 else Compound(link, tuple(dict.fromkeys(flat)))


def members(part: Term | Compound, link: str) -> tuple[Term | Compound, ...]:
    """Those of a group with this link. Anything else is its own only member."""
    return part.parts if isinstance(part, Compound) and part.link == link else (part,)


def _terms(part: Term | Compound) -> list[Term]:
    return [part] if isinstance(part, Term) else [t for own in part.parts for t in _terms(own)]


@dataclasses.dataclass(frozen=True)
class Reading:
    """What a query asks for, and sentences on the words that were respelt or ignored."""

    tree: Term | Compound
    respelt: tuple[str, ...]
    ignored: tuple[str, ...]

    @property
    def terms(self) -> list[Term]:
        return _terms(self.tree)

    @property
    def clauses(self) -> tuple[Term | Compound, ...]:
        """A sample must meet every one."""
        return members(self.tree, "and")

    @property
    def phrases(self) -> tuple[str, ...]:
        return tuple(map(str, self.clauses))
