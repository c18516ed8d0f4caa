"""The one reader from anything that a model is applied to, to `Samples`."""

import collections
import dataclasses
import functools
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.data import frames
from zsl_jax.data.arrays import is_frame, is_numeric, is_series
from zsl_jax.data.backbones import reads_photos
from zsl_jax.data.benchmarks import releases
from zsl_jax.data.checks import as_matrix
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.file_kinds import MATRICES, READINGS, what_else
from zsl_jax.data.folders import find_matrix, find_runs, find_table, holds_runs
from zsl_jax.data.layouts import holds_data
from zsl_jax.data.matrices import read_matrix
from zsl_jax.data.names import NOT_FOUND, folded, positions, some
from zsl_jax.data.record import FORMAT, RECORD, Record, read_record
from zsl_jax.data.rows import Matrix
from zsl_jax.data.samples import Samples, blank_faults, column, row_numbers
from zsl_jax.errors import InputError, suggestion
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.datasets import load
from zsl_jax.io.photos.boxes import with_boxes
from zsl_jax.io.photos.embedding import LazyBackbone, embed_crops, embed_uploads, load_backbones
from zsl_jax.io.photos.images import find_photos, is_in_memory, may_be_photo
from zsl_jax.io.photos.listed import find_listing
from zsl_jax.io.photos.photo_samples import embed_photos, list_photos, photo_root
from zsl_jax.io.tables import layout as tables, runs
from zsl_jax.io.tables.frame import FRAME
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.io.tables.samples import events_and_times
from zsl_jax.io.tables.sheet import CLASS, Problems, Sheet

# Also a DataFrame, a tensor, a photo in memory, or any iterable of photos or of their paths.
Source = Dataset | PathLike | ArrayLike | Any
_FEATURE_FILES = (*READINGS, *MATRICES, ".mat")


@dataclasses.dataclass(frozen=True)
class FeatureSpec:
    """The features that a model takes.

    Attributes:
        names: by which a table's columns are found, if the features have names.
        are_readings: whether they come from sensors, for which a word such as ERR is a gap.
    """

    backbone: str | None
    width: int
    names: tuple[str, ...] | None = None
    are_readings: bool = False

    def columns_in(self, names: Sequence[str], subject: str) -> np.ndarray:
        """Where each feature stands among these names."""
        assert self.names is not None
        columns = positions(self.names, names)
        if missing := list(itertools.compress(self.names, columns == NOT_FOUND)):
            raise InputError(f"{subject} lacks the model's features {some(missing)}.")
        counts = collections.Counter(names)
        if twice := [name for name in self.names if counts[name] > 1]:
            raise InputError(f"{subject} has the features {some(twice)} more than once.")
        return columns

    def networks(self, subject: object) -> list[LazyBackbone]:
        """The backbones that make such features of photos."""
        if not (self.backbone and reads_photos(self.backbone)):
            raise InputError(
                f"{subject}: the model cannot read photos, because `zsl-jax embed` did not make "
                "its features. Give features made in the same way, as a .npy file or a data folder."
            )
        return self._networks

    @functools.cached_property
    def _networks(self) -> list[LazyBackbone]:
        return load_backbones(str(self.backbone))


def read_samples(
    source: Source, spec: FeatureSpec, boxes: PathLike | None, overrides: Overrides
) -> Samples:
    """Reads what `as_list` gave. Data with a class table comes as a `Dataset`."""
    photos = None if _holds_readings(source, spec) else find_album(source, boxes)
    if photos is not None:
        return embed_album(photos, spec, progress=True)
    if boxes is not None:
        raise InputError("--boxes goes with photos' files. Features were cut out when embedded.")
    if isinstance(source, Dataset):
        return source
    if isinstance(source, str | os.PathLike):
        return _read_path(source, spec, overrides)
    if is_frame(source):
        return _read_frame(source, spec, overrides)
    if isinstance(source, Sequence) and any(map(is_in_memory, source)):
        networks, pictures = spec.networks("The photo"), list(map(_contents, source))
        found = embed_uploads(pictures, networks)
        samples = _unnamed(found.features, spec.backbone)
        return samples.replace(pictures=column(pictures), faults=blank_faults(found.blank))
    return _unnamed(as_matrix("features", source, promote=True), spec.backbone)


