"""Zhang and Saligrama's release of VGG-19 features, which both papers use. It has no names."""

from pathlib import Path

import numpy as np

from zsl_jax.data.benchmarks import splits
from zsl_jax.data.benchmarks.annotations import cub_splits
from zsl_jax.data.benchmarks.mat import MatFile, from_one
from zsl_jax.data.benchmarks.release import Release
from zsl_jax.data.benchmarks.text import read_lines, read_numbered
from zsl_jax.data.benchmarks.xlsa17 import unknown_as_nan
from zsl_jax.data.dataset import Dataset
from zsl_jax.errors import InputError
from zsl_jax.files import naming

AWA_FEATURES = "feat-imagenet-vgg-verydeep-19.mat"
APY_FEATURES = "cnn_feat_imagenet-vgg-verydeep-19.mat"
CUB_FEATURES = "cnn_feat-imagenet-vgg-verydeep-19.mat"
_AWA_CLASSES, _APY_CLASSES, _CUB_CLASSES = 50, 32, 200


def read_awa(folder: Path) -> Release:
    """The test features' classes are the papers' unseen ones."""
    mat = MatFile(folder / AWA_FEATURES, "train_feat", "train_labels", "test_feat", "test_labels")
    train, test = (mat.indices(f"{part}_labels", _AWA_CLASSES) for part in ("train", "test"))
    blocks = (
        mat.rows("train_feat", len(train), "labels"),
        mat.rows("test_feat", len(test), "labels"),
    )
    if blocks[0].shape[1] != blocks[1].shape[1] or np.isin(test, train).any():
        raise InputError(
            f"{mat.path}: the two parts must have equal widths and no class in common."
        )
    key = "predicateMatrixContinuous"
    values = MatFile(folder / f"{key}.mat", key).rows(key, _AWA_CLASSES, "classes")
    dataset = _dataset(
        folder, np.concatenate(blocks), np.concatenate([train, test]), unknown_as_nan(values)
    )
    return Release(
        dataset, {"paper": (np.unique(test) + 1).tolist(), "proposed": splits.AWA_PROPOSED}
    )


def read_apy(folder: Path) -> Release:
    """Classes are numbered as in the benchmark: Pascal, then Yahoo."""
    mat = MatFile(folder / "class_attributes.mat", "labels", "class_attributes")
    labels = mat.indices("labels", _APY_CLASSES)
    features = MatFile(folder / APY_FEATURES, "cnn_feat").rows("cnn_feat", len(labels), "labels")
    values = mat.rows("class_attributes", _APY_CLASSES, "classes")
    dataset = _dataset(folder, features, labels, values)
    return Release(dataset, {"paper": splits.APY_PAPER, "proposed": splits.APY_PROPOSED})


def read_cub(folder: Path) -> Release:
    """Labels are the second column of pairs (image, class)."""
    mat = MatFile(folder / "image_class_labels.mat", "imageClassLabels")
    pairs = mat.rows("imageClassLabels", 2, "columns").T
    labels = from_one(pairs[:, 1], _CUB_CLASSES, f"{mat.path}: 'imageClassLabels'")
    features = MatFile(folder / CUB_FEATURES, "cnn_feat").rows("cnn_feat", len(labels), "labels")
    mat = MatFile(folder / "class_attribute_labels_continuous.mat", "classAttributes")
    values = mat.rows("classAttributes", _CUB_CLASSES, "classes")
    return Release(_dataset(folder, features, labels, values), cub_splits(folder, _CUB_CLASSES))


def _dataset(folder: Path, features: np.ndarray, labels: np.ndarray, values: np.ndarray) -> Dataset:
    classes = _names(folder, "classes.txt", "class_names.txt")
    attributes = _names(folder, "predicates.txt", "attributes.txt", "attribute_names.txt")
    seen = np.zeros(len(values), bool)
    with naming(folder):
        return Dataset(
            features, labels, values, seen, class_names=classes, attribute_names=attributes
        )


def _names(folder: Path, *files: str) -> list[str] | None:
    """Names from the benchmark's own list, if that was copied here."""
    for file in files:
        if (folder / file).exists():
            return (read_lines if file.endswith("_names.txt") else read_numbered)(folder / file)
    return None
