"""The model file, as docs/model-file.md describes it."""

import json
import zipfile
from pathlib import Path
from typing import Any

import jax
import msgspec
import numpy as np

from zsl_jax import formats
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.decision import decide
from zsl_jax.core.fitted import Fitted
from zsl_jax.core.preprocessing import Preprocessing, Scaling, prepare
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.data import limits
from zsl_jax.data.legend import Legend
from zsl_jax.data.tables.classes import ClassTable
from zsl_jax.errors import InputError
from zsl_jax.files import naming
from zsl_jax.model import archive, method_record, scale_record, world_record
from zsl_jax.model.archive import Arrays
from zsl_jax.model.findings import Calibration, Expectation
from zsl_jax.model.upgrades import UPGRADES
from zsl_jax.retrieval.searcher import Searcher
from zsl_jax.selective.certificate import Certificate, Estimate
from zsl_jax.tuning.auto import Compared
from zsl_jax.words.sources import Sources
from zsl_jax.world.cues import known_of, logits
from zsl_jax.world.forecasting import Forecast

_SIDES = "features", "attributes"
# The fields that a model and its record share.
_PLAIN = (
    *("backbone", "expectation", "estimate", "forecast", "least_usual_score"),
    *("certificate", "calibration", "uncovered", "feature_names", "compared", "subject"),
    "example_photos",
)
_PARAMS = "params/"


class _SourcesRecord(msgspec.Struct):
    """`Sources` without its vectors."""

    tower: int | None
    encoder: str | None
    classes: tuple[str, ...]
    texts: dict[str, tuple[str, ...]]


class _Record(msgspec.Struct):
    """What model.json holds in the newest format."""

    method: dict[str, Any]
    unit_length: dict[str, bool]
    backbone: str | None
    expectation: Expectation | None
    estimate: Estimate | None
    certificate: Certificate | None
    attributes: tuple[str, ...]
    classes: tuple[str, ...]
    candidates: tuple[str, ...]
    uncovered: tuple[str, ...] = ()
    forecast: Forecast | None = None
    calibration: Calibration | None = None
    least_usual_score: float | None = None
    world: world_record.WorldRecord | None = None
    feature_names: tuple[str, ...] | None = None
    legends: dict[str, Legend] = {}
    scaling: str = "none"
    compared: tuple[Compared, ...] = ()
    subject: str = ""
    example_photos: dict[str, tuple[str, ...]] = {}
    sources: _SourcesRecord | None = None


def write(path: Path, model: Any) -> None:
    """Writes a `Model`."""
    fitted, table, candidates = model.fitted.unrotated(), model.table, model.candidates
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
    arrays |= scale_record.encode("columns/", fitted.preprocessing.columns)
    if model.scaling.kind != "none":
        arrays |= {
            f"scaling/{name}": getattr(model.scaling, name) for name in ("centre", "factor", "cuts")
        }
    if model.searcher is not None:
        arrays |= {f"searcher/{name}": array for name, array in vars(model.searcher).items()}
    tables = {"classes": table, "candidates": candidates}
    record = _Record(
        legends={key: each.legend for key, each in tables.items() if each.legend.columns},
        scaling=model.scaling.kind,
        method=method_record.encode(fitted.method),
        unit_length={side: scaling.unit for side, scaling in scalings.items()},
        attributes=table.attribute_names,
        classes=table.class_names,
        candidates=candidates.class_names,
        **{name: getattr(model, name) for name in _PLAIN},
    )
    if (sources := model.sources) is not None:
        record.sources = _SourcesRecord(
            sources.tower, sources.encoder, sources.classes, sources.texts
        )
        arrays |= {f"sources/{name}": array for name, array in sources.vectors.items()}
    if model.open_world is not None:
        record.world, more = world_record.encode(model.open_world)
        arrays |= more
    header = {"format": formats.newest(UPGRADES), "written_by": f"zsl-jax {formats.RELEASE}"}
    archive.write(path, header | msgspec.to_builtins(record, enc_hook=np.generic.item), arrays)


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
                upgrades = formats.pending(UPGRADES, record["format"])
                arrays = archive.read_arrays(opened)
                for upgrade in upgrades:
                    upgrade(record, arrays)
                return _fields(msgspec.convert(record, _Record), arrays)
    except InputError:
        raise
    except Exception as error:  # Damage surfaces as any error of the parsers, or of the method.
        raise InputError(
            f"{path}: not a whole model file: it is cut short, damaged or something else "
            f"({error!s:.80}). Copy it again, or make it with `zsl-jax fit`."
        ) from error


