"""Folds whose held-out classes are given."""

import numpy as np
import pytest

from tests.synthetic import make_dataset, unseen_task
from zsl_jax import Folds, InputError, get_method, learn_confidence, out_of_fold_confidence, sweep
from zsl_jax.selective import per_class_accuracy
from zsl_jax.tuning.sweep import fit_untuned

# The unseen classes come first, so that a class has another number in the training set.
DATA = make_dataset(noise=2).replace(seen=np.arange(20) >= 5, train=None)
NAMES = DATA.class_names


def validated(lists, **options):
    return sweep("eszsl", Folds(DATA, validation_classes=lists), {}, progress=False, **options)


@pytest.mark.parametrize("lists", [[[5, 9, 12]], [[5, 6, 7, 8], [7, 8, 19]]], ids=["one", "shared"])
def test_each_fold_trains_on_the_other_seen_classes_and_the_refit_on_all(lists):
    tuned, wanted = validated(lists), []
    for held in lists:
        part = DATA.select(DATA.train).replace(seen=~np.isin(range(20), held), train=None)
        features, labels, candidates = unseen_task(part)
        decision = fit_untuned(get_method("eszsl"), part).decide(features, candidates)
        wanted.append(per_class_accuracy(labels, decision.predicted))
    assert tuned.trials[0].fold_metrics["per_class_accuracy"] == [pytest.approx(wanted)]
    features, _, candidates = unseen_task(DATA)
    whole = fit_untuned(get_method("eszsl"), DATA).score(features, candidates)
    np.testing.assert_allclose(
        learn_confidence(tuned).score(features, candidates), whole, atol=1e-4
    )


def test_names_and_a_lone_list_serve_too_and_are_never_dealt_again():
    folds = Folds(DATA, validation_classes=[NAMES[9], NAMES[5]], reserve=0.2)
    assert folds.held_out_classes(0).tolist() == [0, 4]
    assert list(folds.deals(held_out=100, most=5)) == [folds]
    assert set(folds.data.labels[folds.reserved_rows(0)]) == set(range(15)) - {0, 4}


def test_a_checkpoint_of_other_classes_is_refused(tmp_path):
    tuned = validated([5, 6], checkpoint=tmp_path)
    with pytest.raises(InputError, match="other validation_classes"):
        validated([5, 7], checkpoint=tmp_path)
    with pytest.raises(InputError, match="two or more"):
        out_of_fold_confidence(tuned)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([NAMES[0], NAMES[5]], "seen classes only"),
        ([NAMES[5] + "x", NAMES[6]], "no class of the data"),
        ([5, -1], "no class of the data"),
        (np.arange(20) > 15, "no class of the data"),
        (NAMES[5], "must be a list"),
        ([], "holds out 0"),
        ([[5, 6], [7, 7]], "holds out 1"),
        (range(6, 20), "leave at least 2"),
    ],
)
def test_bad_classes_are_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        Folds(DATA, validation_classes=given)
