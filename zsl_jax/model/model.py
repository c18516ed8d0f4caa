"""The model: predict, calibrate, update, search, save and load."""

import contextlib
import dataclasses
import functools
import itertools
import os
import warnings
from collections.abc import Collection, Sequence
from typing import Any, Self

import numpy as np

from zsl_jax.core.fitted import Fitted
from zsl_jax.core.method import Method, label
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.core.wrappers.wrapper import unwrapped
from zsl_jax.data.arrays import is_frame
from zsl_jax.data.photos.identity import moved
from zsl_jax.data.tables.classes import Classes, ClassTable, read_like
from zsl_jax.data.tables.frame import source_of_cells
from zsl_jax.data.tables.joining import with_attributes
from zsl_jax.errors import InputError, ZslWarning, check_rate
from zsl_jax.files import PathLike, expanded, naming
from zsl_jax.model import answering, classes as checks, file, indexing, report, searching, updating
from zsl_jax.model.calibrating import calibrated
from zsl_jax.model.classes import aligned, unseen_rows
from zsl_jax.model.findings import Calibration, Expectation
from zsl_jax.model.hits import Hits
from zsl_jax.model.inputs import Reader, Samples, Source
from zsl_jax.model.labels import Labels, for_teaching
from zsl_jax.model.matches import all_classes
from zsl_jax.model.predictions import Predictions
from zsl_jax.model.scale import check_scale
from zsl_jax.report import pages
from zsl_jax.report.outputs import check_output
from zsl_jax.retrieval.index import Index
from zsl_jax.retrieval.searcher import Searcher
from zsl_jax.selective.certificate import Certificate, Estimate
from zsl_jax.tuning.auto import Compared
from zsl_jax.tuning.weighing import column_weights
from zsl_jax.words.sources import Sources
from zsl_jax.world.forecasting import Forecast
from zsl_jax.world.open_world import OpenWorld


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """Made by `fit` or `Model.load`, and never changed. `str` says what to expect of it.

    Its methods take samples as a `Dataset`; as [n, d] features in an array, a tensor or a
    DataFrame; as photos, which may be paths, PIL images, bytes or open files; or as the path of a
    data folder, a .npy file, a table of features or a folder of photos.

    Attributes:
        fitted: the method, its params and its preprocessing.
        table: all classes of the data that it was fitted on.
        candidates: the classes that it chooses among.
        backbone: what made its features, if that is recorded.
        expectation, estimate: the accuracy and the threshold that the folds suggest; None if
            it had no training samples.
        certificate: the answer of `calibrate`, whose threshold then replaces the estimate.
        uncovered: the candidates of which `calibrate` had no samples.
        forecast: the accuracy and the confusions to expect on the described classes.
        calibration: risk and coverage by class and kind, as `calibrate` found them.
        open_world: what an open world adds to the method.
        least_usual_score: in a closed world, the top score below which a sample looks unfamiliar.
        feature_names: by which a table of samples is joined, if the features have names.
        scaling: what features go through before `fitted` takes them.
        compared: the methods and scalings that "auto" chose among, with their accuracies.
        sources: the classes' names and descriptions as vectors, if it uses them.
        subject: what kind of thing the classes are.
        searcher: gives each attribute's probability. A model of release 1 has none.
        example_photos: the paths of a few photos of each class, for the review page.
    """

    fitted: Fitted
    table: ClassTable
    candidates: ClassTable
    backbone: str | None
    expectation: Expectation | None
    estimate: Estimate | None
    certificate: Certificate | None = None
    uncovered: tuple[str, ...] = ()
    forecast: Forecast | None = None
    calibration: Calibration | None = None
    open_world: OpenWorld | None = None
    least_usual_score: float | None = None
    feature_names: tuple[str, ...] | None = None
    scaling: FeatureScaling = dataclasses.field(default_factory=FeatureScaling)
    compared: tuple[Compared, ...] = ()
    sources: Sources | None = None
    subject: str = ""
    searcher: Searcher | None = None
    example_photos: dict[str, tuple[str, ...]] = dataclasses.field(default_factory=dict)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Returns the model in the file at `path`. No code in it is run."""
        return cls(**file.read(expanded(path)))

    def save(self, path: PathLike) -> None:
        """Writes one file at `path`, which replaces an earlier one whole or not at all."""
        check_output(path)
        file.write(expanded(path), self)

    @property
    def method(self) -> Method:
        """The tuned method, without its learned confidence or transduction."""
        return unwrapped(self.fitted.method)

    @property
    def world(self) -> str:
        """`open` if it may answer "none of these", and otherwise `closed`."""
        return "closed" if self.open_world is None else "open"

    @property
    def column_weights(self) -> dict[str, float]:
        """Each column's share of the weight, largest first. Empty where none were learnt."""
        scale = self.fitted.preprocessing.columns
        if scale is None or scale.weights is None:
            return {}
        table = self.signatures(self.table)
        return column_weights(scale, table.legend, table.attributes[table.seen])

    def signatures(self, table: ClassTable) -> ClassTable:
        """Its classes as `fitted` takes them, with any text vectors after the attributes."""
        return table if self.sources is None else self.sources.extend(table)

    def with_backbone(self, place: PathLike) -> Self:
        """The model with its backbone in another folder, or under a hub name.

        The backbone is loaded, and refused unless it has the weights that were recorded.

        Args:
            place: the folder or the name. For two backbones, give both places as "A,B".
        """
        model = dataclasses.replace(self, backbone=moved(self.backbone, place))
        model._read.networks  # noqa: B018 (loading checks the weights)
        return model

    def with_classes(self, classes: Classes) -> Self:
        """The model with other candidates, which needs no refit but voids a certificate.

        In a closed world they are the table's classes marked unseen, or all its classes if none is.
        In an open world they are all its classes, and the trained ones too if it lists none.

        Args:
            classes: a class table's file, a DataFrame indexed by class, a `ClassTable`, or a list
                of classes that the model knows.
        """
        table = self._later_table(classes)
        if self.open_world is not None:
            kinds = answering.kinds_of(self)
            chosen = checks.open_candidates(table, self.candidates, kinds)
            _warn(*checks.dropped(checks.rows_of(self.candidates, kinds == "trained"), chosen))
        else:
            chosen = table if table.seen is None or table.seen.all() else unseen_rows(table)
        sources = self.sources and self.sources.including(table, self.backbone, self.subject)
        after = chosen if sources is None else sources.extend(chosen)
        if checks.are_the_same(after, self.signatures(self.candidates)):
            return self
        if sources is None:
            _warn(*checks.blank_columns(table, self.table))
        cause = "The candidates differ from those calibrated on"
        return self._voided(cause, candidates=chosen, sources=sources, forecast=None)

    def predict(self, samples: Source, classes: Classes | None = None) -> Predictions:
        """Classifies samples, and says which answers to accept.

        Args:
            samples: in any form that the class describes. Of a dataset, only its test samples.
            classes: other candidates, as for `with_classes`.

        Returns:
            An answer for each sample, in their order. An unreadable photo's file has none.
        """
        model, found = self._prepare(samples, classes)
        world = model.open_world
        if world and found.classes and (known := np.sum(world.examples.knows(found.features))):
            _warn(f"The model has learnt from {known:,} of these samples, which flatters it.")
        return answering.predict(model, found, report.basis(model))

    def calibrate(
        self,
        data: Source,
        *,
        labels: Labels | None = None,
        risk: float = 0.1,
        confidence: float = 0.95,
        coverage: float = 0.9,
        classes: Classes | None = None,
    ) -> "Model":
        """A copy with a certificate, from labelled samples that had no part in making the model.

        With probability `confidence`, it errs on at most `risk` of the samples that it accepts, if
        they are drawn like these. Where that cannot be certified, it accepts none. An open world
        counts every sample, and a closed one only those of candidates.

        Args:
            data: the samples.
            labels: as for `update`. By default those of the data's test samples. Those that the
                review page marks as chosen by doubt are left out.
            risk, confidence: the error rate to certify, and how surely.
            coverage: in an open world, how often a shortlist is to hold the truth.
            classes: other candidates, as for `with_classes`.

        Returns:
            A model with a `certificate` and a `calibration`.
        """
        for name, rate in (("risk", risk), ("confidence", confidence), ("coverage", coverage)):
            check_rate(name, rate, strict=True)
        if self.fitted.method.transductive:
            raise InputError(
                "A transductive model cannot be certified, because its predictions depend on one "
                "another. Fit the method that it wraps."
            )
        # An open world knows its training samples by their hashes, so labels may name any sample.
        by_id = isinstance(labels, str | os.PathLike) or hasattr(labels, "items")
        model, found = self._prepare(data, classes, by_id and self.open_world is not None)
        if (
            labels is not None
            and model.open_world is None
            and "trained" in answering.kinds_of(model)
        ):
            _warn(
                "A closed world cannot recognise its training samples. Be sure that these are new."
            )
        delta = round(1 - confidence, 15)
        return calibrated(model, found, labels, risk, delta, coverage)

    def update(
        self,
        samples: Source,
        labels: Labels | None = None,
        *,
        new: Sequence[str] = (),
        classes: Classes | None = None,
    ) -> Self:
        """A copy of an open world that has learnt from labelled samples, and has no certificate.

        A sample that it knows counts once, under its latest label.

        Args:
            labels: a file with the columns id and class, a mapping from id to class, or a class for
                each sample. "(none)" is none of the classes, and "" is no label. By default the
                data's own.
            new: names of classes to make from their samples alone.
            classes: other candidates, as for `with_classes`.

        Returns:
            A model that has learnt from the samples, and so has no certificate.
        """
        if self.open_world is None:
            raise InputError("Only an open world learns from samples. Fit with --world=open.")
        model = self if classes is None else self.with_classes(classes)
        found = self._read(samples, training=True)
        given, new = for_teaching(found, labels), [new] if isinstance(new, str) else new
        candidates = updating.with_new_classes(model.candidates, new, given)
        world = updating.taught(self.open_world, candidates.class_names, found, given)
        if np.array_equal(world.examples.rows, self.open_world.examples.rows):
            return model
        candidates = updating.without_emptied(
            candidates, model.signatures(candidates), world.examples
        )
        return model._voided("The model has changed", candidates=candidates, open_world=world)

    def search(self, gallery: Source | Index, query: str, top: int = 20) -> Hits:
        """The samples that best suit everyday words, such as "red crown, no long bill".

        Args:
            gallery: samples or an index. Of a dataset, all its samples.
            query: the words, as docs/search.md describes.
            top: how many to return.

        Returns:
            The hits, best first, with how the query was read.
        """
        return searching.search(self, self._read, gallery, query, top)

    def index(self, gallery: Source, out: PathLike | None = None) -> Index:
        """Embeds a gallery once, for `search` to take in its place.

        Args:
            gallery: the samples.
            out: the index's folder. One that holds an index gains the gallery's new items. By
                default it is a temporary one.

        Returns:
            The index, whose `path` serves `search` as well.
        """
        return indexing.indexed(self, self._read, gallery, out)

    def __repr__(self) -> str:
        return f"Model({label(self.method)}, {len(self.candidates.class_names)} candidates)"

    def __str__(self) -> str:
        return report.summary(self)

    def _repr_html_(self) -> str:
        return pages.table(str(self), (), ())

    def _later_table(self, classes: Classes) -> ClassTable:
        """Another table, with this model's attributes. It may lack them if texts are used too."""
        uses_text, is_file = self.sources is not None, not isinstance(classes, ClassTable)
        if isinstance(classes, ClassTable):
            table = classes
        elif isinstance(classes, Collection) and not (
            isinstance(classes, str) or is_frame(classes)
        ):
            return checks.named(classes, all_classes(self), uses_text)
        else:
            path, grid = source_of_cells(classes)
            table = read_like(self.table, path, grid, words_suffice=uses_text)
        if uses_text and not (table.attribute_names and self.table.attribute_names):
            return with_attributes(table, all_classes(self))
        table = table if is_file else aligned(table, self.table)
        with naming(path) if is_file else contextlib.nullcontext():
            _warn(*check_scale(table, self.table))
        return table

    def _prepare(
        self, source: Source, classes: Classes | None, training: bool = False
    ) -> tuple[Self, Samples]:
        """The model to apply, and the samples. `training`: whether a dataset's own are wanted."""
        model = self if classes is None else self.with_classes(classes)
        if not model.candidates.class_names:
            raise InputError(
                "The model has no candidates, because its data had no unseen class. "
                "Give it a table of classes (--classes)."
            )
        found = self._read(source, training=training)
        _warn(*model._doubts)
        if classes is None and found.data is not None:
            _warn(*checks.unused(ClassTable.of(found.data), self.candidates))
        return model, found

    def _voided(self, cause: str, **changes: Any) -> Self:
        """A changed copy, which has no certificate."""
        if self.certificate is not None:
            now = "the threshold is the estimated one" if self.estimate else "all is accepted"
            _warn(f"{cause}, so the certificate is void and {now}. Calibrate again.")
        return dataclasses.replace(
            self, certificate=None, calibration=None, uncovered=(), **changes
        )

    @functools.cached_property
    def _doubts(self) -> list[str]:
        """What may spoil predictions among the candidates."""
        kinds, is_closed = answering.kinds_of(self), self.open_world is None
        doubts = list(checks.doubts(self.candidates, kinds == "trained")) if is_closed else []
        if self.sources is None:  # Texts tell apart classes of equal attributes.
            described = checks.rows_of(self.candidates, (kinds == "described") | is_closed)
            doubts += checks.alike(described)
        return doubts

    @functools.cached_property
    def _read(self) -> Reader:
        width, table = len(self.fitted.preprocessing.features.shift), self.table
        names = tuple(dict.fromkeys((*self.candidates.class_names, *table.class_names)))
        trained = frozenset(itertools.compress(table.class_names, np.asarray(table.seen)))
        return Reader(self.backbone, width, self.feature_names, names, trained, self.scaling)


def _warn(*messages: str) -> None:
    for message in messages:
        warnings.warn(message, ZslWarning, stacklevel=3)