def subject_of(source: Source) -> str:
    """What a message about it begins with."""
    if isinstance(source, str | os.PathLike):
        return f"{source}:"
    return (
        "The data"
        if isinstance(source, Dataset)
        else "The DataFrame"
        if is_frame(source)
        else "The array"
    )


def find_album(source: Source, boxes: PathLike | None = None) -> Samples | None:
    """The photos that a source names, not yet embedded; None if it is not one of photos' files."""
    photos = _find_files(source)
    return photos if photos is None or boxes is None else with_boxes(photos, boxes)


def embed_album(photos: Samples, spec: FeatureSpec, progress: bool) -> Samples:
    """Those of the photos that can be read, with the model's features."""
    first = photos.listed("pictures")[0]
    networks = spec.networks(first)
    photos = embed_photos(
        photos, lambda crops: embed_crops(crops, networks, first.parent, progress), spec.width
    )
    return photos.select(~photos.has_fault("skipped")).replace(backbone=spec.backbone)


def _find_files(source: Any) -> Samples | None:
    if not isinstance(source, str | os.PathLike):
        is_list = isinstance(source, Sequence) and len(source) > 0
        names_files = is_list and all(isinstance(each, str | os.PathLike) for each in source)
        return _listed([expanded(file) for file in source], None) if names_files else None
    path = expanded(source)
    if source == "glyphs":
        return None
    if path.is_dir():
        is_listed = find_listing(path)
        if not is_listed and (holds_data(path) or holds_runs(path)):
            return None
        folder = photo_root(path) if is_listed or find_table(path, "classes") else path
        if not (files := find_photos(folder)):
            raise InputError(f"{source}: holds neither photos nor data of a known layout.")
        return _listed(files, folder)
    if not path.exists():
        near = suggestion(path.name, (other.name for other in path.parent.glob("*")))
        raise InputError(f"{source}: there is no such file or folder.{near}")
    return None if path.suffix.lower() in _FEATURE_FILES else _listed([path], path.parent)


def _listed(files: Sequence[Path], root: Path | None) -> Samples:
    """Refuses files of which none is a photo, and says what the first is."""
    if not any(map(may_be_photo, files)):
        raise InputError(
            what_else(files[0])
            or f"{files[0]}: is no photo, and its suffix is not that of a table or of features: "
            f"{', '.join(_FEATURE_FILES)}."
        )
    return list_photos(files, root)


def _holds_readings(source: Source, spec: FeatureSpec) -> bool:
    """Whether it is a folder of tables, for a model that has no use for any pictures in it."""
    if not (spec.are_readings and isinstance(source, str | os.PathLike)):
        return False
    return expanded(source).is_dir() and bool(find_runs(expanded(source)))


def _read_path(source: PathLike, spec: FeatureSpec, overrides: Overrides) -> Samples:
    path, names = expanded(source), spec.names or ()
    if source == "glyphs":
        return load(source)
    if path.is_dir():
        return _read_folder(path, names, overrides)
    if path.suffix.lower() in READINGS:
        samples = tables.read_sample_table(path, None, names, overrides)
        return samples.replace(train=np.zeros(len(samples), bool))
    is_own = path == find_matrix(path.parent)
    record = read_record(path.with_name(RECORD)) if is_own else Record(FORMAT)
    features = read_matrix(path)
    if path.suffix.lower() == ".mat" and len(features) == spec.width != features.shape[1]:
        features = features.T  # MATLAB's benchmarks have a column a sample.
    return _unnamed(features, record.backbone).replace(faults=record.faults(len(features)))


