"""Pooling, and the identities that keep recorded features as they were."""

import dataclasses
import json
import os
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.data.test_decoding import FLAG, deep_png, ramp
from tests.data.test_photos import assert_same_features, tiny_model
from zsl_jax.data import embed_files, load
from zsl_jax.data.backbones import SETTINGS, Identity, backbones_differ, moved
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.io.photos import embedding, store
from zsl_jax.networks import weights
from zsl_jax.networks.backbone import Backbone

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

PICTURE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (8, 8, 3), np.uint8))
TINY = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
VISION = {**TINY, "image_size": 8, "patch_size": 2}


def saved(folder, config):
    """A model in `folder`, and its output for PICTURE."""
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config).eval()
    processor = transformers.ViTImageProcessorPil(size={"height": 8, "width": 8})
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    with torch.inference_mode():
        return getattr(model, "get_image_features", model)(
            **processor(PICTURE, return_tensors="pt")
        )


def as_version_1(identity):
    return str(dataclasses.replace(Identity.parse(identity), version=1, deep=False))


@pytest.mark.parametrize(
    "config",
    [
        transformers.Dinov2Config(**VISION),
        transformers.SiglipConfig(vision_config=VISION, text_config=TINY),
        transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8], depths=[1]),
    ],
    ids=lambda config: config.model_type,
)
def test_pooled_models_are_alike_in_both_versions(tmp_path, config):
    expected = saved(tmp_path, config).pooler_output.flatten()
    new = Backbone(str(tmp_path))
    assert_same_features(new(PICTURE), expected, atol=1e-6)
    np.testing.assert_array_equal(Backbone(as_version_1(new.identity))(PICTURE), new(PICTURE))


def test_a_masked_autoencoder_sees_every_patch(tmp_path):
    whole = saved(tmp_path, transformers.ViTMAEConfig(**VISION, mask_ratio=0.0))
    transformers.ViTMAEConfig(**VISION, mask_ratio=0.75).save_pretrained(tmp_path)
    backbone = Backbone(str(tmp_path))
    np.testing.assert_array_equal(backbone(PICTURE), backbone(PICTURE))
    np.testing.assert_allclose(backbone(PICTURE), whole.last_hidden_state[0, 0], atol=1e-5)


def test_without_a_class_token_the_patches_are_averaged(tmp_path, monkeypatch):
    states = saved(tmp_path, transformers.IJepaConfig(**VISION)).last_hidden_state[0]
    new = Backbone(str(tmp_path))
    np.testing.assert_allclose(new(PICTURE), states.mean(0), atol=1e-6)
    with monkeypatch.context() as patch:
        patch.delitem(SETTINGS, 2)
        patch.delitem(SETTINGS, 3)
        old = Backbone(str(tmp_path)).identity
    np.testing.assert_allclose(Backbone(old)(PICTURE), states[0], atol=1e-6)
    assert backbones_differ(old, new.identity)


def test_a_timm_model_is_refused(tmp_path):
    config = {"architecture": "resnet18", "num_classes": 2, "pretrained_cfg": {}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="is a timm model"):
        Backbone(str(tmp_path))


def test_versions_are_told_apart_only_by_deep_photos(tmp_path):
    folder = tiny_model(tmp_path / "model", 0)
    PICTURE.save(plain := tmp_path / "plain.png")
    ramp(0, 1023).save(deep := tmp_path / "deep.png")
    Image.fromarray(np.uint8(np.round(np.asarray(ramp(0, 1023)) / 257))).save(tmp_path / "dim.png")
    new_plain, new_deep = embed_files([plain], folder), embed_files([deep, plain], folder)
    old = embed_files([deep, plain, tmp_path / "dim.png"], as_version_1(new_plain.backbone))
    assert old.backbone == as_version_1(new_plain.backbone)
    np.testing.assert_array_equal(old.features[0], old.features[2])
    np.testing.assert_array_equal(old.features[1], new_plain.features[0])
    assert not np.allclose(old.features[0], new_deep.features[0])
    assert Identity.parse(old.backbone).digest == Identity.parse(new_plain.backbone).digest
    assert not backbones_differ(old.backbone, new_plain.backbone)
    assert not backbones_differ(new_deep.backbone, new_plain.backbone)
    assert backbones_differ(old.backbone, new_deep.backbone)
    assert backbones_differ(new_deep.backbone, old.backbone)
    again = embed_files([deep], new_deep.backbone)
    np.testing.assert_array_equal(again.features[0], new_deep.features[0])


