"""Detectors' files, each read as MegaDetector's batch output."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec

from zsl_jax.data import limits
from zsl_jax.data.names import some
from zsl_jax.errors import InputError, warn
from zsl_jax.io.photos.entries import entries_of
from zsl_jax.io.photos.images import Layout, layout_of

Json = dict[str, Any]

_USUAL_THRESHOLD = 0.2  # MegaDetector 5's.
_CATEGORIES = {"1": "animal", "2": "person", "3": "vehicle"}
_WILDLIFE_CATEGORIES = {"0": "animal", "1": "person", "2": "vehicle"}
_FORMAT_VERSION = "1.3"  # The oldest that MegaDetector's validator takes.
_Share = Annotated[float, msgspec.Meta(ge=-0.5, le=1.5)]  # Detectors overshoot a little.


class _Detection(msgspec.Struct):
    category: str | int
    conf: float
    bbox: tuple[_Share, _Share, _Share, _Share]
    classifications: list[tuple[str, float]] | None = None


class _Entry(msgspec.Struct):
    file: str
    detections: list[_Detection] | None = None
    failure: str | None = None


class _Metadata(msgspec.Struct):
    typical_detection_threshold: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None


class _Info(msgspec.Struct):
    format_version: float | None = None
    detector_metadata: _Metadata | None = None


class _MegaDetector(msgspec.Struct):
    images: list[_Entry]
    info: _Info | None = None
    detection_categories: dict[str, str] | None = None
    classification_categories: dict[int, str] | None = None


class _Prediction(msgspec.Struct):
    filepath: str
    detections: list[_Detection] | None = None
    failures: list[str] = []


class _SpeciesNet(msgspec.Struct):
    predictions: list[_Prediction]


class _Annotation(msgspec.Struct):
    img_id: str
    bbox: list[tuple[float, float, float, float]]  # Left, top, right and bottom, in pixels.
    category: list[int]
    confidence: list[float]


class _PytorchWildlife(msgspec.Struct):
    annotations: list[_Annotation]
    categories: dict[str, str] | None = None


def read_detections(path: Path, files: Sequence[Path]) -> tuple[Json, dict[Path, int]]:
    """The file as valid output of MegaDetector, and each photo's place among its "images"."""
    limits.check_file(path, limits.TABLE_BYTES)
    try:
        output, place_boxes = _converted(json.loads(path.read_bytes()))
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(
            f"{path}: is not MegaDetector's, SpeciesNet's or PytorchWildlife's output ({error})."
        ) from error
    rows = entries_of(files, [entry["file"] for entry in output["images"]], path)
    if place_boxes is _from_pixels:  # A box in pixels says nothing without its photo's size.
        output["images"] = [output["images"][row] for row in rows.values()]
        rows = {file: row for row, file in enumerate(rows)}
    if place_boxes:
        for file, row in rows.items():
            _place(output["images"][row], file, place_boxes)
    _complete(output, path)
    return output, rows


def threshold_of(output: Json) -> float:
    """The least confidence at which a detection counts."""
    own = (output["info"].get("detector_metadata") or {}).get("typical_detection_threshold")
    return _USUAL_THRESHOLD if own is None else float(own)


_Placing = Callable[[Sequence[float], Layout], Sequence[float]]


def _converted(source: Any) -> tuple[Json, _Placing | None]:
    """In MegaDetector's fields, with what moves another detector's boxes into its view."""
    keys = source.keys() if isinstance(source, dict) and "images" not in source else ()
    if "predictions" in keys:
        images = map(_speciesnet_entry, msgspec.convert(source, _SpeciesNet).predictions)
        return {"images": list(images)}, _from_upright
    if "annotations" in keys:
        found = msgspec.convert(_without_prefix(source), _PytorchWildlife)
        images = map(_wildlife_entry, found.annotations)
        categories = found.categories or _WILDLIFE_CATEGORIES
        return {"detection_categories": categories, "images": list(images)}, _from_pixels
    own = msgspec.convert(source, _MegaDetector, strict=False)
    # PytorchWildlife writes this form too, with its own numbers and no version.
    has_version = own.info and own.info.format_version
    is_wildlife = own.detection_categories == _WILDLIFE_CATEGORIES and not has_version
    return source, _from_stored if is_wildlife else None


