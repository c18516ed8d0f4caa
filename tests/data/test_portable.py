"""Records that hold no path, and still find their folders on the machine that made them."""

import shutil

import numpy as np
import pytest
from PIL import Image

from tests.data.test_photos import tiny_model
from tests.words.test_text_models import tiny_clip
from zsl_jax.data.backbones import (
    backbones_differ,
    fingerprint,
    folder_of,
    is_tuned,
    moved,
    parts_of,
    portable,
)
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.networks.backbone import Backbone
from zsl_jax.networks.hub import has_text_tower
from zsl_jax.networks.text_model import TextModel

MARK = "#v2-0123456789abcdef"
PICTURE = Image.new("RGB", (8, 8), "teal")


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """Chooses whose data folder is in use."""

    def use(name):
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / name))

    use("ours")
    return use


@pytest.mark.parametrize(
    "record",
    [None, "", "ngrams", "gpt2", "some/net@1a", f"some/net{MARK}", f"a/b{MARK}[3] + unrecorded[4]"],
)
def test_other_names_stay(record, tmp_path):
    assert portable(record) == record
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("mark", ["", MARK, f"{MARK}+deep+tuned"])
@pytest.mark.parametrize("folder", ["/home/ann/net", r"C:\Users\ann\net", r"\\nas\ann\net"])
def test_a_folder_keeps_only_its_last_name(folder, mark, machine):
    record = folder + mark
    short = portable(record)
    assert "net" in short and "ann" not in short and short.endswith(mark)
    assert portable(short) == portable(record) == short
    assert fingerprint(short) == fingerprint(record)
    for name in ("ours", "theirs"):
        machine(name)
        assert not backbones_differ(short, record)
        assert backbones_differ(short, "/home/ann/other")


def test_each_part_of_a_joined_record():
    record = f"some/net{MARK}[3] + /net{MARK}+tuned[5] + /home/ann/own[2]"
    short = portable(record)
    assert short.startswith(f"some/net{MARK}[3] + folder:net~") and "ann" not in short
    assert [part.columns for part in parts_of(short)] == [slice(0, 3), slice(3, 8), slice(8, 10)]
    assert is_tuned(short) and not backbones_differ(record, short)


def test_fingerprints_are_those_in_stored_indexes():
    assert fingerprint(None) == "unrecorded"
    record = "a/b#v1-00000000000000aa+deep[3] + my features[4]"
    assert fingerprint(record) == "1 00000000000000aamy features"


def test_folders_of_one_name_stay_apart(tmp_path):
    folders = [tmp_path / "a" / "net", tmp_path / "b" / "net"]
    for folder in folders:
        folder.mkdir(parents=True)
    names = [portable(str(folder)) for folder in folders]
    assert list(map(folder_of, names)) == folders
    assert backbones_differ(*names)


def test_a_backbone_is_found_here_and_asked_for_elsewhere(tmp_path, monkeypatch, machine):
    before = Backbone(tiny_model(tmp_path / "net", 0))
    record = portable(before.identity)
    monkeypatch.chdir(tmp_path.parent)
    np.testing.assert_array_equal(Backbone(record)(PICTURE), before(PICTURE))
    assert Backbone(record).identity == record
    machine("theirs")
    with pytest.raises(InputError, match="give the new place with --backbone"):
        Backbone(record)
    shutil.move(tmp_path / "net", tmp_path / "copy")
    again = portable(moved(record, tmp_path / "copy"))
    np.testing.assert_array_equal(Backbone(again)(PICTURE), before(PICTURE))


def test_text_models_are_found_too(tmp_path):
    tiny_clip(folder := tmp_path / "clip")
    expected = TextModel.load(str(folder))(["red"])
    assert has_text_tower(portable(str(folder)))
    for name in (str(folder), Backbone(str(folder)).identity):
        np.testing.assert_allclose(TextModel.load(portable(name))(["red"]), expected, atol=1e-6)


def test_a_data_folder_that_cannot_be_written_costs_only_the_note(tmp_path):
    (tmp_path / "ours").write_text("A file is in the way.")
    with pytest.warns(ZslWarning, match="will not find"):
        short = portable(f"/home/ann/net{MARK}")
    with pytest.raises(InputError, match="--backbone"):
        Backbone(short)
