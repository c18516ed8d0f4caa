"""Models of too few classes for folds, which therefore have no estimate."""

import dataclasses
from typing import Any

import numpy as np

from zsl_jax.core.fitted import Fitted
from zsl_jax.core.method import Method
from zsl_jax.core.preprocessing import Preprocessing, Scaling
from zsl_jax.core.wrappers.photo_text import TextAlone
from zsl_jax.data.backbones import parts_of
from zsl_jax.data.class_sets import unseen_rows, without_attributes
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.limits import check_limit
from zsl_jax.errors import InputError, warn
from zsl_jax.io.photos.embedding import TEXT_BACKBONE
from zsl_jax.model.classes import check_names
from zsl_jax.model.model import Model
from zsl_jax.search.searcher import Searcher
from zsl_jax.tuning.sweep import fit_untuned
from zsl_jax.words import encoders
from zsl_jax.words.sources import Sources
from zsl_jax.world.closed_world import ClosedWorld
from zsl_jax.world.examples import Examples
from zsl_jax.world.ledger import Ledger
from zsl_jax.world.text_world import ANYTHING, MOST_TAUGHT, TextWorld


def of_texts(
    table: ClassTable,
    data: Dataset | None,
    use: tuple[str, ...],
    subject: str,
    backbone: str | None,
    strangers: float | None,
    risk: float,
) -> Model:
    """A model of the table's texts, which is closed if `strangers` is None."""
    if "attributes" in use:
        raise InputError("A class table without samples cannot use attributes. Leave --use out.")
    if encoders.tower_of(backbone) is None:
        raise InputError(
            "With fewer than 4 classes to train on, texts need a backbone with a text tower, such "
            f"as {TEXT_BACKBONE}, but this is {backbone or 'not recorded'}."
        )
    if table.attribute_names:
        warn("Attributes need samples of at least 4 classes, so the table's are not used.")
    table, width = without_attributes(table), None if data is None else data.features.shape[1]
    sources = Sources.of(table, use, subject, backbone, None)
    assert sources.tower is not None
    size = next(iter(sources.vectors.values())).shape[1]
    features, texts = _unscaled(width or size), _unscaled(size * len(sources.vectors))
    method = TextAlone(first_feature=parts_of(backbone)[sources.tower].columns.start, width=size)
    preprocessing = Preprocessing(features=features, attributes=texts, typical=texts.shift)
    # Classes with a few samples are marked seen, but have no advantage over the others here.
    table = dataclasses.replace(table, seen=np.zeros(len(table.class_names), bool))
    fitted = Fitted(method=method, params={}, preprocessing=preprocessing)
    judge: Any = ClosedWorld()
    if strangers is not None:
        check_names(table)
        (anything,) = encoders.encode(parts_of(backbone)[sources.tower].backbone, [ANYTHING])
        base = Examples.none(width or size)
        judge = TextWorld(anything=anything, base=base, strangers=strangers, ledger=_first(data))
    more = {"backbone": backbone, "sources": sources, "subject": subject}
    return _model(fitted, table, judge, own_threshold=1 - risk, **more)


def _first(data: Dataset | None) -> Ledger:
    """Any training samples are the first lesson."""
    if data is None or not data.train.any():
        return Ledger()
    training = data.training_set()
    check_limit("With under 4 classes, the data", len(training), MOST_TAUGHT, "training samples")
    labels = [training.class_names[row] for row in training.labels]
    return Ledger().with_lesson(np.asarray(training.features), labels, [False] * len(labels))


def untuned(data: Dataset, method: Method) -> Model:
    """The method at its present settings. Its confidence is no probability, so it accepts none."""
    cause = "Tuning needs 4 classes in y, so the method keeps its defaults"
    warn(f"{cause}, and its probabilities are not calibrated.")
    return _model(fit_untuned(method, data), ClassTable.of(data), ClosedWorld())


def _unscaled(width: int) -> Any:
    arrays: Any = {"shift": np.zeros(width, np.float32), "scale": np.ones(width, np.float32)}
    return Scaling(**arrays)


def _model(fitted: Fitted, table: ClassTable, judge: Any, **more: Any) -> Model:
    searcher = Searcher.untrained(
        len(fitted.preprocessing.features.shift), len(table.attribute_names)
    )
    more |= {"table": table, "candidates": unseen_rows(table)}
    return Model(fitted=fitted, judge=judge, searcher=searcher, **more)
