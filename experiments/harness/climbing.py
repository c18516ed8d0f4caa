"""Tuning past a grid: other scalings, values beyond its edges, and longer training.

Each step is kept only if the held-out classes gain from it.
"""

import dataclasses
import typing
from collections.abc import Callable
from typing import Any

from zsl_jax import Method, Sweep
from zsl_jax.core.method import Grid, lineage
from zsl_jax.tuning import grids
from zsl_jax.tuning.rounds import NoFiniteFitError
from zsl_jax.tuning.tasks import MINIMISED

Run = Callable[[Method, Grid], Sweep]

_GAIN = 0.002  # A smaller one is not worth another step.
_LONGER = 4
_LONGER_GAIN = 0.01  # After a smaller one, training is not made longer again.
_SCALINGS = "feature_scaling", "attribute_scaling"
_LENGTHS = "steps", "iterations"


def climb(method: Method, grid: Grid, run: Run) -> Sweep:
    """The best sweep that `run` gave, with the trials and the fits of all. A base climbs first."""
    grid, sweeps = grids.checked(method, grid), []
    if base := method.base():
        sweeps.append(climb(base, grids.inherited(method, grid), run))
        chosen = sweeps[0].method.settings()
        grid |= {name: (chosen[name],) for name in grids.inherited(method, grid)}
    climber = _Climber(method, grid, run)
    climber.rescale()
    climber.widen()
    climber.lengthen()
    climber.widen()
    sweeps += climber.sweeps
    return dataclasses.replace(
        climber.best,
        trials=tuple(trial for each in sweeps for trial in each.trials),
        num_fits=sum(each.num_fits for each in sweeps),
        edges=climber.edges,
    )


class _Climber:
    def __init__(self, method: Method, grid: dict[str, tuple[Any, ...]], run: Run) -> None:
        self._method, self._run, self._grid = method, run, grid
        self._own = grid.keys() - grids.inherited(method, grid).keys()
        self.tried, self.best = dict(grid), run(method, grid)
        self.sweeps = [self.best]

    @property
    def chosen(self) -> dict[str, Any]:
        return self.best.method.settings()

    @property
    def edges(self) -> tuple[str, ...]:
        """The longest training is an edge too, though only two lengths were tried."""
        lengths = [name for name in _LENGTHS if len(self.tried.get(name, ())) > 1]
        longest = [name for name in lengths if self.chosen[name] == max(self.tried[name])]
        return tuple(dict.fromkeys([*grids.on_edge(self.tried, self.chosen), *longest]))

    def rescale(self) -> None:
        """A closed form is quick, so it gets its whole grid again with each scaling."""
        kinds = {field.name: field.type for field in dataclasses.fields(self._method)}
        is_trained = self._method.preparation.reads == "samples"
        whole = {} if is_trained else {n: v for n, v in self._grid.items() if n not in _SCALINGS}
        for name in filter(self._own.__contains__, _SCALINGS):
            for scaling in typing.get_args(kinds[name]):
                if scaling not in self.tried[name]:
                    self._gains(whole | {name: (scaling,)})

    def widen(self) -> None:
        for name in [name for name in self._grid if name in self._own and name not in _LENGTHS]:
            while (value := _beyond(self.tried[name], self.chosen[name])) is not None:
                if not self._gains({name: (value,)}):
                    break

    def lengthen(self) -> None:
        """Where the learning rate is tuned, longer training also gets one that goes no further."""
        for name in filter(self._own.__contains__, _LENGTHS):
            while True:
                step: dict[str, tuple] = {name: (_LONGER * self.chosen[name],)}
                if len(self._grid.get("learning_rate", ())) > 1:
                    rate = self.chosen["learning_rate"]
                    step["learning_rate"] = rate / _LONGER, rate
                before = self.best
                self._gains(step)
                if _gain(self.best, before) <= _LONGER_GAIN:
                    break

    def _gains(self, step: Grid) -> bool:
        """Tries these axes with the winner's other settings. Those of scoring cost no fit."""
        stages = [stage for each in lineage(self._method) for stage in each.stages]
        free = {name for stage in stages for name in stage.scoring}
        held = {n: v if n in free else (self.chosen[n],) for n, v in self.tried.items()}
        for name, values in step.items():
            self.tried[name] = tuple(dict.fromkeys([*self.tried[name], *values]))
        try:
            found = self._run(self._method, held | dict(step))
        except NoFiniteFitError:
            return False
        self.sweeps.append(found)
        if is_better := _gain(found, self.best) > _GAIN:
            self.best = found
        return is_better


def _gain(found: Sweep, best: Sweep) -> float:
    """By the metric that picks the method's last winner."""
    metric = best.method.stages[-1].metric or next(iter(best.validation))
    difference = found.validation[metric] - best.validation[metric]
    return -difference if metric in MINIMISED else difference


def _beyond(values: tuple[Any, ...], chosen: Any) -> float | None:
    """The next value outwards, if the chosen one ends an axis that can go on."""
    if len(values) < 2 or isinstance(chosen, str) or not chosen:
        return None
    if chosen not in (min(values), max(values)) or (min(values), max(values)) == (0, 1):
        return None
    return grids.widened(values, chosen)[-1] or None
