"""Fitting a model on sensors' rows or on windows of them, whichever the folds favour."""

import contextlib
import dataclasses
import itertools
import warnings
from collections.abc import Callable

import numpy as np

from zsl_jax.core.windows import Windows
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import some
from zsl_jax.data.runs import Runs, has_events, in_blocks, interval
from zsl_jax.errors import InputError, warn
from zsl_jax.model.model import Model
from zsl_jax.model.sensor_ranges import SensorRanges
from zsl_jax.model.state import WindowTrial
from zsl_jax.world.young_world import LEAST_LABELS

_LENGTHS = 40, 20, 10
_LEAST_COVERED = 0.9  # of the rows, by a length that is tried
_LEAD = 0.05
_SMOOTH = 0.85
_MOST_SENSORS = 500
_MOST_TRIED = 2000  # rows of a class

# It takes a dataset, whether its samples are windows, and whether to show progress.
Fit = Callable[[Dataset, bool, bool], Model]


def fit_series(fit: Fit, data: Dataset, length: int | None, progress: bool) -> Model:
    """Fits on windows of this length, where 1 is single rows. With None the folds choose."""
    if not _is_series(data, length):
        return fit(data, False, progress)
    trials: tuple[WindowTrial, ...] = ()
    if length is None:
        trials = _trials(fit, data.select(data.train)) if data.train.any() else ()
        length = _better(*trials) if trials else 1
    return dataclasses.replace(_fit_at(fit, data, length, progress), window_trials=trials)


def _better(*trials: WindowTrial) -> int:
    """Rows serve events of any length, so windows must lead clearly, and name no less."""
    rows, windows = trials[0], trials[-1]
    leads = windows.accuracy + windows.named > rows.accuracy + rows.named + _LEAD
    return windows.length if leads and windows.named >= rows.named else rows.length


def _is_series(data: Dataset, length: int | None) -> bool:
    are_readings = data.backbone is None and data.pictures is None and not data.guessed_events
    is_narrow = data.features.shape[1] <= _MOST_SENSORS
    if length is None or length == 1:
        return are_readings and is_narrow and (has_events(data) or data.times is not None)
    if not (are_readings and is_narrow):
        raise InputError(f"--window goes with the readings of at most {_MOST_SENSORS} sensors.")
    return True


def _trials(fit: Fit, training: Dataset) -> tuple[WindowTrial, ...]:
    """How single rows fare in the folds, and the longest windows that the events allow, if any."""
    runs = Runs.of(training, training.labels)
    sizes = runs.sizes[runs.numbers]
    lengths = [
        length
        for length in _LENGTHS
        if np.mean(sizes >= length) >= _LEAST_COVERED and not _too_short(training, sizes, length)
    ]
    if not lengths or not (training.has_units or _move_smoothly(training, runs)):
        return ()
    interval(training, runs)  # Interleaved machines are refused, and not passed over in silence.
    part = _part(training, runs)
    for length in lengths:
        if of_windows := _trial(fit, part, length):
            return tuple(filter(None, [_trial(fit, part, 1), of_windows]))
    return ()


def _move_smoothly(data: Dataset, runs: Runs) -> bool:
    """Whether unnamed features are a time series: some change less in one step than in two."""
    rows, _ = runs.windows(3)
    first, second, third = (data.features[at] for at in rows[:_MOST_TRIED].T)
    is_smooth = np.abs(second - first).mean(axis=0) < _SMOOTH * np.abs(third - first).mean(axis=0)
    return bool(is_smooth.mean() > 0.1)


def _trial(fit: Fit, data: Dataset, length: int) -> WindowTrial | None:
    """None where the length leaves too few samples for folds."""
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(InputError):
        model = _fit_at(fit, data, length, progress=False)
        if model.expectation and model.outcomes and model.estimate:
            return WindowTrial.of(length, model.outcomes, model.estimate)
    return None


def _part(training: Dataset, runs: Runs) -> Dataset:
    """Few enough rows to try several lengths on: the same stretches from all over each class."""
    sizes, longest = np.bincount(training.labels), max(_LENGTHS)
    if sizes.max() <= _MOST_TRIED:
        return training
    kept = np.zeros(len(training), bool)
    stretches = runs.numbers * len(training) + runs.places // longest
    for label in np.flatnonzero(sizes):
        rows = np.flatnonzero(training.labels == label)
        places = np.unique(stretches[rows], return_inverse=True)[1]
        kept[rows] = places % -(-len(rows) // _MOST_TRIED) == 0
    return training.select(kept).replace(features=training.features[kept])


def _too_short(data: Dataset, sizes: np.ndarray, length: int) -> list[str]:
    """The classes that have training rows, but none in a run that is long enough."""
    lacking = np.setdiff1d(data.labels[data.train], data.labels[data.train & (sizes >= length)])
    return [data.class_names[label] for label in lacking]


def _fit_at(fit: Fit, data: Dataset, length: int, progress: bool) -> Model:
    if length == 1 and not (data.has_units and data.train.any()):
        return fit(data, False, progress)
    # With few labels, the other rows show the sensors' scales better.
    rows = data.select(data.train) if data.train.sum() >= LEAST_LABELS * length else data
    blocks, were_cut = in_blocks(rows, length)
    model = (
        fit(blocks, False, progress) if length == 1 else _on_windows(fit, blocks, length, progress)
    )
    return dataclasses.replace(model, held_out_blocks=bool(model.expectation) and were_cut)


def _on_windows(fit: Fit, data: Dataset, length: int, progress: bool) -> Model:
    runs = Runs.of(data, 2 * data.labels + data.train)
    members, owners = runs.windows(length)
    if (lacking := _too_short(data, runs.sizes[runs.numbers], length)) or not len(members):
        whose = f"of {some(lacking)} " if lacking else ""
        raise InputError(
            f"No event {whose}has {length:,} rows in a row. Give a shorter --window, or name "
            "each run in a column event."
        )
    if (is_short := data.train & (owners < 0)).any():
        ids = some(itertools.compress(data.ids, is_short))
        warn(f"Left out {is_short.sum():,} rows of runs that are shorter than the window: {ids}.")
    windows = Windows.learn(
        data.features, members, np.where(data.train, data.labels, -1)[members[:, 0]]
    )
    samples = data.select(members[:, 0]).replace(features=windows.features(data.features, members))
    return dataclasses.replace(
        fit(samples, True, progress),
        windows=dataclasses.replace(windows, interval=interval(data, runs)),
        feature_names=data.feature_names,
        ranges=SensorRanges.of(data) if data.has_units else None,
    )
