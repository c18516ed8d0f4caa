"""Classes known by their names and descriptions, beside or instead of their attributes."""

import functools
from pathlib import Path

import numpy as np
import pytest

from tests import towers
from zsl_jax import Candidates, InputError, Model, ZslWarning, fit
from zsl_jax.data import ClassTable, joined, load, save

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
DATA, FRESH = towers.birds(), towers.birds(seed=1)
GRID = {"shrinkage": (3.0,), "error_weight": (0.0,), "kernel_decay": (0.1,), "kernel_ridge": (0.1,)}
each_world = pytest.mark.parametrize("world", ["closed", "open"])


@pytest.fixture(autouse=True)
def asked(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return towers.install(monkeypatch)


def fitted(data, use, **options):
    return fit(
        data, use=use, subject="bird", grid=GRID, progress=False, **{"world": "closed"} | options
    )


@functools.cache
def model_of(use, world="closed"):
    return fitted(DATA, use, world=world)


def accuracy(model, data=FRESH, **options):
    found = model.predict(data, **options)
    return np.mean(np.array(found.predicted) == found.labels)


def write(text):
    Path("table.csv").write_text(text)
    return "table.csv"


@each_world
def test_names_tell_apart_classes_of_equal_attributes(world):
    assert accuracy(model_of("attributes")) < 0.6
    assert accuracy(model_of("attributes,names", world)) > 0.85


def test_class_codes_cost_nothing():
    coded = DATA.replace(class_names=[f"SP-{n:03}" for n in range(24)])
    features = np.asarray(FRESH.test_set().features)
    one, other = (fitted(coded, use) for use in ("attributes", "attributes,names"))
    assert other.column_weights["names"] < 0.2
    looks = [
        [coded.attributes[int(name[3:])] for name in m.predict(features).predicted]
        for m in (one, other)
    ]
    np.testing.assert_array_equal(*looks)


def test_the_added_score_is_the_photo_text_cosine():
    model, features = model_of("attributes,names"), DATA.features[:5]
    table = model.signatures(model.candidates)
    with_it, without = (
        model.fitted.replace(method=model.fitted.method.replace(text_weight=weight)).score(
            features, Candidates.of(table.attributes)
        )
        for weight in (1.0, 0.0)
    )
    cosines = features @ table.attributes[:, 8:].T / np.linalg.norm(features, axis=1)[:, None]
    added, unit = with_it - without, model.fitted.params["text_unit"]
    np.testing.assert_allclose(np.diff(added), unit * np.diff(cosines), atol=1e-4)


@each_world
def test_a_saved_model_encodes_only_new_text(world, asked):
    model_of("attributes,names", world).save("model")
    asked.clear()
    model = Model.load("model")
    assert (
        model.predict(FRESH).predicted
        == model_of("attributes,names", world).predict(FRESH).predicted
    )
    assert not asked
    later = model.with_classes(write("class\n022.Lornow\n023.Losket\nSnipe\n"))
    assert asked == ["a photo of a Snipe, a type of bird."]
    assert accuracy(later, FRESH.select(FRESH.labels >= 22)) > 0.85
    assert (
        np.isnan(later.candidates.attributes[-1]).all()
        and not np.isnan(later.candidates.attributes[-2]).any()
    )


def test_another_name_voids_a_certificate():
    model = model_of("attributes,names").calibrate(FRESH, risk=0.3)
    listed = model.candidates.class_names
    assert model.with_classes(write("\n".join(["class", *listed]))).certificate
    with pytest.warns(ZslWarning, match="certificate is void"):
        model.with_classes(
            write("\n".join(["class,name", *(f"{name},Kakle {name}" for name in listed)]))
        )


def test_an_open_world_of_names_learns_from_corrections():
    model = model_of("names", "open").update(FRESH.features[-3:], ["mine"] * 3, new=["mine"])
    model.save("model")
    assert "1 taught" in str(Model.load("model")) and not model.table.attribute_names


def test_a_class_may_lack_any_source():
    save(DATA, "data")
    rows = [
        f"{name},{'' if n == 22 else word},{'' if n % 2 else 'like the ' + word}"
        for n, (name, word) in enumerate(zip(DATA.class_names, towers.WORDS, strict=True))
    ]
    data = load("data", classes=write("\n".join(["class,name,description", *rows])))
    assert data.attribute_names == DATA.attribute_names
    data = data.replace(seen=DATA.seen, train=DATA.train)
    data.attributes[21] = np.nan
    model = fitted(data, "attributes,names,descriptions")
    assert model.sources.texts["names"][22] == "" and model.sources.texts["descriptions"][21] == ""
    assert accuracy(model, FRESH.select(FRESH.labels == 21)) > 0.7
    assert accuracy(model) > 0.7


def test_without_training_photos_it_abstains_by_its_own_probability():
    inbox = DATA.replace(seen=np.zeros(24, bool), train=None)
    fit(inbox, use="names", subject="bird", world="closed").save("model")
    model, fresh = Model.load("model"), FRESH.replace(seen=inbox.seen, train=None)
    assert "only `calibrate` can tell" in str(model) and accuracy(model, fresh) > 0.6
    found = model.predict(fresh)
    np.testing.assert_array_equal(found.accepted, found.confidence >= 0.9)
    assert not found.accepted.all()
    found = model.calibrate(inbox, risk=0.1).predict(fresh)
    assert 0 < found.accepted.mean() < 1
    assert model.search(fresh, "Kakle", top=3).classes == ("000.Kakle",) * 3


def test_without_a_tower_names_are_a_kernel_between_classes():
    names = [
        " ".join(np.compress(row, DATA.attribute_names)).replace(": ", "") + f" {n}"
        for n, row in enumerate(DATA.attributes)
    ]
    data = DATA.replace(class_names=names, backbone=None).select(DATA.labels < 18)
    data = data.replace(seen=np.arange(24) < 14, train=None)
    model = fitted(data, "names", encoder="ngrams")
    unseen = ClassTable(tuple(names[14:18]), (), np.empty((4, 0)))
    assert accuracy(model, data, classes=unseen) > 0.5 and "encoded by ngrams" in str(model)


def test_two_backbones_are_joined_by_id_and_balanced():
    noise = np.random.default_rng(0).normal(size=(len(DATA), 6)) * 1e4
    other = DATA.replace(
        features=DATA.features[:, :6] * 1e4 + noise / 20, backbone="other/net#v2-00000000000000bb"
    )
    both = joined(other, DATA.select(np.arange(len(DATA))[::-1]))
    assert both.backbone == f"{other.backbone}[6] + {towers.TOWER}[32]"
    unit = DATA.features / np.linalg.norm(DATA.features, axis=1, keepdims=True)
    np.testing.assert_allclose(both.features[:, 6:], unit, atol=1e-6)
    fitted(both, "attributes,names").save("model")
    model, raw = Model.load("model"), np.hstack([other.features, DATA.features])[~DATA.train]
    assert (
        accuracy(model, both) > 0.85
        and model.predict(raw).predicted == model.predict(both).predicted
    )
    with pytest.raises(InputError, match="features of the backbone"):
        model.predict(joined(DATA, other))
    with pytest.raises(InputError, match="lacks the samples '0'"):
        joined(DATA, other.select(range(1, len(DATA))))
    with pytest.raises(InputError, match="another class"):
        joined(DATA, other.replace(labels=np.roll(other.labels, 1), train=None))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"use": "name"}, "Did you mean 'names'"),
        ({"use": "descriptions"}, "Add a column 'description'"),
        (
            {"use": "attributes,names", "method": "dap", "world": "closed"},
            "dap reads attributes as probabilities",
        ),
        ({"use": "names", "method": "auto"}, "out of the text tower's space"),
        ({"use": "names", "backbone": "some/net"}, "goes with photos, or a class table alone"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(InputError, match=cause):
        fit(DATA, **options)
