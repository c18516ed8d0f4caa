"""What a search finds."""

import dataclasses
from typing import Any

import numpy as np

from zsl_jax.data.outputs import check_output
from zsl_jax.files import PathLike, write_csv, write_text
from zsl_jax.model.contact_sheet import contact_sheet

_GOOD = 0.25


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
        probabilities: that each item matches the query; None for a model of release 1.
        respelt: a sentence on each word that was read as another.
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
    probabilities: np.ndarray | None = None
    respelt: tuple[str, ...] = ()

    @property
    def matches_well(self) -> bool:
        """False if no item has a probability of a quarter or more."""
        return self.probabilities is None or bool(self.probabilities.max() >= _GOOD)

    def __len__(self) -> int:
        return len(self.ids)

    def __str__(self) -> str:
        rows = enumerate(zip(self._marks(), self.ids, self.classes, strict=True), 1)
        lines = [
            f"{rank:>4}  {mark:>9}  {name}  {kind}".rstrip() for rank, (mark, name, kind) in rows
        ]
        return "\n".join([*self._reading(), *lines])

    def write_csv(self, path: PathLike) -> None:
        """Writes each item's id and score."""
        check_output(path)
        write_csv(path, ("id", "score"), zip(self.ids, self.scores.tolist(), strict=True))

    def write_html(self, path: PathLike) -> None:
        """Writes a contact sheet: one file that holds its thumbnails and runs no script."""
        check_output(path)
        rows = enumerate(zip(self._marks(), self.ids, self.classes, strict=True), 1)
        word = "Score" if self.probabilities is None else "Match"
        captions = [(f"{rank}. {word} {mark}", kind, name) for rank, (mark, name, kind) in rows]
        write_text(path, contact_sheet(self.query, self._reading(), self.pictures, captions))

    def _marks(self) -> list[str]:
        if self.probabilities is None:
            return [f"{score:.4g}" for score in self.scores]
        return [f"{probability:.1%}" for probability in self.probabilities]

    def _reading(self) -> list[str]:
        wanted = self.phrases or [*self.present, *(f"not {name}" for name in self.negated)]
        poor = [] if self.matches_well else ["Nothing matches well. These are only the nearest."]
        return [f"Searched for {', '.join(wanted)}.", *self.respelt, *self.ignored, *poor]
