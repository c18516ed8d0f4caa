import collections
import json
import shutil

import numpy as np
import pytest

from tests.model import format1 as model_format1
from tests.tuning import format1, format2, format3
from zsl_jax import Folds, InputError, Retrieval, get_method, sweep, with_transduction
from zsl_jax.tuning.checkpoint import Checkpoint
from zsl_jax.tuning.rounds import Round
from zsl_jax.tuning.tasks import Classification


def copy(name, tmp_path):
    return shutil.copytree(format1.FOLDER / name, tmp_path / name)


@pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
@pytest.mark.parametrize("name", [*format1.SWEEPS, *format1.METHODS])
def test_format_1_resumes_without_refitting_its_chunks(name, tmp_path, monkeypatch):
    measured, measure, folder = collections.defaultdict(dict), Round.measure, copy(name, tmp_path)

    def recorded(self, numbers, fold):
        found = measure(self, numbers, fold)
        measured[self.label][(*numbers, fold)] = found[0][0]
        return found

    monkeypatch.setattr(Round, "measure", recorded)
    monkeypatch.setattr(Checkpoint, "save", lambda *_: pytest.fail("A chunk was done again."))
    tuned = format1.run(name, folder)
    for stage, fits in measured.items():
        chunks = [json.loads(path.read_text()) for path in sorted(folder.glob(f"{stage}.*.json"))]
        stored = [rows for chunk in chunks for rows in chunk.values()]
        found = [list(trial.metrics.values()) for trial in tuned.trials if trial.stage == stage]
        assert found == [row for rows in stored for row in rows]
        # Only the winner is fitted again, since no checkpoint keeps params. It does as it did.
        (winner,) = {number for number, _ in fits}
        again = np.mean(list(fits.values()), axis=0)
        np.testing.assert_allclose(again[:, 0], np.array(stored[winner])[:, 0], atol=0.05)
    assert measured.keys() == {trial.stage for trial in tuned.trials}


@pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
@pytest.mark.parametrize("name", format2.METHODS)
def test_format_2_resumes_without_refitting_its_chunks(name, tmp_path, monkeypatch):
    folder = shutil.copytree(format2.FOLDER / name, tmp_path / name)
    monkeypatch.setattr(Checkpoint, "save", lambda *_: pytest.fail("A chunk was done again."))
    found = [list(trial.metrics.values()) for trial in format2.run(name, folder).trials]
    chunks = [json.loads(path.read_text()) for path in sorted(folder.glob("*.*.json"))]
    assert found == [row for chunk in chunks for rows in chunk.values() for row in rows]


@pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
@pytest.mark.parametrize("name", format3.GRIDS)
def test_format_3_resumes_with_each_folds_values(name, tmp_path, monkeypatch):
    folder = shutil.copytree(format3.FOLDER / name, tmp_path / name)
    monkeypatch.setattr(Checkpoint, "save", lambda *_: pytest.fail("A chunk was done again."))
    assert format3.run(name, folder) == json.loads((format3.FOLDER / f"{name}.json").read_text())


def test_format_1_has_a_checkpoint_of_each_released_method():
    released = {name for name in model_format1.METHODS if "+" not in name}
    assert {name.removeprefix("methods/") for name in format1.METHODS} == released


def test_a_new_setting_is_refused_only_where_it_changes_the_sweep(tmp_path):
    folder, folds = copy("methods/prototypes", tmp_path), Folds(format1.DATA, 2)
    grid, method = json.loads((folder / "sweep.json").read_text())["grid"], get_method("prototypes")
    task = Classification()
    Checkpoint(folder, method, grid | {"hub_sharpness": (10.0,)}, task, folds)
    with pytest.raises(InputError, match=r"other grid\."):
        Checkpoint(folder, method, grid | {"hub_sharpness": (5.0,)}, task, folds)
    with pytest.raises(InputError, match=r"other settings\."):
        Checkpoint(folder, method.replace(hub_sharpness=5.0), grid, task, folds)


def test_a_checkpoint_of_a_newer_method_says_so(tmp_path):
    manifest = copy("methods/nov", tmp_path) / "sweep.json"
    manifest.write_text(
        json.dumps(json.loads(manifest.read_text()) | {"format": 2, "versions": [7]})
    )
    with pytest.raises(InputError, match="'nov' version 7, so a newer release wrote it"):
        format1.run("methods/nov", manifest.parent)


def test_another_wrapped_method_is_refused(tmp_path):
    method, grid, _ = format1.SWEEPS["classification"]

    class Twin(type(method.inner)):
        pass

    twin, folder = with_transduction(Twin(), "adapt"), copy("classification", tmp_path)
    with pytest.raises(InputError, match=r"other method\."):
        sweep(twin, Folds(format1.DATA, 2), grid, checkpoint=folder)


def test_another_task_is_refused(tmp_path):
    method, grid, _ = format1.SWEEPS["retrieval"]
    task, folder = Retrieval("class", max_attributes=2), copy("retrieval", tmp_path)
    with pytest.raises(InputError, match=r"other task\."):
        sweep(method, Folds(format1.DATA, 2), grid, task=task, checkpoint=folder)
