"""Writing answers into a detector's file."""

import contextlib
import datetime
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from zsl_jax.formats import RELEASE
from zsl_jax.io.photos.boxes import Found
from zsl_jax.io.photos.detectors import Json

_NAME = f"zsl_jax {RELEASE}"
_CREDITS = "classifier", "classification_completion_time", "classifier_metadata"
_EARLIER = "earlier_classifiers"


def with_answers(source: bytes, answers: Iterable[tuple[Found, str, float]], former: Path) -> str:
    """The detector's file with a class and a probability for these animals. Others keep theirs.

    Args:
        former: the output that is to be replaced. If it is of the same detections, as after
            another camera's turn, its answers are kept too.
    """
    output = _continued(json.loads(source), former)
    categories = output["classification_categories"] = output.get("classification_categories") or {}
    numbers = {name: number for number, name in categories.items()}
    others = {id(each) for each in _classified(output)}
    for found, name, probability in answers:
        if name not in numbers:
            numbers[name] = str(max(map(int, categories), default=-1) + 1)
            categories[numbers[name]] = name
        detection = output["images"][found.place[0]]["detections"][found.place[1]]
        detection["classifications"] = [[numbers[name], round(float(probability), 4)]]
        others.discard(id(detection))
    _credit(output["info"], bool(others))
    return json.dumps(output, indent=1) + "\n"


def _continued(output: Json, former: Path) -> Json:
    """The former output if it has all that the detector's file has, and otherwise that file."""
    with contextlib.suppress(OSError, ValueError):  # It is ours or empty, if it is there at all.
        before = json.loads(former.read_bytes())
        is_included = _credits(output["info"]) in before["info"].get(_EARLIER, ())
        if _boxes(before) == _boxes(output) and (is_included or not any(_classified(output))):
            return before
    return output


def _boxes(output: Json) -> list[object]:
    return [
        (entry["file"], [(e["category"], e["conf"], e["bbox"]) for e in entry["detections"] or ()])
        for entry in output["images"]
    ]


def _classified(output: Json) -> Iterator[Json]:
    detections = (each for entry in output["images"] for each in entry["detections"] or ())
    return (each for each in detections if each.get("classifications"))


def _credits(info: Json) -> Json:
    return {"classifier": "an unnamed classifier"} | {k: info[k] for k in _CREDITS if info.get(k)}


def _credit(info: Json, others_remain: bool) -> None:
    """An earlier classifier's threshold and summary are not true of these answers."""
    is_ours = str(info.get("classifier")).startswith("zsl_jax")
    earlier = [*info.get(_EARLIER, ()), *([] if is_ours else [_credits(info)])]
    for key in (*_CREDITS, _EARLIER, "summary_report"):
        info.pop(key, None)
    info["classifier"] = _NAME
    info["classification_completion_time"] = f"{datetime.datetime.now():%Y-%m-%d %H:%M:%S}"
    if others_remain and earlier:
        names = dict.fromkeys(str(each["classifier"]) for each in earlier)
        info["classifier"] += f", and for other detections {', '.join(names)}"
        info[_EARLIER] = earlier
