"""A class table in other units must not pass for the model's own, nor an honest one for that."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from zsl_jax import InputError, load
from zsl_jax.data import ClassTable
from zsl_jax.model.scale import check_scale

RANDOM = np.random.default_rng(0)
# Marks, shares and a weight.
VALUES = np.c_[RANDOM.random((60, 4)) < 0.5, RANDOM.random((60, 4)), RANDOM.uniform(50, 900, 60)]


def table(values, prefix="class"):
    names = tuple(f"{prefix} {row}" for row in range(len(values)))
    return ClassTable(names, tuple(f"a{column}" for column in range(values.shape[1])), values)


def doubts(values, prefix):
    return list(check_scale(table(values, prefix), table(VALUES[:40])))


def scaled(values, column, factor):
    return values * np.where(np.arange(values.shape[1]) == column, factor, 1)


@given(st.integers(0, 8), st.sampled_from([0.01, 0.45, 2.54, 100, -1]))
def test_a_rescaled_column_of_known_classes_is_refused(column, factor):
    with pytest.raises(InputError, match=f"'a{column}' are rescaled"):
        doubts(scaled(VALUES[:15], column, factor).round(4), "class")


@given(st.integers(0, 8))
def test_a_rescaled_column_of_new_classes_is_noticed(column):
    with pytest.raises(InputError, match=f"'a{column}' look rescaled"):
        doubts(scaled(VALUES[40:], column, 100), "new")
    (doubt,) = doubts(scaled(VALUES[40:], column, 0.01), "new")
    assert f"'a{column}' lie far below" in doubt


@given(st.integers(1, 20), st.sampled_from([0.01, 0.1, 100]))
def test_a_rescaled_table_of_new_classes_is_refused(rows, factor):
    with pytest.raises(InputError, match="look rescaled"):
        doubts(VALUES[-rows:] * factor, "new")


@given(st.integers(0, 9), st.integers(0, 8), st.sampled_from([0, 0.5, 2, np.nan]))
def test_new_classes_and_edits_pass(row, column, factor):
    edited = VALUES[:10].copy()
    edited[row, column] *= factor
    assert doubts(edited, "class") == doubts(VALUES[40 + row :], "new") == []


def test_one_extreme_class_is_only_doubted():
    (doubt,) = doubts(scaled(VALUES[-1:], 8, 100), "whale")
    assert "'a8' lie far above" in doubt


@pytest.mark.parametrize("name", ["cub2010", "awa-handcrafted"])
def test_real_new_classes_are_never_refused(real_data, name):
    data = load(real_data / name)
    known, new = table(data.attributes[data.seen][:40]), data.attributes[~data.seen]
    for size in (1, 3, 10):
        for start in range(0, len(new), size):
            assert len(list(check_scale(table(new[start : start + size], "new"), known))) < 2
            with pytest.raises(InputError, match="rescaled"):
                list(check_scale(table(new[start : start + size] / 100, "new"), known))
