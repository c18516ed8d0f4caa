"""The record of what made a set of features, which datasets and models keep as text.

One backbone's record is an `Identity`. Features side by side have "A[384] + B[768]".
"""

import dataclasses
import itertools
import re
import uuid
import warnings
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Literal, NamedTuple

from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.files import PathLike, expanded, user_folder, write_text

_FORM = re.compile(r"(.+)#v(\d+)-([0-9a-f]{16})(\+centre)?(\+deep)?(\+redone)?(\+tuned)?")
_PART = re.compile(r"(.+?)\[(\d+)\](?: \+ |$)")
# A folder's last name, and the tag of this machine's note of its path. No hub name has a colon.
_PORTABLE = re.compile(r"folder:(.*)~([0-9a-f]{8})")

Frame = Literal["whole", "centre"]


class Settings(NamedTuple):
    """How a photo becomes features.

    Attributes:
        framing: "whole" squashes the photo to the model's size. "centre" is the model's own resize
            and crop.
        stretch: whether grey pixels of more than 8 bits are stretched from black to white.
        pooling: which tokens stand for the photo, in a model with no class token or pooling layer.
        faithful: whether colour profiles, deep colour, raw data and a TIFF's pages are heeded.
    """

    framing: Frame
    stretch: bool
    pooling: Literal["first", "mean"]
    faithful: bool


# By a record's version. New features get the last.
SETTINGS = {
    1: Settings("centre", stretch=False, pooling="first", faithful=False),
    2: Settings("centre", stretch=True, pooling="mean", faithful=False),
    3: Settings("whole", stretch=True, pooling="mean", faithful=True),
}


@dataclasses.dataclass(frozen=True)
class Identity:
    """Written as "PLACE#v3-DIGEST", with a mark such as "+deep" for each flag that holds.

    Attributes:
        place: a folder, absolute or `portable`; or a hub name, with "@COMMIT" where that is known.
        version: a key of `SETTINGS`.
        digest: covers the weights and the preprocessing, and whether the tokens are averaged or
            the model's crop is left out.
        centre: whether the model's crop is used, though the version would leave it out.
        deep: whether stretching changed some grey photo.
        redone: whether faithful decoding changed some photo.
        tuned: whether `experiments.finetune` trained the backbone on labelled photos.
    """

    place: str
    version: int
    digest: str
    centre: bool = False
    deep: bool = False
    redone: bool = False
    tuned: bool = False

    @classmethod
    def parse(cls, backbone: str | None) -> "Identity | None":
        """None for any other name."""
        found = _FORM.fullmatch(backbone or "")
        if not found:
            return None
        return cls(found[1], int(found[2]), found[3], *map(bool, found.groups()[3:]))

    def __str__(self) -> str:
        flags = "centre", "deep", "redone", "tuned"
        marks = "".join(f"+{flag}" for flag in flags if getattr(self, flag))
        return f"{self.place}#v{self.version}-{self.digest}{marks}"


class Part(NamedTuple):
    """One backbone, and its features' place among all."""

    backbone: str
    columns: slice


def parts_of(backbone: str | None) -> list[Part]:
    """A single backbone is one part, which takes all the features."""
    found = _PART.findall(backbone or "")
    if len(found) < 2:
        return [Part(backbone or "unrecorded", slice(0, None))]
    ends = itertools.accumulate(int(width) for _, width in found)
    return [Part(n, slice(end - int(w), end)) for (n, w), end in zip(found, ends, strict=True)]


def listed(backbones: PathLike) -> list[str]:
    """The names in a record, or in "A,B". A folder's own name may hold a comma."""
    text = str(backbones)
    if len(parts := parts_of(text)) > 1:
        return [part.backbone for part in parts]
    is_single = Identity.parse(text) or expanded(text).is_dir()
    return [text] if is_single else [name.strip() for name in text.split(",")]


def is_tuned(backbone: str | None) -> bool:
    """Whether any part was fine-tuned on labelled photos."""
    return any(each and each.tuned for _, each in _parsed(backbone))


def reads_photos(backbone: str | None) -> bool:
    """Whether `embed` made all the features, so that it can make more."""
    return all(each for _, each in _parsed(backbone))


def fingerprint(record: str | None) -> str:
    """What the features depend on, wherever the backbones lie. Stored indexes hold its hash."""
    parts = _parsed(record)
    return "".join(f"{e.version} {e.digest}" if e else recalled(text) for text, e in parts)


