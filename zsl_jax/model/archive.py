"""A zip of one JSON record and some arrays. Its checksums catch damage."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from zsl_jax.data import limits
from zsl_jax.files import atomic

RECORD = "model.json"
Arrays = dict[str, Any]


def write(path: Path, record: dict[str, Any], arrays: Arrays) -> None:
    """Writes atomically. The same content gives the same bytes."""
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(zipfile.ZipInfo(RECORD), json.dumps(record, indent=1))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                plain = np.asarray(array, order="C")
                np.lib.format.write_array(member, plain, (1, 0), allow_pickle=False)
        check_sizes(path, archive)


def check_sizes(path: Path, archive: zipfile.ZipFile) -> None:
    """Refuses an archive that declares too much, before any of it is unpacked."""
    members = archive.infolist()
    limits.check_limit(path, len(members), limits.MODEL_MEMBERS, "members")
    limits.check_limit(path, sum(m.file_size for m in members), limits.MODEL_BYTES, "bytes")
    record_size = archive.getinfo(RECORD).file_size
    limits.check_limit(path, record_size, limits.MODEL_RECORD_BYTES, f"bytes of {RECORD}")


def read_arrays(archive: zipfile.ZipFile) -> Arrays:
    """Every .npy member, by its name without the suffix."""
    names = [name for name in archive.namelist() if name.endswith(".npy")]
    return {name.removesuffix(".npy"): _array(archive.read(name)) for name in names}


def _array(content: bytes) -> np.ndarray:
    # Not numpy.load, which allocates whatever the header declares.
    np.lib.format.read_magic(stream := io.BytesIO(content))
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in "biufc":
        raise ValueError(f"an array holds {dtype}")
    values = np.frombuffer(content, dtype, offset=stream.tell())
    return values.reshape(shape, order="F" if fortran else "C")
