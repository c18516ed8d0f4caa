"""Whatever a model is applied to, as features of the model's own backbone."""

import collections
import dataclasses
import functools
import itertools
import os
import threading
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.data import frames
from zsl_jax.data.arrays import is_frame, is_numeric, is_series
from zsl_jax.data.backbones import backbones_differ, reads_photos
from zsl_jax.data.benchmarks import releases
from zsl_jax.data.checks import as_matrix, check_features
from zsl_jax.data.dataset import UNLABELLED, Dataset
from zsl_jax.data.folders import FEATURES, SUFFIXES, find_table, require_table
from zsl_jax.data.layouts import holds_data
from zsl_jax.data.names import NOT_FOUND, class_positions, folded, positions, some
from zsl_jax.data.npy import map_features
from zsl_jax.data.record import RECORD, read_record
from zsl_jax.data.rows import Matrix, batches
from zsl_jax.errors import InputError, suggestion, warn
from zsl_jax.files import PathLike, expanded, naming
from zsl_jax.io.datasets import load
from zsl_jax.io.photos.album import photo_root
from zsl_jax.io.photos.boxes import Found, read_boxes
from zsl_jax.io.photos.embedding import LazyBackbone, embed_crops, embed_uploads, load_backbones
from zsl_jax.io.photos.images import find_photos, is_in_memory
from zsl_jax.io.photos.triggers import triggers
from zsl_jax.io.tables import layout as tables
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.io.tables.layout import read_loose
from zsl_jax.io.tables.sheet import CLASS
from zsl_jax.model.readings import Ranges
from zsl_jax.model.samples import Samples
from zsl_jax.search.index import is_index

# Also a DataFrame, a tensor, a photo in memory, or any iterable of photos or of their paths.
Source = Dataset | PathLike | ArrayLike | Any