def backbones_differ(one: str, other: str) -> bool:
    """Whether features with these two records must not be mixed.

    The place does not count, and the version counts only where it changed how a photo was decoded.
    """
    if one == other:
        return False
    ours, theirs = ([part.backbone for part in parts_of(each)] for each in (one, other))
    return len(ours) != len(theirs) or any(map(_parts_differ, ours, theirs))


def moved(backbone: str | None, new_places: PathLike) -> str:
    """The record with a new place for each backbone. Loading it checks the digests."""
    count, places = len(parts_of(backbone)), listed(new_places)
    if len(places) != count:
        raise InputError(f"The model has {count} backbones. Give as many places, as in A,B.")
    if not reads_photos(backbone):
        raise InputError(
            "No backbone is recorded, because `zsl-jax embed` did not make the features."
        )
    return _with_places(backbone, [place_of(place) for place in places])


def portable(record: str | None) -> str | None:
    """A record or an encoder's name with no path in it. This machine remembers the folders."""
    if not record:
        return record
    places = [each.place if each else text for text, each in _parsed(record)]
    return _with_places(record, [_remembered(place) for place in places])


def place_of(name: PathLike) -> str:
    """A folder's absolute path, or else the name as it is."""
    if not str(name):
        raise InputError("The backbone's name is empty. Give a hub name or a folder.")
    return str(expanded(name).resolve() if expanded(name).is_dir() else name)


def folder_of(place: str) -> Path | None:
    """The folder that a place stands for, or None if it is a hub name."""
    path = recalled(place)
    if Path(path).is_dir():
        return Path(path)
    # As a Windows path, an absolute path from any kind of machine has an anchor.
    if PureWindowsPath(path).anchor or path.startswith((".", "~", "folder:")):
        shown = _PORTABLE.sub(r"\1", path)
        raise InputError(
            f"The folder {shown} is not there. If it is a backbone's and has moved, give the new "
            "place with --backbone."
        )
    return None


def recalled(place: str) -> str:
    """The path behind a portable name, if this machine has a note of it."""
    found = _PORTABLE.fullmatch(place)
    try:
        return (_notes() / found[2]).read_text("utf-8") if found else place
    except (OSError, UnicodeError):
        return place


def _parsed(record: str | None) -> list[tuple[str, Identity | None]]:
    return [(part.backbone, Identity.parse(part.backbone)) for part in parts_of(record)]


def _parts_differ(one: str, other: str) -> bool:
    if (first := Identity.parse(one)) and (second := Identity.parse(other)):
        older, newer = sorted((first, second), key=lambda each: each.version)
        stretched_apart = older.version == 1 < newer.version and newer.deep
        redone_apart = older.version < 3 and newer.redone
        return first.digest != second.digest or stretched_apart or redone_apart
    texts = [recalled(one), recalled(other)]
    if any(map(_PORTABLE.fullmatch, texts)):  # Of another machine's folder, only the name is left.
        texts = [PureWindowsPath(_PORTABLE.sub(r"\1", text)).name for text in texts]
    return texts[0] != texts[1]


def _with_places(record: str | None, places: Sequence[str]) -> str:
    names = []
    for (text, columns), place in zip(parts_of(record), places, strict=True):
        recorded = Identity.parse(text)
        name = str(dataclasses.replace(recorded, place=place)) if recorded else place
        names.append(name if len(places) == 1 else f"{name}[{columns.stop - columns.start}]")
    return " + ".join(names)


def _notes() -> Path:
    return user_folder() / "folders"


def _remembered(place: str) -> str:
    """Tags are random, so they tell folders of one name apart and say nothing of the path."""
    if not PureWindowsPath(place).root:
        return place
    tag = uuid.uuid4().hex[:8]
    try:
        known = {note.read_text("utf-8"): note.name for note in _notes().glob("[0-9a-f]" * 8)}
        if place in known:
            tag = known[place]
        else:
            write_text(_notes() / tag, place)
    except (InputError, OSError, UnicodeError) as error:
        message = f"The model will not find {place} again, because no note of it can be kept."
        warnings.warn(f"{message} ({error})", ZslWarning, stacklevel=2)
    return f"folder:{PureWindowsPath(place).name}~{tag}"
