import gc
import json
import warnings
import weakref

import jax
import numpy as np
import pytest

from tests.synthetic import make_dataset
from tests.tuning.toy import Toy
from zsl_jax import Candidates, Fitted, Folds, InputError, ZslWarning, get_method, selective, sweep
from zsl_jax.tuning import rounds
from zsl_jax.tuning.checkpoint import Checkpoint
from zsl_jax.tuning.sweep import fit_untuned

pytestmark = pytest.mark.filterwarnings("ignore:.*grid's edge")

DATA = make_dataset(seen=17, noise=2)
GRID = {"ridge": (0.01, 0.1, 1, 10, 100), "keep": (6, 100), "power": (0.5, 1, 2), "flip": (1, 0)}


def run(grid=GRID, data=DATA, **options):
    return sweep(Toy(), Folds(data), grid, progress=False, **{"chunk_size": 2} | options)


def table(result):
    return np.array([list(trial.metrics.values()) for trial in result.trials])


@pytest.fixture(scope="module")
def result():
    return run()


def test_the_table_equals_fitting_each_fold_from_its_samples(result):
    folds = Folds(DATA)
    assert (len(result.trials), result.num_fits) == (60, 50)
    for trial in result.trials[::23]:
        method, found = Toy(**trial.settings), []
        for fold in range(5):
            classes = folds.held_out_classes(fold)
            held = np.isin(folds.data.labels, classes)
            problem = Folds(folds.data.select(~held)).problem(method.preparation)
            params, _ = jax.jit(Toy.fit)(method, None, problem)
            fitted = Fitted(method=method, params=params, preprocessing=problem.preprocessing)
            candidates = Candidates.of(folds.data.attributes[classes])
            decision = fitted.decide(folds.data.features[held], candidates)
            correct = classes[decision.predicted] == folds.data.labels[held]
            found.append(
                (correct.mean(), selective.aurcc(decision.confidences["confidence"], correct))
            )
        wanted = trial.metrics["accuracy"], trial.metrics["aurcc"]
        np.testing.assert_allclose(np.mean(found, axis=0), wanted, atol=1e-3)


def test_the_winner_is_the_best_trial_and_owns_the_out_of_fold_predictions(result):
    best = result.trials[table(result)[:, 0].argmax()]
    assert result.method == Toy(**best.settings)
    assert result.validation == best.metrics
    found = result.out_of_fold
    assert sorted(found.rows) == list(range(DATA.train.sum()))
    by_fold = [found.correct[found.fold == fold].mean() for fold in range(5)]
    assert np.mean(by_fold) == pytest.approx(best.metrics["accuracy"])
    problem = Folds(DATA).problem(result.method.preparation)
    rotated = np.asarray(result.method.fit(None, problem)[0]["projection"])
    projection = np.asarray(problem.preprocessing.basis) @ rotated
    np.testing.assert_allclose(result.fitted.params["projection"], projection, atol=1e-4)


def test_chunks_shrink_to_fit_memory_and_change_nothing(result, monkeypatch):
    sizes = []
    monkeypatch.setattr(rounds, "_budget", lambda: 12_000)
    monkeypatch.setattr(rounds.Round, "measure", spy(sizes))
    np.testing.assert_allclose(table(run(chunk_size=None)), table(result), atol=1e-3)
    assert 0 < max(size for size, _ in sizes) < 5


def spy(calls, measure=rounds.Round.measure):
    def recorded(self, indices, *args):
        calls.append((self.size, tuple(indices)))
        return measure(self, indices, *args)

    return recorded


def test_a_failed_point_is_masked_and_spoils_no_neighbour():
    with pytest.warns(ZslWarning, match="1 of 2 grid points failed"):
        mixed = run({"ridge": (-1.0, 1.0)})
    assert [trial.failed for trial in mixed.trials] == [True, False]
    assert mixed.validation == run({"ridge": (2.0, 1.0)}).trials[1].metrics


def test_every_point_failing_is_an_error():
    with pytest.raises(InputError, match="Every grid point of Toy failed"):
        run({"ridge": (-1.0, -2.0)})


def test_a_winner_on_the_edge_is_reported():
    with pytest.warns(ZslWarning, match=r"edge \(power = 3\)"):
        assert run({"ridge": (1.0, 2.0), "power": (3, 6, 9)}).edges == ("power",)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"rigde": (1,)}, "Did you mean 'ridge'"),
        ({"ridge": ()}, "no values"),
        ({"ridge": ("big",)}, "must be a number"),
        ({"keep": (1.5,)}, "positive whole number"),
        ({"ridge": range(1000), "power": range(1000)}, "past the limit"),
    ],
)
def test_a_bad_grid_is_refused(grid, message):
    with pytest.raises(InputError, match=message):
        run(grid)


def test_an_interrupted_sweep_repeats_no_finished_chunk(result, tmp_path, monkeypatch):
    saved, save = [], Checkpoint.save

    def save_then_stop(self, stage, results):
        save(self, stage, results)
        saved.extend(results)
        if len(saved) >= 5:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "save", save_then_stop)
        run(checkpoint=tmp_path)
    calls = []
    monkeypatch.setattr(rounds.Round, "measure", spy(calls))
    resumed = run(checkpoint=tmp_path)
    assert saved == [0, 1, 2, 3, 4]  # All points with keep = 6.
    assert {chunk for _, chunk in calls[:15]} == {(5, 6), (7, 8), (9,)}
    assert len(calls) <= 15 + 5  # The winner may be refitted on each fold.
    assert resumed.trials == result.trials
    jax.tree.map(np.testing.assert_array_equal, resumed.fitted, result.fitted)
    jax.tree.map(
        np.testing.assert_array_equal, run(checkpoint=tmp_path).out_of_fold, result.out_of_fold
    )


