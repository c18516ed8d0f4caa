"""No confident wrong answer from huge classes or guessed events, and no false certificate."""

import functools
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from zsl_jax import Dataset, Folds, Preparation, fit, load
from zsl_jax.data import save
from zsl_jax.data.rows import unit_rows
from zsl_jax.world import scope

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
_RANDOM = np.random.default_rng(0)
TRAITS = _RANDOM.integers(2, size=(18, 10))
MEANS = (TRAITS - 0.5) @ _RANDOM.normal(size=(10, 16)) + 0.4 * _RANDOM.normal(size=(18, 16))
NAMES = np.array([f"kind {chr(97 + n) * 2}" for n in range(18)])


def draw(labels, seed, noise=1.3):
    return MEANS[labels] + noise * np.random.default_rng(seed).normal(size=(len(labels), 16))


def training(sizes):
    labels = np.concatenate([np.full(size, label) for label, size in enumerate(sizes)])
    features = np.concatenate([draw([label] * size, label) for label, size in enumerate(sizes)])
    return Dataset(features, labels, TRAITS, np.arange(18) < 14, class_names=NAMES)


@functools.cache
def model():
    with warnings.catch_warnings(action="ignore"):
        return fit(training([15] * 14), progress=False)


def batch(events, seed, size=1):
    """Features, labels and events, with `size` samples of one class in each."""
    labels = np.random.default_rng([seed, 1]).integers(18, size=events).repeat(size)
    named = np.arange(events).repeat(size) if size > 1 else None
    return draw(labels, [seed, 2]), NAMES[labels].tolist(), named


def certified(seed, size=1, base=None):
    features, labels, events = batch(300, seed, size)
    return (base or model()).calibrate(features, labels=labels, events=events, risk=0.1)


def claims(found):
    return "Certified" in str(found)


def test_balanced_folds_have_the_moments_of_classes_that_count_once():
    data = training([4, 200, 9, 30] + [6] * 10)
    problem = Folds(data, balanced=True).problem(Preparation(reads="moments"))
    unit, sizes = unit_rows(data.features), np.bincount(data.labels)
    weights = stats.hmean(sizes) / sizes[data.labels]
    origin = np.mean([unit[data.labels == label].mean(axis=0) for label in range(14)], axis=0)
    np.testing.assert_allclose(problem.preprocessing.features.shift, origin, atol=1e-5)
    np.testing.assert_allclose(
        problem.gram, (unit - origin).T * weights @ (unit - origin), atol=1e-4
    )


@pytest.mark.parametrize("huge", [{0: 600, 1: 600}, {13: 1500}])
def test_huge_classes_cost_the_others_little(huge):
    skewed = fit(training([huge.get(label, 15) for label in range(14)]), progress=False)
    labels = np.setdiff1d(np.arange(14), list(huge)).repeat(100)
    before, after = (each.predict(draw(labels, 99)) for each in (model(), skewed))
    right = [np.array(found.predicted) == NAMES[labels] for found in (before, after)]
    assert right[1].mean() > right[0].mean() - 0.03
    assert np.mean(~right[1][after.accepted]) < 0.1


def inbox(features, events, guessed):
    unlabelled = np.full(len(features), -1)
    table = model().table
    return Dataset(features, unlabelled, table, table.seen, events=events, guessed_events=guessed)


@pytest.mark.parametrize("labels", [[0, 0, 0, 0, 5], [5, 0], [3, 0, 0, 7, 0, 0, 0, 0, 0, 0]])
def test_a_guessed_event_gives_way_and_a_named_one_does_not(labels):
    features, events = draw(labels, 0, noise=0.3), ["burst"] * len(labels)
    found = model().predict(inbox(features, events, guessed=True))
    assert list(found.predicted) == NAMES[labels].tolist() and found.accepted.all()
    assert [bool(event) for event in found.events] == [labels.count(each) > 1 for each in labels]
    assert len(set(model().predict(inbox(features, events, guessed=False)).predicted)) == 1
    told = model().predict(inbox(features, events, guessed=True), events=events)
    assert len(set(told.predicted)) == 1


def test_true_bursts_still_gain_from_a_guess_that_outlasts_saving(tmp_path):
    features, labels, events = batch(200, 0, size=4)
    save(inbox(features, events, guessed=True), tmp_path / "inbox")
    assert load(tmp_path / "inbox").select([0, 1]).guessed_events
    alone, pooled = (model().predict(each) for each in (features, tmp_path / "inbox"))
    assert (
        np.mean(np.array(pooled.predicted) == labels)
        > np.mean(np.array(alone.predicted) == labels) + 0.02
    )


