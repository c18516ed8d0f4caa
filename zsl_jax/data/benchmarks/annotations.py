"""AwA2, CUB-200-2011, SUN attributes and aPascal/aYahoo, as their authors publish them."""

from pathlib import Path

import numpy as np

from zsl_jax.data.benchmarks import splits
from zsl_jax.data.benchmarks.mat import MatFile, from_one
from zsl_jax.data.benchmarks.release import (
    Features,
    Release,
    file_name,
    find_all,
    find_features,
    join,
)
from zsl_jax.data.benchmarks.text import read_lines, read_matrix, read_numbered
from zsl_jax.data.benchmarks.xlsa17 import unknown_as_nan
from zsl_jax.errors import InputError

_NOT_VISIBLE = 1


def read_awa(folder: Path) -> Release:
    """Animals with Attributes 2. It has no list of photos but that of its features."""
    classes, predicates = (read_numbered(folder / f"{n}.txt") for n in ("classes", "predicates"))
    values = read_matrix(
        folder / "predicate-matrix-continuous.txt", (len(classes), len(predicates))
    )
    own = folder / "Features" / "ResNet101"
    if own.is_dir() and not (folder / "features.npy").exists():
        files = read_lines(own / "AwA2-filenames.txt")
        path = own / "AwA2-labels.txt"
        labels = from_one(read_matrix(path, (len(files), 1))[:, 0], len(classes), str(path))
        path = own / "AwA2-features.txt"
        features = Features(path, read_matrix(path, (len(files), None), dtype=np.float32), files)
    else:
        features = find_features(folder)
        if features.files is None:
            raise InputError(f"{folder}: add a samples.csv whose id column names each row's photo.")
        files = features.files
        species = [file_name(file).rpartition("_")[0] for file in files]
        labels = find_all(species, classes, str(features.path), "classes")
    dataset = join(
        folder, files, labels, unknown_as_nan(values), (classes, predicates), features=features
    )
    paper = read_lines(folder / "testclasses.txt")
    return Release(dataset, {"paper": paper, "proposed": splits.AWA_PROPOSED})


def read_cub(folder: Path) -> Release:
    """CUB-200-2011. Its train_test_split.txt is not a zero-shot split, and is not read."""
    classes, files = read_numbered(folder / "classes.txt"), read_numbered(folder / "images.txt")
    places = [
        place / "attributes.txt"
        for place in (folder / "attributes", folder, folder.resolve().parent)
    ]
    names = read_numbered(next((path for path in places if path.exists()), places[0]))
    path = folder / "attributes" / "class_attribute_labels_continuous.txt"
    values = read_matrix(path, (len(classes), len(names)))
    path = folder / "image_class_labels.txt"
    pairs = read_matrix(path, (len(files), 2))
    images = from_one(pairs[:, 0], len(files), str(path))
    if len(set(images)) != len(files):
        raise InputError(f"{path}: lists an image twice.")
    labels = from_one(pairs[:, 1], len(classes), str(path))[np.argsort(images)]
    path = folder / "attributes" / "image_attribute_labels.txt"
    per_image = _cub_answers(path, len(files), len(names)) if path.exists() else None
    dataset = join(folder, files, labels, values, (classes, names), per_image)
    return Release(dataset, cub_splits(folder, len(classes)))


def cub_splits(folder: Path, classes: int) -> dict[str, list[int]]:
    """The papers' split is known only from a file of the VGG-19 release."""
    named = {"proposed": list(splits.CUB_PROPOSED)}
    if not (path := folder / "train_test_split.mat").exists():
        return named
    return {"paper": (MatFile(path, "test_cid").indices("test_cid", classes) + 1).tolist(), **named}


def _cub_answers(path: Path, images: int, attributes: int) -> np.ndarray:
    """In percent, like the class table; unknown where the certainty is "not visible"."""
    # Some lines have a sixth field.
    answers = read_matrix(path, (images * attributes, 4), columns=range(4), dtype=np.float32)
    rows = from_one(answers[:, 0], images, f"{path}: the column of images")
    columns = from_one(answers[:, 1], attributes, f"{path}: the column of attributes")
    values = np.full((images, attributes), np.nan, np.float32)
    values[rows, columns] = np.where(answers[:, 3] == _NOT_VISIBLE, np.nan, 100 * answers[:, 2])
    return values


def read_sun(folder: Path) -> Release:
    """SUN attributes. A class is a path's folders after the initial, joined as in xlsa17."""
    files = MatFile(folder / "images.mat", "images").texts("images")
    names = MatFile(folder / "attributes.mat", "attributes").texts("attributes")
    path = folder / "attributeLabels_continuous.mat"
    votes = MatFile(path, "labels_cv").rows("labels_cv", len(files), "images")
    scenes = ["_".join(file.split("/")[1:-1]) for file in files]
    classes, labels = np.unique(scenes, return_inverse=True)
    means = _class_means(votes, labels, len(classes))
    dataset = join(folder, files, labels, means, (classes.tolist(), names), votes)
    return Release(dataset, {"paper": splits.SUN_PAPER, "proposed": splits.SUN_PROPOSED})


def read_apy(folder: Path) -> Release:
    """aPascal/aYahoo. A sample is an object, so a photo's second one has the id "FILE#2"."""
    classes = read_lines(folder / "class_names.txt")
    names = read_lines(folder / "attribute_names.txt")
    files, labels, bits = [], [], []
    for part in ("apascal_train", "apascal_test", "ayahoo_test"):
        path = folder / f"{part}.txt"
        lines = [line.split() for line in read_lines(path)]
        width = 6 + len(names)
        if wrong := [number for number, line in enumerate(lines, 1) if len(line) != width]:
            raise InputError(
                f"{path}, line {wrong[0]}: needs a file, class, box and {len(names)} attributes."
            )
        files += [line[0] for line in lines]
        labels.append(find_all([line[1] for line in lines], classes, str(path), "classes"))
        bits.append(read_matrix(path, (len(lines), len(names)), columns=range(6, width)))
    label, per_object = np.concatenate(labels), np.concatenate(bits)
    means = _class_means(per_object, label, len(classes))
    dataset = join(folder, files, label, means, (classes, names), per_object)
    return Release(dataset, {"paper": splits.APY_PAPER, "proposed": splits.APY_PROPOSED})


def _class_means(values: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    sums = np.zeros((classes, values.shape[1]))
    np.add.at(sums, labels, values)
    counts = np.bincount(labels, minlength=classes)[:, None]
    return sums / np.where(counts > 0, counts, np.nan)
