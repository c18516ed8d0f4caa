import itertools

import numpy as np
import pytest
from hypothesis import given, strategies as st

from tests.retrieval.fitting import fit
from tests.synthetic import make_dataset
from zsl_jax import Candidates, InputError, get_method
from zsl_jax.retrieval import dominant_attributes, hit_rates, hits
from zsl_jax.retrieval.hits import Standing

DATA = make_dataset()
TEST = DATA.test_set()
DESCRIPTIONS = Candidates.of(TEST.sample_attributes)


@pytest.fixture(scope="module")
def fitted():
    return fit(get_method("nov"), DATA)[0]


@given(st.lists(st.integers(0, 2), min_size=1, max_size=6), st.integers(1, 7))
def test_a_hit_rate_is_the_mean_over_all_orders_of_ties(scores, rank):
    orders = itertools.permutations(range(len(scores)))
    wanted = np.mean([0 in sorted(order, key=lambda i: -scores[i])[:rank] for order in orders])
    found = Standing.of(np.array([scores]), [0]).hit_rates([0], [rank])
    assert found == {rank: pytest.approx(wanted)}


def test_classes_count_equally():
    assert Standing([0, 0, 0, 9], [1, 1, 1, 1]).hit_rates([4, 4, 4, 2], [1]) == {1: 0.5}


def test_chunked_rates_equal_those_of_the_whole_score_matrix(fitted, monkeypatch):
    monkeypatch.setattr(hits, "_CHUNK_VALUES", len(TEST) ** 2 // 3)
    described = Candidates.of(TEST.sample_attributes + np.arange(len(TEST))[:, None] / 1000)
    asking = np.flatnonzero(TEST.labels != TEST.labels[0])
    found = hit_rates(fitted, TEST.features, described, TEST.labels, rows=asking)
    scores, labels = fitted.score(TEST.features, described), TEST.labels[asking]

    def averaged(flags):
        return pytest.approx(np.mean([flags[labels == c].mean() for c in set(labels)]))

    for rates, matrix in ((found.a2i, scores.T), (found.i2a, scores)):
        order = np.argsort(-matrix[asking])
        assert rates == {k: averaged((order[:, :k] == asking[:, None]).any(1)) for k in rates}
    assert found.top_hit_accuracy == averaged(TEST.labels[scores[asking].argmax(1)] == labels)


def test_a_gallery_of_equal_items_gives_chance(fitted):
    same = np.zeros(len(TEST), int)
    described = Candidates.of(TEST.sample_attributes[same])
    found = hit_rates(fitted, TEST.features[same], described, TEST.labels)
    assert found.a2i == found.i2a == pytest.approx(found.chance)
    assert found.chance[10] == 10 / len(TEST)
    assert found.top_hit_accuracy == pytest.approx(1 / 5)


def test_an_empty_or_uneven_gallery_is_refused(fitted):
    with pytest.raises(InputError, match="gallery is empty"):
        hit_rates(fitted, TEST.features[:0], Candidates.of(np.zeros((0, 10))), [])
    with pytest.raises(InputError, match="one of each"):
        hit_rates(fitted, TEST.features[:5], DESCRIPTIONS, TEST.labels)


def test_dominant_attributes_are_the_most_confident_positive_ones():
    flags = dominant_attributes([[0.2, 0.9, np.nan, 0.5], [0, 0.1, -1, 0]], 2)
    assert flags.tolist() == [[False, True, False, True], [False, True, False, False]]


def test_the_seed_chooses_evenly_among_equals():
    one, again, other = (dominant_attributes(np.ones((2000, 4)), 1, seed) for seed in (0, 0, 1))
    assert (one == again).all() and (one != other).any()
    np.testing.assert_allclose(one.mean(axis=0), 0.25, atol=0.04)
