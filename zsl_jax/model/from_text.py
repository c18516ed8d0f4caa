"""What fitting does differently when classes are known by their names or descriptions."""

import dataclasses

import jax.numpy as jnp
import numpy as np

from zsl_jax.core.fitted import Fitted
from zsl_jax.core.method import Method, label
from zsl_jax.core.preprocessing import Preprocessing, Scaling
from zsl_jax.core.wrappers.photo_text import PhotoText, TextAlone
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.legend import Legend
from zsl_jax.data.photos.identity import parts_of
from zsl_jax.data.tables.classes import ClassTable
from zsl_jax.data.tables.joining import with_attributes
from zsl_jax.errors import InputError
from zsl_jax.model.model import Model
from zsl_jax.retrieval.searcher import Searcher
from zsl_jax.words import encoders
from zsl_jax.words.sources import Sources


def without_attributes(table: ClassTable) -> ClassTable:
    """Its classes, their split and their words."""
    return with_attributes(table, ClassTable((), (), np.empty((0, 0)), None, Legend()))


def with_table(dataset: Dataset, table: ClassTable) -> Dataset:
    """The dataset with other signatures for the same classes."""
    return dataset.replace(
        attributes=table.attributes,
        attribute_names=table.attribute_names,
        legend=table.legend,
        sample_attributes=None,
    )


def check_method(method: Method | None, sample_attributes: bool) -> None:
    """Refuses a way of training that needs every value of a signature to be an attribute."""
    if sample_attributes:
        raise InputError("Samples have no names of their own. Drop sample_attributes, or use.")
    if method is not None and method.preparation.attributes == "probability":
        raise InputError(
            f"{label(method)} reads attributes as probabilities, so it cannot use names or "
            "descriptions. Leave --method out, or --use."
        )


def with_photo_text(method: Method, sources: Sources, backbone: str | None) -> Method:
    """The method, with the cosine between photo and text if a text tower made the vectors."""
    if sources.tower is None:
        return method
    first = parts_of(backbone)[sources.tower].columns.start
    return PhotoText(inner=method, first_feature=first, sources=len(sources.texts))


def untrained(
    table: ClassTable, use: tuple[str, ...], subject: str, backbone: str | None, width: int | None
) -> Model:
    """A model of the table's texts alone. `width` is that of the features, if there are any."""
    if encoders.tower_of(backbone) is None:
        raise InputError(
            "With fewer than 4 classes to train on, texts need a backbone with a text tower, such "
            f"as google/siglip-base-patch16-224, but this is {backbone or 'not recorded'}."
        )
    sources = Sources.of(table, use, subject, backbone, None)
    assert sources.tower is not None
    size = next(iter(sources.vectors.values())).shape[1]
    width, total = width or size, size * len(sources.vectors)
    features, texts = (Scaling(shift=jnp.zeros(n), scale=jnp.ones(n)) for n in (width, total))
    method = TextAlone(first_feature=parts_of(backbone)[sources.tower].columns.start, width=size)
    preprocessing = Preprocessing(features=features, attributes=texts, typical=texts.shift)
    # Classes with a few samples are marked seen, but have no advantage over the others here.
    unseen = np.zeros(len(table.class_names), bool)
    return Model(
        fitted=Fitted(method=method, params={}, preprocessing=preprocessing),
        table=dataclasses.replace(table, seen=unseen),
        candidates=dataclasses.replace(table, seen=None),
        backbone=backbone,
        expectation=None,
        estimate=None,
        sources=sources,
        subject=subject,
        searcher=Searcher.untrained(width),
    )
