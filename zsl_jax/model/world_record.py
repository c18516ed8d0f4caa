"""An open world as JSON values and arrays, and back."""

from typing import Any

import msgspec
import numpy as np

from zsl_jax.core.regression import Regression
from zsl_jax.model import scale_record
from zsl_jax.model.archive import Arrays
from zsl_jax.world.cues import CLASS_CUES, NONE_CUES, STATES, Weights
from zsl_jax.world.examples import Examples
from zsl_jax.world.open_world import OpenWorld
from zsl_jax.world.space import Space

_ARRAYS = {
    "space": ("shift", "projection", "miss", "spread", "means"),
    "regression": ("signatures", "valid", "typical", "centre", "inverse"),
    "examples": ("sums", "counts", "hashes", "rows"),
}


class WorldRecord(msgspec.Struct):
    """What model.json holds of an open world."""

    strangers: float
    least_resemblance: float
    cutoff: float
    kernel: dict[str, float]
    weights: dict[str, dict[str, float]]  # by state or "none", and then by cue
    sampled: tuple[str, ...]
    trained: int
    fitted: int


def encode(world: OpenWorld) -> tuple[WorldRecord, Arrays]:
    """The arrays' names start with world/."""
    regression, examples = world.space.regression, world.examples
    rows = zip(STATES, world.weights.of_classes.tolist(), strict=True)
    weights = {state: dict(zip(CLASS_CUES, row, strict=True)) for state, row in rows}
    weights["none"] = dict(zip(NONE_CUES, world.weights.of_none.tolist(), strict=True))
    kernel = {name: getattr(regression, name) for name in ("power", "decay", "ridge")}
    numbers = world.strangers, world.least_resemblance, world.cutoff
    parts = {"space": world.space, "regression": regression, "examples": examples}
    arrays = {
        f"world/{part}/{name}": getattr(parts[part], name)
        for part, names in _ARRAYS.items()
        for name in names
    }
    arrays |= scale_record.encode("world/columns/", regression.columns)
    return WorldRecord(
        *numbers, kernel, weights, examples.names, examples.trained, examples.fitted
    ), arrays


def decode(record: WorldRecord, arrays: Arrays) -> OpenWorld:
    """A cue that is newer than the file has no weight."""

    def part(name: str) -> dict[str, Any]:
        return {field: arrays[f"world/{name}/{field}"] for field in _ARRAYS[name]}

    def weights(state: str, cues: tuple[str, ...]) -> list[float]:
        return [record.weights[state].get(cue, 0.0) for cue in cues]

    kernel: dict[str, Any] = {
        **record.kernel,
        "columns": scale_record.decode("world/columns/", arrays),
    }
    space = Space(regression=Regression(**part("regression"), **kernel), **part("space"))
    examples = Examples(record.sampled, record.trained, record.fitted, **part("examples"))
    (width, size), rows = space.projection.shape, len(examples.names)
    classes, attributes = space.regression.signatures.shape
    shapes = {
        "space": ((width,), (width, size), (size,), (size,), (classes, size)),
        "regression": ((classes, attributes), (classes,), *[(attributes,)] * 2, (classes, classes)),
        "examples": ((rows, width), (rows,), *[(examples.hashes.size,)] * 2),
    }
    found = {name: tuple(array.shape for array in part(name).values()) for name in _ARRAYS}
    if found != shapes or examples.trained != classes or not 0 <= record.strangers < 1:
        raise ValueError("the world's parts do not suit each other")
    of_classes: Any = np.array([weights(state, CLASS_CUES) for state in STATES], space.shift.dtype)
    of_none: Any = np.array(weights("none", NONE_CUES), space.shift.dtype)
    numbers = record.strangers, record.least_resemblance, record.cutoff
    return OpenWorld(space, Weights(of_classes=of_classes, of_none=of_none), examples, *numbers)
