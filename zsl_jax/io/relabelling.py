"""Giving samples the labels of a table, to train on."""

import dataclasses

import numpy as np

from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import UNLABELLED
from zsl_jax.data.names import NONE, NOT_FOUND, positions, some
from zsl_jax.data.samples import Samples
from zsl_jax.errors import InputError, suggestion
from zsl_jax.io.labels import Labels, for_teaching
from zsl_jax.io.tables.kinds import Overrides


def given_labels(
    samples: Samples,
    table: ClassTable | None,
    own: np.ndarray,
    labels: Labels,
    overrides: Overrides,
) -> tuple[ClassTable, np.ndarray, np.ndarray]:
    """Puts `labels` in the place of the samples' `own`, which are rows of the table.

    Returns:
        The table, which the labels make if there is none; each sample's row of it; and which
        samples the labels name.
    """
    found = for_teaching(samples, labels, table.class_names if table else (), overrides)
    names = [name for name in dict.fromkeys(found) if name not in ("", NONE)]
    table = table or ClassTable(tuple(sorted(names)), (), np.empty((len(names), 0)))
    rows = positions(names, table.class_names)
    if lost := [name for name, row in zip(names, rows, strict=True) if row == NOT_FOUND]:
        near = suggestion(lost[0], table.class_names)
        mend = near or f" Add a row for each, or label them {NONE}."
        raise InputError(f"The class table lacks the labels {some(lost)}.{mend}")
    is_named = np.array(list(map(bool, found)))
    return table, np.where(is_named, positions(found, table.class_names), own), is_named


def labelled_to_train(
    samples: Samples,
    table: ClassTable | None,
    own: np.ndarray,
    labels: Labels,
    overrides: Overrides,
) -> tuple[ClassTable, np.ndarray, np.ndarray | None]:
    """As `given_labels`, but the last part says which samples train, unless that is all.

    The samples that get a class train, and so their classes are seen. No other test sample does.
    """
    table, rows, is_named = given_labels(samples, table, own, labels, overrides)
    train, taught = samples.train, is_named & (rows != UNLABELLED)
    if table.seen is not None:
        train = (own != UNLABELLED) & table.seen[own] if train is None else train
        seen = table.seen | np.isin(np.arange(len(table.seen)), rows[taught])
        table = dataclasses.replace(table, seen=seen)
    return table, rows, None if train is None else np.where(is_named, taught, train)
