"""A model in words."""

import textwrap
from collections.abc import Iterator

import numpy as np

from zsl_jax.core.scalings import SCALINGS
from zsl_jax.core.windows import STATISTICS
from zsl_jax.data.backbones import is_tuned
from zsl_jax.data.legend import source_of
from zsl_jax.data.names import some
from zsl_jax.model import outlook
from zsl_jax.model.state import State
from zsl_jax.world.expectation import Expectation

FOR_ITS_INBOX = "The model has adapted to its samples, so the certificate is for their inbox alone."
_OF_EVENTS = "An event counts once, however many samples it has, and so do near-copies."
_DRAWN_ALIKE = "It holds for samples that are drawn like those."
_LITTLE = 0.25
_WHAT_HELPS = (
    "More seen classes would let it accept more, and so would attributes that tell look-alikes "
    "apart, a higher --risk, or `calibrate` on labelled samples."
)
_TUNING_FLATTERS = (
    "The backbone was fine-tuned. If that was on these seen classes, the folds are not new to it, "
    "and every estimate here is too hopeful. Calibrate on labelled samples of the new classes."
)
_BLOCKS_FLATTER = (
    "Some class has only one run, so the folds held out blocks of it. Blocks of one run are more "
    "alike than two runs are, so this forecast is hopeful. Calibrate on other runs."
)


def summary(model: State, column_weights: dict[str, float]) -> str:
    """What it is, and what to expect of it."""
    names = model.candidates.class_names
    settings = ", ".join(f"{n}={value}" for n, value in model.judge.settings(model.fitted).items())
    lines = [
        f"Method      {model.judge.method_name(model.fitted)}",
        *([f"Settings    {settings}"] if settings else ()),
        *_choice(model),
        f"Backbone    {model.backbone or 'not recorded'}",
        f"Candidates  {len(names):,}{': ' if names else ''}{some(names, 3)}",
        *model.judge.describe(model.kinds),
        *_columns(model, column_weights),
        *_broader(model),
        *_outlook(model),
        *outlook.by_kind(model),
    ]
    return "\n".join([*lines, basis(model)])


def basis(model: State, lead: str = "No certificate.") -> str:
    """Where its threshold comes from, and what that takes for granted."""
    if model.certificate:
        parts = [str(model.certificate)]
        parts += [_DRAWN_ALIKE] if model.certificate.certified else []
        parts += [_OF_EVENTS] if model.certificate.unit == "events" else []
        parts += [FOR_ITS_INBOX] if model.scope and model.scope.is_of_inbox else []
    elif model.estimate:
        parts = [lead, model.estimate.in_words(model.judge.judged_by)]
        parts += [_TUNING_FLATTERS] if is_tuned(model.backbone) else []
        parts += [_BLOCKS_FLATTER] if model.held_out_blocks else []
    else:
        test = "labels" if model.judge.learns else "`calibrate`"
        parts = [
            lead,
            f"With too few samples to train on, only {test} can tell how often it errs.",
        ]
        if model.threshold is not None and (model.sources or model.judge.learns):
            parts.append(f"It accepts an answer that it is {model.threshold:.0%} sure of, or more.")
    if (
        model.expectation
        and model.estimate
        and not model.certificate
        and model.estimate.coverage < _LITTLE
    ):
        parts.append(_WHAT_HELPS)
    if model.threshold is None:
        return " ".join([*parts, "Nothing is accepted."])
    if model.uncovered:
        parts.append(caveat(model.uncovered))
    parts += model.judge.caveats()
    return " ".join([*parts, *(model.calibration.shortlists if model.calibration else ())])


def caveat(uncovered: tuple[str, ...]) -> str:
    """Names the candidates of which calibration had no samples."""
    return f"The certificate does not cover {some(uncovered)}, of which there were no samples."


def _broader(model: State) -> Iterator[str]:
    if model.broader:
        threshold, rule = (
            model.broader.threshold,
            "never for a refused sample, as that errs too often",
        )
        if threshold is not None:
            rule = f"also for a refused sample, from a probability of {threshold:.1%}"
        yield f"Broader     {model.broader.column}: {rule}"


def _outlook(model: State) -> Iterator[str]:
    if (expectation := model.expectation) is None:
        return
    if expectation.is_near_chance or expectation.may_be_chance:
        yield _near_chance(expectation, bool(model.compared or model.windows))
    yield from model.judge.outlook(expectation, model.forecast)


def _near_chance(expectation: Expectation, was_auto: bool) -> str:
    other_method = "" if was_auto else ", and so may --method=auto"
    verdict = "are near chance"
    if not expectation.is_near_chance:
        verdict = "vary so much that they cannot be told from chance"
    return (
        f"The folds {verdict}: {np.mean(expectation.accuracies):.0%} on held-out classes, where "
        f"guessing gives {expectation.chance:.0%}. Do not rely on it for a class that has no "
        "samples until you have tested that. Check that each label is that of its own sample. "
        f"More seen classes or other attributes may help{other_method}."
    )


def _choice(model: State) -> Iterator[str]:
    if model.windows:
        statistics = f"each sensor's {', '.join(STATISTICS)}"
        yield f"Samples     windows of {model.windows.length:,} rows: {statistics}"
    if model.window_trials:
        yield "Window      chosen by the folds' answers for listed classes:"
        yield from (f"{'':<14}{each}" for each in model.window_trials)
    if model.scaling.kind != "none":
        yield f"Features    {model.scaling.kind}: {SCALINGS[model.scaling.kind]}"
    if model.compared:
        yield "Chosen by   accuracy on held-out classes, before tuning:"
        yield from (f"{'':<14}{each}" for each in model.compared)


def _columns(model: State, weights: dict[str, float]) -> Iterator[str]:
    legend = model.table.legend
    if sources := model.sources:
        used = ["attributes"] * bool(model.table.attribute_names) + list(sources.texts)
        encoder = sources.encoder or "the backbone's text tower"
        yield f"Sources     {', '.join(used)}; texts are encoded by {encoder}"
    if weights:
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
