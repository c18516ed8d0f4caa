"""What many methods have in common."""

import dataclasses
from typing import ClassVar, Literal

from jax import Array

from zsl_jax.core.method import Method, Upgrade
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.struct import static


class DotProduct(Method):
    """Scores by the dot product of the two embeddings."""

    def compare(self, samples: Array, candidates: Array) -> Array:
        return samples @ candidates.T


class ChosenScaling(Method):
    """Prepares its inputs as `asks` says, but for the features, whose scaling is a setting."""

    asks: ClassVar[Preparation] = Preparation()
    upgrades = (Upgrade({"feature_scaling": "centred"}),)

    feature_scaling: Literal["unit", "centred", "standardised"] = static(default="centred")

    @property
    def preparation(self) -> Preparation:
        return dataclasses.replace(self.asks, features=self.feature_scaling)
