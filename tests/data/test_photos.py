import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from zsl_jax.data import embed, embed_files, find_photos, limits, load
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.io.photos import store
from zsl_jax.io.photos.images import read_image


@pytest.mark.parametrize(
    ("image", "suffix", "colour"),
    [
        (Image.new("L", (4, 4), 100), "png", (100, 100, 100)),
        (Image.new("CMYK", (4, 4), (0, 255, 255, 0)), "jpg", (255, 0, 0)),
        (Image.new("RGBA", (4, 4), (9, 9, 9, 0)), "png", (255, 255, 255)),
        (Image.new("I;16", (4, 4), 100 * 257), "png", (100, 100, 100)),
        (Image.new("F", (4, 4), 0.2), "tiff", (51, 51, 51)),
    ],
)
def test_every_mode_becomes_rgb(tmp_path, image, suffix, colour):
    image.save(tmp_path / f"a.{suffix}")
    assert read_image(tmp_path / f"a.{suffix}").getpixel((0, 0)) == colour


def test_exif_rotation_is_honoured(tmp_path):
    image, exif = Image.new("RGB", (4, 2)), Image.Exif()
    image.putpixel((0, 0), (255, 0, 0))
    exif[0x0112] = 6
    image.save(tmp_path / "a.png", exif=exif)
    upright = read_image(tmp_path / "a.png")
    assert (upright.size, upright.getpixel((1, 0))) == ((2, 4), (255, 0, 0))


@pytest.mark.parametrize("size", [(40, 40), (1, 200)])
def test_limits(tmp_path, monkeypatch, size):
    monkeypatch.setattr(limits, "IMAGE_PIXELS", 1000)
    Image.new("L", size).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="past the limit"):
        read_image(tmp_path / "a.png")


def rounds_alike_in_any_batch():
    """Whether photos are embedded on a CPU, one by one. An accelerator's rounding varies."""
    return not pytest.importorskip("torch").accelerator.is_available()


def assert_same_features(found, expected, atol=0):
    """To the bit on a CPU, or to `atol`. Elsewhere to the three digits that TF32 keeps."""
    if not rounds_alike_in_any_batch():
        atol = max(atol, 5e-3 * float(abs(expected).max()))
    np.testing.assert_allclose(found, expected, rtol=0, atol=atol)


def overwrite_in_disguise(file, content):
    """Gives a file other bytes, with the same size and time."""
    before = file.stat()
    assert len(content) <= before.st_size
    file.write_bytes(content.ljust(before.st_size, b"\0"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def tiny_model(folder, seed):
    """A classifier, whose checkpoint has no weights for the bare model's pooling layer."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(seed)
    config = transformers.ViTConfig(
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        image_size=8,
        patch_size=4,
    )
    transformers.ViTForImageClassification(config).save_pretrained(folder)
    transformers.ViTImageProcessorPil(size={"height": 8, "width": 8}).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), 0)


@pytest.fixture
def album(tmp_path):
    rng = np.random.default_rng(0)
    for name in ("ox/2.png", "ox/10.png", "Elk/1.png", "Elk/.hidden.png", "stray.png"):
        (path := tmp_path / "album" / "images" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 255, (3, 12, 3), np.uint8)).save(path)
    (tmp_path / "album" / "classes.csv").write_text("class,split,a\nox,seen,1\nelk,unseen,2\n")
    return tmp_path / "album"


def test_rows_stay_aligned_and_a_photo_alone_embeds_alike(album, backbone, tmp_path):
    (album / "images/ox/3.png").write_bytes((album / "images/ox/2.png").read_bytes()[:60])
    with pytest.warns(ZslWarning, match="3.png"):
        embed(album, tmp_path / "out", backbone)
    data = load(tmp_path / "out")
    assert data.ids == ("Elk/1.png", "ox/2.png", "ox/10.png", "stray.png")
    assert data.labels.tolist() == [1, 0, 0, -1]
    assert "3.png" in (tmp_path / "out" / "skipped.csv").read_text()
    alone = embed_files([data.pictures[2]], data.backbone)
    assert_same_features(alone.features[0], data.features[2])
    assert alone.backbone == data.backbone
    with pytest.raises(InputError, match="already in use"):
        embed(album, tmp_path / "out", backbone)


# Ends the process at the third photo with no clean-up, as a kill does.
KILLED = """
import os, sys
import numpy as np
from zsl_jax.io.photos import embedding
from zsl_jax.data.backbones import SETTINGS

class Backbone:
    settings, workers, batch, least_side, calls = SETTINGS[3], 1, 1, None, 0

    def __init__(self, identity, frame):
        self.identity, self.prepare = identity, np.asarray

    def features(self, prepared):
        self.calls += 1
        return np.full((1, 8), self.calls, np.float32) if self.calls < 3 else os._exit(9)

embedding.Backbone = Backbone
from zsl_jax.data import embed
embed(*sys.argv[1:])
"""


def test_a_killed_run_resumes_all_but_changed_photos(album, backbone, tmp_path):
    files = find_photos(album / "images")
    whole, out = embed_files(files, backbone), tmp_path / "out"
    assert (
        subprocess.run([sys.executable, "-c", KILLED, album, out, whole.backbone]).returncode == 9
    )
    assert not out.exists()
    os.utime(files[0], (0, 0))
    overwrite_in_disguise(files[1], files[2].read_bytes())
    features = embed(album, out, backbone).features
    assert (features[0] == 1).all()
    assert_same_features(features[1:], whole.features[[2, 2, 3]])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["album", "out"]


def test_a_second_run_into_the_same_folder_is_refused(album, tmp_path):
    with (
        store.opened(tmp_path / ".out.embedding"),
        pytest.raises(InputError, match="another run"),
    ):
        embed(album, tmp_path / "out")


def test_a_folder_with_no_class_is_refused(album, tmp_path):
    (album / "images" / "Elk").rename(album / "images" / "elks")
    with pytest.raises(InputError, match="Did you mean 'elk'"):
        embed(album, tmp_path / "out")


def test_a_changed_backbone_is_refused(album, backbone, tmp_path):
    files, folder = [album / "images/stray.png"], shutil.copytree(backbone, tmp_path / "model")
    recorded = embed_files(files, str(folder)).backbone
    settings = folder / "preprocessor_config.json"
    settings.write_text(settings.read_text().replace("0.5", "0.4"))
    with pytest.raises(InputError, match="no longer"):
        embed_files(files, recorded)
    with pytest.raises(InputError, match="no longer"):
        embed_files(files, recorded.replace(str(folder), tiny_model(folder, 1)))
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors"):
        embed_files(files, str(folder))
