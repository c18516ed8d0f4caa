"""Grids of settings: checking them, and grouping them by what must be compiled."""

import dataclasses
import itertools
import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

from zsl_jax.errors import InputError
from zsl_jax.interface.method import Grid, Method, Stage

Point = dict[str, Any]

MAX_POINTS = 100_000


def checked(method: Method, grid: Grid) -> dict[str, tuple[Any, ...]]:
    """The grid as tuples of plain, distinct values. A lone value pins its setting."""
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
            with_settings(method, {name: value})  # Raises on a value of the wrong kind.
    return axes


def pinned_default(method: Method) -> Grid:
    """The default grid, with each setting that differs from its class's default held fixed."""
    settings, defaults = method.settings(), _defaults(method)
    return {
        name: (settings[name],) if name in defaults and settings[name] != defaults[name] else values
        for name, values in method.default_grid().items()
    }


def with_settings(method: Method, settings: Point) -> Method:
    """A copy with these settings, be they its own or its base's."""
    if (base := method.base()) is None:
        return method.replace(**settings)
    inherited = {name: value for name, value in settings.items() if name in base.settings()}
    own = {name: value for name, value in settings.items() if name not in inherited}
    return method.with_base(with_settings(base, inherited)).replace(**own)


def plan(method: Method, grid: Grid) -> list[Stage]:
    """The method's stages with the axes of `grid`. Axes that no stage names need a fit."""
    named = {name for stage in method.stages for name in (*stage.grid, *stage.scoring)}
    stages = [
        Stage(
            {n: v for n, v in grid.items() if n in stage.grid or (index == 0 and n not in named)},
            _static_first(method, {n: v for n, v in grid.items() if n in stage.scoring}),
            stage.metric,
        )
        for index, stage in enumerate(method.stages)
    ]
    for stage in stages:
        if (size := math.prod(map(len, {**stage.grid, **stage.scoring}.values()))) > MAX_POINTS:
            raise InputError(f"A stage has {size:,} grid points, past the limit of {MAX_POINTS:,}.")
    return stages[:1] + [stage for stage in stages[1:] if stage.grid or stage.scoring]


def points(grid: Grid) -> list[Point]:
    """Every combination, the last axis running fastest. An empty grid has one point."""
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def split(method: Method, grid: Grid) -> tuple[Grid, Grid]:
    """(static axes, leaf axes)."""
    fields = dataclasses.fields(method)
    fixed = {field.name for field in fields if field.metadata.get("static")}
    return (
        {name: values for name, values in grid.items() if name in fixed},
        {name: values for name, values in grid.items() if name not in fixed},
    )


def on_edge(grid: Grid, winner: Point) -> list[str]:
    """The axes of three or more numbers whose winner might do better past their end."""

    def limits(name: str, values: Any) -> bool:
        if len(values) < 3 or np.asarray(values).dtype.kind not in "if":
            return False
        is_share = (min(values), max(values)) == (0, 1)
        return winner[name] in (min(values), max(values)) and winner[name] != 0 and not is_share

    return [name for name, values in grid.items() if limits(name, values)]


def _defaults(method: Method) -> Point:
    base = method.base()
    own = {field.name: field.default for field in dataclasses.fields(method)}
    return {**(_defaults(base) if base else {}), **own}


def _static_first(method: Method, grid: Grid) -> Grid:
    fixed, leaves = split(method, grid)
    return {**fixed, **leaves}
