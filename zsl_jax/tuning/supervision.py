"""What a retriever's training and tuning may know."""

import dataclasses
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from zsl_jax.core.candidates import Candidates
from zsl_jax.data.dataset import Dataset
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike
from zsl_jax.retrieval.descriptions import on_scale
from zsl_jax.words.augmented import AugmentedAttributes, augment
from zsl_jax.words.vectors import NGRAMS

Level = Literal["words", "class", "instance"]


@dataclasses.dataclass(frozen=True)
class Supervision:
    """A training set stripped of all that its level may not know. `supervise` makes one.

    Attributes:
        level: `words` knows only the names of the seen classes and of the attributes; `class`
            adds the classes' attribute values, and `instance` each training sample's.
        data: what to give `Folds`. Under `words` its attributes are the augmented ones.
        encoder: of the augmented attributes under `words`, and otherwise None.
    """

    level: Level
    data: Dataset
    encoder: AugmentedAttributes | None = None

    def describe(self, present: ArrayLike, dtype: DTypeLike = np.float32) -> Candidates:
        """Turns descriptions into candidates for a model that was trained on `data`.

        Args:
            present: [n, k] flags of the original dataset's attributes.
            dtype: of the candidates' values.

        Returns:
            n raw candidates.
        """
        if self.encoder is not None:
            return Candidates.of(self.encoder.encode_descriptions(present), dtype=dtype)
        own = self.data.sample_attributes
        scale = self.data.attributes if own is None else own
        return Candidates.of(on_scale(np.asarray(present), scale), dtype=dtype)


def check_level(level: str) -> None:
    """Refuses what is no level of supervision."""
    if level not in get_args(Level):
        raise InputError(f"The supervision must be words, class or instance, not {level!r}.")


def supervise(
    data: Dataset,
    level: Level,
    vectors: PathLike = NGRAMS,
    *,
    phrases: bool = False,
    class_concepts: bool = True,
) -> Supervision:
    """Removes from the training set all that a level of supervision may not know.

    Args:
        data: the dataset.
        level: `words` keeps only the names of the seen classes and of the attributes; `class`
            keeps the classes' attribute values, and `instance` each training sample's too.
        vectors: under `words`, a source for `zsl_jax.words.word_vectors`.
        phrases: under `words`, whether a name is one point, the mean of its words.
        class_concepts: under `words`, whether the seen classes' names are concepts, beside the
            attributes' names.

    Returns:
        The `data` to give to `Folds`, and a way to `describe` queries for the resulting model.
    """
    check_level(level)
    if level == "instance":
        require_sample_attributes(data)
        return Supervision(level, data.training_set())
    training = data.training_set().replace(sample_attributes=None)
    if level == "class":
        return Supervision(level, training)
    concepts = training.class_names if class_concepts else ()
    encoder = augment(data.attribute_names, concepts, vectors, phrases=phrases)
    signatures = encoder.encode_names(training.class_names)
    if np.allclose(signatures, signatures[0]):
        raise InputError(
            f"{vectors}: its words do not tell the seen classes' names apart. Name the classes in "
            "words, use other vectors, or train with supervision=class."
        )
    return Supervision(
        level, training.replace(attributes=signatures, attribute_names=None), encoder
    )


def require_sample_attributes(data: Dataset) -> np.ndarray:
    """The samples' own attributes, which their descriptions are drawn from."""
    if data.sample_attributes is None:
        raise InputError(
            "The data has no per-sample attributes, from which retrieval draws its descriptions. "
            "Add sample_attributes.csv (id, then a column an attribute) to the tables layout."
        )
    return data.sample_attributes
