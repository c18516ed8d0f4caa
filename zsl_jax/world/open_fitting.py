"""How an open world is fitted, on folds that imitate its stream."""

import dataclasses
import math
from collections.abc import Sequence
from typing import ClassVar, Self

import jax
import numpy as np
from jax import Array

from zsl_jax.compiling import jit
from zsl_jax.core.fitted import Fitted
from zsl_jax.core.method import Grid, Method, label
from zsl_jax.core.problem import Problem
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.core.wrappers.photo_text import PhotoText
from zsl_jax.core.wrappers.wrapper import innermost
from zsl_jax.data.backbones import Part, parts_of
from zsl_jax.data.class_sets import rows_of
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.events import Spacing, event_numbers, first_of_event
from zsl_jax.data.limits import check_limit
from zsl_jax.data.rows import unit_rows
from zsl_jax.data.runs import has_events
from zsl_jax.errors import InputError
from zsl_jax.linalg.softmax import Choices, fit_softmax
from zsl_jax.methods.prototypes import Prototypes, untuned_prototypes
from zsl_jax.threads import run_all, run_both
from zsl_jax.tuning import auto
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.sweep import Sweep
from zsl_jax.words import encoders
from zsl_jax.world import rehearsing
from zsl_jax.world.cues import CLASS_CUES, NONE_CUES, STATES, Scorer, Weights
from zsl_jax.world.estimating import FoldResults, broader_threshold, trials_of
from zsl_jax.world.examples import Examples
from zsl_jax.world.expectation import Expectation, Forecast
from zsl_jax.world.fold_streams import (
    RESERVE,
    FoldPredictions,
    FoldStream,
    fold_streams,
)
from zsl_jax.world.forecasting import make_forecast
from zsl_jax.world.foreign import least_resemblance, resemblance
from zsl_jax.world.judge import FITTED, Judge
from zsl_jax.world.ledger import Ledger
from zsl_jax.world.open_judge import check_class_names
from zsl_jax.world.open_world import (
    OpenWorld,
    class_shares,
)
from zsl_jax.world.outcomes import STRANGER, Outcomes, kind_shares, sample_weights
from zsl_jax.world.profiles import FaultProfiles
from zsl_jax.world.quiet import quiet_classes
from zsl_jax.world.space import PREPARATION, fit_space, raw_means
from zsl_jax.world.young_world import ANYTHING, MOST_TAUGHT, YoungWorld

_WIDE = 2  # features for each sample
_COVERAGE = 0.9  # that a shortlist aims at until it is calibrated
# Few classes are dealt into folds again, until this many were held out.
_HELD_OUT, _MOST_DEALS = 80, 6
_SAMPLES = 6000, 120, 18_000  # to which the weights are fitted: at least, a class, and at most
# The few weights that even a handful of classes can set. The others are held near zero.
_PLAIN = {
    "sampled": ("bias", "cosine"),
    "described": ("bias", "cosine", "hubness"),
    "both": ("bias", "cosine"),
    "few_samples": ("bias",),
}
# Faults differ in size and in how widely they scatter. With these, each is a Gaussian of its own.
_OF_WINDOWS = "distance", "oddness", "looseness", "method_score"
_PLAIN_RIDGE, _UNUSED_RIDGE = 0.01, 1e9
# The others' ridge is 1 at this many classes. It falls fast, as folds of few share their luck.
_FEW_CLASSES = 28


