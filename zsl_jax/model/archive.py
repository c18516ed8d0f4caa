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
    arrays = {}
    for name in (name for name in archive.namelist() if name.endswith(".npy")):
        # Read whole, so that its checksum is tested whatever its header declares.
        array = np.lib.format.read_array(io.BytesIO(archive.read(name)), allow_pickle=False)
        if array.dtype.kind not in "biufc":
            raise ValueError(f"an array holds {array.dtype}")
        arrays[name.removesuffix(".npy")] = array
    return arrays


def with_prefix(arrays: Arrays, prefix: str) -> Arrays:
    """The arrays whose names start so, by the rest of their names."""
    return {n.removeprefix(prefix): array for n, array in arrays.items() if n.startswith(prefix)}
