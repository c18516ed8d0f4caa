"""All that a model knows, which is what its file holds. `Model` adds what it can do."""

import dataclasses
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from zsl_jax.core.fitted import Fitted
from zsl_jax.core.method import Method
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.core.windows import Windows
from zsl_jax.core.wrappers.wrapper import unwrapped
from zsl_jax.data.class_sets import merged, without
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.events import Spacing, first_of_event
from zsl_jax.data.names import NONE, NOT_FOUND, positions
from zsl_jax.data.samples import Samples
from zsl_jax.io.reading import FeatureSpec
from zsl_jax.model.families import Broader
from zsl_jax.model.sensor_ranges import SensorRanges
from zsl_jax.model.windowing import each_window_once
from zsl_jax.report.calibration import Calibration
from zsl_jax.search.index import model_key
from zsl_jax.search.searcher import Searcher
from zsl_jax.selective.certificate import Certificate, Estimate
from zsl_jax.tuning.auto import Compared
from zsl_jax.words.sources import Sources
from zsl_jax.world.expectation import Expectation, Forecast
from zsl_jax.world.judge import Judge
from zsl_jax.world.outcomes import STRANGER, Outcomes
from zsl_jax.world.scope import BatchProfile
from zsl_jax.world.verdict import Classifier, Verdict

_BLOCK = 1 << 21  # probabilities that are held at once


