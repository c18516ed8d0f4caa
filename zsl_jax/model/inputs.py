"""Whatever a model is applied to, as features of the model's own backbone."""

import collections
import dataclasses
import functools
import itertools
import os
import threading
import warnings
from collections.abc import Iterator, Sequence, Set
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.data import frames
from zsl_jax.data.arrays import is_frame, is_series
from zsl_jax.data.benchmarks import releases
from zsl_jax.data.checks import as_matrix, check_features
from zsl_jax.data.dataset import UNLABELLED, Dataset
from zsl_jax.data.layouts import holds_data, load
from zsl_jax.data.names import NOT_FOUND, class_positions, folded, positions, some
from zsl_jax.data.npy import read_features
from zsl_jax.data.photos.album import photo_root
from zsl_jax.data.photos.backbone import Backbone
from zsl_jax.data.photos.embedding import embed_files, embed_in_memory, load_backbones
from zsl_jax.data.photos.identity import backbones_differ, reads_photos
from zsl_jax.data.photos.images import find_photos, is_in_memory
from zsl_jax.data.rows import Matrix, Rows
from zsl_jax.data.tables import layout as tables
from zsl_jax.data.tables.cells import SUFFIXES
from zsl_jax.data.tables.layout import read_loose
from zsl_jax.data.tables.orientation import CLASS
from zsl_jax.data.tables.record import RECORD, read_record
from zsl_jax.errors import InputError, ZslWarning, suggestion
from zsl_jax.files import PathLike, expanded
from zsl_jax.retrieval.index import is_index

# Also a DataFrame, a tensor, a photo in memory, or any iterable of photos or of their paths.
Source = Dataset | PathLike | ArrayLike | Any

_LOADING = threading.Lock()
_latest_backbones = functools.lru_cache(maxsize=1)(load_backbones)


@dataclasses.dataclass(frozen=True)
class Samples:
    """A row a sample. `classes` are the true ones' names, "" where a sample has none.

    `measured` are the features in their own units, once `features` are scaled. `index` is that of
    a DataFrame.
    """

    features: Matrix
    ids: Sequence[str]
    classes: Sequence[str] | None = None
    pictures: Any = None
    data: Dataset | None = None
    measured: Matrix | None = None
    index: Any = None


class Album(NamedTuple):
    """Photos, and the folder from which their ids start."""

    files: list[Path]
    root: Path | None

    def id_of(self, file: Path) -> str:
        return (file.relative_to(self.root) if self.root else file).as_posix()


