"""How a closed world is fitted."""

from typing import Self

import numpy as np

from zsl_jax.core.method import Grid, Method
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.data.backbones import Part
from zsl_jax.data.class_sets import unseen_rows
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.methods.prototypes import untuned_prototypes
from zsl_jax.tuning import auto
from zsl_jax.tuning.confidence import learn_confidence, out_of_fold_cues
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.sweep import Sweep
from zsl_jax.world.closed_world import UNUSUAL, ClosedWorld
from zsl_jax.world.estimating import FoldResults, trials_of
from zsl_jax.world.expectation import Expectation
from zsl_jax.world.fold_streams import FoldPredictions
from zsl_jax.world.forecasting import make_forecast
from zsl_jax.world.judge import FITTED, Judge
from zsl_jax.world.outcomes import DESCRIBED


class ClosedPlan:
    """The steps of `fit` that are a closed world's own."""

    reserve = 0.0
    pairs = auto.PAIRS

    def for_windows(self) -> Self:
        """Windows are fitted as any samples are."""
        return self

    def check_method(self, method: Method) -> None:
        """Any method serves."""

    def prepare(self, dataset: Dataset, scaling: FeatureScaling) -> Dataset:
        """The dataset needs nothing more."""
        return dataset

    def check_folds(self, folds: Folds) -> None:
        """Any folds serve."""

    def grid(self, method: Method, folds: Folds) -> Grid:
        """The values to try, where the user has given none."""
        return method.default_grid()

    def has_too_few(self, data: Dataset) -> bool:
        """Whether under 4 classes have training samples."""
        return len(np.unique(data.labels[data.train])) < 4

    def untrained_judge(
        self, backbone: str | None, tower: Part | None, width: int, data: Dataset | None
    ) -> Judge:
        """The judge for classes that are known by their texts alone."""
        return ClosedWorld()

    def fit(
        self, tuned: Sweep, table: ClassTable, risk: float, families: np.ndarray | None
    ) -> FoldResults:
        """Learns a confidence from the folds' predictions, and a threshold for it."""
        found, folds = out_of_fold_cues(tuned), tuned.folds
        predictions = []
        for fold in range(len(folds)):
            own = found.fold == fold
            predictions.append(
                FoldPredictions(
                    folds=folds,
                    fold=fold,
                    described=folds.held_out_classes(fold),
                    kinds=np.full(own.sum(), DESCRIBED),
                    labels=found.labels[own],
                    predicted=found.predicted[own],
                    confidence=found.confidences["confidence"][own],
                    unfamiliar=np.zeros(own.sum()),
                )
            )
        means = untuned_prototypes(tuned.fitted.preprocessing.columns)
        forecast = make_forecast(tuned, means, predictions, unseen_rows(table), among_trained=False)
        least_usual = float(np.quantile(found.confidences["top_score"], UNUSUAL))
        trials = trials_of({FITTED: predictions}, np.eye(3)[DESCRIBED], forecast)
        return FoldResults(
            fitted=learn_confidence(tuned),
            judge=ClosedWorld(least_usual_score=least_usual, trials=trials),
            expectation=Expectation.of(found),
            forecast=forecast,
            estimate=trials[FITTED].estimate(risk),
            broader_threshold=1 - risk,
        )
