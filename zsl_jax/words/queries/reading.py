"""Reading a query as people type it: "small brown bird, no stripes on the chest"."""

import dataclasses
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from zsl_jax.data.legend import Legend
from zsl_jax.errors import InputError
from zsl_jax.words.queries import comparisons
from zsl_jax.words.queries.everyday_words import KINDS, NOUNS, PREPOSITIONS, SOFT
from zsl_jax.words.queries.lexicon import Lexicon, Match, sides, stem
from zsl_jax.words.queries.matching import Matcher
from zsl_jax.words.queries.query import Phrase, affirmative, check_length, named, phrases
from zsl_jax.words.queries.rewording import Rewording
from zsl_jax.words.queries.terms import Clause, Reading, Term
from zsl_jax.words.tokens import FILLER, tokenise

_UNCALIBRATED = (
    "The text tower only tells which photos stand out most for its words, even if none shows "
    "them. So check these hits, whatever their percentages."
)


class _Cover(NamedTuple):
    matches: tuple[Match, ...] = ()
    left: tuple[str, ...] = ()
    ends_unknown: bool = False


@dataclasses.dataclass
class QueryReader:
    """Reads queries for one model.

    Attributes:
        learnt: which attributes the model can tell.
        subject: what the samples are, which says nothing of any one.
        has_tower: tells whether a text tower can judge what no attribute covers.
        nearest: for some words, the nearest of other words by meaning, where one is near.
    """

    attributes: Sequence[str]
    legend: Legend
    learnt: np.ndarray
    classes: Sequence[str]
    subject: str
    has_tower: Callable[[], bool]
    nearest: Callable[[Sequence[str], Sequence[str]], dict[str, str]]

    def __post_init__(self) -> None:
        self._lexicon = Lexicon(self.attributes, self.legend, self.classes)
        nouns = NOUNS - KINDS if self.subject else NOUNS  # A bird's fish is no bird.
        self._nouns = set(map(stem, [*nouns, *tokenise(self.subject)]))

    def __call__(self, text: str) -> Reading:
        """ "or" binds more tightly than commas and "and". A negation is honoured or refused."""
        full_names = [*self.attributes, *self.classes] or ["\0"]
        check_length(text)
        reworded = Rewording(self._lexicon, "\n".join(full_names).lower().replace("_", " "))
        found = list(phrases(reworded(comparisons.without_links(text)), full_names, self._words))
        clauses: list[Clause] = []
        respelt: dict[str, str] = {}
        ignored: list[str] = []
        last_negated = last_read = False
        for phrase in self._completed(found):
            terms = self._terms(phrase, respelt, ignored)
            option = tuple(dataclasses.replace(term, negated=phrase.negated) for term in terms)
            # "not small brown" rules out only what is both.
            options = tuple((term,) for term in option) if phrase.negated else (option,)
            # "not red or blue" rules out both, and "not (red and blue) wings" either.
            both_negated = last_negated and phrase.negated and phrase.link == "or"
            if option and last_read and phrase.link in ("or", "shared") and not both_negated:
                clauses[-1] += options
            elif option:
                clauses.append(options)
            last_negated, last_read = phrase.negated, bool(option)
        if not clauses:
            examples = ", ".join(map(repr, [*self.attributes, *self.classes][:3]))
            raise InputError(
                " ".join(["The query names no known attribute.", *ignored, f"Try {examples}."])
            )
        _check_consistent(clauses)
        notes = tuple(f"Read {word!r} as {other!r}." for word, other in respelt.items())
        if any(term.kind == "words" for each in clauses for option in each for term in option):
            notes += (_UNCALIBRATED,)
        return Reading(tuple(dict.fromkeys(clauses)), notes, tuple(ignored))

    def _words(self, text: str) -> list[str]:
        words = tokenise(re.sub(r"[()]", " ", text))
        return [word for word in words if word not in SOFT | FILLER or self._lexicon.needs(word)]

    def _completed(self, found: list[Phrase]) -> list[Phrase]:
        """Makes two whole phrases of "black and white wings", and of "red throat and breast"."""

        def share(short: int, second: int, words: list[str]) -> None:
            own = list(map(self._lexicon.corrected, self._words(found[short].text)))
            alone = self._lexicon.find(own, alone=False)
            if (
                found[second].link not in ("and", "or")
                or len(own) > 1
                or (alone and not alone.loose)
            ):
                return
            if len(words) > 1 and self._lexicon.find(
                list(map(self._lexicon.corrected, words)), True
            ):
                found[short] = found[short]._replace(text=" ".join(words))
                if found[second - 1].negated and not found[second].negated:
                    found[second] = found[second]._replace(negated=True, link="shared")

        for second in range(len(found) - 1, 0, -1):
            before, after = (self._words(each.text) for each in found[second - 1 : second + 1])
            if before and len(after) > 1:
                share(second - 1, second, before + after[-1:])
        for second in range(1, len(found)):
            before, after = (self._words(each.text) for each in found[second - 1 : second + 1])
            if after:
                share(second, second, before[:-1] + after)
            is_pair = len(before) == len(after) == 1 and found[second].link == "and"
            goes_on = found[second - 1].negated and not found[second].negated
            if is_pair and goes_on and self._lexicon.are_alternatives(*before, *after):
                found[second] = found[second]._replace(negated=True, link="shared")
        return found

    def _terms(self, phrase: Phrase, respelt: dict[str, str], ignored: list[str]) -> list[Term]:
        """What a phrase asks for. It adds to the notes."""
        terms, left, cause = self._parts(phrase.text, respelt)
        unlearnt = [
            t for t in terms if t.kind != "classes" and not self.learnt[list(t.among)].any()
        ]
        if not left and not unlearnt:
            return terms
        terms = [term for term in terms if term not in unlearnt]
        if not cause and self.has_tower():
            return [*([] if phrase.negated else terms), Term("words", phrase.text)]
        if unlearnt:
            cause = "The seen classes do not differ in it, so the model has not learnt it."
        elif not cause:
            nearest = Matcher(affirmative(self.attributes), None).nearest(left)
            hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
            cause = f"It names no attribute or class.{hint}"
        lost = " ".join([*(term.said for term in unlearnt), *left])
        if phrase.negated:
            raise InputError(f"The query's negation of {lost!r} cannot be honoured. {cause}")
        ignored.append(f"Ignored {lost!r}. {cause}")
        return terms

    def _parts(self, text: str, respelt: dict[str, str]) -> tuple[list[Term], list[str], str]:
        """A phrase's terms, its words that none covers, and the cause if it is a known one."""
        sources = self.legend.spelled_out(self.attributes).sources
        for index in named(text, self.attributes):
            name = self.attributes[index]
            if sources[index].kind == "measurement":  # Its bare name asks for much of it.
                return [sides(name, index)[0]], [], ""
            return [Term("attributes", name, (index,))], [], ""
        for row in named(text, self.classes):
            return [Term("classes", self.classes[row], (row,))], [], ""
        terms, left, rest = list[Term](), list[str](), text
        if compared := comparisons.comparison(text, self.attributes, self.legend):
            if isinstance(compared[0], str):
                return [], [text], compared[0]
            terms, rest = [compared[0]], compared[1]
        for words, is_closed, is_place in self._segments(rest):
            cover = self._understood(words, is_place, respelt)
            # In "red beak", where no beak is known, "red" is not said of the whole.
            is_bound = cover.ends_unknown and not is_closed
            if is_bound and any(match.loose for match in cover.matches):
                cover = _Cover(tuple(m for m in cover.matches if not m.loose), tuple(words))
            terms += [match.term for match in cover.matches]
            left += cover.left
        return terms, left, ""

    def _segments(self, text: str) -> Iterator[tuple[list[str], bool, bool]]:
        """Runs of words; whether a noun such as "bird" ends each, and whether it tells a place."""
        words: list[str] = []
        is_place = False
        for word in tokenise(re.sub(r"[()]", " ", text)):
            is_noun = stem(word) in self._nouns and not self._lexicon.knows(word)
            if is_noun and words:
                yield words, True, is_place
                words, is_place = [], False
            elif not is_noun:
                is_place = is_place or (word in PREPOSITIONS and not words)
                words += self._words(word)
        if words:
            yield words, False, is_place

    def _understood(self, words: list[str], is_place: bool, respelt: dict[str, str]) -> _Cover:
        """The words as typed; or with slips mended, or by meaning, if that covers more."""
        best = self._cover(words, not is_place)
        if is_place:
            return best
        others = {word: self._lexicon.corrected(word) for word in best.left}
        for by_meaning in (False, True):
            if by_meaning and (unknown := [w for w in best.left if not self._lexicon.knows(w)]):
                others |= self.nearest(unknown, self._lexicon.attribute_words)
            cover = self._cover([others.get(word, word) for word in words], alone=True)
            if len(cover.left) < (1 if by_meaning and best.left else len(best.left)):
                respelt.update({a: b for a, b in others.items() if a != b and b not in cover.left})
                best = cover
        return best

    def _cover(self, words: list[str], alone: bool) -> _Cover:
        """Cuts the words into the fewest runs that name something and leave the least over."""
        best = [_Cover()]
        for end, word in enumerate(words, 1):
            is_noun = stem(word) in self._nouns
            options = [_Cover(best[-1].matches, (*best[-1].left, word), not is_noun)]
            for start in range(max(end - self._lexicon.longest, 0), end):
                if match := self._lexicon.find(
                    words[start:end], alone and end - start == len(words)
                ):
                    options.append(_Cover((*best[start].matches, match), best[start].left))
            best.append(min(options, key=lambda option: (len(option.left), len(option.matches))))
        left = tuple(word for word in best[-1].left if stem(word) not in self._nouns)
        return best[-1]._replace(left=left)


def _check_consistent(clauses: list[Clause]) -> None:
    required = list(itertools.chain.from_iterable(each[0] for each in clauses if len(each) == 1))
    for term in required:
        if dataclasses.replace(term, negated=not term.negated) in required:
            raise InputError(f"The query both asks for and negates {term.said!r}.")
