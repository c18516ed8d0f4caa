import numpy as np
import pytest

from tests.retrieval.fitting import fit
from tests.synthetic import make_dataset
from zsl_jax import Candidates, InputError, get_method
from zsl_jax.methods.liad.nov import NoV
from zsl_jax.retrieval import query_candidates, search, top_k
from zsl_jax.words import Query

DATA = make_dataset(seen=30, unseen=20)
GALLERY = np.asarray(DATA.test_set().features, np.float32)
QUERIES = Candidates.of(DATA.attributes[:7])


class Coarse(NoV):
    """Scores in its own way, with many ties."""

    def score(self, params, features, candidates):
        return (3 * super().score(params, features, candidates)).round() + 5


@pytest.fixture(scope="module")
def fitted():
    return fit(NoV(), DATA)[0]


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(top_k, "_CHUNK_VALUES", 256 * 100)
    monkeypatch.setattr(top_k, "_MOST_QUERIES", 4)
    monkeypatch.setattr(top_k, "_MOST_CHUNKS", 2)


@pytest.mark.parametrize(("method", "top"), [(NoV(), 1), (NoV(), 999), (Coarse(), 3)])
def test_it_equals_a_stable_sort_of_all_scores(method, top, small_chunks, tmp_path):
    fitted = fit(method, DATA)[0]
    np.save(tmp_path / "gallery.npy", GALLERY)
    indices, scores = search(fitted, np.load(tmp_path / "gallery.npy", "r"), QUERIES, top)
    every = fitted.score(GALLERY, QUERIES).T
    wanted = np.argsort(-every, kind="stable")[:, :top]
    np.testing.assert_array_equal(indices, wanted)
    np.testing.assert_allclose(scores, np.take_along_axis(every, wanted, 1), atol=1e-5)


def test_a_masked_query_scores_minus_infinity(fitted):
    indices, scores = search(fitted, GALLERY, QUERIES.replace(valid=np.arange(7) > 0))
    assert np.isneginf(scores[0]).all() and np.isfinite(scores[1:]).all()
    assert indices.max() < len(GALLERY)


@pytest.mark.parametrize("method", [get_method("likelihood", hidden_size=16), NoV()])
def test_negation_is_honoured_on_any_scale(method):
    truth = DATA.test_set().sample_attributes
    queries = [Query((j,), (), ()) for j in range(10)] + [Query((), (j,), ()) for j in range(10)]
    found = []
    for data in (DATA, DATA.replace(attributes=100 * DATA.attributes)):
        candidates = query_candidates(queries, data.attributes[data.seen])
        found.append(search(fit(method, data)[0], GALLERY, candidates))
    np.testing.assert_allclose(found[0][1], found[1][1], atol=1e-3)
    shares = truth[found[0][0], np.arange(20)[:, None] % 10].mean(axis=1)
    assert shares[:10].mean() > 0.75
    assert shares[10:].mean() < 0.25


@pytest.mark.parametrize(
    ("gallery", "top", "message"),
    [
        (GALLERY[:0], 5, "gallery is empty"),
        (GALLERY[:, :5], 5, "row of 24 values"),
        (GALLERY, 0, "top must be"),
        (np.where(np.arange(len(GALLERY))[:, None] == 17, np.nan, GALLERY), 5, "row 17 holds NaN"),
    ],
)
def test_bad_input_is_refused(fitted, gallery, top, message):
    with pytest.raises(InputError, match=message):
        search(fitted, gallery, QUERIES, top)


@pytest.mark.parametrize("present", [(), (10,), (-1,)])
def test_a_query_must_name_attributes(present):
    with pytest.raises(InputError, match="some of the 10 attributes"):
        query_candidates([Query(present, (), ())], DATA.attributes)
