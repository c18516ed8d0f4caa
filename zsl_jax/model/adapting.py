"""Learning from an unlabelled inbox: its clusters, its groups of strangers and its drift."""

import dataclasses

import numpy as np
import scipy

from zsl_jax.data.events import event_numbers, first_of_event
from zsl_jax.data.names import some
from zsl_jax.data.samples import Samples
from zsl_jax.model.changes import changes
from zsl_jax.model.explaining import in_words
from zsl_jax.model.state import M, State
from zsl_jax.model.thresholds import inbox_shares, settled, without_inbox
from zsl_jax.search.queries.phrases import phrase
from zsl_jax.world import clusters
from zsl_jax.world.ledger import Inbox, StrangerGroup
from zsl_jax.world.verdict import Verdict

MOST_KEPT = 6000
_LEAST_SAMPLES, _LEAST_A_CLASS = 30, 4
_LEAST_COVERAGE = 0.1  # Under this, a model that cannot move its threshold would deepen its errors.
_MOST_LOSS = 0.03
_LEAST_GROUP, _STRANGE = 4, 0.4
_DIFFERENCES, _LEAST_DIFFERENCE = 2, 0.25


class CannotAdaptError(Exception):
    """Says why an inbox would not help."""


def adapt(model: M, samples: Samples) -> M:
    """The model with this inbox in place of any earlier one, or a `CannotAdaptError`."""
    plain = without_inbox(model)
    features, unknown = _evidence(plain, samples)
    judge = plain.judge.learner().adapt(features, _stranger_shift(plain, features))
    return describe_inbox(settled(dataclasses.replace(plain, judge=judge)), unknown)


def describe_inbox(model: M, unknown: float = 0.0) -> M:
    """The model with its inbox's groups of strangers, and with words on its drift.

    Args:
        unknown: the share of the inbox that was left out as faulty or of another kind.
    """
    inbox = model.judge.inbox
    assert inbox is not None
    plain = without_inbox(model)
    before, after = (each.classifier.verdict(inbox.features) for each in (plain, model))
    groups = _groups(model, inbox, before, after)
    drift = _drift(model, _accepted(plain, before).mean(), after, unknown)
    return _with_inbox(model, dataclasses.replace(inbox, groups=groups, drift=drift))


def _with_inbox(model: M, inbox: Inbox | None) -> M:
    return dataclasses.replace(model, judge=model.judge.learner().with_inbox(inbox))


def _stranger_shift(model: State, features: np.ndarray) -> float:
    """The change in a stranger's log-odds that suits an inbox with more of them than expected."""
    if (shares := inbox_shares(model, features)) is None or not model.judge.strangers:
        return 0.0
    return float(scipy.special.logit(shares[-1]) - scipy.special.logit(model.judge.strangers))


def _evidence(model: State, samples: Samples) -> tuple[np.ndarray, float]:
    """The features of one sample of each event, and the share that is faulty or of another kind."""
    if not model.outcomes and model.estimate and model.estimate.coverage < _LEAST_COVERAGE:
        raise CannotAdaptError("The model's folds found too few of its answers sure enough.")
    if (loss := model.judge.learner().loss_by_adapting()) > _MOST_LOSS:
        raise CannotAdaptError(
            f"In the folds, clusters did not follow the classes, and cost {loss:.0%} of accuracy."
        )
    events = np.unique(first_of_event(samples.answered_together(), len(samples)))
    drawn = samples.select(np.sort(np.random.default_rng(0).permutation(events)[:MOST_KEPT]))
    features = np.asarray(model.scaling(drawn.features), np.float32)
    found = model.classifier.verdict(features)
    # A new fault may drive a sensor out of range, and its windows are to form a group all the same.
    is_sound = ~drawn.has_fault() | (drawn.has_fault("broken reading") & bool(model.windows))
    usable, best = (found.confidence > 0) & is_sound, found.scores.argmax(axis=1)
    copies = event_numbers(features, best, None, model.spacing)
    kept = np.flatnonzero(usable)[np.unique(copies[usable], return_index=True)[1]]
    if len(kept) < (needed := max(_LEAST_SAMPLES, _LEAST_A_CLASS * len(set(best[kept])))):
        raise CannotAdaptError(
            f"The inbox has too few samples to form clusters: {len(kept):,} of {needed:,} or so, "
            "where a burst counts once."
        )
    return features[kept], 1 - usable.mean()


