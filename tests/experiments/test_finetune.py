"""Fine-tuning a tiny backbone on the pictures of letters."""

from unittest import mock

import numpy as np
import pytest

import zsl_jax as zsl
from experiments import finetune
from experiments.configs import custom
from experiments.harness import tuning
from experiments.harness.workdir import check_spares, clear
from tests.data.test_photos import tiny_model
from tests.world.worlds import GRID
from zsl_jax.data.rows import unit_rows

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


def embedded(folder, backbone):
    zsl.data.example_photos(folder / "photos")
    return zsl.data.embed(folder / "photos", folder / "data", str(backbone), progress=False)


def shrunken(folder):
    config = custom.get_config()
    config.data.path = str(folder / "data")
    config.grid.score.update(weight_decay=(1e-5,), codeword_weight=(1.0,))
    config.finetune.update(blocks=1, learning_rate=0.001, patches=1.0, check_every=40)
    return config


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finetune")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.Dinov2Config(**sizes, image_size=16, patch_size=4, initializer_range=0.02)
    transformers.Dinov2Model(config).save_pretrained(folder / "backbone")
    processor = transformers.ViTImageProcessorPil(size={"height": 16, "width": 16})
    processor.save_pretrained(folder / "backbone")
    embedded(folder, folder / "backbone")
    return folder


def run(folder):
    """The accuracies are given, since four held-out letters would pick a length by chance."""
    with mock.patch.object(finetune, "per_class_accuracy", side_effect=[0.5, 0.7, 0.6, 0.7]):
        return finetune.run(shrunken(folder), folder / "out")


@pytest.fixture(scope="module")
def results(folder):
    return run(folder)


def test_the_length_is_the_first_that_validates_best(results):
    assert [row["steps"] for row in results["lengths"]] == [0, 40, 80, 120]
    assert results["steps"] == 40


def test_the_seen_classes_draw_apart(folder, results):
    def within_share(data):
        features, labels = unit_rows(data.features[data.train]), data.labels[data.train]
        within = [features[labels == label].var(axis=0).sum() for label in np.unique(labels)]
        return np.mean(within) / features.var(axis=0).sum()

    assert within_share(zsl.load(folder / "out/data")) < within_share(zsl.load(folder / "data"))


def test_only_the_last_block_changes(folder, results):
    before, after = (
        transformers.AutoModel.from_pretrained(each / "backbone").state_dict()
        for each in (folder, folder / "out")
    )
    changed = {key for key in before if not torch.equal(before[key], after[key])}
    assert changed and all(".1." in key or key.startswith("layernorm") for key in changed)


def test_embed_takes_the_backbone_and_a_model_says_that_it_flatters(folder, results, tmp_path):
    written, again = zsl.load(folder / "out/data"), embedded(tmp_path, folder / "out/backbone")
    assert written.backbone == again.backbone
    np.testing.assert_allclose(written.features, again.features, atol=0.02)
    zsl.fit(again, grid=GRID, progress=False).save(tmp_path / "model")
    assert "too hopeful" in str(zsl.Model.load(tmp_path / "model"))
    assert "fine-tuned" not in str(zsl.fit(folder / "data", grid=GRID, progress=False))


def test_unseen_classes_do_not_reach_the_backbone(folder, results, tmp_path):
    data = zsl.load(folder / "data")
    attributes = np.where(data.seen[:, None], data.attributes, 1 - data.attributes)
    labels = np.where(data.train, data.labels, np.flatnonzero(~data.seen)[0])
    zsl.data.save(data.replace(attributes=attributes, labels=labels), tmp_path / "data", "tables")
    run(tmp_path)
    one, other = (zsl.load(each / "out/data").features for each in (folder, tmp_path))
    np.testing.assert_array_equal(one, other)
    clear(tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())


def test_what_cannot_be_fine_tuned_is_refused(tmp_path):
    embedded(tmp_path, tiny_model(tmp_path / "backbone", 0))
    config = shrunken(tmp_path)
    finetune.prepare(config)
    config.finetune.blocks = 2
    with pytest.raises(zsl.InputError, match="from 1 to 1, not 2"):
        finetune.prepare(config)
    config.data.path = "glyphs"
    with pytest.raises(zsl.InputError, match="needs the photos"):
        finetune.prepare(config)


def test_the_tuned_features_are_neither_split_anew_nor_cleared_from_under_a_run(folder, results):
    config = shrunken(folder / "out")
    config.data.class_split = 0
    with pytest.raises(zsl.InputError, match="what it was trained on"):
        tuning.load_data(config)
    with pytest.raises(zsl.InputError, match="holds the data to run on"):
        check_spares(folder / "out", config.data.path)
    with pytest.raises(zsl.InputError, match="is not a launcher's"):
        finetune.run(shrunken(folder), folder)
