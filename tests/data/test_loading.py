"""A network is loaded only when a photo or a text needs it, and once."""

import shutil
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
from PIL import Image

import zsl_jax as zsl
from tests.data.test_photos import tiny_model
from tests.words.test_text_models import tiny_clip
from zsl_jax.io.photos import embedding
from zsl_jax.networks.backbone import Backbone
from zsl_jax.words import encoders

transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")

NAMES = "red", "deer", "reed", "deed"
PREDICT = """
import sys
from zsl_jax import cli
assert cli.run(sys.argv[1:]) == 0
assert not {"torch", "transformers"} & set(sys.modules)
"""


@pytest.fixture
def loads(monkeypatch):
    spy = mock.Mock(wraps=transformers.AutoModel.from_pretrained)
    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", spy)
    return spy


@pytest.fixture
def album(tmp_path):
    random = np.random.default_rng(0)
    for number in range(32):
        (folder := tmp_path / "album" / NAMES[number % 4]).mkdir(parents=True, exist_ok=True)
        pixels = random.integers(60, size=(8, 8, 3)) + 190 * np.eye(4, 3)[number % 4]
        Image.fromarray(np.uint8(pixels)).save(folder / f"{number}.png")
    return tmp_path / "album"


def test_photos_and_names_share_a_network_that_known_photos_do_not_need(album, tmp_path, loads):
    tiny_clip(clip := tmp_path / "clip")
    model = zsl.fit(album, backbone=str(clip), progress=False)
    model.predict(Image.new("RGB", (8, 8)))
    zsl.words.word_vectors(clip, ["red"])
    assert loads.call_count == 1
    model.save(tmp_path / "model")
    (album / "notes.txt").write_text("no photo")
    command = "predict", tmp_path / "model", album, f"--out={tmp_path / 'found.csv'}"
    subprocess.run([sys.executable, "-c", PREDICT, *command], check=True)

    assert model.with_backbone(shutil.copytree(clip, tmp_path / "copy")).predict(album)
    with pytest.raises(zsl.InputError, match="no longer has the weights"):
        model.with_backbone(tiny_model(tmp_path / "other", 0))


def test_a_sentence_encoder_is_loaded_once(tmp_path, loads):
    tiny_clip(tmp_path, text_only=True)
    encoders.encode(encoders.pinned(str(tmp_path)), ["red"])
    assert loads.call_count == 1


def test_a_private_network_is_not_shared(tmp_path):
    folder = tiny_model(tmp_path, 0)
    shared = Backbone(folder).network
    assert Backbone(folder, "centre").network is shared
    assert Backbone(folder, private=True).network is not shared


def test_a_name_is_known_without_loading_until_its_files_change(album, tmp_path, monkeypatch):
    folder, crops = tiny_model(tmp_path / "net", 0), [(f, None) for f in album.rglob("*.png")]
    monkeypatch.setattr(embedding, "Backbone", made := mock.Mock(wraps=Backbone))

    def embedded():
        return embedding.embed_crops(crops, embedding.load_backbones(folder), album, False)

    first, second = embedded(), embedded()
    assert made.call_count == 1 and second.backbone == first.backbone
    np.testing.assert_array_equal(second.features, first.features)
    tiny_model(folder, 1)
    third = embedded()
    assert third.backbone != first.backbone and not np.allclose(third.features, first.features)
