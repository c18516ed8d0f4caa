"""Figures. They need no display, change no matplotlib setting, and show themselves in notebooks."""

from zsl_jax.plots.heat_map import plot_sweep
from zsl_jax.plots.pictures import plot_pictures
from zsl_jax.plots.reliability import plot_reliability
from zsl_jax.plots.risk_coverage import plot_risk_coverage

__all__ = ["plot_pictures", "plot_reliability", "plot_risk_coverage", "plot_sweep"]
