"""Reading a training set once, and making from that each fold's `Problem`."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import jax
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec
from numpy.typing import DTypeLike

from zsl_jax.core.column_scale import ColumnScale
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import BatchSource, Phrases, Problem
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.rows import unit_rows
from zsl_jax.linalg.moments import Moments
from zsl_jax.sizes import even_size, round_up
from zsl_jax.threads import run_all
from zsl_jax.tuning import devices
from zsl_jax.tuning.preparing import accumulate, view_features, with_classes
from zsl_jax.tuning.weighing import on_scale, rank_scale, weighed

T = TypeVar("T")

_BATCH_VALUES = 1 << 23
_DEVICE_BYTES = 1 << 29


class TrainingSet:
    """Makes problems, and keeps the moments and eigenbases that they share. `Folds` splits one."""

    def __init__(
        self,
        data: Dataset,
        sample_attributes: bool = False,
        max_rank: int | None = None,
        dtype: DTypeLike = np.float32,
        balanced: bool = False,
    ) -> None:
        self.data, self.dtype = data.training_set(), np.dtype(dtype)
        self.sample_attributes, self.max_rank = sample_attributes, max_rank
        self.balanced = balanced
        self.num_folds, self._group = 0, np.zeros(len(self.data), int)  # Each sample's group.
        self._trains = np.ones((0, 1), bool)  # [folds, groups] true where a fold trains on one.
        self._kept: dict[Hashable, Any] = {}

    def once(self, key: Hashable, compute: Callable[..., T], *arguments: Any) -> T:
        """Computes a value once for this training set, and keeps it for as long as that lives."""
        if key not in self._kept:
            self._kept[key] = compute(*arguments)
        return self._kept[key]

    def problem(self, preparation: Preparation, fold: int | None = None) -> Problem:
        """A training set in the form that `Method.fit` takes.

        Args:
            preparation: what the method asks for, `method.preparation`.
            fold: a fold's number, from 0; None for the whole training set.

        Returns:
            The prepared problem.
        """
        return self.once((preparation, fold), self._problem, preparation, fold)

    def problems(self, preparation: Preparation) -> list[Problem]:
        """Every fold's problem and then the whole training set's, made side by side."""
        self._shared(preparation)  # Before the threads start, or each would make its own.
        if self.data.legend.vectors:
            self.problem(preparation)
        folds = [*range(self.num_folds), None]
        return list(run_all(functools.partial(self.problem, preparation), folds))

    def _problem(self, preparation: Preparation, fold: int | None) -> Problem:
        (origin, moments), source, phrases = self._shared(preparation)
        kept = self._kept_groups(fold)[: len(moments)]
        rotated, width = preparation.reads == "spectrum", self.data.features.shape[1]
        max_rank = self.max_rank if rotated and fold is not None else None
        key = preparation.features, rotated, fold, self._is_weighted(preparation)
        arguments = moments, kept, origin, width, preparation.features, rotated, max_rank
        view = self.once(("view", key), view_features, *arguments)
        scale = self._ranks
        # Each fold weighs the columns by its own classes. Probabilities must stay unweighted.
        if scale and not self.sample_attributes and preparation.attributes != "probability":
            follows = fold is not None and scale.text_mean is not None
            whole = self.problem(preparation).preprocessing.columns if follows else None
            scale = self.once(("weights", key), self._weighed, scale, view, whole)
        problem = with_classes(view, self.data.attributes, scale, preparation.attributes)
        if source is not None:
            order = np.argsort(~kept[self._group], kind="stable")
            source = source.replace(order=jax.device_put(order))
        return problem.replace(samples=source, phrases=phrases)

    def _kept_groups(self, fold: int | None) -> np.ndarray:
        """Which groups of samples a fold trains on. The final fit, None, trains on all."""
        return np.ones(self._trains.shape[1], bool) if fold is None else self._trains[fold]

    def _weighed(self, ranks: ColumnScale, view: Problem, whole: ColumnScale | None) -> ColumnScale:
        counts, sums = np.asarray(view.counts), np.asarray(view.class_sums)
        own = counts > 0
        return weighed(ranks, self.data.attributes[own], sums[own] / counts[own, None], whole)

    def _shared(self, preparation: Preparation) -> tuple[Any, BatchSource | None, Phrases | None]:
        """What is the same for all folds: the moments, and the samples and phrases if asked for."""
        unit, subject = preparation.unit_features, preparation.phrases
        weighted = self._is_weighted(preparation)
        return (
            self.once(("moments", unit, weighted), self._gather, unit, weighted),
            self.once("source", self._source) if preparation.reads == "samples" else None,
            None if subject is None else self.once(("phrases", subject), self._phrases, subject),
        )

    def _is_weighted(self, preparation: Preparation) -> bool:
        """A method that draws batches draws samples evenly, and its moments must agree."""
        return self.balanced and preparation.reads != "samples"

    @functools.cached_property
    def class_weights(self) -> np.ndarray:
        """[classes] what each one's samples count as. If `balanced`, all classes then count alike.

        They count as the harmonic mean of their sizes, which keeps the degrees of freedom.
        """
        sizes = np.bincount(self.data.labels)
        weights = 1 / (sizes * np.mean(1 / sizes)) if self.balanced else np.ones(len(sizes))
        return weights.astype(self.dtype)

    @functools.cached_property
    def _ranks(self) -> ColumnScale | None:
        if self.data.legend.is_typed or self.data.legend.vectors:
            return rank_scale(self.data.legend, self.data.attributes, self.dtype)
        return None

    @functools.cached_property
    def _read(self) -> Callable[[np.ndarray], np.ndarray]:
        """Gives raw rows: the features, then the samples' attributes if training uses those."""
        data, dtype = (
            self.data,
            self.dtype,
        )  # Not self, since compiled code holds the reader.
        signatures, own = data.attributes, data.sample_attributes
        if own is None or not self.sample_attributes:
            return lambda rows: np.asarray(data.features[np.asarray(rows)], dtype)
        if self._ranks is not None:
            signatures, own = on_scale(self._ranks, signatures), on_scale(self._ranks, own)

        def read(rows: np.ndarray) -> np.ndarray:
            rows = np.asarray(rows)
            of_class = np.nan_to_num(signatures)[data.labels[rows]]
            attributes = np.where(np.isnan(own[rows]), of_class, own[rows])
            return np.hstack([data.features[rows], attributes], dtype=dtype)

        return read

    def _gather(self, unit: bool, weighted: bool) -> tuple[np.ndarray, list[Moments]]:
        """An origin, and the moments about it of each group of rows, in one pass.

        The origin is the mean of a few rows, since float32 loses the covariance beside a large
        mean. Batches are shared among processes, and a batch's rows among devices.
        """
        data, mesh = self.data, devices.local_mesh()
        num_unit = data.features.shape[1] if unit else 0
        few = self._read(np.linspace(0, len(data) - 1, min(len(data), 256), dtype=int))
        few = np.hstack([unit_rows(few[:, :num_unit]), few[:, num_unit:]])
        origin, classes, width = few.mean(0).astype(self.dtype), len(data.seen), few.shape[1]
        groups = [np.flatnonzero(self._group == group) for group in range(self._group.max() + 1)]
        # Every process must cut the same batches, however many devices it pads them for.
        stride = even_size(max(map(len, groups)), max(1, _BATCH_VALUES // width))
        size = round_up(stride, mesh.size)
        by_row = NamedSharding(mesh, PartitionSpec(devices.AXIS))

        weights = self.class_weights if weighted else None

        def total(rows: np.ndarray) -> Moments:
            shapes = (width, width), (classes, width), (classes,), (classes, width)
            moments = Moments._make(np.zeros(shape, self.dtype) for shape in shapes)
            for start in devices.own_share(range(0, len(rows), stride)):
                batch = rows[start : start + stride]
                labels = np.pad(data.labels[batch], (0, size - len(batch)), constant_values=-1)
                arrays = jax.device_put((self._read(np.resize(batch, size)), labels), by_row)
                # Waiting for the last batch keeps unread ones from piling up in memory.
                moments = accumulate(
                    jax.block_until_ready(moments), *arrays, origin, weights, num_unit
                )
            return jax.device_get(moments)

        return origin, jax.device_put(devices.sum_over_processes(list(map(total, groups))))

    def _source(self) -> BatchSource:
        rows, labels = jax.device_put((np.arange(len(self.data)), self.data.labels))
        if len(rows) * self._read(np.arange(1)).nbytes > _DEVICE_BYTES:
            return BatchSource(labels=labels, order=rows, fetch=self._read)
        return BatchSource(labels=labels, order=rows, table=jax.device_put(self._read(rows)))

    def _phrases(self, subject: str) -> Phrases:
        from zsl_jax.words.grounding import attribute_phrases

        vectors, group = attribute_phrases(self.data, subject)
        return Phrases(*jax.device_put((vectors.astype(self.dtype), group)))
