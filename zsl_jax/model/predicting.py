"""From a model's verdict to its answers: which it accepts, and why not the others."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from zsl_jax.data.events import first_of_event
from zsl_jax.data.names import NONE, NOT_FOUND
from zsl_jax.data.refusals import Refusal
from zsl_jax.data.samples import Samples, column
from zsl_jax.errors import warn
from zsl_jax.model import changes, explaining, reviewing, summary, thresholds
from zsl_jax.model.families import families
from zsl_jax.model.state import State
from zsl_jax.model.windowing import answered_alike, each_window_once
from zsl_jax.report.predictions import Predictions
from zsl_jax.report.review import Review
from zsl_jax.world.closed_world import unusual_doubts
from zsl_jax.world.scope import Answered, difference, profile_of
from zsl_jax.world.verdict import Verdict, best_family

_MOST_COUNTED = 2000  # events, in a second look at a batch's strangers


class _Answers(NamedTuple):
    """All that is kept of some samples' probabilities, a row a sample."""

    pairs: np.ndarray  # [n, 2] the best class and the runner-up
    confidence: np.ndarray
    unfamiliar: np.ndarray
    accepted: np.ndarray
    refusals: np.ndarray
    shortlists: np.ndarray
    families: np.ndarray
    pool_sizes: np.ndarray


@dataclasses.dataclass(frozen=True)
class _Details:
    model: State
    kept: Samples
    pairs: np.ndarray
    whole: Verdict | None  # if the samples were so few that it is cheaper to keep
    uncovered: str | None  # why the model's certificate was set aside

    def probabilities(self) -> np.ndarray:
        if self.whole:
            return self.whole.probabilities
        probabilities = np.empty((len(self.kept), len(self.model.cutoffs)))
        for rows, found in self.model.verdicts(self.kept):
            probabilities[rows] = found.probabilities
        return probabilities

    def deciding_attributes(self) -> tuple[tuple[str, ...], ...]:
        return explaining.explanations(self.model, self.kept, self.pairs)

    def basis(self) -> str:
        return summary.basis(self.model, self.uncovered or "No certificate.")

    def families(self) -> np.ndarray:
        assert self.model.broader is not None
        return families(self.model.candidates, self.model.broader.column)

    def samples(self) -> Samples:
        return self.kept

    def review(self, found: Predictions) -> Review:
        return reviewing.review(
            self.model, self.kept, found, self.whole or self.model.verdict(self.kept)
        )


def predict(model: State, samples: Samples, whole: Verdict | None = None) -> Predictions:
    """Answers the samples, by the certificate only if that covers them.

    Args:
        whole: the model's verdict on them, if that is at hand.
    """
    answers, whole, unusual = _answer_in_blocks(model, samples, whole)
    doubts, uncovered = (
        unusual_doubts(unusual, len(samples)),
        _why_uncovered(model, samples, answers),
    )
    if uncovered:
        model, doubts = model.without_certificate(), (*doubts, uncovered)
        answers, whole, _ = _answer_in_blocks(model, samples, whole)
    if stricter := _stricter(model, samples, answers):
        model, doubts = stricter[0], (*doubts, stricter[1])
        answers, whole, _ = _answer_in_blocks(model, samples, whole)
    warn(*doubts)

    names, (best, rival) = column([*model.candidates.class_names, ""]), answers.pairs.T
    faults, inbox = samples.listed("faults"), model.judge.inbox
    features, places = each_window_once(samples)
    group = model.judge.groups(model.scaling(features))
    return Predictions(
        ids=tuple(samples.ids),
        accepted=answers.accepted,
        predicted=tuple(names[best]),
        confidence=answers.confidence,
        runner_up=tuple(np.where(rival == best, "", names[rival])),
        candidates=model.candidates.class_names,
        kinds=model.kinds,
        labels=tuple(samples.listed("classes", "")),
        unfamiliar=answers.unfamiliar,
        refusals=tuple(fault or own for fault, own in zip(faults, answers.refusals, strict=True)),
        shortlist=tuple(answers.shortlists),
        broader=tuple(answers.families.tolist()) if model.broader else None,
        events=_events(samples, answers),
        group=None if group is None else tuple(np.where(answers.accepted, "", group[places])),
        groups={name: each.description for name, each in inbox.named_groups.items()}
        if inbox
        else {},
        doubts=(*model.doubts, *doubts),
        index=samples.index,
        details=_Details(model, samples.snapshot(), answers.pairs, whole, uncovered),
    )


def _answer_in_blocks(
    model: State, samples: Samples, whole: Verdict | None
) -> tuple[_Answers, Verdict | None, int]:
    """The answers, the verdict if one block held it all, and how many samples look unusual."""
    blocks, places, unusual = [], [], 0
    alike = answered_alike(samples)
    for rows, verdict in [(np.arange(len(samples)), whole)] if whole else model.verdicts(samples):
        if alike is None:
            blocks.append(_answer(model, verdict))
        else:
            _, firsts, copies = np.unique(alike[rows], return_index=True, return_inverse=True)
            blocks.append(_Answers._make(x[copies] for x in _answer(model, verdict.select(firsts))))
        places.append(rows)
        unusual += verdict.unusual
    if len(blocks) == 1:
        return blocks[0], verdict, unusual
    order = np.concatenate(places).argsort()
    return (
        _Answers._make(np.concatenate(parts)[order] for parts in zip(*blocks, strict=True)),
        None,
        unusual,
    )