@dataclasses.dataclass(frozen=True)
class Reader:
    """Reads samples for a model of this backbone and width.

    Attributes:
        feature_names: by which named features are joined.
        class_names: the spellings that samples' classes are brought to.
        trained: whose samples count as training samples, where nothing else says which do.
    """

    backbone: str | None
    width: int
    feature_names: tuple[str, ...] | None = None
    class_names: tuple[str, ...] = ()
    trained: frozenset[str] = frozenset()
    scaling: FeatureScaling = dataclasses.field(default_factory=FeatureScaling)

    def __call__(self, source: Any, *, training: bool) -> Samples:
        """`training` says whether a dataset's training samples are wanted too."""
        found = self._unscaled(listed(source), training)
        scaled = self.scaling(found.features)
        return dataclasses.replace(found, features=scaled, measured=found.features)

    def album(self, source: Any) -> Album | None:
        """The photos that a source names, if it is one of photos."""
        if not isinstance(source, str | os.PathLike):
            is_list = isinstance(source, Sequence) and len(source) > 0
            names_files = is_list and all(isinstance(each, str | os.PathLike) for each in source)
            return Album([expanded(file) for file in source], None) if names_files else None
        path = expanded(source)
        if source == "glyphs" or (path.is_dir() and holds_data(path)):
            return None
        if is_index(path):
            raise InputError(f"{source}: is an index, which only `search` takes.")
        if path.is_dir():
            folder = photo_root(path) if tables.find_table(path, "classes") else path
            if not (files := find_photos(folder)):
                raise InputError(f"{source}: holds neither photos nor data of a known layout.")
            return Album(files, folder)
        if not path.exists():
            near = suggestion(path.name, (other.name for other in path.parent.glob("*")))
            raise InputError(f"{source}: there is no such file or folder.{near}")
        return None if path.suffix.lower() in (*SUFFIXES, ".npy") else Album([path], path.parent)

    def photos(self, album: Album, progress: bool = True) -> Samples:
        """The readable ones, with features not yet scaled."""
        self._check_reads_photos(str(album.files[0]))
        embedded = embed_files(album.files, self.networks, progress=progress)
        ids = [album.id_of(file) for file in embedded.files]
        return Samples(embedded.features, ids, pictures=embedded.files)

    def _unscaled(self, source: Any, training: bool) -> Samples:
        if isinstance(source, Dataset):
            return self._dataset(source, training, "The data")
        if album := self.album(source):
            return self.photos(album)
        if isinstance(source, str | os.PathLike):
            return self._path(source, training)
        if is_frame(source):
            return self._frame(source)
        if is_in_memory(source):
            return self._in_memory([source])
        if isinstance(source, Sequence) and any(map(is_in_memory, source)):
            return self._in_memory(source)
        features = as_matrix("features", source, promote=True)
        self._check(features, self.backbone, "The array")
        check_features(features)
        return _numbered(features)

    def _in_memory(self, photos: Sequence[Any]) -> Samples:
        self._check_reads_photos("The photo")
        photos = [_contents(photo) for photo in photos]
        features = embed_in_memory(photos, self.networks)
        return dataclasses.replace(_numbered(features), pictures=photos)

    def _frame(self, frame: Any) -> Samples:
        """As a table of samples is read: by the features' names, with any id and class."""
        names, classes = frames.names_in(frame.columns), None
        spare = {folded(n): at for at, n in enumerate(names) if n not in (self.feature_names or ())}
        if "id" in spare:
            frame = frame.set_axis(frame.iloc[:, spare["id"]])
        if found := [spare[name] for name in CLASS if name in spare]:
            classes = self._spelled(frames.names_in(frame.iloc[:, found[0]]))
        if self.feature_names is None or _are_mere_numbers(frame.columns, self.feature_names):
            frame = frame.iloc[:, [n not in ("id", *CLASS) for n in map(folded, names)]]
        else:
            frame = frame.iloc[:, self._columns(names, "The DataFrame")]
        features, ids = as_matrix("features", frame), frames.ids_in(frame)
        self._check(features, self.backbone, "The DataFrame")
        check_features(features, ids)
        return Samples(features, ids or _numbered(features).ids, classes, index=frame.index)

    def _path(self, source: PathLike, training: bool) -> Samples:
        path = expanded(source)
        if path.is_dir() and tables.lacks_classes(path) and not releases.find_reader(path):
            return self._loose(tables.require_table(path, "samples"), path, training)
        if source == "glyphs" or path.is_dir():
            return self._dataset(load(source), training, f"{source}:")
        if path.suffix.lower() in SUFFIXES:
            return self._loose(path, None, training=True)
        features, record = read_features(path), path.with_name(RECORD)
        backbone = read_record(record).backbone if path.name == tables.FEATURES else None
        self._check(features, backbone, f"{source}:")
        return _numbered(features)

    def _dataset(self, data: Dataset, training: bool, subject: str) -> Samples:
        features = self._joined(data.features, data.feature_names, subject)
        if features is not data.features:
            data = data.replace(features=features, feature_names=self.feature_names)
        self._check(data.features, data.backbone, subject)
        if (names := self._spelled(data.class_names)) != data.class_names:
            data = data.replace(class_names=names)
        if not training:
            _check_tested(data.train, subject)
        data = data if training else data.select(~data.train)
        classes = ["" if row == UNLABELLED else data.class_names[row] for row in data.labels]
        return Samples(data.features, data.ids, classes, data.pictures, data)

    def _loose(self, table: Path, folder: Path | None, training: bool) -> Samples:
        """Samples that come without a class table."""
        loose, subject = read_loose(table, folder, self.feature_names), f"{folder or table}:"
        features = self._joined(loose.features, loose.feature_names, subject)
        self._check(features, loose.backbone, subject)
        check_features(features, loose.ids)
        classes = self._spelled(loose.classes)
        train = (
            np.array([name in self.trained for name in classes])
            if loose.train is None
            else loose.train
        )
        if not training:
            _check_tested(train, subject)
        rows = np.flatnonzero(~train | training)
        pictures = None if loose.pictures is None else loose.pictures[rows]
        ids = [loose.ids[row] for row in rows]
        return Samples(Rows(features, rows), ids, [classes[row] for row in rows], pictures)

    def _joined(self, features: Matrix, names: Sequence[str] | None, subject: str) -> Matrix:
        """Features that have names, in the order of the model's."""
        if names is None or self.feature_names in (None, names):
            return features
        return np.asarray(features)[:, self._columns(names, subject)]

    def _columns(self, names: Sequence[str], subject: str) -> np.ndarray:
        assert self.feature_names is not None
        columns = positions(self.feature_names, names)
        if missing := list(itertools.compress(self.feature_names, columns == NOT_FOUND)):
            raise InputError(f"{subject} lacks the model's features {some(missing)}.")
        counts = collections.Counter(names)
        if twice := [name for name in self.feature_names if counts[name] > 1]:
            raise InputError(f"{subject} has the features {some(twice)} more than once.")
        return columns

    def _spelled(self, names: Sequence[str]) -> tuple[str, ...]:
        """Classes as the model spells them, where case and spacing alone do not explain it."""
        rows = class_positions(names, self.class_names)
        differ = (rows != NOT_FOUND) & (positions(names, self.class_names) == NOT_FOUND)
        return tuple(
            self.class_names[row] if respell else name
            for name, row, respell in zip(names, rows, differ, strict=True)
        )

    @property
    def networks(self) -> list[Backbone]:
        """Loaded when they are first needed, and shared with the model's later copies."""
        with _LOADING:
            return self._networks

    @functools.cached_property
    def _networks(self) -> list[Backbone]:
        assert self.backbone is not None
        return list(_latest_backbones(self.backbone))

    def _check_reads_photos(self, subject: str) -> None:
        if not reads_photos(self.backbone):
            raise InputError(
                f"{subject}: the model cannot read photos, because `zsl-jax embed` did not make "
                "its features. Give features made in the same way, as a .npy file or a data folder."
            )

    def _check(self, features: Matrix, backbone: str | None, subject: str) -> None:
        mend = "Make the features as the model's were made, or fit a model on these."
        if backbone and self.backbone and backbones_differ(backbone, self.backbone):
            raise InputError(
                f"{subject} has features of the backbone {backbone!r}, but the model's is "
                f"{self.backbone!r}. {mend}"
            )
        if features.shape[1] != self.width or not len(features):
            raise InputError(
                f"{subject} has {len(features)} rows of {features.shape[1]} features, but the "
                f"model needs rows of {self.width}. {mend}"
            )
        if bool(backbone) != bool(self.backbone):
            warnings.warn(
                f"{subject} cannot be checked to have the model's backbone: only one of the two "
                f"records it ({backbone or self.backbone!r}).",
                ZslWarning,
                stacklevel=6,
            )


