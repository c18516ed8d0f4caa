from zsl_jax.data.auditing import audit as audit, format_audit as format_audit
from zsl_jax.data.class_table import ClassTable as ClassTable
from zsl_jax.data.dataset import Dataset as Dataset
from zsl_jax.data.glyphs.example import example_photos as example_photos
from zsl_jax.data.joint import joined as joined
from zsl_jax.io.datasets import load as load, save as save
from zsl_jax.io.photos.album_data import embed as embed
from zsl_jax.io.photos.embedding import Embedded as Embedded, embed_files as embed_files
from zsl_jax.io.photos.images import find_photos as find_photos
from zsl_jax.io.tables.classes import read_classes as read_classes
