"""From a folder of labelled photos to a dataset."""

import itertools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zsl_jax.data.backbones import Frame
from zsl_jax.data.class_table import Classes, ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.folders import find_table
from zsl_jax.data.names import some
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike, atomic_folder, check_unused, expanded, naming, write_csv
from zsl_jax.io.photos import store as stores
from zsl_jax.io.photos.album import photo_root, read_album
from zsl_jax.io.photos.boxes import Boxes, read_boxes
from zsl_jax.io.photos.embedding import (
    DEFAULT_BACKBONE,
    Crop,
    Embedded,
    embed_crops,
    embed_into,
    load_backbones,
    printable,
)
from zsl_jax.io.photos.images import find_photos
from zsl_jax.io.photos.triggers import triggers
from zsl_jax.io.tables import layout as tables
from zsl_jax.io.tables.joining import class_fields


def embed(
    photos: PathLike,
    out: PathLike,
    backbone: str = DEFAULT_BACKBONE,
    *,
    classes: PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    frame: Frame | None = None,
    boxes: PathLike | None = None,
    events: PathLike | None = None,
    progress: bool = True,
) -> Dataset:
    """Turns `[images/][SPLIT/]CLASS/...` and a class table into a new folder in the tables layout.

    After an interruption the same call goes on where it stopped. Files that give no sample are
    listed in skipped.csv. Photos in no class's folder become unlabelled samples.

    Args:
        photos: the folder, with a folder of photos for each class.
        out: the new folder.
        backbone: a Hugging Face image model's name or folder, or two as "A,B".
        classes: the class table's file, if it is not the one in `photos`.
        columns: how to read some of its columns, as for `read_classes`.
        frame: "whole" shows the backbone all of each photo, and "centre" the crop that its makers
            chose. The default is "whole", or the frame that a `Dataset.backbone` records.
        boxes: MegaDetector's output for the photos. Each animal in it is then a sample.
        events: a table of id and event. By default the photos' times tell the triggers.
        progress: whether to show a progress bar.

    Returns:
        What was written, with [n, d] features. Each id is a photo's path within the folder.
        A photo's further animals have "#2", "#3" and so on after it.
    """
    folder, out = expanded(photos).absolute(), expanded(out)
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Name the one that holds the photos.")
    check_unused(out)
    journal = out.resolve().with_name(f".{out.resolve().name}.embedding")
    album = _Album.read(folder, None if classes is None else expanded(classes), columns, boxes)
    named = None if events is None else tables.read_events(events, [*album.crops])
    with stores.opened(journal) as store:
        networks = load_backbones(backbone, frame)
        embedded = embed_into([*album.crops.values()], networks, store, progress)
        dataset = album.dataset(embedded, named)
        with atomic_folder(out) as scratch:
            tables.write(dataset, scratch)
            if skipped := embedded.skipped | album.left_out:
                rows = [(printable(file), printable(why)) for file, why in skipped.items()]
                write_csv(scratch / "skipped.csv", ("file", "reason"), rows)
    journal.unlink(missing_ok=True)
    return dataset


def album_data(
    folder: Path,
    backbone: str,
    *,
    classes: Classes | None,
    columns: Mapping[str, str] | None,
    boxes: PathLike | None,
    progress: bool,
) -> Dataset:
    """As `embed`, but the features are kept for the user, and not written as a dataset."""
    if not isinstance(classes, str | os.PathLike | None):
        raise InputError("With photos, give the classes as a table's file.")
    folder = folder.absolute()
    album = _Album.read(folder, None if classes is None else expanded(classes), columns, boxes)
    crops, networks = [*album.crops.values()], load_backbones(backbone)
    return album.dataset(embed_crops(crops, networks, photo_root(folder), progress), None)


class _Album(NamedTuple):
    """Photos before they are embedded. `crops` go by id, and `labels` and `train` by file."""

    folder: Path
    table: ClassTable
    files: list[Path]
    labels: np.ndarray
    train: np.ndarray | None
    crops: dict[str, Crop]
    left_out: dict[Path, str]

    @classmethod
    def read(
        cls,
        folder: Path,
        classes: Path | None,
        columns: Mapping[str, str] | None,
        boxes: PathLike | None,
    ) -> "_Album":
        root = photo_root(folder)
        if not (files := find_photos(root)):
            raise InputError(f"{root}: holds no photos. Put them in a folder for each class.")
        path = classes or find_table(folder, "classes")
        table, labels, train = read_album(root, files, path, columns)
        ids = {file: file.relative_to(root).as_posix() for file in files}
        crops: dict[str, Crop] = {ids[file]: (file, None) for file in files}
        left_out: dict[Path, str] = {}
        if boxes is not None:
            detected = read_boxes(boxes, files)
            crops = {each.id_in(ids[each.file]): (each.file, each.box) for each in detected.animals}
            left_out = _without_animals(detected, boxes) | detected.failed
        return cls(folder, table, files, labels, train, crops, left_out)

    def dataset(self, embedded: Embedded, events: list[str] | None) -> Dataset:
        """`events` has one for each of `crops`."""
        was_read = [file not in embedded.skipped for file, _ in self.crops.values()]
        ids = list(itertools.compress(self.crops, was_read))
        events = (
            [*itertools.compress(events, was_read)] if events else triggers(embedded.files, ids)
        )
        places = {file: place for place, file in enumerate(self.files)}
        kept = [places[file] for file in embedded.files]
        train = None if self.train is None else self.train[kept]
        with naming(self.folder):
            return Dataset(
                embedded.features,
                **class_fields(self.table, self.labels[kept], train),
                ids=ids,
                backbone=embedded.backbone,
                pictures=[str(file) for file in embedded.files],
                events=events if any(events) else None,
            )


def _without_animals(detected: Boxes, path: PathLike) -> dict[Path, str]:
    if not (shown := {each.file for each in detected.animals}):
        raise InputError(f"{path}: has no animal in any of the photos.")
    if empty := [file for file in detected.found if file not in shown]:
        warn(f"Left out {len(empty)} frames with no animal: {some(file.name for file in empty)}.")
    return {file: f"{file}: the detector found no animal." for file in empty}
