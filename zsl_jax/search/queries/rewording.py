"""Other ways to say "not" and "or", put into the few that the grammar has."""

import re
from collections.abc import Callable

from zsl_jax.errors import nearest_spelling
from zsl_jax.search.queries.lexicon import Lexicon

_WITHOUT = (
    r"\b(?:w/o|free (?:of|from)|devoid of|zero|nto|(?:hardly|barely|scarcely)(?: any)?)(?=\s)"
)
_AFFIXED = r"\b(?:(?!unless|regardless)(\w{3,})-?less|un-(\w+)|un(?!der|i)(\w{3,}ed))\b(?: +(\w+))?"
_AFTER_NOUN = (
    r"(?:\b(\w+) +)?\b(?!(?:is|are|that|which)\b)(\w+)"
    r"(?: +(?:that|which))?(?::? +not| +(?:is|are)(?: +not|n['’]?t)) +"
    r"(\w+(?: +or +\w+)*)(?=\s*(?:[,;.]|$|(?:and|but|with)\b))"
)
_ITEM = r"(?:(?!(?:with|but|and|n?or|not?|without)\b)[\w:'-]++ ?+)++"
_IN_A_LIST = r"\b(\w+), *(?=(?:or +)?(\w+))(?=(?:\w+, *)*(?:\w+ +)?or\b)(?:or +)?"
_LED_LIST = (
    rf"\b(?:(?:no|without|either) \w+(?:, *\w+)+,?(?= or (\w+))|neither {_ITEM}(?:, *{_ITEM})+)"
)
_ITEMS = rf"{_ITEM}(?:(?:, *(?:and |or )?|and |or ){_ITEM})*"
_ANY_OF = rf"\b(?:at least )?(all|any|one|none) of (?:\(([^()]*)\)|({_ITEMS}))"
_OXFORD = rf"\b{_ITEM}(?:, *{_ITEM})+, *or\b"
_SLASHED = r"(?<![\w/])(?<!\d )(?!and/or)[^\W\d]\w*(?: ?/ ?[^\W\d]\w*)+"
_BOTH = rf"\bboth ({_ITEM}and {_ITEM})"
_BRACKETED = r"(?:\b(\w+):? )?\((\w+(?:(?:,| or| and) \w+)*)\)(?: (\w+))?"


def reworded(text: str, lexicon: Lexicon) -> str:
    """Leaves alone what is part of a name, such as an attribute "wingless"."""
    names = "\n".join(lexicon.names).lower().replace("_", " ")

    def apply(pattern: str, rule: Callable[[re.Match[str]], str]) -> str:
        return re.sub(
            pattern, lambda m: m[0] if m[0].lower() in names else rule(m), text, flags=re.I
        )

    def slip(found: re.Match[str]) -> str:
        return nearest_spelling(found[0].lower(), ["without"], 0.85) or found[0]

    def affixed(found: re.Match[str]) -> str:
        """A stripeless breast lacks one attribute, but a valveless pump is still a pump."""
        word, after = found[1] or found[2] or found[3], found[4] or ""
        if found[0].split()[0].lower() in names:
            return found[0]
        if after and lexicon.are_one(word, after):
            return f"with not {word} {after} with"
        return f"with not {word} {after if after.lower() == 'or' else f'with {after}'}"

    def listed(found: re.Match[str]) -> str:
        """In "red, orange or yellow" the comma is an "or"."""
        return f"{found[1]} or " if lexicon.are_alternatives(found[1], found[2]) else found[0]

    def led(found: re.Match[str]) -> str:
        """So it is in "no horns, tail or spots", but not in "no horns, red or blue"."""
        if found[1] and lexicon.are_alternatives(found[0].rstrip(",").split()[-1], found[1]):
            return found[0]
        return re.sub(", *", " or ", found[0].rstrip(","))

    def any_of(found: re.Match[str]) -> str:
        link = " and " if found[1].lower() == "all" else " or "
        choice = re.sub(r", *(?:and |or )?| and ", link, found[2] or found[3])
        return f"{'not ' * (found[1].lower() == 'none')}({choice}) "

    def bracketed(found: re.Match[str]) -> str:
        """In "(red or black) wings" and "wings (red or black)", both are said of the wings."""
        before, inside, after = found.groups("")
        values = [word for word in re.findall(r"\w+", inside) if word not in ("or", "and")]
        for noun, lead, rest in ((after, before, ""), (before, "", after)):
            is_part = noun and lexicon.says_something(noun.lower()) and not lexicon.are_one(noun)
            if is_part and all(lexicon.are_one(value, noun) for value in values):
                whole = re.sub(r"\b(?!(?:or|and)\b)\w+", rf"\g<0> {noun}", inside)
                return f"{lead} ({whole}) {rest}"
        return found[0]

    def after_noun(found: re.Match[str]) -> str:
        """Makes "not red crown" of "the crown is not red"."""
        before, noun, values = found[1] or "", found[2], found[3]
        if not lexicon.are_one(values.split()[-1], noun):
            return found[0]
        kept = f"{before} {noun}" if before and lexicon.are_one(before, noun) else before
        return f"{kept} with not {values} {noun}"

    text = apply(r"[\[{][^\[\]{}]*[\]}]", lambda found: f"({found[0][1:-1]})")
    text = apply(r"\bw\w{5,7}\b", slip)
    text = apply(_WITHOUT, lambda _: "without")
    text = apply(_AFFIXED, affixed)
    measures = (
        re.escape(name) for name, term in lexicon.names.items() if term.kind == "measurement"
    )
    bounded = (
        rf"\b({'|'.join(measures) or '(?!)'})(?: is)? not? (?=\w+ than|over|above|under|below)"
    )
    text = apply(bounded, lambda found: f"not {found[1]} ")
    text = apply(_SLASHED, lambda found: re.sub(" ?/ ?", " or ", found[0]))
    text = apply(_BOTH, lambda found: f"({found[1]}) ")
    text = apply(_ANY_OF, any_of)
    text = apply(_IN_A_LIST, listed)
    text = apply(_LED_LIST, led)
    text = apply(_OXFORD, lambda found: re.sub(r", *(?:or\b)?", " or ", found[0]))
    text = apply(_BRACKETED, bracketed)
    return apply(_AFTER_NOUN, after_noun)
