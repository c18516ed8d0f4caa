import h5py
import numpy as np
import pytest
import scipy.io

from tests.data.samples import awkward_dataset, save_v73, write_tables, write_xlsa17
from zsl_jax.data import audit, load, save
from zsl_jax.data.benchmarks import mat_process
from zsl_jax.errors import InputError


@pytest.mark.parametrize("writer", [scipy.io.savemat, save_v73])
def test_both_versions_read_alike(tmp_path, writer):
    data = load(write_xlsa17(tmp_path, writer))
    np.testing.assert_array_equal(data.features, np.arange(10).reshape(2, 5).T)
    np.testing.assert_array_equal(data.attributes, [[50, 0], [np.nan, 80], [30, 40]])
    assert data.class_names == ("ox", "grizzly+bear", "seal")
    assert data.ids[1:4] == ("/x/b.jpg", "/x/b.jpg#2", "/x/é.jpg")
    assert data.labels.tolist() == [0, 1, 2, 0, 1]
    assert data.train.tolist() == [True, True, False, False, True]
    assert data.seen.tolist() == [True, True, False]


@pytest.mark.usefixtures("parse_mat_in_process")
def test_a_copy_that_lacks_keys(tmp_path):
    lacking = dict.fromkeys(("original_att", "allclasses_names", "image_files", "test_seen_loc"))
    data = load(write_xlsa17(tmp_path, **lacking))
    assert data.attributes[2].tolist() == [0.6, 0.8]
    assert data.ids == ("0", "1", "2", "4")
    assert "left out" in data.notes[0]


@pytest.mark.usefixtures("parse_mat_in_process")
def test_overlapping_lists_reach_the_audit(tmp_path):
    data = load(write_xlsa17(tmp_path, train_loc=[1, 4], val_loc=[2, 5]))
    assert not data.train[3]
    assert "train_loc and test_seen_loc share 1" in audit(data)["warnings"][0]


@pytest.mark.usefixtures("parse_mat_in_process")
def test_without_trainval_the_two_lists_train_less_the_test_samples(tmp_path):
    data = load(write_xlsa17(tmp_path, trainval_loc=None, train_loc=[1, 4], val_loc=[2, 5]))
    assert data.train.tolist() == [True, True, False, False, True]
    assert "With no trainval_loc" in data.notes[0]


@pytest.mark.usefixtures("parse_mat_in_process")
def test_the_split_names_another_file(tmp_path):
    write_xlsa17(tmp_path, att=np.eye(4, 3), original_att=None)
    other = (tmp_path / "att_splits.mat").rename(tmp_path / "sent_splits.mat")
    with pytest.raises(InputError, match=r"'sent_splits\.mat', which --split can name"):
        load(tmp_path)
    assert load(tmp_path, other).attributes.shape == (3, 4)
    assert "sent_splits.mat" in load(write_xlsa17(tmp_path)).notes[0]
    assert load(tmp_path, "sent_splits.mat").attributes.shape == (3, 4)
    for split, message in [("no.mat", "no such file"), ("proposed", r"is a \.mat file")]:
        with pytest.raises(InputError, match=message):
            load(tmp_path, split)


@pytest.mark.parametrize("att", [np.eye(4, 3), np.array([[0.0, 1, 1], [1, 1, 0]])])
@pytest.mark.usefixtures("parse_mat_in_process")
def test_two_tables_that_differ_are_a_choice(tmp_path, att):
    assert not load(write_xlsa17(tmp_path)).notes
    data = load(write_xlsa17(tmp_path, att=att))
    assert data.attributes[2].tolist() == [30, 40]
    assert f"original_att (2 attributes) is used, but att ({len(att)})" in data.notes[0]
    np.testing.assert_array_equal(load(tmp_path, "att_splits.mat:att").attributes, att.T)
    assert not load(tmp_path, "att_splits.mat:original_att").notes


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": [0, 1, 2, 0, 1]}, "'labels' holds 0, which is out of range"),
        ({"test_unseen_loc": [3, 4]}, "'ox' is both seen and unseen"),
        ({"trainval_loc": None}, "'trainval_loc' is missing"),
        ({"features": np.ones((2, 4))}, "but there are 5 labels"),
        ({"features": np.full((2, 5), np.nan)}, "no NaN"),
    ],
)
@pytest.mark.usefixtures("parse_mat_in_process")
def test_bad_variables_are_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load(write_xlsa17(tmp_path, **changes))


@pytest.mark.parametrize(("side", "message"), [(10**6, "limit"), (30_000, "damaged")])
def test_declared_sizes_are_refused_unread(tmp_path, side, message):
    with h5py.File(write_xlsa17(tmp_path) / "att_splits.mat", "w") as file:
        file.create_dataset("att", (side, side), float, chunks=(8, 8))
    with pytest.raises(InputError, match=message):
        load(tmp_path)


def test_a_crash_of_the_parser_is_an_input_error(tmp_path, monkeypatch):
    (script := tmp_path / "crash.py").write_text("import os; os._exit(139)")
    monkeypatch.setattr(mat_process, "__file__", str(script))
    with pytest.raises(InputError, match="damaged"):
        load(write_xlsa17(tmp_path))


def test_other_code_can_read_what_is_written(tmp_path):
    save(awkward_dataset(), tmp_path / "out", "xlsa17")
    splits = scipy.io.loadmat(tmp_path / "out" / "att_splits.mat")
    np.testing.assert_allclose(np.linalg.norm(splits["att"], axis=0), [1, 1, 1, 0, 1])
    lists = {name: splits[name].T.tolist() for name in splits if name.endswith("_loc")}
    assert lists == {
        "trainval_loc": [[1, 3, 4, 6]],
        "train_loc": [[1, 3]],
        "val_loc": [[4, 6]],
        "test_seen_loc": [[2]],
        "test_unseen_loc": [[5]],
    }


@pytest.mark.usefixtures("parse_mat_in_process")
def test_empty_lists_survive_and_unlabelled_samples_are_refused(tmp_path):
    data = load(write_tables(tmp_path))
    with pytest.raises(InputError, match="no class"):
        save(data, tmp_path / "out", "xlsa17")
    save(data.select([0, 1]), tmp_path / "out", "xlsa17")
    assert load(tmp_path / "out").train.tolist() == [True, True]
