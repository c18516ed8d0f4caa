"""From a dataset to a model."""

import contextlib
import functools
import itertools
import os
from collections.abc import Mapping, Sequence

import numpy as np

from zsl_jax.compiling import unoptimised
from zsl_jax.core.method import Grid, Method, changed_settings, label
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.data.auditing import audit
from zsl_jax.data.class_sets import (
    by_first_sample,
    with_table,
    without_attributes,
)
from zsl_jax.data.class_table import Classes, ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.events import Spacing
from zsl_jax.data.names import some
from zsl_jax.errors import InputError, check_rate, warn
from zsl_jax.files import PathLike, naming
from zsl_jax.io.events import Events, with_events
from zsl_jax.io.photos.embedding import DEFAULT_BACKBONE, TEXT_BACKBONE, identity_of
from zsl_jax.io.training_data import read_data
from zsl_jax.methods.registry import as_method
from zsl_jax.model.families import Broader, families
from zsl_jax.model.model import Model
from zsl_jax.model.sensor_ranges import SensorRanges
from zsl_jax.model.sources import choose_sources, has_tower, with_photo_text
from zsl_jax.model.untrained import fit_untrained
from zsl_jax.search.fitting import SEARCH_PREPARATION, fit_searcher
from zsl_jax.threads import run_both
from zsl_jax.tuning import auto
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.sweep import sweep
from zsl_jax.words.sources import Sources, checked_use, texts_of
from zsl_jax.world.closed_fitting import ClosedPlan
from zsl_jax.world.open_fitting import OpenPlan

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
        method: a name, or a method. Settings that differ from its defaults stay fixed.
            Where `grid` names one too, the grid wins, with a warning. "auto" lets the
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
            grid. A lone value pins a setting. An open world's default has one value for each.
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
    plan, given = (
        _plan(world, strangers),
        _checked_method("prototypes" if method is None else method, grid, subject),
    )
    if given is not None:
        plan.check_method(given)
    asked = None if use is None else checked_use(use)
    dataset = read_data(data, classes, columns, backbone, boxes, progress)
    if isinstance(dataset, ClassTable):
        if classes is not None or encoder or grid or broader or method not in (None, "prototypes"):
            raise InputError(
                "A class table without samples has nothing to tune, so it takes no --classes, "
                "--encoder, --broader, --grid or --method."
            )
        is_open, texts = world == "open", texts_of(dataset) or ("names",)
        use = asked or (("attributes", *texts) if dataset.attribute_names else texts)
        if use == ("attributes",):
            raise InputError(
                "A class table without samples needs its texts. Leave --use out, or give data "
                "whose samples have no class."
            )
        identity = identity_of(backbone or (DEFAULT_BACKBONE if is_open else TEXT_BACKBONE))
        return fit_untrained(
            plan, dataset, None, use=use, subject=subject, backbone=identity, risk=risk
        )

    dataset = _without_blanks(with_events(dataset, events))
    table, has_units = ClassTable.of(dataset), dataset.has_units
    if has_units and method is None and not grid:
        given = None
    use = choose_sources(asked, dataset, encoder, given, sample_attributes)
    reads_texts = "attributes" not in (asked or use[-1:])
    if plan.has_too_few(dataset) and not encoder and (world == "open" or reads_texts):
        if broader or grid:
            raise InputError("--broader and --grid need at least 4 classes of 5 samples or more.")
        if world == "open" and not asked and not has_tower(dataset.backbone):
            use = ("attributes",)
        return fit_untrained(
            plan, table, dataset, use=use, subject=subject, backbone=dataset.backbone, risk=risk
        )
    if "attributes" not in use:
        table = without_attributes(table)
        dataset = with_table(dataset, table)
    dataset = by_first_sample(dataset)  # Then no random draw depends on the table's order of rows.
    kin = None if broader is None else families(ClassTable.of(dataset), broader)

    make_folds = functools.partial(
        Folds,
        num_folds=num_folds,
        seed=seed,
        sample_attributes=sample_attributes,
        reserve=plan.reserve,
        balanced=True,
    )
    is_default = given is None or label(given) == "prototypes"
    is_brief = is_default and np.sum(dataset.train) * np.sum(dataset.seen) <= _BRIEF
    named = naming(data) if isinstance(data, str | os.PathLike) else contextlib.nullcontext()
    with named, unoptimised(is_brief):
        sources, signed = None, dataset
        if use != ("attributes",):
            sources = Sources.of(table, use, subject, dataset.backbone, encoder)
            signed = with_table(dataset, sources.extend(ClassTable.of(dataset)))
            given = with_photo_text(given, sources, dataset.backbone)
        scaling = FeatureScaling.learn("standardised" if has_units else "none", dataset)
        signed = plan.prepare(signed, scaling)
        folds = make_folds(scaling.dataset(signed))
        plan.check_folds(folds)
        warn(*audit(dataset, num_folds=len(folds))["warnings"])
        if given is None:
            make_folds = functools.partial(make_folds, num_folds=len(folds))
            tuned, scaling, compared, _ = auto.choose(
                signed, make_folds, pairs=plan.pairs, grid_for=plan.grid, progress=progress
            )
        else:
            axes = {**pin_changed(plan.grid(given, folds), given), **(grid or {})}
            tuned, compared = sweep(given, folds, axes, progress=progress), ()
        tuned.folds.problems(SEARCH_PREPARATION)  # What the jobs share is made before they start.
        results, searcher = run_both(
            lambda: plan.fit(tuned, ClassTable.of(signed), risk, kin),
            lambda: fit_searcher(tuned.folds, dataset.training_set()),
        )
    return Model(
        fitted=results.fitted,
        judge=results.judge,
        searcher=searcher,
        table=table,
        candidates=results.judge.candidates(table),
        backbone=dataset.backbone,
        expectation=results.expectation,
        estimate=results.estimate,
        forecast=results.forecast,
        feature_names=dataset.feature_names,
        scaling=scaling,
        compared=compared,
        sources=sources,
        subject=subject,
        spacing=Spacing.of(tuned.folds.data.features, tuned.folds.data.labels),
        ranges=SensorRanges.of(dataset.training_set()) if has_units else None,
        broader=None if broader is None else Broader(broader, results.broader_threshold),
        boxed=dataset.boxed,
    )


