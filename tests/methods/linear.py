"""A fitted method whose scores are known by heart."""

import numpy as np

from zsl_jax import Fitted, Method
from zsl_jax.core.preprocessing import Preprocessing, Scaling


class Dot(Method):
    def compare(self, samples, candidates):
        return samples @ candidates.T


def linear(width):
    """Scores features @ signatures.T."""
    zeros = np.zeros(width, "f")
    same = Scaling(shift=zeros, scale=zeros + 1)
    preprocessing = Preprocessing(features=same, attributes=same, typical=zeros)
    params = {"projection": np.eye(width, dtype="f")}
    return Fitted(method=Dot(), params=params, preprocessing=preprocessing)
