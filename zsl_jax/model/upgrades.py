"""The steps from each released format of the model file to the next."""

import itertools
import re
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import scipy

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.data.backbones import parts_of
from zsl_jax.data.legend import mean_signature
from zsl_jax.data.names import NONE
from zsl_jax.data.rows import unit_rows
from zsl_jax.errors import InputError
from zsl_jax.model import method_record
from zsl_jax.search.index import model_key
from zsl_jax.search.searcher import Searcher

Record = dict[str, Any]
Arrays = dict[str, np.ndarray]

# As they were in format 1, whatever these methods have gained since.
_LAD_SETTINGS = (
    *("latent_weight", "label_weight", "attribute_ridge", "code_ridge"),
    *("space", "latent_size", "iterations"),
)
_CUES = (
    *("margin", "soft_margin_1", "soft_margin_2", "soft_margin_4", "soft_margin_8"),
    *("top_score", "candidates", "agreement", "length"),
)
_SZSC = "szsc", "szsc_minus"
_DEVIATIONS = 4  # Format 2 has no ranges of its sensors, but their centres and deviations.
# As they were in format 2.
_STATES = "sampled", "described", "both", "few_samples"
_NONE_CUES = "best_cosine", "next_cosine", "best_wary_cosine", "next_wary_cosine"
_CLASS_CUES = (
    *("bias", "cosine", "wary_cosine", "distance", "wary_distance", "method_score", "hubness"),
    *("vagueness", "class_length", "sample_length", "oddness", "telling_cosine", "telling_length"),
)


def _to_format_2(record: Record, arrays: Arrays) -> Record:
    """Methods gain versions, SZSC holds its LAD, and the cues gain names."""
    _add_versions(record["method"])
    if "params/cue_weights" in arrays:
        parts = [arrays.pop(f"params/cue_{part}") for part in ("weights", "lowest", "highest")]
        own = _confidence_names(record["method"]["settings"]["inner"], arrays, len(parts[0]))
        names = *_CUES, *(f"own_{name}" for name in own)
        for name, row in zip(names, np.column_stack(parts), strict=True):
            arrays[f"params/cue/{name}"] = row
    return record


def _add_versions(value: Any) -> None:
    if isinstance(value, list):
        for item in value:
            _add_versions(item)
    elif isinstance(value, dict):
        value["version"], settings = 1, value["settings"]
        if value["name"] in _SZSC:
            lad = {name: settings.pop(name) for name in _LAD_SETTINGS}
            settings["inner"] = {"name": "lad", "settings": lad}
        _add_versions(list(settings.values()))


def _confidence_names(stored: Record, arrays: Arrays, cues: int) -> list[str]:
    """Of the method's own confidences, whose weights came last, in the order of their names."""
    if stored["name"] == "+transductive":
        return _confidence_names(stored["settings"]["inner"], arrays, cues)
    if stored["name"] in _SZSC:
        return ["confidence", "defined", "residual"]
    if cues == len(_CUES) + 1:
        return ["confidence"]
    # Of a user's method with several, only the method itself can tell.
    method, params = method_record.decode(stored, _under(arrays, "params"))
    sample, classes = arrays["features/shift"][None], Candidates.of(arrays["classes/signatures"])
    scores = np.zeros((1, len(classes.valid)), sample.dtype)
    names = sorted(jax.eval_shape(method.confidences, params, sample, classes, scores))
    if cues != len(_CUES) + len(names):
        raise InputError(
            f"has unnamed weights for other confidences than {stored['name']!r} now gives. Load "
            "and save it once with the version of that method which it was fitted with."
        )
    return names


def _to_format_3(record: Record, arrays: Arrays) -> Record:
    """The record mirrors the model. Each has a judge and a searcher, and none has photos' paths."""
    preprocessing: Record = {
        side: _under(arrays, side) | {"unit": unit} for side, unit in record["unit_length"].items()
    }
    preprocessing["typical"] = arrays["attributes/typical"]
    preprocessing["columns"] = _under(arrays, "columns") or None
    params = _under(arrays, "params")

    def table(key: str) -> Record:
        names = {"class_names": record[key], "attribute_names": record["attributes"]}
        values = {"attributes": arrays[f"{key}/signatures"], "seen": arrays.get(f"{key}/seen")}
        return names | values | {"legend": record.get("legends", {}).get(key, {})}

    world, sources = record.get("world"), record.get("sources")
    closed = {"least_usual_score": record.get("least_usual_score")}
    new: Record = record | {
        "world": "open" if world else "closed",
        "judge": _open_world(world, arrays) if world else closed,
        "fitted": {"method": record["method"], "params": params, "preprocessing": preprocessing},
        "table": table("classes"),
        "candidates": table("candidates"),
        "scaling": {"kind": record.get("scaling", "none"), **_under(arrays, "scaling")},
        "sources": sources and sources | {"vectors": _under(arrays, "sources")},
        "searcher": _under(arrays, "searcher"),
        "own_threshold": None if record["estimate"] else 0.0,
    }
    if new["scaling"]["kind"] not in ("none", "balanced") and record.get("feature_names"):
        centre, factor = arrays["scaling/centre"], arrays["scaling/factor"]
        half = np.divide(_DEVIATIONS, factor, np.zeros_like(factor), where=factor > 0)
        new["ranges"] = {"low": centre - half, "high": centre + half}
    if not new["searcher"]:
        new["key"] = model_key(record["backbone"], FeatureScaling(), arrays["features/shift"])
        new["searcher"] = _searcher(arrays)
    return new


