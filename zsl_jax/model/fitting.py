"""From a dataset to a model."""

import contextlib
import dataclasses
import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from zsl_jax.compiling import hastily
from zsl_jax.core.method import Grid, Method, changed_settings, label
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.data.auditing import audit
from zsl_jax.data.class_sets import (
    by_first_sample,
    rows_of,
    unseen_rows,
    with_table,
    without_attributes,
)
from zsl_jax.data.class_table import Classes, ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.events import Spacing, event_numbers
from zsl_jax.errors import InputError, check_rate, warn
from zsl_jax.files import PathLike, naming
from zsl_jax.io.photos.embedding import TEXT_BACKBONE
from zsl_jax.methods.registry import as_method
from zsl_jax.model import untrained
from zsl_jax.model.classes import check_names
from zsl_jax.model.families import Broader, families
from zsl_jax.model.findings import Expectation
from zsl_jax.model.model import Model
from zsl_jax.model.readings import Ranges
from zsl_jax.model.samples import Events, events_of
from zsl_jax.model.sourcing import chosen_use, gathered, with_photo_text
from zsl_jax.networks.backbone import Backbone
from zsl_jax.search import fitting as searcher
from zsl_jax.selective.metrics import aurcc, per_class_accuracy
from zsl_jax.threads import run_all
from zsl_jax.tuning import auto
from zsl_jax.tuning.confidence import learn_confidence, out_of_fold_cues
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.sweep import Sweep, sweep
from zsl_jax.tuning.tasks import OutOfFold
from zsl_jax.words.sources import Sources, checked_use, texts_of
from zsl_jax.world.fitting import fit_closed, fit_open
from zsl_jax.world.forecasting import broader_threshold, outlook
from zsl_jax.world.imitation import DESCRIBED, RESERVE, check_reserved, kind_shares
from zsl_jax.world.open_world import class_shares

DEFAULT_STRANGERS = 0.2
_BRIEF = 10**7  # samples × classes, up to which a default fit is quicker than optimising it


