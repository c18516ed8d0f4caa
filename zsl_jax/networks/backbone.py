"""A Hugging Face image model that turns a picture into features."""

import contextlib
import functools
import hashlib
import json
import re
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np
from PIL import Image

from zsl_jax.data.backbones import SETTINGS, Frame, Identity, folder_of, place_of
from zsl_jax.errors import InputError
from zsl_jax.networks.devices import one_core, plan_for
from zsl_jax.networks.hub import load_pretrained, quiet, reason, transformers_module
from zsl_jax.networks.pixels import Pixels, Prepared
from zsl_jax.networks.weights import Weights, load_weights, shared_weights

_PREPROCESSING = (
    *("do_resize", "size", "resample", "do_center_crop", "crop_size", "crop_pct"),
    *("do_rescale", "rescale_factor", "do_normalize", "image_mean", "image_std"),
)
_TUNED_ON = "zsl_jax_tuned_on"  # In a model's config, the classes that it was fine-tuned on.
_CLASS_TOKEN = re.compile(r"cls_token|class_token|class_embedding")
_ACCELERATOR = threading.Lock()  # MPS is not safe from several threads.


class Backbone:
    """Loads a model by hub name, by folder, or by the `identity` that a dataset recorded.

    Args:
        frame: None for that of the record, or else "whole".
        private: whether to load a network of its own, which may be trained. Otherwise all users
            of the same files share one.

    Attributes:
        identity: an `Identity` as text.
        settings: how its photos are decoded, framed and pooled.
        network: the model itself, whose text tower may be wanted.
        workers: how many threads should prepare pictures at once.
        batch: how many pictures `features` should get at once. If 1, each worker calls it.
        bfloat16: whether it multiplies in 16 bits, as it does where the device is built for that.
            This moves features by a percent or two, which one model bears, so `identity` omits it.
        least_side: the shorter side, in pixels, past which a picture shows the model nothing
            more. None if the model takes pictures at their own size.
    """

    def __init__(self, backbone: str, frame: Frame | None = None, private: bool = False) -> None:
        if frame not in (None, *get_args(Frame)):
            raise InputError(f"The frame must be 'whole' or 'centre', not {frame!r}.")
        recorded = Identity.parse(backbone)
        self._name = place_of(recorded.place if recorded else backbone)
        version = recorded.version if recorded else max(SETTINGS)
        if version not in SETTINGS:
            raise InputError(f"The backbone {backbone!r} is from a newer zsl-jax. Upgrade it.")
        usual = SETTINGS[version].framing
        own: Frame = "centre" if recorded and recorded.centre else usual
        self.settings = SETTINGS[version]._replace(framing=frame or own)
        (processor, weights), place = _find(self._name, bool(recorded), private)
        self.network, untrained = weights.network, weights.untrained
        # Classifiers' checkpoints may lack the pooling layer, which is then random.
        self._pooled = not untrained
        if any("pooler" not in key for key in untrained):
            raise InputError(
                f"The backbone {self._name!r} lacks some weights, such as {min(untrained)}."
            )
        with self._explained():
            self._pixels = Pixels(processor, whole=self.settings.framing == "whole")
        self.least_side, cropped = self._pixels.least_side, self._pixels.cropped
        device_type = self.network.device.type
        plan = plan_for(device_type, self.network.num_parameters())
        self.workers, self.bfloat16 = plan.workers, plan.bfloat16
        self.batch = plan.batch if self.least_side else 1  # Whole photos would fill the memory.
        self._turn = contextlib.nullcontext() if device_type == "cpu" else _ACCELERATOR
        if recorded and cropped and self.settings.framing != own:
            raise InputError(f"The backbone {backbone!r} is recorded with the frame {own!r}.")
        self._averaged = self.settings.pooling == "mean" and self._has_only_patches()
        digest = self._digest(weights)
        if recorded and recorded.digest != digest:
            raise InputError(
                f"The backbone {self._name!r} no longer has the weights and preprocessing that "
                "were recorded. Give the folder or the NAME@REVISION that has them with "
                "--backbone, or embed the photos and fit again."
            )
        tuned = hasattr(self.network.config, _TUNED_ON)
        centre = bool(cropped) and self.settings.framing != usual
        self.identity = str(Identity(place, version, digest, centre=centre, tuned=tuned))

    def __call__(self, image: Image.Image) -> np.ndarray:
        """One RGB picture's features."""
        return self.features([self.prepare(image)])[0]

    def prepare(self, image: Image.Image) -> Prepared:
        """A picture at the model's size, which is small enough to wait for its batch."""
        with self._explained():
            return self._pixels.prepare(image)

    def features(self, prepared: Sequence[Prepared]) -> np.ndarray:
        """[n, d] for the results of `prepare`."""
        import torch

        if len({each["pixel_values"].shape for each in prepared}) > 1:  # Some models take any size.
            return np.concatenate([self.features([each]) for each in prepared])
        with self._explained():
            while True:
                size = min(self.batch, len(prepared))
                batches = (prepared[at : at + size] for at in range(0, len(prepared), size))
                try:
                    return np.concatenate([self._batch_features(batch) for batch in batches])
                except torch.OutOfMemoryError:  # JAX may hold most of the card.
                    if size == 1:
                        raise
                    self.batch = size // 2

    def save_tuned(self, folder: Path, classes: Sequence[str]) -> None:
        """Writes a folder that can be loaded as a backbone, and says what it was trained on."""
        setattr(self.network.config, _TUNED_ON, list(classes))
        weights = self.network.state_dict()
        # A pooling layer that was never trained must stay missing, or it would be used.
        kept = {key: value for key, value in weights.items() if self._pooled or "pooler" not in key}
        self.network.save_pretrained(folder, state_dict=kept)
        self._pixels.processor.save_pretrained(folder)

    def _batch_features(self, prepared: Sequence[Prepared]) -> np.ndarray:
        with one_core(), self._turn:
            features, is_tokens = self._encode(prepared)
            if is_tokens:
                features = features.mean(1) if self._averaged else features[:, 0]
            return features.flatten(1).cpu().numpy()

    def _encode(self, prepared: Sequence[Prepared]) -> tuple[Any, bool]:
        """The model's features, and whether they are still a row a token."""
        import torch

        encode = getattr(self.network, "get_image_features", self.network)
        device = self.network.device
        inputs = self._pixels.inputs(prepared, device)
        if self.network.config.model_type == "vit_mae":
            # It sorts its patches by random noise and hides the last, even when evaluating.
            self.network.config.mask_ratio = 0.0
            patches = self.network.embeddings.patch_embeddings.num_patches
            inputs["noise"] = torch.arange(patches, device=device).expand(len(prepared), -1)
        # The weights stay in float32, for the digest and the text tower.
        halved = torch.autocast(device.type, torch.bfloat16) if self.bfloat16 else None
        with torch.inference_mode(), halved or contextlib.nullcontext():
            output = encode(**inputs)
        if self._pooled and output.get("pooler_output") is not None:
            return output.pooler_output.float(), False
        states = output.last_hidden_state.float()
        return (states.mean((2, 3)), False) if states.ndim == 4 else (states, True)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (AttributeError, KeyError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(
                f"The backbone {self._name!r} cannot embed a picture alone. ({reason(error)})"
            ) from error

    def _has_only_patches(self) -> bool:
        """Whether the first token is just a corner of the picture, and nothing pools the rest."""
        if any(map(_CLASS_TOKEN.search, self.network.state_dict())):
            return False
        probe = self.prepare(Image.new("RGB", (224, 224)))
        with self._explained(), self._turn:
            return self._encode([probe])[1]

    def _digest(self, weights: Weights) -> str:
        # The processor's other settings are not stable across versions.
        settings = json.loads(self._pixels.processor.to_json_string())
        preprocessing = json.dumps([settings.get(key) for key in _PREPROCESSING], sort_keys=True)
        parts = [*weights.hashes, preprocessing]
        if self._averaged:
            parts.append("mean of the tokens")
        if self._pixels.squashed:
            parts.append("whole frame")
        return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


def _find(name: str, recorded: bool, private: bool) -> tuple[tuple[Any, Weights], str]:
    is_folder = folder_of(name) is not None
    transformers = transformers_module("Embedding photos", "images")
    subject = (
        f"The backbone {name!r} cannot be loaded. It must be the hub name or the folder of an "
        "image model with safetensors weights."
    )
    load = functools.partial(_load, private)
    with quiet(transformers.logging):
        try:
            loaded, place = load_pretrained(name, load, subject)
        except InputError:
            if is_folder or not recorded or "@" not in name:
                raise
            # The commit is out of reach, but another serves if its digest is the recorded one.
            loaded, place = load_pretrained(name.partition("@")[0], load, subject)
    return loaded, name if recorded else place


def _load(private: bool, name: str, **source: Any) -> tuple[Any, Weights]:
    import transformers

    try:
        processor = transformers.AutoImageProcessor.from_pretrained(name, backend="pil", **source)
    except (ImportError, ValueError) as error:
        if "torchvision" not in str(error).lower():
            raise
        raise InputError(
            "Its image processor needs torchvision: pip install torchvision."
        ) from error
    return processor, (load_weights if private else shared_weights)(name, **source)
