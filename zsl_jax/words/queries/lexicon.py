"""The words that a model knows, and the attributes and classes that a run of them names."""

import collections
import dataclasses
import difflib
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from zsl_jax.data.legend import Legend
from zsl_jax.words.grounding import column_and_value
from zsl_jax.words.queries import matching
from zsl_jax.words.queries.everyday_words import GENERAL, NOUNS, SOFT, SYNONYMS
from zsl_jax.words.queries.phrases import comparatives
from zsl_jax.words.queries.query import affirmative
from zsl_jax.words.queries.terms import Term
from zsl_jax.words.tokens import tokenise

_SUFFIX = re.compile(r"(?<=\w{4})(?:ing|[iy])$")
_LISTED = 3


class Entry(NamedTuple):
    """A name. Its `value` is the part that says something: "red" in "crown: red"."""

    term: Term
    stems: frozenset[str]
    value: frozenset[str]


class Match(NamedTuple):
    """What a run of words names. A `loose` one, such as "red", leaves open where it applies."""

    term: Term
    loose: bool


class Lexicon:
    """Attributes' and classes' names, by their words."""

    def __init__(self, attributes: Sequence[str], legend: Legend, classes: Sequence[str]) -> None:
        self._entries = list(_attribute_entries(attributes, legend))
        self.attribute_words = sorted({w for e in self._entries for w in tokenise(e.term.said)})
        for row, name in enumerate(classes):
            stems = [stem(word) for word in tokenise(name)]
            kept = frozenset(stems)
            self._entries.append(Entry(Term("classes", name, (row,)), kept, frozenset(stems[-1:])))
        self._with: dict[str, set[int]] = collections.defaultdict(set)
        for number, entry in enumerate(self._entries):
            for each in entry.stems:
                self._with[each].add(number)
        self._others: dict[str, set[str]] = collections.defaultdict(set)
        for words in SYNONYMS:
            for word in words:
                self._others[stem(word)] |= set(map(stem, words)) & self._with.keys()
        synonyms = (word for words in SYNONYMS for word in words if self.knows(word))
        self._spellings = sorted({*self.attribute_words, *tokenise(" ".join(classes)), *synonyms})
        self.longest = max((len(entry.stems) for entry in self._entries), default=0)

    def knows(self, word: str) -> bool:
        """Whether some name has this word or a synonym."""
        return stem(word) in self._with or bool(self._others.get(stem(word)))

    def needs(self, word: str) -> bool:
        """Whether the word is some name's whole value, as "a" may be a letter's."""
        return any(self._entries[n].value == {stem(word)} for n in self._with.get(stem(word), ()))

    def are_alternatives(self, *words: str) -> bool:
        """Whether each is a value of one and the same column, as two colours are."""

        def columns(word: str) -> set[frozenset[str]]:
            own = {stem(word.lower()), *self._others.get(stem(word.lower()), ())}
            entries = (self._entries[n] for each in own for n in self._with.get(each, ()))
            return {each.stems - each.value for each in entries if each.value <= own}

        return any(set.intersection(*map(columns, words)))

    def corrected(self, word: str) -> str:
        """The known word of which this may be a slip of one letter, or else the word itself."""
        if len(word) < 4 or not word.isalpha() or self.knows(word):
            return word
        near = [w for w in self._spellings if w[0] == word[0] and abs(len(w) - len(word)) < 2]
        return next(iter(difflib.get_close_matches(word, near, 1, 0.8)), word)

    def find(self, words: Sequence[str], alone: bool) -> Match | None:
        """What all these words name together. If they stand `alone`, part of a value will do."""
        exact = [{stem(word)} for word in words]
        wide = [own | self._others.get(min(own), set()) for own in exact]
        return self._find(exact, alone) or self._find(wide, alone)

    def _find(self, choices: list[set[str]], alone: bool) -> Match | None:
        numbers = [set().union(*(self._with.get(each, ()) for each in own)) for own in choices]
        said = set().union(*choices)
        found = [self._entries[n] for n in sorted(set.intersection(*numbers))]
        found = [each for each in found if each.value & said]
        classes = [each for each in found if each.term.kind == "classes"]
        traits = [each for each in found if each.term.kind != "classes"]
        for whole in ([e for e in entries if e.stems <= said] for entries in (traits, classes)):
            if whole:
                return Match(_any_of(whole), loose=False)
        if classes and not any(each.value <= said for each in traits):
            return Match(_any_of(classes), loose=False)
        full = [each for each in traits if each.value <= said]
        traits = full or [each for each in traits if alone or said & each.stems - each.value]
        if not traits:
            return None
        general = [each for each in traits if (each.stems - each.value) & _GENERAL]
        plainest = [
            e for e in general or traits if not any(o.stems < e.stems for o in general or traits)
        ]
        return Match(
            _any_of(plainest), loose=all(said & each.stems <= each.value for each in plainest)
        )


def stem(word: str) -> str:
    """Makes "stripy" equal "stripes", and "perched" equal "perching"."""
    return _SUFFIX.sub("", matching.stem(word))


_GENERAL, _NOUNS = frozenset(map(stem, GENERAL)), frozenset(map(stem, NOUNS))


def _attribute_entries(names: Sequence[str], legend: Legend) -> Iterator[Entry]:
    sources = legend.spelled_out(names).sources
    for index, name in affirmative(names).items():
        if sources[index].kind != "measurement":
            value = _stems(column_and_value(name)[1])
            yield Entry(Term("attributes", name, (index,)), _stems(name), value - _NOUNS or value)
            continue
        for pair in comparatives(name):
            for term, word in zip(sides(name, index), pair, strict=True):
                yield Entry(term, _stems(f"{name} {word}"), _stems(word))


def sides(name: str, index: int) -> tuple[Term, Term]:
    """The terms for a measurement above its median, and below it."""
    more, less = comparatives(name)[0]
    return (
        Term("measurement", f"{name}: {more}", (index,), (None, math.inf)),
        Term("measurement", f"{name}: {less}", (index,), (-math.inf, None)),
    )


def _stems(name: str) -> frozenset[str]:
    words = tokenise(name)
    return frozenset(map(stem, [word for word in words if word not in SOFT - {"a"}] or words))


def _any_of(entries: Iterable[Entry]) -> Term:
    first, *_ = terms = list(dict.fromkeys(entry.term for entry in entries))
    return any_of([t for t in terms if (t.kind, t.bounds) == (first.kind, first.bounds)])


def any_of(terms: Sequence[Term]) -> Term:
    """One term for several of the same kind."""
    if len(terms) == 1:
        return terms[0]
    rest = f" and {len(terms) - _LISTED} more" if len(terms) > _LISTED else ""
    said = f"any of ({', '.join(term.said for term in terms[:_LISTED])}{rest})"
    return dataclasses.replace(terms[0], said=said, among=tuple(term.among[0] for term in terms))
