import json
import shutil

import pytest

from tests.tuning import format1
from zsl_jax import Folds, InputError, Retrieval, sweep, with_transduction
from zsl_jax.tuning.checkpoint import Checkpoint
from zsl_jax.tuning.group import Group


def copy(name, tmp_path):
    return shutil.copytree(format1.FOLDER / name, tmp_path / name)


@pytest.mark.parametrize("name", format1.SWEEPS)
def test_format_1_resumes_without_refitting_its_chunks(name, tmp_path, monkeypatch):
    fitted, fit, folder = set(), Group.fit, copy(name, tmp_path)

    def recorded(self, indices, *args):
        fitted.update(indices if self.points != [{}] else ())
        return fit(self, indices, *args)

    monkeypatch.setattr(Group, "fit", recorded)
    monkeypatch.setattr(Checkpoint, "save", lambda *_: pytest.fail("A chunk was done again."))
    tuned = format1.run(name, folder)
    assert len(fitted) == 1  # The winner, whose params no checkpoint keeps.
    chunks = [json.loads(path.read_text()) for path in sorted(folder.glob("*.*-*.json"))]
    stored = [row for chunk in chunks for rows in chunk.values() for row in rows]
    assert [list(trial.metrics.values()) for trial in tuned.trials] == stored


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
