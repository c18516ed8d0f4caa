"""A Hugging Face image model that turns a picture into features."""

import contextlib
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
from zsl_jax.networks.hub import load_pretrained, reason, transformers_module
from zsl_jax.threads import cores

_PREPROCESSING = (
    *("do_resize", "size", "resample", "do_center_crop", "crop_size", "crop_pct"),
    *("do_rescale", "rescale_factor", "do_normalize", "image_mean", "image_std"),
)
_TUNED_ON = "zsl_jax_tuned_on"  # In a model's config, the classes that it was fine-tuned on.
_CLASS_TOKEN = re.compile(r"cls_token|class_token|class_embedding")
_MOST_WORKERS = 16  # Past this, they would wait for Python's lock.
_BATCH = 16  # On an accelerator.
_SMALL = 1_000_000  # With fewer weights, converting to bfloat16 costs more than it saves.
_OVERSAMPLING = 2  # A JPEG decoded at this many times the model's size looks to it like the whole.
_SETTING_THREADS = threading.Lock()
_own_threads: list[int] = []  # The program's setting, once for each photo that is under way.


class Backbone:
    """Loads a model by hub name, by folder, or by the `identity` that a dataset recorded.

    Args:
        frame: None for that of the record, or else "whole".

    Attributes:
        identity: an `Identity` as text.
        settings: how its photos are decoded, framed and pooled.
        network: the model itself, whose text tower may be wanted.
        workers: how many threads should call it at once.
        batch: how many pictures `features` should get at once.
        bfloat16: whether it multiplies in 16 bits, as it does where the CPU is built for that.
            This moves features by a percent or two, which one model bears, so `identity` omits it.
        least_side: the shorter side, in pixels, past which a picture shows the model nothing
            more. None if the model takes pictures at their own size.
    """

    def __init__(self, backbone: str, frame: Frame | None = None) -> None:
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
        (self._processor, self.network, untrained), place = _find(self._name, bool(recorded))
        # Classifiers' checkpoints may lack the pooling layer, which is then random.
        self._pooled = not untrained
        if any("pooler" not in key for key in untrained):
            raise InputError(
                f"The backbone {self._name!r} lacks some weights, such as {min(untrained)}."
            )
        with _one_core() as allowed:  # OMP_NUM_THREADS limits it.
            self.workers = min(allowed, cores(), _MOST_WORKERS)
        # MPS is not safe from several threads. They still decode their photos side by side.
        on_cpu = self.network.device.type == "cpu"
        self._turn = contextlib.nullcontext() if on_cpu else threading.Lock()
        # A CPU gains nothing from batches, and alone no picture's rounding depends on others.
        self.batch = 1 if on_cpu else _BATCH
        self.bfloat16 = on_cpu and _has_bfloat16() and self.network.num_parameters() > _SMALL
        self.least_side = self._least_side()
        cropped = self._cropped_size()
        if recorded and cropped and self.settings.framing != own:
            raise InputError(f"The backbone {backbone!r} is recorded with the frame {own!r}.")
        self._squashed = cropped if self.settings.framing == "whole" else None
        self._averaged = self.settings.pooling == "mean" and self._has_only_patches()
        digest = self._digest(untrained)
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
        """One picture's features."""
        return self.features([self.prepare(image)])[0]

    def prepare(self, image: Image.Image) -> Any:
        """A picture as the model takes it, which is small enough to wait for its batch."""
        if not self._squashed:
            return self._process(image)
        image = image.resize(self._squashed, self._processor.resample)
        return self._process(image, do_resize=False, do_center_crop=False)

    def features(self, prepared: Sequence[Any]) -> np.ndarray:
        """[n, d] for the results of `prepare`."""
        if len({each.pixel_values.shape for each in prepared}) > 1:  # Some models take any size.
            return np.concatenate([self.features([each]) for each in prepared])
        with _one_core(), self._turn:
            features, is_tokens = self._encode(prepared)
            if is_tokens:
                features = features.mean(1) if self._averaged else features[:, 0]
            return features.flatten(1).cpu().numpy().copy()  # A view would keep all tokens alive.

    def save_tuned(self, folder: Path, classes: Sequence[str]) -> None:
        """Writes a folder that can be loaded as a backbone, and says what it was trained on."""
        setattr(self.network.config, _TUNED_ON, list(classes))
        weights = self.network.state_dict()
        # A pooling layer that was never trained must stay missing, or it would be used.
        kept = {key: value for key, value in weights.items() if self._pooled or "pooler" not in key}
        self.network.save_pretrained(folder, state_dict=kept)
        self._processor.save_pretrained(folder)

    def _process(self, image: Image.Image, **options: bool) -> Any:
        with self._explained():
            return self._processor(
                images=image, return_tensors="pt", input_data_format="channels_last", **options
            )

    def _least_side(self) -> int | None:
        probes = (Image.new("RGB", (side, side)) for side in (256, 512))
        small, large = (self._process(probe).pixel_values.shape for probe in probes)
        resizes = small == large and getattr(self._processor, "do_resize", False)
        return _OVERSAMPLING * max(small[-2:]) if resizes else None

    def _cropped_size(self) -> tuple[int, int] | None:
        """The width and height that the processor crops to, if it cuts off a picture's sides."""
        # Processors have many settings that crop, so it is shown a picture with a white edge.
        probe = Image.new("RGB", (400, 200))
        probe.paste("white", (0, 0, 8, 200))
        pixels = self._process(probe).pixel_values.numpy()
        is_lost = (pixels == pixels[..., :1, :1]).all()
        return (pixels.shape[-1], pixels.shape[-2]) if is_lost else None

    def _encode(self, prepared: Sequence[Any]) -> tuple[Any, bool]:
        """The model's features, and whether they are still a row a token."""
        import torch

        encode = getattr(self.network, "get_image_features", self.network)
        with self._explained():
            inputs = {key: torch.cat([each[key] for each in prepared]) for key in prepared[0]}
            if self.network.config.model_type == "vit_mae":
                # It sorts its patches by random noise and hides the last, even when evaluating.
                self.network.config.mask_ratio = 0.0
                patches = self.network.embeddings.patch_embeddings.num_patches
                inputs["noise"] = torch.arange(patches).expand(len(prepared), -1)
            with torch.inference_mode(), torch.autocast("cpu", enabled=self.bfloat16):
                output = encode(
                    **{key: each.to(self.network.device) for key, each in inputs.items()}
                )
            if self._pooled and output.get("pooler_output") is not None:
                return output.pooler_output.float(), False
            states = output.last_hidden_state.float()
            return (states.mean((2, 3)), False) if states.ndim == 4 else (states, True)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (AttributeError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(
                f"The backbone {self._name!r} cannot embed a picture alone. ({reason(error)})"
            ) from error

    def _has_only_patches(self) -> bool:
        """Whether the first token is just a corner of the picture, and nothing pools the rest."""
        if any(map(_CLASS_TOKEN.search, self.network.state_dict())):
            return False
        return self._encode([self.prepare(Image.new("RGB", (224, 224)))])[1]

    def _digest(self, untrained: set[str]) -> str:
        # Neither the weights' names nor the processor's other settings are stable across versions.
        parts = sorted(
            hashlib.sha256(weight.cpu().numpy().tobytes()).hexdigest()
            for key, weight in self.network.state_dict().items()
            if key not in untrained and weight.is_floating_point()
        )
        settings = json.loads(self._processor.to_json_string())
        parts.append(json.dumps([settings.get(key) for key in _PREPROCESSING], sort_keys=True))
        if self._averaged:
            parts.append("mean of the tokens")
        if self._squashed:
            parts.append("whole frame")
        return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


def _find(name: str, recorded: bool) -> tuple[tuple[Any, Any, set[str]], str]:
    is_folder = folder_of(name) is not None
    transformers = transformers_module("Embedding photos", "images")
    subject = (
        f"The backbone {name!r} cannot be loaded. It must be the hub name or the folder of an "
        "image model with safetensors weights."
    )
    with quiet(transformers.logging):
        try:
            loaded, place = load_pretrained(name, _load, subject)
        except InputError:
            if is_folder or not recorded or "@" not in name:
                raise
            # The commit is out of reach, but another serves if its digest is the recorded one.
            loaded, place = load_pretrained(name.partition("@")[0], _load, subject)
    return loaded, name if recorded else place


def _load(name: str, **source: Any) -> tuple[Any, Any, set[str]]:
    import torch
    import transformers

    try:
        processor = transformers.AutoImageProcessor.from_pretrained(name, backend="pil", **source)
    except (ImportError, ValueError) as error:
        if "torchvision" not in str(error).lower():
            raise
        raise InputError(
            "Its image processor needs torchvision: pip install torchvision."
        ) from error
    model, report = transformers.AutoModel.from_pretrained(
        name, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **source
    )
    untrained = {key for key in report["missing_keys"] if not key.endswith("num_batches_tracked")}
    device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else "cpu"
    return processor, model.eval().to(device), untrained


def _has_bfloat16() -> bool:
    """Any other CPU emulates it, which is slower than float32."""
    import torch

    # An older PyTorch cannot tell.
    capabilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(capabilities.get("avx512_bf16")) and torch.backends.mkldnn.is_available()


@contextlib.contextmanager
def _one_core() -> Iterator[int]:
    """Limits PyTorch in the calling thread. Yields the program's own setting, and restores it.

    PyTorch's own threads meet after every operation, and spin while they wait. Beside any other
    busy process that triples the cost, whereas whole photos never wait for one another.
    """
    import torch

    with _SETTING_THREADS:
        # A new thread inherits the latest setting, which may be another photo's 1.
        current = torch.get_num_threads()
        _own_threads.append(_own_threads[0] if _own_threads else current)
        torch.set_num_threads(1)
    try:
        yield _own_threads[0]
    finally:
        with _SETTING_THREADS:
            torch.set_num_threads(_own_threads.pop())


@contextlib.contextmanager
def quiet(logging: Any) -> Iterator[None]:
    """Hides the report that a classifier's head goes unused."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
