"""The layout of Xian et al.'s benchmark: res101.mat and att_splits.mat."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from zsl_jax.data.benchmarks.mat import MatFile
from zsl_jax.data.dataset import UNLABELLED, Dataset
from zsl_jax.errors import InputError
from zsl_jax.files import naming

FEATURES, SPLITS = "res101.mat", "att_splits.mat"
_LISTS = ("trainval_loc", "train_loc", "val_loc", "test_seen_loc", "test_unseen_loc")
_NAMES = {
    SPLITS: (
        *("att", "original_att", "allclasses_names", *_LISTS),
        *("zsl_jax_format", "attribute_names", "seen"),
    ),
    FEATURES: ("features", "labels", "image_files", "sample_attributes", "backbone"),
}
_FORMAT = 1  # Of the variables that `write` adds to the published ones.
_V5_BYTES = 2**31


def read(folder: Path) -> Dataset:
    """Reads the layout. Only `trainval_loc` trains, and samples in no list are left out."""
    with ThreadPoolExecutor() as pool:  # Each file has a process, so they can be read at once.
        splits, samples = pool.map(lambda name: MatFile(folder / name, *_NAMES[name]), _NAMES)
    names = splits.texts("allclasses_names") if "allclasses_names" in splits else None
    attributes = _attributes(splits, names, samples)
    labels = samples.indices("labels", len(attributes))
    features = samples.rows("features", len(labels), "labels")
    lists = {name: splits.indices(name, len(labels)) for name in _LISTS if name in splits}
    train = np.zeros(len(labels), bool)
    train[splits.indices("trainval_loc", len(labels))] = True
    listed = train.copy()
    listed[splits.indices("test_unseen_loc", len(labels))] = True
    listed[lists.get("test_seen_loc", [])] = True

    seen = np.zeros(len(attributes), bool)
    if "seen" in splits:
        seen |= splits.rows("seen", len(seen), "classes")[:, 0] != 0
    seen[labels[train]] = seen[labels[lists.get("test_seen_loc", [])]] = True
    if both := [c for c in np.unique(labels[lists["test_unseen_loc"]]) if seen[c]]:
        raise InputError(
            f"{splits.path}: class {names[both[0]] if names else int(both[0]) + 1!r} is both seen "
            "and unseen: it has samples in test_unseen_loc and in trainval_loc or test_seen_loc."
        )
    extras: dict[str, Any] = {
        "attribute_names": splits.texts("attribute_names") if "attribute_names" in splits else None,
        "backbone": "".join(samples.texts("backbone")) if "backbone" in samples else None,
        "ids": number_repeats(samples.texts("image_files")) if "image_files" in samples else None,
        "sample_attributes": (
            samples.rows("sample_attributes", len(labels), "labels")
            if "sample_attributes" in samples
            else None
        ),
    }
    with naming(folder):
        dataset = Dataset(
            features,
            labels,
            attributes,
            seen,
            train=train,
            class_names=names,
            notes=_notes(lists, listed),
            **extras,
        )
    return dataset if listed.all() else dataset.select(listed)


def _attributes(splits: MatFile, names: list[str] | None, samples: MatFile) -> np.ndarray:
    key = "original_att" if "original_att" in splits else "att"
    values = splits.matrix(key).T
    if names is not None:
        values = splits.rows(key, len(names), "class names")
    elif samples.matrix("labels").max(initial=0) == values.shape[1]:
        values = splits.rows(key, values.shape[1], "classes")
    if "zsl_jax_format" not in splits:
        return unknown_as_nan(values)
    if splits.matrix("zsl_jax_format").tolist() != [[_FORMAT]]:
        raise InputError(f"{splits.path}: written by a newer zsl-jax. Upgrade to read it.")
    return values


def unknown_as_nan(values: np.ndarray) -> np.ndarray:
    """In AwA's table of percentages, -1 is unknown. In a table of ±1 it is a value."""
    if values.max(initial=0) > 1 and (values[values < 0] == -1).all():
        return np.where(values == -1, np.nan, values)
    return values


def number_repeats(names: list[str]) -> list[str]:
    """Makes ids of file names that repeat, as they do where a photo shows several objects."""
    counts: dict[str, int] = {}
    ids = []
    for name in names:
        counts[name] = counts.get(name, 0) + 1
        ids.append(name if counts[name] == 1 else f"{name}#{counts[name]}")
    return ids


def _notes(lists: dict[str, np.ndarray], listed: np.ndarray) -> list[str]:
    notes = []
    for first, second in itertools.combinations(lists, 2):
        if first == "trainval_loc" and second in ("train_loc", "val_loc"):
            continue
        if shared := len(np.intersect1d(lists[first], lists[second])):
            effect = (
                "They train and are not tested."
                if first == "trainval_loc"
                else "Only trainval_loc trains here, but other code may leak."
            )
            notes.append(f"{first} and {second} share {shared} samples. {effect}")
    if not listed.all():
        notes.append(f"{(~listed).sum()} samples are in no training or test list and are left out.")
    return notes


def write(dataset: Dataset, folder: Path) -> None:
    """Writes the published variables as v5 files, and further ones for what they cannot hold."""
    import scipy.io

    if unlabelled := (dataset.labels == UNLABELLED).sum():
        raise InputError(
            f"xlsa17 cannot hold samples with no class, and there are {unlabelled}. "
            "Give them classes, or use the tables layout."
        )
    dtype = np.result_type(dataset.features.dtype, np.float32)
    if len(dataset) * dataset.features.shape[1] * dtype.itemsize >= _V5_BYTES:
        raise InputError("xlsa17 cannot hold 2 GiB of features or more. Use the tables layout.")
    samples = {
        "features": np.asarray(dataset.features, dtype).T,
        "labels": dataset.labels + 1,
        "image_files": np.array(dataset.ids, object),
    }
    if dataset.sample_attributes is not None:
        samples["sample_attributes"] = dataset.sample_attributes.T
    if dataset.backbone is not None:
        samples["backbone"] = np.array([dataset.backbone], object)

    known = np.nan_to_num(dataset.attributes)
    lengths = np.linalg.norm(known, axis=1, keepdims=True)
    of_seen_class = dataset.seen[dataset.labels]
    validation = np.isin(dataset.labels, np.unique(dataset.labels[dataset.train])[2::3])
    masks = (
        dataset.train,
        dataset.train & ~validation,
        dataset.train & validation,
        ~dataset.train & of_seen_class,
        ~of_seen_class,
    )
    splits = {
        "att": (known / np.where(lengths > 0, lengths, 1)).T,
        "original_att": dataset.attributes.T,
        "allclasses_names": np.array(dataset.class_names, object),
        "attribute_names": np.array(dataset.attribute_names, object),
        "seen": dataset.seen,
        "zsl_jax_format": _FORMAT,
        **{name: np.flatnonzero(mask) + 1 for name, mask in zip(_LISTS, masks, strict=True)},
    }
    scipy.io.savemat(folder / FEATURES, samples, oned_as="column")
    scipy.io.savemat(folder / SPLITS, splits, oned_as="column")
