"""Datasets and their files. NumPy only: nothing here touches JAX."""

from zsl_jax.data.auditing import audit, format_audit
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.glyphs.example import example_photos
from zsl_jax.data.layouts import load, save
from zsl_jax.data.photos.embedding import Embedded, embed, embed_files
from zsl_jax.data.photos.images import find_photos
from zsl_jax.data.tables.classes import ClassTable, read_classes

__all__ = [
    "ClassTable",
    "Dataset",
    "Embedded",
    "audit",
    "embed",
    "embed_files",
    "example_photos",
    "find_photos",
    "format_audit",
    "load",
    "read_classes",
    "save",
]
