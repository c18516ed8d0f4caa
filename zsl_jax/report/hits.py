"""What a search finds."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from zsl_jax.data import frames
from zsl_jax.files import PathLike
from zsl_jax.notebooks import html_table
from zsl_jax.report import pages
from zsl_jax.report.results import Result
from zsl_jax.report.thumbnails import thumbnails

_GOOD = 0.25
_SIDE = 320
_IF_MOVED = "If their folder has moved, give the new place with --photos."


@dataclasses.dataclass(frozen=True)
class Hits(Result):
    """The best items of a gallery, best first.

    Attributes:
        query: as it was typed.
        ids, scores: the items' ids, and what ranked them.
        present, negated: the attributes that the query was taken to name.
        ignored: a sentence on each part of it that was not understood, with suggestions.
        rows: the items' places in the gallery.
        classes: their true classes, "" where unlabelled.
        pictures: their files or image arrays, None where the gallery has none.
        phrases: the query as it was read, in the table's words.
        probabilities: that each item matches the query.
        notes: sentences on words that were read as others, and on photos that were left out.
    """

    name = "hits"

    query: str
    present: tuple[str, ...]
    negated: tuple[str, ...]
    ignored: tuple[str, ...]
    rows: np.ndarray
    ids: tuple[str, ...]
    scores: np.ndarray
    classes: tuple[str, ...]
    pictures: tuple[Any, ...] = dataclasses.field(repr=False)
    phrases: tuple[str, ...]
    probabilities: np.ndarray
    notes: tuple[str, ...]

    @property
    def matches_well(self) -> bool:
        """False if no item has a probability of a quarter or more."""
        return bool(self.probabilities.max(initial=0) >= _GOOD)

    def __len__(self) -> int:
        return len(self.ids)

    def __str__(self) -> str:
        rows = enumerate(zip(self._marks(), self.ids, self.classes, strict=True), 1)
        lines = [
            f"{rank:>4}  {mark:>9}  {name}  {kind}".rstrip() for rank, (mark, name, kind) in rows
        ]
        return "\n".join([*self._reading(), *lines])

    def to_frame(self) -> Any:
        """A pandas DataFrame indexed by id, with each item's score, probability and class."""
        columns = {"score": self.scores, "probability": self.probabilities, "class": self.classes}
        return frames.pandas().DataFrame({"id": self.ids} | columns).set_index("id")

    def columns(self) -> dict[str, Sequence[Any]]:
        return {"id": self.ids, "score": self.scores.tolist()}

    def summary(self) -> list[Sequence[Any]]:
        return [[line] for line in (self.query, *self._reading())]

    def write_html(self, path: PathLike) -> None:
        """Writes a contact sheet to `path`: one file that holds its pictures and runs no script."""
        self._write_page(path, self._page("contact_sheet.html"))

    def _repr_html_(self) -> str:
        if any(picture is not None for picture in self.pictures):
            return self._page("hits.html")
        rows = zip(self.ids, self._marks(), self.classes, strict=True)
        return html_table("\n".join(self._reading()), ("id", "match", "class"), rows)

    def _page(self, template: str) -> str:
        rows = enumerate(zip(self._marks(), self.ids, self.classes, strict=True), 1)
        captions = [(f"{rank}. Match {mark}", kind, name) for rank, (mark, name, kind) in rows]
        figures = zip(thumbnails(self.pictures, _SIDE, _IF_MOVED), captions, strict=True)
        return pages.render(template, title=self.query, notes=self._reading(), figures=figures)

    def _marks(self) -> list[str]:
        return [f"{probability:.1%}" for probability in self.probabilities]

    def _reading(self) -> list[str]:
        poor = [] if self.matches_well else ["Nothing matches well. These are only the nearest."]
        return [f"Searched for {', '.join(self.phrases)}.", *self.notes, *self.ignored, *poor]
