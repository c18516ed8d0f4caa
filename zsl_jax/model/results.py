"""What a model answers. `str` gives each in words."""

import dataclasses
from typing import Any

import numpy as np

from zsl_jax.data.outputs import check_output
from zsl_jax.files import PathLike, write_csv, write_text
from zsl_jax.model.contact_sheet import contact_sheet

_HEADER = "id", "predicted_class", "confidence", "accepted", "runner_up", "deciding_attributes"
_SHOWN = 5


@dataclasses.dataclass(frozen=True)
class Expectation:
    """How the method did on the seen classes that each fold held out.

    Attributes:
        accuracies: each fold's per-class accuracy.
        classes: the mean number of classes that a fold held out, and chose among.
        aurcc: of the confidence, which for each fold was learned on the other folds.
    """

    accuracies: tuple[float, ...]
    classes: float
    aurcc: float

    def __str__(self) -> str:
        return (
            f"Among {self.classes:.0f} held-out classes, per-class accuracy was "
            f"{np.mean(self.accuracies):.0%} ({min(self.accuracies):.0%} to "
            f"{max(self.accuracies):.0%} over {len(self.accuracies)} folds; chance is "
            f"{1 / self.classes:.0%}) and AURCC {self.aurcc:.3f}. Expect somewhat less on new "
            "classes, and much less if they are more numerous or more alike."
        )


@dataclasses.dataclass(frozen=True)
class Predictions:
    """An entry a sample.

    Attributes:
        predicted: the name of the best candidate.
        confidence: the estimated probability of being right, if the true class is a candidate.
        runner_up: "" if there is one candidate.
        deciding_attributes: what most favours the prediction over the runner-up, as "more NAME"
            or "less NAME".
        true_classes: "" for a sample that is not labelled as one of the candidates.
        candidates: the classes chosen among.
        basis: where the threshold behind `accepted` comes from, in words.
    """

    ids: tuple[str, ...]
    predicted: tuple[str, ...]
    confidence: np.ndarray
    accepted: np.ndarray
    runner_up: tuple[str, ...]
    deciding_attributes: tuple[tuple[str, ...], ...]
    true_classes: tuple[str, ...]
    candidates: tuple[str, ...]
    basis: str

    def __len__(self) -> int:
        return len(self.ids)

    def __str__(self) -> str:
        lines = [self._describe(row) for row in range(len(self))] if len(self) <= _SHOWN else []
        lines.append(
            f"Accepted {self.accepted.sum():,} of {len(self):,} predictions among "
            f"{len(self.candidates):,} candidates."
        )
        truth = np.array(self.true_classes, object)
        if (labelled := truth != "").any():
            right = truth == np.array(self.predicted, object)
            lines.append(
                f"Accuracy {right[labelled].mean():.1%} on the {labelled.sum():,} samples labelled "
                f"as a candidate; {(labelled & self.accepted & ~right).sum():,} of the "
                f"{(labelled & self.accepted).sum():,} accepted among them are wrong."
            )
        return "\n".join([*lines, self.basis])

    def write_csv(self, path: PathLike) -> None:
        """Writes a row a sample, with confidences at full precision."""
        check_output(path)
        accepted = np.where(self.accepted, "true", "false").tolist()
        reasons = map("; ".join, self.deciding_attributes)
        columns = self.ids, self.predicted, self.confidence.tolist(), accepted, self.runner_up
        write_csv(path, _HEADER, zip(*columns, reasons, strict=True))

    def _describe(self, row: int) -> str:
        verdict = "accepted" if self.accepted[row] else "not accepted"
        line = f"{self.ids[row]}: {self.predicted[row]} ({self.confidence[row]:.1%}, {verdict})"
        reasons = "; ".join(self.deciding_attributes[row])
        return f"{line}\n  rather than {self.runner_up[row]}: {reasons}" if reasons else line


@dataclasses.dataclass(frozen=True)
class Hits:
    """The best items of a gallery, best first.

    Attributes:
        present, negated: the attributes that the query was taken to name.
        ignored: a sentence on each part of it that was not understood, with suggestions.
        rows: the items' places in the gallery.
        classes: their true classes, "" where unlabelled.
        pictures: their files or image arrays, None where the gallery has none.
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
        wanted = [*self.present, *(f"not {name}" for name in self.negated)]
        return [f"Searched for {', '.join(wanted)}.", *self.ignored]