@pytest.mark.parametrize("word", ["NA", "-", "?", "NULL", " n/a ", "None", "#N/A", None, np.nan])
def test_a_word_for_a_missing_value_is_no_event(word):
    features, _, _ = batch(12, 0)
    wanted = model().predict(features).predicted
    framed = model().predict(pd.DataFrame(features).assign(event=word))
    assert framed.predicted == model().predict(features, events=[word] * 12).predicted == wanted
    assert not any(framed.events)


def test_a_certificate_that_counts_events_says_so():
    assert "among accepted events" in str(certified(0, size=3).certificate)
    assert "among accepted samples" in str(certified(0).certificate)


def with_long_wrong_runs(count, seed):
    """Single samples, but that one in forty is a run of 50 which looks like another class."""
    features, labels, _ = batch(count, seed)
    is_run = np.arange(count) % 40 == 0
    features[is_run] = draw(np.arange(is_run.sum()) % 14, [seed, 3])
    events = np.arange(count).repeat(np.where(is_run, 50, 1))
    return features[events], np.where(is_run, "(none)", labels)[events], events


def test_a_claim_about_events_is_true_where_one_about_samples_would_be_false():
    features, labels, events = with_long_wrong_runs(4000, 99)
    firsts = np.unique(events, return_index=True)[1]
    for seed in range(8):
        own, truth, named = with_long_wrong_runs(400, seed)
        sure = model().calibrate(own, labels=truth.tolist(), events=named, risk=0.1)
        found = sure.predict(features, events=events)
        assert claims(found) and "among accepted events" in found.basis
        wrong = np.array(found.predicted) != labels
        assert wrong[firsts][found.accepted[firsts]].mean() <= 0.1 < wrong[found.accepted].mean()


def test_batches_like_the_calibrations_keep_the_certificate():
    lost = []
    for seed, size in enumerate([1, 3] * 5):
        sure = certified(seed, size)
        for number, count in enumerate([1, 5, 12, 40, 150, 600] * 4):
            features, _, events = batch(count, 1000 + 100 * seed + number, size)
            lost.append(not claims(sure.predict(features, events=events)))
    assert np.mean(lost) <= 0.02


@pytest.mark.parametrize(("calibrated", "given"), [(5, 1), (10, 2), (1, 20)])
def test_events_of_other_sizes_fall_back_to_the_estimate(calibrated, given):
    features, _, events = batch(30, 1, given)
    found = certified(0, calibrated).predict(features, events=events)
    assert not claims(found) and "It is for" in found.basis and "Estimate" in found.basis
    np.testing.assert_array_equal(found.accepted, model().predict(features, events=events).accepted)


def test_few_claims_are_false_when_a_sensor_is_offset():
    false = []
    for seed in range(8):
        sure = certified(seed)
        for offset in (0, 0.5, 1, 2, 4, 8):
            shift = offset * np.eye(16)[seed]
            if claims(sure.predict(batch(100, 50 + seed)[0] + shift)):
                features, labels, _ = batch(3000, 99)
                found = model().predict(features + shift)
                taken = (found.confidence >= sure.threshold) & (found.confidence > found.unfamiliar)
                false.append(np.mean((np.array(found.predicted) != labels)[taken]) > 0.1)
    assert 8 <= len(false) < 40 and np.mean(false) <= 0.05


def test_a_certificate_from_the_inbox_is_for_that_inbox():
    features, _, _ = batch(300, 0)
    sure = certified(0, base=model().adapt(features))
    assert claims(sure.predict(features)) and claims(sure.predict(features[:7].round(3)))
    for count in (1, 20, 300):
        found = sure.predict(batch(count, 1)[0])
        assert not claims(found) and "It is for the inbox" in found.basis
    later = certified(2, base=model().adapt(features))
    assert claims(later.predict(batch(50, 3)[0]))


@pytest.mark.parametrize(
    "counts", [(90, 100, 32, 50), (90, 100, 36, 50), (5, 40, 12, 20), (9, 9, 9, 9)]
)
def test_shares_differ_as_fishers_test_finds(counts):
    count, total, other, other_total = counts
    table = [[count, total - count], [other, other_total - other]]
    tails = [stats.fisher_exact(table, side).pvalue for side in ("less", "greater")]
    assert scope._share_differs(*counts) == (2 * min(tails) < scope._BY_CHANCE)
