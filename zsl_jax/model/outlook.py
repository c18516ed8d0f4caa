"""What to expect of each kind of sample, and what to do next."""

from collections.abc import Iterator

import numpy as np

from zsl_jax.data.names import some
from zsl_jax.model.state import State
from zsl_jax.world.outcomes import DESCRIBED, STRANGER, TRAINED
from zsl_jax.world.young_world import least_labels

_FEW, _HALF = 0.05, 0.5
_ASK = "`zsl-jax review` asks for them and learns them. In Python, `ask` and `update` do."


def by_kind(model: State) -> Iterator[str]:
    """The share of each kind that an open world's estimated threshold should name, and advice."""
    if not model.judge.learns or model.certificate:
        return
    names = model.candidates.class_names
    unlabelled = np.array(names, object)[model.judge.sample_counts(names) == 0].tolist()
    if (outcomes := model.outcomes) is None or model.estimate is None:
        if model.estimate is None:
            yield f"Next        {_first_steps(model)}"
        return
    accepted = model.estimate.accepts(outcomes.judged)
    named = [outcomes.mean(accepted & outcomes.correct, kind) for kind in (TRAINED, DESCRIBED)]
    is_trained = model.kinds == "trained"
    kinds = ("trained classes", "other listed ones")
    present = is_trained.any(), not is_trained.all()
    if not is_trained.any():
        kinds = ("classes with labels", "classes without")
        present = len(unlabelled) < len(names), bool(unlabelled)
    parts = [
        f"{share:.0%} of {kind}"
        for share, kind, is_there in zip(named, kinds, present, strict=True)
        if is_there
    ]
    yield (
        f"Expect      it to name {' and '.join(parts)}, and to accept "
        f"{outcomes.mean(accepted, STRANGER):.0%} of strangers by mistake."
    )
    if unlabelled and named[DESCRIBED] < _FEW:
        advice = f"descriptions will hardly name {some(unlabelled, 3)}. Label a sample of each."
    elif not model.judge.inbox:
        advice = "`adapt` to your unlabelled samples, and then label some 20 of them."
    elif unlabelled or min(np.compress(present, named)) < _HALF:
        advice = "label 20 more samples."
    else:
        return
    yield f"Next        {advice} {_ASK}"


def _first_steps(model: State) -> str:
    """What would let a model that has no estimate tell how often it errs."""
    if (classes := len(model.candidates.class_names)) == 1:
        return "`calibrate` on labelled samples, since labels of one class cannot test each other."
    first = "" if model.judge.inbox else "`adapt` to your samples, and then "
    least = least_labels(has_texts=model.sources is not None)
    in_all = f", and at least {least} in all" if 2 * classes < least else ""
    return f"{first}label about two samples for each class{in_all}. {_ASK}"
