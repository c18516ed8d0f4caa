"""What `Method.fit` is given: one training set, prepared."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.preprocessing import Preprocessing
from zsl_jax.linalg.basics import inner, power_where, unit_length
from zsl_jax.struct import Struct, static


class AttributeMoments(NamedTuple):
    """Moments of the samples' attributes D with the features X and the one-hot labels H.

    Attributes:
        cross: [d, k] XᵀD.
        gram: [k, k] DᵀD.
        sums: [classes, k] HᵀD.
    """

    cross: Array
    gram: Array
    sums: Array


class Batch(NamedTuple):
    """Prepared training samples.

    Attributes:
        features: [n, d] their features.
        labels: [n] their classes.
        attributes: [n, k] each sample's own, or else its class's.
    """

    features: Array
    labels: Array
    attributes: Array


class Phrases(NamedTuple):
    """The attributes as the backbone's text tower encodes them."""

    vectors: Array  # [k, d] among the raw features
    group: Array  # [k] equal for attributes that are alternatives, such as a part's colours


class BatchSource(Struct):
    """Raw rows [features, per-sample attributes], on the device or fetched from the host."""

    labels: Array  # [n]
    order: Array  # [n] row numbers, those of this training set first
    table: Array | None = None
    fetch: Callable[[np.ndarray], np.ndarray] | None = static(default=None)


class Problem(Struct):
    """A training set in prepared coordinates. Samples are rows.

    All folds have the same shapes. A held-out class stays as a row with no samples, a zero
    signature and `classes.valid` false.

    Attributes:
        preprocessing: maps raw samples and candidates to these coordinates.
        classes: the training classes.
        counts: [classes] numbers of samples, by their weights if the folds are balanced.
        class_sums: HᵀX, [classes, d].
        gram: XᵀX, [d, d]; its diagonal [d] if the method reads the spectrum.
        energy: ‖X‖², of the whole spectrum even if that is truncated.
        per_sample: the moments of per-sample attributes, if training uses them.
        samples: the source of `batch`, if the method reads samples.
        class_squares: [classes, d] each class's sums of squares about the mean of all samples;
            zero for a constant feature, and None if the method reads the spectrum.
        phrases: if the method's preparation asks for them.
    """

    preprocessing: Preprocessing
    classes: Candidates
    counts: Array
    class_sums: Array
    gram: Array
    energy: Array
    per_sample: AttributeMoments | None = None
    samples: BatchSource | None = None
    class_squares: Array | None = None
    phrases: Phrases | None = None

    @property
    def num_samples(self) -> Array:
        return self.counts.sum()

    @property
    def num_classes(self) -> Array:
        """The number of classes that are not held out."""
        return self.classes.valid.sum(dtype=self.counts.dtype)

    @property
    def class_means(self) -> Array:
        """[classes, d]; zero for a held-out class."""
        return self.class_sums / jnp.where(self.counts > 0, self.counts, 1)[:, None]

    @property
    def mean_eigenvalue(self) -> Array:
        """Of XᵀX: the unit of a scale-free ridge."""
        return self.energy / len(self.preprocessing.features.shift)

    @property
    def inverse_deviations(self) -> Array:
        """[d], and zero for a constant feature. It needs `class_squares`.

        Even `standardised` leaves a feature unscaled if others are in far larger units.
        """
        assert self.class_squares is not None
        variances = self.class_squares.sum(axis=0) / self.num_samples
        return power_where(variances > 0, variances, -0.5)

    @property
    def attribute_moments(self) -> AttributeMoments:
        """Of the samples' own attributes, or else of their classes' signatures."""
        if self.per_sample is not None:
            return self.per_sample
        signatures = self.classes.attributes
        sums = signatures * self.counts[:, None]
        return AttributeMoments(inner(self.class_sums, signatures), inner(signatures, sums), sums)

    def random_directions(self, key: Array, count: int) -> Array:
        """Random directions among the features, which are the same whatever the basis.

        Args:
            key: a JAX random key.
            count: how many to draw.

        Returns:
            [d, count] unit columns.
        """
        shift, basis = self.preprocessing.features.shift, self.preprocessing.basis
        directions = unit_length(jax.random.normal(key, (len(shift), count), shift.dtype), axis=0)
        return directions if basis is None else inner(basis, directions)

    def batch(self, key: Array, size: int) -> Batch:
        """Draws training samples with replacement. It needs `Preparation(reads="samples")`.

        Args:
            key: a JAX random key, which alone decides the draw.
            size: how many samples to draw.

        Returns:
            Their prepared [size, d] features, [size] labels and [size, k] attributes.
        """
        return self.take(jax.random.randint(key, (size,), 0, self.num_samples.astype("int32")))

    def take(self, places: Array) -> Batch:
        """The training samples at these places, which run from 0 to `num_samples` − 1."""
        if self.samples is None:
            raise TypeError("Batches need Preparation(reads='samples').")
        samples, width = self.samples, self.class_sums.shape[1]
        rows = samples.order[places]
        if samples.table is not None:
            raw = samples.table[rows]
        else:
            assert samples.fetch is not None
            extra = 0 if self.per_sample is None else len(self.per_sample.gram)
            shape = jax.ShapeDtypeStruct((len(rows), width + extra), self.counts.dtype)
            raw = jax.pure_callback(samples.fetch, shape, rows, vmap_method="sequential")
        labels = samples.labels[rows]
        attributes = (
            self.classes.attributes[labels]
            if self.per_sample is None
            else self.preprocessing.attributes(raw[:, width:])
        )
        return Batch(self.preprocessing.samples(raw[:, :width]), labels, attributes)
