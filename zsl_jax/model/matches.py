"""The probability that each sample matches a query."""

import dataclasses
import functools
from collections.abc import Callable

import numpy as np
import scipy

from zsl_jax.data.legend import ranks
from zsl_jax.data.rows import Matrix, batches
from zsl_jax.model.state import State
from zsl_jax.search.queries.everyday_words import PREPOSITIONS
from zsl_jax.search.queries.terms import Compound, Reading, Term
from zsl_jax.words.grounding import directions

# The log-odds of free words, from how far a photo lies along them. No labels calibrate them.
_WORDS_SLOPE, _WORDS_OFFSET = 1.5, -2.0
_TINY = 1e-30


@dataclasses.dataclass(frozen=True)
class Matches:
    """Takes a query's terms to be independent of one another."""

    model: State
    features: Matrix
    log_odds: Callable[[np.ndarray], np.ndarray]

    def log_probabilities(self, reading: Reading) -> np.ndarray:
        """[n] the log-probability that each sample matches the whole query."""
        traits = [term for term in reading.terms if term.kind in ("attributes", "measurement")]
        wanted = np.unique([index for term in traits for index in term.among]).astype(int)
        values = self.log_odds(wanted).T if traits else ()  # One pass serves all terms.
        by_attribute = dict(zip(wanted.tolist(), values, strict=True))

        def log_probability(part: Term | Compound) -> np.ndarray:
            if isinstance(part, Term):
                log_odds = self._term(part, by_attribute).astype(np.float64)
                return _log_sigmoid(-log_odds if part.negated else log_odds)
            logs = list(map(log_probability, part.parts))
            if part.link == "and":
                return functools.reduce(np.add, logs)
            return np.log(np.maximum(1 - np.prod(-np.expm1(logs), axis=0), _TINY))

        return log_probability(reading.tree)

    def _term(self, term: Term, by_attribute: dict[int, np.ndarray]) -> np.ndarray:
        """[n] log-odds. Of several attributes that a word may mean, the likeliest counts."""
        if term.kind == "attributes":
            return functools.reduce(np.maximum, map(by_attribute.__getitem__, term.among))
        if term.kind == "measurement":
            return _logit(
                np.max([self._within(term, i, by_attribute[i]) for i in term.among], axis=0)
            )
        return self._words(term.said) if term.kind == "words" else _logit(self._classes(term))

    def _within(self, term: Term, index: int, above_median: np.ndarray) -> np.ndarray:
        table, searcher = self.model.table, self.model.searcher
        seen = table.attributes[table.seen][:, index]

        def above(bound: float | None) -> np.ndarray:
            if bound is not None and np.isinf(bound):
                return np.full(len(above_median), float(bound < 0))
            rank = 0.5 if bound is None else _open_rank(bound, seen[~np.isnan(seen)])
            return scipy.special.expit(
                above_median.astype(float) - searcher.slope[index] * (rank - 0.5)
            )

        return above(term.bounds[0]) - above(term.bounds[1])

    def _words(self, text: str) -> np.ndarray:
        """[n] log-odds of free words. They are set against a photo of anything."""
        model, thing = self.model, self.model.subject
        first = text.lower().split()[0]
        if thing and thing.lower() not in text.lower():
            tells_how = first in PREPOSITIONS or first.endswith(("ing", "ed"))
            text = f"a {thing} {text}" if tells_how else f"a {thing} with {text}"
        prompts = [f"a photo of {text}.", f"a photo of a {thing}." if thing else "a photo."]
        own, plain = directions(model.backbone, self.features.shape[1], prompts)
        return _WORDS_SLOPE * model.searcher.deviations(self.features, own - plain) + _WORDS_OFFSET

    def _classes(self, term: Term) -> np.ndarray:
        verdict = self.model.classifier_among(self.model.all_classes).verdict
        chances = (verdict(block).probabilities for _, block in batches(self.features))
        return np.concatenate([block[:, list(term.among)].sum(axis=1) for block in chances])


def _open_rank(value: float, seen: np.ndarray) -> float:
    """A rank that goes on past the seen values, by a half for each width of their middle half."""
    rank = ranks(np.array([value]), among=seen)[0]
    if seen.min() > 0:
        value, seen = np.log(max(value, _TINY)), np.log(seen)
    width = np.ptp(np.quantile(seen, (0.25, 0.75))) or np.ptp(seen) or 1
    return rank + (value - np.clip(value, seen.min(), seen.max())) / width / 2


def _logit(probabilities: np.ndarray) -> np.ndarray:
    return scipy.special.logit(np.clip(probabilities.astype(np.float64), _TINY, 1 - 1e-12))


def _log_sigmoid(values: np.ndarray) -> np.ndarray:
    """Several times as fast as SciPy's, which is not vectorised."""
    return np.minimum(values, 0) - np.log1p(np.exp(-np.abs(values)))
