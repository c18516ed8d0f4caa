import re

import numpy as np
import pytest

from tests.synthetic import make_dataset
from zsl_jax import (
    Candidates,
    Folds,
    InputError,
    generalised_accuracy,
    get_method,
    sweep,
    tune_offset,
)
from zsl_jax.selective import per_class_accuracy
from zsl_jax.tuning.generalised import reserve_shortage, seen_unseen_curve

PLAIN = make_dataset(per_class=20, noise=1.5)
DATA = PLAIN.replace(train=PLAIN.train & (np.arange(len(PLAIN)) % 4 > 0))
FOLDS = Folds(DATA, reserve=0.3)


@pytest.fixture(scope="module")
def tuned():
    return sweep(get_method("eszsl"), FOLDS, {}, progress=False)


def accuracies(scores, labels, seen, offset):
    predicted = (scores.astype(float) - offset * seen).argmax(axis=1)
    return [per_class_accuracy(labels[s], predicted[s]) for s in (~seen[labels], seen[labels])]


@pytest.mark.parametrize("offset", [-1e3, 0.0, 0.05, 1e3])
def test_the_offset_is_taken_from_seen_scores(tuned, offset):
    test = DATA.select(~DATA.train)
    scores = tuned.fitted.score(test.features, Candidates.of(DATA.attributes))
    unseen, seen = accuracies(scores, test.labels, DATA.seen, offset)
    wanted = unseen, seen, 2 * unseen * seen / (unseen + seen)
    assert generalised_accuracy(tuned.fitted, DATA, offset) == pytest.approx(wanted)


def test_no_offset_validates_better_than_the_tuned_one(tuned):
    cases = []
    for fold, fitted in enumerate(tuned.fold_fits):
        part = FOLDS.data.select(np.r_[FOLDS.reserved_rows(fold), FOLDS.held_out_rows(fold)])
        seen = ~np.isin(np.arange(15), FOLDS.held_out_classes(fold))
        cases.append(
            (fitted.score(part.features, Candidates.of(part.attributes)), part.labels, seen)
        )

    def harmonic(offset):
        unseen, seen = np.mean([accuracies(*case, offset) for case in cases], axis=0)
        return 2 * unseen * seen / (unseen + seen)

    others = [harmonic(offset) for offset in np.linspace(-1, 1, 201) * np.ptp(cases[0][0]) / 2]
    assert harmonic(tune_offset(tuned)) >= max(others) - 1e-9
    assert max(others) > harmonic(0.0)


def test_the_curve_holds_every_offset_and_its_area_counts_ordered_pairs(tuned):
    test, curve = DATA.select(~DATA.train), seen_unseen_curve(tuned.fitted, DATA)
    scores = tuned.fitted.score(test.features, Candidates.of(DATA.attributes)).astype(float)
    for offset, *point in list(zip(*curve, strict=True))[1::9]:
        assert point == pytest.approx(accuracies(scores, test.labels, DATA.seen, offset + 1e-12))
    assert curve.unseen[0] == curve.seen[-1] == 0
    # The share of (seen, unseen) pairs of samples that some offset gets both right.
    sides, is_seen = (
        [np.where(s, scores, -np.inf) for s in (DATA.seen, ~DATA.seen)],
        DATA.seen[test.labels],
    )
    lead = sides[0].max(axis=1) - sides[1].max(axis=1)
    right = np.where(is_seen, *(side.argmax(axis=1) for side in sides)) == test.labels
    pairs = (lead[is_seen, None] > lead[~is_seen]) & right[is_seen, None] & right[~is_seen]
    weights = 1 / np.bincount(test.labels)[test.labels]
    wanted = np.average(pairs, weights=np.outer(weights[is_seen], weights[~is_seen]))
    assert curve.area == pytest.approx(wanted)


def with_class_size(size):
    return PLAIN.select(np.ravel([np.flatnonzero(PLAIN.labels == c)[:size] for c in range(20)]))


@pytest.mark.parametrize("size", [2, 3, 7, 9])
def test_the_reserve_that_the_message_names_works(size):
    data = with_class_size(size)
    named = re.search(r"Give reserve=([\d.]+),", reserve_shortage(Folds(data, reserve=0.1)))
    assert reserve_shortage(Folds(data, reserve=float(named[1]))) is None


def test_no_reserve_is_named_for_lone_samples():
    assert "No share would" in reserve_shortage(Folds(with_class_size(1), reserve=0.1))


def test_it_needs_samples_of_seen_classes(tuned):
    with pytest.raises(InputError, match="reserve no samples"):
        tune_offset(sweep(get_method("eszsl"), Folds(DATA), {}, progress=False))
    with pytest.raises(InputError, match="test samples of seen"):
        generalised_accuracy(tuned.fitted, PLAIN)
