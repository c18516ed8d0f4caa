from .auditing import audit as audit, format_audit as format_audit
from .dataset import Dataset as Dataset
from .glyphs.example import example_photos as example_photos
from .layouts import load as load, save as save
from .photos.album_data import embed as embed
from .photos.embedding import Embedded as Embedded, embed_files as embed_files
from .photos.images import find_photos as find_photos
from .photos.joint import joined as joined
from .tables.classes import ClassTable as ClassTable, read_classes as read_classes
