"""How far a review is: what is named, at what risk, and what more labels would add."""

import collections
import itertools
from collections.abc import Iterator

import numpy as np

from zsl_jax.data.names import some
from zsl_jax.model.round_labels import Trial
from zsl_jax.model.state import State
from zsl_jax.report.predictions import Predictions
from zsl_jax.selective.certificate import certify
from zsl_jax.world.young_world import least_labels

_LEAST_LESSON, _USUAL_LESSON = 10, 20
_WORTH_TELLING = 0.02  # of the inbox


def named(found: Predictions, labels: np.ndarray, is_faulty: np.ndarray) -> str:
    """Tells how much of the inbox has a label or an accepted answer."""
    is_labelled = labels != ""
    by_model = np.sum(found.accepted & ~is_labelled)
    total = by_model + is_labelled.sum()
    faults = collections.Counter(itertools.compress(found.outcomes, is_faulty & ~is_labelled))
    counts = ", ".join(f"{count:,} as {kind}" for kind, count in faults.most_common())
    return (
        f"Named {total:,} of {len(found):,} ({total / len(found):.0%}): {is_labelled.sum():,} by "
        f"your labels, and {by_model:,} by the model.{counts and f' It sets aside {counts}.'}"
    )


def made_classes(before: State, after: State) -> Iterator[str]:
    """Tells which classes the labels have added, so that a slip of the pen is seen."""
    if new := [name for name in after.made_classes if name not in before.made_classes]:
        yield f"Your labels add the classes {some(new, 20)}."


def risk(model: State, found: Predictions, trial: Trial | None) -> str:
    """Tells how often the accepted answers are wrong, and what the random batch lacks."""
    if trial is None or trial.certificate is model.certificate:
        return found.basis
    return f"{found.basis} On the random batch: {trial.certificate}"


def teaching_step(model: State, refused: float) -> Iterator[str]:
    """Tells how many more labels should teach it.

    Args:
        refused: the share of the inbox that has neither a label, nor a fault, nor is accepted.
    """
    names = model.candidates.class_names
    if not model.judge.learns or (model.certificate and refused < _WORTH_TELLING):
        return
    if model.estimate is None:
        wanted = max(2 * len(names), least_labels(has_texts=model.sources is not None))
        more = max(wanted - len(set(model.judge.learner().ledger.events)), _LEAST_LESSON)
        yield f"Label the first {more:,} cards or so, from which it learns the classes."
    elif refused >= _WORTH_TELLING:
        lacking = np.array(names, object)[model.judge.sample_counts(names) == 0].tolist()
        which = f" It has no sample of {some(lacking, 3)}." if lacking else ""
        yield (
            f"Label the first {_USUAL_LESSON} cards or so, which teach it most about the "
            f"{refused:.0%} that it refuses.{which}"
        )


def testing_step(trial: Trial | None, size: int, open_cards: int, aim: float) -> Iterator[str]:
    """Tells what more labels of the random batch would add.

    Args:
        size, open_cards: how many events it has, and how many of its cards have no label.
    """
    if trial and trial.certificate.certified:
        if trial.reachable - (coverage := trial.certificate.coverage) >= _WORTH_TELLING:
            yield (
                f"More labels in the random batch could raise the {coverage:.0%} that it accepts, "
                f"to {trial.reachable:.0%} at most."
            )
    elif not (size and certify(np.arange(size), np.ones(size, bool), aim).certified):
        yield f"The random batch has {size:,} events, too few for a guarantee of {100 * aim:g}%."
    elif open_cards:
        yield f"For a guarantee, label the {open_cards:,} open cards of the random batch."
    elif trial:
        yield "For a guarantee, teach it more, enlarge the random batch, or allow a higher --risk."
