"""From a folder of labelled photos to a dataset."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from zsl_jax.data.backbones import Frame
from zsl_jax.data.class_table import Classes, ClassTable
from zsl_jax.data.dataset import UNLABELLED, Dataset
from zsl_jax.data.folders import find_table
from zsl_jax.data.names import positions, some
from zsl_jax.data.samples import Samples, column
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike, atomic_folder, check_unused, expanded, naming, write_csv
from zsl_jax.io.events import with_events
from zsl_jax.io.labels import Labels
from zsl_jax.io.photos import store as stores
from zsl_jax.io.photos.album import read_album
from zsl_jax.io.photos.boxes import with_boxes
from zsl_jax.io.photos.embedding import (
    DEFAULT_BACKBONE,
    embed_crops,
    embed_into,
    load_backbones,
    printable,
)
from zsl_jax.io.photos.images import find_photos
from zsl_jax.io.photos.listed import find_listing, with_listed_columns
from zsl_jax.io.photos.photo_samples import embed_photos, list_photos, photo_root
from zsl_jax.io.relabelling import given_labels, labelled_to_train
from zsl_jax.io.tables import layout as tables
from zsl_jax.io.tables.joining import as_dataset, under_split
from zsl_jax.io.tables.kinds import Overrides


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
        photos: the folder, with a folder of photos for each class, or with their labels in
            samples.csv.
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
    table, samples = _read_photos(folder, classes, columns, boxes)
    samples = with_events(samples, events)
    with stores.opened(journal) as store:
        networks = load_backbones(backbone, frame)
        samples = embed_photos(samples, lambda crops: embed_into(crops, networks, store, progress))
        dataset = _dataset(folder, table, samples)
        with atomic_folder(out) as scratch:
            tables.write(dataset, scratch)
            if rows := list(_skipped(samples)):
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
    labels: Labels | None,
    progress: bool,
) -> Dataset:
    """As `embed`, but the features go to the user's cache, and are not written as a dataset."""
    if not isinstance(classes, str | os.PathLike | None):
        raise InputError("With photos, give the classes as a table's file.")
    folder, networks = folder.absolute(), load_backbones(backbone)
    table, photos = _read_photos(folder, classes, columns, boxes, labels)
    photos = embed_photos(photos, lambda crops: embed_crops(crops, networks, folder, progress))
    return _dataset(folder, table, photos)


def _read_photos(
    folder: Path,
    classes: PathLike | None,
    columns: Mapping[str, str] | None,
    boxes: PathLike | None,
    labels: Labels | None = None,
) -> tuple[ClassTable, Samples]:
    """The classes, and the photos with their labels but no features yet."""
    root = photo_root(folder)
    if not (files := find_photos(root)):
        raise InputError(f"{root}: holds no photos. Put them in a folder for each class.")
    path = find_table(folder, "classes") if classes is None else expanded(classes)
    overrides, listing = Overrides(columns), find_listing(folder)
    table, rows, train = read_album(
        root, files, path, overrides, bool(listing or labels is not None)
    )
    photos = list_photos(files, root).replace(train=train)
    if listing:
        photos = with_listed_columns(photos, listing, overrides)
        table, rows, _ = given_labels(photos, table, rows, listing, overrides)
        if photos.train is not None:
            train = under_split(table, rows, photos.train & (rows != UNLABELLED))
            photos = photos.replace(train=train)
    photos = photos.replace(classes=_names(table, rows))
    if boxes is not None:
        photos = _with_animals(photos, boxes)
    if labels is not None:  # After the boxes, since each animal may have a label of its own.
        rows = positions(photos.listed("classes"), table.class_names if table else ())
        table, rows, train = labelled_to_train(photos, table, rows, labels, overrides)
        photos = photos.replace(classes=_names(table, rows), train=train)
    overrides.check_used()
    assert table is not None
    return table, photos


def _names(table: ClassTable | None, rows: np.ndarray) -> np.ndarray:
    return column([*(table.class_names if table else ()), ""])[rows]


def _with_animals(photos: Samples, boxes: PathLike) -> Samples:
    photos = with_boxes(photos, boxes)
    if photos.has_fault().all():
        raise InputError(f"{boxes}: has no animal in any of the photos.")
    empty = photos.select(photos.has_fault("empty", "person", "vehicle")).listed("pictures")
    if empty:
        warn(f"Left out {len(empty)} frames with no animal: {some(file.name for file in empty)}.")
    return photos


def _dataset(folder: Path, table: ClassTable, photos: Samples) -> Dataset:
    photos = photos.select(~photos.has_fault() | photos.has_fault("blank"))
    labels = positions(photos.listed("classes"), table.class_names)
    with naming(folder):
        return as_dataset(photos.snapshot(), table, labels)


def _skipped(photos: Samples) -> Iterator[tuple[str, str]]:
    """Each file that gives no sample, and why."""
    for file, fault in dict(
        zip(photos.listed("pictures"), photos.listed("faults"), strict=True)
    ).items():
        if fault and fault.kind != "blank":
            why = fault.about[0] if fault.about else f"{file}: the detector found no animal."
            yield printable(file), printable(why)
