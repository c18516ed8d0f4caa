"""Datasets and their files. NumPy only: nothing here touches JAX."""
