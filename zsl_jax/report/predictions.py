"""What a model answers for some samples."""

import collections
import dataclasses
import functools
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from zsl_jax.data import frames
from zsl_jax.data.names import NONE, positions, some
from zsl_jax.data.outputs import output
from zsl_jax.data.refusals import Refusal
from zsl_jax.data.samples import Samples
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded, write_text
from zsl_jax.io.photos.classifications import with_answers
from zsl_jax.notebooks import html_table
from zsl_jax.report.calibration import by_class, by_kind, group_table
from zsl_jax.report.next_round import NextRound
from zsl_jax.report.results import Result
from zsl_jax.report.review import Review, review_page
from zsl_jax.selective.metrics import per_class_accuracy

_SHOWN = 5
_IN_A_NOTEBOOK = 10


class Details(Protocol):
    """What is computed only when it is asked for, since it takes much time or memory."""

    def probabilities(self) -> np.ndarray: ...

    def deciding_attributes(self) -> tuple[tuple[str, ...], ...]: ...

    def basis(self) -> str: ...

    def families(self) -> np.ndarray: ...

    def samples(self) -> Samples: ...

    def review(self, found: "Predictions") -> Review: ...


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Predictions(Result):
    """An entry a sample. `str` sums them up.

    Attributes:
        ids: a photo's path within its folder, a table's id or index, or else the row's number.
        accepted: whether the answer is sure enough to use.
        predicted: the name of the best candidate; "" for a thing of another kind.
        confidence: the estimated probability of being right. A closed world takes for granted
            that the true class is a candidate.
        runner_up: "" if there is one candidate.
        candidates: the classes chosen among.
        kinds: how the model knows each of those.
        labels: each sample's label, be it a candidate or not; "" if it has none.
        unfamiliar: the probability of none of these, which is 0 in a closed world.
        refusals: why each sample is not accepted; None if it is.
        shortlist: the likeliest answers, best first. "(none)" may be one.
        broader: each sample's family, or "", if the model was fitted with one; otherwise None.
        events: the samples of one event have the same answer. "" for one that has none.
        group: each sample's group of like strangers, or "", if the model is adapted; else None.
        groups: what each group is like, by its name.
        doubts: what may spoil these answers.
        index: that of the DataFrame that the samples came from.
    """

    name = "predictions"

    ids: tuple[str, ...]
    accepted: np.ndarray
    predicted: tuple[str, ...]
    confidence: np.ndarray
    runner_up: tuple[str, ...]
    candidates: tuple[str, ...]
    kinds: np.ndarray
    labels: tuple[str, ...]
    unfamiliar: np.ndarray
    refusals: tuple[Refusal | None, ...]
    shortlist: tuple[tuple[str, ...], ...]
    broader: tuple[str, ...] | None
    events: tuple[str, ...]
    group: tuple[str, ...] | None
    groups: dict[str, str]
    doubts: tuple[str, ...]
    index: Any
    details: Details | None

    @functools.cached_property
    def reason(self) -> tuple[str, ...]:
        """Why each sample is not accepted, in words; "" if it is."""
        return tuple(str(refusal or "") for refusal in self.refusals)

    @functools.cached_property
    def true_classes(self) -> tuple[str, ...]:
        """Each sample's label if that is one of the candidates, and otherwise ""."""
        names = (*self.candidates, "")
        return tuple(names[row] for row in positions(self.labels, self.candidates))

    @functools.cached_property
    def basis(self) -> str:
        """Where the threshold behind `accepted` comes from, in words."""
        return self._details.basis()

    @functools.cached_property
    def probabilities(self) -> np.ndarray:
        """[samples, candidates + 1], the last for none of these. It is computed when first read."""
        return self._details.probabilities()

    @functools.cached_property
    def deciding_attributes(self) -> tuple[tuple[str, ...], ...]:
        """What most favours each prediction over its runner-up. It is computed when first read."""
        return self._details.deciding_attributes()

    @property
    def outcomes(self) -> list[str]:
        """For each sample, "accepted" or the kind of reason for which it is not."""
        return [refusal.kind if refusal else "accepted" for refusal in self.refusals]

    @property
    def _details(self) -> Details:
        if self.details is None:
            raise InputError("A copy of predictions has no samples to show. Use `predict`'s own.")
        return self.details

    def __getstate__(self) -> dict[str, Any]:
        """A copy has every answer, but neither the model nor the samples."""
        lazy = "basis", "probabilities", "deciding_attributes"
        return {name: getattr(self, name) for name in lazy} | vars(self) | {"details": None}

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
        refused = collections.Counter(itertools.compress(self.outcomes, ~self.accepted))
        if counts := [f"{count:,} as {outcome}" for outcome, count in refused.most_common()]:
            lines.append(f"Refused {', '.join(counts)}.")
        if named := sum(map(bool, itertools.compress(self.broader or (), ~self.accepted))):
            lines.append(f"{named:,} of those have a broader answer.")
        if groups := collections.Counter(filter(None, self.group or ())):
            lines.append(f"{groups.total():,} refused samples are in {len(groups):,} groups.")
        return "\n".join([*lines, *self._against_labels(), self.basis])

    def to_frame(self) -> Any:
        """A pandas DataFrame indexed by id, with the columns that `write_csv` writes.

        Predictions for a DataFrame have its own index.
        """
        frame = frames.pandas().DataFrame(self.columns()).set_index("id")
        return frame if self.index is None else frame.set_axis(self.index)

    def write_html(
        self,
        path: PathLike,
        examples: PathLike | None = None,
        warnings: Sequence[str] = (),
        command: Mapping[str, Any] | None = None,
    ) -> None:
        """Writes the review page: one file, in which to confirm and correct the answers.

        Args:
            path: the file.
            examples: a folder with a folder of photos for each class, to show beside the samples.
            warnings: to stand on the page, beside the model's own.
            command: `predict`'s arguments by name, such as "model" and "input", for the `review`
                that the page suggests.
        """
        words = {"model": "MODEL", "input": "INPUT", **(command or {})}
        source, inbox = str(words.pop("model")), str(words.pop("input"))
        round_ = NextRound(source, inbox, "review", words)
        self._write_page(path, self.page(self._details.review(self), round_, examples, warnings))

    def page(
        self,
        content: Review,
        round_: NextRound,
        examples: PathLike | None,
        warnings: Sequence[str],
        progress: Sequence[str] = (),
        earlier: Path | None = None,
    ) -> str:
        """The review page as text, with sentences on how far the work is."""
        return review_page(
            content,
            round_,
            examples,
            earlier,
            total=len(self),
            progress=progress or [f"{self.accepted.sum():,} accepted", self.basis],
            warnings=dict.fromkeys((*warnings, *self.doubts)),
            by_class=self._by_class(),
            by_outcome=collections.Counter(self.outcomes).most_common(),
        )

    def write_json(self, path: PathLike) -> None:
        """Writes the `boxes` that `predict` was given to `path`, with each animal's answer in them.

        An answer that is not accepted is written as its family, if it has one, or as "unknown".
        A family has its classes' probability, and "unknown" that of the best guess being wrong.
        Other detections keep the classes that they have.
        """
        samples = self._details.samples()
        if samples.detections is None:
            raise InputError(f"{path}: MegaDetector's format is written only with --boxes.")
        answers = [
            (animal, *self._written_answer(row))
            for row, animal in enumerate(samples.listed("animals"))
            if animal
        ]
        with output(path, f"table of {self.name}") as scratch:
            write_text(scratch, with_answers(samples.detections, answers, expanded(path)))

    def _written_answer(self, row: int) -> tuple[str, float]:
        if self.accepted[row]:
            return self.predicted[row], self.confidence[row]
        if self.broader and (family := self.broader[row]):
            return family, self.probabilities[row, :-1][self._families == family].sum()
        return "unknown", 1 - self.confidence[row]

    @functools.cached_property
    def _families(self) -> np.ndarray:
        return self._details.families()

    def columns(self) -> dict[str, Sequence[Any]]:
        columns: dict[str, Sequence[Any]] = {
            "id": self.ids,
            "predicted_class": self.predicted,
            "confidence": self.confidence.tolist(),
            "accepted": self.accepted.tolist(),
            "runner_up": self.runner_up,
            "deciding_attributes": list(map("; ".join, self.deciding_attributes)),
            "unfamiliar": self.unfamiliar.tolist(),
            "reason": self.reason,
            "shortlist": list(map("; ".join, self.shortlist)),
        }
        if self.broader is not None:
            columns["broader"] = self.broader
        if any(self.events):
            columns["event"] = self.events
        if self.group is not None:
            columns["group"] = self.group
        if any(self.labels):
            columns["true_class"] = self.labels
        return columns

    def summary(self) -> list[Sequence[Any]]:
        classes = [("predicted class", "accepted", "refused"), *self._by_class()]
        by_outcome = [("outcome", "samples"), *collections.Counter(self.outcomes).most_common()]
        return [*classes, (), *by_outcome, (), [self.basis]]

    def _repr_html_(self) -> str:
        columns = self.columns()
        rows = itertools.islice(zip(*columns.values(), strict=True), _IN_A_NOTEBOOK)
        more = f"\nThe first {_IN_A_NOTEBOOK} rows:" if len(self) > _IN_A_NOTEBOOK else ""
        return html_table(f"{self}{more}", list(columns), rows)

    def _by_class(self) -> list[tuple[str, int, int]]:
        """How many samples each class is accepted and refused for, the most frequent first."""
        accepted = collections.Counter(itertools.compress(self.predicted, self.accepted))
        return [
            (name or NONE, accepted[name], count - accepted[name])
            for name, count in collections.Counter(self.predicted).most_common()
        ]

    def _against_labels(self) -> list[str]:
        if not any(self.labels):
            return []
        rows = positions(self.predicted, self.candidates)
        kinds = by_kind(by_class(self.labels, self.candidates, self.kinds, rows, self.accepted))
        lines = [
            f"Of {kinds[-1].samples:,} labelled samples, {kinds[-1].accepted:,} are accepted, and "
            f"{kinds[-1].errors:,} of those are wrong."
        ]
        truth, predicted = np.array(self.true_classes, object), np.array(self.predicted, object)
        if (listed := truth != "").any():
            lines.append(
                f"Accuracy on the {listed.sum():,} labelled as a candidate: "
                f"{np.mean(truth[listed] == predicted[listed]):.1%} per sample, "
                f"{per_class_accuracy(truth[listed], predicted[listed]):.1%} per class."
            )
        return [*lines, group_table("Kind", kinds)]

    def _describe(self, row: int) -> str:
        verdict = "accepted" if self.accepted[row] else f"not accepted: {self.reason[row]}"
        name = self.predicted[row] or "no answer"
        if self.broader and self.broader[row]:
            verdict += f"; of the {self.broader[row]}"
        lines = [f"{self.ids[row]}: {name} ({self.confidence[row]:.1%}, {verdict})"]
        if deciding := "; ".join(self.deciding_attributes[row]):
            lines.append(f"  rather than {self.runner_up[row]}: {deciding}")
        return "\n".join([*lines, f"  shortlist: {some(self.shortlist[row])}"])
