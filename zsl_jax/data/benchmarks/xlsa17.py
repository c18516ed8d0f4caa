"""The layout of Xian et al.'s benchmark: res101.mat and att_splits.mat."""

import collections
import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from zsl_jax.data.benchmarks.mat import MatFile
from zsl_jax.data.dataset import UNLABELLED, Dataset
from zsl_jax.data.names import some
from zsl_jax.data.rows import unit_rows
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded, naming

FEATURES, SPLITS = "res101.mat", "att_splits.mat"
LISTS = ("trainval_loc", "train_loc", "val_loc", "test_seen_loc", "test_unseen_loc")
_TABLES = ("original_att", "att")
_OF_SPLITS = (*_TABLES, "allclasses_names", *LISTS, "zsl_jax_format", "attribute_names", "seen")
_OF_SAMPLES = ("features", "labels", "image_files", "sample_attributes", "backbone")
_FORMAT = 1  # Of the variables that `write` adds to the published ones.
_V5_BYTES = 2**31


def read(source: Path, split: PathLike | None = None) -> Dataset:
    """Reads the layout. Samples in no training or test list are left out.

    Args:
        source: its folder, or its file of features.
        split: the file to read for att_splits.mat. `FILE:att` also names its table of attributes.
    """
    folder = source if source.is_dir() else source.parent
    path, chosen, notes = _find_splits(folder, split)
    source = _find_features(folder, path) if source.is_dir() else source
    with ThreadPoolExecutor() as pool:  # Each file has a process, so they can be read at once.
        reading = pool.submit(MatFile, source, *_OF_SAMPLES)
        splits, samples = MatFile(path, *_OF_SPLITS), reading.result()
    names = splits.texts("allclasses_names") if "allclasses_names" in splits else None
    key = chosen or ("original_att" if "original_att" in splits else "att")
    attributes = _attributes(splits, key, names, samples)
    if not chosen and key != "att":
        with contextlib.suppress(InputError):  # A missing or unfit `att` leaves no choice.
            notes += _differences(path, attributes, _attributes(splits, "att", names, samples))
    labels = samples.indices("labels", len(attributes))
    features = samples.rows("features", len(labels), "labels")
    lists, train = read_lists(splits, len(labels))
    listed = train | lists["test_seen_loc"] | lists["test_unseen_loc"]
    seen = np.isin(np.arange(len(attributes)), labels[train | lists["test_seen_loc"]])
    if "seen" in splits:
        seen |= splits.rows("seen", len(seen), "classes")[:, 0] != 0
    if both := [c for c in np.unique(labels[lists["test_unseen_loc"]]) if seen[c]]:
        raise InputError(
            f"{splits.path}: class {names[both[0]] if names else int(both[0]) + 1!r} is both seen "
            "and unseen: it has samples in test_unseen_loc and in a training list or test_seen_loc."
        )
    per_sample = None
    if "sample_attributes" in samples:
        per_sample = samples.rows("sample_attributes", len(labels), "labels")
    with naming(folder):
        dataset = Dataset(
            features,
            labels,
            attributes,
            seen,
            train=train,
            class_names=names,
            attribute_names=splits.texts("attribute_names")
            if "attribute_names" in splits
            else None,
            ids=number_repeats(samples.texts("image_files")) if "image_files" in samples else None,
            sample_attributes=per_sample,
            backbone="".join(samples.texts("backbone")) if "backbone" in samples else None,
            notes=[*_notes(lists, listed, "trainval_loc" in splits), *notes],
        )
    return dataset if listed.all() else dataset.select(listed)


def split_files(folder: Path) -> list[str]:
    """The .mat files in a folder and its subfolders whose names say that they are splits."""
    files = (file for pattern in ("[!.]*.mat", "[!.]*/[!.]*.mat") for file in folder.glob(pattern))
    names = (file.relative_to(folder).as_posix() for file in files)
    return sorted(name for name in names if "split" in name.lower())


def feature_files(folder: Path) -> list[Path]:
    """The .mat files that may hold the features."""
    return sorted(file for file in folder.glob("[!.]*.mat") if "split" not in file.name.lower())


def _find_features(folder: Path, splits: Path) -> Path:
    files = (
        [file for file in feature_files(folder) if not file.samefile(splits)]
        if splits.exists()
        else []
    )
    if not files or folder / FEATURES in files:
        return folder / FEATURES
    if len(files) > 1:
        raise InputError(
            f"{folder}: {some(file.name for file in files)} may each hold the features. Name the "
            "right file in place of the folder."
        )
    return files[0]


