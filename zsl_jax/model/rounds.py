"""A round of review: from a source, an inbox and the labels so far, to answers and a page."""

import contextlib
import dataclasses
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zsl_jax.data.class_table import Classes
from zsl_jax.data.outputs import check_output, output
from zsl_jax.data.samples import Samples, column
from zsl_jax.errors import InputError, check_rate, warn
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.events import Events, with_events
from zsl_jax.io.labels import Given, Labels, missed_animals
from zsl_jax.io.reading import Source
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.model import adapting, predicting, progress, reviewing
from zsl_jax.model.asking import agenda
from zsl_jax.model.candidates import Names
from zsl_jax.model.inputs import read_for, without_training
from zsl_jax.model.model import Model
from zsl_jax.model.random_batch import RandomBatch
from zsl_jax.model.round_labels import Trial, labels_so_far, new_classes, taught, tested
from zsl_jax.model.starting import keep_texts, starting_model
from zsl_jax.model.windowing import in_windows
from zsl_jax.report.next_round import NextRound
from zsl_jax.report.overhearing import overheard
from zsl_jax.report.predictions import Predictions
from zsl_jax.report.results import Result

_USUAL_RISK = 0.1
# What each of a review's files is. No other command's output is of these kinds.
_OUTPUTS = {
    "model.zsl": "model of a review",
    "answers.csv": "table of a review",
    "review.html": "page of a review",
}


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ReviewRound(Result):
    """What a round of review has found. `str` says how far the work is.

    Attributes:
        model: adapted, taught, and certified if the random labels allow it.
        predictions: that model's, for the inbox.
        labels: each sample's label, or "".
        questions: the ids to label next, one for each card, those that teach most first.
        batch: the ids of the random batch that have no label yet, to be labelled in this order.
        lines: what `str` says.
    """

    name = "a review"

    model: Model
    predictions: Predictions
    labels: tuple[str, ...]
    questions: tuple[str, ...]
    batch: tuple[str, ...]
    lines: tuple[str, ...]

    @property
    def answers(self) -> tuple[str, ...]:
        """Each sample's label, or else the model's accepted class, or else ""."""
        found = self.predictions
        accepted = np.where(found.accepted, column(found.predicted), "")
        return tuple(label or name for label, name in zip(self.labels, accepted, strict=True))

    def columns(self) -> dict[str, Sequence[Any]]:
        return self.predictions.columns() | {"label": self.labels, "answer": self.answers}

    def summary(self) -> list[Sequence[Any]]:
        return self.predictions.summary()

    def __repr__(self) -> str:
        return (
            f"ReviewRound({sum(map(bool, self.answers)):,} of {len(self.labels):,} samples named)"
        )

    def __str__(self) -> str:
        return "\n".join(self.lines)


