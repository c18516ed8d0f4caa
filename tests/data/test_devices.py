"""The way from pictures to a network's input, and an accelerator's choices, on mocks of one."""

import threading

import numpy as np
import pytest
from PIL import Image

from tests.data.test_photos import assert_same_features, tiny_model
from zsl_jax.data import embed_files
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.networks import backbone as backbones, devices
from zsl_jax.networks.backbone import Backbone
from zsl_jax.networks.pixels import Pixels

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")


def noise(width, height, seed=0):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (height, width, 3), "u1"))


@pytest.mark.parametrize(
    ("name", "settings", "dtype"),
    [
        ("ViT", {}, np.uint8),
        ("ViT", {"do_normalize": False}, np.uint8),
        ("ViT", {"do_rescale": False, "image_mean": 120.0, "image_std": 60.0}, np.uint8),
        ("ViT", {"do_resize": False}, np.uint8),
        ("Siglip", {}, np.uint8),
        ("Bit", {"size": {"shortest_edge": 256}}, np.uint8),
        ("CLIP", {}, np.uint8),
        ("ConvNext", {"size": {"shortest_edge": 224}}, np.uint8),
        ("MobileViT", {}, None),  # It swaps red and blue.
        ("EfficientNet", {}, np.float32),  # It normalises twice.
        ("Siglip2", {}, np.float32),  # It cuts patches, and gives a mask.
        ("Qwen2VL", {}, np.float32),  # Its patches have no axis for the batch.
    ],
)
def test_the_input_is_the_processors_own(name, settings, dtype):
    processor = getattr(transformers, f"{name}ImageProcessorPil")(**settings)
    pixels = Pixels(processor, whole=False)
    for picture in (noise(333, 250), noise(31, 90), noise(900, 700)):
        prepared = pixels.prepare(picture)
        assert dtype in (None, prepared["pixel_values"].dtype)
        found, expected = pixels.inputs([prepared], "cpu"), processor(picture, return_tensors="pt")
        assert found.keys() == expected.keys()
        for key, value in expected.items():
            np.testing.assert_array_equal(found[key], value)


def test_a_whole_frame_is_resized_without_the_processor(monkeypatch):
    processor, picture = transformers.BitImageProcessorPil(), noise(333, 250)
    squashed = picture.resize((224, 224), processor.resample)
    expected = processor(squashed, do_resize=False, return_tensors="pt").pixel_values
    pixels = Pixels(processor, whole=True)
    monkeypatch.setattr(type(processor), "__call__", None)
    found = pixels.inputs([pixels.prepare(picture)], "cpu")["pixel_values"]
    np.testing.assert_array_equal(found, expected)


def test_a_processor_that_trims_margins_still_does():
    processor, page = transformers.NougatImageProcessorPil(), Image.new("RGB", (672, 896), "white")
    page.paste(noise(200, 100), (50, 300))
    pixels = Pixels(processor, whole=True)
    expected = processor(page, do_resize=not pixels.squashed, return_tensors="pt").pixel_values
    found = pixels.inputs([pixels.prepare(page)], "cpu")["pixel_values"]
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("device", "is_native", "weights", "bfloat16"),
    [
        ("cuda", True, 22_000_000, True),
        ("cuda", False, 22_000_000, False),  # A T4, which PyTorch says can emulate it.
        ("cuda", True, 1000, False),
        ("mps", True, 22_000_000, False),
    ],
)
def test_an_accelerator_gets_large_batches_and_only_native_bfloat16(
    monkeypatch, device, is_native, weights, bfloat16
):
    def is_supported(including_emulation=True):
        return is_native or including_emulation

    monkeypatch.setattr(torch.cuda, "is_bf16_supported", is_supported)
    monkeypatch.setattr(devices, "cores", lambda: 16)
    assert devices.plan_for(device, weights) == (14, 128, bfloat16)
    assert devices.plan_for("cpu", weights).batch == 1


@pytest.fixture
def files(tmp_path):
    files = [tmp_path / f"{number}.png" for number in range(21)]
    for number, file in enumerate(files):
        noise(12, 9, number).save(file)
    return files


def planned(folder, monkeypatch, plan, before_batch):
    """A backbone with an accelerator's plan, which shows each batch before it runs."""
    monkeypatch.setattr(backbones, "plan_for", lambda *_: plan)
    backbone = Backbone(folder, private=True)
    backbone.network.register_forward_pre_hook(
        lambda _, __, inputs: before_batch(inputs["pixel_values"]), with_kwargs=True
    )
    return backbone


def test_workers_give_checked_bytes_and_one_thread_runs_the_batches(tmp_path, files, monkeypatch):
    Image.new("RGB", (12, 9)).save(files[3])
    files[9].write_text("no photo")
    with pytest.warns(ZslWarning, match="9.png"):
        expected = embed_files(files, folder := tiny_model(tmp_path / "model", 0), progress=False)
    batches, prepared, here = [], set(), threading.current_thread()

    def note(pixels):
        batches.append((len(pixels), threading.current_thread()))

    backbone = planned(folder, monkeypatch, devices.Plan(3, 8, False), note)
    real = backbone.prepare

    def prepare(image):
        found = real(image)
        prepared.add((found["pixel_values"].dtype.name, threading.current_thread() is here))
        return found

    monkeypatch.setattr(backbone, "prepare", prepare)
    with pytest.warns(ZslWarning, match="9.png"):
        found = embed_files(files, backbone, progress=False)
    assert batches == [(8, here), (7, here), (5, here)]
    assert prepared == {("uint8", False)}
    assert (found.files, found.backbone) == (expected.files, expected.backbone)
    assert np.flatnonzero(found.blank).tolist() == [3]
    assert_same_features(found.features, expected.features, atol=1e-5)


@pytest.mark.parametrize("bfloat16", [False, True])
def test_the_plan_sets_the_precision_of_products_alone(tmp_path, monkeypatch, bfloat16):
    seen, folder = [], tiny_model(tmp_path, 0)

    def note(pixels):
        kind = pixels.device.type
        seen.append(torch.is_autocast_enabled(kind) and torch.get_autocast_dtype(kind))

    backbone = planned(folder, monkeypatch, devices.Plan(1, 8, bfloat16), note)
    assert backbone(noise(8, 8)).dtype == np.float32
    assert seen == [bfloat16 and torch.bfloat16]
    assert backbone.network.dtype == torch.float32


def test_a_card_that_is_short_of_memory_gets_smaller_batches(tmp_path, files, monkeypatch):
    expected = embed_files(files, folder := tiny_model(tmp_path / "model", 0), progress=False)
    room = 5

    def allocate(pixels):
        if len(pixels) > room:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    backbone = planned(folder, monkeypatch, devices.Plan(2, 16, False), allocate)
    found = embed_files(files, backbone, progress=False)
    assert backbone.batch == 4
    assert_same_features(found.features, expected.features, atol=1e-5)
    room = 0
    with pytest.raises(InputError, match="out of memory"):
        embed_files(files, backbone, progress=False)