def _find_splits(folder: Path, split: PathLike | None) -> tuple[Path, str | None, list[str]]:
    """The file of splits, the table of attributes if one is chosen, and notes."""
    others = [name for name in split_files(folder) if name != SPLITS]
    offer = [f"The folder has {some(others)}, which --split can name."] if others else []
    if split is None:
        if others and not (folder / SPLITS).exists():
            raise InputError(f"{folder / SPLITS}: there is no such file. {offer[0]}")
        return folder / SPLITS, None, [f"{SPLITS} is used. {text}" for text in offer]
    parts = re.fullmatch(rf"(.+\.mat)(?::({'|'.join(_TABLES)}))?", str(split))
    if not parts:
        raise InputError(
            f"{folder}: the split of xlsa17 files is a .mat file, such as {SPLITS}, or with its "
            f"table {SPLITS}:att or {SPLITS}:original_att, but not {str(split)!r}."
        )
    for path in (expanded(parts[1]), folder / parts[1]):
        if path.exists():
            return path, parts[2], []
    raise InputError(" ".join([f"{parts[1]}: there is no such file, here or in {folder}.", *offer]))


def read_lists(splits: MatFile, count: int) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Which of `count` samples are in each of `LISTS`, and which train."""
    lists = {name: np.zeros(count, bool) for name in LISTS}
    for name in LISTS:
        if name in splits or name == "test_unseen_loc":  # Which is refused if it is missing.
            lists[name][splits.indices(name, count)] = True
    if "trainval_loc" in splits:
        return lists, lists["trainval_loc"]
    if "train_loc" not in splits:
        raise InputError(
            f"{splits.path}: the variable 'trainval_loc' is missing, and so is 'train_loc'. "
            "One of them must list the training samples."
        )
    # In some published files, train_loc and val_loc include the test samples of their classes.
    tested = lists["test_seen_loc"] | lists["test_unseen_loc"]
    return lists, (lists["train_loc"] | lists["val_loc"]) & ~tested


def _differences(path: Path, original: np.ndarray, att: np.ndarray) -> list[str]:
    """A note, unless `att` is `original_att` with each class rescaled, as it is published."""
    if original.shape == att.shape:
        known = np.where(np.isfinite(original) & np.isfinite(att), [original, att], 0)
        if np.allclose(unit_rows(known[0]), unit_rows(known[1]), atol=1e-3):
            return []
    return [
        f"original_att ({original.shape[1]} attributes) is used, but att ({att.shape[1]}) differs "
        f"from it. Choose with --split={path}:att or --split={path}:original_att."
    ]


def _attributes(splits: MatFile, key: str, names: list[str] | None, samples: MatFile) -> np.ndarray:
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


def number_repeats(names: Sequence[str]) -> list[str]:
    """Makes ids of file names that repeat, as they do where a photo shows several objects."""
    counters: dict[str, Iterator[int]] = collections.defaultdict(lambda: itertools.count(1))
    return [name if (n := next(counters[name])) == 1 else f"{name}#{n}" for name in names]


def _notes(lists: dict[str, np.ndarray], listed: np.ndarray, has_trainval: bool) -> list[str]:
    notes, rule = [], "Only trainval_loc trains" if has_trainval else "Test samples do not train"
    if not has_trainval:
        notes.append("With no trainval_loc, train_loc and val_loc train, less any test samples.")
    for first, second in itertools.combinations(lists, 2):
        shared = (lists[first] & lists[second]).sum()
        note = f"{first} and {second} share {shared} samples."
        if shared and first != "trainval_loc":
            notes.append(f"{note} {rule} here, but other code may leak.")
        elif shared and second.startswith("test"):
            notes.append(f"{note} They train and are not tested.")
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
        "att": unit_rows(np.nan_to_num(dataset.attributes)).T,
        "original_att": dataset.attributes.T,
        "allclasses_names": np.array(dataset.class_names, object),
        "attribute_names": np.array(dataset.attribute_names, object),
        "seen": dataset.seen,
        "zsl_jax_format": _FORMAT,
        **{name: np.flatnonzero(mask) + 1 for name, mask in zip(LISTS, masks, strict=True)},
    }
    scipy.io.savemat(folder / FEATURES, samples, oned_as="column")
    scipy.io.savemat(folder / SPLITS, splits, oned_as="column")
