"""An album: photos in folders that name their classes, and perhaps their split."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from zsl_jax.data.dataset import UNLABELLED
from zsl_jax.data.names import NOT_FOUND, class_positions, folded, some
from zsl_jax.data.tables.sheet import Problems
from zsl_jax.errors import InputError, suggestion

_TRAINING = ("train", "training")
_HELD_OUT = ("test", "testing", "val", "valid", "validation")


class Filing(NamedTuple):
    """What a photo's folders say of it. `train` is None in an album that is not split."""

    label: int
    train: bool | None


def photo_root(album: Path) -> Path:
    """The folder from which photos' ids start: images/ in any letter case, else the album."""
    found = [path for path in album.iterdir() if path.name.lower() == "images" and path.is_dir()]
    if album / "images" in found:
        return album / "images"
    if len(found) > 1:
        raise InputError(f"{album}: holds {some(path.name for path in found)}. Keep only one.")
    return found[0] if found else album


def read_folders(
    root: Path, files: Sequence[Path], class_names: Sequence[str], table: str, problems: Problems
) -> dict[Path, Filing]:
    """Reads [SPLIT/]CLASS/... below `root`. `table` is the class table's name, for messages."""
    folders = [file.relative_to(root).parent.parts for file in files]
    is_split = _is_split(sorted({parts[0] for parts in folders if parts}), class_names)
    depth = 2 if is_split else 1
    named = list(dict.fromkeys(parts[:depth] for parts in folders if len(parts) >= depth))
    rows = class_positions([parts[-1] for parts in named], class_names).tolist()
    labels = dict(zip(named, rows, strict=True))
    for parts, label in labels.items():
        if label == NOT_FOUND:
            near = suggestion(parts[-1], class_names)
            problems.add(f"{root.joinpath(*parts)}: {table} has no class of this name.{near}")
    return {
        file: Filing(
            labels.get(parts[:depth], UNLABELLED),
            parts[:depth] in labels and folded(parts[0]) in _TRAINING if is_split else None,
        )
        for file, parts in zip(files, folders, strict=True)
    }


def folder_classes(root: Path, files: Sequence[Path]) -> tuple[str, ...]:
    """The classes that an album's folders name."""
    folders = [parts for file in files if (parts := file.relative_to(root).parent.parts)]
    depth = int(_is_split([parts[0] for parts in folders], ()))
    return tuple(dict.fromkeys(parts[depth] for parts in folders if len(parts) > depth))


def _is_split(folders: Sequence[str], class_names: Sequence[str]) -> bool:
    # A train may be a class, as it is in Pascal VOC.
    all_classes = NOT_FOUND not in class_positions(folders, class_names)
    return not all_classes and all(folded(name) in _TRAINING + _HELD_OUT for name in folders)
