"""Attributes and free words as directions among a backbone's features, by its text tower."""

import re
from collections.abc import Sequence

import numpy as np

from zsl_jax.data.dataset import Dataset
from zsl_jax.errors import InputError
from zsl_jax.words import encoders

_PARTS = re.compile(r"(.*?)(?:::|: )(.*)")
_UNSAID = re.compile(r"^has |\bcolou?r\b|\(.*?\)")


def column_and_value(name: str) -> tuple[str, str]:
    """An attribute's name in two parts. A plain name is all value.

    >>> column_and_value("has_crown_color::red")
    ('has_crown_color', 'red')
    """
    found = _PARTS.fullmatch(name)
    return (found[1], found[2]) if found else ("", name)


def said(name: str) -> str:
    """An attribute as one would say it.

    >>> said("has_crown_color::red")
    'red crown'
    """
    column, value = (_UNSAID.sub("", part.replace("_", " ")) for part in column_and_value(name))
    return " ".join(f"{value} {column}".split())


def directions(backbone: str | None, width: int, prompts: Sequence[str]) -> np.ndarray:
    """[prompts, width], zero outside the features of the backbone that has the tower."""
    if (tower := encoders.tower_of(backbone)) is None:
        raise InputError(
            "Words alone need features of a backbone with a text tower, such as "
            f"google/siglip-base-patch16-224, but these are of {backbone or 'an unrecorded one'}."
        )
    found = np.zeros((len(prompts), width), np.float32)
    found[:, tower.columns] = encoders.encode(tower.backbone, prompts)
    return found


def attribute_phrases(data: Dataset, subject: str) -> tuple[np.ndarray, np.ndarray]:
    """Each attribute's [k, d] direction, and [k] the number of its column. No value is read."""
    thing = f"a {subject}" if subject else "something"
    prompts = [f"a photo of {thing} with {said(name)}." for name in data.attribute_names]
    columns = [column_and_value(name)[0] for name in data.attribute_names]
    group = np.unique(columns, return_inverse=True)[1].astype(np.int32)
    return directions(data.backbone, data.features.shape[1], prompts), group
