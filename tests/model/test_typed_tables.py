"""A model of a field guide: its words, its weights, its forms and later tables."""

import csv
import functools
import itertools
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from zsl_jax import Dataset, Model, ZslWarning, fit
from zsl_jax.data import load, read_classes

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
HEADER = "class", "form", "bill", "crown", "length", "source"
BILLS, CROWNS, LENGTHS = ("hooked", "thin", "cone"), ("red", "black", "blue"), (10, 30, 90)
RANDOM = np.random.default_rng(0)
LOOKS = [tuple(each) for each in RANDOM.permutation(list(itertools.product(range(3), repeat=3)))]
MIXING = RANDOM.normal(size=(7, 24))
# 20 seen birds, then four unseen ones. The last of these has two forms that look nothing alike.
BIRDS = [(f"bird {min(n, 23)}", {23: "male", 24: "female"}.get(n, "")) for n in range(25)]


def rows(lengths=tuple(f"{n}-{n + 2} cm" for n in LENGTHS)):
    return [
        (*bird, BILLS[bill], CROWNS[crown], lengths[size], ("book", "web")[n % 2])
        for n, (bird, (bill, crown, size)) in enumerate(zip(BIRDS, LOOKS, strict=False))
    ]


def written(path, lines):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([HEADER, *lines])
    return path


def photos(row, count=10):
    bill, crown, size = LOOKS[row]
    mean = np.concatenate([np.eye(3)[bill], np.eye(3)[crown], [size - 1]]) @ MIXING
    return mean + 0.3 * np.random.default_rng(row).normal(size=(count, 24))


def birds():
    features, labels = np.vstack([photos(row) for row in range(20)]), np.repeat(range(20), 10)
    names = [f"{n:03}.Bird_{n}" for n in range(20)]
    return Dataset(features, labels, np.eye(20), np.ones(20, bool), class_names=names)


@functools.cache
def model_of(world):
    with tempfile.TemporaryDirectory() as folder:
        guide = written(Path(folder, "guide.csv"), rows())
        with pytest.warns(ZslWarning, match="20 classes that have samples are seen"):
            return fit(birds(), classes=guide, world=world, progress=False)


STREAM = np.vstack([photos(row) for row in range(20, 25)])
TRUTH = np.repeat([name for name, _ in BIRDS[20:]], 10)
each_world = pytest.mark.parametrize("world", ["closed", "open"])


@each_world
def test_either_form_counts_as_the_class(world):
    found = model_of(world).predict(STREAM)
    right = np.array(found.predicted) == TRUTH
    assert right.mean() > 0.9 and right[-20:].mean() > 0.9
    assert not any(map(str.__eq__, found.predicted, found.runner_up))


@each_world
def test_a_saved_model_reads_a_later_table_in_other_units(world, tmp_path):
    model_of(world).save(tmp_path / "model")
    model = Model.load(tmp_path / "model")
    later = written(tmp_path / "later.csv", rows([f"{10 * n + 10} mm" for n in LENGTHS])[20:])
    one, other = model_of(world).predict(STREAM), model.predict(STREAM, later)
    assert one.predicted == other.predicted and one.deciding_attributes == other.deciding_attributes
    np.testing.assert_allclose(one.confidence, other.confidence, atol=1e-5)
    assert model.predict(STREAM, read_classes(later)).predicted == one.predicted


def test_a_turned_frame_with_its_traits_in_another_order_gives_the_same_model():
    turned = pd.DataFrame(rows(), columns=HEADER).set_index("class").T[::-1]
    other = fit(birds(), classes=turned, world="closed", progress=False).predict(STREAM)
    one = model_of("closed").predict(STREAM)
    assert one.predicted == other.predicted
    np.testing.assert_allclose(one.confidence, other.confidence, atol=1e-3)


def test_the_weights_are_shown_and_junk_gets_least():
    weights = model_of("closed").column_weights
    assert list(weights)[-1] == "source" and weights["source"] < 0.05
    assert f"bill {weights['bill']:.0%}" in str(model_of("closed"))


def test_explanations_and_queries_use_the_tables_words():
    model = model_of("closed")
    said = {each for row in model.predict(STREAM).deciding_attributes for each in row}
    assert said & {"length: longer", "length: shorter"} and said & {f"bill: {b}" for b in BILLS}
    gallery = np.vstack([photos(row, 1) for row in range(27)])
    hits = model.search(gallery, "bill: hooked, red crown, length: longer", top=1)
    assert LOOKS[hits.rows[0]] == (0, 0, 2)
    assert "Searched for bill: hooked, crown: red, length: longer." in str(hits)


@pytest.mark.parametrize(("table", "floor"), [("field-guide.csv", 0.73), ("avonet.csv", 0.47)])
def test_published_tables_of_birds(real_data, table, floor):
    data = load(real_data / "cub-dinov2", classes=real_data / "cub-tables" / table)
    found = fit(data, world="closed", progress=False).predict(data.test_set())
    assert np.mean(np.array(found.predicted) == found.true_classes) >= floor
