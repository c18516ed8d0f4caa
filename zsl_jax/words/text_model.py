"""A Hugging Face model that turns texts into vectors."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from zsl_jax.data.photos.backbone import Backbone, quiet
from zsl_jax.data.photos.hub import load_pretrained, reason
from zsl_jax.data.photos.identity import Identity
from zsl_jax.errors import InputError


@dataclasses.dataclass(frozen=True)
class TextModel:
    """A sentence encoder, or a backbone's text tower. `name` finds the same one again."""

    name: str
    tokeniser: Any
    network: Any

    @classmethod
    def load(cls, name: str) -> Self:
        """By hub name, by folder, or by a backbone's record, whose weights are then checked."""
        subject = (
            f"{name}: cannot be loaded as a Hugging Face text model with safetensors weights. "
            "Check the name and the connection."
        )
        with quiet(transformers_module(name).logging):
            if recorded := Identity.parse(name):
                network = Backbone(name).network
                return cls(name, load_pretrained(recorded.place, _tokeniser, subject)[0], network)
            (tokeniser, network), place = load_pretrained(name, _load, subject)
        return cls(place, tokeniser, network)

    def knows(self, word: str) -> bool:
        """Whether the word is spelt without the unknown token."""
        # Without the tokens around a word, since CLIP's end token is also its unknown one.
        tokens = self.tokeniser.encode(word, add_special_tokens=False)
        return self.tokeniser.unk_token_id not in tokens

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, width] a text tower's output, or else the mean of the last layer."""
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
        tokenise = functools.partial(self.tokeniser, texts, return_tensors="pt", truncation=True)
        if hasattr(network, "get_text_features"):
            # SigLIP answers from the last position, so it needs the padding it was trained on.
            length = network.config.text_config.max_position_embeddings
            tokens = tokenise(padding="max_length", max_length=length).to(network.device)
            return network.get_text_features(**tokens).pooler_output
        # Some tokenisers cannot pad, which one text does not need.
        tokens = tokenise(padding=len(texts) > 1, return_attention_mask=True).to(network.device)
        encoder = network.get_encoder() if network.config.is_encoder_decoder else network
        real = tokens["attention_mask"][..., None]
        return (encoder(**tokens).last_hidden_state * real).sum(1) / real.sum(1)


def transformers_module(name: str) -> Any:
    """The library, or an error that says how to install it for the model of this name."""
    try:
        import torch  # noqa: F401
        import transformers
    except ImportError as error:
        raise InputError(
            f"{name}: a Hugging Face model needs the text extra: in the project's folder, "
            "pip install '.[text]'."
        ) from error
    return transformers


def _load(name: str, **source: Any) -> tuple[Any, Any]:
    import transformers

    tokeniser = _tokeniser(name, **source)
    return tokeniser, transformers.AutoModel.from_pretrained(name, use_safetensors=True, **source)


def _tokeniser(name: str, **source: Any) -> Any:
    import transformers

    tokeniser = transformers.AutoTokenizer.from_pretrained(name, **source)
    # Where its files are missing, transformers makes one of special tokens and perhaps a space.
    if len(tokeniser) <= len(tokeniser.all_special_tokens) + 1:
        raise FileNotFoundError("It has no tokeniser files.")
    return tokeniser
