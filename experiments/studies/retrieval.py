"""What the retrieval launchers share: tuning under a supervision, and hit rates on a gallery."""

import dataclasses
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.harness import tuning
from experiments.harness.plots.retrieval import DIRECTIONS
from experiments.harness.tables import Table
from experiments.studies.own_latents import OwnLatents
from zsl_jax import (
    Dataset,
    Fitted,
    Folds,
    Info,
    InputError,
    Method,
    Params,
    Problem,
    Retrieval,
    Sweep,
    supervise,
)
from zsl_jax.compiling import jit
from zsl_jax.methods.liad.liad import LIAD
from zsl_jax.retrieval import HitRates, dominant_attributes, hit_rates
from zsl_jax.retrieval.hits import RANKS
from zsl_jax.tuning.supervision import Supervision, require_sample_attributes


def load_data(config: ConfigDict) -> Dataset:
    """The dataset, once the config is known to suit retrieval."""
    options = config.retrieval
    if options.validation not in ("classes", "paper"):
        raise InputError(
            f"retrieval.validation must be classes or paper, not {options.validation!r}."
        )
    if not all(isinstance(n, int) and n > 0 for n in (options.max_attributes, *options.shorter)):
        raise InputError(
            "retrieval.max_attributes and retrieval.shorter take positive whole numbers."
        )
    data = tuning.load_data(config)
    require_sample_attributes(data)
    return data


@dataclasses.dataclass(frozen=True)
class Setup:
    """A dataset under one supervision."""

    config: ConfigDict
    data: Dataset
    supervision: Supervision
    folds: Folds

    @classmethod
    def of(cls, config: ConfigDict, data: Dataset, level: Any, **options: Any) -> "Setup":
        words = config.retrieval
        known = supervise(data, level, words.vectors, phrases=words.phrases, **options)
        folds = tuning.make_folds(config, known.data, sample_attributes=level == "instance")
        return cls(config, data, known, folds)

    def suiting(self, method: Method) -> "Setup":
        """From words, a method that encodes the attributes' names gets them without any values."""
        if self.supervision.level != "words" or method.preparation.phrases is None:
            return self
        training = self.data.training_set()
        blank = training.replace(
            attributes=np.ones_like(training.attributes), sample_attributes=None
        )
        folds = tuning.make_folds(self.config, blank)
        return Setup(self.config, self.data, Supervision("words", blank), folds)

    def tune(self, name: str, method: Method, workdir: Path) -> Sweep:
        """Cross-validates over the seen classes, and refits the winner."""
        options, grid = self.config.retrieval, tuning.grid_of(self.config, name)
        as_printed = options.validation == "paper" and isinstance(method, LIAD)
        kind = OwnLatents if as_printed else Retrieval
        task = kind(self.supervision.level, max_attributes=options.max_attributes)
        return tuning.tune(name, method, grid, self.folds, self.config, workdir, task)

    def fit(self, method: Method) -> tuple[Fitted, Info]:
        """Fits given settings on the whole training set."""
        problem = self.folds.problem(method.preparation)
        params, info = _fit(method, jax.random.key(self.config.seed), problem)
        fitted = Fitted(method=method, params=params, preprocessing=problem.preprocessing)
        return fitted.unrotated(), info

    def fit_by(self, solver: str, liad: Method) -> tuple[Fitted, Info]:
        """Fits a tuned LIAD with only the latent attributes that it keeps, as Algorithm 1 does."""
        settings = liad.settings()
        size = math.ceil(settings["kept_share"] * settings["latent_size"])
        return self.fit(liad.replace(solver=solver, latent_size=size, kept_share=1.0))

    def descriptions(self, attributes: int | None = None) -> np.ndarray:
        """[samples, k] flags of every sample's dominant attributes."""
        count = attributes or self.config.retrieval.max_attributes
        return dominant_attributes(require_sample_attributes(self.data), count, self.config.seed)

    def gallery(self, seen_classes: int = 0) -> np.ndarray:
        """The unseen test samples, and those of some seen classes, as rows of the data.

        Seen classes bring their test samples, or their training samples if they have none.
        """
        data = self.data
        unseen = np.isin(data.labels, np.flatnonzero(~data.seen))
        order = np.random.default_rng(self.config.seed).permutation(np.flatnonzero(data.seen))
        of_seen = np.isin(data.labels, order)
        usable = ~data.train if (of_seen & ~data.train).any() else data.train
        return np.flatnonzero(unseen | (usable & np.isin(data.labels, order[:seen_classes])))

    def evaluate(
        self, fitted: Fitted, attributes: int | None = None, seen_classes: int = 0
    ) -> HitRates:
        """The unseen test samples' hit rates."""
        rows = self.gallery(seen_classes)
        described = self.supervision.describe(self.descriptions(attributes)[rows], self.folds.dtype)
        labels = self.data.labels[rows]
        features = self.data.features[rows]
        return hit_rates(fitted, features, described, labels, rows=~self.data.seen[labels])


@jit
def _fit(method: Method, key: jax.Array, problem: Problem) -> tuple[Params, Info]:
    return method.fit(key, problem)


def hit_table(records: Mapping[str, Mapping[str, Any]]) -> Table:
    """A row a method, one for LIAD's Cayley steps where they were tried, and one for chance."""
    shown = {}
    for name, record in records.items():
        shown[name] = record
        if "cayley" in record:
            shown[f"{name}, cayley"] = record["cayley"]
    shown["chance"] = dict.fromkeys(DIRECTIONS, record["chance"])
    rows = [
        (name, *(rates[way][rank] for way in DIRECTIONS for rank in RANKS))
        for name, rates in shown.items()
    ]
    headings = [f"{way.upper()} {rank}" for way in DIRECTIONS for rank in RANKS]
    return Table(
        {"method": ""} | dict.fromkeys(headings, ".2%"), rows, dict.fromkeys(headings, max)
    )
