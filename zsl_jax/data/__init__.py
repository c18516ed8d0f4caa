"""Datasets and their files. NumPy only: nothing here touches JAX."""

from zsl_jax.data.classes import ClassTable, read_classes
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.layouts import load, save
from zsl_jax.data.npy import read_features

__all__ = ["ClassTable", "Dataset", "load", "read_classes", "read_features", "save"]
