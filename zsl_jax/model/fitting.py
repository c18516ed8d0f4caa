"""From a dataset to a model."""

import collections
import contextlib
import dataclasses
import functools
import operator
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from zsl_jax.core.method import Grid, Method, explicit_settings
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.data.arrays import is_frame
from zsl_jax.data.auditing import audit
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.layouts import load
from zsl_jax.data.photos.backbone import Backbone
from zsl_jax.data.tables.classes import Classes, ClassTable, read_classes
from zsl_jax.data.tables.joining import reclassed
from zsl_jax.errors import InputError, ZslWarning, check_rate
from zsl_jax.files import PathLike, expanded, naming
from zsl_jax.methods.registry import as_method, get_method
from zsl_jax.model import example_photos, from_text
from zsl_jax.model.answering import UNUSUAL
from zsl_jax.model.classes import check_names, rows_of, unseen_rows
from zsl_jax.model.findings import Expectation
from zsl_jax.model.model import Model
from zsl_jax.selective.metrics import aurcc, per_class_accuracy
from zsl_jax.threads import run_all
from zsl_jax.tuning import auto, searcher
from zsl_jax.tuning.confidence import learn_confidence, out_of_fold_cues
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.sweep import Sweep, sweep
from zsl_jax.tuning.tasks import OutOfFold
from zsl_jax.words.sources import Sources, checked_use
from zsl_jax.world.fitting import fit_world
from zsl_jax.world.forecasting import outlook
from zsl_jax.world.imitation import DESCRIBED, RESERVE, Rehearsal, check_reserved, kind_shares
from zsl_jax.world.open_world import class_shares

DEFAULT_STRANGERS = 0.2


