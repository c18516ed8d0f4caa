"""Choosing a round's winner."""

from typing import Any, NamedTuple

import numpy as np

from zsl_jax.core.method import Params
from zsl_jax.errors import InputError
from zsl_jax.threads import run_all
from zsl_jax.tuning.fitter import Fitter, Measured, member
from zsl_jax.tuning.grids import Point, points
from zsl_jax.tuning.tasks import MINIMISED

_WORTHWHILE = 0.005  # Half a point of accuracy, or as much of another metric.


class NoFiniteFitError(InputError):
    """Every grid point of a round failed."""


class Trial(NamedTuple):
    """A grid point's metrics, averaged over the folds. They are NaN if it failed on any.

    Attributes:
        stage: the name of the stage that tried it.
        settings: the point's values, by setting.
        metrics: its validation results, by name.
    """

    stage: str
    settings: Point
    metrics: dict[str, float]

    @property
    def failed(self) -> bool:
        return bool(np.isnan(list(self.metrics.values())).any())


class Outcome(NamedTuple):
    """A finished round."""

    label: str
    table: np.ndarray  # [points, scorings, metrics]
    trials: list[Trial]
    winner: Trial
    number: int  # of the winner's point
    fold_params: list[Params]
    fold_outputs: list[Any]
    metric: str

    def rises_to(self, name: str) -> bool:
        """Whether the last step along this setting, up to the winner, gained enough to matter."""
        best = self.winner.settings.get(name)
        others = [t for t in self.trials if t.settings.get(name) != best and not t.failed]
        gaps = [abs(t.metrics[self.metric] - self.winner.metrics[self.metric]) for t in others]
        return bool(gaps) and min(gaps) > _WORTHWHILE


class Judge:
    """Watches a round's chunks go by, and keeps the best point's fits so that none is redone."""

    def __init__(self, fitter: Fitter) -> None:
        self._fitter, self._least = fitter, np.inf
        self._metric = fitter.round.metric or fitter.task.metrics[0]
        self._kept: dict[int, list[Measured]] = {}

    def watch(self, numbers: range, table: np.ndarray, per_fold: list[Measured]) -> None:
        """Takes a chunk's mean metrics, and what each fold gave."""
        losses = self._losses(table).min(axis=1)
        if losses.min() < self._least:
            self._least, slot = losses.min(), int(losses.argmin())
            self._kept = {numbers[slot]: member(per_fold, slot)}

    def decide(self, table: np.ndarray) -> Outcome:
        """Takes the metrics of all points, whoever measured them."""
        fitter, round_ = self._fitter, self._fitter.round
        if np.isnan(table).all():
            raise NoFiniteFitError(
                f"Every grid point of {round_.label} failed, giving values that are not finite. "
                "Try positive ridges and weights, and see that the features and attributes vary."
            )
        settings = points({**round_.fit.grid, **round_.scoring.grid})
        trials = [
            Trial(round_.label, point, dict(zip(fitter.task.metrics, row.tolist(), strict=True)))
            for point, row in zip(settings, table.reshape(len(settings), -1), strict=True)
        ]
        best = int(self._losses(table).argmin())
        number, scoring = divmod(best, table.shape[1])
        if (per_fold := self._kept.get(number)) is None:  # From a checkpoint or another process.
            again = run_all(lambda fold: fitter.measure([number], fold), range(len(fitter.folds)))
            per_fold = member(list(again), 0)
        params = [each.params for each in per_fold]
        outputs = [member(each.outputs, scoring) for each in per_fold]
        return Outcome(
            round_.label, table, trials, trials[best], number, params, outputs, self._metric
        )

    def _losses(self, table: np.ndarray) -> np.ndarray:
        """The round's metric, signed so that less is better, and infinite for a failure."""
        metrics, metric = self._fitter.task.metrics, self._metric
        signed = table[..., metrics.index(metric)] * (1 if metric in MINIMISED else -1)
        return np.where(np.isnan(table).any(axis=-1), np.inf, signed)
