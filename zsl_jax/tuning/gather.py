"""One pass over the training samples, a batch at a time."""

import dataclasses

import jax
import numpy as np
from jax import Array
from jax.sharding import NamedSharding, PartitionSpec

from zsl_jax.compiling import jit
from zsl_jax.data.dataset import Dataset
from zsl_jax.linalg.basics import unit_length
from zsl_jax.linalg.moments import Moments, add, moments_of
from zsl_jax.sizes import even_size, round_up
from zsl_jax.tuning import devices

_BATCH_VALUES = 1 << 23


@dataclasses.dataclass(frozen=True)
class RowReader:
    """Reads raw rows: the features, then the sample's attributes if training uses those."""

    data: Dataset
    per_sample: bool
    dtype: np.dtype

    @property
    def width(self) -> int:
        return self.data.features.shape[1] + self.per_sample * len(self.data.attribute_names)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        rows = np.asarray(rows)
        features = np.asarray(self.data.features[rows], self.dtype)
        if self.data.sample_attributes is None or not self.per_sample:
            return features
        own = self.data.sample_attributes[rows]
        of_class = np.nan_to_num(self.data.attributes)[self.data.labels[rows]]
        return np.hstack([features, np.where(np.isnan(own), of_class, own).astype(self.dtype)])


def gather(
    reader: RowReader, groups: list[np.ndarray], unit: bool
) -> tuple[np.ndarray, list[Moments]]:
    """Returns an origin, and the moments about it of each group of rows.

    The origin is the mean of a few rows, since float32 loses the covariance beside a large mean.
    Batches are shared among processes, and a batch's rows among devices.
    """
    data, mesh = reader.data, devices.local_mesh()
    num_unit = data.features.shape[1] if unit else 0
    few = np.linspace(0, len(data) - 1, min(len(data), 256), dtype=int)
    origin = np.asarray(_normalise(reader(few), num_unit)).mean(axis=0)
    longest = max(map(len, groups))
    # Every process must cut the same batches, however many devices it pads them for.
    stride = even_size(longest, max(1, _BATCH_VALUES // reader.width))
    size = round_up(stride, mesh.size)
    by_row = NamedSharding(mesh, PartitionSpec(devices.AXIS))
    classes = len(data.class_names)

    def total(rows: np.ndarray) -> Moments:
        by_class = classes, reader.width
        shapes = (reader.width, reader.width), by_class, (classes,), by_class
        moments = Moments(*(np.zeros(shape, reader.dtype) for shape in shapes))  # type: ignore[arg-type]
        for start in devices.own_share(range(0, len(rows), stride)):
            batch = rows[start : start + stride]
            labels = np.pad(data.labels[batch], (0, size - len(batch)), constant_values=-1)
            arrays = jax.device_put((reader(np.resize(batch, size)), labels), by_row)
            # Waiting for the last batch keeps unread ones from piling up in memory.
            moments = _accumulate(jax.block_until_ready(moments), *arrays, origin, num_unit)
        return jax.device_get(moments)

    return origin, jax.device_put(devices.sum_over_processes(list(map(total, groups))))


@jit(static_argnames="num_unit")
def _normalise(rows: Array, num_unit: int) -> Array:
    return rows.at[:, :num_unit].set(unit_length(rows[:, :num_unit]))


@jit(static_argnames="num_unit")
def _accumulate(
    moments: Moments, rows: Array, labels: Array, origin: Array, num_unit: int
) -> Moments:
    samples = _normalise(rows, num_unit) - origin
    return add(moments, moments_of(samples, labels, len(moments.counts)))
