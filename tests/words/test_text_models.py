import numpy as np
import pytest

from zsl_jax.errors import InputError
from zsl_jax.words import word_vectors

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
