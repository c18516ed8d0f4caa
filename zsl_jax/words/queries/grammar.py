"""Cuts a query into phrases, and tells which are negated and which are alternatives."""

import dataclasses
import itertools
import re
from collections.abc import Iterator

from zsl_jax.errors import InputError
from zsl_jax.words.queries.everyday_words import EXCLUSION, NEGATION
from zsl_jax.words.queries.lexicon import Lexicon

_START, _END = r"(?<![^\W_])", r"(?![^\W_])"
_DASH = r"(?<![^\s,;(])[-−–—]"
_NOT = rf"{_START}(?:{NEGATION}){_END}|{_DASH}(?=[^\W\d])|[!~¬](?=\s*\w)"
# A loose dash may be a minus, a bullet or a pause.
_UNCLEAR = rf"{_DASH}\s+(?=[^\W\d])|[=:]\s*0(?:\.0+)?(?!\.?\w)"
_STOP = rf"[,;\n]|\.(?!\w)|{_START}but{_END}|\Z"
_LINK = rf"&|{_START}(?:and|or|with){_END}"
_JOINT = rf"{_NOT}|{_UNCLEAR}|{_STOP}|{_LINK}"
_GROUP = r"\([^()]*(?:[,&]| and )[^()]*\)"


@dataclasses.dataclass
class Phrase:
    """Part of a query. Its `link` to the one before is "and", "or", "nor", "with" or empty."""

    text: str
    words: list[str]
    negated: bool
    link: str


def phrases(text: str, lexicon: Lexicon) -> list[Phrase]:
    """Each is whole: "black and white wings" gives two, and so does "red throat and breast"."""
    if re.search(rf"(?:{_NOT}|\bor)\s*{_GROUP}|{_GROUP}\s*or\b", text, re.IGNORECASE):
        raise InputError("Brackets do not group a query's parts. Write it without them.")
    found = list(_cut(text, lexicon))
    pairs = [pair for pair in itertools.pairwise(found) if pair[1].link in ("and", "or", "nor")]

    def complete(phrase: Phrase, words: list[str]) -> bool:
        is_part = len(phrase.words) == 1 < len(words) and not lexicon.are_one(*phrase.words)
        if completes := is_part and lexicon.are_one(*words):
            phrase.text, phrase.words = " ".join(words), words
        return completes

    def extend_negation(first: Phrase, second: Phrase) -> None:
        """What "no black and white wings" rules out is the two together."""
        if first.negated and not second.negated:
            second.negated, second.link = True, "or"

    for first, second in reversed(pairs):
        if len(second.words) > 1 and complete(first, first.words + second.words[-1:]):
            extend_negation(first, second)
    for first, second in pairs:
        both = first.words + second.words
        is_pair = len(both) == 2 and lexicon.are_alternatives(*both)
        if complete(second, first.words[:-1] + second.words) or is_pair:
            extend_negation(first, second)
    return found


def _cut(text: str, lexicon: Lexicon) -> Iterator[Phrase]:
    """A full name is one phrase, whatever it holds."""
    longest_first = sorted(filter(None, map(str.strip, lexicon.names)), key=len, reverse=True)
    names = "|".join(map(re.escape, longest_first)) or "(?!)"
    pieces = re.finditer(
        rf"[^\S\n]*(?:(?P<name>{names})(?=\s*(?:{_JOINT}))"
        rf"|(?P<negation>{_NOT})|(?P<stop>{_STOP})|(?P<link>{_LINK})"
        rf"|(?P<unclear>{_UNCLEAR})|(?P<words>.+?)(?={_JOINT}))",
        text,
        re.IGNORECASE,
    )
    negation, awaited, link = "", False, ""
    for piece in pieces:
        kind, said = piece.lastgroup, piece[0].strip()
        words = list(filter(lexicon.says_something, lexicon.tokens(said)))
        if kind == "unclear":
            raise InputError(
                f"The query's {said!r} may be a negation. Remove it, or write 'not' before the "
                "attribute, as in 'not striped'."
            )
        if kind == "negation":
            negation, awaited = "" if awaited and negation else said.lower(), True
        elif awaited and kind in ("stop", "link") and said.lower() != "with":
            raise InputError(
                "The query has a negation with nothing after it. Put it before the attribute, "
                "as in 'not striped'."
            )
        elif kind == "stop":
            negation = link = ""
        elif kind == "link":
            link = said.lower().replace("&", "and")
            carried = link == "or" or (link == "and" and re.fullmatch(EXCLUSION, negation))
            negation = negation if awaited or carried else ""
        elif kind == "name" or words:
            # "not red or blue" rules out both, unlike "not red or not blue".
            is_nor = link == "or" and negation and not awaited
            yield Phrase(said, words, bool(negation), "nor" if is_nor else link)
            awaited, link = False, ""
