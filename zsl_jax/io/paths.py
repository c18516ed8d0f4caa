"""Whether a path that another program wrote means a photo here, since cameras share file names."""

# A path from a table may be too long or forbidden, at which pathlib raises and os.path says no.
# ruff: noqa: PTH112, PTH113

import filecmp
import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path

from zsl_jax.data.names import folded

_ABSOLUTE = re.compile(r"[/\\~]|\w+:[/\\]")
# Every camera may have these. The second is a card's, such as 100RECNX.
_COMMON_FOLDER = re.compile(r"dcim|\d{3}[\w ]{5}|images?|photos?|pictures?")
_HOMES = "home", "users"


def parts_of(path: str) -> list[str]:
    """The folders and the name in a path of any system.

    >>> parts_of("./north//1.jpg")
    ['north', '1.jpg']
    """
    return [part for part in re.split(r"[/\\]", path) if part not in ("", ".", "..")]


def whole_path(file: Path) -> Path:
    """The absolute path, in which links keep their names."""
    return Path(os.path.normpath(file.absolute()))


def may_mean(listed: str, photo: Path, table: Path) -> bool:
    """Whether a path in the file `table` may mean this photo, which has the same name."""
    folders, is_absolute = parts_of(listed)[:-1], bool(_ABSOLUTE.match(listed))
    fits = _ends_in(whole_path(photo), folders, is_absolute)
    fits = fits or _ends_in(photo.resolve(), folders, is_absolute)
    return fits and not is_namesake(listed, photo, table)


def is_namesake(listed: str, photo: Path, table: Path) -> bool:
    """Whether the path leads from the folder of the file `table` to another photo than this."""
    if _ABSOLUTE.match(listed) or not (os.path.isfile(table) and os.path.isfile(photo)):
        return False
    beside = table.parent.joinpath(*parts_of(listed)[:-1], photo.name)
    return os.path.isfile(beside) and not _are_alike(beside, photo)


def lies_below(photo: Path, folder: str) -> bool:
    """Whether a folder's path may be that of one above the photo."""
    photo, folders = whole_path(photo), parts_of(folder)
    is_absolute = bool(_ABSOLUTE.match(folder))
    return any(_ends_in(path, folders, is_absolute) for path in (photo, *photo.parents))


def is_other_camera(name: str, photo: Path) -> bool:
    """Whether it names a sister of a folder above the photo, as cam1 is of cam2."""
    parents = whole_path(photo).parents
    own = [folded(parent.name) for parent in parents]
    if not (parts := parts_of(name)) or folded(name := parts[-1]) in own:
        return False
    letters, *others = (re.sub(r"\d+", "0", each) for each in (folded(name), *own))
    is_renumbered = letters != "0" and letters in others
    return is_renumbered or (len(parents) > 1 and os.path.isdir(parents[1] / name))


def _ends_in(photo: Path, folders: Sequence[str], is_absolute: bool) -> bool:
    """A relative path must fit throughout. An absolute one may begin on another machine."""
    own, listed = ([*map(folded, reversed(each))] for each in (photo.parent.parts, folders))
    shared = len([*itertools.takewhile(bool, map(str.__eq__, own, listed))])
    if shared == len(listed):
        return True
    if shared + 1 < len(own):
        below = photo.relative_to(photo.parents[shared])
        if os.path.isfile(sister := photo.parents[shared + 1] / folders[-shared - 1] / below):
            return _are_alike(sister, photo)
    above = listed[shared + 1 : shared + 2]
    are_sisters = bool(above) and above == own[shared + 1 : shared + 2] and above[0] not in _HOMES
    is_telling = not all(map(_COMMON_FOLDER.fullmatch, listed[:shared]))
    return is_absolute and is_telling and not are_sisters


def _are_alike(file: Path, photo: Path) -> bool:
    return photo.is_file() and (file.samefile(photo) or filecmp.cmp(file, photo, shallow=False))
