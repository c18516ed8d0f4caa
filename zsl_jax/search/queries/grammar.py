"""Cuts a query into phrases, and tells which are negated and which are alternatives."""

import dataclasses
import itertools
import re
from collections.abc import Iterator

from zsl_jax.data.limits import check_limit
from zsl_jax.errors import InputError
from zsl_jax.search.queries.everyday_words import EXCLUSION, LOGIC, NEGATION
from zsl_jax.search.queries.lexicon import Lexicon

_START, _END = r"(?<![^\W_])", r"(?![^\W_])"
_DASH = r"(?<![^\s,;(])[-−–—]"
_NOT = rf"{_START}(?:{NEGATION}){_END}|{_DASH}(?=[^\W\d]|\()|[!~¬](?=\s*(?:[^\W\d]|\())"
# A loose dash may be a minus, a bullet or a pause.
_UNCLEAR = (
    rf"{_DASH}\s+(?=[^\W\d])|[=:]\s*0(?:\.0+)?(?!\.?\w)|!=|=<|[-=]>|[≠^]|{_START}(?:{LOGIC}){_END}"
)
_STOP = rf"[,;\n]|\.(?!\w)|{_START}but{_END}|\Z"
_LINK = rf"&&?|\|\|?|{_START}(?:and/or|and|or|with){_END}"
_JOINT = rf"{_NOT}|{_UNCLEAR}|{_STOP}|{_LINK}|[()]"
_SIGNS = {"&": "and", "&&": "and", "|": "or", "||": "or", "and/or": "or"}
_DEEPEST = 20


@dataclasses.dataclass
class Phrase:
    """Part of a query: some words, or a `group` of phrases in brackets.

    Its `link` to the one before is "and", "or", "nor", "with" or empty.
    """

    text: str
    words: list[str]
    negated: bool
    link: str
    group: list["Phrase"] | None = None


def phrases(text: str, lexicon: Lexicon) -> list[Phrase]:
    """A full name is one phrase, whatever it holds, and a name's brackets group nothing."""
    longest_first = sorted(filter(None, map(str.strip, lexicon.names)), key=len, reverse=True)
    names = "|".join(map(re.escape, longest_first)) or "(?!)"
    remarks = re.findall(r"\([^()]*\)", " ".join(longest_first).replace("_", " "))
    remark = "|".join(map(re.escape, remarks)) or "(?!)"
    pieces = re.finditer(
        rf"[^\S\n]*(?:(?P<name>{names})(?=\s*(?:{_JOINT}))|(?P<unclear>{_UNCLEAR})"
        rf"|(?P<negation>{_NOT})|(?P<stop>{_STOP})|(?P<link>{_LINK})|(?P<bracket>[()])"
        rf"|(?P<words>(?:{remark}|.)+?)(?!{remark})(?={_JOINT}))",
        text,
        re.IGNORECASE,
    )
    return _group(pieces, lexicon, depth=0)


def _completed(found: list[Phrase], lexicon: Lexicon) -> list[Phrase]:
    """Each is whole: "black and white wings" gives two, and so does "red throat and breast"."""
    pairs = [pair for pair in itertools.pairwise(found) if pair[1].link in ("and", "or", "nor")]

    def complete(phrase: Phrase, words: list[str]) -> bool:
        is_part = len(phrase.words) == 1 < len(words) and not lexicon.are_one(*phrase.words)
        if completes := is_part and lexicon.are_one(*words):
            phrase.text, phrase.words = " ".join(words), words
        return completes

    def extend_negation(first: Phrase, second: Phrase) -> None:
        """What "no black and white wings" rules out is the two together."""
        if first.negated and not second.negated:
            second.negated, second.link = True, "nor" if second.link == "or" else "or"

    for first, second in reversed(pairs):
        if len(second.words) > 1 and complete(first, first.words + second.words[-1:]):
            extend_negation(first, second)
    for first, second in pairs:
        is_pair = len(first.words) == len(second.words) == 1 and lexicon.are_alternatives(
            *first.words, *second.words
        )
        if complete(second, first.words[:-1] + second.words) or is_pair:
            extend_negation(first, second)
    return found


def _group(pieces: Iterator[re.Match[str]], lexicon: Lexicon, depth: int) -> list[Phrase]:
    """The phrases up to the bracket that closes this `depth`, or up to the end."""
    found: list[Phrase] = []
    negation, awaited, link, closed = "", False, "", False
    for piece in pieces:
        kind, said = piece.lastgroup, piece[0].strip().lower()
        words = list(filter(lexicon.says_something, lexicon.tokens(piece[0])))
        if kind == "unclear":
            raise InputError(
                f"The query's {said!r} may be a negation or a condition. Write it with 'not', "
                "'and', 'or' and brackets, as in 'not striped'."
            )
        if kind == "negation":
            negation, awaited = "" if awaited and negation else said, True
        elif awaited and (kind in ("stop", "link") or said == ")") and said != "with":
            raise InputError(
                "The query has a negation with nothing after it. Put it before the attribute, "
                "as in 'not striped'."
            )
        elif closed := said == ")":
            break
        elif kind == "stop":
            negation = link = ""
        elif kind == "link":
            link = _SIGNS.get(said, said)
            carried = said == "or" or (link == "and" and re.fullmatch(EXCLUSION, negation))
            negation = negation if awaited or carried else ""
        elif kind in ("bracket", "name") or words:
            group = None
            if kind == "bracket":
                check_limit("The query", depth + 1, _DEEPEST, "brackets within one another")
                group = _group(pieces, lexicon, depth + 1)
                link = link or "".join(first.link for first in group[:1])  # As in "red (or blue)".
            # "not red or blue" rules out both, but amid other logic "not" has only the next part.
            is_logic = negation == "not" and (group or (found and found[-1].link == "or"))
            if not awaited and (is_logic or negation in ("!", "~", "¬")):
                negation = ""
            is_nor = link == "or" and negation and not awaited
            found.append(
                Phrase(piece[0].strip(), words, bool(negation), "nor" if is_nor else link, group)
            )
            negation = "" if group and negation == "not" else negation
            awaited, link = False, ""
    if closed != bool(depth):
        raise InputError("The query's brackets do not pair up.")
    return _completed(found, lexicon)
