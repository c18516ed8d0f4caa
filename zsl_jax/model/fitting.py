"""From a dataset to a model."""

import contextlib
import dataclasses
import functools
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from zsl_jax.data import ClassTable, Dataset, audit, load
from zsl_jax.data.tables.joining import reclassed
from zsl_jax.errors import InputError, ZslWarning, check_rate
from zsl_jax.files import PathLike, naming
from zsl_jax.forecast.forecasting import outlook
from zsl_jax.interface.method import Grid, Method, explicit_settings
from zsl_jax.methods import get_method
from zsl_jax.model.answering import UNUSUAL
from zsl_jax.model.classes import check_names, rows_of, unseen_rows
from zsl_jax.model.findings import Expectation
from zsl_jax.model.model import Model
from zsl_jax.selective import aurcc, per_class_accuracy
from zsl_jax.tuning import auto
from zsl_jax.tuning.confidence import learn_confidence, out_of_fold_cues
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.scalings import FeatureScaling
from zsl_jax.tuning.sweep import Sweep, sweep
from zsl_jax.tuning.tasks import OutOfFold
from zsl_jax.world.fitting import fit_world
from zsl_jax.world.imitation import DESCRIBED, RESERVE, Rehearsal, check_reserved, kind_shares
from zsl_jax.world.open_world import class_shares

DEFAULT_STRANGERS = 0.2


def fit(
    data: Dataset | PathLike,
    method: str | Method = "prototypes",
    *,
    classes: ClassTable | PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    world: str = "closed",
    strangers: float | None = None,
    grid: Grid | None = None,
    risk: float = 0.1,
    num_folds: int = 5,
    seed: int = 0,
    sample_attributes: bool = False,
    progress: bool = True,
) -> Model:
    """Tunes a method on the seen classes, and learns its confidence from the held-out ones.

    Args:
        data: a dataset or its folder.
        method: a name, or a method. Settings that were given to it stay fixed, also at their
            defaults. Where `grid` names one too, the grid wins, with a warning. "auto" lets the
            folds choose among a few methods and scalings of the features.
        classes, columns: as for `load`.
        world: a `closed` one takes every sample to be of an unseen class. An `open` one chooses
            among all classes and none of these.
        strangers: the share of an open world's samples that is of no listed class; by default 0.2.
        grid: replaces single axes of the method's default grid, whereas `sweep`'s is the whole
            grid. A lone value pins a setting.
        risk: the error rate that the estimated threshold aims at.
        num_folds, seed, sample_attributes: as for `Folds`.
        progress: whether to show a progress bar.
    """
    check_rate("risk", risk)
    given = _checked_method(method, grid)
    strangers = _checked_strangers(world, strangers, given)
    if isinstance(data, Dataset):
        dataset = reclassed(data, classes, columns)
    else:
        dataset = load(data, classes=classes, columns=columns)
    table, reserve = ClassTable.of(dataset), RESERVE if world == "open" else 0.0
    make_folds = functools.partial(
        Folds, num_folds=num_folds, seed=seed, sample_attributes=sample_attributes, reserve=reserve
    )
    with contextlib.nullcontext() if isinstance(data, Dataset) else naming(data):
        scaling = FeatureScaling.learn("standardised" if dataset.feature_names else "none", dataset)
        folds = make_folds(scaling.dataset(dataset))
        if world == "open":
            check_names(table)
            check_reserved(folds)
        for warning in audit(dataset, num_folds=len(folds))["warnings"]:
            warnings.warn(warning, ZslWarning, stacklevel=2)
        compared: tuple[auto.Compared, ...] = ()
        if given is None:
            pairs = auto.OPEN_PAIRS if world == "open" else auto.PAIRS
            quiet_folds = functools.partial(make_folds, num_folds=len(folds))
            choice = auto.choose(dataset, quiet_folds, pairs=pairs, progress=progress)
            tuned, scaling, compared = choice.tuned, choice.scaling, choice.compared
        else:
            tuned = sweep(
                given, folds, {**pinned_default(given), **(grid or {})}, progress=progress
            )
    held_out = out_of_fold_cues(tuned)
    if world == "open":
        parts = _open_parts(tuned, table, risk, strangers)
    else:
        parts = _closed_parts(tuned, table, risk, held_out)
    masks = [held_out.fold == fold for fold in range(len(folds))]
    expectation = Expectation(
        tuple(per_class_accuracy(held_out.labels[m], held_out.predicted[m]) for m in masks),
        len(folds.data.class_names) / len(folds),
        aurcc(held_out.confidences["confidence"], held_out.correct),
    )
    fitted = learn_confidence(tuned)
    return Model(
        fitted=fitted,
        table=table,
        backbone=dataset.backbone,
        feature_names=dataset.feature_names,
        scaling=scaling,
        compared=compared,
        expectation=expectation,
        **parts,
    )


def _checked_method(method: str | Method, grid: Grid | None) -> Method | None:
    """None for "auto"."""
    if method == "auto" and grid:
        raise InputError("A grid belongs to one method. Name that method instead of auto.")
    if method == "auto":
        return None
    return get_method(method) if isinstance(method, str) else method


def _checked_strangers(world: str, strangers: float | None, method: Method | None) -> float:
    if world not in ("closed", "open"):
        raise InputError(f"The world must be closed or open, not {world!r}.")
    if world == "closed" and strangers is not None:
        raise InputError("A closed world expects no strangers. Add --world=open.")
    if world == "open" and method and method.transductive:
        raise InputError("An open world judges each sample alone, so it cannot be transductive.")
    if strangers is not None and not 0 <= strangers < 1:
        raise InputError(
            f"strangers must be a share from 0 to under 1 (0.3 for 30%), not {strangers:g}."
        )
    return DEFAULT_STRANGERS if strangers is None else float(strangers)


def _closed_parts(tuned: Sweep, table: ClassTable, risk: float, found: OutOfFold) -> dict[str, Any]:
    rehearsals, kinds = [], np.full(len(found.rows), DESCRIBED)
    for fold in range(len(tuned.folds)):
        arrays = kinds, found.labels, found.predicted, found.confidences["confidence"]
        own = (array[found.fold == fold] for array in arrays)
        rehearsals.append(Rehearsal(fold, tuned.folds.held_out_classes(fold), *own))
    candidates, shares = unseen_rows(table), np.eye(3)[DESCRIBED]
    return {
        "candidates": candidates,
        "least_usual_score": float(np.quantile(found.confidences["top_score"], UNUSUAL)),
        **outlook(tuned, rehearsals, candidates, shares, risk, is_open=False)._asdict(),
    }


def _open_parts(tuned: Sweep, table: ClassTable, risk: float, strangers: float) -> dict[str, Any]:
    trained = np.isin(table.class_names, tuned.folds.data.class_names)
    shares = kind_shares(trained, (1 - strangers) * class_shares(trained))
    world, rehearsals = fit_world(tuned, strangers, shares)
    return {
        "candidates": dataclasses.replace(table, seen=None),
        "open_world": world,
        **outlook(
            tuned, rehearsals, rows_of(table, ~trained), shares, risk, is_open=True
        )._asdict(),
    }


def pinned_default(method: Method) -> Grid:
    """The default grid, with each explicit setting held fixed."""
    grid, explicit = method.default_grid(), explicit_settings(method)
    return grid | {name: (value,) for name, value in explicit.items() if name in grid}
