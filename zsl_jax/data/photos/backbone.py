"""A Hugging Face image model that turns a picture into features."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from zsl_jax.errors import InputError

# The version counts changes to decoding and pooling, which change the features too.
_VERSION = "v1"
_IDENTITY = re.compile(r"(.+)#(v\d+-[0-9a-f]{16})")
_PREPROCESSING = (
    *("do_resize", "size", "resample", "do_center_crop", "crop_size", "crop_pct"),
    *("do_rescale", "rescale_factor", "do_normalize", "image_mean", "image_std"),
)


def digest_of(backbone: str | None) -> str | None:
    """The part of a `Backbone.identity` that decides the features; None for any other name."""
    recorded = _IDENTITY.fullmatch(backbone or "")
    return recorded[2] if recorded else None


class Backbone:
    """Loads a model by hub name, by folder, or by the `identity` that a dataset recorded.

    Attributes:
        identity: "NAME#v1-DIGEST", where the digest covers the weights and the preprocessing.
    """

    def __init__(self, backbone: str) -> None:
        recorded = _IDENTITY.fullmatch(backbone)
        name = recorded[1] if recorded else backbone
        self._name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self._processor, self._model, untrained = _load(self._name)
        # Classifiers' checkpoints may lack the pooling layer, which is then random.
        self._pooled = not untrained
        if any("pooler" not in key for key in untrained):
            raise InputError(f"The backbone {name!r} lacks some weights, such as {min(untrained)}.")
        digest = self._digest(untrained)
        if recorded and recorded[2] != digest:
            raise InputError(
                f"The backbone {name!r} no longer has the weights and preprocessing that were "
                "recorded. Restore it, or embed the photos and fit again."
            )
        self.identity = f"{self._name}#{digest}"

    def __call__(self, image: Image.Image) -> np.ndarray:
        """One picture's features. Pictures go singly, so that none depends on its neighbours."""
        import torch

        inputs = self._processor(
            images=image, return_tensors="pt", input_data_format="channels_last"
        )
        encode = getattr(self._model, "get_image_features", self._model)
        try:
            with torch.inference_mode():
                output = encode(**inputs.to(self._model.device))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The backbone {self._name!r} cannot embed a picture alone."
            ) from error
        features = output.get("pooler_output") if self._pooled else None
        if features is None:
            states = output.last_hidden_state
            features = states.mean((2, 3)) if states.ndim == 4 else states[:, 0]
        return features.flatten().cpu().numpy()

    def _digest(self, untrained: set[str]) -> str:
        # Neither the weights' names nor the processor's other settings are stable across versions.
        parts = sorted(
            hashlib.sha256(weight.cpu().numpy().tobytes()).hexdigest()
            for key, weight in self._model.state_dict().items()
            if key not in untrained and weight.is_floating_point()
        )
        settings = json.loads(self._processor.to_json_string())
        parts.append(json.dumps([settings.get(key) for key in _PREPROCESSING], sort_keys=True))
        return f"{_VERSION}-{hashlib.sha256(''.join(parts).encode()).hexdigest()[:16]}"


def _load(name: str) -> tuple[Any, Any, set[str]]:
    try:
        import torch
        import transformers
    except ImportError as error:
        raise InputError(
            "Photos need the images extra: in the project's folder, pip install '.[images]'."
        ) from error
    try:
        with _quiet(transformers.logging):
            processor = transformers.AutoImageProcessor.from_pretrained(
                name, backend="pil", trust_remote_code=False
            )
            model, report = transformers.AutoModel.from_pretrained(
                name,
                use_safetensors=True,
                trust_remote_code=False,
                dtype=torch.float32,
                output_loading_info=True,
            )
    except Exception as error:  # The hub, the file formats and the models each have their own.
        reason = str(error).strip().partition("\n")[0][:300]
        raise InputError(
            f"The backbone {name!r} cannot be loaded. It must be the hub name or the folder of an "
            f"image model with safetensors weights. ({reason})"
        ) from error
    device = "cuda" if torch.cuda.is_available() else "cpu"
    return (
        processor,
        model.eval().to(device),
        {key for key in report["missing_keys"] if not key.endswith("num_batches_tracked")},
    )


@contextlib.contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    """Hides the report that a classifier's head goes unused."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
