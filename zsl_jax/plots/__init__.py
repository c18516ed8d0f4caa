"""Figures. They need no display, change no matplotlib setting, and show themselves in notebooks."""

from zsl_jax.plots.figures import plot_pictures, plot_reliability, plot_risk_coverage, plot_sweep

__all__ = ["plot_pictures", "plot_reliability", "plot_risk_coverage", "plot_sweep"]