def fit(
    data: Dataset | ClassTable | PathLike,
    method: str | Method | None = None,
    *,
    classes: Classes | None = None,
    columns: Mapping[str, str] | None = None,
    use: str | Sequence[str] | None = None,
    subject: str = "",
    encoder: str | None = None,
    backbone: str | None = None,
    world: str = "open",
    strangers: float | None = None,
    broader: str | None = None,
    events: Events | None = None,
    boxes: PathLike | None = None,
    grid: Grid | None = None,
    risk: float = 0.1,
    num_folds: int = 5,
    seed: int = 0,
    sample_attributes: bool = False,
    progress: bool = True,
) -> Model:
    """Fits a model on the seen classes, and learns from held-out ones when to trust it.

    Args:
        data: a dataset or its folder, a folder of photos, or a class table with no samples at all.
        method: a name, or a method. Settings that were given to it stay fixed, also at their
            defaults. Where `grid` names one too, the grid wins, with a warning. "auto" lets the
            folds choose among a few methods and scalings of the features. An open world compares
            class means, so it takes only "prototypes" and "auto". The default is "auto" for
            features in units of their own, such as sensors', and otherwise "prototypes".
        classes, columns: as for `load`.
        use: what a class is known by: any of "attributes", "names" and "descriptions". By
            default all that the table has and the backbone can read.
        subject: what kind of thing the classes are, such as "bird", for prompts and queries.
        encoder: a sentence encoder's hub name or folder, or "ngrams". By default the backbone's
            text tower encodes the texts, or else all-MiniLM-L6-v2.
        backbone, boxes: for photos, as for `embed`. A class table alone needs a text tower.
        world: an `open` one chooses among all classes and none of these. A `closed` one takes
            every sample to be of an unseen class.
        strangers: the share of an open world's samples that is of no listed class; by default 0.2.
        broader: a column of the class table, such as "family", to answer with where the class is
            refused.
        events: a table of id and event, or an event for each sample, in place of the data's own.
        grid: replaces single axes of the method's default grid, whereas `sweep`'s is the whole
            grid. A lone value pins a setting.
        risk: the error rate that the estimated threshold aims at.
        num_folds, seed, sample_attributes: as for `Folds`.
        progress: whether to show a progress bar.

    Returns:
        A model. Printing it says what accuracy to expect.

    Examples:
        ```python
        data = zsl_jax.load("glyphs")
        model = zsl_jax.fit(data)
        print(model.predict(data))
        ```
    """
    check_rate("risk", risk)
    given = _checked_method("prototypes" if method is None else method, grid, subject)
    _check_world(world, strangers, given)
    use, is_open = None if use is None else checked_use(use), world == "open"
    share = DEFAULT_STRANGERS if strangers is None else float(strangers)
    of_texts = functools.partial(
        untrained.of_texts, subject=subject, strangers=share if is_open else None, risk=risk
    )
    dataset = gathered(data, classes, columns, backbone, boxes, progress)
    if isinstance(dataset, ClassTable):
        if classes is not None or encoder or grid or broader or method not in (None, "prototypes"):
            raise InputError(
                "A class table without samples has nothing to tune, so it takes no --classes, "
                "--encoder, --broader, --grid or --method."
            )
        identity = Backbone(backbone or TEXT_BACKBONE).identity
        return of_texts(dataset, None, use or texts_of(dataset) or ("names",), backbone=identity)

    if events is not None:
        dataset = dataset.replace(events=events_of(events, dataset.ids))
    table = ClassTable.of(dataset)
    has_units = dataset.feature_names and dataset.standardise is not False
    given = None if has_units and method is None and not grid else given
    asked, use = use, chosen_use(use, dataset, encoder, given, sample_attributes)
    is_few = len(np.unique(dataset.labels[dataset.train])) < 4
    if is_few and not encoder and "attributes" not in (asked or use[-1:]):
        if broader:
            raise InputError("--broader needs samples of at least 4 classes.")
        texts = tuple(each for each in use if each != "attributes")
        return of_texts(table, dataset, texts, backbone=dataset.backbone)
    if "attributes" not in use:
        table = without_attributes(table)
        dataset = with_table(dataset, table)
    dataset = by_first_sample(dataset)  # Then no random draw depends on the table's order of rows.
    kin = None if broader is None else families(ClassTable.of(dataset), broader)
    make_folds = functools.partial(
        Folds, seed=seed, sample_attributes=sample_attributes, reserve=RESERVE if is_open else 0.0
    )
    is_default = given is None or label(given) == "prototypes"
    is_brief = is_default and np.sum(dataset.train) * np.sum(dataset.seen) <= _BRIEF
    named = naming(data) if isinstance(data, str | os.PathLike) else contextlib.nullcontext()
    with named, hastily(is_brief):
        sources, signed = None, dataset
        if use != ("attributes",):
            sources = Sources.of(table, use, subject, dataset.backbone, encoder)
            signed = with_table(dataset, sources.extend(ClassTable.of(dataset)))
            given = with_photo_text(given, sources, dataset.backbone)
        scaling = FeatureScaling.learn("standardised" if has_units else "none", dataset)
        signed = _with_events(signed, scaling) if is_open else signed
        folds = make_folds(scaling.dataset(signed), num_folds)
        if is_open:
            check_names(table)
            check_reserved(folds)
        warn(*audit(dataset, num_folds=len(folds))["warnings"])
        if given is None:
            quiet_folds = functools.partial(make_folds, num_folds=len(folds))
            pairs = auto.OPEN_PAIRS if is_open else auto.PAIRS
            choice = auto.choose(signed, quiet_folds, pairs=pairs, progress=progress)
            tuned, scaling, compared = choice.tuned, choice.scaling, choice.compared
        else:
            grid = {**pinned_default(given), **(grid or {})}
            tuned, compared = sweep(given, folds, grid, progress=progress), ()

    judged = functools.partial(_closed_world, tuned, ClassTable.of(signed), risk)
    if is_open:
        judged = functools.partial(_open_world, tuned, ClassTable.of(signed), risk, share, kin)
    search = functools.partial(searcher.fit_searcher, tuned.folds, dataset.training_set())
    with hastily(is_brief):
        tuned.folds.problems(searcher.PREPARATION)  # What the jobs share is made before they start.
        of_world, of_search = run_all(lambda job: job(), list[Any]([judged, search]))
    threshold = of_world.pop("broader_threshold")
    return Model(
        table=table,
        candidates=dataclasses.replace(table, seen=None) if is_open else unseen_rows(table),
        sources=sources,
        subject=subject,
        backbone=dataset.backbone,
        feature_names=dataset.feature_names,
        scaling=scaling,
        compared=compared,
        spacing=Spacing.of(tuned.folds.data.features, tuned.folds.data.labels),
        ranges=Ranges.of(dataset.training_set()) if has_units else None,
        broader=None if broader is None else Broader(broader, threshold),
        searcher=of_search,
        **of_world,
    )


