"""A Hugging Face model that turns texts into vectors."""

import dataclasses
import functools
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from zsl_jax.data.backbones import Identity
from zsl_jax.errors import InputError
from zsl_jax.networks.backbone import Backbone
from zsl_jax.networks.hub import has_text_tower, load_pretrained, quiet, reason, transformers_module
from zsl_jax.networks.weights import once_per_folder, shared_weights

_POOLINGS = ("cls", "max", "mean", "lasttoken")


@dataclasses.dataclass(frozen=True)
class TextModel:
    """A sentence encoder, or a backbone's text tower. `name` finds the same one again."""

    name: str
    tokeniser: Any
    network: Any
    pooling: str = "mean"

    @classmethod
    def load(cls, name: str, own_pooling: bool = False) -> Self:
        """By hub name, by folder, or by a backbone's record, whose weights are then checked.

        Args:
            own_pooling: whether a sentence encoder's settings may replace the mean of the tokens.
        """
        subject = (
            f"{name}: cannot be loaded as a Hugging Face text model with safetensors weights. "
            "Check the name and the connection."
        )
        with quiet(transformers_module(name, "text").logging):
            if recorded := Identity.parse(name):
                network = Backbone(name).network
                return cls(name, load_pretrained(recorded.place, _tokeniser, subject)[0], network)
            parts, place = load_pretrained(name, functools.partial(_load, own_pooling), subject)
        return cls(place, *parts)

    def knows(self, word: str) -> bool:
        """Whether the word is spelt without the unknown token."""
        # Without the tokens around a word, since CLIP's end token is also its unknown one.
        tokens = self.tokeniser.encode(word, add_special_tokens=False)
        return self.tokeniser.unk_token_id not in tokens

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, width] a text tower's output, or else the pooled last layer."""
        import torch

        try:
            with torch.inference_mode():
                return self._vectors(list(texts)).float().cpu().numpy()
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(
                f"{self.name}: cannot embed a word alone. ({reason(error)})"
            ) from error

    def _vectors(self, texts: list[str]) -> Any:
        network = self.network
        if network.config.model_type.startswith("siglip"):
            # It knows only lower case. SigLIP's tokeniser sees to that, but SigLIP 2's does not.
            texts = [text.lower() for text in texts]
        tokenise = functools.partial(self.tokeniser, texts, return_tensors="pt", truncation=True)
        if hasattr(network, "get_text_features"):
            # SigLIP answers from the last position, so it needs the padding it was trained on.
            length = network.config.text_config.max_position_embeddings
            tokens = tokenise(padding="max_length", max_length=length).to(network.device)
            return network.get_text_features(**tokens).pooler_output
        # Some tokenisers cannot pad, which one text does not need.
        tokens = tokenise(padding=len(texts) > 1, return_attention_mask=True).to(network.device)
        encoder = network.get_encoder() if network.config.is_encoder_decoder else network
        states, masks = encoder(**tokens).last_hidden_state, tokens["attention_mask"].bool()
        return _pooled(states, masks, self.pooling)


def _pooled(states: Any, masks: Any, pooling: str) -> Any:
    import torch

    texts = [own[real] for own, real in zip(states, masks, strict=True)]
    if pooling in ("cls", "lasttoken"):
        return torch.stack([own[0 if pooling == "cls" else -1] for own in texts])
    return torch.stack([own.amax(0) if pooling == "max" else own.mean(0) for own in texts])


def _load(own_pooling: bool, name: str, **source: Any) -> tuple[Any, Any, str]:
    pooling, tokeniser = _pooling(Path(name)) if own_pooling else "mean", _tokeniser(name, **source)
    if has_text_tower(name):
        return tokeniser, shared_weights(name, **source).network, pooling
    return tokeniser, _sentence_encoder(name, **source), pooling


@once_per_folder
def _sentence_encoder(folder: str, **source: Any) -> Any:
    import transformers

    return transformers.AutoModel.from_pretrained(folder, use_safetensors=True, **source)


def _pooling(folder: Path) -> str:
    """As sentence-transformers records it: by name, or by a flag such as pooling_mode_cls_token."""
    path, modules = folder / "1_Pooling/config.json", folder / "modules.json"
    if not (path.exists() or (modules.exists() and b"1_Pooling" in modules.read_bytes())):
        return "mean"
    config = json.loads(path.read_bytes())
    flags = [key for key, value in config.items() if key.startswith("pooling_mode_") and value]
    pooling = config.get("pooling_mode") or " and ".join(flags)
    pooling = re.sub(r"pooling_mode_|_tokens?\b", "", str(pooling))
    if pooling not in _POOLINGS:
        raise InputError(f"It pools by {pooling}, and only {', '.join(_POOLINGS)} are known.")
    return pooling


def _tokeniser(name: str, **source: Any) -> Any:
    import transformers

    tokeniser = transformers.AutoTokenizer.from_pretrained(name, **source)
    # Where its files are missing, transformers makes one of special tokens and perhaps a space.
    if len(tokeniser) <= len(tokeniser.all_special_tokens) + 1:
        raise FileNotFoundError("It has no tokeniser files.")
    return tokeniser
