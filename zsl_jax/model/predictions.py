"""What a model answers for some samples."""

import collections
import functools
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from zsl_jax.data import frames
from zsl_jax.data.names import NOT_FOUND, positions, some
from zsl_jax.data.outputs import output
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike
from zsl_jax.model import findings, reasons, reviewing
from zsl_jax.model.adapting import groups_of
from zsl_jax.model.samples import Samples
from zsl_jax.model.state import State
from zsl_jax.model.summary import basis
from zsl_jax.notebooks import html_table
from zsl_jax.report import review
from zsl_jax.report.results import Result
from zsl_jax.selective.metrics import per_class_accuracy
from zsl_jax.world.closed_world import doubts
from zsl_jax.world.examples import NONE
from zsl_jax.world.judge import Verdict

_SHOWN = 5
_IN_A_NOTEBOOK = 10
_LEAST_OPTIONS, _MOST_OPTIONS = 3, 6  # on a card of the review page


class Predictions(Result):
    """An entry a sample. `str` sums them up.

    Attributes:
        ids: a photo's path within its folder, a table's id or index, or else the row's number.
        accepted: whether the answer is sure enough to use.
        predicted: the name of the best candidate; "" for a thing of another kind.
        confidence: the estimated probability of being right. A closed world takes for granted
            that the true class is a candidate.
        runner_up: "" if there is one candidate.
        true_classes: "" for a sample that is not labelled as one of the candidates.
        candidates: the classes chosen among.
        labels: each sample's label, be it a candidate or not; "" if it has none.
        unfamiliar: the probability of none of these, which is 0 in a closed world.
        reason: why a sample is not accepted; "" if it is.
        shortlist: the likeliest answers, best first. "(none)" may be one.
        broader: each sample's family, or "", if the model was fitted with one; otherwise None.
        events: the samples of one event have the same answer. "" for one that has none.
        group: each sample's group of like strangers, or "", if the model is adapted; else None.
        groups: what each group is like, by its name.
    """

    name = "predictions"

    def __init__(self, model: State, samples: Samples) -> None:
        self._model, self._samples = model, samples.snapshot()
        self.ids, self.labels = tuple(samples.ids), tuple(samples.classes)
        self.candidates = model.candidates.class_names
        self.events, self._kinds, self._index = tuple(samples.events), model.kinds, samples.index
        answers, unusual = np.zeros(len(self), reasons.ANSWER), 0
        for rows, found in model.verdicts(samples):
            answers[rows], unusual = reasons.answers(model, found), unusual + found.unusual
            if len(rows) == len(self):  # So few are cheaper to keep than to compute again.
                self.probabilities = found.probabilities
        warn(*doubts(unusual, len(self)))
        self._doubts = (*model.doubts, *doubts(unusual, len(self)))

        self.accepted, self._pairs = answers["accepted"].copy(), answers["pair"].copy()
        self.confidence = answers["confidence"].astype(found.confidence.dtype)
        self.unfamiliar, self.shortlist = answers["unfamiliar"].copy(), tuple(answers["shortlist"])
        self.broader = None if model.broader is None else tuple(answers["broader"])
        best, rival = self._pairs.T
        self.predicted = self._named(best)
        self.runner_up = self._named(np.where(rival == best, NOT_FOUND, rival))
        pairs = zip(samples.faults, answers["reason"], strict=True)
        self.reason = tuple(own or other for own, other in pairs)
        self.true_classes = self.labels
        if any(self.labels):
            self.true_classes = self._named(positions(self.labels, self.candidates))
        self.group = groups_of(model, samples.features, self.accepted)
        self.groups = model.inbox.descriptions if model.inbox else {}

    @functools.cached_property
    def basis(self) -> str:
        """Where the threshold behind `accepted` comes from, in words."""
        return basis(self._model)

    @functools.cached_property
    def probabilities(self) -> np.ndarray:
        """[samples, candidates + 1], the last for none of these. It is computed when first read."""
        probabilities = np.empty((len(self), len(self.candidates) + 1))
        for rows, found in self._model.verdicts(self._samples):
            probabilities[rows] = found.probabilities
        return probabilities

    @functools.cached_property
    def deciding_attributes(self) -> tuple[tuple[str, ...], ...]:
        """What most favours each prediction over its runner-up. It is computed when first read."""
        return reasons.deciding_attributes(self._model, self._samples.features, self._pairs)

    def __getstate__(self) -> dict[str, Any]:
        """A copy has every answer, but neither the model nor the samples."""
        kept = {name: v for name, v in vars(self).items() if name not in ("_model", "_samples")}
        lazy = "basis", "probabilities", "deciding_attributes"
        return kept | {name: getattr(self, name) for name in lazy}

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
        refused = collections.Counter(itertools.compress(self._outcomes(), ~self.accepted))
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
        return frame if self._index is None else frame.set_axis(self._index)

    def write_html(
        self,
        path: PathLike,
        examples: PathLike | None = None,
        warnings: Sequence[str] = (),
        command: Mapping[str, str | None] | None = None,
    ) -> None:
        """Writes the review page: one file, in which to confirm and correct the answers.

        Args:
            path: the file.
            examples: a folder with a folder of photos for each class, to show beside the samples.
            warnings: to stand on the page, beside the model's own.
            command: `predict`'s arguments by name, such as "model" and "input", for the commands
                that the page suggests.
        """
        if len(self) > review.MAX_SAMPLES:
            raise InputError(
                f"{len(self):,} samples is past the review page's limit of "
                f"{review.MAX_SAMPLES:,}. Predict them in parts."
            )
        if not hasattr(self, "_samples"):
            raise InputError("A copy of predictions has no samples to show. Use `predict`'s own.")
        found = self._model.verdict(self._samples)
        plan = reviewing.agenda(self._model, self._samples, found.probabilities)
        cards = {
            "id": self.ids,
            "mark": plan.marks,
            "learnt": plan.learnt.tolist(),
            "predicted": [name or NONE for name in self.predicted],
            "outcome": self._outcomes(),
            "reason": self.reason,
            "options": [self._options(found, [row]) for row in range(len(self))],
            "rival": self.runner_up,
            "why": [list(map(reasons.in_words, own)) for own in self.deciding_attributes],
            "given": self.labels,
            "picture": self._samples.pictures,
            "box": [each and each.box for each in self._samples.animals or [None] * len(self)],
            "readings": reasons.unusual_readings(self._model, self._samples),
        }
        data = {
            "classes": (*self.candidates, NONE),
            "teachable": self._model.world == "open",
            "groups": self._group_cards(found),
            "order": plan.teaching.tolist(),
            "random": plan.random.tolist(),
            "usualBatch": plan.batch,
            "command": {"model": "MODEL", "input": "INPUT", **(command or {})},
        }
        more = {"basis": self.basis, "by_class": self._by_class()}
        told = dict.fromkeys((*warnings, *self._doubts))
        self._write_page(path, review.review_page(cards, data, examples, warnings=told, **more))

    def write_json(self, path: PathLike) -> None:
        """Writes the `boxes` that `predict` was given to `path`, with each animal's answer in them.

        An answer that is not accepted is written as its family, if it has one, or as "unknown".
        """
        if (boxes := getattr(self, "_samples", None) and self._samples.boxes) is None:
            raise InputError(f"{path}: MegaDetector's format is written only with --boxes.")
        kin = self.broader or [""] * len(self)
        names = np.where(self.accepted, self.predicted, [each or "unknown" for each in kin])
        answers = zip(self._samples.animals, names.tolist(), self.confidence.tolist(), strict=True)
        with output(path, f"table of {self.name}") as scratch:
            boxes.write(scratch, [(each, name, sure) for each, name, sure in answers if each])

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
        by_class = [("predicted class", "accepted", "refused"), *self._by_class()]
        by_outcome = [("outcome", "samples"), *collections.Counter(self._outcomes()).most_common()]
        return [*by_class, (), *by_outcome, (), [self.basis]]

    def _repr_html_(self) -> str:
        columns = self.columns()
        rows = itertools.islice(zip(*columns.values(), strict=True), _IN_A_NOTEBOOK)
        more = f"\nThe first {_IN_A_NOTEBOOK} rows:" if len(self) > _IN_A_NOTEBOOK else ""
        return html_table(f"{self}{more}", list(columns), rows)

    def _named(self, rows: np.ndarray) -> tuple[str, ...]:
        names = (*self.candidates, "")
        return tuple(names[row] for row in rows)

    def _outcomes(self) -> list[str]:
        """For each sample, "accepted" or the kind of reason for which it is not."""
        return [re.split(" between |: ", reason)[0] or "accepted" for reason in self.reason]

    def _by_class(self) -> list[tuple[str, int, int]]:
        """How many samples each class is accepted and refused for, the most frequent first."""
        accepted = collections.Counter(itertools.compress(self.predicted, self.accepted))
        return [
            (name or NONE, accepted[name], count - accepted[name])
            for name, count in collections.Counter(self.predicted).most_common()
        ]

    def _options(self, found: Verdict, rows: list[int]) -> list[tuple[int, float]]:
        """Some samples' likeliest answers. A thing of another kind gets its nearest classes too."""
        chances, none = found.probabilities[rows].mean(axis=0), len(self.candidates)
        ranking = np.argsort(-found.scores[rows], axis=1, kind="stable")[:, :_MOST_OPTIONS]
        places = [*dict.fromkeys(ranking.ravel().tolist())] + [none] * bool(chances[-1])
        length = np.clip(len(self.shortlist[rows[0]]), _LEAST_OPTIONS, _MOST_OPTIONS)
        places = sorted(places, key=lambda place: -chances[place])[:length]
        return [(place, round(float(chances[place]), 3)) for place in places]

    def _group_cards(self, found: Verdict) -> list[dict[str, Any]]:
        """The largest first."""
        members = collections.defaultdict(list)
        for row, name in enumerate(self.group or ()):
            members[name].append(row)
        return [
            {
                "id": name,
                "about": self.groups[name],
                "members": own,
                "options": self._options(found, own),
            }
            for name, own in sorted(members.items(), key=lambda pair: -len(pair[1]))
            if name
        ]

    def _against_labels(self) -> list[str]:
        if not any(self.labels):
            return []
        answers = self._kinds, self._pairs[:, 0], self.accepted
        kinds = findings.by_kind(findings.by_class(self.labels, self.candidates, *answers))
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
        return [*lines, findings.table("Kind", kinds)]

    def _describe(self, row: int) -> str:
        verdict = "accepted" if self.accepted[row] else f"not accepted: {self.reason[row]}"
        name = self.predicted[row] or "no answer"
        if self.broader and self.broader[row]:
            verdict += f"; of the {self.broader[row]}"
        lines = [f"{self.ids[row]}: {name} ({self.confidence[row]:.1%}, {verdict})"]
        if deciding := "; ".join(self.deciding_attributes[row]):
            lines.append(f"  rather than {self.runner_up[row]}: {deciding}")
        return "\n".join([*lines, f"  shortlist: {some(self.shortlist[row])}"])
