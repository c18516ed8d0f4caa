"""The model: predict, calibrate, update, adapt, search, save and load."""

import dataclasses
import itertools
import os
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from zsl_jax.data.backbones import moved
from zsl_jax.data.class_sets import are_the_same, rows_of
from zsl_jax.data.class_table import Classes, ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import NOT_FOUND, positions
from zsl_jax.data.samples import Samples
from zsl_jax.errors import InputError, check_rate, warn
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.events import Events, with_events
from zsl_jax.io.labels import Labels, for_teaching
from zsl_jax.io.reading import Source
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.model import (
    adapting,
    asking,
    calibrating,
    file,
    forgetting,
    indexing,
    predicting,
    searching,
    summary,
    thresholds,
    updating,
)
from zsl_jax.model.candidates import Names, choose_candidates
from zsl_jax.model.inputs import read_for, without_training
from zsl_jax.model.state import State
from zsl_jax.model.table_checks import unused_classes
from zsl_jax.model.windowing import by_window, in_windows, labels_to_teach
from zsl_jax.notebooks import html_table
from zsl_jax.report.hits import Hits
from zsl_jax.report.predictions import Predictions
from zsl_jax.search.index import Index
from zsl_jax.tuning.weighing import column_weights


class Model(State):
    """Made by `fit` or `Model.load`, and never changed. `str` says what to expect of it.

    Its methods take samples as a `Dataset`; as [n, d] features in an array, a tensor or a
    DataFrame; as photos, which may be paths, PIL images, bytes or open files; or as the path of a
    data folder, a .npy file, a table of features or a folder of photos.
    """

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Returns the model in the file at `path`. No code in it is run."""
        return file.read(expanded(path), cls)

    def save(self, path: PathLike) -> None:
        """Writes one file at `path`, which replaces an earlier model whole or not at all."""
        file.write(expanded(path), self)

    @property
    def column_weights(self) -> dict[str, float]:
        """Each column's share of the weight, largest first. Empty where none were learnt."""
        scale = self.fitted.preprocessing.columns
        if scale is None or scale.weights is None:
            return {}
        table = self.signatures(self.table)
        return column_weights(scale, table.legend, table.attributes[table.seen])

    def with_backbone(self, place: PathLike) -> Self:
        """The model with its backbone in another folder, or under a hub name.

        The backbone is loaded, and refused unless it has the weights that were recorded.

        Args:
            place: the folder or the name. For two backbones, give both places as "A,B".
        """
        model = dataclasses.replace(self, backbone=moved(self.backbone, place))
        for network in model.spec.networks(place):
            network.load()
        return model

    def with_classes(self, classes: Classes | None = None, only: Names | None = None) -> Self:
        """The model with other candidates, which needs no refit but voids a certificate.

        Args:
            classes: a class table's file, a DataFrame indexed by class or a `ClassTable`. An open
                world adds its rows, or takes them in place of those of the same names. A closed
                world takes just its rows marked unseen, or all its rows if none is.
            only: the names of the classes to keep, or a file that lists them.
        """
        if classes is None and only is None:
            return self
        chosen, sources = choose_candidates(self, classes, only)
        after = chosen if sources is None else sources.extend(chosen)
        if are_the_same(after, self.signatures(self.candidates)):
            return self
        # A class that a table now describes no longer depends on its samples.
        described = rows_of(chosen, ~np.isnan(chosen.attributes).all(axis=1)).class_names
        made = itertools.compress(
            self.made_classes, positions(self.made_classes, described) == NOT_FOUND
        )
        changed = dataclasses.replace(
            self, candidates=chosen, sources=sources, forecast=None, made_classes=tuple(made)
        )
        return changed._void("The candidates differ from those calibrated on")

    def predict(
        self,
        samples: Source,
        classes: Classes | None = None,
        *,
        risk: float | None = None,
        only: Names | None = None,
        events: Events | None = None,
        boxes: PathLike | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> Predictions:
        """Classifies samples, and says which answers to accept.

        Args:
            samples: in any form that the class describes. Of a dataset, only its test samples,
                if it has any.
            classes, only: other candidates, as for `with_classes`.
            risk: another error rate to aim at, by an estimated threshold. A certificate is used
                only if it is for this very rate.
            events: a table of id and event, or an event for each sample. An event's samples are
                answered together. By default they are the samples' own.
            boxes: MegaDetector's output for the photos. Each animal is then a sample, and a frame
                with none has the reason "empty", "person" or "vehicle".
            columns: which columns of the samples', labels' or events' table are the "class", the
                "id" or the "event", and which to "ignore", such as {"Tag": "id"}.

        Returns:
            An answer for each sample, in their order. An unreadable photo's file has none. If the
            samples are unlike those of a certificate, the estimated threshold decides instead. That
            rises where a large batch has more strangers than the model expects.
        """
        model, overrides = self._among(classes, only)._aiming_at(risk), Overrides(columns)
        found = self._read_tested(samples, classes, boxes, overrides)
        found = in_windows(self.windows, with_events(found, events, overrides))
        overrides.check_used()
        if found.classes is not None and found.classes.any():
            known = by_window(found, lambda own: model.judge.has_learnt(model.scaling(own))).sum()
            if known:
                warn(f"The model has learnt from {known:,} of these samples, which flatters it.")
        return predicting.predict(model, found)

    def calibrate(
        self,
        data: Source,
        *,
        labels: Labels | None = None,
        risk: float = 0.1,
        confidence: float = 0.95,
        coverage: float = 0.9,
        classes: Classes | None = None,
        only: Names | None = None,
        events: Events | None = None,
        boxes: PathLike | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> Self:
        """A copy with a certificate, from labelled samples that had no part in making the model.

        With probability `confidence`, it errs on at most `risk` of the samples that it accepts, if
        they are drawn like these. Where that cannot be certified, it accepts none. An open world
        counts every sample, and a closed one only those of candidates.

        Args:
            data: the samples.
            labels: as for `update`. By default those of the data's test samples. Those that the
                review page marks as chosen by doubt are left out.
            risk, confidence: the error rate to certify, and how surely.
            coverage: how often a shortlist is to hold the truth.
            classes, only: other candidates, as for `with_classes`.
            events, boxes, columns: as for `predict`. An event counts once, and so do near-copies.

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
        model, overrides = self._among(classes, only), Overrides(columns)
        by_id = isinstance(labels, str | os.PathLike) or hasattr(labels, "items")
        if by_id and self.judge.knows_its_samples:  # Then the labels may name any sample.
            found = read_for(self, data, boxes, overrides)
        else:
            found = self._read_tested(data, classes, boxes, overrides)
        aims = calibrating.Aims(risk, round(1 - confidence, 15), coverage)
        found = in_windows(self.windows, with_events(found, events, overrides))
        return calibrating.calibrate(model, found, labels, overrides, aims)

    def ask(
        self,
        samples: Source,
        count: int = 20,
        *,
        events: Events | None = None,
        boxes: PathLike | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> np.ndarray:
        """The samples to label next, so that the model names the most.

        Args:
            samples, events, boxes, columns: as for `predict`, but a dataset gives all its samples.
            count: how many to ask for.

        Returns:
            Their row numbers, in the order of the review page. None is a sample that the model has
            learnt from, or one with a fault, so there may be fewer than `count`.
        """
        if not isinstance(count, int | np.integer) or count < 1:
            raise InputError(f"count must be a whole number from 1, not {count!r}.")
        found = read_for(self, samples, boxes, overrides := Overrides(columns))
        found = in_windows(self.windows, with_events(found, events, overrides))
        overrides.check_used()
        return asking.ask(self._among(None, None), found)[:count]

    def update(
        self,
        samples: Source,
        labels: Labels | None = None,
        *,
        new: Sequence[str] = (),
        classes: Classes | None = None,
        events: Events | None = None,
        boxes: PathLike | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> Self:
        """A copy of an open world that has learnt from labelled samples, and has no certificate.

        A sample that it knows counts once, under its latest label.

        Args:
            labels: a file with the columns id and class, a mapping from id to class, or a class for
                each sample. "(none)" is none of the classes, and "" is no label. By default the
                data's own.
            new: names of classes to make from their samples alone.
            classes: more candidates, as for `with_classes`.
            events, boxes, columns: as for `predict`.

        Returns:
            A model that has learnt from the samples, and so has no certificate.
        """
        self.judge.learner()  # Refuses before the samples are read.
        model, new = self.with_classes(classes), [new] if isinstance(new, str) else new
        found = read_for(self, samples, boxes, overrides := Overrides(columns))
        found = in_windows(self.windows, with_events(found, events, overrides))
        names = model.all_classes.class_names
        given = for_teaching(
            found, labels, [*names, *(n for n in new if n not in names)], overrides
        )
        after = updating.update(model, found, labels_to_teach(found, given), new)
        return model if after is model else after._void("The model has changed")

    def adapt(
        self,
        samples: Source,
        *,
        events: Events | None = None,
        boxes: PathLike | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> Self:
        """A copy of an open world that has learnt from unlabelled samples, and has no certificate.

        The samples take the place of any that it adapted to before. Printing it tells how they
        differ from what it expected, and which groups of strangers they hold.

        Args:
            samples, events, boxes, columns: as for `predict`. No label is read.

        Returns:
            That copy; or, with a warning, the model itself where adapting cannot help.
        """
        self.judge.learner()  # Refuses before the samples are read.
        overrides = Overrides(columns)
        found = without_training(self, read_for(self, samples, boxes, overrides))
        found = in_windows(self.windows, with_events(found, events, overrides))
        overrides.check_used()
        try:
            return adapting.adapt(self, found)._void("The model has changed")
        except adapting.CannotAdaptError as error:
            warn(f"Adapting cannot help, so the model is unchanged. {error}")
            return self

    def forget(self, what: str | int) -> Self:
        """A copy of an open world without something that it was taught, and with no certificate.

        Args:
            what: a lesson's number, as the model prints it; or a class, to forget all samples
                that were taught with that label.
        """
        return forgetting.forget(self, what)._void("The model has changed")

    def search(
        self, gallery: Source | Index, query: str, top: int = 20, *, boxes: PathLike | None = None
    ) -> Hits:
        """The samples that best suit everyday words, such as "red crown, no long bill".

        Args:
            gallery: samples or an index. Of a dataset, all its samples.
            query: the words, as docs/search.md describes.
            top: how many to return.
            boxes: as for `predict`. Frames with no animal are left out.

        Returns:
            The hits, best first, with how the query was read.
        """
        return searching.search(self, gallery, query, top, boxes)

    def index(
        self, gallery: Source, out: PathLike | None = None, *, boxes: PathLike | None = None
    ) -> Index:
        """Embeds a gallery once, for `search` to take in its place.

        Args:
            gallery: the samples.
            out: the index's folder. One that holds an index gains the gallery's new items. By
                default it is a temporary one.
            boxes: as for `search`.

        Returns:
            The index, whose `path` serves `search` as well.
        """
        return indexing.index(self, gallery, out, boxes)

    def __repr__(self) -> str:
        name = self.judge.method_name(self.fitted)
        return f"Model({name}, {len(self.candidates.class_names)} candidates)"

    def __str__(self) -> str:
        return summary.summary(self, self.column_weights)

    def _repr_html_(self) -> str:
        return html_table(str(self), (), ())

    def _among(self, classes: Classes | None, only: Names | None) -> Self:
        """The model with the candidates to use, of which there must be some."""
        model = self.with_classes(classes, only)
        if not model.candidates.class_names:
            raise InputError(
                "The model has no candidates, because its data had no unseen class. "
                "Give it a table of classes (--classes)."
            )
        warn(*model.doubts)
        return model

    def _aiming_at(self, risk: float | None) -> Self:
        if risk is None:
            return self
        check_rate("risk", risk)
        if self.certificate is None:
            return self if risk == self.risk else thresholds.at_risk(self, risk)
        if risk == self.certificate.risk:
            return self
        warn(f"The certificate is for a risk of {self.certificate.risk:g}, so it is not used.")
        return thresholds.at_risk(self, risk)

    def _read_tested(
        self, source: Source, classes: Classes | None, boxes: PathLike | None, overrides: Overrides
    ) -> Samples:
        """Reads a source's test samples, and warns of classes in its table that go unused."""
        found = without_training(self, read_for(self, source, boxes, overrides))
        if classes is None and isinstance(found, Dataset):
            warn(*unused_classes(ClassTable.of(found), self.candidates))
        return found

    def _void(self, cause: str) -> Self:
        """A copy with no certificate."""
        if self.certificate is not None:
            warn(f"{cause}, so the certificate is void. Calibrate again.")
        return self.without_certificate()