def test_faithful_decoding_tells_versions_apart_only_where_it_acts(tmp_path):
    deep_png(deep := tmp_path / "deep.png", FLAG.astype(np.uint16) * 16)
    ramp(0, 1023).save(grey := tmp_path / "grey.png")
    new = Backbone(tiny_model(tmp_path / "model", 0))
    old = new.identity.replace("#v3", "#v2")
    assert not backbones_differ(old, embed_files([grey], new).backbone)
    redone = embed_files([deep], new).backbone
    assert redone == f"{new.identity}+redone"
    assert backbones_differ(old, redone)
    assert not backbones_differ(new.identity, redone)


@pytest.mark.parametrize(
    "processor",
    [
        transformers.BitImageProcessorPil(size={"shortest_edge": 10}, crop_size=8),
        transformers.ConvNextImageProcessorPil(size={"shortest_edge": 8}),
    ],
    ids=["centre crop", "share"],
)
def test_the_whole_frame_is_seen_unless_a_record_says_otherwise(tmp_path, processor):
    processor.save_pretrained(folder := tiny_model(tmp_path, 0))
    empty, visited = (Image.new("RGB", (80, 40), "green") for _ in range(2))
    visited.paste("red", (0, 0, 10, 40))
    whole, centre = Backbone(folder), Backbone(folder, "centre")
    old = Backbone(centre.identity.replace("#v3", "#v2").removesuffix("+centre"))
    assert not np.allclose(whole(visited), whole(empty))
    for cropping in (centre, Backbone(centre.identity), old):
        np.testing.assert_array_equal(cropping(visited), centre(empty))
        assert backbones_differ(cropping.identity, whole.identity)
        assert not backbones_differ(cropping.identity, centre.identity)
    with pytest.raises(InputError, match="recorded with the frame 'centre'"):
        Backbone(old.identity, "whole")


def test_with_no_crop_the_frames_are_one(tmp_path):
    folder = tiny_model(tmp_path, 0)
    assert Backbone(folder, "centre").identity == Backbone(folder, "whole").identity
    with pytest.raises(InputError, match="'whole' or 'centre', not 'center'"):
        embed_files([], folder, frame="center")


def test_batches_keep_each_row_with_its_photo(tmp_path):
    files = [tmp_path / f"{number}.png" for number in range(5)]
    for number, file in enumerate(files):
        (PICTURE.rotate(90 * number) if number else Image.new("RGB", (9, 9))).save(file)
    files[1].write_text("no photo")
    saved(tmp_path / "model", transformers.ViTMAEConfig(**VISION))
    backbone = Backbone(str(tmp_path / "model"))
    with pytest.warns(ZslWarning, match="1.png: not a whole image"):
        alone = embed_files(files, backbone)
        backbone.batch = 3
        together = embed_files(files, backbone)
    np.testing.assert_allclose(together.features, alone.features, atol=1e-5)
    assert together.files == (files[0], *files[2:])
    assert together.blank.tolist() == [True, False, False, False]


def test_a_processor_that_needs_torchvision_says_so(tmp_path):
    if transformers.utils.is_torchvision_available():
        pytest.skip("torchvision is installed")
    transformers.AutoModel.from_config(transformers.DINOv3ViTConfig(**VISION)).save_pretrained(
        tmp_path
    )
    settings = {"image_processor_type": "DINOv3ViTImageProcessorFast"}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
    with pytest.raises(InputError, match="pip install torchvision"):
        Backbone(str(tmp_path))


def test_a_resumed_run_remembers_a_deep_photo(tmp_path):
    ramp(0, 1023).save(deep := tmp_path / "deep.png")
    backbone = Backbone(tiny_model(tmp_path / "model", 0))
    with store.opened(None) as kept:
        runs = [
            embedding.embed_into([(deep, None)], [backbone], kept, False).backbone for _ in range(2)
        ]
    assert runs == [f"{backbone.identity}+deep"] * 2