def _checked_method(method: str | Method, grid: Grid | None, subject: str) -> Method | None:
    """None for "auto"."""
    if isinstance(method, str) and method == "auto":
        if grid:
            raise InputError("A grid belongs to one method. Name that method instead of auto.")
        return None
    method = as_method(method)
    return method.replace(subject=subject) if subject and "subject" in method.settings() else method


def _check_world(world: str, strangers: float | None, method: Method | None) -> None:
    if world not in ("closed", "open"):
        raise InputError(f"The world must be closed or open, not {world!r}.")
    if world == "closed" and strangers is not None:
        raise InputError("A closed world expects no strangers. Leave out --world=closed.")
    if world == "open" and method is not None and label(method) != "prototypes":
        raise InputError(
            f"An open world compares samples with class means, so {label(method)} would hardly "
            "change its answers. Leave --method out. Or add --world=closed, where the method "
            "decides, but every sample is taken to be of an unseen class."
        )
    if strangers is not None and not 0 <= strangers < 1:
        raise InputError(
            f"strangers must be a share from 0 to under 1 (0.3 for 30%), not {strangers:g}."
        )


def _closed_world(tuned: Sweep, table: ClassTable, risk: float) -> dict[str, Any]:
    """The fields of a model that come from the folds' answers."""
    held_out = out_of_fold_cues(tuned)
    judge, rehearsals = fit_closed(held_out, tuned.folds)
    shares = np.eye(3)[DESCRIBED]
    found = outlook(tuned, rehearsals, unseen_rows(table), shares, risk, is_open=False)
    fields = {"fitted": learn_confidence(tuned), "expectation": _expectation(held_out)}
    return {"judge": judge, "broader_threshold": 1 - risk, **fields, **found._asdict()}


def _open_world(
    tuned: Sweep, table: ClassTable, risk: float, strangers: float, kin: np.ndarray | None
) -> dict[str, Any]:
    """Likewise. `kin` is each class's family."""
    trained = np.isin(table.class_names, tuned.folds.data.class_names)
    shares = kind_shares(trained, (1 - strangers) * class_shares(trained))
    judge, rehearsals, broader = fit_open(
        tuned, strangers, shares, kin if kin is None else kin[trained]
    )
    found = outlook(tuned, rehearsals, rows_of(table, ~trained), shares, risk, is_open=True)
    threshold = broader_threshold(rehearsals, broader, shares, found.estimate) if broader else None
    fields = {"fitted": tuned.fitted, "expectation": _expectation(tuned.out_of_fold)}
    return {"judge": judge, "broader_threshold": threshold, **fields, **found._asdict()}


def _with_events(dataset: Dataset, scaling: FeatureScaling) -> Dataset:
    """Every training sample has an event, which it shares with its near-copies."""
    training = scaling.dataset(dataset).training_set()
    features, labels = training.features, training.labels
    events = np.full(len(dataset), -1)
    events[dataset.train] = event_numbers(
        features, labels, training.events, Spacing.of(features, labels)
    )
    return dataset.replace(events=events)


def _expectation(found: OutOfFold) -> Expectation:
    masks = [found.fold == fold for fold in np.unique(found.fold)]
    return Expectation(
        tuple(per_class_accuracy(found.labels[mask], found.predicted[mask]) for mask in masks),
        len(np.unique(found.labels)) / len(masks),
        aurcc(found.confidences["confidence"], found.correct),
    )


def pinned_default(method: Method) -> Grid:
    """The default grid, with each explicit setting held fixed."""
    grid, explicit = method.default_grid(), changed_settings(method)
    return grid | {name: (value,) for name, value in explicit.items() if name in grid}