_FEW_FEATURES = 8
_LOADING = threading.Lock()
_latest_backbones = functools.lru_cache(maxsize=1)(load_backbones)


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
    feature_names: tuple[str, ...] | None
    class_names: tuple[str, ...]
    trained: frozenset[str]
    scaling: FeatureScaling
    ranges: Ranges | None

    def __call__(
        self,
        source: Any,
        *,
        training: bool,
        boxes: PathLike | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> Samples:
        """`training` says whether a dataset's training samples are wanted too."""
        overrides = Overrides(columns)
        found = self._read(listed(source), training, boxes, overrides)
        return dataclasses.replace(found, overrides=overrides)

    def _read(
        self, source: Any, training: bool, boxes: PathLike | None, overrides: Overrides
    ) -> Samples:
        if album := self.album(source):
            return self.photos(album) if boxes is None else self._animals(album, boxes)
        if boxes is not None:
            raise InputError(
                "--boxes goes with photos' files. Features were cut out when embedded."
            )
        if isinstance(source, Dataset):
            return self._dataset(source, training, "The data")
        if isinstance(source, str | os.PathLike):
            return self._path(source, training, overrides)
        if is_frame(source):
            return self._frame(source, overrides)
        if isinstance(source, Sequence) and any(map(is_in_memory, source)):
            self._check_reads_photos("The photo")
            photos = list(map(_contents, source))
            found = embed_uploads(photos, self.networks)
            more: Any = {"pictures": photos, "faults": np.where(found.blank, "blank", "").tolist()}
            return self._samples("The photos", found.features, self.backbone, **more)
        return self._samples(
            "The array", as_matrix("features", source, promote=True), self.backbone
        )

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
            folder = photo_root(path) if find_table(path, "classes") else path
            if not (files := find_photos(folder)):
                raise InputError(f"{source}: holds neither photos nor data of a known layout.")
            return Album(files, folder)
        if not path.exists():
            near = suggestion(path.name, (other.name for other in path.parent.glob("*")))
            raise InputError(f"{source}: there is no such file or folder.{near}")
        return None if path.suffix.lower() in (*SUFFIXES, ".npy") else Album([path], path.parent)

    def photos(self, album: Album, whole: bool = True) -> Samples:
        """The readable ones. A `whole` album shows its progress, and its features are kept."""
        self._check_reads_photos(str(album.files[0]))
        crops = [(file, None) for file in album.files]
        found = embed_crops(crops, self.networks, album.root if whole else None, whole)
        ids, faults = list(map(album.id_of, found.files)), np.where(found.blank, "blank", "")
        more = ids, None, found.files, triggers(found.files, ids), faults.tolist()
        return self._samples("The photos", found.features, self.backbone, *more)

    def _animals(self, album: Album, path: PathLike) -> Samples:
        """A sample for each animal, and one with no answer for each frame that has none."""
        self._check_reads_photos(str(album.files[0]))
        boxes, features = read_boxes(path, album.files), {}
        if crops := [(each.file, each.box) for each in boxes.animals]:
            found = embed_crops(crops, self.networks, album.root, True)
            read = (each for each in boxes.animals if each.file not in found.skipped)
            features = dict(zip(read, found.features, strict=True))
        rows: list[tuple[Path, str, Found | None, str]] = []
        for file, things in boxes.found.items():
            name, kinds = album.id_of(file), [each.kind for each in things]
            rows += [(file, each.id_in(name), each, "") for each in things if each in features]
            if "animal" not in kinds:
                rows.append((file, name, None, kinds[0] if kinds else "empty"))
        files, ids, animals, faults = zip(*rows, strict=True)
        matrix = np.array(
            [features[each] if each else np.zeros(self.width, "f") for each in animals]
        )
        more = ids, None, files, triggers(files, ids), faults
        return self._samples(
            "The photos", matrix, self.backbone, *more, boxes=boxes, animals=animals
        )

    def _path(self, source: PathLike, training: bool, overrides: Overrides) -> Samples:
        path, subject = expanded(source), f"{source}:"
        if source == "glyphs" or path.is_dir():
            is_tables = source != "glyphs" and find_table(path, "samples")
            if not is_tables or releases.find_reader(path):
                return self._dataset(load(source), training, subject)
            if not find_table(path, "classes"):
                return self._loose(require_table(path, "samples"), path, training, overrides)
            data = tables.read(path, None, overrides)
            # A feature of the model's is one here too, even if it looks like a counter.
            lacked = data.feature_names and {*(self.feature_names or ())} - {*data.feature_names}
            if lacked:
                kinds = overrides.given | dict.fromkeys(lacked, "number")
                data = tables.read(path, None, Overrides(kinds))
            return self._dataset(data, training, subject)
        if path.suffix.lower() in SUFFIXES:
            return self._loose(path, None, True, overrides)
        record = path.with_name(RECORD)
        backbone = read_record(record).backbone if path.name == FEATURES else None
        return self._samples(subject, map_features(path), backbone)

    def _frame(self, frame: Any, overrides: Overrides) -> Samples:
        """As a table of samples is read: by the features' names, with any id and class."""
        names, subject = frames.names_in(frame.columns), "The DataFrame"
        spare = {at: folded(n) for at, n in enumerate(names) if n not in (self.feature_names or ())}
        given = overrides.of(dict(enumerate(names)))
        roles = {role: at for at, role in [*(spare | given).items(), *given.items()]}
        if "id" in roles:
            frame = frame.set_axis(frame.iloc[:, roles["id"]])
        events = frames.names_in(frame.iloc[:, roles["event"]]) if "event" in roles else None
        labelled = [roles[name] for name in CLASS if name in roles]
        classes = frames.names_in(frame.iloc[:, labelled[0]]) if labelled else None
        if self.feature_names is None or _are_mere_numbers(frame.columns, self.feature_names):
            kinds = [given.get(at, folded(name)) for at, name in enumerate(names)]
            frame = frame.iloc[:, [each not in ("id", "event", "ignore", *CLASS) for each in kinds]]
        else:
            frame = frame.iloc[:, self._columns(names, subject)]
        if self.ranges and not is_numeric(frame):  # A logger's ERR is a missing reading.
            frame = frame.apply(frames.pandas().to_numeric, errors="coerce")
        features, ids = as_matrix("features", frame), frames.ids_in(frame)
        more = ids, classes, None, events
        return self._samples(subject, features, self.backbone, *more, index=frame.index)

    def _dataset(self, data: Dataset, training: bool, subject: str) -> Samples:
        if (names := self._spelled(data.class_names)) != data.class_names:
            data = data.replace(class_names=names)
        data = data if training else data.select(_tested(data.train, subject))
        features = self._joined(data.features, data.feature_names, subject)
        classes = ["" if row == UNLABELLED else names[row] for row in data.labels]
        more = data.ids, classes, data.pictures, data.events
        return self._samples(subject, features, data.backbone, *more, data=data)

    def _loose(
        self, table: Path, folder: Path | None, training: bool, overrides: Overrides
    ) -> Samples:
        """Samples that come without a class table."""
        loose = read_loose(table, folder, self.feature_names, overrides)
        subject = f"{folder or table}:"
        features = self._joined(loose.features, loose.feature_names, subject)
        more = loose.ids, loose.classes, loose.pictures, loose.events
        found, train = self._samples(subject, features, loose.backbone, *more), loose.train
        train = np.isin(found.classes, list(self.trained)) if train is None else train
        return found if training else found.select(_tested(train, subject))

    def _samples(
        self,
        subject: str,
        features: Matrix,
        backbone: str | None,
        ids: Sequence[str] | None = None,
        classes: Sequence[str] | None = None,
        pictures: Any = None,
        events: Any = None,
        faults: Sequence[str] | None = None,
        **origin: Any,
    ) -> Samples:
        """Every kind of input ends here, to be checked and to have its gaps filled."""
        self._check(features, backbone, subject)
        count = len(features)
        if faults is None:
            blanks = (blank for _, rows in batches(features) for blank in _blank(rows))
            faults = ["blank" if blank else "" for blank in blanks]
        if self.ranges and self.feature_names:
            readings = self.ranges.faults(features, self.feature_names)
            faults = [own or other for own, other in zip(readings, faults, strict=True)]
            if any(readings):  # What stands in for a gap decides nothing.
                features = np.where(np.isfinite(features), features, self.ranges.low)
        if "data" not in origin:  # A dataset has checked its own.
            with naming(subject.removesuffix(":")):
                check_features(features, ids)
        ids = ids or list(map(str, range(count)))
        classes = self._spelled(classes) if classes else [""] * count
        pictures = [None] * count if pictures is None else pictures
        events = [""] * count if events is None else list(map(str, events))
        return Samples(features, self.scaling, ids, classes, pictures, events, faults, **origin)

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
    def networks(self) -> list[LazyBackbone]:
        """Loaded when they are first needed, and shared with the model's later copies."""
        with _LOADING:
            return self._networks

    @functools.cached_property
    def _networks(self) -> list[LazyBackbone]:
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
            warn(
                f"{subject} cannot be checked to have the model's backbone: only one of the two "
                f"records it ({backbone or self.backbone!r})."
            )


def listed(source: Any) -> Any:
    """One photo, an iterator, a set or a column of photos as a list; and a Series as a row."""
    if is_in_memory(source):
        return [source]
    if is_series(source) and not (len(source) and _is_photo(source.iloc[0])):
        return source.to_frame().T.infer_objects()
    is_vector = is_series(source) or (isinstance(source, np.ndarray) and source.ndim == 1)
    if is_vector and len(source) and _is_photo(next(iter(source))):
        return list(source)
    if isinstance(source, Iterator | Set):
        if not (items := list(source)):
            raise InputError("There are no samples: the iterator or the set is empty.")
        return items
    return source


def _blank(features: np.ndarray) -> np.ndarray:
    """Which samples hold one value throughout. Among a few features that may well happen."""
    return (features == features[:, :1]).all(axis=1) & (features.shape[1] > _FEW_FEATURES)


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


def _tested(train: np.ndarray, subject: str) -> np.ndarray:
    if train.all():
        raise InputError(f"{subject} has no test samples. Add some, or give photos or a .npy file.")
    return np.flatnonzero(~train)