@dataclasses.dataclass(frozen=True)
class OpenPlan:
    """The steps of `fit` that are an open world's own."""

    reserve: ClassVar[float] = RESERVE
    pairs: ClassVar[Sequence[auto.Pair]] = auto.OPEN_PAIRS

    strangers: float
    of_windows: bool = False

    def for_windows(self) -> Self:
        """The plan for samples that are windows of sensors' rows."""
        return dataclasses.replace(self, of_windows=True)

    def check_method(self, method: Method) -> None:
        """Refuses one that is no model of class means."""
        if label(method) != "prototypes":
            raise InputError(
                f"An open world compares samples with class means, so {label(method)} would "
                "hardly change its answers. Leave --method out. Or add --world=closed, where the "
                "method decides, but every sample is taken to be of an unseen class."
            )

    def prepare(self, dataset: Dataset, scaling: FeatureScaling) -> Dataset:
        """Gives every training sample an event, which it shares with its near-copies."""
        check_class_names(ClassTable.of(dataset))
        if dataset.has_units and has_events(dataset):
            return dataset  # Among a few sensors' many rows, chance would link all runs as copies.
        training = scaling.dataset(dataset).training_set()
        features, labels = training.features, training.labels
        events = np.full(len(dataset), -1)
        spacing = Spacing.of(features, labels)
        events[dataset.train] = event_numbers(features, labels, training.events, spacing)
        return dataset.replace(events=events)

    def check_folds(self, folds: Folds) -> None:
        """Refuses classes so small that some fold has no samples to play the trained ones."""
        if not _all_reserve(folds):
            raise InputError(
                "An open world holds back a fifth of each seen class's samples to test on, so "
                "several seen classes need at least 5, from 2 events or more. Add samples. Or, if "
                "every sample to come is of a class that has none, add --world=closed."
            )

    def grid(self, method: Method, folds: Folds) -> Grid:
        """One value for each setting of the space, since validation is flat round them.

        The shrinkage is the number of features for each sample. Where that is large, it can hide
        what varies within classes, so less is tried too. The texts' weights are always tuned.
        """
        whole = folds.problem(PREPARATION)
        usual = untuned_prototypes(whole.preprocessing.columns)
        shrinkage = float(f"{len(whole.gram) / np.sum(np.asarray(whole.counts)):.2g}")
        texts = {n: v for n, v in method.default_grid().items() if n not in usual.settings()}
        lesser = [shrinkage / factor for factor in (16, 4) if shrinkage >= _WIDE]
        return {
            "shrinkage": (*lesser, shrinkage),
            "attribute_power": (usual.attribute_power,),
            **texts,
        }

    def has_too_few(self, data: Dataset) -> bool:
        """Whether under 4 classes have samples enough to hold a fifth of them back."""
        labels, events = data.labels[data.train], first_of_event(data.events, len(data))[data.train]
        independent = np.bincount(np.unique([labels, events], axis=1)[0], minlength=1)
        is_large = np.bincount(labels, minlength=1) >= 1 / RESERVE
        return bool(np.sum(is_large & (independent > 1)) < 4)

    def untrained_judge(
        self, backbone: str | None, tower: Part | None, width: int, data: Dataset | None
    ) -> Judge:
        """The judge where there can be no folds. Any training samples are its first lesson."""
        ledger = Ledger()
        if data is not None and data.train.any():
            own = data.training_set()
            check_limit(
                "With too few classes for folds, the data", len(own), MOST_TAUGHT, "samples"
            )
            events, labels = first_of_event(own.events, len(own)).tolist(), own.listed("classes")
            ledger = ledger.with_lesson(
                np.asarray(own.features), labels, [False] * len(own), events
            )
        return YoungWorld(
            anything=encoders.encode(tower.backbone, [ANYTHING])[0] if tower else np.zeros(0, "f"),
            first_feature=tower.columns.start if tower else 0,
            cuts=tuple(part.columns.start for part in parts_of(backbone)[1:]),
            base=Examples.empty(width),
            strangers=self.strangers,
            ledger=ledger,
        )

    def _scorer(self, tuned: Sweep, problem: Problem) -> Scorer:
        """What scores a fold's described classes, beside the space."""
        if isinstance(tuned.method, PhotoText):
            return _fitted(tuned.method, np.uint32(tuned.folds.seed), problem).unrotated()
        if not self.of_windows:
            return None
        means, trained = np.asarray(raw_means(problem)), np.asarray(problem.classes.valid)
        return FaultProfiles.of(means, trained, tuned.folds.dtype)

    def fit(
        self, tuned: Sweep, table: ClassTable, risk: float, families: np.ndarray | None
    ) -> FoldResults:
        """Fits the cues' weights on the folds' streams, and a threshold on their answers.

        Args:
            families: each class's, if a broader answer is wanted.
        """
        folds, random = tuned.folds, np.random.default_rng(tuned.folds.seed)
        means, has_text = innermost(tuned.method), isinstance(tuned.method, PhotoText)
        assert isinstance(means, Prototypes)
        plain, corrected = [], []
        for dealt in filter(_all_reserve, folds.deals(_HELD_OUT, _MOST_DEALS)):
            for fold in range(len(dealt)):
                scorer = self._scorer(tuned, dealt.problem(tuned.method.preparation, fold))
                streams = list(fold_streams(dealt, fold, means, scorer, random))
                plain += streams[: len(streams) // 2]
                corrected += streams[len(streams) // 2 :]
        weights = _fit_weights(plain + corrected, has_text, self.of_windows, random)
        answers = list(rehearsing.answer(plain, weights, tuned.fitted, self.strangers))

        trained = np.isin(table.class_names, folds.data.class_names)
        shares = kind_shares(trained, (1 - self.strangers) * class_shares(trained))
        predictions = [stream.predictions(found) for stream, found in answers]
        described = rows_of(table, ~trained)
        forecast, later = run_both(
            lambda: make_forecast(tuned, means, predictions, described, among_trained=True),
            lambda: rehearsing.later_stages(
                answers, corrected, weights, tuned.fitted, self.strangers
            ),
        )
        whole, settings = folds.problem(PREPARATION), tuned.method.settings()
        base = Examples.of(folds.data, np.asarray(raw_means(whole)))
        stages = {FITTED: predictions, **later}
        if self.of_windows:
            trials = _trials_of_windows(stages, base, forecast)
        else:
            trials = trials_of(stages, np.ones(3), forecast)
        estimate = trials[FITTED].with_shares(shares).estimate(risk)
        broader = None
        if families is not None:
            of_families = [
                stream.predictions(found, families[trained]) for stream, found in answers
            ]
            broader = broader_threshold(predictions, of_families, shares, estimate)

        judge = OpenWorld(
            space=jax.device_get(fit_space(means, whole, folds.raw_classes(whole))),
            weights=weights,
            base=base,
            strangers=self.strangers,
            # A fault that is like no other is a stranger, and not a thing of another kind.
            least_resemblance=-1.0 if self.of_windows else _least_resemblance(folds),
            cutoff=_cutoff(answers, shares),
            fitted_with={name: float(settings[name]) for name in tuned.method.default_grid()},
            asks_method=has_text,
            of_windows=self.of_windows,
            trials=trials,
        )
        expectation = Expectation.of(tuned.out_of_fold)
        return FoldResults(tuned.fitted, judge, expectation, forecast, estimate, broader)


def _trials_of_windows(
    stages: dict[str, list[FoldPredictions]], base: Examples, forecast: Forecast | None
) -> dict[str, Outcomes]:
    """No quiet class is accepted. And many faults have a near twin, which few folds may lack."""
    is_loud = ~np.isin(base.names, quiet_classes(base))
    stages = {
        name: [each._replace(confidence=each.confidence * is_loud[each.predicted]) for each in own]
        for name, own in stages.items()
    }
    trials = trials_of(stages, np.ones(3), forecast)
    return {name: dataclasses.replace(own, each_sure=True) for name, own in trials.items()}


def _all_reserve(folds: Folds) -> bool:
    return all(len(folds.reserved_rows(fold)) for fold in range(len(folds)))


def _cutoff(answers: list[rehearsing.Answered], shares: np.ndarray) -> float:
    """The least probability to shortlist, so that shortlists hold the truth often enough."""
    of_truth = [
        found[np.arange(len(found)), np.where(stream.kinds == STRANGER, -1, stream.labels)]
        for stream, found in answers
    ]
    kinds = np.concatenate([stream.kinds for stream, _ in answers])
    weights = sample_weights(
        kinds, np.concatenate([stream.labels for stream, _ in answers]), shares
    )
    return float(
        np.quantile(np.concatenate(of_truth), 1 - _COVERAGE, weights=weights, method="inverted_cdf")
    )


@jit
def _fitted(method: Method, seed: Array, problem: Problem) -> Fitted:
    """Fits the method with no validation, which would compile anew for each deal's shapes."""
    params, _ = method.fit(jax.random.key(seed), problem)
    return Fitted(method=method, params=params, preprocessing=problem.preprocessing)


def _fit_weights(
    streams: list[FoldStream], has_text: bool, of_windows: bool, random: np.random.Generator
) -> Weights:
    """Fits the cues' weights. A class's samples share its luck, so each class counts once.

    So does the prior, which says: the nearest class by cosine, or none if that is under a half.
    So the judge is small with few classes, and grows with their number.
    """
    folds = streams[0].folds
    classes = len(folds.data.class_names)
    prior = np.zeros((len(STATES), len(CLASS_CUES)))
    usual = (_FEW_CLASSES / classes) ** 2
    ridge = prior + usual
    for state, cues in _PLAIN.items():
        ridge[STATES.index(state), [CLASS_CUES.index(cue) for cue in cues]] = _PLAIN_RIDGE
    ridge[:, CLASS_CUES.index("looseness")] = _UNUSED_RIDGE
    if of_windows:
        for state in ("sampled", "described"):
            ridge[STATES.index(state), [CLASS_CUES.index(cue) for cue in _OF_WINDOWS]] = (
                _PLAIN_RIDGE
            )
    if has_text:  # The method's score is then evidence of another kind, and often the best.
        ridge[:, CLASS_CUES.index("method_score")] = _PLAIN_RIDGE
    for state in ("sampled", "described"):
        prior[STATES.index(state), [CLASS_CUES.index("bias"), CLASS_CUES.index("cosine")]] = -5, 10
    count = np.clip(_SAMPLES[1] * classes, _SAMPLES[0], _SAMPLES[2])
    jobs = [(each, random.permutation(len(each.rows))) for each in streams]
    parts = run_all(lambda job: FoldStream.choices(*job, math.ceil(count / len(jobs))), jobs)
    choices = Choices(*map(np.concatenate, zip(*parts, strict=True)))
    weight = choices.weight * classes / choices.weight.sum()
    prior_of_all = np.pad(prior.ravel(), (0, len(NONE_CUES)))
    ridge = np.pad(ridge.ravel(), (0, len(NONE_CUES)), constant_values=usual)
    ridge *= np.maximum(choices.design.std(axis=(0, 1)), 0.01) ** 2  # as if standardised
    found = fit_softmax(choices._replace(weight=weight), prior_of_all, ridge).astype(folds.dtype)
    of_classes, of_none = jax.device_put(
        (found[: prior.size].reshape(prior.shape), found[prior.size :])
    )
    return Weights(of_classes=of_classes, of_none=of_none)


def _least_resemblance(folds: Folds) -> float:
    found = []
    for fold in range(len(folds)):
        problem = folds.problem(PREPARATION, fold)
        means = np.asarray(raw_means(problem))[np.asarray(problem.classes.valid)]
        found.append(resemblance(folds.data.features[folds.held_out_rows(fold)], unit_rows(means)))
    return least_resemblance(np.concatenate(found))
