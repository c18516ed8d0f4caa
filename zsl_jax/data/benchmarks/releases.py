"""AwA2, CUB-200-2011, SUN and aPascal/aYahoo, as their authors publish them.

Zhang and Saligrama's release of VGG-19 features, which both papers use, has three of them too.
"""

from collections.abc import Callable
from pathlib import Path, PureWindowsPath

import numpy as np

from zsl_jax.data.benchmarks import splits
from zsl_jax.data.benchmarks.mat import MatFile, from_one
from zsl_jax.data.benchmarks.release import Features, Release, find_all, find_features
from zsl_jax.data.benchmarks.text import read_lines, read_matrix, read_numbered
from zsl_jax.data.benchmarks.xlsa17 import unknown_as_nan
from zsl_jax.errors import InputError

VGG_AWA = "feat-imagenet-vgg-verydeep-19.mat"
VGG_APY = "cnn_feat_imagenet-vgg-verydeep-19.mat"
VGG_CUB = "cnn_feat-imagenet-vgg-verydeep-19.mat"
_AWA_CLASSES, _APY_CLASSES, _CUB_CLASSES = 50, 32, 200
_NOT_VISIBLE = 1


def find_reader(folder: Path) -> Callable[[Path], Release] | None:
    """The reader of the release in this folder, by a file that only that release has."""
    readers = {
        VGG_AWA: _vgg_awa,
        VGG_APY: _vgg_apy,
        VGG_CUB: _vgg_cub,
        "predicates.txt": _awa,
        "image_class_labels.txt": _cub,
        "attributeLabels_continuous.mat": _sun,
        "apascal_train.txt": _apy,
    }
    return next((read for name, read in readers.items() if (folder / name).exists()), None)


def _awa(folder: Path) -> Release:
    """Animals with Attributes 2. It has no list of photos but that of its features."""
    classes, predicates = (read_numbered(folder / f"{n}.txt") for n in ("classes", "predicates"))
    path = folder / "predicate-matrix-continuous.txt"
    values = unknown_as_nan(read_matrix(path, (len(classes), len(predicates))))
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
        species = [PureWindowsPath(file).name.rpartition("_")[0] for file in files]
        labels = find_all(species, classes, str(features.path), "classes")
    named = {"paper": read_lines(folder / "testclasses.txt"), **splits.AWA}
    return Release(features, files, labels, values, classes, predicates, named)


def _cub(folder: Path) -> Release:
    """CUB-200-2011. Its train_test_split.txt is not a zero-shot split, and is not read."""
    classes, files = read_numbered(folder / "classes.txt"), read_numbered(folder / "images.txt")
    places = [up / "attributes.txt" for up in (folder / "attributes", folder, folder / "..")]
    names = read_numbered(next(filter(Path.exists, places), places[0]))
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
    named = _cub_splits(folder, len(classes))
    return Release(find_features(folder), files, labels, values, classes, names, named, per_image)


def _cub_splits(folder: Path, classes: int) -> splits.Splits:
    """The papers' split is known only from a file of the VGG-19 release."""
    if not (path := folder / "train_test_split.mat").exists():
        return splits.CUB
    paper = MatFile(path, "test_cid").indices("test_cid", classes) + 1
    return {"paper": paper.tolist(), **splits.CUB}


def _cub_answers(path: Path, images: int, attributes: int) -> np.ndarray:
    """In percent, like the class table; unknown where the certainty is "not visible"."""
    # Some lines have a sixth field.
    answers = read_matrix(path, (images * attributes, 4), columns=range(4), dtype=np.float32)
    rows = from_one(answers[:, 0], images, f"{path}: the column of images")
    columns = from_one(answers[:, 1], attributes, f"{path}: the column of attributes")
    values = np.full((images, attributes), np.nan, np.float32)
    values[rows, columns] = np.where(answers[:, 3] == _NOT_VISIBLE, np.nan, 100 * answers[:, 2])
    return values


def _sun(folder: Path) -> Release:
    """SUN attributes. A class is a path's folders after the initial, joined as in xlsa17."""
    files = MatFile(folder / "images.mat", "images").texts("images")
    names = MatFile(folder / "attributes.mat", "attributes").texts("attributes")
    path = folder / "attributeLabels_continuous.mat"
    votes = MatFile(path, "labels_cv").rows("labels_cv", len(files), "images")
    scenes = ["_".join(file.split("/")[1:-1]) for file in files]
    classes = sorted(set(scenes))
    labels = np.searchsorted(classes, scenes)
    means = _class_means(votes, labels, len(classes))
    return Release(find_features(folder), files, labels, means, classes, names, splits.SUN, votes)