def _read_folder(folder: Path, names: Sequence[str], overrides: Overrides) -> Samples:
    table = find_table(folder, "samples")
    if releases.find_reader(folder) or (not table and holds_data(folder)):
        return load(folder)
    if not find_table(folder, "classes"):
        if table:
            return tables.read_sample_table(table, folder, names, overrides)
        return runs.read_inbox(folder, names, overrides)
    read = tables.read if table else runs.read
    data = read(folder, None, overrides)
    # A feature of the model's is one here too, even if it looks like a counter.
    if lacked := data.feature_names and {*names} - {*data.feature_names}:
        return read(folder, None, Overrides(overrides.given | dict.fromkeys(lacked, "number")))
    return data


def _read_frame(frame: Any, spec: FeatureSpec, overrides: Overrides) -> Samples:
    """Reads it as a table of samples: by the features' names, with any id, class and event."""
    names = frames.names_in(frame.columns)
    given = overrides.of(dict(enumerate(names)))
    spare = {at: folded(name) for at, name in enumerate(names) if name not in (spec.names or ())}
    # A role that the user gives beats one that a column's name suggests.
    roles = {role: at for at, role in [*(spare | given).items(), *given.items()]}
    labelled = [roles[name] for name in CLASS if name in roles]
    classes = column(frames.names_in(frame.iloc[:, labelled[0]])) if labelled else None
    events, times = _events_and_times(frame, spare, classes, spec, overrides)
    if "id" in roles:
        frame = frame.set_axis(frame.iloc[:, roles["id"]])
    if spec.names is None or _are_mere_numbers(frame.columns, spec.names):
        kinds = [given.get(at, folded(name)) for at, name in enumerate(names)]
        frame = frame.iloc[
            :, [each not in ("id", "event", "time", "ignore", *CLASS) for each in kinds]
        ]
    else:
        frame = frame.iloc[:, spec.columns_in(names, subject_of(frame))]
    if spec.are_readings and not is_numeric(frame):
        frame = frame.apply(frames.pandas().to_numeric, errors="coerce")
    return Samples(
        features=as_matrix("features", frame),
        ids=frames.ids_in(frame) or row_numbers(len(frame)),
        classes=classes,
        train=np.zeros(len(frame), bool),
        events=events,
        times=times,
        backbone=spec.backbone,
        index=frame.index,
    )


def _events_and_times(
    frame: Any,
    spare: Mapping[int, str],
    classes: np.ndarray | None,
    spec: FeatureSpec,
    overrides: Overrides,
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Reads the columns that are no features as cells, so that they mean what they do in a file."""
    names, kinds = frames.names_in(frame.columns), overrides.of(dict(spare))
    # Where features have no names, any other column of numbers is one.
    is_named = spec.names is not None and not _are_mere_numbers(frame.columns, spec.names)
    roles = {at: kinds.get(at, name) for at, name in spare.items()}
    places = [
        at
        for at, role in roles.items()
        if role in ("event", "time") or (is_named and role not in ("id", "ignore", *CLASS))
    ]
    columns = {names[at]: frame.iloc[:, at] for at in places}
    if frame.index.dtype.kind == "M":
        columns.setdefault("time", frame.index)
    if not columns:
        return None, None
    cells = zip(row_numbers(len(frame)), *map(frames.names_in, columns.values()), strict=True)
    header = ["row number", *columns]  # The numbers keep a blank row from being dropped.
    sheet = Sheet(
        FRAME, {1: header}, ["row number"], Problems(), overrides, more=enumerate(cells, 2)
    )
    return events_and_times(sheet, classes, spec.names or ())


def _unnamed(features: Matrix, backbone: str | None) -> Samples:
    return Samples(features=features, ids=row_numbers(len(features)), backbone=backbone)


def as_list(source: Any) -> Any:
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
