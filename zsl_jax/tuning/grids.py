"""Grids of settings: checking them, and planning the rounds that try them."""

import dataclasses
import itertools
import math
import numbers
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from zsl_jax.core.method import Grid, Method, label
from zsl_jax.errors import InputError

Point = dict[str, Any]

MAX_POINTS = 100_000


class Axes(NamedTuple):
    """A grid, split into the settings that compile anew and those that are vmapped."""

    static: Grid
    leaves: Grid

    @classmethod
    def of(cls, method: Method, grid: Grid) -> "Axes":
        fixed = {field.name for field in dataclasses.fields(method) if field.metadata.get("static")}
        return cls(
            {name: values for name, values in grid.items() if name in fixed},
            {name: values for name, values in grid.items() if name not in fixed},
        )

    @property
    def grid(self) -> Grid:
        """Static axes first, so that points which share a compilation are neighbours."""
        return {**self.static, **self.leaves}


class Round(NamedTuple):
    """A stage as it will run: each point of `fit` is fitted, and tried with each of `scoring`."""

    label: str
    fit: Axes
    scoring: Axes
    metric: str | None


def checked(method: Method, grid: Grid) -> dict[str, tuple[Any, ...]]:
    """The grid as tuples of plain, distinct values. A lone value pins its setting."""
    if not hasattr(grid, "items"):
        raise InputError('A grid maps settings to values, as {"shrinkage": [0.1, 0.3]} does.')
    method.check_names(grid)
    axes = {}
    for name, given in grid.items():
        several = isinstance(given, Iterable) and not isinstance(given, str)
        values = [v.item() if hasattr(v, "item") else v for v in (given if several else [given])]
        if not values:
            raise InputError(f"The grid has no values for {name!r}.")
        if wrong := [value for value in values if not isinstance(value, str | numbers.Real)]:
            raise InputError(f"The grid's {name!r} holds {wrong[0]!r}: give numbers or text.")
        axes[name] = tuple(dict.fromkeys(values))
        for value in axes[name]:
            method.replace(**{name: value})  # Raises on a value of the wrong kind.
    return axes


def plan(method: Method, grid: Grid) -> list[Round]:
    """The method's own stages, with the axes of `grid`. Axes that no stage names need a fit."""
    of_base = inherited(method, grid)
    grid = {name: values for name, values in grid.items() if name not in of_base}
    named = {name for stage in method.stages for name in (*stage.grid, *stage.scoring)}
    stages: list[tuple[Axes, Axes, str | None]] = []
    for stage in method.stages:
        fit = {n: v for n, v in grid.items() if n in stage.grid or (not stages and n not in named)}
        scoring = {name: values for name, values in grid.items() if name in stage.scoring}
        if (size := math.prod(map(len, (fit | scoring).values()))) > MAX_POINTS:
            raise InputError(f"A stage has {size:,} grid points, past the limit of {MAX_POINTS:,}.")
        if fit or scoring or not stages:
            stages.append((Axes.of(method, fit), Axes.of(method, scoring), stage.metric))
    if len(stages) == 1:
        return [Round(label(method), *stages[0])]
    return [Round(f"{label(method)}-{n}", *stage) for n, stage in enumerate(stages, 1)]


def inherited(method: Method, grid: Grid) -> Grid:
    """The axes that belong to the method's base."""
    base = method.base()
    return {name: values for name, values in grid.items() if base and name in base.settings()}


def points(grid: Grid) -> list[Point]:
    """Every combination, the last axis running fastest. An empty grid has one point."""
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def on_edge(grid: Grid, winner: Point) -> list[str]:
    """The axes of three or more numbers whose winner might do better past their end."""

    def limits(name: str, values: Any) -> bool:
        if len(values) < 3 or np.asarray(values).dtype.kind not in "if":
            return False
        is_share = (min(values), max(values)) == (0, 1)
        return winner[name] in (min(values), max(values)) and winner[name] != 0 and not is_share

    return [name for name, values in grid.items() if limits(name, values)]


def widened(values: Any, edge: float) -> list[float]:
    """The two values at this edge, and one more step of the same ratio.

    >>> widened((0.1, 1, 10), 10)
    [1, 10, 100.0]
    """
    inner = min((value for value in values if value != edge), key=lambda value: abs(value - edge))
    beyond = edge * edge / inner if inner else 2 * edge
    return [inner, edge, round(beyond) if all(type(v) is int for v in values) else beyond]