def _without_prefix(source: Any) -> Any:
    """After a classifier has run, PytorchWildlife writes det_category for category, and so on."""
    if isinstance(source, dict):
        return {key.removeprefix("det_"): _without_prefix(own) for key, own in source.items()}
    return list(map(_without_prefix, source)) if isinstance(source, list) else source


def _speciesnet_entry(found: _Prediction) -> Json:
    if found.detections is None:
        return {"file": found.filepath, "failure": ", ".join(found.failures)}
    detections = [
        {"category": e.category, "conf": e.conf, "bbox": e.bbox} for e in found.detections
    ]
    return {"file": found.filepath, "detections": detections}


def _wildlife_entry(found: _Annotation) -> Json:
    if not len(found.category) == len(found.confidence) == len(found.bbox):
        raise ValueError(f"{found.img_id} lacks a category or a confidence for some box")
    things = zip(found.category, found.confidence, found.bbox, strict=True)
    detections = [{"category": kind, "conf": conf, "bbox": box} for kind, conf, box in things]
    return {"file": found.img_id, "detections": detections}


def _place(entry: Json, file: Path, place_boxes: _Placing) -> None:
    if not entry.get("detections"):
        return
    try:
        layout = layout_of(file)
    except InputError:
        entry["failure"] = "Image access failure"
        return
    for detection in entry["detections"]:
        detection["bbox"] = place_boxes(detection["bbox"], layout)


def _from_upright(box: Sequence[float], layout: Layout) -> Sequence[float]:
    """SpeciesNet turns every photo upright."""
    if layout.orientation == layout.as_detected:
        return box
    return _turned(box, {6: 8, 8: 6}.get(layout.orientation, layout.orientation))


def _from_stored(box: Sequence[float], layout: Layout) -> Sequence[float]:
    """PytorchWildlife turns no photo."""
    return _turned(box, layout.as_detected)


def _from_pixels(corners: Sequence[float], layout: Layout) -> Sequence[float]:
    (left, top, right, bottom), (width, height) = corners, layout.size
    box = left / width, top / height, (right - left) / width, (bottom - top) / height
    if max(right / width, bottom / height) > 1.5:
        raise InputError(
            f"The detector's box {list(corners)} is in pixels, and lies outside its photo of "
            f"{width} × {height}. Give the photos at the size that the detector saw."
        )
    return _from_stored(box, layout)


def _turned(box: Sequence[float], orientation: int) -> Sequence[float]:
    """Where a box lies once its photo is turned as this EXIF orientation asks."""
    x, y, width, height = box
    if orientation in (5, 6, 7, 8):
        x, y, width, height = y, x, height, width
    x = 1 - x - width if orientation in (2, 3, 6, 7) else x
    y = 1 - y - height if orientation in (3, 4, 7, 8) else y
    return x, y, width, height


def _complete(output: Json, path: Path) -> None:
    """Adds what the format requires, and drops the detections of unlisted categories."""
    info = output["info"] = output.get("info") or {}
    version = float(info.get("format_version") or 0)
    is_valid = version >= float(_FORMAT_VERSION)
    info["format_version"] = str(info["format_version"]) if is_valid else _FORMAT_VERSION
    categories = output["detection_categories"] = output.get("detection_categories") or _CATEGORIES
    threshold, unlisted = threshold_of(output), []
    for entry in output["images"]:
        if entry.get("failure") or entry.get("detections") is None:
            entry.update(failure=entry.get("failure") or "No reason given", detections=None)
            continue
        for each in entry["detections"]:
            each.update(category=str(each["category"]), conf=float(each["conf"]))
            each["bbox"] = list(map(float, each["bbox"]))
            if each["category"] not in categories and each["conf"] >= threshold:
                unlisted.append(each["category"])
        entry["detections"] = [e for e in entry["detections"] if e["category"] in categories]
    if unlisted:
        warn(
            f"{path}: left out {len(unlisted):,} detections, since detection_categories lacks "
            f"{some(dict.fromkeys(unlisted))}."
        )
