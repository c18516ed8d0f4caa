"""Nothing of a user's is lost, and nothing that was forgotten stays."""

import errno
import functools
import tracemalloc
import warnings
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from tests import towers
from tests.sensors import make_sensors
from tests.world.worlds import STREAM, open_model, samples_of
from zsl_jax import InputError, Model, ZslWarning, files, fit
from zsl_jax.data.events import Spacing, event_numbers
from zsl_jax.io.tables import matching
from zsl_jax.model import indexing

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
DESCRIBED, OTHER = "species 30", "species 32"


@functools.cache
def plant():
    data = make_sensors(noise=1.0, shift=6.0).replace(feature_names=list("abcd"))
    with warnings.catch_warnings(action="ignore"):
        return fit(data, "prototypes", num_folds=3, progress=False)


def contents(model, path):
    model.save(path)
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def test_forgetting_a_lesson_leaves_all_of_a_later_one_that_repeats_it():
    model, samples = open_model(), samples_of(DESCRIBED, 8)
    first, second = [DESCRIBED] * 4 + [OTHER] * 2, [DESCRIBED] * 8
    both = model.update(samples[:6], first).update(samples, second)
    found, wanted = (
        m.predict(STREAM.features) for m in (both.forget(1), model.update(samples, second))
    )
    np.testing.assert_array_equal(found.probabilities, wanted.probabilities)
    assert both.update(samples, second) is both


@pytest.mark.parametrize("what", [1, "Ms Secret"])
def test_a_forgotten_class_leaves_neither_its_name_nor_its_readings(what, tmp_path):
    readings = np.array([[1e5, 7777.25, 0.3, 1], [1.01e5, 7778.25, 0.3, 2]])
    taught = plant().update(readings, ["Ms Secret"] * 2, new=["Ms Secret"])
    marks = b"Secret", readings[0, 1].tobytes()
    assert all(mark in contents(taught, tmp_path / "taught") for mark in marks)
    forgotten = taught.forget(what)
    assert not any(mark in contents(forgotten, tmp_path / "forgotten") for mark in marks)
    assert forgotten.predict(readings).reason == ("broken reading: b",) * 2


def test_a_forgotten_class_leaves_what_is_said_of_the_inbox(tmp_path):
    taught = open_model().update(-samples_of(DESCRIBED, 2), ["Secret"] * 2, new=["Secret"])
    adapted = taught.with_classes(only=taught.candidates.class_names[24:]).adapt(STREAM.features)
    assert "Secret" in "".join(adapted.judge.inbox.lines())
    assert b"Secret" not in contents(adapted.forget("Secret"), tmp_path / "model")


def test_a_model_of_names_forgets_a_class_that_it_made(monkeypatch, tmp_path):
    towers.install(monkeypatch)
    data = towers.birds()
    model = fit(data.replace(seen=np.zeros(24, bool), train=None))
    odd = towers.meaning("a photo of a Secret.") + 0.05 * np.asarray(data.features[:2])
    taught = model.update(odd, ["Secret"] * 2, new=["Secret"])
    assert taught.predict(odd).predicted == ("Secret",) * 2
    assert contents(taught.forget(1), tmp_path / "after") == contents(model, tmp_path / "before")


def test_a_read_only_model_is_not_replaced(tmp_path):
    open_model().save(path := tmp_path / "model")
    path.chmod(0o444)
    with pytest.raises(InputError, match="is read-only"):
        plant().save(path)
    assert Model.load(path).feature_names is None


def test_the_second_of_two_updates_of_one_file_is_refused(tmp_path):
    open_model().save(path := tmp_path / "model")
    one, other = (Model.load(path).update(samples_of(n, 1), [n]) for n in (DESCRIBED, OTHER))
    one.save(path)
    one.update(samples_of(OTHER, 2), [OTHER] * 2).save(path)  # Its own later version may follow.
    with pytest.raises(InputError, match="another run has changed it"):
        other.save(path)
    assert Model.load(path).judge.ledger.labels == (DESCRIBED, OTHER, OTHER)


def test_an_interrupted_index_says_so_until_it_is_finished(tmp_path, monkeypatch):
    model, gallery, add = open_model(), STREAM.features[:50], indexing._add

    def add_some(model, index, items, source, features):
        add(model, index, items[:7], source, features[:7])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(indexing, "_add", add_some)
        model.index(gallery, tmp_path / "index")
    with pytest.warns(ZslWarning, match="indexing 50 items was interrupted.* only 7"):
        assert "incomplete" in str(model.search(tmp_path / "index", "attribute_1"))
    assert not model.search(model.index(gallery, tmp_path / "index"), "attribute_1").notes


def test_copies_of_one_row_are_one_event_in_bounded_memory():
    peaks = []
    for count in (2000, 8000):
        tracemalloc.start()
        events = event_numbers(np.ones((count, 3)), np.zeros(count, int), None, Spacing())
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert not events.any()
    assert peaks[1] < 1.2 * peaks[0]


def test_cameras_with_the_same_file_names_are_joined_in_linear_work(monkeypatch):
    ids = [f"camera {camera}/{frame}.jpg" for camera in range(100) for frame in range(3)]
    split, calls = matching._parts, []
    monkeypatch.setattr(matching, "_parts", lambda path: calls.append(path) or split(path))
    found = matching.id_matches([f"D:\\survey\\{name}" for name in ids], ids)
    assert found == [[row] for row in range(300)] and len(calls) <= 600


@pytest.mark.parametrize(("platform", "mode"), [("win32", 0o777), ("linux", 0o700)])
def test_on_windows_an_output_is_made_with_its_folders_rights(
    platform, mode, tmp_path, monkeypatch
):
    made, mkdir = [], Path.mkdir
    monkeypatch.setattr(
        Path, "mkdir", lambda *given, **more: made.append(given) or mkdir(*given, **more)
    )
    monkeypatch.setattr(files.sys, "platform", platform)
    files.write_text(tmp_path / "out.txt", "text")
    assert made[-1][1] == mode and [path.name for path in tmp_path.iterdir()] == ["out.txt"]


def test_a_cell_that_is_too_long_is_cut_and_its_row_is_whole(tmp_path):
    data = STREAM.known.select([0]).replace(ids=["x" * 40_000], train=[False])
    open_model().predict(data).write_xlsx(tmp_path / "out.xlsx")
    _, (id_, predicted, *_, truth) = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert id_ == "x" * 32_766 + "…" and predicted == truth == data.classes[0]


def test_a_full_disk_under_a_workbook_gives_a_message(tmp_path, monkeypatch):
    def fill(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(InputError, match=r"cannot be written \(No space"):
        open_model().predict(STREAM.features[:2]).write_xlsx(tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())
