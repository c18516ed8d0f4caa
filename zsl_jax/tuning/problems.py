"""Reading a training set once, and making from that each fold's `Problem`."""

import dataclasses

import jax
import numpy as np

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.column_scale import ColumnScale
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import BatchSource, Phrases, Problem
from zsl_jax.linalg.moments import Moments
from zsl_jax.memo import once
from zsl_jax.threads import run_all
from zsl_jax.tuning.gather import RowReader, gather
from zsl_jax.tuning.preparing import FeatureView, make_problem, view_features
from zsl_jax.tuning.weighing import on_scale, rank_scale, weighed
from zsl_jax.words.grounding import attribute_phrases

_DEVICE_BYTES = 1 << 29


class Preparer:
    """Makes problems, and keeps them and the moments and eigenbases that they share.

    Args:
        group: for each sample, the fold that holds it out, or `num_folds` if all do.
        max_rank: as for `Folds`.
    """

    def __init__(
        self, reader: RowReader, group: np.ndarray, num_folds: int, max_rank: int | None
    ) -> None:
        self._reader, self._group = reader, group
        self._num_folds, self._max_rank = num_folds, max_rank
        data, self._signatures = reader.data, reader.data.attributes
        self._ranks = None
        if data.legend.is_typed or data.legend.vectors:
            self._ranks = rank_scale(data.legend, data.attributes, reader.dtype)
        if self._ranks is not None and reader.per_sample and data.sample_attributes is not None:
            ranked = data.replace(
                attributes=on_scale(self._ranks, data.attributes),
                sample_attributes=on_scale(self._ranks, data.sample_attributes),
            )
            self._reader = dataclasses.replace(reader, data=ranked)

    def problem(self, preparation: Preparation, fold: int | None) -> Problem:
        """A fold's problem, or with no fold that of the whole training set."""
        return once(self, (preparation, fold), lambda: self._problem(preparation, fold))

    def problems(self, preparation: Preparation) -> list[Problem]:
        """Every fold's problem and then the whole training set's, made side by side."""
        self._moments(preparation)  # What folds share is made before their threads start.
        if preparation.reads == "samples":
            once(self, "source", self._source)
        if preparation.phrases is not None:
            self._phrases(preparation.phrases)
        if self._reader.data.legend.vectors:
            self.problem(preparation, None)
        folds = [*range(self._num_folds), None]
        return list(run_all(lambda fold: self.problem(preparation, fold), folds))

    def _problem(self, preparation: Preparation, fold: int | None) -> Problem:
        groups = np.arange(self._group.max() + 1)
        kept = ~np.isin(groups, () if fold is None else (fold, self._num_folds))
        view = self._view(preparation, fold, kept)
        scale = self._scale(preparation, fold, view)
        signatures = self._signatures if scale is None else on_scale(scale, self._signatures)
        classes = Candidates.of(signatures, dtype=self._reader.dtype)
        problem = make_problem(view, classes, preparation.attributes)
        problem = problem.replace(preprocessing=problem.preprocessing.replace(columns=scale))
        if scale is not None and scale.text_mean is not None:
            text = np.nan_to_num(self._signatures[:, scale.num_attributes :])
            problem = problem.replace(
                classes=problem.classes.replace(text=text.astype(self._reader.dtype))
            )
        if preparation.phrases is not None:
            problem = problem.replace(phrases=self._phrases(preparation.phrases))
        if preparation.reads != "samples":
            return problem
        order = jax.device_put(np.argsort(~kept[self._group], kind="stable"))
        return problem.replace(samples=once(self, "source", self._source).replace(order=order))

    def _scale(
        self, preparation: Preparation, fold: int | None, view: FeatureView
    ) -> ColumnScale | None:
        """Each fold weighs the columns by its own classes. Probabilities must stay unweighted."""
        ranks = self._ranks
        if ranks is None or self._reader.per_sample or preparation.attributes == "probability":
            return ranks
        counts, sums = np.asarray(view.counts), np.asarray(view.class_sums)
        signatures, means = (
            self._signatures[counts > 0],
            sums[counts > 0] / counts[counts > 0, None],
        )
        key = "weights", preparation.features, preparation.reads == "spectrum", fold
        follows = fold is not None and ranks.text_mean is not None
        whole = self.problem(preparation, None).preprocessing.columns if follows else None
        return once(self, key, lambda: weighed(ranks, signatures, means, whole))

    def _view(self, preparation: Preparation, fold: int | None, kept: np.ndarray) -> FeatureView:
        origin, moments = self._moments(preparation)
        rotated, width = preparation.reads == "spectrum", self._reader.data.features.shape[1]
        shared = Preparation(preparation.features, "raw", "spectrum" if rotated else "moments")
        max_rank = self._max_rank if rotated and fold is not None else None
        arguments = moments, kept, origin, width, shared, max_rank
        return once(self, ("view", shared, fold), lambda: view_features(*arguments))

    def _moments(self, preparation: Preparation) -> tuple[np.ndarray, list[Moments]]:
        groups = [np.flatnonzero(self._group == group) for group in range(self._group.max() + 1)]
        unit = preparation.unit_features
        return once(self, ("moments", unit), lambda: gather(self._reader, groups, unit))

    def _phrases(self, subject: str) -> Phrases:
        def made() -> Phrases:
            vectors, group = attribute_phrases(self._reader.data, subject)
            return Phrases(*jax.device_put((vectors.astype(self._reader.dtype), group)))

        return once(self, ("phrases", subject), made)

    def _source(self) -> BatchSource:
        reader = self._reader
        rows, labels = jax.device_put((np.arange(len(reader.data)), reader.data.labels))
        if len(reader.data) * reader.width * reader.dtype.itemsize > _DEVICE_BYTES:
            return BatchSource(labels=labels, order=rows, fetch=reader)
        return BatchSource(labels=labels, order=rows, table=jax.device_put(reader(rows)))