def fit(
    data: Dataset | ClassTable | PathLike,
    method: str | Method = "prototypes",
    *,
    classes: Classes | None = None,
    columns: Mapping[str, str] | None = None,
    use: str | Sequence[str] = "attributes",
    subject: str = "",
    encoder: str | None = None,
    backbone: str | None = None,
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
        data: a dataset or its folder; or with `backbone`, a class table and no samples at all.
        method: a name, or a method. Settings that were given to it stay fixed, also at their
            defaults. Where `grid` names one too, the grid wins, with a warning. "auto" lets the
            folds choose among a few methods and scalings of the features.
        classes, columns: as for `load`.
        use: what a class is known by: any of "attributes", "names" and "descriptions".
        subject: what kind of thing the classes are, such as "bird", for prompts and queries.
        encoder: a sentence encoder's hub name or folder, or "ngrams". By default the backbone's
            text tower encodes the texts, or else all-MiniLM-L6-v2.
        backbone: one with a text tower, for a model that has no training samples.
        world: a `closed` one takes every sample to be of an unseen class. An `open` one chooses
            among all classes and none of these.
        strangers: the share of an open world's samples that is of no listed class; by default 0.2.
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
        model = zsl_jax.fit(data, world="open")
        print(model.predict(data))
        ```
    """
    check_rate("risk", risk)
    use, given = checked_use(use), _checked_method(method, grid, subject)
    strangers = _checked_strangers(world, strangers, given)
    if use != ("attributes",):
        from_text.check_method(given, sample_attributes)
    if isinstance(data, ClassTable) or backbone is not None:
        if classes is not None or encoder or grid or method != "prototypes":
            raise InputError(
                "A class table without samples has nothing to tune, so it takes no --classes, "
                "--encoder, --grid or --method."
            )
        return _from_table(data, columns, use, subject, backbone, world)
    if isinstance(data, Dataset):
        dataset = reclassed(data, classes, columns)
    else:
        dataset = load(data, classes=classes, columns=columns)
    table, reserve = ClassTable.of(dataset), RESERVE if world == "open" else 0.0
    if "attributes" not in use:
        table = from_text.without_attributes(table)
        dataset = from_text.with_table(dataset, table)
        if len(np.unique(dataset.labels[dataset.train])) < 4 and world == "closed" and not encoder:
            return from_text.untrained(
                table, use, subject, dataset.backbone, dataset.features.shape[1]
            )
    make_folds = functools.partial(
        Folds, num_folds=num_folds, seed=seed, sample_attributes=sample_attributes, reserve=reserve
    )
    with contextlib.nullcontext() if isinstance(data, Dataset) else naming(data):
        sources, signed = None, dataset
        if use != ("attributes",):
            sources = Sources.of(table, use, subject, dataset.backbone, encoder)
            signed = from_text.with_table(dataset, sources.extend(table))
        has_units = dataset.feature_names and dataset.standardise is not False
        scaling = FeatureScaling.learn("standardised" if has_units else "none", dataset)
        folds = make_folds(scaling.dataset(signed))
        if world == "open":
            check_names(table)
            check_reserved(folds)
        for warning in audit(dataset, num_folds=len(folds))["warnings"]:
            warnings.warn(warning, ZslWarning, stacklevel=2)
        compared: tuple[auto.Compared, ...] = ()
        # Other scalings would take the features out of the text tower's space.
        if given is None and (sources is None or sources.tower is None):
            pairs = auto.OPEN_PAIRS if world == "open" else auto.PAIRS
            quiet_folds = functools.partial(make_folds, num_folds=len(folds))
            choice = auto.choose(signed, quiet_folds, pairs=pairs, progress=progress)
            tuned, scaling, compared = choice.tuned, choice.scaling, choice.compared
        else:
            given = given or get_method("prototypes")
            if sources is not None:
                given = from_text.with_photo_text(given, sources, dataset.backbone)
            tuned = sweep(
                given, folds, {**pinned_default(given), **(grid or {})}, progress=progress
            )
    tuned.folds.problems(searcher.PREPARATION)  # What the jobs share is made before they start.
    jobs = (
        lambda: _judged(tuned, ClassTable.of(signed), risk, strangers if world == "open" else None),
        lambda: {"searcher": searcher.fit_searcher(tuned.folds, dataset.training_set())},
        lambda: {"fitted": learn_confidence(tuned)},
    )
    parts = collections.ChainMap(*run_all(operator.call, jobs))
    return Model(
        table=table,
        candidates=dataclasses.replace(table, seen=None) if world == "open" else unseen_rows(table),
        sources=sources,
        subject=subject,
        backbone=dataset.backbone,
        feature_names=dataset.feature_names,
        scaling=scaling,
        compared=compared,
        example_photos=example_photos.paths_of(dataset),
        **parts,
    )


def _from_table(
    table: Any,
    columns: Mapping[str, str] | None,
    use: tuple[str, ...],
    subject: str,
    backbone: str | None,
    world: str,
) -> Model:
    is_table = isinstance(table, ClassTable) or is_frame(table)
    if isinstance(table, Dataset) or not (is_table or expanded(table).is_file()):
        raise InputError(
            "Data has a backbone of its own. --backbone goes with a class table alone."
        )
    if backbone is None or "attributes" in use or world != "closed":
        raise InputError(
            "A class table without samples makes only a closed world from texts. It needs "
            "--use=names and a --backbone with a text tower."
        )
    table = table if isinstance(table, ClassTable) else read_classes(table, columns=columns)
    identity = Backbone(backbone).identity
    return from_text.untrained(from_text.without_attributes(table), use, subject, identity, None)


def _checked_method(method: str | Method, grid: Grid | None, subject: str) -> Method | None:
    """None for "auto"."""
    method = method if isinstance(method, str) and method == "auto" else as_method(method)
    if isinstance(method, str) and grid:
        raise InputError("A grid belongs to one method. Name that method instead of auto.")
    if isinstance(method, str):
        return None
    return method.replace(subject=subject) if subject and "subject" in method.settings() else method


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


def _judged(
    tuned: Sweep, table: ClassTable, risk: float, strangers: float | None
) -> dict[str, Any]:
    """A model's fields that come from the folds' answers. A closed world has no `strangers`."""
    held_out, folds = out_of_fold_cues(tuned), tuned.folds
    masks = [held_out.fold == fold for fold in range(len(folds))]
    expectation = Expectation(
        tuple(per_class_accuracy(held_out.labels[m], held_out.predicted[m]) for m in masks),
        len(folds.data.class_names) / len(folds),
        aurcc(held_out.confidences["confidence"], held_out.correct),
    )
    if strangers is None:
        return {"expectation": expectation, **_closed_parts(tuned, table, risk, held_out)}
    return {"expectation": expectation, **_open_parts(tuned, table, risk, strangers)}


def _closed_parts(tuned: Sweep, table: ClassTable, risk: float, found: OutOfFold) -> dict[str, Any]:
    rehearsals, kinds = [], np.full(len(found.rows), DESCRIBED)
    for fold in range(len(tuned.folds)):
        arrays = kinds, found.labels, found.predicted, found.confidences["confidence"]
        own = (array[found.fold == fold] for array in arrays)
        rehearsals.append(Rehearsal(fold, tuned.folds.held_out_classes(fold), *own))
    candidates, shares = unseen_rows(table), np.eye(3)[DESCRIBED]
    return {
        "least_usual_score": float(np.quantile(found.confidences["top_score"], UNUSUAL)),
        **outlook(tuned, rehearsals, candidates, shares, risk, is_open=False)._asdict(),
    }


def _open_parts(tuned: Sweep, table: ClassTable, risk: float, strangers: float) -> dict[str, Any]:
    trained = np.isin(table.class_names, tuned.folds.data.class_names)
    shares = kind_shares(trained, (1 - strangers) * class_shares(trained))
    world, rehearsals = fit_world(tuned, strangers, shares)
    return {
        "open_world": world,
        **outlook(
            tuned, rehearsals, rows_of(table, ~trained), shares, risk, is_open=True
        )._asdict(),
    }


def pinned_default(method: Method) -> Grid:
    """The default grid, with each explicit setting held fixed."""
    grid, explicit = method.default_grid(), explicit_settings(method)
    return grid | {name: (value,) for name, value in explicit.items() if name in grid}
