"""Samples for a model that judges windows. Each row stands for the window that it lies in."""

import dataclasses
import itertools
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from zsl_jax.core.windows import Windows
from zsl_jax.data.names import folded, some
from zsl_jax.data.refusals import Refusal
from zsl_jax.data.rows import Matrix, Rows
from zsl_jax.data.runs import Runs, has_events, interval
from zsl_jax.data.samples import Samples, column
from zsl_jax.errors import InputError, warn

_INTERVAL_SLACK = 1.5
_LEAST_SOUND = 0.75  # of a window's rows. The others may lack a reading.


@dataclasses.dataclass(eq=False, repr=False, kw_only=True)
class Windowed(Samples):
    """Rows whose features are those of their windows.

    Attributes:
        readings: [n, d] each row's own.
        windows: [n] equal for the rows of one window, and −1 for a row that is in none.
    """

    columns: ClassVar[tuple[str, ...]] = (*Samples.columns, "readings", "windows")

    readings: np.ndarray
    windows: np.ndarray

    def answered_together(self) -> list[str]:
        """The windows, since a fault may begin or end within an event."""
        return list(map(str, self.windows.tolist()))

    def snapshot(self) -> Self:
        return self  # Nothing here is the caller's array.


def in_windows(windows: Windows | None, samples: Samples) -> Samples:
    """The samples as a model with these windows judges them. Their events must be set already."""
    if windows is None:
        return samples
    runs = Runs.of(samples)
    _check_interval(windows.interval, interval(samples, runs))
    rows, owners = runs.windows(windows.length)
    has_gap = samples.has_fault("missing reading", "blank")[rows]
    has_too_many = has_gap.mean(axis=1) > 1 - _LEAST_SOUND
    features = windows.features(samples.features, rows, ~has_gap | has_too_many[:, None])
    features[has_too_many] = 0

    spoils = samples.has_fault("broken reading")[rows] | (has_gap & has_too_many[:, None])
    own = column(samples.listed("faults"))
    of_windows = column([*(_together(own[r[s]]) for r, s in zip(rows, spoils, strict=True)), None])
    of_runs = column(
        Refusal("short event", (f"{size:,} of the {windows.length:,} rows that a window needs",))
        for size in runs.sizes.tolist()
    )
    shared = np.where(owners < 0, of_runs[runs.numbers], of_windows[owners])
    faults = np.where(samples.has_fault(), own, shared)

    if not has_events(samples) and samples.times is None and len(rows):
        warn("These rows name no event, so they were taken as one run, in their order.")
    kept: dict[str, Any] = {f.name: getattr(samples, f.name) for f in dataclasses.fields(Samples)}
    kept |= {"events": runs.names(samples), "guessed_events": not has_events(samples)}
    kept["faults"] = faults if faults.any() else None
    kept["features"] = Rows(np.pad(features, ((0, 1), (0, 0))), owners)  # −1 finds the padding.
    return Windowed(**kept, readings=np.array(samples.features), windows=owners)


def _check_interval(trained: float | None, found: float | None) -> None:
    if trained and found and not 1 / _INTERVAL_SLACK < found / trained < _INTERVAL_SLACK:
        raise InputError(
            f"These rows are {found:g} seconds apart, and the model's were {trained:g}, so their "
            "windows cannot be compared. Export them at the model's interval, or fit on this one."
        )


def readings_of(samples: Samples) -> Matrix:
    """Each row's own features, also where its window's stand in for them."""
    return samples.readings if isinstance(samples, Windowed) else samples.features


def each_window_once(samples: Samples) -> tuple[Matrix, np.ndarray | slice]:
    """The features with each window's only once, and the index that gives each row its own."""
    if not isinstance(samples, Windowed):
        return samples.features, slice(None)
    _, firsts, places = np.unique(samples.windows, return_index=True, return_inverse=True)
    return Rows(samples.features, firsts), places


def answered_alike(samples: Samples) -> np.ndarray | None:
    """[n] equal for rows that have the same verdict, since they share a window."""
    return 2 * samples.windows + samples.has_fault() if isinstance(samples, Windowed) else None


def first_of_each_window(samples: Samples) -> Samples:
    """Of each window, the first row that has an answer; and the rows that have none."""
    if not isinstance(samples, Windowed):
        return samples
    kept = samples.has_fault()
    sound = np.flatnonzero(~kept)
    kept[sound[np.unique(samples.windows[sound], return_index=True)[1]]] = True
    return samples.select(kept)


def by_window(samples: Samples, compute: Callable[[Matrix], np.ndarray]) -> np.ndarray:
    """What `compute` gives for each row's features, at the cost of one row for each window."""
    features, places = each_window_once(samples)
    return compute(features)[places]


def labels_to_teach(samples: Samples, labels: list[str]) -> list[str]:
    """Gives each row its window's label. A window with two, or a short event, teaches nothing."""
    if not isinstance(samples, Windowed):
        return labels
    first: dict[int, str] = {}
    unusable, windows = {-1}, samples.windows.tolist()
    for window, label in zip(windows, labels, strict=True):
        if label and folded(first.setdefault(window, label)) != folded(label):
            unusable.add(window)
    if (lost := (column(labels) != "") & np.isin(windows, list(unusable))).any():
        ids = some(itertools.compress(samples.ids, lost))
        cause = f"Only a whole window of one class can teach, and these rows are in none: {ids}."
        if first.keys() <= unusable:
            raise InputError(f"{cause} Give all rows of their event.")
        warn(f"{cause} They are left out.")
    return ["" if window in unusable else first.get(window, "") for window in windows]


def _together(faults: np.ndarray) -> Refusal | None:
    """One fault that names the sensors of all these."""
    if not len(faults):
        return None
    sensors = dict.fromkeys(sensor for fault in set(faults) for sensor in fault.about)
    kinds = {fault.kind for fault in faults}
    return Refusal(max(kinds), tuple(sorted(sensors)))  # Missing comes before broken, then blank.
