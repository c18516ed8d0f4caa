"""What a search finds."""

import dataclasses
from typing import Any

import numpy as np

from zsl_jax.data.outputs import check_output
from zsl_jax.files import PathLike, write_text
from zsl_jax.model.contact_sheet import contact_sheet


@dataclasses.dataclass(frozen=True)
class Hits:
    """The best items of a gallery, best first.

    Attributes:
        present, negated: the attributes that the query was taken to name.
        ignored: a sentence on each part of it that was not understood, with suggestions.
        rows: the items' places in the gallery.
        classes: their true classes, "" where unlabelled.
        pictures: their files or image arrays, None where the gallery has none.
        phrases: the query as it was read, in the table's words.
    """

    query: str
    present: tuple[str, ...]
    negated: tuple[str, ...]
    ignored: tuple[str, ...]
    rows: np.ndarray
    ids: tuple[str, ...]
    scores: np.ndarray
    classes: tuple[str, ...]
    pictures: tuple[Any, ...] = dataclasses.field(repr=False)
    phrases: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    def __str__(self) -> str:
        lines = [
            f"{rank:>4}  {score:>9.4g}  {name}  {true_class}".rstrip()
            for rank, (score, name, true_class) in enumerate(
                zip(self.scores, self.ids, self.classes, strict=True), 1
            )
        ]
        return "\n".join([*self._reading(), *lines])

    def write_html(self, path: PathLike) -> None:
        """Writes a contact sheet: one file that holds its thumbnails and runs no script."""
        check_output(path)
        captions = [
            (f"{rank}. Score {score:.4g}", true_class, name)
            for rank, (score, name, true_class) in enumerate(
                zip(self.scores, self.ids, self.classes, strict=True), 1
            )
        ]
        write_text(path, contact_sheet(self.query, self._reading(), self.pictures, captions))

    def _reading(self) -> list[str]:
        wanted = self.phrases or [*self.present, *(f"not {name}" for name in self.negated)]
        return [f"Searched for {', '.join(wanted)}.", *self.ignored]
