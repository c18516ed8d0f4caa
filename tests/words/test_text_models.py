import json

import numpy as np
import pytest

from zsl_jax.data.backbones import portable
from zsl_jax.errors import InputError
from zsl_jax.networks.text_model import TextModel
from zsl_jax.words import encoders, word_vectors

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")


def tiny_clip(folder, text_only=False, letters="red"):
    """A CLIP that can spell only with these letters."""
    tokens = [
        *letters,
        *(f"{letter}</w>" for letter in letters),
        "<|startoftext|>",
        "<|endoftext|>",
    ]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    transformers.CLIPTokenizer(vocab=vocabulary, merges=[]).save_pretrained(folder)
    transformers.ViTImageProcessorPil(size={"height": 8, "width": 8}).save_pretrained(folder)
    tiny = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.CLIPConfig(
        text_config={
            **tiny,
            "vocab_size": len(tokens),
            "bos_token_id": len(tokens) - 2,
            "eos_token_id": len(tokens) - 1,
        },
        vision_config={**tiny, "image_size": 8, "patch_size": 4},
    )
    model = transformers.AutoModel.from_config(config.text_config if text_only else config).eval()
    model.save_pretrained(folder)
    return model


@pytest.mark.parametrize("text_only", [False, True])
def test_clip_drops_only_the_words_that_it_cannot_spell(tmp_path, text_only):
    model, red = tiny_clip(tmp_path, text_only), torch.tensor([[6, 0, 1, 5, 7]])
    found = word_vectors(tmp_path, ["red", "deer", "blue"])
    assert set(found) == {"red", "deer"}
    expected = (
        model(red).last_hidden_state.mean(1)
        if text_only
        else model.get_text_features(red).pooler_output
    )
    np.testing.assert_allclose(found["red"], expected[0].detach(), atol=1e-5)


def test_a_model_without_its_tokeniser_is_refused(tmp_path):
    tiny_clip(tmp_path)
    for file in tmp_path.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(InputError, match="no tokeniser"):
        word_vectors(tmp_path, ["red"])


def set_pooling(folder, **settings):
    (folder / "modules.json").write_text(json.dumps([{"path": ""}, {"path": "1_Pooling"}]))
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps(settings))


@pytest.mark.parametrize(
    ("settings", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda x: x[0]),
        ({"pooling_mode_mean_tokens": True}, lambda x: x.mean(0)),
        ({"pooling_mode_max_tokens": True}, lambda x: x.max(0)),
        ({"pooling_mode": "lasttoken"}, lambda x: x[-1]),
    ],
)
def test_an_encoder_pools_in_its_own_way(tmp_path, monkeypatch, settings, pool):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    model = tiny_clip(tmp_path, text_only=True)
    set_pooling(tmp_path, **settings)
    states = model(torch.tensor([[6, 0, 1, 5, 7]])).last_hidden_state[0].detach().numpy()
    # A model that was stored with the bare name holds means, and must get more of them.
    names = portable(encoders.pinned(str(tmp_path))), portable(str(tmp_path))
    for name, expected in zip(names, (pool(states), states.mean(0)), strict=True):
        found = encoders.encode(name, ["red", "red red deer"])[0]
        np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-5)


def test_an_unknown_pooling_is_refused(tmp_path):
    tiny_clip(tmp_path, text_only=True)
    set_pooling(tmp_path, pooling_mode_weightedmean_tokens=True)
    with pytest.raises(InputError, match="pools by weightedmean"):
        encoders.pinned(str(tmp_path))


def test_siglip_2_gets_lower_case():
    tokens = ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", *"oxOX"]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tiny = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.SiglipConfig(text_config={**tiny, "vocab_size": 9}, vision_config=tiny)
    tokeniser = transformers.GemmaTokenizer(vocab=vocabulary, merges=[])
    found = TextModel("", tokeniser, transformers.SiglipModel(config).eval())(["ox", "OX", "xo"])
    assert np.allclose(found[0], found[1], atol=1e-6) and not np.allclose(found[0], found[2])