def listed(source: Any) -> Any:
    """An iterator, a set or a column of photos as a list, and a Series of numbers as a row."""
    if is_series(source) and not (len(source) and _is_photo(source.iloc[0])):
        return source.to_frame().T.infer_objects()
    is_vector = is_series(source) or (isinstance(source, np.ndarray) and source.ndim == 1)
    if is_vector and len(source) and _is_photo(next(iter(source))):
        return list(source)
    if isinstance(source, Iterator | Set) and not is_in_memory(source):
        if not (items := list(source)):
            raise InputError("There are no samples: the iterator or the set is empty.")
        return items
    return source


def _is_photo(item: Any) -> bool:
    return is_in_memory(item) or (isinstance(item, str | os.PathLike) and Path(item).is_file())


def _contents(photo: Any) -> Any:
    """An open file may be closed, or read only once."""
    if not hasattr(photo, "read"):
        return photo
    if getattr(photo, "seekable", bool)():
        photo.seek(0)
    return photo.read()


def _are_mere_numbers(columns: Any, wanted: Sequence[str]) -> bool:
    return frames.counts_up(columns) and set(wanted) != set(frames.names_in(columns))


def _check_tested(train: np.ndarray, subject: str) -> None:
    if train.all():
        raise InputError(f"{subject} has no test samples. Add some, or give photos or a .npy file.")


def _numbered(features: Matrix) -> Samples:
    return Samples(features, [str(row) for row in range(len(features))])
