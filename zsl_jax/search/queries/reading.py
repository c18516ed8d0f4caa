"""Reading a query as people type it: "small brown bird, no stripes on the chest"."""

import dataclasses
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from zsl_jax.data.legend import Legend
from zsl_jax.data.names import some
from zsl_jax.errors import InputError, suggestion
from zsl_jax.search.queries.comparisons import comparison, without_links
from zsl_jax.search.queries.everyday_words import COMMON_SUBJECTS, NOUNS, PREPOSITIONS
from zsl_jax.search.queries.grammar import Phrase, phrases
from zsl_jax.search.queries.lexicon import Lexicon, Match, stem
from zsl_jax.search.queries.rewording import reworded
from zsl_jax.search.queries.terms import Compound, Reading, Term, joined
from zsl_jax.words.grounding import said
from zsl_jax.words.tokens import tokenise

MAX_QUERY_LENGTH = 5000
_UNCALIBRATED = (
    "The text tower only tells which photos stand out most for its words, even if none shows "
    "them. So check these hits, whatever their percentages."
)

_Cover = tuple[list[Match], list[str]]  # what some words name, and those that are left over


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
    classes: Sequence[str] = ()
    subject: str = ""
    has_tower: Callable[[], bool] = lambda: False
    nearest: Callable[[Sequence[str], Sequence[str]], dict[str, str]] = lambda *_: {}
    aliases: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        self._lexicon = Lexicon(self.attributes, self.legend, self.classes, self.aliases)
        nouns = NOUNS - COMMON_SUBJECTS if self.subject else NOUNS  # A bird's fish is no bird.
        self._nouns = set(map(stem, [*nouns, *tokenise(self.subject)]))

    def __call__(self, text: str) -> Reading:
        """ "or" binds more tightly than commas and "and". A negation is honoured or refused."""
        if (length := len(text)) > MAX_QUERY_LENGTH:
            raise InputError(f"The query has {length} characters; the limit is {MAX_QUERY_LENGTH}.")
        notes: list[str] = []
        ignored: list[str] = []
        found = phrases(reworded(without_links(text), self._lexicon), self._lexicon)
        if not (tree := self._tree(found, False, notes, ignored)):
            known = [name for name, term in self._lexicon.names.items() if self._can_tell(term)]
            examples = [f"Try {some(known[:3])}."] if known else []
            raise InputError(" ".join(["The query names no known attribute.", *ignored, *examples]))
        reading = Reading(tree, tuple(dict.fromkeys(notes)), tuple(ignored))
        _check_consistent([each for each in reading.clauses if isinstance(each, Term)])
        return reading

    def _tree(
        self, found: list[Phrase], negated: bool, notes: list[str], ignored: list[str]
    ) -> Term | Compound | None:
        """None if nothing is understood. Negation goes down to the terms, by De Morgan's laws."""
        clauses: list[list[Any]] = []
        for phrase in found:
            own = dataclasses.replace(phrase, negated=phrase.negated != negated)
            if own.group is not None:
                part = self._tree(own.group, own.negated, notes, ignored)
            else:
                terms = self._terms(own, notes, ignored)
                terms = [dataclasses.replace(term, negated=own.negated) for term in terms]
                part = joined("or" if own.negated else "and", terms) if terms else None
            if phrase.link == "nor" and part and clauses and clauses[-1][-1]:
                part = joined("or" if negated else "and", [clauses[-1].pop(), part])
            elif phrase.link != "or" or not clauses:
                clauses.append([])
            clauses[-1].append(part)
        if any(any(options) and not all(options) for options in clauses):
            raise InputError(" ".join(["Part of the query's choice cannot be honoured.", *ignored]))
        parts = [joined("and" if negated else "or", options) for options in clauses if all(options)]
        return joined("or" if negated else "and", parts) if parts else None

    def _terms(self, phrase: Phrase, notes: list[str], ignored: list[str]) -> list[Term]:
        """What a phrase asks for. It adds to the two lists of sentences."""
        terms, left = self._parts(phrase.text, notes)
        unlearnt = [term for term in terms if not self._can_tell(term)]
        terms = [term for term in terms if term not in unlearnt]
        if (left or unlearnt) and self.has_tower():
            notes.append(_UNCALIBRATED)
            return [*([] if phrase.negated else terms), Term("words", phrase.text)]
        if unlearnt:
            cause = "The seen classes do not differ in it, so the model has not learnt it."
            if not self.learnt.any():
                cause = "The model was fitted on too few samples to learn any attribute."
            ignored.append(_left_out(phrase, [term.said for term in unlearnt], cause))
        if left:
            hint = suggestion(" ".join(left), map(said, self.attributes))
            ignored.append(_left_out(phrase, left, f"It names no attribute or class.{hint}"))
        return terms

    def _can_tell(self, term: Term) -> bool:
        return term.kind == "classes" or bool(self.learnt[[*term.among]].any())

    def _parts(self, text: str, notes: list[str]) -> tuple[list[Term], list[str]]:
        """A phrase's terms, and its words that none covers."""
        if term := self._lexicon.named(text):
            return [term], []
        terms, rest = comparison(text, self.attributes, self.legend)
        runs: list[list[str]] = [[]]  # A noun such as "bird" ends a run.
        for word in self._lexicon.tokens(rest):
            if stem(word) in self._nouns and not self._lexicon.knows(word):
                runs.append([])
            else:
                runs[-1].append(word)
        lost = []
        for run in runs:
            if not (words := list(filter(self._lexicon.says_something, run))):
                continue
            is_place = not PREPOSITIONS.isdisjoint(run[: run.index(words[0]) + 1])
            matches, left = self._cover(words, False) if is_place else self._mended(words, notes)
            # In "red beak", where no beak is known, "red" is not said of the whole.
            is_bound = run is runs[-1] and left and left[-1] == words[-1]
            if is_bound and any(match.loose for match in matches):
                matches, left = [match for match in matches if not match.loose], words
            terms += [match.term for match in matches]
            lost += left
        return terms, lost

    def _mended(self, words: list[str], notes: list[str]) -> _Cover:
        """With slips mended, and with unknown words matched by meaning if that covers all."""
        others = {word: self._lexicon.corrected(word) for word in words}
        matches, left = self._cover([others[word] for word in words], alone=True)
        if unknown := [word for word in left if not self._lexicon.knows(word)]:
            near = others | self.nearest(unknown, self._lexicon.attribute_words)
            found, still_left = self._cover([near[word] for word in words], alone=True)
            if not still_left:
                others, matches, left = near, found, []
        notes += [f"Read {a!r} as {b!r}." for a, b in others.items() if a != b and b not in left]
        typed = {other: word for word, other in others.items()}
        return matches, [typed[word] for word in left]

    def _cover(self, words: list[str], alone: bool) -> _Cover:
        """Cuts the words into the fewest runs that name something and leave the least over."""
        best: list[_Cover] = [([], [])]
        for end, word in enumerate(words, 1):
            options = [(best[-1][0], [*best[-1][1], word])]
            for start in range(max(end - self._lexicon.longest, 0), end):
                is_all = end - start == len(words)
                if match := self._lexicon.find(words[start:end], alone and is_all):
                    options.append(([*best[start][0], match], best[start][1]))
            best.append(min(options, key=lambda cover: (len(cover[1]), len(cover[0]))))
        matches, left = best[-1]
        return matches, [word for word in left if stem(word) not in self._nouns]


def _left_out(phrase: Phrase, words: list[str], cause: str) -> str:
    """A sentence on words that are ignored, which negated ones never are."""
    if phrase.negated:
        raise InputError(f"The query's negation of {' '.join(words)!r} cannot be honoured. {cause}")
    return f"Ignored {' '.join(words)!r}. {cause}"


def _check_consistent(required: list[Term]) -> None:
    for term, other in itertools.product(required, required):
        is_alike = (term.kind, term.bounds) == (other.kind, other.bounds)
        is_within = set(term.among or [term.said]) <= set(other.among or [other.said])
        if other.negated and not term.negated and is_alike and is_within:
            raise InputError(f"The query both asks for and negates {term.said!r}.")
