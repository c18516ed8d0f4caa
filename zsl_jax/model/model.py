"""The model: predict, calibrate, search, save and load."""

import contextlib
import dataclasses
import functools
import warnings
from typing import Self

import numpy as np

from zsl_jax import Candidates, Fitted, retrieval
from zsl_jax.data import ClassTable, Dataset, read_classes
from zsl_jax.data.auditing import row_hashes
from zsl_jax.data.names import NOT_FOUND, positions, some
from zsl_jax.data.outputs import check_output
from zsl_jax.errors import InputError, ZslWarning, check_rate
from zsl_jax.files import PathLike, expanded, naming
from zsl_jax.interface.method import Method, label
from zsl_jax.model import classes as checks, file
from zsl_jax.model.classes import aligned, changed, unseen_rows
from zsl_jax.model.explanation import explain
from zsl_jax.model.inputs import Reader, Samples, Source
from zsl_jax.model.results import Expectation, Hits, Predictions
from zsl_jax.selective import Certificate, Estimate, certify
from zsl_jax.words import parse_query
from zsl_jax.wrappers.wrapper import scores_by_embeddings, unwrapped

Classes = ClassTable | PathLike


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """Made by `fit` or `Model.load`, and never changed. `str` says what to expect of it.

    Its methods take samples as a `Dataset`, an array of features, a list of photos, or the path of
    a data folder, a .npy file, a photo or a folder of photos.

    Attributes:
        fitted: the method, its params and its preprocessing.
        table: all classes of the data that it was fitted on.
        candidates: the classes that it chooses among.
        backbone: what made its features, if that is recorded.
        expectation, estimate: the accuracy and the threshold that the folds suggest.
        certificate: the answer of `calibrate`, whose threshold then replaces the estimate.
        uncovered: the candidates of which `calibrate` had no samples.
    """

    fitted: Fitted
    table: ClassTable
    candidates: ClassTable
    backbone: str | None
    expectation: Expectation
    estimate: Estimate
    certificate: Certificate | None = None
    uncovered: tuple[str, ...] = ()

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Reads a model file. No code in it is run."""
        return cls(**file.read(expanded(path)))

    def save(self, path: PathLike) -> None:
        """Writes one file, which replaces an earlier one whole or not at all."""
        check_output(path)
        file.write(expanded(path), self)

    @property
    def method(self) -> Method:
        """The tuned method, without its learned confidence or transduction."""
        return unwrapped(self.fitted.method)

    def with_classes(self, classes: Classes) -> Self:
        """The model with other candidates, which needs no refit but voids a certificate.

        They are the table's classes marked unseen, or all its classes if none is.
        """
        names, is_file = self.table.attribute_names, not isinstance(classes, ClassTable)
        table = classes if isinstance(classes, ClassTable) else read_classes(classes, names)
        with naming(str(classes)) if is_file else contextlib.nullcontext():
            table = aligned(table, names)
            _warn(*checks.check_scale(table, self.table))
        chosen = table if table.seen is None or table.seen.all() else unseen_rows(table)
        same_size = len(chosen.class_names) == len(self.candidates.class_names)
        if same_size and not changed(chosen, self.candidates).any():
            return self
        _warn(*checks.blank_columns(table, self.table))
        if self.certificate is not None:
            _warn(
                "The candidates differ from those calibrated on, so the certificate is void and "
                "the threshold is the estimated one. Calibrate again with these classes."
            )
        return dataclasses.replace(self, candidates=chosen, certificate=None, uncovered=())

    def predict(self, samples: Source, classes: Classes | None = None) -> Predictions:
        """Classifies samples, of a dataset only its test samples. `classes`: see `with_classes`."""
        model, candidates, found, labels = self._prepare(samples, classes)
        decision = model.fitted.decide(found.features, candidates)
        names, confidence = (*model.candidates.class_names, ""), decision.confidences["confidence"]
        rivals = np.where(decision.runner_up == decision.predicted, NOT_FOUND, decision.runner_up)
        return Predictions(
            tuple(found.ids),
            tuple(names[row] for row in decision.predicted),
            np.asarray(confidence),
            (model.certificate or model.estimate).accepts(confidence),
            tuple(names[row] for row in rivals),
            model._reasons(found, candidates),
            tuple(names[row] for row in labels),
            model.candidates.class_names,
            model._basis(),
        )

    def calibrate(
        self,
        data: Dataset | PathLike,
        *,
        risk: float = 0.1,
        confidence: float = 0.95,
        classes: Classes | None = None,
    ) -> Self:
        """A copy with a certificate, from the data's test samples of candidate classes.

        With probability `confidence`, it errs on at most `risk` of the samples that it accepts, if
        they are drawn like these. Where that cannot be certified, it accepts none.
        """
        check_rate("risk", risk, strict=True)
        check_rate("confidence", confidence, strict=True)
        if self.fitted.method.transductive:
            raise InputError(
                "A transductive model cannot be certified, because its predictions depend on one "
                "another. Fit the method that it wraps."
            )
        model, candidates, found, labels = self._prepare(data, classes)
        names, usable = model.candidates.class_names, np.flatnonzero(labels != NOT_FOUND)
        if found.data is None or not usable.size:
            raise InputError(
                f"Calibration needs test samples labelled as candidates ({some(names)}), and "
                f"{'the data' if isinstance(data, Dataset) else data} has none."
            )
        samples = found.data.select(usable)
        checks.check_held_out(samples, self.table)
        if absent := tuple(names[row] for row in np.setdiff1d(np.arange(len(names)), labels)):
            _warn(_caveat(absent))
        if copies := len(samples) - len(np.unique(row_hashes(samples.features))):
            _warn(
                f"{copies} of the {len(samples)} calibration samples repeat another's features. "
                "The certificate counts them as independent, so remove any copies."
            )
        decision = model.fitted.decide(samples.features, candidates)
        correct, delta = decision.predicted == labels[usable], round(1 - confidence, 15)
        certificate = certify(decision.confidences["confidence"], correct, risk, delta)
        return dataclasses.replace(model, certificate=certificate, uncovered=absent)

    def search(self, gallery: Source, query: str, top: int = 20) -> Hits:
        """The samples that best suit attribute words, such as "red crown, not long bill"."""
        names = self.table.attribute_names
        parsed = parse_query(query, names)
        found = self._read(gallery, training=True)
        wanted = retrieval.query_candidates([parsed], self.table.attributes[self.table.seen])
        fitted = self.fitted.replace(method=self.method)
        (rows,), (scores,) = retrieval.search(fitted, found.features, wanted, top)
        return Hits(
            query,
            tuple(names[column] for column in parsed.present),
            tuple(names[column] for column in parsed.negated),
            parsed.ignored,
            rows,
            tuple(found.ids[row] for row in rows),
            scores,
            tuple("" if found.classes is None else found.classes[row] for row in rows),
            tuple(None if found.pictures is None else found.pictures[row] for row in rows),
        )

    def __repr__(self) -> str:
        return f"Model({label(self.method)}, {len(self.candidates.class_names)} candidates)"

    def __str__(self) -> str:
        names, settings = (
            self.candidates.class_names,
            (self.fitted.method.base() or self.method).settings(),
        )
        lines = [
            f"Method      {label(self.method)}",
            f"Settings    {', '.join(f'{name}={value}' for name, value in settings.items())}",
            f"Backbone    {self.backbone or 'not recorded'}",
            f"Candidates  {len(names):,}{': ' if names else ''}{some(names, 3)}",
        ]
        return "\n".join([*lines, str(self.expectation), self._basis()])

    def _basis(self) -> str:
        limit = self.certificate or self.estimate
        prefix = "" if self.certificate else "No certificate. "
        if limit.threshold is None:
            return f"{prefix}{limit} Nothing is accepted."
        return f"{prefix}{limit}{f' {_caveat(self.uncovered)}' if self.uncovered else ''}"

    def _prepare(
        self, source: Source, classes: Classes | None
    ) -> tuple[Self, Candidates, Samples, np.ndarray]:
        """The model to apply, its candidates, the samples, and their rows among the candidates."""
        model = self if classes is None else self.with_classes(classes)
        if not (names := model.candidates.class_names):
            raise InputError(
                "The model has no candidates, because its data had no unseen class. "
                "Give it a table of classes (--classes)."
            )
        found = self._read(source, training=False)
        rows = positions(names, self.table.class_names)
        seen = (rows != NOT_FOUND) & np.asarray(self.table.seen)[rows]
        _warn(*checks.doubts(model.candidates, seen))
        if classes is None and found.data is not None:
            _warn(*checks.unused(ClassTable.of(found.data), self.candidates))
        labels = positions(found.classes or [""] * len(found.ids), names)
        return model, Candidates.of(model.candidates.attributes, seen=seen), found, labels

    def _reasons(self, found: Samples, candidates: Candidates) -> tuple[tuple[str, ...], ...]:
        if not scores_by_embeddings(self.method):
            return ((),) * len(found.ids)
        why, names = explain(self.fitted, found.features, candidates), self.table.attribute_names
        return tuple(
            tuple(
                f"{'more' if more else 'less'} {names[column]}"
                for column, more in zip(*row, strict=True)
                if column >= 0
            )
            for row in zip(why.attributes.tolist(), why.present.tolist(), strict=True)
        )

    @functools.cached_property
    def _read(self) -> Reader:
        return Reader(self.backbone, len(self.fitted.preprocessing.features.shift))


def _caveat(uncovered: tuple[str, ...]) -> str:
    return f"The certificate does not cover {some(uncovered)}, of which there were no samples."


def _warn(*messages: str) -> None:
    for message in messages:
        warnings.warn(message, ZslWarning, stacklevel=3)
