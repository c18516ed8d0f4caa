"""Names and descriptions as sources of what a class is, beside its attributes."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Self

import numpy as np

from zsl_jax.data.backbones import parts_of
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.legend import TEXTS, Legend, source_of
from zsl_jax.data.names import NOT_FOUND, in_words, positions
from zsl_jax.errors import InputError, suggestion
from zsl_jax.words import encoders

SOURCES = ("attributes", *TEXTS)
MAX_TEXT_LENGTH = 10_000


def checked_use(use: str | Sequence[str]) -> tuple[str, ...]:
    """The sources in their fixed order, from a list or from "attributes,names"."""
    given = [each.strip().lower() for each in (use.split(",") if isinstance(use, str) else use)]
    for name in given or [""]:
        if name not in SOURCES:
            near = suggestion(name, SOURCES)
            raise InputError(f"A class is known by {', '.join(SOURCES)}, not by {name!r}.{near}")
    return tuple(name for name in SOURCES if name in given)


@dataclasses.dataclass(frozen=True)
class Sources:
    """The texts of all classes met so far, and their vectors.

    Attributes:
        tower: which of the backbones encodes the texts; None if `encoder` does.
        texts: by source, a text for each of `classes`, or "" where it has none.
        vectors: by source, [classes, width], with NaN where there is no text.
    """

    tower: int | None
    encoder: str | None
    classes: tuple[str, ...]
    texts: dict[str, tuple[str, ...]]
    vectors: dict[str, np.ndarray]

    @classmethod
    def of(
        cls,
        table: ClassTable,
        use: Sequence[str],
        subject: str,
        backbone: str | None,
        encoder: str | None,
    ) -> Self:
        """Encodes a table's texts, by the backbone's text tower unless an `encoder` is named."""
        texts = {source: _texts(table, source, {}) for source in use if source in TEXTS}
        for source, own in texts.items():
            if not any(own):
                raise InputError(
                    f"No class has one of the {source}. Add a column {source[:-1]!r} to the table."
                )
        part = None if encoder else encoders.tower_of(backbone)
        tower = None if part is None else parts_of(backbone).index(part)
        encoder = None if part else encoders.pinned(encoder or encoders.SENTENCE_ENCODER)
        empty = cls(tower, encoder, (), dict.fromkeys(texts, ()), {})
        return empty.including(table, backbone, subject)

    def including(self, table: ClassTable, backbone: str | None, subject: str) -> Self:
        """With this table's classes and texts too. Only new text needs the encoder."""
        rows = positions(self.classes, table.class_names)
        kept = np.flatnonzero(rows == NOT_FOUND)
        renamed = [table.class_names[row] if row != NOT_FOUND else "" for row in rows]
        texts, vectors = {}, {}
        for source, old in self.texts.items():
            own = _texts(table, source, dict(zip(renamed, old, strict=True)))
            texts[source] = (*(old[row] for row in kept), *own)
            known = dict(zip(old, self.vectors.get(source, ()), strict=True))
            if new := [text for text in dict.fromkeys(own) if text and text not in known]:
                known.update(zip(new, self._encoded(source, new, backbone, subject), strict=True))
            blank = np.full_like(next(iter(known.values())), np.nan)
            vectors[source] = np.array([known[text] if text else blank for text in texts[source]])
        classes = (*(self.classes[row] for row in kept), *table.class_names)
        return dataclasses.replace(self, classes=classes, texts=texts, vectors=vectors)

    def without(self, names: Sequence[str]) -> Self:
        """A copy that keeps nothing of these classes."""
        kept = positions(self.classes, names) == NOT_FOUND
        return dataclasses.replace(
            self,
            classes=tuple(itertools.compress(self.classes, kept)),
            texts={
                source: tuple(itertools.compress(own, kept)) for source, own in self.texts.items()
            },
            vectors={source: own[kept] for source, own in self.vectors.items()},
        )

    def extend(self, table: ClassTable) -> ClassTable:
        """The table with its classes' text vectors after their attributes; NaN if unknown."""
        rows, text = positions(table.class_names, self.classes), np.hstack([*self.vectors.values()])
        text = np.where((rows != NOT_FOUND)[:, None], text[rows], np.nan)
        tails = dict(zip(table.class_names, text.tolist(), strict=True))
        forms = {
            name: {
                form: (*row, *(None if v != v else v for v in tails[name]))
                for form, row in own.items()
            }
            for name, own in table.legend.forms.items()
            if name in tails
        }
        widths = {source: own.shape[1] for source, own in self.vectors.items()}
        names = [f"({source} {n})" for source, width in widths.items() for n in range(width)]
        return ClassTable(
            table.class_names,
            (*table.attribute_names, *names),
            np.hstack([table.attributes, text]),
            table.seen,
            Legend(table.legend.columns, table.legend.texts, forms, widths),
        )

    def _encoded(
        self, source: str, texts: list[str], backbone: str | None, subject: str
    ) -> np.ndarray:
        if (longest := max(map(len, texts))) > MAX_TEXT_LENGTH:
            raise InputError(
                f"One of the {source} has {longest:,} characters; the limit is {MAX_TEXT_LENGTH:,}."
            )
        if self.tower is None:
            assert self.encoder is not None
            suffix = f", a type of {subject}" if subject and source == "names" else ""
            return encoders.encode(self.encoder, [text + suffix for text in texts])
        prompts = [_prompt(source, text, subject) for text in texts]
        return encoders.encode(parts_of(backbone)[self.tower].backbone, prompts)


def texts_of(table: ClassTable) -> tuple[str, ...]:
    """The sources in words that some class of the table has."""
    return tuple(source for source in TEXTS if any(_texts(table, source, {})))


def _prompt(source: str, text: str, subject: str) -> str:
    if source == "descriptions":
        return f"a photo of a {subject}: {text}" if subject else text
    return f"a photo of a {text}, a type of {subject}." if subject else f"a photo of a {text}."


def _texts(table: ClassTable, source: str, former: dict[str, str]) -> tuple[str, ...]:
    """Without the source's column, a class keeps its `former` text, or is named as it is listed."""
    columns = [each.name for each in table.legend.columns if source_of(each.name) == source]
    if columns:
        return tuple(
            table.legend.texts.get(name, {}).get(columns[0], "") for name in table.class_names
        )
    return tuple(
        former.get(name, in_words(name) if source == "names" else "") for name in table.class_names
    )
