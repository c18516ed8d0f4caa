"""The words that a model knows, and the attributes and classes that a run of them names."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from zsl_jax.data.legend import Legend
from zsl_jax.errors import nearest_spelling
from zsl_jax.search.queries.everyday_words import GENERAL, NEGATION, NOUNS, SOFT, SYNONYMS
from zsl_jax.search.queries.phrases import comparatives
from zsl_jax.search.queries.terms import Term, any_of
from zsl_jax.words.grounding import column_and_value
from zsl_jax.words.tokens import FILLER, split_words, tokenise


def stem(word: str) -> str:
    """Makes "stripy" equal "stripes", and "longer" equal "long", which Snowball does not."""
    word = re.sub(r"(?<=\w{3})(?:e[dr]?s?|(?<!s)s)$", "", word)
    word = re.sub(r"([^\W\d])\1$", r"\1", word)
    return re.sub(r"(?<=\w{4})(?:ing|[iy])$", "", word)


_GENERAL, _NOUNS = frozenset(map(stem, GENERAL)), frozenset(map(stem, NOUNS))
_SYNONYMS = [set(map(stem, words)) for words in SYNONYMS]


class Entry(NamedTuple):
    """A name. Its `value` is the part that says something: "red" in "crown: red"."""

    term: Term
    stems: frozenset[str]
    value: frozenset[str]

    def rank(self, said: set[str]) -> tuple[bool, ...]:
        """A whole name comes first, then a whole value, then a class, then a general column."""
        if self.term.kind == "classes":
            return self.stems <= said, False, True
        is_general = bool((self.stems - self.value) & _GENERAL)
        return self.stems <= said, self.value <= said, False, is_general


class Match(NamedTuple):
    """What a run of words names. A `loose` one, such as "red", leaves open where it applies."""

    term: Term
    loose: bool


class Lexicon:
    """Attributes' and classes' names, by their words."""

    def __init__(
        self,
        attributes: Sequence[str],
        legend: Legend,
        classes: Sequence[str],
        aliases: Mapping[str, str] | None,
    ) -> None:
        self._aliases = aliases
        self._entries: list[Entry] = []
        self.names: dict[str, Term] = {}
        for index, column in enumerate(legend.spelled_out(attributes).sources):
            self._add_attribute(attributes[index], index, column.kind == "measurement")
        self.attribute_words = sorted({w for e in self._entries for w in tokenise(e.term.said)})
        for row, name in enumerate(classes):
            term, stems = Term("classes", name, (row,)), [stem(word) for word in tokenise(name)]
            self.names.setdefault(name, term)
            self._entries.append(Entry(term, frozenset(stems), frozenset(stems[-1:])))
        self.longest = max((len(entry.stems) for entry in self._entries), default=0)
        self._known = {each for entry in self._entries for each in entry.stems}
        self._values = {entry.value for entry in self._entries}
        synonyms = (word for words in SYNONYMS for word in words if self.knows(word))
        self._spellings = sorted({*self.attribute_words, *tokenise(" ".join(classes)), *synonyms})

    def _add_attribute(self, name: str, index: int, is_measurement: bool) -> None:
        if is_measurement:
            more, less = comparatives(name)[0]
            high = Term("measurement", f"{name}: {more}", (index,), (None, math.inf))
            low = Term("measurement", f"{name}: {less}", (index,), (-math.inf, None))
            self.names[name] = high  # Its bare name asks for much of it.
            for pair in comparatives(name):
                for term, word in zip((high, low), pair, strict=True):
                    self._entries.append(
                        Entry(term, self._stems(f"{name} {word}"), self._stems(word))
                    )
            return
        self.names[name] = term = Term("attributes", name, (index,))
        # "horizon" must not find "no horizon".
        if not re.search(rf"\b(?:{NEGATION})\b", " ".join(tokenise(name))):
            value = self._stems(column_and_value(name)[1])
            self._entries.append(Entry(term, self._stems(name), value - _NOUNS or value))

    def _stems(self, name: str) -> frozenset[str]:
        words = tokenise(name, self._aliases)
        return frozenset(map(stem, [word for word in words if word not in SOFT - {"a"}] or words))

    def tokens(self, text: str) -> tuple[str, ...]:
        """A query's words. Unlike a name's, those in brackets count too."""
        return tokenise(re.sub(r"[()]", " ", text), self._aliases)

    def says_something(self, word: str) -> bool:
        """Whether it is no filler, or else some name's whole value, as "a" may be a letter's."""
        return word not in SOFT | FILLER or {stem(word)} in self._values

    def knows(self, word: str) -> bool:
        """Whether some name has this word or a synonym."""
        return bool(self._known & _meanings(word))

    def corrected(self, word: str) -> str:
        """The known word of which this may be a slip of one letter, or else the word itself."""
        if len(word) < 4 or not word.isalpha() or self.knows(word):
            return word
        near = [w for w in self._spellings if w[0] == word[0] and abs(len(w) - len(word)) < 2]
        return nearest_spelling(word, sorted(near), 0.8) or word

    def are_alternatives(self, *words: str) -> bool:
        """Whether each is a value of one and the same column, as two colours are."""
        meanings = [_meanings(word.lower()) for word in words]
        columns = [{e.stems - e.value for e in self._entries if e.value <= m} for m in meanings]
        return any(set.intersection(*columns))

    def are_one(self, *words: str) -> bool:
        """Whether together they name something, and say where it applies."""
        match = self.find([self.corrected(word.lower()) for word in words], alone=True)
        return match is not None and not match.loose

    def named(self, text: str) -> Term | None:
        """What has exactly this name, or else the same words in the same order."""
        for form in (str.strip, str.lower, split_words):
            terms = [term for name, term in self.names.items() if form(name) == form(text)]
            if len(terms) == 1:
                return terms[0]
        return None

    def find(self, words: Sequence[str], alone: bool) -> Match | None:
        """What all these words name together. If they stand `alone`, part of a value will do."""
        exact = self._find([{stem(word)} for word in words], alone)
        return exact or self._find([_meanings(word) for word in words], alone)

    def _find(self, choices: list[set[str]], alone: bool) -> Match | None:
        said = set().union(*choices)
        found = [e for e in self._entries if e.value & said and all(e.stems & c for c in choices)]
        found = [e for e in found if alone or e.value <= said or said & e.stems - e.value]
        if not found:
            return None
        best = max(entry.rank(said) for entry in found)
        found = [entry for entry in found if entry.rank(said) == best]
        loose = False
        if found[0].term.kind != "classes" and not found[0].stems <= said:
            found = [e for e in found if not any(other.stems < e.stems for other in found)]
            loose = all(said & entry.stems <= entry.value for entry in found)
        return Match(any_of([entry.term for entry in found]), loose)


def _meanings(word: str) -> set[str]:
    """The stems of a word and of its synonyms."""
    own = stem(word)
    return {own}.union(*(line for line in _SYNONYMS if own in line))
