"""From a dataset to a model."""

import contextlib
import warnings

from zsl_jax.data import ClassTable, Dataset, audit, load
from zsl_jax.errors import ZslWarning, check_rate
from zsl_jax.files import PathLike, naming
from zsl_jax.interface.method import Grid, Method, explicit_settings
from zsl_jax.methods import get_method
from zsl_jax.model.classes import unseen_rows
from zsl_jax.model.model import Model
from zsl_jax.model.results import Expectation
from zsl_jax.selective import aurcc, estimate_threshold, per_class_accuracy
from zsl_jax.tuning.confidence import learn_confidence, out_of_fold_confidence
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.sweep import sweep


def fit(
    data: Dataset | PathLike,
    method: str | Method = "prototypes",
    *,
    grid: Grid | None = None,
    risk: float = 0.1,
    num_folds: int = 5,
    seed: int = 0,
    sample_attributes: bool = False,
    progress: bool = True,
) -> Model:
    """Tunes a method on the seen classes, and learns its confidence from the held-out ones.

    Args:
        data: a dataset or its folder. Its unseen classes become the model's candidates.
        method: a name, or a method. Settings that were given to it stay fixed, also at their
            defaults. Where `grid` names one too, the grid wins, with a warning.
        grid: replaces single axes of the method's default grid, whereas `sweep`'s is the whole
            grid. A lone value pins a setting.
        risk: the error rate that the estimated threshold aims at.
        num_folds, seed, sample_attributes: as for `Folds`.
        progress: whether to show a progress bar.
    """
    check_rate("risk", risk)
    method = get_method(method) if isinstance(method, str) else method
    dataset = data if isinstance(data, Dataset) else load(data)
    with contextlib.nullcontext() if isinstance(data, Dataset) else naming(data):
        folds = Folds(dataset, num_folds, seed=seed, sample_attributes=sample_attributes)
        for warning in audit(dataset, num_folds=len(folds))["warnings"]:
            warnings.warn(warning, ZslWarning, stacklevel=2)
        tuned = sweep(method, folds, {**pinned_default(method), **(grid or {})}, progress=progress)
    held_out = out_of_fold_confidence(tuned)
    confidence = held_out.confidences["confidence"]
    masks = [held_out.fold == fold for fold in range(len(folds))]
    table = ClassTable.of(dataset)
    return Model(
        fitted=learn_confidence(tuned),
        table=table,
        candidates=unseen_rows(table),
        backbone=dataset.backbone,
        expectation=Expectation(
            tuple(per_class_accuracy(held_out.labels[m], held_out.predicted[m]) for m in masks),
            len(folds.data.class_names) / len(folds),
            aurcc(confidence, held_out.correct),
        ),
        estimate=estimate_threshold(confidence, held_out.correct, risk),
    )


def pinned_default(method: Method) -> Grid:
    """The default grid, with each explicit setting held fixed."""
    grid, explicit = method.default_grid(), explicit_settings(method)
    return grid | {name: (value,) for name, value in explicit.items() if name in grid}
