import json

import numpy as np
import pytest

from zsl_jax.data import Dataset, audit, format_audit


def dataset(**changes):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(12), 2)
    data = Dataset(rng.normal(size=(24, 3)), labels, rng.random((12, 8)), np.arange(12) < 10)
    return data.replace(**changes)


def test_a_sound_dataset_has_no_warnings():
    summary = audit(dataset())
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
    assert summary["warnings"] == []
    assert summary["splits"]["test_unseen"]["samples"] == 4
    assert "10 seen, 2 unseen" in format_audit(summary)


def test_identical_rows_across_splits_are_found():
    features = dataset().features
    features[0, 0], features[23] = 0.0, [-0.0, *features[0, 1:]]
    summary = audit(dataset(features=features))
    assert list(summary["identical_rows"].values()) == [0, 1, 0]
    assert "'23'" in format_audit(summary)


@pytest.mark.parametrize(
    ("place", "value", "warning"),
    [
        (np.s_[:2], np.arange(8), "same signature and cannot be told apart: 'class_0', 'class_1'"),
        (np.s_[:2], np.outer([1, 2], np.arange(8)), "nearly parallel"),
        (np.s_[11], 0, "only zeros and blanks: 'class_11'"),
        (np.s_[:, 1], 3, "same for every class: 'attribute_1'"),
        (np.s_[:, 1], [1, np.nan] * 6, "a blank is unknown"),
        (np.s_[:10, 2], 0, "not learnt: 'attribute_2'"),
    ],
)
def test_warnings_on_the_attribute_table(place, value, warning):
    attributes = dataset().attributes
    attributes[place] = value
    (found,) = audit(dataset(attributes=attributes))["warnings"]
    assert warning in found


def test_warnings_on_small_classes():
    text = format_audit(audit(dataset().select(np.arange(11))))
    for part in ("Only 6 seen classes", "one training sample: 'class_5'", "Unseen classes have no"):
        assert part in text


def test_a_column_on_a_far_larger_scale_is_named():
    warnings = audit(dataset(attributes=dataset().attributes * [500, *[1] * 7]))["warnings"]
    assert "swamp them (rescale them): 'attribute_0'." in warnings[-1]


def test_selecting_nothing_gives_an_empty_dataset():
    assert len(dataset().select([])) == 0
