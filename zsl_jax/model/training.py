"""Tuning and training a model on samples that have been read."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable

import numpy as np

from zsl_jax.compiling import unoptimised
from zsl_jax.core.method import Grid, Method, changed_settings, label, lineage
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.data.auditing import audit
from zsl_jax.data.class_sets import (
    by_first_sample,
    with_table,
    without_attributes,
)
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.events import Spacing
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike, naming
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
from zsl_jax.words.sources import Sources
from zsl_jax.world.closed_fitting import ClosedPlan
from zsl_jax.world.open_fitting import OpenPlan

_BRIEF = 10**7  # samples × classes, up to which a default fit is quicker than optimising it


@dataclasses.dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `fit`, once they are checked.

    Attributes:
        method: None for "auto".
        may_choose: whether the user named no method, so that measurements may take "auto".
        source: the path that errors name.
    """

    plan: OpenPlan | ClosedPlan
    method: Method | None
    may_choose: bool
    use: tuple[str, ...] | None
    subject: str
    encoder: str | None
    broader: str | None
    grid: Grid | None
    risk: float
    sample_attributes: bool
    make_folds: Callable[..., Folds]
    source: PathLike | None


def fit_samples(request: Request, dataset: Dataset, are_windows: bool, progress: bool) -> Model:
    """Fits a model whose samples are the dataset's rows, which may each stand for a window."""
    plan, given, asked = request.plan, request.method, request.use
    subject, encoder, broader = request.subject, request.encoder, request.broader
    grid, risk = request.grid, request.risk
    table, has_units = ClassTable.of(dataset), dataset.has_units
    if are_windows:  # Their features have their scale already, so "auto" has nothing to choose.
        plan, given = plan.for_windows(), given or as_method("prototypes")
    elif has_units and request.may_choose:
        given = None
    use = choose_sources(asked, dataset, encoder, given, request.sample_attributes)
    is_open = isinstance(plan, OpenPlan)
    reads_texts = "attributes" not in (asked or use[-1:])
    if plan.has_too_few(dataset) and not encoder and (is_open or reads_texts):
        if broader or grid:
            raise InputError("--broader and --grid need at least 4 classes of 5 samples or more.")
        if is_open and not asked and not has_tower(dataset.backbone):
            use = ("attributes",)
        return fit_untrained(
            plan, table, dataset, use=use, subject=subject, backbone=dataset.backbone, risk=risk
        )
    if "attributes" not in use:
        table = without_attributes(table)
        dataset = with_table(dataset, table)
    dataset = by_first_sample(dataset)  # Then no random draw depends on the table's order of rows.
    kin = None if broader is None else families(ClassTable.of(dataset), broader)

    is_default = given is None or label(given) == "prototypes"
    is_brief = is_default and np.sum(dataset.train) * np.sum(dataset.seen) <= _BRIEF
    named = naming(request.source) if request.source else contextlib.nullcontext()
    with named, unoptimised(is_brief):
        sources, signed = None, dataset
        if use != ("attributes",):
            sources = Sources.of(table, use, subject, dataset.backbone, encoder)
            signed = with_table(dataset, sources.extend(ClassTable.of(dataset)))
            given = with_photo_text(given, sources, dataset.backbone)
        keeps_units = given is not None and any(each.keeps_units for each in lineage(given))
        scaling = FeatureScaling.learn(
            "standardised" if has_units and not keeps_units else "none", dataset
        )
        signed = plan.prepare(signed, scaling)
        folds = request.make_folds(scaling.dataset(signed))
        plan.check_folds(folds)
        warn(*audit(dataset, num_folds=len(folds))["warnings"])
        if given is None:
            make_folds = functools.partial(request.make_folds, num_folds=len(folds))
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
        ranges=SensorRanges.of(dataset.select(dataset.train)) if has_units else None,
        broader=None if broader is None else Broader(broader, results.broader_threshold),
        boxed=dataset.boxed,
    )


def pin_changed(grid: Grid, method: Method) -> Grid:
    """The grid, with each setting held fixed that differs from the method's default."""
    changed = changed_settings(method)
    return {name: (changed[name],) if name in changed else values for name, values in grid.items()}
