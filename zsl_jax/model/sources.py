"""Choosing the sources by which a model knows its classes: attributes, names and descriptions."""

from collections.abc import Sequence

from zsl_jax.core.method import Method, label
from zsl_jax.core.wrappers.photo_text import PhotoText
from zsl_jax.data.backbones import parts_of
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.errors import InputError, warn
from zsl_jax.words import encoders
from zsl_jax.words.sources import Sources, checked_use, texts_of


def choose_sources(
    use: str | Sequence[str] | None,
    data: Dataset,
    encoder: str | None,
    method: Method | None,
    sample_attributes: bool,
) -> tuple[str, ...]:
    """The sources to use: by default all in the table that the backbone and method can read."""
    objection = _objection(method, sample_attributes)
    if use is not None:
        if (use := checked_use(use)) != ("attributes",) and objection:
            raise InputError(objection)
        return use
    texts = texts_of(ClassTable.of(data))
    if not data.attribute_names:
        return choose_sources(texts or "names", data, encoder, method, sample_attributes)
    if objection or not (encoder or (method and has_tower(data.backbone))):
        return ("attributes",)
    return ("attributes", *texts)


def with_photo_text(method: Method | None, sources: Sources, backbone: str | None) -> Method | None:
    """The method, with the cosine between photo and text if a text tower made the vectors."""
    if sources.tower is None:
        return method
    if method is None:
        raise InputError(
            "auto chooses among scalings, which would take the features out of the text tower's "
            "space. Leave --method out."
        )
    first = parts_of(backbone)[sources.tower].columns.start
    return PhotoText(inner=method, first_feature=first, sources=len(sources.texts))


def has_tower(backbone: str | None) -> bool:
    """Whether the backbone can read texts."""
    try:
        return encoders.tower_of(backbone) is not None
    except InputError as error:  # The features still serve where their backbone cannot be had.
        warn(f"Only attributes are used, since the backbone may not read names. {error}")
        return False


def _objection(method: Method | None, sample_attributes: bool) -> str:
    """Why this way of training cannot use texts, or "" if it can."""
    if sample_attributes:
        return "Samples have no names of their own. Drop sample_attributes, or use."
    if method is not None and method.preparation.attributes == "probability":
        return (
            f"{label(method)} reads attributes as probabilities, so it cannot use names or "
            "descriptions. Leave --method out, or --use."
        )
    return ""
