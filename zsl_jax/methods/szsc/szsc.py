"""Selective zero-shot classification with augmented attributes (Song et al. 2018)."""

from typing import Literal

from zsl_jax.core.method import Stage
from zsl_jax.methods.szsc.lad import LAD
from zsl_jax.methods.szsc.residual import CONFIDENCE_STAGE, MIXES, RESIDUAL_GRID, Residual
from zsl_jax.struct import static

_THIRD = {"redundancy_weight": (0.1, 1.0, 10.0), "criterion": ("printed", "decorrelate")}


class SZSC(Residual):
    """Residual attributes R with the third criterion: they should not rediscover the defined ones.

    Attributes:
        redundancy_weight: η.
        criterion: `printed` follows Eq. 11-12, which pull R towards W·L. `decorrelate` penalises
            the part of R in the span of L, as Eq. 10 intends.
    """

    name = "szsc"
    stages = (
        Stage(RESIDUAL_GRID | _THIRD, MIXES, "aurcc"),
        CONFIDENCE_STAGE,
    )

    inner: LAD = LAD()
    redundancy_weight: float = 1.0
    criterion: Literal["printed", "decorrelate"] = static(default="decorrelate")

    def third_criterion(self) -> tuple[str | None, float]:
        return self.criterion, self.redundancy_weight


class SZSCMinus(Residual):
    """The paper's ablation: R only reconstructs the features and tells the classes apart."""

    name = "szsc_minus"
    stages = (Stage(RESIDUAL_GRID, MIXES, "aurcc"), CONFIDENCE_STAGE)

    inner: LAD = LAD()