def _stricter(model: State, samples: Samples, answers: _Answers) -> tuple[State, str] | None:
    """The model with a higher threshold and the reason, if the batch calls for one."""
    firsts = np.unique(first_of_event(samples.events, len(samples)))
    if model.outcomes is None:
        sound = firsts[~samples.has_fault()[firsts]]
        return thresholds.for_untested(model, answers.accepted[sound])
    return thresholds.for_batch(model, _shares(model, samples, answers, firsts))


def _shares(
    model: State, samples: Samples, answers: _Answers, firsts: np.ndarray
) -> np.ndarray | None:
    columns = answers.pairs[:, 0], answers.confidence, answers.unfamiliar
    shares = thresholds.batch_shares(model, *(column[firsts] for column in columns))
    if shares is None or model.judge.inbox is None:
        return shares
    sound = firsts[answers.confidence[firsts] > 0]
    rows = np.sort(np.random.default_rng(0).permutation(sound)[:_MOST_COUNTED])
    return thresholds.inbox_shares(model, model.scaling(samples.features)[rows])


def _why_uncovered(model: State, samples: Samples, answers: _Answers) -> str | None:
    """Why the model's certificate says nothing of these samples; None if it does, or is absent."""
    if model.scope is None:
        return None
    answered = Answered(
        features=model.scaling(samples.features),
        events=samples.listed("events", ""),
        is_sound=~samples.has_fault(),
        best=answers.pairs[:, 0],
        accepted=answers.accepted,
        pool_sizes=answers.pool_sizes,
    )
    batch = profile_of(answered, model.spacing, model.judge.inbox if model.scope.in_inbox else None)
    names = changes.feature_names(model.windows, model.feature_names) if model.windows else None
    cause = difference(model.scope, batch, names or model.feature_names) if batch else None
    return cause and f"The certificate does not cover this batch, and is not used. {cause}"


def _events(samples: Samples, answers: _Answers) -> tuple[str, ...]:
    """Each sample's event. One that spoke against a guessed event is no longer in it."""
    events = column(samples.listed("events", ""))
    if samples.guessed_events:
        stands_alone = (answers.pool_sizes == 1) & (answers.confidence > 0)
        events[stands_alone & (column(samples.answered_together()) != "")] = ""
    return tuple(events)


def _answer(model: State, found: Verdict) -> _Answers:
    names, threshold = model.candidates.class_names, model.threshold
    least = np.float64(np.inf if threshold is None else threshold)
    accepted, best = found.eligible & (found.confidence >= least), found.scores.argmax(axis=1)
    rival = np.where(np.arange(len(names)) == best[:, None], -np.inf, found.scores).argmax(axis=1)
    pairs = np.where(found.confidence > 0, (best, rival), NOT_FOUND).T
    return _Answers(
        pairs=pairs,
        confidence=found.confidence,
        unfamiliar=found.probabilities[:, -1].astype(float),
        accepted=accepted,
        refusals=column(_refusals(model, found, pairs, accepted)),
        shortlists=column(shortlists(found.probabilities, names, model.cutoffs)),
        families=_families(model, found.probabilities, accepted),
        pool_sizes=found.pool_sizes,
    )


def _refusals(
    model: State, found: Verdict, pairs: np.ndarray, accepted: np.ndarray
) -> Iterator[Refusal | None]:
    """A sample is unfamiliar if none of these takes more from its best class than the rivals do."""
    names, none = model.candidates.class_names, found.probabilities[:, -1]
    unfamiliar, no_threshold = Refusal("unfamiliar"), Refusal("no threshold")
    if model.threshold is None:
        yield from (no_threshold if eligible else unfamiliar for eligible in found.eligible)
        return
    is_torn = (1 - none - found.confidence > none) | (none == 0)
    for is_accepted, torn, (best, rival) in zip(accepted, is_torn, pairs.tolist(), strict=True):
        if is_accepted:
            yield None
        else:
            yield Refusal("torn", (names[best], names[rival])) if torn else unfamiliar


def shortlists(
    probabilities: np.ndarray, candidates: Sequence[str], cutoffs: np.ndarray
) -> tuple[tuple[str, ...], ...]:
    """Each sample's likely answers. The best is always listed, which only adds to the coverage."""
    names = (*candidates, NONE)
    listed = probabilities >= cutoffs
    listed[np.arange(len(listed)), probabilities.argmax(axis=1)] = True
    lists: list[list[str]] = [[] for _ in listed]
    rows, columns = listed.nonzero()
    for at in np.argsort(-probabilities[listed], kind="stable"):
        lists[rows[at]].append(names[columns[at]])
    return tuple(map(tuple, lists))


def _families(model: State, probabilities: np.ndarray, accepted: np.ndarray) -> np.ndarray:
    """The family of an accepted class, or of a refused sample where that keeps to the aim."""
    if model.broader is None:
        return np.full(len(accepted), "")
    own = families(model.candidates, model.broader.column)
    best, share = best_family(probabilities, own)
    is_sure = share >= (np.inf if model.broader.threshold is None else model.broader.threshold)
    of_answers = own[probabilities[:, :-1].argmax(axis=1)]
    return np.select([accepted, is_sure], [of_answers, best], "")