def review(
    source: Any,
    inbox: Source,
    out: PathLike | None = None,
    *,
    labels: Labels | None = None,
    risk: float | None = None,
    classes: Classes | None = None,
    only: Names | None = None,
    events: Events | None = None,
    boxes: PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    backbone: str | None = None,
    examples: PathLike | None = None,
) -> ReviewRound:
    """Fits if need be, adapts, teaches, certifies if the random labels allow it, and predicts.

    Each round starts from the source again, so the next is the same call with more labels.

    Args:
        source: a model or its file, or anything that `fit` takes.
        inbox: the samples to name, as for `Model.predict`.
        out: a folder for model.zsl, answers.csv and review.html. Without it nothing is written.
        labels: all labels so far, as for `Model.update`. By default labels.csv in `out`, if it is
            there. Those of the random batch test the model, and the others teach it. A name that
            is no class becomes one.
        risk: the error rate to aim at and to certify. By default the model's, or else 0.1.
        classes, only, events, boxes, columns: as for `Model.predict`.
        backbone: as for `fit`; or for a model, as for `Model.with_backbone`.
        examples: a folder with a folder of photos for each class, to show on the page.

    Returns:
        The round, with its model, its answers and the ids to label next.
    """
    folder = None if out is None else expanded(out)
    _check_arguments(folder, risk, examples)
    own = folder and (folder / "model.zsl").resolve()
    if isinstance(source, str | os.PathLike) and expanded(source).resolve() == own:
        raise InputError(f"{source}: the review would replace its own source. Name another --out.")
    with overheard() as told:
        fitted = starting_model(source, inbox, folder, backbone, boxes, columns)
        model, overrides = fitted._among(classes, only), Overrides(columns)
        samples = _read_inbox(model, inbox, boxes, events, overrides)
        given, files = labels_so_far(model, samples, labels, folder, overrides)
        known = len(model.candidates.class_names) + len(new_classes(model, given))
        given = given.among(known, samples)
        drawn = RandomBatch.of(model, samples, given)
        start, aim = model, risk or _own_risk(model)
        model, trial = _learn(model, samples, given, drawn, aim)
        verdict = model.verdict(samples)
        found = predicting.predict(model, samples, verdict)

    plan = agenda(model, samples, verdict.probabilities, drawn)
    is_answered = np.isin(drawn.cards, drawn.cards[(given.labels != "") | given.unsure])
    is_open, batch = ~is_answered & ~samples.has_fault(), plan.random[: plan.batch]
    questions, batch = plan.teaching[~np.isin(plan.teaching, batch)], batch[is_open[batch]]
    standing = [
        progress.named(found, given.labels, samples.has_fault()),
        *progress.made_classes(start, model),
        *missed_animals(samples, given.labels),
        progress.risk(model, found, trial),
        *progress.teaching_step(model, float(np.mean(is_open & ~found.accepted))),
        *progress.testing_step(trial, drawn.size, len(batch), aim),
    ]
    done = ReviewRound(
        model=model,
        predictions=found,
        labels=tuple(given.labels),
        questions=tuple(samples.ids[row] for row in questions[is_open[questions]]),
        batch=tuple(samples.ids[row] for row in batch),
        lines=tuple(standing),
    )
    if folder is None:
        return done

    options = {"risk": risk, "classes": classes, "only": only, "events": events, "boxes": boxes}
    options |= {"backbone": backbone, "examples": examples}
    next_round = NextRound.of(source, inbox, out, options, columns)
    content = reviewing.page_content(model, samples, found, verdict, plan, given)
    page = found.page(content, next_round, examples, told, standing, folder / "review.html")
    _write(folder, done, page)
    if classes is None:
        keep_texts(fitted, model, folder)
    read = [f"Read the labels in {', '.join(map(str, files))}."] if files else []
    return dataclasses.replace(done, lines=(*read, *standing, _closing(folder, labels, next_round)))


def _check_arguments(folder: Path | None, risk: float | None, examples: PathLike | None) -> None:
    """Refuses, before the work, what would fail after it."""
    if risk is not None:
        check_rate("risk", risk, strict=True)
    if examples and not expanded(examples).is_dir():
        raise InputError(f"{examples}: --examples takes a folder of photos.")
    for name, kind in _OUTPUTS.items() if folder else ():
        check_output(Path(folder or "", name), kind)


def _read_inbox(
    model: Model, inbox: Source, boxes: PathLike | None, events: Events | None, overrides: Overrides
) -> Samples:
    """The samples that `predict` would answer."""
    samples = without_training(model, read_for(model, inbox, boxes, overrides))
    return in_windows(model.windows, with_events(samples, events, overrides))


def _own_risk(model: Model) -> float:
    risk = (model.certificate or model).risk
    return risk if 0 < risk < 1 else _USUAL_RISK


def _learn(
    model: Model, samples: Samples, given: Given, drawn: RandomBatch, aim: float
) -> tuple[Model, Trial | None]:
    """Adapts to the inbox, teaches with the labels outside the random batch, and tests with it."""
    test = drawn.test(samples, given, np.zeros(len(samples), bool), aim)
    warn(*given.left_out, *test.notes)
    if model.outcomes or model.own_threshold is not None:  # Else only a certificate can move it.
        model = model._aiming_at(aim)
    if model.judge.learns:
        is_random = given.cells("chosen") == "random"
        is_held = drawn.whole((test.labels != "") | test.gaps | is_random)
        adapted = model
        with contextlib.suppress(
            adapting.CannotAdaptError
        ):  # Nobody asked for it, so it is no news.
            adapted = adapting.adapt(model, samples)
        changed = taught(adapted, samples, given, is_held)
        model = model if changed is model else changed.without_certificate()
    return tested(model, samples, drawn, test, aim)


def _write(folder: Path, done: ReviewRound, page: str) -> None:
    with output(folder / "model.zsl", _OUTPUTS["model.zsl"]) as scratch:
        done.model.save(scratch)
    done.write_csv(folder / "answers.csv")
    with output(folder / "review.html", _OUTPUTS["review.html"]) as scratch:
        scratch.write_text(page, encoding="utf-8")


def _closing(folder: Path, labels: Labels | None, next_round: NextRound) -> str:
    again = "this again." if labels is None else f"this:\n{next_round.command()}"
    return (
        f"Wrote {', '.join(_OUTPUTS)} in {folder}.\nOpen {folder / 'review.html'}, label and "
        f"save. Then move the saved file into {folder}, and run {again}"
    )