def test_a_checkpoint_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    run({"ridge": (1.0, 2.0)}, checkpoint="~/ck")
    assert {path.name for path in (tmp_path / "ck").iterdir()} == {"sweep.json", "Toy.0-1.json"}


def test_a_repeated_sweep_fits_nothing_and_still_fills_its_checkpoint(tmp_path, monkeypatch):
    folds, grid, calls = Folds(DATA), {"ridge": (1.0, 2.0)}, []
    first = sweep(Toy(), folds, grid, progress=False)
    monkeypatch.setattr(rounds.Round, "measure", spy(calls))
    sweep(Toy(), folds, grid, checkpoint=tmp_path, progress=False)
    assert not calls
    assert run(grid, checkpoint=tmp_path).trials == first.trials
    assert {len(chunk) for _, chunk in calls} == {1}  # Only the winner is fitted again.


def test_finished_work_is_freed_with_its_folds():
    folds = weakref.ref(run({"ridge": (1.0, 2.0)}).folds)
    gc.collect()
    assert folds() is None


def test_a_grid_does_not_override_a_changed_setting_in_silence():
    ridge = 55.0
    with pytest.warns(ZslWarning, match=f"overrides the setting ridge = {ridge}"):
        sweep(Toy(ridge=ridge), Folds(DATA), progress=False)
    with warnings.catch_warnings(action="error", category=ZslWarning):
        sweep(Toy(ridge=ridge), Folds(DATA), {"ridge": ridge}, progress=False)


def test_a_foreign_or_damaged_checkpoint_is_refused(tmp_path):
    grid = {"ridge": (1.0, 2.0)}
    run(grid, checkpoint=tmp_path)
    with pytest.raises(InputError, match="other grid"):
        run({"ridge": (1.0, 3.0)}, checkpoint=tmp_path)
    with pytest.raises(InputError, match="other data"):
        run(grid, make_dataset(seed=1), checkpoint=tmp_path)
    for damage in ("{", '{"0": [[0.5]], "1": []}'):
        (tmp_path / "Toy.0-1.json").write_text(damage)
        with pytest.raises(InputError, match="damaged"):
            run(grid, checkpoint=tmp_path)
    (tmp_path / "sweep.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="format 99"):
        run(grid, checkpoint=tmp_path)


SZSC_GRID = {
    "latent_weight": (0.1, 1.0),
    "code_ridge": (0.01, 1.0),
    "redundancy_weight": (0.1, 1.0),
    "similarity_ridge": (0.1, 10.0),
    "residual_mix": (0.0, 0.5, 1.0),
}


def test_test_data_changes_no_setting_and_no_parameter():
    random, test = np.random.default_rng(1), ~DATA.train
    features, labels, attributes = map(np.array, (DATA.features, DATA.labels, DATA.attributes))
    features[test] = random.normal(size=features[test].shape) * 100
    labels[test] = random.integers(0, len(attributes), test.sum())
    attributes[~DATA.seen] = random.normal(size=attributes[~DATA.seen].shape) * 100
    noisy = DATA.replace(features=features, labels=labels, attributes=attributes)
    method = get_method("szsc", latent_size=8, residual_size=6)
    clean, other = (sweep(method, Folds(d), SZSC_GRID, progress=False) for d in (DATA, noisy))
    assert (clean.method, clean.trials) == (other.method, other.trials)
    jax.tree.map(np.testing.assert_array_equal, clean.fitted, other.fitted)
    stages = [trial.stage for trial in clean.trials]
    assert stages == ["lad"] * 4 + ["szsc-1"] * 6 + ["szsc-2"] * 6
    assert clean.num_fits == (2 + 2) * 5
    assert clean.validation["aurcc"] == table(clean)[-6:, 2].min()


@pytest.mark.timeout(300)
def test_a_vmapped_sweep_of_real_sizes_does_not_deadlock():
    """Batched Cholesky calls of these sizes hang JAX 0.10 on two cores, unless they loop."""
    data = make_dataset(seen=150, per_class=8, features=512, attributes=312)
    method = get_method("lad", latent_size=150, iterations=3)
    grid = {"latent_weight": (0.1, 1.0), "attribute_ridge": (0.1, 1.0)}
    found = sweep(method, Folds(data, 2), grid, chunk_size=4, progress=False)
    assert not any(trial.failed for trial in found.trials)
    assert found.validation["accuracy"] > 0.5


def test_an_untuned_fit_equals_that_of_an_empty_sweep_and_needs_no_folds():
    found, wanted = fit_untuned(Toy(), DATA), run({}).fitted
    np.testing.assert_allclose(*(each.params["projection"] for each in (found, wanted)), atol=1e-4)
    few = DATA.replace(train=DATA.labels < 2)
    assert np.isfinite(fit_untuned(Toy(), few).params["projection"]).all()
