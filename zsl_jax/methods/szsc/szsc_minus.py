"""The selective paper's ablation: SZSC without its third criterion."""

from typing import ClassVar

from zsl_jax.core.method import Stage
from zsl_jax.methods.szsc.lad import LAD
from zsl_jax.methods.szsc.residual import CONFIDENCE_STAGE, MIXES, RESIDUAL_GRID, Residual


class SZSCMinus(Residual):
    """Residual attributes that only reconstruct the features and tell the classes apart."""

    name: ClassVar[str] = "szsc_minus"
    stages: ClassVar[tuple[Stage, ...]] = (Stage(RESIDUAL_GRID, MIXES, "aurcc"), CONFIDENCE_STAGE)

    inner: LAD = LAD()
