"""Searching by gradient, and sweeping over seeds."""

from unittest import mock

import numpy as np
import pytest

from experiments.gradients import validation_loss
from tests.synthetic import make_dataset
from zsl_jax import Folds, InputError, Retrieval, get_method, sweep
from zsl_jax.tuning import gradient

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
DATA = make_dataset(noise=2)
FOLDS = Folds(DATA)
RANGE = {"feature_ridge": (1e-3, 1e3)}


def tuned(method, grid, folds=FOLDS, **options):
    return sweep(method, folds, grid, progress=False, **options)


def test_the_gradient_finds_what_a_fine_grid_does_and_resumes(tmp_path):
    found = tuned("nov", RANGE, search="gradient", checkpoint=tmp_path)
    ridges = np.logspace(-3, 3, 13)
    losses = [validation_loss(tuned("nov", {"feature_ridge": ridge})) for ridge in ridges]
    assert validation_loss(found) < min(losses) + 0.001 < losses[6]  # where it starts
    assert found.num_fits == gradient.STEPS + len(FOLDS)
    with mock.patch.object(gradient, "_descent", side_effect=AssertionError):
        again = tuned("nov", RANGE, Folds(DATA), search="gradient", checkpoint=tmp_path)
    assert again.method == found.method
    with pytest.raises(InputError, match="other search"):
        tuned("nov", RANGE, checkpoint=tmp_path)


def test_the_gradient_stays_within_its_axis_and_keeps_pinned_and_static_ones():
    grid = {"feature_ridge": (100.0, 1e3), "distance": ("cosine",)}
    found = tuned(get_method("nov", distance="euclidean"), grid, search="gradient")
    assert found.method.settings() == {"feature_ridge": 100.0, "distance": "cosine"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"search": "random"}, "grid or gradient"),
        ({"search": "gradient", "task": Retrieval("class")}, "Only classification"),
        ({"seeds": 0}, "seeds"),
    ],
)
def test_a_search_that_cannot_run_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        tuned("nov", RANGE, **options)


def test_seeds_are_averaged_and_each_fold_is_kept(tmp_path):
    method = get_method("liad", solver="cayley", latent_size=4, iterations=1, inner_steps=2)
    one, two = tuned(method, RANGE), tuned(method, RANGE, seeds=2, checkpoint=tmp_path)
    for alone, trial in zip(one.trials, two.trials, strict=True):
        first, second = trial.fold_metrics["aurcc"]
        assert [first] == alone.fold_metrics["aurcc"] and first != second
        assert trial.metrics["aurcc"] == pytest.approx(np.mean([first, second]))
    assert two.num_fits == 2 * one.num_fits and len(two.fold_fits) == len(FOLDS)
    assert not np.allclose(*(each.params["projection"] for each in two.seed_fits))
    assert tuned(method, RANGE, Folds(DATA), seeds=2, checkpoint=tmp_path).trials == two.trials
