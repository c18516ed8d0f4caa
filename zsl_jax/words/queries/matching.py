"""Finds the attributes that a phrase names, whatever its word order and inflection."""

import collections
import difflib
import re
from collections.abc import Mapping, Sequence

from zsl_jax.words.tokens import FILLER, tokenise

_ENDING = re.compile(r"(?<=\w{3})(?:e[dr]?s?|(?<!s)s)$")
_DOUBLED = re.compile(r"([^\W\d])\1$")
_MAX_SUGGESTIONS = 3


class Matcher:
    """An index of attribute names, by column."""

    def __init__(self, names: Mapping[int, str], aliases: Mapping[str, str] | None) -> None:
        self._names, self._aliases = names, aliases
        words = {column: tokenise(name, aliases) for column, name in names.items()}
        self._vocabulary = sorted({word for of_name in words.values() for word in of_name})
        self._stems = {column: set(map(stem, of_name)) for column, of_name in words.items()}
        self._columns_with: dict[str, set[int]] = {}
        for column, stems in self._stems.items():
            for each in stems:
                self._columns_with.setdefault(each, set()).add(column)
        self._longest = max(map(len, words.values()), default=0)

    def words(self, phrase: str) -> list[str]:
        """The phrase's words, without articles and other filler."""
        filler = FILLER if "a" in self._columns_with else FILLER | {"a"}
        # In a query, brackets hold words like any others.
        words = tokenise(re.sub(r"[()]", " ", phrase), self._aliases)
        return [word for word in words if word not in filler]

    def match(self, words: Sequence[str]) -> tuple[list[int], list[str]]:
        """The attributes named and the words left over.

        Part of a name counts only if no word is left over: "pointed beak" is not "pointed wings".
        """
        columns, left_over = self._cover(words, whole_names=False)
        return self._cover(words, whole_names=True) if left_over else (columns, left_over)

    def nearest(self, words: Sequence[str]) -> list[str]:
        """The names that share most words with `words`, once their spelling is corrected."""
        shared: collections.Counter[int] = collections.Counter()
        for word in words:
            for spelling in [word, *difflib.get_close_matches(word, self._vocabulary, 1, 0.7)]:
                if columns := self._columns_with.get(stem(spelling)):
                    shared.update(sorted(columns))
                    break
        best = shared.most_common(_MAX_SUGGESTIONS)
        return [self._names[column] for column, count in best if count == best[0][1]]

    def _cover(self, words: Sequence[str], whole_names: bool) -> tuple[list[int], list[str]]:
        """Cuts the words into the fewest runs that name attributes and leave the least over."""
        stems = [stem(word) for word in words]
        best: list[tuple[list[int], list[str]]] = [([], [])]
        for end, word in enumerate(words, 1):
            options = [(best[-1][0], [*best[-1][1], word])]
            for start in range(max(end - self._longest, 0), end):
                run = set(stems[start:end])
                column = self._resolve(run)
                if column is not None and (not whole_names or run == self._stems[column]):
                    options.append(([*best[start][0], column], best[start][1]))
            best.append(min(options, key=lambda option: (len(option[1]), len(option[0]))))
        return best[-1]

    def _resolve(self, run: set[str]) -> int | None:
        """The attribute that has all these stems, if every other such one only adds to its name."""
        columns = set.intersection(*(self._columns_with.get(each, set()) for each in run))
        if not columns:
            return None
        shortest = min(columns, key=lambda column: len(self._stems[column]))
        plainest = all(self._stems[shortest] < self._stems[other] for other in columns - {shortest})
        return shortest if plainest else None


def stem(word: str) -> str:
    """Makes "spots" equal "spotted", and "long" equal "longer"."""
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word))
