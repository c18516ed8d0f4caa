import tracemalloc

import numpy as np
import pytest

from tests.sensors import make_sensors
from zsl_jax import Dataset, InputError
from zsl_jax.core import scalings
from zsl_jax.core.scalings import SCALINGS, FeatureScaling

DATA = make_sensors()
each_kind = pytest.mark.parametrize("kind", ["standardised", "compressed", "spread"])


def scaled(kind, features):
    data = DATA.replace(features=features)
    return np.asarray(FeatureScaling.learn(kind, data)(data.features))


def test_the_formulas_use_the_training_samples_alone():
    X, train = DATA.features, DATA.features[DATA.train]
    median = np.median(train, axis=0)
    spread = np.log1p(np.abs(X - median) / np.median(np.abs(train - median), axis=0))
    standardised = (X - train.mean(0)) / train.std(0)
    wanted = X, standardised, np.sign(X - median) * spread, spread
    for kind, values in zip(list(SCALINGS)[:4], wanted, strict=True):
        np.testing.assert_allclose(scaled(kind, X), values, rtol=1e-6)


@each_kind
def test_units_do_not_matter(kind):
    other = DATA.features * [1e-9, 1.8, 1e6, 1] + [0, 32, 0, 1e9]
    np.testing.assert_allclose(scaled(kind, other), scaled(kind, DATA.features), atol=1e-5)


@each_kind
def test_constant_and_mostly_constant_columns(kind):
    rows = np.arange(len(DATA))
    rounded = np.where(rows % 3, 0.3, 0.1 + 0.2)
    found = scaled(kind, np.column_stack([~DATA.train * 9.0, rounded, (rows % 20 == 0) * 1e-6]))
    assert not found[:, :2].any()
    assert 0.5 < np.ptp(found[:, 2]) < 5


@each_kind
def test_a_sample_is_the_same_alone_in_a_batch_and_in_a_selection(kind):
    scaling = FeatureScaling.learn(kind, DATA)
    whole = np.asarray(scaling(np.asfortranarray(DATA.features)))
    np.testing.assert_array_equal([scaling(row[None])[0] for row in DATA.features], whole)
    for test in (scaling.dataset(DATA).test_set(), scaling.dataset(DATA.test_set())):
        assert test.features.dtype == np.float32
        np.testing.assert_array_equal(test.features, whole[~DATA.train])


def test_a_memory_mapped_matrix_is_not_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(scalings, "_MOST_VALUES", 10_000)
    matrix = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.float32, (2000, 1000))
    data = Dataset(matrix, np.arange(2000) % 4, np.eye(4), np.ones(4))
    tracemalloc.start()
    FeatureScaling.learn("spread", data).dataset(data).training_set().features[:10]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < matrix.nbytes / 3


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="Did you mean 'standardised'"):
        FeatureScaling.learn("standardized", DATA)
    with pytest.raises(InputError, match="rows of 4 values"):
        FeatureScaling.learn("spread", DATA)(np.zeros((2, 1)))
    with pytest.raises(InputError, match="finite centre and factor"):
        FeatureScaling("spread", np.zeros(2), np.array([1, np.nan]))