def _open_world(world: Record, arrays: Arrays) -> Record:
    regression = world["kernel"] | _under(arrays, "world/regression")
    regression["columns"] = _under(arrays, "world/columns") or None
    counts = {"names": world["sampled"], "trained": world["trained"], "fitted": world["fitted"]}
    named = world["weights"]
    weights = {
        "of_classes": np.array([[named[row][cue] for cue in _CLASS_CUES] for row in _STATES], "f"),
        "of_none": np.array([named["none"][cue] for cue in _NONE_CUES], "f"),
    }
    return world | {
        "space": _under(arrays, "world/space") | {"regression": regression},
        "base": _under(arrays, "world/examples") | counts,
        "weights": weights,
    }


def _searcher(arrays: Arrays) -> Record:
    """Format 1 had none, but its learned confidence writes a sample as a blend of seen classes.

    The same blend of their signatures predicts the sample's attributes.
    """
    coder, shift = arrays["params/cue_feature_coder"], arrays["features/shift"]
    seen = arrays["classes/signatures"][arrays["classes/seen"]]
    low, high = np.nanmin(seen, initial=0), np.nanmax(seen, initial=0)
    shares = (seen - low) / (high - low or 1)
    usual, slope = np.nan_to_num(mean_signature(shares)), np.full(seen.shape[1], 8.0)
    # The blend is over the classes that had samples. Their signatures' own coder tells which.
    centred = np.nan_to_num(shares - usual)[_trained_rows(arrays, seen)]
    return vars(Searcher.untrained(len(shift), len(usual))) | {
        "mean": shift,
        "projection": coder / arrays["features/scale"].reshape(-1, 1) @ centred * slope,
        "offset": scipy.special.logit(np.clip(usual, 0.01, 0.99)),
        "slope": slope,
    }


def _trained_rows(arrays: Arrays, seen: np.ndarray) -> np.ndarray:
    coder = arrays["params/cue_attribute_coder"]
    if coder.shape[1] == len(seen):
        return np.arange(len(seen))
    likeness = unit_rows(np.nan_to_num(seen - mean_signature(seen))) @ coder
    return np.sort(scipy.optimize.linear_sum_assignment(likeness, maximize=True)[0])


def _under(arrays: Arrays, folder: str) -> dict[str, Any]:
    """The arrays in a folder of the archive, by the rest of their names."""
    inside = (name for name in arrays if name.startswith(f"{folder}/"))
    return {name.removeprefix(f"{folder}/"): arrays[name] for name in inside}


def _to_format_4(record: Record, arrays: Arrays) -> Record:
    """A model names its settings, the classes made from samples, and its certificate's scope."""
    judge = record["judge"]
    if record["world"] == "open":
        regression = judge["space"]["regression"]
        # The regression used to undo a root that the columns' scale had taken.
        taken = (regression["columns"] or {}).get("power")
        regression["power"] /= 1.0 if taken is None else float(taken)
        judge["space"] |= {"caution": 1.0, "hub_penalty": 0.0}
        judge["asks_method"] = True
        weights = judge["weights"]  # The new cue, looseness, has no weight.
        weights["of_classes"] = np.pad(weights["of_classes"], ((0, 0), (0, 1)))
        judge["fitted_with"] = {
            "attribute_power": regression["power"],
            "kernel_decay": regression["decay"],
            "kernel_ridge": round(regression["ridge"] / regression["decay"], 6),
        }
    if record["world"] != "closed":
        record["made_classes"] = _made_classes(record)
    if ledger := judge.get("ledger"):
        ledger["events"] = list(range(len(ledger["labels"])))
    if record["world"] == "text":
        record["world"] = "young"
        judge["first_feature"] = record["fitted"]["method"]["settings"]["first_feature"]
        judge["cuts"] = [part.columns.start for part in parts_of(record["backbone"])[1:]]
    if (certificate := record.get("certificate")) and certificate["threshold"] is not None:
        record["scope"] = {"events": certificate["samples"], "accepted": certificate["accepted"]}
        if _repeats(record) > certificate["samples"] / 100:
            certificate["unit"] = "events"
    return record


def _repeats(record: Record) -> int:
    """How many samples a calibration left out as parts of events, which only its words record."""
    sentences = " ".join((record.get("calibration") or {}).get("left_out", ()))
    found = re.search(r"Left out ([\d,]+) samples that are near-copies", sentences)
    return int(found[1].replace(",", "")) if found else 0


def _made_classes(record: Record) -> list[str]:
    """The taught classes that no table describes. One of names alone did get its name's text."""
    judge, candidates = record["judge"], record["candidates"]
    base, has_attributes = judge["base"], ~np.isnan(candidates["attributes"]).all(axis=1)
    described = {
        *record["table"]["class_names"],
        *itertools.compress(candidates["class_names"], has_attributes),
    }
    if record["world"] == "open" and record["sources"]:
        described |= set(record["sources"]["classes"])
    taught = [
        *itertools.compress(base["names"], base["counts"]),
        *judge.get("ledger", {}).get("labels", ()),
    ]
    return [name for name in dict.fromkeys(taught) if name not in {*described, NONE}]


UPGRADES: tuple[Callable[[Record, Arrays], Record], ...] = _to_format_2, _to_format_3, _to_format_4
