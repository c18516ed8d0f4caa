"""Splits class and attribute names into the words that carry their meaning."""

import re
import unicodedata
from collections.abc import Mapping

# "a" is missing on purpose: it names a letter, a vitamin or a grade.
FILLER = frozenset(
    {"an", "and", "are", "color", "colour", "has", "have", "is", "of", "or", "the", "with"}
)

# Words of the benchmarks that the usual vocabularies lack.
ALIASES = {
    "buckteeth": "buck teeth",
    "chewteeth": "chew teeth",
    "cyl": "cylinder",
    "eyeline": "eye line",
    "eyering": "eye ring",
    "flys": "flies",
    "furn": "furniture",
    "grey": "gray",
    "horiz": "horizontal",
    "longleg": "long leg",
    "longneck": "long neck",
    "meatteeth": "meat teeth",
    "nestspot": "nest spot",
    "newworld": "new world",
    "oldworld": "old world",
    "quadrapedal": "quadruped",
    "spatulate": "spatula",
    "strainteeth": "strain teeth",
    "toughskin": "tough skin",
    "underparts": "under parts",
    "upperparts": "upper parts",
    "vert": "vertical",
}

_NUMBERING_OR_REMARK = re.compile(r"^\s*\d+\.(?!\d)|\([^()]*\)")
_POSSESSIVE = re.compile(r"['’]s\b")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")


def tokenise(name: str, aliases: Mapping[str, str] | None = None) -> tuple[str, ...]:
    """The lower-case words of a name, without its numbering, bracketed remarks and filler words.

    Args:
        name: of a class or an attribute.
        aliases: maps a word to the words that replace it, and overrides the built-in ones.

    Returns:
        The words, in their order.

    Examples:
        >>> tokenise("has_upperparts_color::grey")
        ('upper', 'parts', 'gray')
        >>> tokenise("001.Black_footed_Albatross")
        ('black', 'footed', 'albatross')
        >>> tokenise("rufous tail", {"rufous": "reddish brown"})
        ('reddish', 'brown', 'tail')
    """
    replacements = ALIASES | {canonical(word): words for word, words in (aliases or {}).items()}
    written = split_words(_NUMBERING_OR_REMARK.sub(" ", name)) or split_words(name)
    words = [part for word in written for part in split_words(replacements.get(word, word))]
    return tuple([word for word in words if word not in FILLER] or words)


def split_words(text: str) -> list[str]:
    """Every run of letters and digits, in lower case."""
    text = canonical(_CAMEL_HUMP.sub(" ", _POSSESSIVE.sub("", text)))
    # Unlike \w, this keeps the vowel signs of Indic scripts inside their words.
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()


def canonical(text: str) -> str:
    """The form in which two spellings of a word are equal."""
    return unicodedata.normalize("NFKC", text).lower()
