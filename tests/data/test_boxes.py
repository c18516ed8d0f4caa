import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.data.test_albums import TABLE, Colour
from zsl_jax.data import embed, load
from zsl_jax.data.names import photo_id
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.io.photos import embedding
from zsl_jax.io.photos.boxes import square_round, with_boxes
from zsl_jax.io.photos.photo_samples import list_photos

LEFT, RIGHT = [0, 0, 0.5, 1], [0.5, 0, 0.5, 1]


def seen(conf=0.9, bbox=LEFT, category="1", **more):
    return {"category": category, "conf": conf, "bbox": bbox, **more}


def written(folder, entries, **more):
    images = [
        {"file": file, "failure" if isinstance(own, str) else "detections": own}
        for file, own in entries.items()
    ]
    (folder / "boxes.json").write_text(json.dumps({"images": images, **more}))
    return folder / "boxes.json"


def read_boxes(path, files):
    return with_boxes(list_photos(files, None), path)


def test_things_are_sorted_by_kind_and_confidence(tmp_path):
    things = [seen(0.3), seen(0.19), seen(0.5, category="2"), seen(0.8, RIGHT), seen(category="3")]
    path = written(tmp_path, {"a.jpg": things, "b.jpg": [seen(0.1)], "c.jpg": "No access"})
    a, b, c, d = files = [tmp_path / f"{name}.jpg" for name in "abcd"]
    with pytest.warns(ZslWarning, match="Skipped 2 files"):
        boxes = read_boxes(path, files)
    assert boxes.ids == [str(a), f"{a}#2", str(b), str(c), str(d)]
    assert [each.confidence for each in boxes.animals[:2]] == [0.8, 0.3]
    assert photo_id("x#1/a.jpg#2") == photo_id("x#1/a.jpg") == "x#1/a.jpg"
    assert [each and each.kind for each in boxes.faults] == [None, None, "empty", *["skipped"] * 2]
    assert "No access" in str(boxes.faults[3]) and "does not list" in str(boxes.faults[4])


@pytest.mark.parametrize("form", ["{}/1.jpg", "D:\\survey\\{}\\1.jpg", "/mnt/card/{}/1.jpg"])
def test_paths_are_matched_by_their_endings(tmp_path, form):
    path = written(tmp_path, {form.format("east"): [seen(0.4)], form.format("west"): [seen(0.6)]})
    files = [tmp_path / camera / "1.jpg" for camera in ("north", "west", "east")]
    with pytest.warns(ZslWarning, match="no result"):
        boxes = read_boxes(path, files)
    assert [(e.file, e.confidence) for e in boxes.animals if e] == [
        (files[1], 0.6),
        (files[2], 0.4),
    ]
    with pytest.raises(InputError, match="cannot tell"):
        read_boxes(path, files[:1])


def test_a_deleted_photos_boxes_do_not_go_to_another_camera(tmp_path):
    path, files = (
        written(tmp_path, {"east/1.jpg": [], "east/2.jpg": []}),
        ["east/1.jpg", "west/2.jpg"],
    )
    with pytest.warns(ZslWarning, match="no result"):
        assert read_boxes(path, list(map(Path, files))).has_fault("skipped").tolist() == [
            False,
            True,
        ]


@pytest.mark.parametrize(
    ("listed", "here"),
    [
        ("north/1.jpg", "south/1.jpg"),
        ("north/pond/1.jpg", "south/pond/1.jpg"),
        ("D:\\north\\1.jpg", "south/1.jpg"),
        ("/mnt/north/DCIM/100MEDIA/1.jpg", "south/DCIM/100MEDIA/1.jpg"),
        ("E:/survey/north/pond/1.jpg", "survey/south/pond/1.jpg"),
    ],
)
def test_another_cameras_file_is_refused(tmp_path, listed, here):
    with pytest.raises(InputError, match="in another folder"):
        read_boxes(written(tmp_path, {listed: []}), [tmp_path / here])


@pytest.mark.parametrize("listed", ["1.jpg", "./POND/1.jpg", "../pond/1.jpg", "/home/a/pond/1.jpg"])
def test_a_cameras_own_file_is_taken(tmp_path, listed):
    assert read_boxes(written(tmp_path, {listed: [seen()]}), [tmp_path / "pond/1.jpg"]).animals[0]


