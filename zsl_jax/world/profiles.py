"""What the method `profiles` knows of a described fault, as a score for windows."""

from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zsl_jax.core.windows import departures, mean_features
from zsl_jax.struct import Struct

_SHARPNESS = 0.5  # Validation on held-out faults is flat round it.


class FaultProfiles(Struct):
    """Attributes tell which sensors a fault disturbs, and seldom how far or which way.

    Attributes:
        usual: [d] the training classes' mean departure of each sensor.
        own: [training classes, d] how each one's differ from that.
    """

    usual: Array
    own: Array

    @classmethod
    def of(cls, sums: np.ndarray, trained: np.ndarray, dtype: np.dtype) -> Self:
        """Takes each class's sum of windows at unit length. Only the `trained` rows are read."""
        means = departures(mean_features(sums[trained]))
        own = np.zeros((len(sums), means.shape[1]), dtype)
        own[trained] = means - means.mean(axis=0)
        return cls(usual=jax.device_put(means.mean(axis=0).astype(dtype)), own=jax.device_put(own))

    def scores(self, blends: Array, features: Array) -> Array:
        """[n, c] how evenly each window departs from each of these blends of classes."""
        windows = _SHARPNESS * (departures(features[:, :-1]) - self.usual)
        classes = _SHARPNESS * blends @ self.own
        # This is mean(w − c) − logsumexp(w − c), as one product and less what all classes share.
        ratios = jax.nn.softmax(windows, axis=1) @ jnp.exp(-classes).T
        return -classes.mean(axis=1) - jnp.log(ratios)