@dataclasses.dataclass(frozen=True)
class WindowTrial:
    """How windows of a length fared in the folds, among the samples of listed classes."""

    length: int
    accuracy: float
    named: float  # accepted and right

    @classmethod
    def of(cls, length: int, outcomes: Outcomes, estimate: Estimate) -> Self:
        """Sums up the folds' answers."""
        weight = outcomes.weight * (outcomes.kinds != STRANGER)
        named = outcomes.correct & estimate.accepts(outcomes.judged)
        return cls(
            length, *(float(np.average(x, weights=weight)) for x in (outcomes.correct, named))
        )

    def __str__(self) -> str:
        samples = "single rows" if self.length == 1 else f"windows of {self.length} rows"
        return f"{samples}: {self.accuracy:.0%} right, {self.named:.0%} named"


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class State:
    """The fields of a `Model`, and what follows from them.

    Attributes:
        fitted: the method, its params and its preprocessing.
        judge: turns samples into probabilities over the candidates and none of these.
        searcher: gives each attribute's probability.
        table: all classes of the data that it was fitted on.
        candidates: the classes that it chooses among.
        backbone: what made its features, if that is recorded.
        expectation, estimate: the accuracy and the threshold that the folds suggest; None if
            it had too few classes for folds.
        own_threshold: what then decides instead. None accepts nothing.
        certificate: the answer of `calibrate`, whose threshold then replaces the others.
        uncovered: the candidates of which `calibrate` had no samples.
        forecast: the accuracy and the confusions to expect on the described classes.
        calibration: risk and coverage by class and kind, as `calibrate` found them.
        feature_names: by which a table of samples is joined, if the features have names.
        windows: how it turns several rows of readings into one sample, if it does.
        window_trials: the lengths that the folds chose among.
        held_out_blocks: whether the folds tested some class on parts of the run that it trained on.
        scaling: what features go through before `fitted` takes them.
        compared: the methods and scalings that "auto" chose among, with their accuracies.
        sources: the classes' names and descriptions as vectors, if it uses them.
        subject: what kind of thing the classes are.
        spacing: how near two samples must be to count as copies.
        ranges: what its sensors have read, if its features are such.
        broader: how it names a refused sample's family, if it does.
        scope: what the certificate's samples were like. It covers only batches like those.
        boxed: whether it was fitted on a detector's boxes.
        made_classes: those that an update made from samples alone.
        key: by which an index knows its model. Calibrating and updating keep it.
        origins: the digest of the file that it was read from, which its later copies share.
    """

    fitted: Fitted
    judge: Judge
    searcher: Searcher
    table: ClassTable
    candidates: ClassTable
    backbone: str | None = None
    expectation: Expectation | None = None
    estimate: Estimate | None = None
    own_threshold: float | None = None
    certificate: Certificate | None = None
    uncovered: tuple[str, ...] = ()
    forecast: Forecast | None = None
    calibration: Calibration | None = None
    feature_names: tuple[str, ...] | None = None
    windows: Windows | None = None
    window_trials: tuple[WindowTrial, ...] = ()
    held_out_blocks: bool = False
    scaling: FeatureScaling = dataclasses.field(default_factory=FeatureScaling)
    compared: tuple[Compared, ...] = ()
    sources: Sources | None = None
    subject: str = ""
    spacing: Spacing = dataclasses.field(default_factory=Spacing)
    ranges: SensorRanges | None = None
    broader: Broader | None = None
    scope: BatchProfile | None = None
    boxed: bool = False
    made_classes: tuple[str, ...] = ()
    key: str = ""
    origins: dict[Path, str] = dataclasses.field(default_factory=dict, metadata={"stored": False})

    def __post_init__(self) -> None:
        if not self.key:
            shift, searcher = self.fitted.preprocessing.features.shift, self.searcher
            arrays = shift, searcher.mean, searcher.projection, searcher.offset
            vars(self)["key"] = model_key(self.backbone, self.scaling, *arrays)

    @property
    def method(self) -> Method:
        """The tuned method, without its learned confidence or transduction."""
        return unwrapped(self.fitted.method)

    @property
    def world(self) -> str:
        """`open` if it may answer "none of these", and otherwise `closed`."""
        return self.judge.world

    @property
    def threshold(self) -> float | None:
        """The least confidence that is accepted; None if none is."""
        limit = self.certificate or self.estimate
        return limit.threshold if limit else self.own_threshold

    @property
    def risk(self) -> float:
        """The error rate that it aims at without a certificate."""
        return self.estimate.risk if self.estimate else round(1 - (self.own_threshold or 0), 12)

    @functools.cached_property
    def outcomes(self) -> Outcomes | None:
        """Held-out answers like those that it now gives, if it has any."""
        return self.judge.outcomes(self.candidates.class_names, self.kinds == "trained")

    @functools.cached_property
    def cutoffs(self) -> np.ndarray:
        """The least probability that is shortlisted, for each candidate and for none of these."""
        names, found = (*self.candidates.class_names, NONE), self.calibration
        if found is None or found.cutoff is None:
            return np.full(len(names), self.judge.cutoff)
        return np.array([found.hard.get(name, found.cutoff) for name in names])

    def without_certificate(self) -> Self:
        """A copy whose estimated threshold decides."""
        return dataclasses.replace(
            self, certificate=None, calibration=None, scope=None, uncovered=()
        )

    def verdict(self, samples: Samples) -> Verdict:
        """The judge's verdict, with no answer for a faulty sample, and one for all of an event."""
        features, places = each_window_once(samples)
        found = self.classifier.verdict(self.scaling(features))
        if isinstance(places, np.ndarray):
            found = found.select(places)._replace(pooled=np.bincount(places)[places])
            return found.refuse(samples.has_fault())
        if samples.faults is not None:
            found = found.refuse(samples.has_fault())
        if samples.events is not None:
            events = first_of_event(samples.answered_together(), len(samples))
            found = found.pool(events, samples.guessed_events)
        return found

    def verdicts(self, samples: Samples) -> Iterator[tuple[np.ndarray, Verdict]]:
        """As `verdict`, for a block of rows at a time. A block holds whole events."""
        count, size = len(samples), _BLOCK // len(self.cutoffs) + 1
        if count <= size or self.fitted.method.transductive:
            yield np.arange(count), self.verdict(samples)
            return
        events = first_of_event(samples.answered_together(), count)
        order = events.argsort(kind="stable")
        starts = np.unique(events[order].searchsorted(events[order[::size]]))
        for rows in np.split(order, starts[1:]):
            yield rows, self.verdict(samples.select(rows))

    def signatures(self, table: ClassTable) -> ClassTable:
        """The table's classes as `fitted` takes them: any text vectors follow the attributes."""
        return table if self.sources is None else self.sources.extend(table)

    def classifier_among(self, table: ClassTable) -> Classifier:
        """Its judge, ready for these classes."""
        return self.judge.classifier(self.fitted, self.signatures(table), self._are_trained(table))

    @functools.cached_property
    def classifier(self) -> Classifier:
        """Its judge, ready for the candidates."""
        return self.classifier_among(self.candidates)

    @functools.cached_property
    def kinds(self) -> np.ndarray:
        """How each candidate is known: as `trained`, `described` or `taught`."""
        is_made = positions(self.candidates.class_names, self.made_classes) != NOT_FOUND
        return np.select(
            [self._are_trained(self.candidates), is_made], ["trained", "taught"], "described"
        )

    @functools.cached_property
    def doubts(self) -> list[str]:
        """What may spoil predictions among the candidates."""
        return self.judge.doubts(self.candidates, self.kinds, has_texts=self.sources is not None)

    @functools.cached_property
    def all_classes(self) -> ClassTable:
        """The candidates, and then the other classes that it was fitted on."""
        return merged(self.candidates, without(self.table, self.candidates))

    @property
    def judged_width(self) -> int:
        """How many features a sample has when it is judged."""
        return len(self.fitted.preprocessing.features.shift)

    @functools.cached_property
    def spec(self) -> FeatureSpec:
        """The features that it takes."""
        width = len(self.windows.centre) if self.windows else self.judged_width
        return FeatureSpec(self.backbone, width, self.feature_names, self.ranges is not None)

    @functools.cached_property
    def sensor_ranges(self) -> SensorRanges | None:
        """What its sensors may read, with the readings of the candidates' taught samples."""
        return self.ranges and self.ranges.widened(self.candidates.class_names)

    @property
    def trained_names(self) -> tuple[str, ...]:
        """The classes that it was trained on."""
        return self.judge.trained_names(self.table)

    def _are_trained(self, table: ClassTable) -> np.ndarray:
        return positions(table.class_names, self.trained_names) != NOT_FOUND


M = TypeVar("M", bound=State)