def test_two_backbones_see_files_and_uploads_alike(tmp_path):
    ramp(0, 1023).save(deep := tmp_path / "deep.png")
    PICTURE.save(plain := tmp_path / "plain.png")
    new = Backbone(tiny_model(tmp_path / "model", 0))
    both = [new, Backbone(as_version_1(new.identity))]
    found = embed_files([deep, plain], both, progress=False)
    assert found.backbone == f"{new.identity}+deep[8] + {both[1].identity}[8]"
    with deep.open("rb") as upload:
        uploaded = embedding.embed_uploads([upload, PICTURE], both).features
    np.testing.assert_array_equal(uploaded, found.features)
    with pytest.raises(InputError, match="Item 1: The photo: not a whole image"):
        embedding.embed_uploads([PICTURE, b"text"], both)


def test_a_moved_backbone(tmp_path, monkeypatch):
    before = Backbone(tiny_model(tmp_path / "here", 0))
    shutil.move(tmp_path / "here", tmp_path / "there")
    with pytest.raises(InputError, match="give the new place with --backbone"):
        Backbone(before.identity)
    monkeypatch.chdir(tmp_path)
    after = moved(before.identity, "there")
    assert after == before.identity.replace("/here#", "/there#")
    np.testing.assert_array_equal(Backbone(after)(PICTURE), before(PICTURE))
    with pytest.raises(InputError, match="no longer"):
        Backbone(moved(before.identity, tiny_model(tmp_path / "other", 1)))
    with pytest.raises(InputError, match="No backbone is recorded"):
        moved(None, "there")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (r"C:\models\vit#v1-0123456789abcdef", "--backbone"),
        ("some/model#v4-0123456789abcdef", "newer zsl-jax"),
        ("", "is empty"),
    ],
)
def test_names_that_cannot_be_served(name, message):
    with pytest.raises(InputError, match=message):
        Backbone(name)


@pytest.mark.skipif(not os.environ.get("ZSL_JAX_DOWNLOADS"), reason="set ZSL_JAX_DOWNLOADS=1")
@pytest.mark.parametrize("name", ["cub-dinov2", "cub-siglip"])
def test_recorded_features_come_again(real_data, name):
    data = load(real_data / name)
    for backbone in (data.backbone, Identity.parse(data.backbone).place):
        network = Backbone(backbone, "centre")
        quick = embed_files(data.pictures[:2], network)
        network.bfloat16 = False
        again = embed_files(data.pictures[:2], network)
        assert not backbones_differ(again.backbone, data.backbone)
        np.testing.assert_allclose(again.features, data.features[:2], atol=0.01)
        assert gap(quick.features, again.features) < 0.05


def gap(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def test_bfloat16_needs_the_hardware_and_changes_no_record(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "best_device", lambda: "cpu")
    config = transformers.Dinov2Config(**VISION | {"hidden_size": 320})
    expected = saved(tmp_path, config).pooler_output[0].numpy()
    backbones = []
    for has in (False, True):
        monkeypatch.setattr(torch.cpu, "get_capabilities", {"avx512_bf16": has}.copy, raising=False)
        backbones.append(Backbone(str(tmp_path)))
    exact, quick = backbones
    assert exact.identity == quick.identity
    np.testing.assert_allclose(exact(PICTURE), expected, atol=1e-5)
    assert quick(PICTURE).dtype == np.float32
    if torch.backends.mkldnn.is_available():
        assert 1e-4 < gap(quick(PICTURE), expected) < 0.02


def test_a_large_jpeg_is_decoded_no_larger_than_the_backbone_needs(tmp_path, monkeypatch):
    PICTURE.resize((256, 256)).save(photo := tmp_path / "photo.jpg")
    backbone, sizes = Backbone(folder := tiny_model(tmp_path / "model", 0)), []
    whole, prepare = backbone(Image.open(photo)), backbone.prepare
    monkeypatch.setattr(backbone, "prepare", lambda seen: sizes.append(seen.size) or prepare(seen))
    for box in ((0, 0, 1 / 16, 1 / 32), (0, 0, 1 / 4, 1 / 4), None):
        found = embedding.embed_crops([(photo, box)], [backbone], None, False)
    assert sizes == [(16, 16), (16, 16), (32, 32)]
    assert gap(found.features[0], whole) < 0.05
    transformers.ViTImageProcessorPil(do_resize=False).save_pretrained(folder)
    assert Backbone(folder).least_side is None


def test_embedding_leaves_the_programs_own_thread_setting(tmp_path):
    files = [tmp_path / f"{number}.png" for number in range(6)]
    for file in files:
        PICTURE.save(file)
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        embed_files(files, tiny_model(tmp_path / "model", 0), progress=False)
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)
