"""Augmented attributes (Eq. 1-6 of the retrieval paper): names described by their words alone."""

import dataclasses
import functools
import os
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import scipy
from numpy.typing import ArrayLike

from zsl_jax.data.names import some
from zsl_jax.data.rows import unit_rows
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.files import PathLike
from zsl_jax.words.tokens import tokenise
from zsl_jax.words.vectors import NGRAMS, word_vectors


@dataclasses.dataclass(frozen=True, eq=False)
class AugmentedAttributes:
    """Encodes a name or a set of attributes by its affinity Ψ to each of S concepts.

    `augment` makes one. Its fields are strings, a flag and one array, so `dataclasses.asdict`
    stores it and the constructor restores it. The concepts are the attribute names, then the class
    names, less any without a known word.

    Attributes:
        attribute_names: [k] as given to `augment`.
        class_names: the seen classes' names, as given to `augment`.
        source: where the word vectors come from.
        aliases: as for `tokenise`.
        phrases: whether a name is one point, the mean of its words, in place of a bag of words.
            The paper's pooled form cannot tell "red wing, black head" from "black wing, red head".
        words: the known words.
        vectors: [words, width] their vectors.
        unknown: the words that the source lacks.
    """

    attribute_names: Sequence[str]
    class_names: Sequence[str]
    source: str
    aliases: Mapping[str, str]
    phrases: bool
    words: Sequence[str]
    vectors: np.ndarray
    unknown: Sequence[str]

    def encode_names(self, names: Sequence[str]) -> np.ndarray:
        """Encodes class or attribute names (Eq. 6).

        Args:
            names: [n] any names. New words are looked up in the source.

        Returns:
            [n, S] affinities to the concepts, which are zero for a name without a known word.
        """
        points = map(self.including(names)._points, names)
        return self._embed(list(points)) @ self._concept_embeddings.T

    def encode_descriptions(self, present: ArrayLike) -> np.ndarray:
        """Encodes sets of attributes.

        Args:
            present: [n, k] flags or non-negative weights. An unknown value (NaN) is left out.

        Returns:
            [n, S] affinities to the concepts, which are zero for an empty set.
        """
        weights = np.asarray(present, np.float64)
        if weights.ndim != 2 or weights.shape[1] != len(self.attribute_names):
            raise InputError(
                f"Descriptions need a column for each of the {len(self.attribute_names)} "
                f"attributes, but have shape {weights.shape}."
            )
        if (weights < 0).any() or np.isinf(weights).any():
            raise InputError(
                "Augmented attributes cannot express negation: a description must hold flags or "
                "finite, non-negative weights."
            )
        encoded, sizes = self._attributes
        weights = np.nan_to_num(weights) * sizes
        totals = weights.sum(axis=1, keepdims=True)
        return weights @ encoded / np.where(totals > 0, totals, 1)

    def including(self, names: Sequence[str]) -> "AugmentedAttributes":
        """Adds the words of more names. Only new words make it read the source.

        Args:
            names: any class or attribute names.

        Returns:
            An encoder with the same concepts, which encodes these names without the source.
        """
        wanted = {word for name in names for word in tokenise(name, self.aliases)}
        new = sorted(wanted - {*self.words, *self.unknown})
        if not new:
            return self
        found = {word: row for word, row in word_vectors(self.source, new).items() if row.any()}
        if missing := [word for word in new if word not in found]:
            warnings.warn(
                f"{self.source} has no vector for: {some(missing, 20)}. These words are left out. "
                "Rename them, or give `augment` aliases for them.",
                ZslWarning,
                stacklevel=3,
            )
        rows = [*self.vectors, *found.values()]
        if len({len(row) for row in rows}) > 1:
            raise InputError(f"{self.source}: its vectors have changed in width. Fit again.")
        return dataclasses.replace(
            self,
            words=(*self.words, *found),
            vectors=np.array(rows, np.float32) if rows else self.vectors,
            unknown=(*self.unknown, *missing),
        )

    def _points(self, name: str) -> np.ndarray:
        """A name's unit vectors: one for each known word, or one for the phrase."""
        rows = [self._rows[word] for word in tokenise(name, self.aliases) if word in self._rows]
        points = unit_rows(self.vectors[rows])
        return unit_rows(points.mean(axis=0, keepdims=True)) if self.phrases and rows else points

    def _embed(self, names: Sequence[np.ndarray]) -> np.ndarray:
        """Φ: the mean over a name's points of the log-odds φ of each concept (Eq. 3-5)."""
        concepts = self._concepts
        starts = np.cumsum([0, *map(len, concepts[:-1])])
        distinct, columns = np.unique(np.concatenate(concepts), axis=0, return_inverse=True)
        embeddings = np.zeros((len(names), len(concepts)))
        for embedding, points in zip(embeddings, names, strict=True):
            if len(points):
                distances = scipy.spatial.distance.cdist(points, distinct)[:, columns.ravel()]
                nearest = np.minimum.reduceat(distances, starts, axis=1).mean(axis=0)
                embedding[:] = (nearest.sum() - nearest) / (len(concepts) - 1) - nearest
        return embeddings

    @functools.cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @functools.cached_property
    def _concepts(self) -> list[np.ndarray]:
        names = (*self.attribute_names, *self.class_names)
        return [points for points in map(self._points, names) if len(points)]

    @functools.cached_property
    def _concept_embeddings(self) -> np.ndarray:
        return self._embed(self._concepts)

    @functools.cached_property
    def _attributes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each attribute's encoding and number of points. Ψ is linear in Φ, so sets are means."""
        sizes = np.array([len(self._points(name)) for name in self.attribute_names])
        return self.encode_names(self.attribute_names), sizes


def augment(
    attribute_names: Sequence[str],
    class_names: Sequence[str],
    vectors: PathLike = NGRAMS,
    *,
    phrases: bool = False,
    aliases: Mapping[str, str] | None = None,
) -> AugmentedAttributes:
    """Builds an encoder of augmented attributes from names alone, and warns of unknown words.

    Args:
        attribute_names: [k] the attributes' names.
        class_names: the seen classes' names.
        vectors: a source for `word_vectors`.
        phrases: whether a name is one point, the mean of its words, in place of a bag of words.
        aliases: as for `tokenise`.

    Returns:
        An encoder whose S concepts are all these names, less any without a known word.

    Examples:
        >>> encoder = augment(["red wing", "black head", "crest"], ["red kite", "gull"])
        >>> encoder.encode_names(["crested tern"]).shape
        (1, 5)
    """
    encoder = AugmentedAttributes(
        attribute_names=tuple(attribute_names),
        class_names=tuple(class_names),
        source=os.fspath(vectors),
        aliases=dict(aliases or {}),
        phrases=phrases,
        words=(),
        vectors=np.zeros((0, 0), np.float32),
        unknown=(),
    ).including([*attribute_names, *class_names])
    if len(encoder._concepts) < 2:
        raise InputError(
            f"{vectors}: fewer than two class or attribute names have a word that it knows. "
            "Use names made of words, aliases, or vectors of the names' language."
        )
    return encoder
