"""The keys of a store. Each is a hash, so it tells nothing of where a file lies."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from zsl_jax.data.backbones import SETTINGS, Frame, fingerprint
from zsl_jax.files import version_of
from zsl_jax.io.photos.boxes import Box
from zsl_jax.networks.weights import stamp_of
from zsl_jax.threads import cores, in_order

_QUIET_SECONDS = 2


class Keys:
    """Reads photos' files, to key their rows by their content and by the backbones' identities."""

    def __init__(self, files: Sequence[Path], identities: Sequence[str], hidden: bool) -> None:
        self._backbones = [fingerprint(each) for each in identities]
        self._versions = {file: version_of(file) for file in files}
        distinct = list(self._versions)
        read = in_order(_content_hash, distinct, cores())
        counted = tqdm(
            read, "Reading", len(distinct), unit="photo", disable=hidden, delay=_QUIET_SECONDS
        )
        self._contents = dict(zip(distinct, counted, strict=True))

    def of(self, file: Path, box: Box | None) -> bytes | None:
        """The key of a crop. None if its file could not be read, or has been written since."""
        if not self._contents[file] or version_of(file) != self._versions[file]:
            return None
        # The suffix tells a camera's raw file from a TIFF.
        return _hashed(self._backbones, self._contents[file], file.suffix.lower(), box)


def backbone_key(folder: Path, frame: Frame | None) -> bytes:
    """The key of the identity that a model's files have as they are now."""
    return _hashed(stamp_of(folder), frame, max(SETTINGS))


def _content_hash(file: Path) -> str | None:
    try:
        if not file.is_file():  # A pipe would never end.
            return None
        with file.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()
    except OSError:  # Reading it as a photo will say why.
        return None


def _hashed(*parts: object) -> bytes:
    return hashlib.sha256(ascii(parts).encode()).digest()
