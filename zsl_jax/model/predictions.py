"""What a model answers for some samples."""

import collections
import dataclasses
import itertools
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from zsl_jax.data import frames
from zsl_jax.data.names import some
from zsl_jax.files import PathLike, write_csv, write_text
from zsl_jax.model import findings
from zsl_jax.model.deferred import WhenRead
from zsl_jax.model.inputs import Samples
from zsl_jax.report import pages
from zsl_jax.report.outputs import check_output
from zsl_jax.report.workbooks import write_workbook
from zsl_jax.selective.metrics import per_class_accuracy
from zsl_jax.world.examples import NONE

if TYPE_CHECKING:
    from zsl_jax.model.model import Model

_SHOWN = 5
_IN_A_NOTEBOOK = 10
UNFAMILIAR = "unfamiliar"


class Origin(NamedTuple):
    """What made some predictions."""

    model: "Model"
    samples: Samples


@dataclasses.dataclass(frozen=True, repr=False)
class Predictions:
    """An entry a sample. `str` sums them up.

    Attributes:
        ids: a photo's path within its folder, a table's id or index, or else the row's number.
        accepted: whether the answer is sure enough to use.
        predicted: the name of the best candidate; "" for a thing of another kind.
        confidence: the estimated probability of being right. A closed world takes for granted
            that the true class is a candidate.
        runner_up: "" if there is one candidate.
        deciding_attributes: what most favours the prediction over the runner-up, as "more NAME"
            or "less NAME". They are computed when they are first read.
        true_classes: "" for a sample that is not labelled as one of the candidates.
        candidates: the classes chosen among.
        basis: where the threshold behind `accepted` comes from, in words.
        labels: each sample's label, be it a candidate or not; "" if it has none.
        groups: the labelled samples' risk and coverage, by class.
        probabilities: in an open world, [samples, candidates + 1], the last for none of these.
        reason: in an open world, why a sample is not accepted; "" if it is.
        shortlist: in an open world, the likeliest answers, best first. "(none)" may be one.
    """

    # What made them is no field, so that copies and comparisons leave it out.
    __slots__ = "__dict__", "__weakref__", "_origin"

    ids: tuple[str, ...]
    predicted: tuple[str, ...]
    confidence: np.ndarray
    accepted: np.ndarray
    runner_up: tuple[str, ...]
    deciding_attributes: tuple[tuple[str, ...], ...]
    true_classes: tuple[str, ...]
    candidates: tuple[str, ...]
    basis: str
    labels: tuple[str, ...]
    groups: tuple[findings.Group, ...]
    probabilities: np.ndarray | None = None
    reason: tuple[str, ...] | None = None
    shortlist: tuple[tuple[str, ...], ...] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    @property
    def unfamiliar(self) -> np.ndarray | None:
        """In an open world, the probability of none of these."""
        return None if self.probabilities is None else self.probabilities[:, -1]

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"Predictions({len(self):,} samples, {self.accepted.sum():,} accepted)"

    def __str__(self) -> str:
        lines = [self._describe(row) for row in range(len(self))] if len(self) <= _SHOWN else []
        lines.append(
            f"Accepted {self.accepted.sum():,} of {len(self):,} predictions among "
            f"{len(self.candidates):,} candidates."
        )
        if self.reason is not None and not self.accepted.all():
            torn = sum(reason.startswith("torn") for reason in self.reason)
            lines.append(
                f"Refused {self.reason.count(UNFAMILIAR):,} as unfamiliar and {torn:,} as torn."
            )
        return "\n".join([*lines, *self._against_labels(), self.basis])

    def to_frame(self) -> Any:
        """A pandas DataFrame indexed by id, with the columns that `write_csv` writes.

        Predictions for a DataFrame have its own index.
        """
        frame = frames.pandas().DataFrame(self._columns()).set_index("id")
        origin = origin_of(self)
        index = origin and origin.samples.index
        return frame if index is None else frame.set_axis(index)

    def write_csv(self, path: PathLike) -> None:
        """Writes a row a sample to the file at `path`, with probabilities at full precision."""
        check_output(path)
        columns = self._columns() | {"accepted": np.where(self.accepted, "true", "false").tolist()}
        write_csv(path, list(columns), zip(*columns.values(), strict=True))

    def write_xlsx(self, path: PathLike) -> None:
        """As `write_csv`, but a workbook, whose second sheet counts by class and by reason."""
        check_output(path)
        columns = self._columns()
        summary: list[Any] = [("predicted class", "accepted", "refused"), *self.by_class(), ()]
        summary += [("outcome", "samples"), *collections.Counter(self.outcomes()).most_common()]
        rows = [list(columns), *zip(*columns.values(), strict=True)]
        write_workbook(path, {"predictions": rows, "summary": [*summary, (), [self.basis]]})

    def write_html(self, path: PathLike, examples: PathLike | None = None) -> None:
        """Writes the review page: one file, in which to confirm and correct the answers.

        Args:
            path: the file.
            examples: a folder with a folder of photos for each class, to show beside the samples.
                By default they are those of the data that the model was fitted on.
        """
        from zsl_jax.model.review import review_page  # It builds on this module.

        check_output(path)
        write_text(path, review_page(self, examples))

    def outcomes(self) -> list[str]:
        """For each sample, "accepted" or the kind of reason for which it is not."""
        reasons = self.reason or ["not sure enough"] * len(self)
        return [
            "accepted" if accepted else "torn" if reason.startswith("torn") else reason
            for accepted, reason in zip(self.accepted, reasons, strict=True)
        ]

    def by_class(self) -> list[tuple[str, int, int]]:
        """How many samples each class is accepted and refused for, the most frequent first."""
        accepted = collections.Counter(itertools.compress(self.predicted, self.accepted))
        return [
            (name or NONE, accepted[name], count - accepted[name])
            for name, count in collections.Counter(self.predicted).most_common()
        ]

    def _repr_html_(self) -> str:
        columns = self._columns()
        rows = itertools.islice(zip(*columns.values(), strict=True), _IN_A_NOTEBOOK)
        more = f"\nThe first {_IN_A_NOTEBOOK} rows:" if len(self) > _IN_A_NOTEBOOK else ""
        return pages.table(f"{self}{more}", list(columns), rows)

    def _columns(self) -> dict[str, Any]:
        columns: dict[str, Any] = {
            "id": self.ids,
            "predicted_class": self.predicted,
            "confidence": self.confidence.tolist(),
            "accepted": self.accepted.tolist(),
            "runner_up": self.runner_up,
            "deciding_attributes": list(map("; ".join, self.deciding_attributes)),
        }
        if self.unfamiliar is not None:
            columns["unfamiliar"], columns["reason"] = self.unfamiliar.tolist(), self.reason
            columns["shortlist"] = list(map("; ".join, self.shortlist or ()))
            if any(self.labels):
                columns["true_class"] = self.labels
        return columns

    def _against_labels(self) -> list[str]:
        if not self.groups:
            return []
        kinds = findings.by_kind(self.groups)
        whole, strangers = kinds[-1], [each for each in self.groups if each.kind == "stranger"]
        lines = [
            f"Of {whole.samples:,} labelled samples, {whole.accepted:,} are accepted, and "
            f"{whole.errors:,} of those are wrong."
        ]
        truth, predicted = np.array(self.true_classes, object), np.array(self.predicted, object)
        if (listed := truth != "").any():
            lines.append(
                f"Accuracy on the {listed.sum():,} labelled as a candidate: "
                f"{np.mean(truth[listed] == predicted[listed]):.1%} per sample, "
                f"{per_class_accuracy(truth[listed], predicted[listed]):.1%} per class."
            )
        if self.probabilities is not None:
            lines.append(findings.table("Kind", kinds))
        elif strangers:
            lines.append(
                f"{sum(each.samples for each in strangers):,} are of classes that are not "
                f"candidates ({some((each.name for each in strangers), 3)}), so each one accepted "
                "is wrong. The threshold below does not allow for them; fit --world=open does."
            )
        return lines

    def _describe(self, row: int) -> str:
        verdict = "accepted" if self.accepted[row] else "not accepted"
        if self.reason and self.reason[row]:
            verdict += f": {self.reason[row]}"
        name = self.predicted[row] or "another kind of thing"
        lines = [f"{self.ids[row]}: {name} ({self.confidence[row]:.1%}, {verdict})"]
        if deciding := "; ".join(self.deciding_attributes[row]):
            lines.append(f"  rather than {self.runner_up[row]}: {deciding}")
        if self.shortlist:
            lines.append(f"  shortlist: {some(self.shortlist[row])}")
        return "\n".join(lines)


Predictions.deciding_attributes = WhenRead("deciding_attributes")  # type: ignore[assignment]


def with_origin(predictions: Predictions, origin: Origin) -> Predictions:
    """The same predictions, which now know what made them."""
    object.__setattr__(predictions, "_origin", origin)
    return predictions


def origin_of(predictions: Predictions) -> Origin | None:
    """None for a copy."""
    return getattr(predictions, "_origin", None)
