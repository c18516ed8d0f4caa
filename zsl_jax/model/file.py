"""The model file, as docs/data.md describes it: a zip of one JSON record and its arrays."""

import contextlib
import dataclasses
import functools
import hashlib
import io
import json
import typing
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import jax
import msgspec
import numpy as np

from zsl_jax import formats
from zsl_jax.core.fitted import Fitted
from zsl_jax.core.method import Method
from zsl_jax.core.preprocessing import Preprocessing
from zsl_jax.data import limits
from zsl_jax.data.backbones import portable
from zsl_jax.data.outputs import MODEL, MODEL_RECORD, check_output
from zsl_jax.errors import InputError
from zsl_jax.files import atomic, naming, user_folder
from zsl_jax.model import method_record
from zsl_jax.model.state import M, State
from zsl_jax.model.upgrades import UPGRADES
from zsl_jax.world.closed_world import ClosedWorld
from zsl_jax.world.open_world import OpenWorld
from zsl_jax.world.young_world import YoungWorld

_JUDGES = {kind.stored_as: kind for kind in (OpenWorld, ClosedWorld, YoungWorld)}


def write(path: Path, model: State) -> None:
    """Writes a model. The same one gives the same bytes."""
    check_output(path, MODEL)
    sources = model.sources
    model = dataclasses.replace(
        model,
        fitted=model.fitted.unrotated(),
        backbone=portable(model.backbone),
        sources=sources and dataclasses.replace(sources, encoder=portable(sources.encoder)),
    )
    arrays: dict[str, np.ndarray] = {}
    header = {"format": formats.newest(UPGRADES), "written_by": f"zsl-jax {formats.RELEASE}"}
    record = header | {"world": model.judge.stored_as} | _recorded(model, "", arrays)
    with (
        _unchanged_since_read(path, model),
        atomic(path) as scratch,
        zipfile.ZipFile(scratch, "w") as archive,
    ):
        archive.writestr(zipfile.ZipInfo(MODEL_RECORD), json.dumps(record, indent=1))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)
        _check_sizes(path, archive)


def read(path: Path, kind: type[M]) -> M:
    """Reads a model of any released format, and checks that its parts suit each other."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Name the file that `zsl-jax fit` wrote.")
    limits.check_file(path, limits.MODEL_BYTES)
    version = _digest(path)  # Taken first, so that a change while it is read counts as a change.
    try:
        with zipfile.ZipFile(path) as archive:
            _check_sizes(path, archive)
            record = json.loads(archive.read(MODEL_RECORD))
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            # Each is read whole, so that its checksum is tested whatever its header declares.
            arrays = {name.removesuffix(".npy"): _array(archive.read(name)) for name in names}
        with naming(path):
            record = _restored(record, arrays)
            for upgrade in formats.pending(UPGRADES, record["format"]):
                record = upgrade(record, arrays)
            model = _typed(record, kind)
        _try_out(model)
        model.origins[path.resolve()] = version
        return model
    except InputError:
        raise
    except Exception as error:  # Damage surfaces as any error of the parsers, or of the method.
        raise InputError(
            f"{path}: not a whole model file: it is cut short, damaged or something else "
            f"({error!s:.80}). Copy it again, or make it with `zsl-jax fit`."
        ) from error


@contextlib.contextmanager
def _unchanged_since_read(path: Path, model: State) -> Iterator[None]:
    """Refuses to replace the model's own file if another run has changed it meanwhile."""
    if (place := path.resolve()) not in model.origins:
        yield
        return
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # Without the lock, only a moment is left unguarded.
            stack.enter_context(filelock.FileLock(user_folder() / "saving.lock"))
        if place.exists() and _digest(place) != model.origins[place]:
            raise InputError(
                f"{path}: another run has changed it since this model was read, and its work would "
                "be lost. Run this again on the new file, or name another file to write."
            )
        yield
        model.origins[place] = _digest(place)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _recorded(value: Any, place: str, arrays: dict[str, np.ndarray]) -> Any:
    """Turns it into JSON values. An array goes to `arrays`, and leaves its name and shape."""
    if isinstance(value, Method):
        return method_record.encode(value)
    if isinstance(value, np.ndarray | jax.Array):
        arrays[f"{place[1:]}.npy"] = np.asarray(value, order="C")
        return {"array": place[1:], "shape": value.shape}
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in _stored_fields(value)}
    if isinstance(value, dict):
        return {name: _recorded(part, f"{place}/{name}", arrays) for name, part in value.items()}
    return msgspec.to_builtins(value, enc_hook=np.generic.item)


def _restored(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The record with its arrays back in their places."""
    if not isinstance(value, dict):
        return value
    if value.keys() != {"array", "shape"} or not isinstance(value["shape"], list):
        return {name: _restored(part, arrays) for name, part in value.items()}
    if (array := arrays[value["array"]]).shape != tuple(value["shape"]):
        raise ValueError(f"{value['array']} has another shape than was recorded")
    return array


def _typed(record: dict[str, Any], kind: type[M]) -> M:
    """Builds the model. A method and a judge are of the types that the record names."""
    convert = functools.partial(msgspec.convert, dec_hook=_placed)
    stored = record["fitted"]
    method, params = method_record.decode(stored["method"], stored["params"])
    preprocessing = convert(stored["preprocessing"], Preprocessing)
    fitted = Fitted(method=method, params=params, preprocessing=preprocessing)
    types = typing.get_type_hints(kind) | {"judge": _JUDGES[record["world"]]}
    names = [field.name for field in _stored_fields(kind) if field.name != "fitted"]
    return kind(fitted=fitted, **{n: convert(record[n], types[n]) for n in names if n in record})


def _stored_fields(kind: Any) -> list[dataclasses.Field]:
    return [field for field in dataclasses.fields(kind) if field.metadata.get("stored", True)]


def _placed(kind: type, value: Any) -> Any:
    return jax.device_put(value) if kind is jax.Array else value


def _try_out(model: State) -> None:
    """Answers two samples, which finds missing params and wrong shapes, and compiles."""
    try:
        samples = model.scaling(np.ones((2, model.judged_width)))
        model.searcher.log_odds(samples, np.arange(len(model.table.attribute_names)))
        has_candidates = bool(model.candidates.class_names)
        (model.classifier if has_candidates else model.classifier_among(model.table)).verdict(
            samples
        )
        for finding in (model.expectation, model.estimate, model.certificate, model.calibration):
            str(finding)  # Putting it into words uses its numbers.
    except InputError as error:
        raise ValueError(error) from error


def _array(content: bytes) -> np.ndarray:
    array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    if array.dtype.kind not in "biufc":
        raise ValueError(f"an array holds {array.dtype}")
    return array


def _check_sizes(path: Path, archive: zipfile.ZipFile) -> None:
    """Refuses an archive that declares too much, before any of it is unpacked."""
    members, record = archive.infolist(), archive.getinfo(MODEL_RECORD)
    limits.check_limit(path, len(members), limits.MODEL_MEMBERS, "members")
    limits.check_limit(path, sum(m.file_size for m in members), limits.MODEL_BYTES, "bytes")
    limits.check_limit(
        path, record.file_size, limits.MODEL_RECORD_BYTES, f"bytes of {MODEL_RECORD}"
    )
