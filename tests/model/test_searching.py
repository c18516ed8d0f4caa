"""Probabilities of matching, words alone, and the stored index."""

import functools
import sqlite3

import numpy as np
import pytest
from scipy import special

from tests import towers
from tests.model.models import fit_closed
from tests.synthetic import make_dataset
from zsl_jax import Folds, InputError, Model, get_method, sweep
from zsl_jax.model import Index
from zsl_jax.model.matches import _open_rank
from zsl_jax.search.fitting import fit_searcher

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
DATA, FRESH = towers.birds(), towers.birds(seed=1)
HAS = dict(zip(DATA.attribute_names, FRESH.attributes[FRESH.labels].T > 0, strict=True))


@pytest.fixture(autouse=True)
def tower(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    towers.install(monkeypatch)


@functools.cache
def model_of(method="prototypes"):
    return fit_closed(DATA, method, subject="bird")


@pytest.mark.parametrize(
    ("query", "truth"),
    [
        ("red crown, no hooked beak", HAS["crown: red"] & ~HAS["bill: hooked"]),
        ("blue crown, white or black wings", HAS["crown: blue"] & ~HAS["wing: red"]),
        (
            "not (red crown or (blue crown and thin bill))",
            ~(HAS["crown: red"] | HAS["crown: blue"] & HAS["bill: thin"]),
        ),
        ("Kakle or Tisket", np.isin(FRESH.labels, (0, 11))),
        ("thin bill, in flight", HAS["bill: thin"] & (np.arange(240) % 5 == 0)),
        ("red wing, not in flight", HAS["wing: red"] & (np.arange(240) % 5 > 0)),
    ],
    ids=range(6),
)
def test_the_default_model_finds_what_is_asked(query, truth):
    hits = model_of().search(FRESH, query, top=10)
    assert truth[hits.rows].mean() >= 0.9 and hits.matches_well
    assert (np.diff(hits.probabilities) <= 0).all()


def test_a_method_that_is_not_made_for_retrieval_ranks_by_the_probabilities():
    hits = model_of("eszsl").search(FRESH, "red crown, not thin bill", top=10)
    assert (HAS["crown: red"] & ~HAS["bill: thin"])[hits.rows].mean() >= 0.9
    np.testing.assert_array_equal(hits.scores, hits.probabilities)


def test_it_says_when_nothing_matches_well():
    hits = model_of().search(
        FRESH.select(HAS["crown: blue"] & HAS["bill: thin"]), "red crown, hooked"
    )
    assert not hits.matches_well and "Nothing matches well" in str(hits)


@pytest.mark.parametrize("per_sample", [False, True])
def test_the_searcher_is_a_ridge_regression_with_honest_probabilities(per_sample):
    whole = make_dataset(seen=40, unseen=40)
    data = whole if per_sample else whole.replace(sample_attributes=None)
    training = data.training_set()
    searcher = fit_searcher(Folds(data), training)
    X = np.asarray(training.features) / np.linalg.norm(training.features, axis=1, keepdims=True)
    X, A = (
        X - X.mean(0),
        training.sample_attributes if per_sample else training.attributes[training.labels],
    )
    gram, found = X.T @ X, searcher.projection / searcher.slope * training.attributes.max()
    ridges = [
        np.linalg.solve(gram + r * np.trace(gram) / 24 * np.eye(24), X.T @ A)
        for r in (0.01, 0.1, 1, 10)
    ]
    assert min(np.abs(each - found).max() for each in ridges) < 1e-3
    test = whole.test_set()
    chances = special.expit(searcher.log_odds(test.features, slice(None)))
    truth = test.sample_attributes if per_sample else test.attributes[test.labels]
    for band in (chances < 0.2, abs(chances - 0.5) < 0.2, chances > 0.8):
        assert truth[band].mean() == pytest.approx(chances[band].mean(), abs=0.06)


def test_grounded_follows_its_equations_and_reads_no_attribute_value():
    method = get_method("grounded", subject="bird")
    blank = DATA.replace(attributes=np.ones_like(DATA.attributes))
    one, other = (sweep(method, Folds(data), progress=False).fitted for data in (DATA, blank))
    np.testing.assert_array_equal(one.params["projection"], other.params["projection"])
    X = DATA.features / np.linalg.norm(DATA.features, axis=1, keepdims=True)
    crowns = np.array([towers.meaning(f"{colour} crown") for colour in towers.PARTS["crown"]])
    crowns /= np.linalg.norm(crowns, axis=1, keepdims=True)
    z = (X - X[DATA.train].mean(0)) @ (crowns - crowns.mean(0)).T
    expected = np.log(3 * special.softmax(0.5 * z / z[DATA.train].std(0), axis=1)[:, 1] + 1e-4)
    hits = model_of("grounded").search(DATA, "blue crown", top=240)
    np.testing.assert_allclose(hits.scores, expected[hits.rows], atol=1e-4)
    with pytest.raises(InputError, match="text tower"):
        sweep(method, Folds(DATA.replace(backbone=None)))


QUERIES = "red crown, not thin bill", "Kakle or white wing", "in flight"


def assert_same_hits(model, index, gallery):
    for query in QUERIES:
        one, other = model.search(index, query), model.search(gallery, query)
        assert (one.ids, one.classes) == (other.ids, other.classes)
        np.testing.assert_allclose(one.scores, other.scores, rtol=1e-4)


@pytest.mark.parametrize("method", ["prototypes", "grounded"])
def test_an_index_gives_the_hits_of_a_search_without_it(method):
    assert_same_hits(model_of(method), model_of(method).index(FRESH), FRESH)


def test_a_query_by_attributes_reads_no_features(tmp_path):
    np.save("gallery.npy", FRESH.features)
    model_of().index("gallery.npy", "index")
    model_of().save("model")
    expected = model_of().search("gallery.npy", QUERIES[0])
    (tmp_path / "gallery.npy").unlink()
    np.memmap("index/features.f32", "f", "r+")[:] = np.nan
    assert Model.load("model").search("index", QUERIES[0]).ids == expected.ids


@pytest.mark.parametrize("page", [7, 50, 4096])
def test_an_index_grows_and_survives_a_kill(monkeypatch, page):
    monkeypatch.setattr("zsl_jax.search.index._PAGE", page)
    model = model_of()
    model.index(FRESH.select(range(100)), "index")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("os.fsync", lambda _: (_ for _ in ()).throw(KeyboardInterrupt))
        model.index(FRESH.select(range(200, 240)), "index")
    assert_same_hits(model, "index", FRESH.select(range(100)))
    assert len(model.index(FRESH, "index")) == 240
    assert_same_hits(model.calibrate(FRESH, risk=0.5), "index", FRESH)


def test_an_item_stays_while_any_gallery_holds_it(tmp_path):
    model, features = model_of(), np.asarray(FRESH.features)
    for name, rows, size in (("a", range(10), 10), ("b", range(10), 10), ("b", [20], 11)):
        np.save(f"{name}.npy", features[rows])
        assert len(model.index(f"{name}.npy", "index")) == size
    (tmp_path / "a.npy").rename("moved.npy")
    assert len(model.index("moved.npy", "index")) == 11
    np.save("moved.npy", features[:4])
    assert len(model.index("moved.npy", "index")) == 5
    with pytest.raises(InputError, match="is an index"):
        model.predict("index")


def test_a_bound_far_past_the_seen_values_is_far_past_their_ranks():
    masses = np.geomspace(5, 5000, 31)
    assert _open_rank(masses[15], masses) == 0.5
    assert _open_rank(1e7, masses) > 2 and _open_rank(0, masses) < -1


def test_an_index_is_refused_if_foreign_newer_damaged_or_busy(tmp_path):
    index = model_of().index(FRESH, "index")
    with pytest.raises(InputError, match="another model"):
        fit_closed(FRESH).search("index", "red crown")
    with index.writing(), pytest.raises(InputError, match="another run"):
        model_of().index(FRESH, "index")
    (tmp_path / "index/log_odds.f32").write_bytes(b"1234")
    with pytest.raises(InputError, match="cut short"):
        model_of().search("index", "red crown")
    with sqlite3.connect("index/index.sqlite") as catalogue:
        catalogue.execute("UPDATE about SET format = 2")
    with pytest.raises(InputError, match="newer release"):
        Index("index")
