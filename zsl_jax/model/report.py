"""A model in words."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from zsl_jax.core.method import label
from zsl_jax.core.scalings import KINDS
from zsl_jax.data.legend import source_of
from zsl_jax.data.names import some
from zsl_jax.data.photos.identity import is_tuned
from zsl_jax.model.answering import kinds_of
from zsl_jax.model.calibrating import caveat
from zsl_jax.model.findings import Expectation

if TYPE_CHECKING:
    from zsl_jax.model.model import Model

_FOLDS_FLATTER = (
    "Expect less on new classes, and much less if they are more numerous or more alike."
)
_TUNING_FLATTERS = (
    "The backbone was fine-tuned. If that was on these seen classes, the folds are not new to it, "
    "and every estimate here is too hopeful. Calibrate on labelled samples of the new classes."
)


def summary(model: "Model") -> str:
    """What it is, and what to expect of it."""
    names, settings = (
        model.candidates.class_names,
        (model.fitted.method.base() or model.method).settings(),
    )
    lines = [
        f"Method      {label(model.method)}",
        f"Settings    {', '.join(f'{name}={value}' for name, value in settings.items())}",
        *_choice(model),
        f"Backbone    {model.backbone or 'not recorded'}",
        f"Candidates  {len(names):,}{': ' if names else ''}{some(names, 3)}",
        *_world(model),
        *_columns(model),
    ]
    if model.expectation is None:
        return "\n".join([*lines, basis(model)])
    if model.open_world is None:  # The folds' figure is of held-out classes among themselves.
        lines.append(str(model.expectation))
    if model.expectation.is_near_chance or model.expectation.may_be_chance:
        lines.append(_near_chance(model.expectation, bool(model.compared)))
    if not model.expectation.is_near_chance:  # A forecast would then be of noise.
        lines += _outlook(model)
    return "\n".join([*lines, basis(model)])


def basis(model: "Model") -> str:
    """Where its threshold comes from, and what that takes for granted."""
    limit = model.certificate or model.estimate
    if limit is None:
        return (
            "The model had too few classes to train on, so it cannot tell how often it is right, "
            "and accepts every answer. It abstains only after `calibrate`."
        )
    parts = [str(limit)] if model.certificate else ["No certificate.", str(limit)]
    if is_tuned(model.backbone) and not model.certificate:
        parts.append(_TUNING_FLATTERS)
    if limit.threshold is None:
        return " ".join([*parts, "Nothing is accepted."])
    if model.uncovered:
        parts.append(caveat(model.uncovered))
    if model.open_world is None:
        parts.append("This holds only if every sample is of a candidate.")
    elif model.calibration:
        parts += model.calibration.shortlists
    return " ".join(parts)


def _outlook(model: "Model") -> Iterator[str]:
    if model.forecast:
        yield str(model.forecast)
    elif model.open_world is None:
        yield _FOLDS_FLATTER


def _near_chance(expectation: Expectation, was_auto: bool) -> str:
    other_method = "" if was_auto else ", and so may --method=auto"
    verdict = "are near chance"
    if not expectation.is_near_chance:
        verdict = "vary so much that they cannot be told from chance"
    return (
        f"The folds {verdict}: {np.mean(expectation.accuracies):.0%} on held-out classes, where "
        f"guessing gives {expectation.chance:.0%}. Test the model on labelled samples before you "
        "rely on it. Check that each label is that of its own sample. "
        f"More seen classes or other attributes may help{other_method}."
    )


def _choice(model: "Model") -> Iterator[str]:
    if model.scaling.kind != "none":
        yield f"Features    {model.scaling.kind}: {KINDS[model.scaling.kind]}"
    if model.compared:
        yield "Chosen by   accuracy on held-out classes, before tuning:"
        yield from (f"{'':<14}{each}" for each in model.compared)


def _columns(model: "Model") -> Iterator[str]:
    legend = model.table.legend
    if sources := model.sources:
        used = ["attributes"] * bool(model.table.attribute_names) + list(sources.texts)
        encoder = sources.encoder or "the backbone's text tower"
        yield f"Sources     {', '.join(used)}; texts are encoded by {encoder}"
    if weights := model.column_weights:
        shown = [f"{name} {share:.0%}" for name, share in weights.items() if share >= 0.01]
        if rest := len(weights) - len(shown):
            shown.append(f"and {rest:,} under 1%: {some(list(weights)[-rest:])}")
        yield _wrapped("Weights", shown)
    if labels := [
        column.name
        for column in legend.columns
        if column.kind == "label" and not (sources and source_of(column.name) in sources.texts)
    ]:
        yield f"Labels      {some(labels)}, which are not attributes"


def _wrapped(heading: str, items: list[str]) -> str:
    """Lines break only between items."""
    text = ", ".join(item.replace(" ", "\0") for item in items)
    wrapper = textwrap.TextWrapper(
        100, f"{heading:<12}", " " * 12, break_long_words=False, break_on_hyphens=False
    )
    return wrapper.fill(text).replace("\0", " ")


def _world(model: "Model") -> Iterator[str]:
    if (world := model.open_world) is None:
        yield "World       closed: every sample is taken to be of a candidate"
        return
    kinds, counts = np.unique(kinds_of(model), return_counts=True)
    known = ", ".join(
        f"{count:,} {kind}" for kind, count in zip(kinds[::-1], counts[::-1], strict=True)
    )
    yield f"World       open: {known}; {world.strangers:.0%} of samples expected to be strangers"
    examples = world.examples
    if taught := len(examples.hashes) - examples.fitted:
        yield f"Updates     {taught:,} samples, which the forecast and the estimate predate"
