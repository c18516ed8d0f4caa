"""Other ways to say "not" and "or", put into the few that a query's grammar has."""

import dataclasses
import difflib
import functools
import re
from collections.abc import Callable

from zsl_jax.words.queries.lexicon import Lexicon

_WITHOUT = (
    r"\b(?:w/o|free (?:of|from)|devoid of|zero|nto|(?:hardly|barely|scarcely)(?: any)?)(?=\s)"
)
_AFFIXED = r"\b(?:(?!unless|regardless)(\w{3,})-?less|un-(\w+)|un(?!der|i)(\w{3,}ed))\b(?: +(\w+))?"
_AFTER_NOUN = (
    r"(?:\b(\w+) +)?\b(?!(?:is|are|that|which)\b)(\w+)"
    r"(?: +(?:that|which))?(?::? +not| +(?:is|are)(?: +not|n['’]?t)) +"
    r"(\w+(?: +or +\w+)*)(?=\s*(?:[,;.]|$|(?:and|but|with)\b))"
)
_IN_A_LIST = r"\b(\w+), *(?=(?:or +)?(\w+))(?=(?:\w+, *)*(?:\w+ +)?or\b)(?:or +)?"


@dataclasses.dataclass(frozen=True)
class Rewording:
    """Leaves alone what is part of a name, such as an attribute "wingless"."""

    lexicon: Lexicon
    names: str

    def __call__(self, text: str) -> str:
        rules = (
            (r"\bw\w{5,7}\b", self._slip),
            (_WITHOUT, lambda _: "without"),
            (_AFFIXED, self._affixed),
            (_IN_A_LIST, self._listed),
            (_AFTER_NOUN, self._after_noun),
        )
        for pattern, rule in rules:
            text = re.sub(pattern, functools.partial(self._unless_named, rule), text, flags=re.I)
        return text

    def _unless_named(self, rule: Callable[[re.Match[str]], str], found: re.Match[str]) -> str:
        return found[0] if found[0].lower() in self.names else rule(found)

    def _slip(self, found: re.Match[str]) -> str:
        return next(
            iter(difflib.get_close_matches(found[0].lower(), ["without"], 1, 0.85)), found[0]
        )

    def _affixed(self, found: re.Match[str]) -> str:
        """A stripeless breast lacks one attribute, but a valveless pump is still a pump."""
        word, after = found[1] or found[2] or found[3], found[4] or ""
        if found[0].split()[0].lower() in self.names:
            return found[0]
        if after and self._is_one(word, after):
            return f"with not {word} {after} with"
        return f"with not {word} {after if after.lower() == 'or' else f'with {after}'}"

    def _listed(self, found: re.Match[str]) -> str:
        """In "red, orange or yellow" the comma is an "or"."""
        return f"{found[1]} or " if self.lexicon.are_alternatives(found[1], found[2]) else found[0]

    def _after_noun(self, found: re.Match[str]) -> str:
        """ "The crown is not red" is "not red crown"."""
        before, noun, values = found[1] or "", found[2], found[3]
        if not self._is_one(values.split()[-1], noun):
            return found[0]
        kept = f"{before} {noun}" if before and self._is_one(before, noun) else before
        return f"{kept} with not {values} {noun}"

    def _is_one(self, *words: str) -> bool:
        match = self.lexicon.find([self.lexicon.corrected(word.lower()) for word in words], True)
        return match is not None and not match.loose
