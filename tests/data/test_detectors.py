"""Detectors' files and their views of a frame, and the answers that are written into them."""

import dataclasses
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.data.test_albums import TABLE, Colour
from tests.data.test_boxes import read_boxes, seen, written
from zsl_jax.data import embed
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.io.photos import embedding
from zsl_jax.io.photos.boxes import square_round
from zsl_jax.io.photos.classifications import with_answers
from zsl_jax.io.photos.images import read_image
from zsl_jax.report.predictions import Predictions

CORNERS = 16, 8, 32, 24


def frame(path, mode="RGB", orientation=1):
    """Black, with a white square at CORNERS."""
    image, tags = Image.new(mode, (96, 64)), Image.Exif()
    image.paste("white", CORNERS)
    tags[0x0112] = orientation
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, exif=tags, quality=100)
    return path


def box_in(image):
    left, top, right, bottom = image.convert("L").point(lambda level: level > 128).getbbox()
    return (np.array([left, top, right - left, bottom - top]) / (image.size * 2)).tolist()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_each_detectors_box_lands_on_the_animal(tmp_path, mode, orientation):
    file = frame(tmp_path / "a.jpg", mode, orientation)
    with Image.open(file) as image:
        stored, upright = box_in(image), box_in(ImageOps.exif_transpose(image))
    own = upright if mode == "RGB" and orientation in (3, 6, 8) else stored
    annotation = {"img_id": "a.jpg", "bbox": [CORNERS]}
    outputs = [
        {"images": [{"file": "a.jpg", "detections": [seen(bbox=own)]}]},
        {"predictions": [{"filepath": "a.jpg", "detections": [seen(bbox=upright)]}]},
        {"annotations": [annotation | {"category": [0], "confidence": [0.9]}], "categories": None},
        {"annotations": [annotation | {"det_category": [0], "det_confidence": [0.9]}]},
        {
            "detection_categories": {"0": "animal", "1": "person", "2": "vehicle"},
            "images": [{"file": "a.jpg", "detections": [seen(bbox=stored, category="0")]}],
        },
    ]
    for output in outputs:
        (tmp_path / "boxes.json").write_text(json.dumps(output))
        (animal,) = read_boxes(tmp_path / "boxes.json", [file]).animals
        np.testing.assert_allclose(animal.box, own, atol=1e-9)
    assert np.min(square_round(read_image(file, as_detected=True), animal.box)) > 200


def test_speciesnets_people_and_failures(tmp_path):
    predictions = [
        {"filepath": "a.jpg", "detections": [seen(category="2")], "failures": ["CLASSIFIER"]},
        {"filepath": "b.jpg", "failures": ["DETECTOR"]},
    ]
    (path := tmp_path / "boxes.json").write_text(json.dumps({"predictions": predictions}))
    with pytest.warns(ZslWarning, match="no result"):
        person, failed = read_boxes(path, [frame(tmp_path / f"{n}.jpg") for n in "ab"]).faults
    assert person.kind == "person" and "DETECTOR" in str(failed)


def test_speciesnets_other_frames_are_kept(tmp_path):
    predictions = [{"filepath": f"{name}.jpg", "detections": [seen()]} for name in "ab"]
    (path := tmp_path / "boxes.json").write_text(json.dumps({"predictions": predictions}))
    output = json.loads(read_boxes(path, [frame(tmp_path / "b.jpg")]).detections)
    assert output["images"] == [{"file": f"{n}.jpg", "detections": [seen()]} for n in "ab"]


@pytest.fixture
def album(tmp_path, monkeypatch):
    monkeypatch.setattr(embedding, "Backbone", lambda *_: Colour())
    frame(tmp_path / "album/ox/a.jpg", "L", 3)
    frame(tmp_path / "album/yak/a.jpg")
    (tmp_path / "album/classes.csv").write_text(TABLE)
    return tmp_path / "album"


def test_a_cut_or_grey_frame_is_embedded_as_the_detector_saw_it(album, tmp_path):
    (cut := album / "yak/a.jpg").write_bytes(cut.read_bytes()[:-20])
    with pytest.raises(InputError, match="cut short"):
        read_image(cut)
    animal = [seen(bbox=[1 / 6, 1 / 8, 1 / 6, 1 / 4])]
    boxes = written(tmp_path, {"ox/a.jpg": animal, "yak/a.jpg": animal})
    data = embed(album, tmp_path / "out", "colour", boxes=boxes)
    assert len(data) == 2 and np.min(data.features[:, 0]) > 200


