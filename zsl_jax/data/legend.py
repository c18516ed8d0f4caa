"""What a class table says beyond its numbers: how each column is read, its labels and forms."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from zsl_jax.data.names import folded

Kind = Literal["number", "measurement", "categories", "label", "form", "ignore"]
TEXTS = ("names", "descriptions")


@dataclasses.dataclass(frozen=True)
class Column:
    """How one column of a class table is read.

    Attributes:
        kind: a `number` is an attribute as it stands, and a `measurement` one that counts by its
            rank. `categories` give an attribute for each value. A `label` is text to keep, a
            `form` tells apart the rows of one class, and `ignore` is not read.
        values: of categories.
        unit: of a measurement, if its cells name one.
    """

    name: str
    kind: Kind = "number"
    values: tuple[str, ...] = ()
    unit: str = ""

    @property
    def attribute_names(self) -> tuple[str, ...]:
        if self.kind == "categories":
            return tuple(f"{self.name}: {value}" for value in self.values)
        return (self.name,) if self.kind in ("number", "measurement") else ()


@dataclasses.dataclass(frozen=True)
class Legend:
    """Goes with a matrix of attributes. An empty one says that each is a plain number.

    Attributes:
        texts: the labels, by class and then by column.
        forms: the signatures of a class that has several, by class and then by form, with None
            for unknown. The class's own row is their mean.
        vectors: by source, the width of each text vector that follows the attributes.
    """

    columns: tuple[Column, ...] = ()
    texts: dict[str, dict[str, str]] = dataclasses.field(default_factory=dict)
    forms: dict[str, dict[str, tuple[float | None, ...]]] = dataclasses.field(default_factory=dict)
    vectors: dict[str, int] = dataclasses.field(default_factory=dict)

    @property
    def is_typed(self) -> bool:
        """Whether its attributes need a common scale, which marks and shares have already."""
        return any(column.kind in ("measurement", "categories") for column in self.columns)

    @functools.cached_property
    def sources(self) -> tuple[Column, ...]:
        """Each attribute's column."""
        return tuple(column for column in self.columns for _ in column.attribute_names)

    @property
    def attribute_names(self) -> tuple[str, ...]:
        return tuple(name for column in self.columns for name in column.attribute_names)

    def spelled_out(self, attribute_names: Sequence[str]) -> "Legend":
        """Itself, or if it is empty one that lists these attributes as numbers."""
        return self if self.columns else Legend(tuple(map(Column, attribute_names)))

    def spans(self) -> Iterator[tuple[Column, slice]]:
        """Each column, with its attributes' places in a signature."""
        start = 0
        for column in self.columns:
            yield column, slice(start, start := start + len(column.attribute_names))

    def forms_of(self, name: str, signature: np.ndarray) -> dict[str, np.ndarray]:
        """A class's signatures by form: its own under "" if it has no forms, or has been edited."""
        forms = {form: np.array(row, float) for form, row in self.forms.get(name, {}).items()}
        if forms and np.allclose(mean_signature(list(forms.values())), signature, equal_nan=True):
            return forms
        return {"": signature}

    def comparable(self, attributes: np.ndarray) -> np.ndarray:
        """The attributes with each measurement as two shares: its rank, and the rest."""
        shares, rests = np.array(attributes, float), []
        for index, column in enumerate(self.sources):
            if column.kind == "measurement":
                shares[:, index] = ranks(attributes[:, index], among=attributes[:, index])
                rests.append(1 - shares[:, index])
        return np.column_stack([shares, *rests])


def source_of(column: str) -> str | None:
    """Which of `TEXTS` a column of this name holds, if any."""
    plural = folded(column).removesuffix("s") + "s"
    return plural if plural in TEXTS else None


def ranks(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """The share of the known `among` that lie below each value, with ties counting half."""
    ordered = np.sort(among[~np.isnan(among)])
    below = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return np.where(np.isnan(values), np.nan, below / (2 * max(len(ordered), 1)))


def mean_signature(rows: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """Of the known values."""
    return np.ma.masked_invalid(rows).mean(axis=0).filled(np.nan)
