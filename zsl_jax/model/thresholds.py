"""The estimated threshold of a model as it is now, for an aim and for a batch."""

import dataclasses

import numpy as np

from zsl_jax.errors import InputError
from zsl_jax.model.state import M, State
from zsl_jax.world.outcomes import SHIFTED_CAUTION
from zsl_jax.world.strangers import refuting_shares

_LARGE_BATCH, _BY_CHANCE = 100, 0.05


def settled(model: M) -> M:
    """The model once its judge has changed: it weighs its evidence, and finds its threshold."""
    judge = model.judge.learner().settled(model.signatures(model.candidates))
    changed = dataclasses.replace(model, judge=judge)
    if changed.outcomes:
        return dataclasses.replace(changed, estimate=changed.outcomes.estimate(model.risk))
    return changed if model.own_threshold is None else dataclasses.replace(changed, estimate=None)


def without_inbox(model: M) -> M:
    """The model as it would be had it never adapted."""
    if model.judge.inbox is None:
        return model
    return settled(dataclasses.replace(model, judge=model.judge.learner().with_inbox(None)))


def at_risk(model: M, risk: float) -> M:
    """The model with an estimated threshold for this aim, and no certificate."""
    is_untrained = model.expectation is None and bool(model.judge.learns or model.sources)
    if not (model.outcomes or is_untrained):
        raise InputError(
            "This model keeps no held-out answers from which to estimate another threshold. Fit "
            "it again, or calibrate it at that risk."
        )
    broader = model.broader
    if broader and risk < model.risk:  # Its threshold was found for the laxer aim alone.
        broader = dataclasses.replace(broader, threshold=None)
    return dataclasses.replace(
        model.without_certificate(),
        estimate=model.outcomes.estimate(risk) if model.outcomes else None,
        own_threshold=1 - risk if is_untrained else None,
        broader=broader,
    )


def batch_shares(
    model: State, best: np.ndarray, confidence: np.ndarray, unfamiliar: np.ndarray
) -> np.ndarray | None:
    """Each kind's share of some events, if their answers refute the assumed share of strangers."""
    if model.outcomes is None:
        return None
    usable = confidence > 0  # Faulty and foreign samples are never accepted anyway.
    answers = confidence, unfamiliar, (model.kinds == "trained")[best]
    return refuting_shares(model.outcomes, *(column[usable] for column in answers))


def inbox_shares(model: State, features: np.ndarray) -> np.ndarray | None:
    """As `batch_shares`, by the answers that it would give without its inbox.

    Adapting shifts the answers otherwise in each inbox, so those before it are the safer guide.
    """
    plain = without_inbox(model)
    found = plain.classifier.verdict(features)
    answers = found.scores.argmax(axis=1), found.confidence, found.probabilities[:, -1]
    return batch_shares(plain, *answers)


def for_untested(model: M, accepted: np.ndarray) -> tuple[M, str] | None:
    """A model that accepts nothing and the reason, if no test backs its few sure answers.

    A backbone that does not know the names is still sure now and then, by chance.

    Args:
        accepted: for each event of a batch that has no fault.
    """
    if model.certificate or model.estimate or len(accepted) < _LARGE_BATCH:
        return None
    if not 0 < accepted.mean() < _BY_CHANCE:
        return None
    return dataclasses.replace(model, own_threshold=None), (
        f"The model is sure of only {accepted.sum():,} of {len(accepted):,} samples, as it may be "
        "by chance where it does not know the names. So nothing is accepted until labels test it."
    )


def for_batch(model: M, shares: np.ndarray | None) -> tuple[M, str] | None:
    """A stricter model and the reason, if a batch has more strangers than the estimate assumes."""
    outcomes, old = model.outcomes, model.threshold
    if model.certificate or outcomes is None or old is None or shares is None:
        return None
    estimate = dataclasses.replace(outcomes.with_shares(shares), caution=SHIFTED_CAUTION).estimate(
        model.risk
    )
    if estimate.threshold is not None and estimate.threshold <= old:
        return None
    change = "nothing is accepted"
    if estimate.threshold is not None:
        change = f"the threshold rises from {old:.3g} to {estimate.threshold:.3g}"
    return dataclasses.replace(model, estimate=estimate), (
        f"About {shares[-1]:.0%} of this batch look like strangers, where the model expects "
        f"{outcomes.shares[-1]:.0%}. To keep to the aim, {change}. `adapt` on the batch, or labels "
        "for some of its strangers, would let it accept more."
    )
