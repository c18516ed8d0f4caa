"""A folder's network on its device, which a process loads once for photos and texts alike."""

import dataclasses
import functools
import hashlib
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from zsl_jax.files import version_of
from zsl_jax.networks.devices import best_device

_Loaded = TypeVar("_Loaded")
_MOST_KEPT = 4


@dataclasses.dataclass(frozen=True)
class Weights:
    """A network in float32, and the names of the weights that its files lack."""

    network: Any
    untrained: frozenset[str]

    @functools.cached_property
    def hashes(self) -> list[str]:
        """A hash of each trained weight, sorted, since their names change between versions."""
        return sorted(
            hashlib.sha256(weight.cpu().numpy().tobytes()).hexdigest()
            for key, weight in self.network.state_dict().items()
            if key not in self.untrained and weight.is_floating_point()
        )


def load_weights(folder: str, **source: Any) -> Weights:
    """Loads a copy of the network that is the caller's own to change."""
    import torch
    import transformers

    network, report = transformers.AutoModel.from_pretrained(
        folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **source
    )
    untrained = (key for key in report["missing_keys"] if not key.endswith("num_batches_tracked"))
    return Weights(network.eval().to(best_device()), frozenset(untrained))


def stamp_of(folder: Path) -> str:
    """A text that changes whenever a model's weights or settings are written. It reads neither."""
    files = sorted([*folder.glob("*.safetensors*"), *folder.glob("*config.json")])
    relevant = [file for file in files if not file.name.startswith("tokenizer")]
    return ascii((str(folder.resolve()), [(file.name, version_of(file)) for file in relevant]))


def once_per_folder(load: Callable[..., _Loaded]) -> Callable[..., _Loaded]:
    """Shares what `load` gives for a folder among all threads, until the folder's files change."""
    lock = threading.Lock()

    @functools.lru_cache(_MOST_KEPT)
    def kept(folder: Path, stamp: str, **source: Any) -> _Loaded:
        return load(str(folder), **source)

    def shared(folder: str, **source: Any) -> _Loaded:
        with lock:
            return kept(Path(folder).resolve(), stamp_of(Path(folder)), **source)

    return shared


shared_weights = once_per_folder(load_weights)
