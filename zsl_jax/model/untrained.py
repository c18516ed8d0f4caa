"""Models of too few samples for folds."""

import dataclasses

import jax
import numpy as np

from zsl_jax.core.fitted import Fitted
from zsl_jax.core.method import Method
from zsl_jax.core.preprocessing import Preprocessing, Scaling
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.core.wrappers.photo_text import TextAlone
from zsl_jax.data.backbones import parts_of
from zsl_jax.data.class_sets import unseen_rows, without_attributes
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.legend import TEXTS
from zsl_jax.errors import InputError, warn
from zsl_jax.io.photos.embedding import TEXT_BACKBONE
from zsl_jax.model.model import Model
from zsl_jax.model.sensor_ranges import SensorRanges
from zsl_jax.model.thresholds import settled
from zsl_jax.search.searcher import Searcher
from zsl_jax.tuning.sweep import fit_untuned
from zsl_jax.words import encoders
from zsl_jax.words.sources import Sources
from zsl_jax.world.closed_fitting import ClosedPlan
from zsl_jax.world.closed_world import ClosedWorld
from zsl_jax.world.open_fitting import OpenPlan
from zsl_jax.world.young_world import LEAST_LABELS


def fit_untrained(
    plan: OpenPlan | ClosedPlan,
    table: ClassTable,
    data: Dataset | None,
    *,
    use: tuple[str, ...],
    subject: str,
    backbone: str | None,
    risk: float,
) -> Model:
    """Makes a model of the table. An open world takes any training samples as its first lesson."""
    is_open, texts = isinstance(plan, OpenPlan), tuple(each for each in use if each in TEXTS)
    tower = encoders.tower_of(backbone) if texts else None
    if tower is None and (texts or data is None):
        raise InputError(
            "With so few samples to train on, texts need a backbone with a text tower, such as "
            f"{TEXT_BACKBONE}, but this is {backbone or 'not recorded'}."
        )
    if "attributes" in use and not is_open:
        warn("A closed world's attributes need samples of at least 4 classes, so are not used.")
    if not (is_open and "attributes" in use):
        table = without_attributes(table)
    # Classes with a few samples are marked seen, but have no advantage over the others here.
    table = dataclasses.replace(table, seen=np.zeros(len(table.class_names), bool))
    sources = Sources.of(table, texts, subject, backbone, None) if tower else None
    size = next(iter(sources.vectors.values())).shape[1] if sources else 0
    width = _width(backbone, size) if data is None else data.features.shape[1]
    vectors = _unscaled(size * len(texts))
    preprocessing = Preprocessing(
        features=_unscaled(width), attributes=vectors, typical=vectors.shift
    )
    method = TextAlone(first_feature=tower.columns.start if tower else 0, width=size or width)
    scaling, ranges = FeatureScaling(), None
    if data is not None and data.has_units:
        rows = data.train if data.train.sum() >= LEAST_LABELS else np.ones(len(data), bool)
        own = data.select(rows)
        scaling, ranges = FeatureScaling.of("standardised", own.features), SensorRanges.of(own)
    judge = plan.untrained_judge(backbone, tower, width, data and scaling.dataset(data))
    model = Model(
        fitted=Fitted(method=method, params={}, preprocessing=preprocessing),
        judge=judge,
        searcher=Searcher.untrained(width, len(table.attribute_names)),
        table=table,
        candidates=judge.candidates(table),
        backbone=backbone,
        feature_names=data.feature_names if data else None,
        scaling=scaling,
        ranges=ranges,
        sources=sources,
        subject=subject,
        own_threshold=1 - risk,
        boxed=data is not None and data.boxed,
    )
    return settled(model) if is_open else model


def _width(backbone: str | None, of_tower: int) -> int:
    """Of the features, where no sample shows it. Only a record of several backbones has widths."""
    return parts_of(backbone)[-1].columns.stop or of_tower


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
