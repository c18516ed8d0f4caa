"""The benchmarks' own releases: annotations, joined to features and split."""

from collections.abc import Callable
from pathlib import Path

from zsl_jax.data.benchmarks import annotations, vgg
from zsl_jax.data.benchmarks.release import Release

# A file that only this release has, and its reader.
_READERS: dict[str, Callable[[Path], Release]] = {
    vgg.AWA_FEATURES: vgg.read_awa,
    vgg.APY_FEATURES: vgg.read_apy,
    vgg.CUB_FEATURES: vgg.read_cub,
    "predicates.txt": annotations.read_awa,
    "image_class_labels.txt": annotations.read_cub,
    "attributeLabels_continuous.mat": annotations.read_sun,
    "apascal_train.txt": annotations.read_apy,
}


def find_reader(folder: Path) -> Callable[[Path], Release] | None:
    """The reader of the release in this folder, if it holds one."""
    return next((read for name, read in _READERS.items() if (folder / name).exists()), None)
