import jax
import numpy as np
import pytest

from tests.synthetic import make_dataset
from zsl_jax import Folds, InputError, Preparation, ZslWarning
from zsl_jax.tuning import problems

DATA = make_dataset()


def test_folds_hold_out_each_class_once_and_reserve_a_share_of_the_others():
    folds = Folds(DATA, reserve=0.25)
    labels = folds.data.labels
    held = [folds.held_out_classes(fold) for fold in range(5)]
    assert sorted(np.concatenate(held)) == list(range(15))
    for fold, classes in enumerate(held):
        assert sorted(folds.held_out_rows(fold)) == list(np.flatnonzero(np.isin(labels, classes)))
        reserved = np.bincount(labels[folds.reserved_rows(fold)], minlength=15)
        wanted = np.where(np.isin(np.arange(15), classes), 0, np.bincount(labels))
        np.testing.assert_array_equal(reserved, wanted // 4)
        np.testing.assert_array_equal(folds.problem(Preparation(), fold).counts, wanted - reserved)
    assert folds.problem(Preparation()).num_samples == len(labels)


def test_capped_validation_draws_from_every_class():
    folds = Folds(DATA, max_validation=7)
    rows = folds.held_out_rows(0)
    assert len(rows) == 7
    assert set(folds.data.labels[rows]) == set(folds.held_out_classes(0))


@pytest.mark.parametrize("per_sample", [False, True])
@pytest.mark.parametrize(
    "preparation",
    [
        Preparation("centred", "centred", "spectrum"),
        Preparation("raw", "raw", "moments"),
        Preparation("unit", "unit", "spectrum"),
        Preparation("standardised", "probability", "moments"),
    ],
)
def test_a_problem_holds_the_moments_of_its_prepared_samples(preparation, per_sample, monkeypatch):
    monkeypatch.setattr(problems, "_BATCH_VALUES", 400)  # Several batches a fold.
    with jax.enable_x64():
        folds = Folds(DATA, sample_attributes=per_sample, dtype=np.float64)
        problem = folds.problem(preparation, 2)
        train = folds.data.select(~np.isin(folds.data.labels, folds.held_out_classes(2)))
        raw = np.asarray(train.features)
        scaled = np.asarray(problem.preprocessing.features(raw))
        X = np.asarray(problem.preprocessing.samples(raw))
        own = train.sample_attributes if per_sample else train.attributes[train.labels]
        D = np.asarray(problem.preprocessing.attributes(own))
        gram = np.asarray(problem.gram)
        found = jax.device_get((problem.class_sums, *problem.attribute_moments))
    unit = raw / np.linalg.norm(raw, axis=1, keepdims=True)
    wanted = {"raw": raw, "unit": unit, "centred": unit - unit.mean(0)}
    wanted["standardised"] = (raw - raw.mean(0)) / raw.std(0)
    np.testing.assert_allclose(scaled, wanted[preparation.features], atol=1e-10)
    np.testing.assert_allclose(np.diag(gram) if gram.ndim == 1 else gram, X.T @ X, atol=1e-8)
    H = np.eye(15)[train.labels]
    for actual, product in zip(found, (H.T @ X, X.T @ D, D.T @ D, H.T @ D), strict=True):
        np.testing.assert_allclose(actual, product, atol=1e-8)
    assert not np.asarray(problem.classes.attributes)[folds.held_out_classes(2)].any()


def test_float32_keeps_the_covariance_beside_a_large_mean():
    data = DATA.replace(features=np.asarray(DATA.features) + 1000)
    gram = Folds(data).problem(Preparation("standardised", reads="moments")).gram
    train = np.asarray(data.training_set().features)
    np.testing.assert_allclose(gram / len(train), np.corrcoef(train.T), atol=1e-3)


def test_batches_from_the_host_equal_those_from_the_device(monkeypatch):
    preparation, draw = (
        Preparation(reads="samples"),
        jax.jit(lambda p: p.batch(jax.random.key(0), 99)),
    )
    folds = Folds(DATA, sample_attributes=True)
    on_device = draw(folds.problem(preparation, 1))
    monkeypatch.setattr(problems, "_DEVICE_BYTES", 0)
    streamed = Folds(DATA, sample_attributes=True).problem(preparation, 1)
    assert streamed.samples.table is None
    jax.tree.map(
        lambda a, b: np.testing.assert_allclose(a, b, atol=1e-6), draw(streamed), on_device
    )
    assert not np.isin(on_device.labels, folds.held_out_classes(1)).any()


def test_six_seen_classes_give_three_folds():
    with pytest.warns(ZslWarning, match="only 3 folds"):
        assert len(Folds(make_dataset(seen=6))) == 3


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (make_dataset(seen=3), {}, "Too few classes"),
        (make_dataset(per_class=2, features=50_000), {}, "50,000 features are past the limit"),
        (DATA.replace(sample_attributes=None), {"sample_attributes": True}, "no per-sample"),
        (DATA, {"dtype": np.float64}, "JAX_ENABLE_X64"),
        (DATA.replace(attributes=100 * DATA.attributes), {"sample_attributes": True}, "one scale"),
        (DATA, {"num_folds": 1}, "at least 2 folds"),
    ],
)
def test_what_cannot_be_folded_is_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        Folds(data, **options)
