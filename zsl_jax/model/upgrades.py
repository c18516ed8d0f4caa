"""The steps from each released format of the model file to the next. Each edits in place."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from zsl_jax.core.candidates import Candidates
from zsl_jax.errors import InputError
from zsl_jax.model import method_record
from zsl_jax.model.archive import Arrays, with_prefix

Record = dict[str, Any]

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


def _to_format_2(record: Record, arrays: Arrays) -> None:
    """Methods gain versions, SZSC holds its LAD, and the cues gain names."""
    _add_versions(record["method"])
    if "params/cue_weights" in arrays:
        parts = [arrays.pop(f"params/cue_{part}") for part in ("weights", "lowest", "highest")]
        own = _confidence_names(record["method"]["settings"]["inner"], arrays, len(parts[0]))
        names = *_CUES, *(f"own_{name}" for name in own)
        for name, row in zip(names, np.column_stack(parts), strict=True):
            arrays[f"params/cue/{name}"] = row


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
    method, params = method_record.decode(stored, with_prefix(arrays, "params/"))
    sample, classes = arrays["features/shift"][None], Candidates.of(arrays["classes/signatures"])
    scores = np.zeros((1, len(classes.valid)), sample.dtype)
    names = sorted(jax.eval_shape(method.confidences, params, sample, classes, scores))
    if cues != len(_CUES) + len(names):
        raise InputError(
            f"has unnamed weights for other confidences than {stored['name']!r} now gives. Load "
            "and save it once with the version of that method which it was fitted with."
        )
    return names


UPGRADES: tuple[Callable[[Record, Arrays], None], ...] = (_to_format_2,)
