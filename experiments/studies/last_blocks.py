"""The last blocks of a vision transformer, run on the tokens that the earlier ones gave."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from zsl_jax import InputError
from zsl_jax.files import atomic
from zsl_jax.io.photos.images import read_image
from zsl_jax.networks.backbone import Backbone
from zsl_jax.threads import in_order

_BATCH = 16
_TOLERANCE = 0.01  # Far above what storing tokens in float16 does.


class LastBlocks:
    """A trainable backbone, whose features are its class token after the final norm."""

    def __init__(self, name: str, count: int) -> None:
        self.backbone = Backbone(name, private=True)
        self.backbone.bfloat16 = False  # The blocks are trained in float32.
        self._name, self._blocks = name, _blocks(self.backbone, count)
        self._norm = self.backbone.network.layernorm

    def parameters(self) -> list[Any]:
        return [*self._blocks.parameters(), *self._norm.parameters()]

    def __call__(self, tokens: np.ndarray) -> Any:
        """A tensor of [n, d] features, from [n, tokens, d]."""
        import torch

        states = torch.tensor(tokens, dtype=torch.float32, device=self.backbone.network.device)
        for block in self._blocks:
            states = block(states)
        return self._norm(states[:, 0])

    def features(self, tokens: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Of these rows, with no gradients."""
        import torch

        with torch.inference_mode():
            starts = range(0, len(rows), _BATCH)
            parts = [self(tokens[rows[start : start + _BATCH]]) for start in starts]
            return torch.cat(parts).cpu().numpy()

    def check(self, picture: Path) -> None:
        """Refuses a backbone that pools in some other way."""
        image = read_image(picture, self.backbone.settings)
        wanted = self.backbone(image)
        tokens = _Tap(self._name, len(self._blocks))(picture)
        found = self.features(tokens[None], np.arange(1))[0]
        if np.linalg.norm(found - wanted) > _TOLERANCE * np.linalg.norm(wanted):
            raise _unsuited(self.backbone)


def cache_tokens(name: str, count: int, pictures: Sequence[Path], path: Path) -> np.ndarray:
    """[n, tokens, d] in float16, memory-mapped. A file that is already there is used as it is."""
    if not path.exists():
        tap = _Tap(name, count)
        with atomic(path) as scratch:
            shape = len(pictures), *tap(pictures[0]).shape
            tokens = np.lib.format.open_memmap(scratch, "w+", np.float16, shape)
            found = in_order(tap, pictures, tap.backbone.workers)
            for row, own in enumerate(tqdm(found, "Caching", len(pictures), unit="photo")):
                tokens[row] = own
            tokens.flush()
    return np.load(path, "r")


class _Tap:
    """Gives the tokens that enter the last blocks. Each thread keeps those of its own photo."""

    def __init__(self, name: str, count: int) -> None:
        self.backbone, self._latest = Backbone(name, private=True), threading.local()
        self.backbone.bfloat16 = False
        _blocks(self.backbone, count)[0].register_forward_pre_hook(self._keep)

    def __call__(self, picture: Path) -> np.ndarray:
        self.backbone(read_image(picture, self.backbone.settings))
        return self._latest.tokens

    def _keep(self, _: Any, inputs: tuple[Any, ...]) -> None:
        self._latest.tokens = inputs[0][0].cpu().numpy().astype(np.float16)


def _blocks(backbone: Backbone, count: int) -> Any:
    import torch

    network = backbone.network
    lists = [each for each in network.modules() if isinstance(each, torch.nn.ModuleList)]
    if network.config.model_type not in ("dinov2", "dinov2_with_registers", "vit"):
        raise _unsuited(backbone)
    if not 1 <= count <= len(lists[0]):
        raise InputError(f"finetune.blocks must be from 1 to {len(lists[0])}, not {count}.")
    return lists[0][-count:]


def _unsuited(backbone: Backbone) -> InputError:
    return InputError(
        f"The backbone {backbone.identity} cannot be fine-tuned. Use a DINOv2, or a ViT whose "
        "features are its class token."
    )
