"""Reads a search query such as "red crown, black wing, not long bill"."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from zsl_jax.errors import InputError
from zsl_jax.words.queries.matching import Matcher
from zsl_jax.words.tokens import split_words, tokenise

MAX_QUERY_LENGTH = 5000

_START, _END = r"(?<![^\W_])", r"(?![^\W_])"
# These hold over "and".
_EXCLUSION = (
    r"without|except|exclud(?:e|ing)|lacks?|lacking|sans|missing|minus|avoid|instead\s+of|"
    r"(?:anything|everything|any|all)\s+but|(?:rather|other)\s+than|(?:apart|aside)\s+from"
)
_NEGATION_WORD = (
    rf"{_START}(?:{_EXCLUSION}|not?|non|none|never|neither|nor|absent|false|cannot|"
    rf"(?<=\w[- ])free(?!\s+\w)|[a-z]+n['’]t|(?:do|does|did|is|are|has|have|ca|wo)nt){_END}"
)
_DASH = r"(?<![^\s,;(])[-−–—]"
# A loose dash may be a minus, a bullet or a pause.
_UNCLEAR = rf"{_DASH}\s+(?=[^\W\d])|[=:]\s*0(?:\.0+)?(?!\.?\w)"
_NEGATION = rf"{_NEGATION_WORD}|{_DASH}(?=[^\W\d])|[!~¬](?=\s*\w)"
_STOP = rf"[,;\n]|\.(?!\w)|{_START}but{_END}"
_LINK = rf"&|{_START}(?:and|or|with){_END}"
_JOINT = rf"{_NEGATION}|{_UNCLEAR}|{_STOP}|{_LINK}|\Z"


@dataclasses.dataclass(frozen=True)
class Query:
    """What a query asks for. `parse_query` makes one.

    Attributes:
        present: the wanted attributes, as indices into their names.
        negated: the unwanted ones, likewise.
        ignored: a sentence on each part that was not understood. Show them to the user.
    """

    present: tuple[int, ...]
    negated: tuple[int, ...]
    ignored: tuple[str, ...]


class Phrase(NamedTuple):
    """Part of a query. `link` is the "and", "or" or "with" before it, if there is one."""

    text: str
    negated: bool
    link: str


def parse_query(
    text: str, attribute_names: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Query:
    """Matches a query's phrases with attribute names, written exactly or as people say them.

    A negation holds up to the next comma, "but", "with" or "and". "without", "except" and their
    like carry over "and".

    Args:
        text: a list of attributes, of at most 5,000 characters.
        attribute_names: [k] the names to match.
        aliases: as for `tokenise`.

    Returns:
        The attributes that are wanted and negated, and what was ignored.

    Raises:
        InputError: if the query is too long, names no attribute, both wants and negates one, or
            has an unclear negation.

    Examples:
        >>> parse_query("red crown, no spots", ["has_crown_color::red", "spotted"])
        Query(present=(0,), negated=(1,), ignored=())
    """
    check_length(text)
    matcher = Matcher(affirmative(attribute_names), aliases)
    present: list[int] = []
    negated: list[int] = []
    ignored = []
    for phrase, is_negated, _ in phrases(text, attribute_names, matcher.words):
        columns, left_over = named(phrase, attribute_names), list[str]()
        if not columns:
            columns, left_over = matcher.match(matcher.words(phrase))
        (negated if is_negated else present).extend(columns)
        if left_over:
            nearest = " or ".join(map(repr, matcher.nearest(left_over)))
            ignored.append(
                f"Ignored {'not ' * is_negated + ' '.join(left_over)!r}, which names no single "
                f"attribute.{f' Did you mean {nearest}?' if nearest else ''}"
            )
    if not present and not negated:
        examples = f"Attributes include {', '.join(map(repr, attribute_names[:3]))}."
        raise InputError(" ".join(["The query names no known attribute.", *ignored, examples]))
    if both := set(present) & set(negated):
        raise InputError(f"The query both asks for and negates {attribute_names[min(both)]!r}.")
    return Query(tuple(dict.fromkeys(present)), tuple(dict.fromkeys(negated)), tuple(ignored))


def affirmative(names: Sequence[str]) -> dict[int, str]:
    """The names that may match in part. "horizon" must not find "no horizon"."""
    return {
        column: name
        for column, name in enumerate(names)
        if not re.search(_NEGATION_WORD, " ".join(tokenise(name)))
    }


def check_length(text: str) -> None:
    """Refuses a query past the limit."""
    if len(text) > MAX_QUERY_LENGTH:
        raise InputError(f"The query has {len(text)} characters; the limit is {MAX_QUERY_LENGTH}.")


def phrases(text: str, names: Sequence[str], words: Callable[[str], list[str]]) -> Iterator[Phrase]:
    """A query's phrases that have any `words`. A full name is one phrase, whatever it holds."""
    longest_first = sorted(filter(None, map(str.strip, names)), key=len, reverse=True)
    pieces = re.finditer(
        rf"[^\S\n]*(?:(?P<name>{'|'.join(map(re.escape, longest_first))})(?=\s*(?:{_JOINT}))"
        rf"|(?P<negation>{_NEGATION})|(?P<stop>{_STOP}|\Z)|(?P<link>{_LINK})"
        rf"|(?P<unclear>{_UNCLEAR})|(?P<words>.+?)(?={_JOINT}))",
        text,
        re.IGNORECASE,
    )
    negation, awaited, link = "", False, ""
    for piece in pieces:
        kind, said = piece.lastgroup, piece[0].strip()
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
            carried = said.lower() == "or" or (
                said.lower() != "with" and re.fullmatch(_EXCLUSION, negation)
            )
            negation = negation if awaited or carried else ""
        elif kind == "name" or words(said):
            yield Phrase(said, bool(negation), link)
            awaited, link = False, ""


def named(phrase: str, names: Sequence[str]) -> list[int]:
    """The one attribute that has exactly this name, or else the same words in the same order."""
    for form in (str.strip, str.lower, split_words):
        columns = [column for column, name in enumerate(names) if form(name) == form(phrase)]
        if len(columns) == 1:
            return columns
    return []
