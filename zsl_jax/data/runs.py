"""Sensors' rows as time series: unbroken runs of them, and the windows that cover each run."""

from typing import NamedTuple, Self

import numpy as np

from zsl_jax.data.dataset import Dataset
from zsl_jax.data.events import first_of_event
from zsl_jax.data.samples import Samples
from zsl_jax.errors import InputError

_PAUSE = 50  # usual time steps, after which another run begins
_BLOCKS = 10  # into which a class's only run is cut
_MOST_TIES = 0.3  # of the rows, that may have the time of the row before
_DATES = 1e8, 4e9  # Times between these are seconds since 1970, and not in some other unit.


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

        Consecutive rows with no event are one series, if they have times or no row has an event.
        """
        events = np.zeros(len(samples), int)
        if samples.events is not None and has_events(samples):
            events = first_of_event(samples.listed("events"), len(samples))
            if samples.times is not None:
                is_blank = samples.events == ""
                events[is_blank] = -1 - np.cumsum(~is_blank)[is_blank]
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

    def steps(self, times: np.ndarray) -> np.ndarray:
        """The time from each row to the next of its run."""
        return np.delete(np.diff(times[self.order]), self.sizes.cumsum()[:-1] - 1)

    def names(self, samples: Samples) -> np.ndarray:
        """[n] each row's event, or a name for its run if it has none."""
        own = np.char.add("run ", (self.numbers + 1).astype(str))
        return (
            own if samples.events is None else np.where(samples.events == "", own, samples.events)
        )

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


def interval(samples: Samples, runs: Runs) -> float | None:
    """The usual seconds from row to row, if the rows have dates. Interleaved series are refused."""
    if samples.times is None or not (steps := runs.steps(samples.times)).size:
        return None
    if np.mean(steps == 0) > _MOST_TIES:
        raise InputError(
            "Many rows of one run have the same time, so they are no single series. If a column "
            "tells machines apart, add --column=NAME=event. If the clock is only coarse, leave it "
            "out with --column=NAME=ignore."
        )
    are_dates = _DATES[0] < samples.times.min() and samples.times.max() < _DATES[1]
    return float(np.median(steps)) if are_dates else None


def in_blocks(data: Dataset, length: int) -> tuple[Dataset, bool]:
    """Gives each class several events, so that folds can hold some out.

    A class with only one event gets its runs, and one with only one run gets blocks of it, of at
    least `length` rows.

    Returns:
        The data with those events, and whether any run was cut.
    """
    runs, labels = Runs.of(data, data.labels), data.labels + 1  # The unlabelled become 0.
    names, numbers = runs.names(data).tolist(), runs.numbers

    def has_only_one(groups: np.ndarray) -> np.ndarray:
        pairs = np.unique(labels * len(data) + groups)
        return (np.bincount(pairs // len(data)) == 1)[labels]

    size = length * np.maximum(np.bincount(labels) // (_BLOCKS * length), 1)[labels]
    last = np.maximum(runs.sizes[numbers] // size - 1, 0)
    blocks = has_only_one(numbers) * np.minimum(runs.places // size, last)
    is_alone = has_only_one(first_of_event(names, len(data)))
    parts = zip(names, is_alone.tolist(), numbers.tolist(), blocks.tolist(), strict=True)
    events = [f"{name}/{run}/{block}" if alone else name for name, alone, run, block in parts]
    return data.replace(events=events), bool(blocks.any())


def _counting(sizes: np.ndarray) -> np.ndarray:
    """Counts from 0 to each size in turn."""
    return np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)
