"""Scoring a photo against its classes' texts, where a backbone puts both in one space."""

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Info, Method, Params, Stage
from zsl_jax.core.problem import Problem
from zsl_jax.core.scores import spread
from zsl_jax.core.wrappers.wrapper import Wrapper
from zsl_jax.linalg.basics import inner, unit_length
from zsl_jax.linalg.ridge import ridge_coder
from zsl_jax.struct import static

_RIDGE = 0.1
SHARPNESS = 100.0  # Near the temperature that CLIP and SigLIP learn.


class PhotoText(Wrapper):
    """Adds the cosine between photo and text to the scores of `inner`.

    Attributes:
        text_weight: the cosine's weight, when both scores vary equally among the seen classes.
        description_share: the descriptions' share of it, if there are names too.
        first_feature: where the features of the tower's backbone begin.
        sources: how many kinds of text there are.
    """

    name = "+photo_text"
    feature_params = ("text_projection",)
    stages = (
        Stage(
            scoring={
                "text_weight": (0.0, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0),
                "description_share": (0.0, 0.15, 0.3, 0.5, 1.0),
            }
        ),
    )

    text_weight: float = 1.0
    description_share: float = 0.0
    first_feature: int = static(default=0)
    sources: int = static(default=1)

    def refine(self, key: Array, problem: Problem, params: Params) -> tuple[Params, Info]:
        classes, scaling = problem.classes, problem.preprocessing.features
        text, has_text = self._texts(classes)
        has_text &= classes.valid[:, None, None]
        mean = jnp.sum(text, axis=0, where=has_text) / jnp.maximum(has_text.sum(axis=0), 1)
        centred = jnp.where(has_text, text - mean, 0)
        # Undoes the features' preparation, since the tower was trained on them as they were.
        chosen = jnp.eye(len(scaling.shift), text.shape[2], -self.first_feature, text.dtype)
        projection, basis = scaling.scale[:, None] * chosen, problem.preprocessing.basis
        coder = ridge_coder(classes.attributes, _RIDGE, problem.num_classes)
        params = params | {
            "text_projection": projection if basis is None else inner(basis, projection),
            "text_shift": scaling.shift @ chosen,
            "text_mean": mean,
            "text_guess": jnp.einsum("kc,cst->kst", coder, centred),
            "text_length": jnp.sum(jnp.linalg.norm(centred, axis=2), 0)
            / jnp.maximum(has_text.sum(axis=(0, 2)), 1),
        }
        means = problem.class_means
        own = self.inner.score(params, means, classes)
        cosines = self._cosines(params, means, classes)
        units = jax.vmap(spread, (0, None, None))(cosines, classes.valid, classes.valid)
        params["text_unit"] = spread(own, classes.valid, classes.valid) / units
        return params, Info.of(params)

    def score(self, params: Params, features: Array, candidates: Candidates) -> Array:
        cosines = self._cosines(params, features, candidates) * params["text_unit"][:, None, None]
        mixed = cosines[0] + self.description_share * (cosines[-1] - cosines[0])
        return self.inner.score(params, features, candidates) + self.text_weight * mixed

    def _texts(self, candidates: Candidates) -> tuple[Array, Array]:
        """[c, sources, t] vectors, and [c, sources, 1] which of them are there."""
        assert candidates.text is not None
        text = candidates.text.reshape(len(candidates.text), self.sources, -1)
        known = candidates.known[:, -candidates.text.shape[1] :].reshape(text.shape)
        return text, known[..., :1]

    def _cosines(self, params: Params, features: Array, candidates: Candidates) -> Array:
        """[sources, n, c]. A class that lacks a text gets the one that its signature suggests."""
        text, has_text = self._texts(candidates)
        guess = jnp.einsum("ck,kst->cst", candidates.attributes, params["text_guess"])
        guess = unit_length(guess) * params["text_length"][:, None]
        centred = jnp.where(has_text, text - params["text_mean"], guess)
        photos = unit_length(features @ params["text_projection"] + params["text_shift"])
        return jnp.einsum("nt,cst->snc", photos, centred)


class TextAlone(Method):
    """The cosine alone, for classes that have no training photos. Its signatures are their texts.

    Attributes:
        first_feature, width: where the text tower's features begin, and how many they are.
    """

    name = "+text_alone"
    feature_params = ()

    first_feature: int = static(default=0)
    width: int = static(default=1)

    def embed_samples(self, params: Params, features: Array) -> Array:
        return features[:, self.first_feature :][:, : self.width]

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        """A class's name, or if it has none its description, which says much less."""
        text = candidates.attributes.reshape(len(candidates.valid), -1, self.width)
        return jnp.where(candidates.known[:, :1], text[:, 0], text[:, -1])

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        return {"confidence": jax.nn.softmax(SHARPNESS * scores, axis=1).max(axis=1)}
