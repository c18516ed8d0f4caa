"""From a dataset to a model."""

import functools
import itertools
import os
from collections.abc import Mapping, Sequence

import numpy as np

from zsl_jax.core.method import Grid, Method, label
from zsl_jax.data.class_table import Classes, ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import some
from zsl_jax.errors import InputError, check_rate, warn
from zsl_jax.files import PathLike
from zsl_jax.io.events import Events, with_events
from zsl_jax.io.labels import Labels
from zsl_jax.io.photos.embedding import DEFAULT_BACKBONE, TEXT_BACKBONE, identity_of
from zsl_jax.io.training_data import read_data
from zsl_jax.methods.registry import as_method
from zsl_jax.model.model import Model
from zsl_jax.model.training import Request, fit_samples
from zsl_jax.model.untrained import fit_untrained
from zsl_jax.model.window_choice import fit_series
from zsl_jax.tuning.folds import Folds
from zsl_jax.words.sources import checked_use, texts_of
from zsl_jax.world.closed_fitting import ClosedPlan
from zsl_jax.world.open_fitting import OpenPlan

DEFAULT_STRANGERS = 0.2


def fit(
    data: Dataset | ClassTable | PathLike,
    method: str | Method | None = None,
    *,
    labels: Labels | None = None,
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
    window: int | None = None,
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
        labels: as for `Model.update`, in place of the data's own. The labelled samples train.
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
        window: how many rows of an event make one sample of sensors' readings; 1 for single rows.
            By default the folds choose, unless a method is named.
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
    if window is not None and not (isinstance(window, int | np.integer) and window >= 1):
        raise InputError(f"window must be a whole number of rows from 1, not {window!r}.")
    plan, given = (
        _plan(world, strangers),
        _checked_method("prototypes" if method is None else method, grid, subject),
    )
    if given is not None:
        plan.check_method(given)
    asked = None if use is None else checked_use(use)
    dataset = read_data(data, classes, columns, backbone, boxes, progress, labels=labels)
    if isinstance(dataset, ClassTable):
        tunes = encoder or grid or broader or window or method not in (None, "prototypes")
        if classes is not None or tunes:
            raise InputError(
                "A class table without samples has nothing to tune, so it takes no --classes, "
                "--encoder, --broader, --grid, --window or --method."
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
    request = Request(
        plan=plan,
        method=given,
        may_choose=method is None and not grid,
        use=asked,
        subject=subject,
        encoder=encoder,
        broader=broader,
        grid=grid,
        risk=risk,
        sample_attributes=sample_attributes,
        make_folds=functools.partial(
            Folds,
            num_folds=num_folds,
            seed=seed,
            sample_attributes=sample_attributes,
            reserve=plan.reserve,
            balanced=True,
        ),
        source=data if isinstance(data, str | os.PathLike) else None,
    )
    if window is None and given is not None and label(given) != "prototypes":
        window = 1
    return fit_series(functools.partial(fit_samples, request), dataset, window, progress)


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
