"""A model after fitting, after adapting to its stream, and after the 20 labels that it asks for."""

from collections.abc import Iterator

import numpy as np

from experiments.studies import baselines
from experiments.studies.stream import Stream
from zsl_jax import Model

AIM, OVER, LABELS = 0.1, 0.15, 20

Figures = dict[str, float]


def study(model: Model, stream: Stream, *, weighted: bool) -> dict[str, Figures]:
    """One split's figures at each stage. The last leaves out the samples that were labelled.

    Args:
        weighted: whether the kinds have the shares that `fit` assumes, and only described samples
            count as useful. Otherwise the stream is as it comes, and all listed samples count.
    """
    adapted = stream.adapt(model)
    asked = adapted.ask(stream.features, LABELS, events=stream.events)
    is_left = ~stream.with_their_events(asked)
    if stream.events is not None:  # A label is for a whole event.
        asked = np.flatnonzero(~is_left)
    lesson, rest = stream.select(asked), stream.select(is_left)
    taught = lesson.teach(adapted)
    stages = {
        "Fitted": _measure(model, stream, weighted),
        "Adapted": _measure(adapted, stream, weighted),
        f"{LABELS} labels": _measure(taught, rest, weighted),
    }
    # The baselines get the training set and the same labels.
    known, count = stream.known, len(stream.known)
    both = np.vstack([np.asarray(known.features), stream.features])
    rows, labels = (
        np.append(range(count), count + asked),
        np.array(known.listed("classes") + lesson.answers()),
    )
    for name, answers in baselines.answers(both, known, rows, labels).items():
        right = answers[count:][is_left] == rest.labels
        stages[f"{LABELS} labels"][name] = right[_counted(rest, weighted)].mean()
    return stages


def _counted(stream: Stream, weighted: bool) -> np.ndarray:
    return stream.kinds == "described" if weighted else stream.kinds != "stranger"


def _measure(model: Model, stream: Stream, weighted: bool) -> Figures:
    found, counted = stream.predict(model), _counted(stream, weighted)
    confidence, right = stream.outcomes(found)
    weight = stream.weights() if weighted else np.full(len(right), 1 / len(right))
    order = np.argsort(-confidence, kind="stable")
    taken, wrong = weight[order].cumsum(), (weight * ~right)[order].cumsum()
    useful = (right & counted)[order].cumsum() / counted.sum()
    return {
        "Useful": np.mean((found.accepted & right)[counted]),
        "errors": weight @ (found.accepted & ~right),
        "Hindsight": useful[wrong <= AIM * taken].max(initial=0),
        "Coverage": weight @ found.accepted,
        "Accuracy": right[counted].mean(),
    }


def summary(splits: list[dict[str, Figures]]) -> Iterator[dict[str, str]]:
    """A row for each stage. Risk is pooled over the splits, and the others are means."""
    for stage in splits[0]:
        of = {key: np.array([each[stage][key] for each in splits]) for key in splits[0][stage]}
        errors, accepted = of.pop("errors"), of["Coverage"]
        yield {
            "Stage": stage,
            "Risk": f"{errors.sum() / accepted.sum():.1%}" if accepted.any() else "",
            "Over": f"{np.sum(errors > OVER * accepted)} of {len(splits)}",
            **{name: f"{own.mean():.0%}" for name, own in of.items()},
        }