def _apy(folder: Path) -> Release:
    """aPascal/aYahoo. A sample is an object, so a photo's second one has the id "FILE#2"."""
    classes = read_lines(folder / "class_names.txt")
    names = read_lines(folder / "attribute_names.txt")
    files, labels, bits = [], [], []
    for part in ("apascal_train", "apascal_test", "ayahoo_test"):
        path = folder / f"{part}.txt"
        lines = [line.split() for line in read_lines(path)]
        width = 6 + len(names)
        if wrong := [number for number, line in enumerate(lines, 1) if len(line) != width]:
            needed = f"a file, class, box and {len(names)} attributes"
            raise InputError(f"{path}, line {wrong[0]}: needs {needed}.")
        files += [line[0] for line in lines]
        labels.append(find_all([line[1] for line in lines], classes, str(path), "classes"))
        bits.append(read_matrix(path, (len(lines), len(names)), columns=range(6, width)))
    label, values = np.concatenate(labels), np.concatenate(bits)
    means = _class_means(values, label, len(classes))
    return Release(find_features(folder), files, label, means, classes, names, splits.APY, values)


def _class_means(values: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    sums = np.zeros((classes, values.shape[1]))
    np.add.at(sums, labels, values)
    counts = np.bincount(labels, minlength=classes)[:, None]
    return sums / np.where(counts > 0, counts, np.nan)


def _vgg_awa(folder: Path) -> Release:
    """The test features' classes are the papers' unseen ones."""
    mat = MatFile(folder / VGG_AWA, "train_feat", "train_labels", "test_feat", "test_labels")
    train, test = (mat.indices(f"{part}_labels", _AWA_CLASSES) for part in ("train", "test"))
    first = mat.rows("train_feat", len(train), "labels")
    second = mat.rows("test_feat", len(test), "labels")
    if first.shape[1] != second.shape[1] or np.isin(test, train).any():
        raise InputError(f"{mat.path}: the two parts need equal widths and no class in common.")
    key = "predicateMatrixContinuous"
    values = unknown_as_nan(MatFile(folder / f"{key}.mat", key).rows(key, _AWA_CLASSES, "classes"))
    named = {"paper": (np.unique(test) + 1).tolist(), **splits.AWA}
    return _vgg(mat.path, np.r_[train, test], values, named, np.vstack([first, second]))


def _vgg_apy(folder: Path) -> Release:
    """Classes are numbered as in the benchmark: Pascal, then Yahoo."""
    mat = MatFile(folder / "class_attributes.mat", "labels", "class_attributes")
    values = mat.rows("class_attributes", _APY_CLASSES, "classes")
    return _vgg(folder / VGG_APY, mat.indices("labels", _APY_CLASSES), values, splits.APY)


def _vgg_cub(folder: Path) -> Release:
    """Labels are the second column of pairs (image, class)."""
    mat = MatFile(folder / "image_class_labels.mat", "imageClassLabels")
    pairs = mat.rows("imageClassLabels", 2, "columns").T
    labels = from_one(pairs[:, 1], _CUB_CLASSES, f"{mat.path}: 'imageClassLabels'")
    mat = MatFile(folder / "class_attribute_labels_continuous.mat", "classAttributes")
    values = mat.rows("classAttributes", _CUB_CLASSES, "classes")
    return _vgg(folder / VGG_CUB, labels, values, _cub_splits(folder, _CUB_CLASSES))


def _vgg(
    path: Path,
    labels: np.ndarray,
    values: np.ndarray,
    named: splits.Splits,
    features: np.ndarray | None = None,
) -> Release:
    """It has no names, unless the benchmark's own lists were copied beside it."""

    def names(*files: str) -> list[str] | None:
        for file in filter(Path.exists, map(path.with_name, files)):
            return read_lines(file) if file.name.endswith("_names.txt") else read_numbered(file)
        return None

    if features is None:
        features = MatFile(path, "cnn_feat").rows("cnn_feat", len(labels), "labels")
    classes = names("classes.txt", "class_names.txt")
    attributes = names("predicates.txt", "attributes.txt", "attribute_names.txt")
    return Release(Features(path, features), (), labels, values, classes, attributes, named)