def test_bare_names_mean_the_photos_beside_the_file_or_their_copies(tmp_path):
    for folder, content in {"north": "a", "south": "b", "copy": "a"}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "1.jpg").write_text(content)
    path = written(tmp_path / "north", {"1.jpg": [seen()]})
    assert read_boxes(path, [tmp_path / "copy/1.jpg"]).animals[0]
    with pytest.raises(InputError, match="in another folder"):
        read_boxes(path, [tmp_path / "south/1.jpg"])


def test_the_files_own_threshold_is_the_cut(tmp_path):
    for threshold, count in ((0.7, 1), (0.05, 3)):
        info = {"detector_metadata": {"typical_detection_threshold": threshold}}
        path = written(tmp_path, {"a.jpg": [seen(0.1), seen(0.6), seen(0.7)]}, info=info)
        assert len(read_boxes(path, [Path("a.jpg")])) == count


def test_all_but_people_and_vehicles_are_animals(tmp_path):
    categories = {"1": "Human", "2": "wild boar", "3": "bird", "4": "Vehicle"}
    entries = {f"{number}.jpg": [seen(category=number)] for number in "147"}
    entries["two.jpg"] = [seen(0.5, category="2"), seen(category="3"), seen(category="1")]
    path = written(tmp_path, entries, detection_categories=categories)
    with pytest.warns(ZslWarning, match="lacks '7'"):
        boxes = read_boxes(path, list(map(Path, entries)))
    assert boxes.ids[3:] == ["two.jpg", "two.jpg#2"]
    assert [e and e.kind for e in boxes.faults] == ["person", "vehicle", "empty", None, None]


def test_one_entry_does_not_serve_two_photos(tmp_path):
    with pytest.raises(InputError, match="cannot tell"):
        read_boxes(written(tmp_path, {"1.jpg": []}), [Path("east/1.jpg"), Path("west/1.jpg")])


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"a.jpg": [seen(bbox=[10, 20, 300, 200])]}, r"not MegaDetector's.*bbox"),
        ({"b.jpg": []}, "none of the photos"),
    ],
)
def test_files_that_are_refused(tmp_path, entries, message):
    with pytest.raises(InputError, match=message):
        read_boxes(written(tmp_path, entries), [Path("a.jpg")])


@pytest.mark.parametrize(
    ("box", "corners"),
    [
        ((0.4, 0.4, 0.2, 0.2), (40, 15, 60, 35)),
        ((0.95, 0, 0.06, 0.4), (80, 0, 100, 20)),
        ((0.1, 0.2, 0.8, 0.2), (10, 0, 90, 50)),
        ((1, 1, 0, 0), (99, 49, 100, 50)),
    ],
)
def test_the_square_stays_within_the_picture(box, corners):
    image = Image.fromarray(np.arange(5000, dtype=np.int32).reshape(50, 100))
    np.testing.assert_array_equal(square_round(image, box), image.crop(corners))


def test_each_animal_is_a_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(embedding, "Backbone", lambda *_: Colour())
    two = [seen(0.5), seen(0.9, RIGHT)]
    entries = {"ox/a.png": two, "ox/b.png": [seen(category="2")], "ox/cut.png": two}
    path, album = written(tmp_path, {**entries, "yak/a.png": [seen()]}), tmp_path / "album"
    for name in (*entries, "yak/a.png"):
        (album / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8([[10, 200]])).save(album / name)
    (album / "ox/cut.png").write_text("no photo")
    (album / "classes.csv").write_text(TABLE)
    with pytest.warns(ZslWarning) as caught:
        embed(album, tmp_path / "out", "colour", boxes=path)
    assert "1 frames with no animal" in str(caught[0].message)
    data = load(tmp_path / "out")
    assert data.ids == ("ox/a.png", "ox/a.png#2", "yak/a.png")
    assert (data.labels.tolist(), data.features[:, 0].tolist()) == ([0, 0, 1], [200, 10, 10])
    assert "b.png: the detector found no animal" in (tmp_path / "out/skipped.csv").read_text()
    assert data.events.tolist() == ["ox/a.png", "ox/a.png", ""]
    assert data.pictures[1] == str(album / "ox/a.png")
