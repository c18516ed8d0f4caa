"""Closed worlds of too few classes for folds, which therefore have no estimate."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from zsl_jax.core.fitted import Fitted
from zsl_jax.core.method import Method
from zsl_jax.core.preprocessing import Preprocessing, Scaling
from zsl_jax.core.wrappers.photo_text import TextAlone
from zsl_jax.data.arrays import is_frame
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.photos.backbone import Backbone
from zsl_jax.data.photos.identity import parts_of
from zsl_jax.data.tables.classes import ClassTable, read_classes
from zsl_jax.errors import InputError, warn
from zsl_jax.files import expanded
from zsl_jax.model.classes import unseen_rows, without_attributes
from zsl_jax.model.model import Model
from zsl_jax.retrieval.searcher import Searcher
from zsl_jax.tuning.sweep import fit_untuned
from zsl_jax.words import encoders
from zsl_jax.words.sources import Sources
from zsl_jax.world.closed_world import ClosedWorld


def of_table(
    table: Any,
    columns: Mapping[str, str] | None,
    use: tuple[str, ...],
    subject: str,
    backbone: str | None,
    world: str,
    risk: float,
) -> Model:
    """A model of a class table alone, with no samples."""
    is_table = isinstance(table, ClassTable) or is_frame(table)
    if isinstance(table, Dataset) or not (is_table or expanded(table).is_file()):
        raise InputError(
            "Data has a backbone of its own. --backbone goes with a class table alone."
        )
    if backbone is None or "attributes" in use:
        raise InputError(
            "A class table without samples needs --use=names and a --backbone with a text tower."
        )
    table = table if isinstance(table, ClassTable) else read_classes(table, columns=columns)
    identity = Backbone(backbone).identity
    return of_texts(without_attributes(table), use, subject, identity, world, risk, None)


def of_texts(
    table: ClassTable,
    use: tuple[str, ...],
    subject: str,
    backbone: str | None,
    world: str,
    risk: float,
    width: int | None,
) -> Model:
    """A model of the table's texts alone. `width` is that of the features, if there are any."""
    if world == "open":
        raise InputError(
            "An open world needs samples of at least 4 classes, to learn when to refuse. Add "
            "some. Or, if every sample to come is of a listed class, add --world=closed."
        )
    if encoders.tower_of(backbone) is None:
        raise InputError(
            "With fewer than 4 classes to train on, texts need a backbone with a text tower, such "
            f"as google/siglip-base-patch16-224, but this is {backbone or 'not recorded'}."
        )
    sources = Sources.of(table, use, subject, backbone, None)
    assert sources.tower is not None
    size = next(iter(sources.vectors.values())).shape[1]
    features, texts = _unscaled(width or size), _unscaled(size * len(sources.vectors))
    method = TextAlone(first_feature=parts_of(backbone)[sources.tower].columns.start, width=size)
    preprocessing = Preprocessing(features=features, attributes=texts, typical=texts.shift)
    # Classes with a few samples are marked seen, but have no advantage over the others here.
    table = dataclasses.replace(table, seen=np.zeros(len(table.class_names), bool))
    fitted = Fitted(method=method, params={}, preprocessing=preprocessing)
    more = {"backbone": backbone, "sources": sources, "subject": subject}
    return _model(fitted, table, own_threshold=1 - risk, **more)


def untuned(data: Dataset, method: Method) -> Model:
    """The method at its present settings. Its confidence is no probability, so it accepts none."""
    cause = "Tuning needs 4 classes in y, so the method keeps its defaults"
    warn(f"{cause}, and its probabilities are not calibrated.")
    return _model(fit_untuned(method, data), ClassTable.of(data))


def _unscaled(width: int) -> Any:
    arrays: Any = {"shift": np.zeros(width, np.float32), "scale": np.ones(width, np.float32)}
    return Scaling(**arrays)


def _model(fitted: Fitted, table: ClassTable, **more: Any) -> Model:
    searcher = Searcher.untrained(
        len(fitted.preprocessing.features.shift), len(table.attribute_names)
    )
    more |= {"table": table, "candidates": unseen_rows(table)}
    return Model(fitted=fitted, judge=ClosedWorld(), searcher=searcher, **more)
