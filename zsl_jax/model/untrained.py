"""Models of too few classes for folds, which therefore have no estimate."""

import dataclasses

import jax
import numpy as np

from zsl_jax.core.fitted import Fitted
from zsl_jax.core.method import Method
from zsl_jax.core.preprocessing import Preprocessing, Scaling
from zsl_jax.core.wrappers.photo_text import TextAlone
from zsl_jax.data.class_sets import unseen_rows, without_attributes
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.errors import InputError, warn
from zsl_jax.io.photos.embedding import TEXT_BACKBONE
from zsl_jax.model.model import Model
from zsl_jax.search.searcher import Searcher
from zsl_jax.tuning.sweep import fit_untuned
from zsl_jax.words import encoders
from zsl_jax.words.sources import Sources
from zsl_jax.world.closed_fitting import ClosedPlan
from zsl_jax.world.closed_world import ClosedWorld
from zsl_jax.world.open_fitting import OpenPlan


def fit_texts(
    plan: OpenPlan | ClosedPlan,
    table: ClassTable,
    data: Dataset | None,
    *,
    use: tuple[str, ...],
    subject: str,
    backbone: str | None,
    risk: float,
) -> Model:
    """Makes a model of the table's texts alone."""
    if "attributes" in use:
        raise InputError("A class table without samples cannot use attributes. Leave --use out.")
    if (tower := encoders.tower_of(backbone)) is None:
        raise InputError(
            "With fewer than 4 classes to train on, texts need a backbone with a text tower, such "
            f"as {TEXT_BACKBONE}, but this is {backbone or 'not recorded'}."
        )
    if table.attribute_names:
        warn("Attributes need samples of at least 4 classes, so the table's are not used.")
    # Classes with a few samples are marked seen, but have no advantage over the others here.
    table = dataclasses.replace(
        without_attributes(table), seen=np.zeros(len(table.class_names), bool)
    )
    sources = Sources.of(table, use, subject, backbone, None)
    size = next(iter(sources.vectors.values())).shape[1]
    width = size if data is None else data.features.shape[1]
    texts = _unscaled(size * len(sources.vectors))
    preprocessing = Preprocessing(features=_unscaled(width), attributes=texts, typical=texts.shift)
    method = TextAlone(first_feature=tower.columns.start, width=size)
    judge = plan.judge_of_texts(tower.backbone, width, data)
    return Model(
        fitted=Fitted(method=method, params={}, preprocessing=preprocessing),
        judge=judge,
        searcher=Searcher.untrained(width, 0),
        table=table,
        candidates=judge.candidates(table),
        backbone=backbone,
        sources=sources,
        subject=subject,
        own_threshold=1 - risk,
        boxed=data is not None and data.boxed,
    )


def fit_defaults(data: Dataset, method: Method) -> Model:
    """Fits the method as it is. Its confidence is no probability, so the model accepts nothing."""
    cause = "Tuning needs 4 classes in y, so the method keeps its defaults"
    warn(f"{cause}, and its probabilities are not calibrated.")
    table = ClassTable.of(data)
    return Model(
        fitted=fit_untuned(method, data),
        judge=ClosedWorld(),
        searcher=Searcher.untrained(data.features.shape[1], len(table.attribute_names)),
        table=table,
        candidates=unseen_rows(table),
    )


def _unscaled(width: int) -> Scaling:
    shift, scale = jax.device_put((np.zeros(width, np.float32), np.ones(width, np.float32)))
    return Scaling(shift=shift, scale=scale)