@pytest.mark.parametrize("has_boxes", [False, True])
def test_a_video_is_called_one(album, tmp_path, has_boxes):
    (album / "ox/b.AVI").write_bytes(b"RIFF")
    boxes = written(tmp_path, {"ox/a.jpg": [seen()], "yak/a.jpg": [seen()]})
    with pytest.warns(ZslWarning, match=r"1 videos.*'b\.AVI'.*ffmpeg"):
        embed(album, tmp_path / "out", "colour", boxes=boxes if has_boxes else None)
    assert "b.AVI: is a video" in (tmp_path / "out/skipped.csv").read_text()


def answered(path, camera, name, out):
    boxes = read_boxes(path, [Path(camera, "1.jpg")])
    out.write_text(with_answers(boxes.detections, [(boxes.animals[0], name, np.float32(0.7))], out))
    return json.loads(out.read_text())


def classes_in(output):
    detections = (each for entry in output["images"] for each in entry["detections"] or ())
    pairs = (pair for each in detections for pair in each.get("classifications", ()))
    return [(output["classification_categories"][number], share) for number, share in pairs]


def test_other_classifications_stay_and_each_classifier_is_credited(tmp_path):
    cat = {"classifications": [["4", 0.8]]}
    entries = {"east/1.jpg": [seen(track=4, **cat)], "west/1.jpg": [seen(1, **cat)], "b.jpg": "Cut"}
    former = {"classifier": "tabby", "classifier_metadata": {"typical_classification_threshold": 1}}
    info = {"by": "me", "summary_report": "2 cats", **former}
    path = written(tmp_path, entries, info=info, classification_categories={"4": "cat"})
    output = answered(path, "east", "ox", tmp_path / "out.json")
    assert output["images"] == [
        {"file": "east/1.jpg", "detections": [seen(track=4, classifications=[["5", 0.7]])]},
        {"file": "west/1.jpg", "detections": [seen(1, **cat)]},
        {"file": "b.jpg", "failure": "Cut", "detections": None},
    ]
    assert classes_in(output) == [("ox", 0.7), ("cat", 0.8)]
    info = output["info"]
    assert info["classifier"].startswith("zsl_jax") and info["earlier_classifiers"] == [former]
    assert info["by"] == "me" and not {"summary_report", "classifier_metadata"} & info.keys()
    # MegaDetector's validator asks for these.
    assert info["format_version"] == "1.3" and output["detection_categories"]["1"] == "animal"
    assert isinstance(output["images"][1]["detections"][0]["conf"], float)


@pytest.mark.parametrize("second", ["boxes.json", "out.json"])
def test_cameras_may_be_answered_in_turn(tmp_path, second):
    path = written(tmp_path, {"east/1.jpg": [seen()], "west/1.jpg": [seen()]})
    answered(path, "east", "ox", tmp_path / "out.json")
    output = answered(tmp_path / second, "west", "elk", tmp_path / "out.json")
    assert classes_in(output) == [("ox", 0.7), ("elk", 0.7)]
    assert "earlier_classifiers" not in output["info"]


def test_each_written_label_has_its_own_probability(tmp_path):
    samples = read_boxes(written(tmp_path, {"a.jpg": [seen()] * 3}), [Path("a.jpg")])
    probabilities = np.array([[0.9, 0, 0, 0.1], [0.45, 0.4, 0.1, 0.05], [0.01, 0, 0, 0.99]])
    details = SimpleNamespace(
        samples=lambda: samples,
        probabilities=lambda: probabilities,
        families=lambda: np.array(["cattle", "cattle", "deer"]),
    )
    fields = dict.fromkeys(field.name for field in dataclasses.fields(Predictions)) | {
        "accepted": np.array([True, False, False]),
        "predicted": ("ox",) * 3,
        "confidence": probabilities[:, 0],
        "broader": ("cattle", "cattle", ""),
        "details": details,
    }
    Predictions(**fields).write_json(out := tmp_path / "out.json")
    wanted = [("ox", 0.9), ("cattle", 0.85), ("unknown", 0.99)]
    assert classes_in(json.loads(out.read_text())) == wanted
