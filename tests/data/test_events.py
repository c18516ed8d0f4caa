"""Events: named ones, near-copies, and what folds make of them."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from tests.synthetic import make_dataset
from zsl_jax import Folds, InputError, load
from zsl_jax.data import save
from zsl_jax.data.events import Spacing, event_numbers
from zsl_jax.data.samples import Samples
from zsl_jax.io.events import with_events

DATA = make_dataset(per_class=30, features=48)


def named(*ids):
    return Samples(features=np.eye(len(ids)), ids=ids)


def bursts(features, copies, seed=0):
    """Each row several times, with a tenth of the noise that lies between a class's samples."""
    repeated = np.repeat(features, copies, axis=0)
    return repeated + 0.05 * np.random.default_rng(seed).normal(size=repeated.shape)


@pytest.mark.parametrize("copies", [1, 3, 10])
def test_near_copies_are_one_event_and_other_samples_are_not(copies):
    features, labels = bursts(DATA.features, copies), np.repeat(DATA.labels, copies)
    events = event_numbers(features, labels, None, Spacing.of(features, labels)).reshape(-1, copies)
    assert (events == events[:, :1]).all()
    assert len(np.unique(events)) > 0.97 * len(DATA)


def test_a_named_event_and_a_copy_join_up():
    features = DATA.features[[0, 1, 1, 2, 3]]
    events = event_numbers(features, [0] * 5, ["a", "a", "", "", "b"], Spacing())
    assert events.tolist() == [0, 0, 0, 1, 2]


@given(st.integers(2, 9), st.integers(0, 100))
def test_folds_never_split_an_event(size, seed):
    order = np.argsort(DATA.labels, kind="stable")
    data = DATA.select(order)
    data = data.replace(events=[f"{c}-{row // size}" for row, c in enumerate(data.labels)])
    folds = Folds(data, 5, seed=seed, reserve=0.2)
    reserved = np.concatenate([folds.reserved_rows(fold) for fold in range(5)])
    assert len(reserved)
    assert not set(folds.data.events[reserved]) & set(np.delete(folds.data.events, reserved))


def test_a_saved_dataset_keeps_its_events(tmp_path):
    data = DATA.replace(events=[f"run {row // 4}" if row else None for row in range(len(DATA))])
    save(data, tmp_path / "data")
    assert load(tmp_path / "data").events.tolist() == data.events.tolist()


def test_a_table_of_events_is_joined_by_id(tmp_path):
    (path := tmp_path / "events.csv").write_text("Event;note;ID\nx;;c\ny;;elsewhere\nx;;a\n")
    assert with_events(named("a", "b", "c"), path).events.tolist() == ["x", "", "x"]
    with pytest.raises(InputError, match="has none of the samples' ids"):
        with_events(named("0", "1"), path)
