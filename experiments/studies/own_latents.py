"""The task behind `--config.retrieval.validation=paper`."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from zsl_jax import Retrieval
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Method, Params
from zsl_jax.core.preprocessing import Preprocessing, prepare
from zsl_jax.errors import InputError
from zsl_jax.linalg.basics import inner, unit_length
from zsl_jax.methods.liad.liad import LIAD
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.retrieval import Outputs, standings
from zsl_jax.tuning.supervision import require_sample_attributes


@dataclasses.dataclass(frozen=True)
class OwnLatents(Retrieval):
    """The retrieval paper's cross-validation, for LIAD.

    V is fitted on the whole training set and P₁ on the fold's. Each held-out image is then matched
    with its own row of V. That row was computed from the image, so the rates flatter. This task
    holds all training samples in memory.
    """

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"name": "own_latents"}

    def inputs(self, folds: Folds, fold: int, preprocessing: Preprocessing) -> Any:
        data, whole = folds.data, folds.problem(LIAD().preparation)
        features = np.asarray(data.features, folds.dtype)
        signatures = data.attributes[data.labels]
        if folds.sample_attributes:
            own = require_sample_attributes(data)
            signatures = np.where(np.isnan(own), signatures, own)
        described = Candidates.of(signatures, dtype=folds.dtype)
        everything = folds.once(
            "all prepared", lambda: prepare(whole.preprocessing, features, described)
        )
        trains = ~np.isin(data.labels, folds.held_out_classes(fold))
        prepared = preprocessing.samples(jnp.asarray(features))
        part = folds.problem(LIAD().preparation, fold), prepared, trains
        return jax.random.key(folds.seed), whole, everything, part, self.padded_rows(folds, fold)

    def outputs(self, method: Method, params: Params, inputs: Any) -> Outputs:
        if not isinstance(method, LIAD):
            raise InputError("The paper's cross-validation applies to LIAD only.")
        key, whole, (features, described), (part, seen_by_part, trains), (rows, real) = inputs
        maps, _ = method.fit(key, whole)
        semantic = described.attributes @ maps["attribute_projection"]
        # At the optimum, XP₁ + γAP₂ is V with its columns stretched.
        latent = unit_length(features @ maps["projection"] + method.attribute_weight * semantic, 0)
        spectrum = part.gram + method.feature_ridge * part.mean_eigenvalue
        projection = inner(seen_by_part, jnp.where(trains[:, None], latent, 0)) / spectrum[:, None]
        visual = seen_by_part[rows] @ projection
        return standings(method.compare(method.kept(visual), method.kept(latent[rows])), real)
