"""Grids of settings: checking them, and planning the rounds that try them."""

import dataclasses
import itertools
import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

from zsl_jax.core.method import Grid, Method, Stage, label
from zsl_jax.errors import InputError

Point = dict[str, Any]

MAX_POINTS = 100_000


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


def plan(method: Method, grid: Grid) -> dict[str, Stage]:
    """The method's own stages by label, with the axes of `grid`. Other axes need a fit."""
    of_base = inherited(method, grid)
    static, leaves = split(method, {n: values for n, values in grid.items() if n not in of_base})
    grid = {**static, **leaves}  # So that points which share a compilation are neighbours.
    named = {name for stage in method.stages for name in (*stage.grid, *stage.scoring)}
    stages: list[Stage] = []
    for stage in method.stages:
        fit = {n: v for n, v in grid.items() if n in stage.grid or (not stages and n not in named)}
        scoring = {name: values for name, values in grid.items() if name in stage.scoring}
        if (size := math.prod(map(len, (fit | scoring).values()))) > MAX_POINTS:
            raise InputError(f"A stage has {size:,} grid points, past the limit of {MAX_POINTS:,}.")
        if fit or scoring or not stages:
            stages.append(Stage(fit, scoring, stage.metric))
    if len(stages) == 1:
        return {label(method): stages[0]}
    return {f"{label(method)}-{number}": stage for number, stage in enumerate(stages, 1)}


def merge_stages(stages: dict[str, Stage]) -> dict[str, Stage]:
    """Each run of stages that share a metric as one stage, under the last one's label."""
    joined = {}
    for metric, run in itertools.groupby(stages, lambda name: stages[name].metric):
        names = list(run)
        grid = {axis: values for name in names for axis, values in stages[name].grid.items()}
        scoring = {axis: values for name in names for axis, values in stages[name].scoring.items()}
        joined[names[-1]] = Stage(grid, scoring, metric)
    return joined


def split(method: Method, grid: Grid) -> tuple[Grid, Grid]:
    """The axes that compile anew for each value, and those that are vmapped."""
    fixed = {field.name for field in dataclasses.fields(method) if field.metadata.get("static")}
    static = {name: values for name, values in grid.items() if name in fixed}
    return static, {name: values for name, values in grid.items() if name not in fixed}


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
