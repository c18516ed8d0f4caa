"""Class folds, grids and sweeps."""
