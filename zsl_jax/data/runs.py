"""Sensors' rows as time series: unbroken runs of them, and the windows that cover each run."""

from typing import NamedTuple, Self

import numpy as np

from zsl_jax.data.dataset import Dataset
from zsl_jax.data.events import first_of_event
from zsl_jax.data.samples import Samples

_PAUSE = 50  # usual time steps, after which another run begins
_BLOCKS = 10  # into which a class's only event is cut


class Runs(NamedTuple):
    """Stretches of rows that follow one another in time.

    Attributes:
        order: [n] the rows, run by run and each in time order.
        sizes: [runs] how many rows each has.
    """

    order: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, samples: Samples, labels: np.ndarray | None = None) -> Self:
        """A run ends with its event, at a long pause, and where any given label changes.

        Samples that name no events at all are one time series.
        """
        events = np.zeros(len(samples), int)
        if has_events(samples):
            events = first_of_event(samples.listed("events"), len(samples))
        times = np.arange(len(samples)) if samples.times is None else samples.times
        order = np.lexsort((times, events))
        ends = np.diff(events[order]) != 0
        if samples.times is not None:
            steps = np.diff(times[order])
            if (within := steps[~ends & (steps > 0)]).size:
                ends |= steps > _PAUSE * np.median(within)
        if labels is not None:
            ends |= labels[order][1:] != labels[order][:-1]
        return cls(order, np.diff(np.flatnonzero(np.r_[True, ends, True])))

    @property
    def numbers(self) -> np.ndarray:
        """[n] each row's run."""
        return self._by_row(np.repeat(np.arange(len(self.sizes)), self.sizes))

    @property
    def places(self) -> np.ndarray:
        """[n] each row's place in its run, from 0."""
        return self._by_row(_counting(self.sizes))

    def windows(self, length: int) -> tuple[np.ndarray, np.ndarray]:
        """Covers each run with windows. Its last one reaches back, so that it is full too.

        Returns:
            [windows, length] their rows, and [n] each row's window, or −1 if its run is too short.
        """
        counts = np.where(self.sizes < length, 0, -(-self.sizes // length))
        run = np.repeat(np.arange(len(counts)), counts)
        places = np.minimum(_counting(counts) * length, self.sizes[run] - length)
        starts = (self.sizes.cumsum() - self.sizes)[run] + places
        numbers = self.numbers
        owners = (counts.cumsum() - counts)[numbers] + self.places // length
        rows = self.order[starts[:, None] + np.arange(length)]
        return rows, np.where(counts[numbers] > 0, owners, -1)

    def _by_row(self, in_order: np.ndarray) -> np.ndarray:
        values = np.empty_like(in_order)
        values[self.order] = in_order
        return values


def has_events(samples: Samples) -> bool:
    """Whether any sample names its event."""
    return samples.events is not None and bool(np.any(samples.events != ""))


def in_blocks(data: Dataset, length: int) -> Dataset:
    """Cuts each class that has only one event into blocks, so that folds can hold some out.

    No block is cut shorter than `length`. The data comes back itself if no class needs cutting.
    """
    runs, labels = Runs.of(data, data.labels), data.labels + 1  # The unlabelled become 0.
    events = data.listed("events") if has_events(data) else ["log"] * len(data)
    pairs = np.unique(labels * len(data) + first_of_event(events, len(data)))
    is_alone = (np.bincount(pairs // len(data)) == 1)[labels]
    if not is_alone.any():
        return data
    numbers = runs.numbers
    size = length * np.maximum(np.bincount(labels) // (_BLOCKS * length), 1)[labels]
    last = np.maximum(runs.sizes[numbers] // size - 1, 0)
    blocks = np.minimum(runs.places // size, last)
    parts = zip(events, is_alone.tolist(), numbers.tolist(), blocks.tolist(), strict=True)
    return data.replace(
        events=[f"{event}/{run}/{block}" if cut else event for event, cut, run, block in parts]
    )


def _counting(sizes: np.ndarray) -> np.ndarray:
    """Counts from 0 to each size in turn."""
    return np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)