def _fields(record: _Record, arrays: Arrays) -> dict[str, Any]:
    features, attributes = (
        Scaling(
            shift=arrays[f"{side}/shift"],
            scale=arrays[f"{side}/scale"],
            unit=record.unit_length[side],
        )
        for side in _SIDES
    )
    typical = arrays["attributes/typical"]
    method, params = method_record.decode(record.method, archive.with_prefix(arrays, _PARAMS))
    preprocessing = Preprocessing(
        features=features,
        attributes=attributes,
        typical=typical,
        columns=scale_record.decode("columns/", arrays),
    )
    fitted = Fitted(method=method, params=params, preprocessing=preprocessing)
    table = _table("classes", record, arrays)
    sources = record.sources and _sources(record.sources, arrays)
    signatures = sources.extend if sources else lambda table: table
    # Tracing finds missing params and wrong shapes now, and computes nothing.
    jax.eval_shape(_trial, fitted, Candidates.of(signatures(table).attributes))
    plain = {name: getattr(record, name) for name in _PLAIN}
    for value in plain.values():
        str(value)  # Putting a finding into words uses its numbers, and so checks them.
    candidates = _table("candidates", record, arrays)
    world = record.world and world_record.decode(record.world, arrays)
    if world:
        sample, lineup = features.shift[None], world.lineup(signatures(candidates))
        known = jax.eval_shape(known_of, world.space, fitted, lineup)
        jax.eval_shape(logits, world.space, world.weights, fitted, lineup, known, sample)
        if record.calibration and record.calibration.cutoff is None:
            raise ValueError("the calibration has no cutoff")
    scaling = FeatureScaling(record.scaling, **archive.with_prefix(arrays, "scaling/"))
    scaling(arrays["features/shift"][None])  # Which checks its width.
    return {
        "scaling": scaling,
        "sources": sources,
        "searcher": _searcher(record, arrays),
        "fitted": fitted,
        "table": table,
        "candidates": candidates,
        "open_world": world,
        **plain,
    }


def _sources(record: _SourcesRecord, arrays: Arrays) -> Sources:
    vectors = {source: arrays[f"sources/{source}"] for source in record.texts}
    if {len(each) for each in (*vectors.values(), *record.texts.values())} != {len(record.classes)}:
        raise ValueError("the texts do not match their vectors")
    return Sources(record.tower, record.encoder, record.classes, record.texts, vectors)


def _searcher(record: _Record, arrays: Arrays) -> Searcher | None:
    if not (parts := archive.with_prefix(arrays, "searcher/")):
        return None
    searcher, (d,), k = Searcher(**parts), arrays["features/shift"].shape, len(record.attributes)
    shapes = [parts[name].shape for name in ("mean", "projection", "offset", "slope", "rest")]
    if shapes != [(d,), (d, k), (k,), (k,), ()] or len(searcher.spread) != d:
        raise ValueError("the searcher does not match the attributes")
    return searcher


def _trial(fitted: Fitted, candidates: Candidates) -> Any:
    sample = fitted.preprocessing.features.shift[None]
    return decide(fitted.method, fitted.params, *prepare(fitted.preprocessing, sample, candidates))


def _table(key: str, record: _Record, arrays: Arrays) -> ClassTable:
    rows, columns = getattr(record, key), record.attributes
    seen = arrays["classes/seen"].astype(bool).reshape(len(rows)) if key == "classes" else None
    if arrays[f"{key}/signatures"].shape != (len(rows), len(columns)):
        raise ValueError(f"the {key} do not match their signatures")
    legend = record.legends.get(key, Legend())
    widths = {len(row) for forms in legend.forms.values() for row in forms.values()}
    if legend.spelled_out(columns).attribute_names != columns or widths - {len(columns)}:
        raise ValueError(f"the {key} do not match their legend")
    return ClassTable(rows, columns, arrays[f"{key}/signatures"], seen, legend)
