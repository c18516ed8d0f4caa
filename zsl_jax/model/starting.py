"""The model that each round of a review starts from, which is fitted only once."""

import contextlib
import dataclasses
import functools
import hashlib
import os
import re
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from zsl_jax.data.file_kinds import MATRICES, READINGS, TABLES
from zsl_jax.data.folders import files_below
from zsl_jax.data.outputs import MODEL_RECORD
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded, version_of
from zsl_jax.formats import RELEASE
from zsl_jax.io.datasets import is_sample_table, read_dataset
from zsl_jax.io.reading import find_album
from zsl_jax.model.fitting import fit
from zsl_jax.model.model import Model

_KEPT = ".start-{}.zsl"  # in the review's folder
_OWN_NAMES = re.compile(r"model\.zsl|answers\.csv|review\.html|labels.*\.csv")


def starting_model(
    source: Any,
    inbox: Any,
    folder: Path | None,
    backbone: str | None,
    boxes: PathLike | None,
    columns: Mapping[str, str] | None,
) -> Model:
    """The source if it is a model. Otherwise its fit, which is kept in the folder for next time."""
    if not isinstance(source, str | os.PathLike | Model):
        return fit(source, backbone=backbone)
    if isinstance(source, Model) or _is_model(expanded(source)):
        model = source if isinstance(source, Model) else Model.load(source)
        return model if backbone is None else model.with_backbone(backbone)
    path, is_data = expanded(source), _is_data(inbox)  # A mistyped inbox is refused before the fit.
    is_table = path.suffix.lower() in TABLES and not is_sample_table(path, None)
    if is_table and is_data:
        inputs = [source, inbox, backbone, columns and str(columns)]
        make = functools.partial(_fit_on_inbox, source, inbox, backbone, columns)
    else:
        boxes = None if is_table else _boxes_of(source, boxes)
        inputs = [source, boxes, backbone]
        make = functools.partial(fit, source, backbone=backbone, boxes=boxes)
    return make() if folder is None else _kept(make, folder / _KEPT.format(_key(inputs, folder)))


def keep_texts(start: Model, taught: Model, folder: Path) -> None:
    """Adds new classes' encoded names to the kept fit, so that later rounds load no text tower."""
    if start.sources and taught.sources and taught.sources.classes != start.sources.classes:
        for kept in start.origins.keys() & folder.resolve().glob(_KEPT.format("*")):
            dataclasses.replace(start, sources=taught.sources).save(kept)


def _kept(make: Callable[[], Model], file: Path) -> Model:
    with contextlib.suppress(InputError, OSError):  # If it is missing or damaged, it is made again.
        return Model.load(file)
    model = make()
    for earlier in file.parent.glob(_KEPT.format("[0-9a-f]" * 16)):
        earlier.unlink()
    model.save(file)
    return Model.load(file)  # So the first round answers just as later ones do.


def _fit_on_inbox(
    table: PathLike, inbox: PathLike, backbone: str | None, columns: Mapping[str, str] | None
) -> Model:
    """A model of the table's classes with no sample, for features like the inbox's."""
    data = read_dataset(inbox, None, table, columns, labels={})  # So it needs no column of classes.
    unlabelled = np.full(len(data), -1)
    data = data.replace(labels=unlabelled, seen=np.zeros_like(data.seen), train=None)
    return fit(data, backbone=backbone)


def _is_model(path: Path) -> bool:
    """Any file but a table is read as one, so that a damaged model is called so."""
    if path.suffix.lower() not in (*READINGS, ".mat"):
        return path.is_file() or path.suffix == ".zsl"
    with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return MODEL_RECORD in archive.namelist()
    return False


def _is_data(inbox: Any) -> bool:
    """Whether it is a folder or a table with features of its own."""
    if not isinstance(inbox, str | os.PathLike) or find_album(inbox) is not None:
        return False
    return expanded(inbox).suffix.lower() not in MATRICES


def _boxes_of(source: PathLike, boxes: PathLike | None) -> PathLike | None:
    """The detector's file, if it covers the training photos as well as the inbox."""
    with contextlib.suppress(InputError):
        if boxes is not None and find_album(source, boxes) is not None:
            return boxes
    return None


def _key(inputs: list[Any], folder: Path) -> str:
    """Changes with the release and with the inputs' files, but not with the review's own."""
    stamps: list[Any] = [RELEASE]
    for each in inputs:
        if not (each and (path := expanded(each).resolve()).exists()):
            stamps.append(each)
        elif path.is_file() and path.stem.lower() != "samples":
            stamps.append(hashlib.sha256(path.read_bytes()).digest())
        else:
            files = files_below(path if path.is_dir() else path.parent)
            own = {file for file in folder.resolve().glob("*") if _OWN_NAMES.fullmatch(file.name)}
            stamps += [(file, version_of(file)) for file in sorted({*files} - own)]
    return hashlib.sha256(ascii(stamps).encode()).hexdigest()[:16]