def pin_changed(grid: Grid, method: Method) -> Grid:
    """The grid, with each setting held fixed that differs from the method's default."""
    changed = changed_settings(method)
    return {name: (changed[name],) if name in changed else values for name, values in grid.items()}


def _plan(world: str, strangers: float | None) -> OpenPlan | ClosedPlan:
    if world not in ("closed", "open"):
        raise InputError(f"The world must be closed or open, not {world!r}.")
    if world == "closed":
        if strangers is not None:
            raise InputError("A closed world expects no strangers. Leave out --world=closed.")
        return ClosedPlan()
    if strangers is not None and not 0 <= strangers < 1:
        raise InputError(
            f"strangers must be a share from 0 to under 1 (0.3 for 30%), not {strangers:g}."
        )
    return OpenPlan(DEFAULT_STRANGERS if strangers is None else float(strangers))


def _without_blanks(dataset: Dataset) -> Dataset:
    """The dataset, in which no blank sample trains."""
    if not (blank := dataset.train & dataset.are_blank()).any():
        return dataset
    warn(f"Left out {blank.sum():,} blank samples: {some(itertools.compress(dataset.ids, blank))}.")
    return dataset.select(~blank)


def _checked_method(method: str | Method, grid: Grid | None, subject: str) -> Method | None:
    """The method, or None for "auto"."""
    if isinstance(method, str) and method == "auto":
        if grid:
            raise InputError("A grid belongs to one method. Name that method instead of auto.")
        return None
    method = as_method(method)
    return method.replace(subject=subject) if subject and "subject" in method.settings() else method