def _groups(
    model: State, inbox: Inbox, before: Verdict, after: Verdict
) -> tuple[StrangerGroup, ...]:
    """The widest clusters that are of strangers, by the number of their refused samples."""
    own = inbox.clusters[-1]
    # A description seldom names a fault, so its likeness to one is no reason to leave it ungrouped.
    is_guess = (model.judge.sample_counts(model.candidates.class_names) == 0) & bool(model.windows)
    is_strange = clusters.means(after.probabilities, own) @ np.append(is_guess, True) > _STRANGE
    members = model.judge.learner().widest_clusters(inbox.features)[~_accepted(model, after)]
    sizes = np.bincount(members[members >= 0], minlength=len(is_strange))
    chosen = np.flatnonzero(is_strange & (np.bincount(own) >= _LEAST_GROUP) & (sizes > 0))
    likes = clusters.means(before.scores, own).argmax(axis=1)
    return tuple(
        StrangerGroup(at, int(sizes[at]), _description(model, inbox.features[own == at], likes[at]))
        for at in sorted(chosen.tolist(), key=lambda at: -sizes[at])
    )


def _description(model: State, features: np.ndarray, like: int) -> str:
    """The nearest class, and the attributes in which these samples seem to differ most from it."""
    table, likeness = model.candidates, f"like {model.candidates.class_names[like]}"
    if model.windows:
        (own,) = changes(model.windows, model.feature_names, np.median(features, axis=0)[None])
        return "; ".join(own) or "no clear change that they share"
    if not (names := table.attribute_names):
        return likeness
    legend = table.legend.spelled_out(names)
    shares = legend.comparable(table.attributes)[:, : len(names)]
    seeming = scipy.special.expit(model.searcher.log_odds(features, slice(None))).mean(axis=0)
    gaps = np.nan_to_num(seeming - shares[like] / (np.nanmax(shares) or 1)) * model.searcher.learnt
    said: dict[str, str] = {}
    # What the samples have says more than what they lack, and a column speaks once.
    for index in np.argsort(-np.maximum(gaps, -gaps / 2)):
        if abs(gaps[index]) >= _LEAST_DIFFERENCE:
            words = in_words(phrase(names[index], legend.sources[index], gaps[index] > 0))
            said.setdefault(words.partition(":")[0], words)
    differences = "; ".join(list(said.values())[:_DIFFERENCES])
    return f"{likeness}, but {differences}" if differences else likeness


def _accepted(model: State, found: Verdict) -> np.ndarray:
    """Which samples pass the estimated threshold, since adapting voids a certificate."""
    threshold = model.without_certificate().threshold
    return found.eligible & (found.confidence >= (np.inf if threshold is None else threshold))


def _drift(model: State, was: float, after: Verdict, unknown: float) -> tuple[str, ...]:
    """How the inbox differs from what the model expected."""
    shares, is_trained = after.probabilities.mean(axis=0), model.kinds == "trained"
    if model.estimate is None:  # Nothing has borne out its probabilities yet.
        return ()
    listed = f"{shares[:-1].sum():.0%} are of listed classes"
    if is_trained.any():
        listed = (
            f"{shares[:-1][is_trained].sum():.0%} are of trained classes, "
            f"{shares[:-1][~is_trained].sum():.0%} of other listed ones"
        )
    lines = [
        f"About {listed}, and {shares[-1]:.0%} look like strangers, of which it expected "
        f"{model.judge.strangers:.0%}.",
        f"It accepts {_accepted(model, after).mean():.0%} of them, and before adapting {was:.0%}.",
    ]
    if unknown >= 0.01:
        lines.append(f"{unknown:.0%} of the inbox is blank, broken or of another kind: left out.")
    is_unfound = ~is_trained & (after.probabilities[:, :-1].max(axis=0) < 0.5)
    if unfound := np.array(model.candidates.class_names, object)[is_unfound].tolist():
        lines.append(
            f"It recognises no sample as {some(unfound)}. They may be there all the same, and "
            "one label for each would let it find them."
        )
    return tuple(lines)
