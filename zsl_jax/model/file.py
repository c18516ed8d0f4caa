"""The model file, as docs/model-file.md describes it. Every later release must read format 1."""

import dataclasses
import json
import zipfile
from pathlib import Path
from typing import Any

import jax
import numpy as np

from zsl_jax import __version__
from zsl_jax.data import ClassTable, limits
from zsl_jax.errors import InputError
from zsl_jax.files import naming
from zsl_jax.interface.candidates import Candidates
from zsl_jax.interface.decision import decide
from zsl_jax.interface.fitted import Fitted
from zsl_jax.interface.method import REGISTRY, Method
from zsl_jax.interface.preprocessing import Preprocessing, Scaling, prepare
from zsl_jax.model import archive
from zsl_jax.model.archive import Arrays
from zsl_jax.model.results import Expectation
from zsl_jax.selective import Certificate, Estimate
from zsl_jax.wrappers.learned import LearnedConfidence
from zsl_jax.wrappers.transductive import Transductive

FORMAT = 1
# These names are in users' files, whatever the classes come to be called.
WRAPPERS: dict[str, type[Method]] = {
    "+learned_confidence": LearnedConfidence,
    "+transductive": Transductive,
}
_SIDES = "features", "attributes"
_PARAMS = "params/"


def write(
    path: Path,
    *,
    fitted: Fitted,
    table: ClassTable,
    candidates: ClassTable,
    backbone: str | None,
    uncovered: tuple[str, ...],
    **findings: Expectation | Estimate | Certificate | None,
) -> None:
    """Writes a model's fields."""
    fitted = fitted.unrotated()
    arrays: Arrays = {_PARAMS + name: value for name, value in fitted.params.items()}
    scalings = {side: getattr(fitted.preprocessing, side) for side in _SIDES}
    for side, scaling in scalings.items():
        arrays |= {f"{side}/shift": scaling.shift, f"{side}/scale": scaling.scale}
    arrays |= {
        "attributes/typical": fitted.preprocessing.typical,
        "classes/signatures": table.attributes,
        "classes/seen": table.seen,
        "candidates/signatures": candidates.attributes,
    }
    record = {
        "format": FORMAT,
        "written_by": f"zsl-jax {__version__}",
        "method": _encode(fitted.method),
        "unit_length": {side: scaling.unit for side, scaling in scalings.items()},
        "backbone": backbone,
        **{name: found and dataclasses.asdict(found) for name, found in findings.items()},
        "uncovered": uncovered,
        "attributes": table.attribute_names,
        "classes": table.class_names,
        "candidates": candidates.class_names,
    }
    archive.write(path, record, arrays)


def read(path: Path) -> dict[str, Any]:
    """Reads a model's fields, and checks that they suit each other."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Name the file that `zsl-jax fit` wrote.")
    limits.check_file(path, limits.MODEL_BYTES)
    try:
        with zipfile.ZipFile(path) as opened:
            archive.check_sizes(path, opened)
            record = json.loads(opened.read(archive.RECORD))
            with naming(path):
                if record["format"] != FORMAT:
                    raise InputError(
                        f"has format {record['format']!r:.20}, and this release reads format "
                        f"{FORMAT}. Upgrade zsl-jax."
                    )
                return _fields(record, archive.read_arrays(opened))
    except InputError:
        raise
    except Exception as error:  # Damage surfaces as any error of the parsers, or of the method.
        raise InputError(
            f"{path}: not a whole model file: it is cut short, damaged or something else "
            f"({error!s:.80}). Copy it again, or make it with `zsl-jax fit`."
        ) from error


def _fields(record: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    features, attributes = (
        Scaling(
            shift=arrays[f"{side}/shift"],
            scale=arrays[f"{side}/scale"],
            unit=_typed(record["unit_length"][side], bool),
        )
        for side in _SIDES
    )
    fitted = Fitted(
        method=_decode(record["method"]),
        params={n.removeprefix(_PARAMS): a for n, a in arrays.items() if n.startswith(_PARAMS)},
        preprocessing=Preprocessing(
            features=features, attributes=attributes, typical=arrays["attributes/typical"]
        ),
    )
    table, certificate = _table("classes", record, arrays), record["certificate"]
    # Tracing finds missing params and wrong shapes now, and computes nothing.
    jax.eval_shape(_trial, fitted, Candidates.of(table.attributes))
    return {
        "fitted": fitted,
        "table": table,
        "candidates": _table("candidates", record, arrays),
        "backbone": _typed(record["backbone"], str | None),
        "expectation": _finding(Expectation, record["expectation"]),
        "estimate": _finding(Estimate, record["estimate"]),
        "certificate": None if certificate is None else _finding(Certificate, certificate),
        "uncovered": tuple(_typed(name, str) for name in _typed(record.get("uncovered", []), list)),
    }


def _trial(fitted: Fitted, candidates: Candidates) -> Any:
    sample = fitted.preprocessing.features.shift[None]
    return decide(fitted.method, fitted.params, *prepare(fitted.preprocessing, sample, candidates))


def _table(key: str, record: dict[str, Any], arrays: Arrays) -> ClassTable:
    rows, columns = (
        tuple(_typed(name, str) for name in _typed(record[each], list))
        for each in (key, "attributes")
    )
    seen = arrays["classes/seen"].astype(bool).reshape(len(rows)) if key == "classes" else None
    if arrays[f"{key}/signatures"].shape != (len(rows), len(columns)):
        raise ValueError(f"the {key} do not match their signatures")
    return ClassTable(rows, columns, arrays[f"{key}/signatures"], seen)


def _finding(kind: type, values: dict[str, Any]) -> Any:
    """A dataclass of numbers. Putting it into words uses them, and so checks them."""
    found = kind(**{name: _decode(value) for name, value in values.items()})
    for number in jax.tree.leaves(vars(found)):
        _typed(number, int | float)
    str(found)
    return found


def _typed(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r} is out of place")
    return value


def _encode(value: Any) -> Any:
    """A method or one of its settings, as JSON values."""
    if isinstance(value, Method):
        names = {kind: name for name, kind in (REGISTRY | WRAPPERS).items()}
        if type(value) not in names:
            raise InputError(f"{type(value).__name__} cannot be saved until it sets a `name`.")
        settings = {name: _encode(setting) for name, setting in vars(value).items()}
        return {"name": names[type(value)], "settings": settings}
    if isinstance(value, tuple):
        return [_encode(item) for item in value]
    if isinstance(value, np.generic | np.ndarray | jax.Array) and not value.ndim:
        return value.item()
    if isinstance(value, str | int | float | None):
        return value
    raise InputError(
        f"A setting of type {type(value).__name__} cannot be saved. Settings are numbers, text, "
        "methods and tuples of these; arrays belong in the params."
    )


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_decode, value))
    if not isinstance(value, dict):
        return value
    name, settings = value["name"], value["settings"]
    if (kind := (REGISTRY | WRAPPERS).get(name)) is None:
        raise InputError(
            f"needs the method {name!r}. Import the module that defines it, or upgrade zsl-jax."
        )
    # No default fills a gap, because defaults change.
    if odd := settings.keys() ^ {field.name for field in dataclasses.fields(kind)}:
        raise InputError(
            f"was saved by a version of {name!r} that differs in the setting {min(odd)!r}. "
            "Use that version, or fit again."
        )
    return kind(**{key: _decode(setting) for key, setting in settings.items()})
