import codecs

import numpy as np
import pytest

from tests.data.samples import CLASSES, SAMPLES, assert_same, awkward_dataset, write_tables
from zsl_jax.data import limits, load, save
from zsl_jax.data.npy import read_features
from zsl_jax.errors import InputError
from zsl_jax.io.tables import layout as tables


def test_tables_are_joined_by_name(tmp_path):
    samples = "Class,ID,notes\nOKAPI,a,\n café  au lait ,b,blurred\nzebra,c,\n,d,\n"
    data = load(
        write_tables(tmp_path, samples=samples, sample_attributes="id,size,stripes\nc,2,1\n")
    )
    assert isinstance(data.features, np.memmap)
    assert data.labels.tolist() == [2, 1, 0, -1]
    assert data.train.tolist() == [False, True, True, False]
    np.testing.assert_array_equal(data.sample_attributes[1:3], [[np.nan, np.nan], [1, 2]])


def test_problems_of_all_tables_come_at_once(tmp_path):
    classes = CLASSES.replace("0.5", "big").replace("unseen", "unsen")
    write_tables(tmp_path, classes, SAMPLES.replace("a,zebra", "b,zebar"))
    with pytest.raises(InputError, match="4 problems") as error:
        load(tmp_path)
    for part in ("cell D2: 'big'", "cell B4", "mean 'unseen'", "mean 'zebra'", "also in A2"):
        assert part in str(error.value)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (SAMPLES + "e,zebra\n", "5 samples, but features.npy has 4"),
        (
            "id,class,split\na,zebra,train\nb,okapi,train\nc,,test\nd,,test\n",
            "both seen and unseen",
        ),
        ("id,class,set\na,zebra,train\nb,zebra,test\nc,,test\nd,,test\n", "Name it 'split'"),
        ("id,clas\na,\nb,\nc,\nd,\n", "Is it 'clas'"),
        ("version https://git-lfs.github.com/spec/v1\n", "LFS pointer"),
        ("", "empty"),
    ],
)
def test_bad_samples_are_refused(tmp_path, samples, message):
    with pytest.raises(InputError, match=message):
        load(write_tables(tmp_path, samples=samples))


@pytest.mark.parametrize(
    ("missing", "message"),
    [
        ("features.npy", "no such file"),
        ("samples.csv", "is missing"),
        ("classes.csv", "is missing"),
    ],
)
def test_a_missing_file_is_named(tmp_path, missing, message):
    (write_tables(tmp_path) / missing).unlink()
    with pytest.raises(InputError, match=f"{missing}.*{message}"):
        load(tmp_path)


def test_folders_without_data_are_explained(tmp_path):
    with pytest.raises(InputError, match="known layout"):
        load(tmp_path)
    (tmp_path / "images").mkdir()
    with pytest.raises(InputError, match="embed"):
        load(tmp_path)
    with pytest.raises(InputError, match="Did you mean 'images'"):
        load(tmp_path / "image")


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[1, np.nan]]), "nan at row 0, column 1"),
        (np.array([{}], object), "Python objects"),
        (np.zeros((2, 2, 2)), "shape"),
        (np.zeros((1, limits.FEATURE_COLUMNS + 1), bool), "limit"),
    ],
)
def test_bad_features_are_refused(tmp_path, array, message):
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(InputError, match=message):
        read_features(tmp_path / "x.npy")


def test_features_that_declare_more_than_they_hold_are_refused(tmp_path):
    with (tmp_path / "x.npy").open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (10**9, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match="cut short"):
        read_features(tmp_path / "x.npy")


def test_a_vector_is_one_sample(tmp_path):
    np.save(tmp_path / "x.npy", np.ones(50_000))
    assert read_features(tmp_path / "x.npy").shape == (1, 50_000)


def test_a_round_trip_through_both_layouts_loses_nothing(tmp_path):
    data = original = awkward_dataset()
    for step, layout in enumerate(("tables", "xlsa17", "tables")):
        save(data, tmp_path / str(step), layout)
        data = load(tmp_path / str(step))
        assert_same(original, data)
    assert "'=1+1" in (tmp_path / "2" / "classes.csv").read_text(encoding="utf-8")


def test_every_table_may_start_with_a_byte_order_mark(tmp_path):
    save(awkward_dataset(), tmp_path / "out")
    for path in (tmp_path / "out").glob("*.csv"):
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().removeprefix(codecs.BOM_UTF8))
    assert_same(awkward_dataset(), load(tmp_path / "out"))


def test_attributes_may_be_named_like_the_other_columns(tmp_path):
    data = awkward_dataset().replace(attribute_names=["id", "split", "class"])
    save(data, tmp_path / "out")
    assert_same(data, load(tmp_path / "out"))


def test_a_folder_in_use_is_refused(tmp_path):
    with pytest.raises(InputError, match="already in use"):
        save(awkward_dataset(), write_tables(tmp_path))
    assert len(load(tmp_path)) == 4


def test_an_interrupted_save_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(tables, "write_text", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save(awkward_dataset(), tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_the_record_gives_pictures_and_has_a_version(tmp_path):
    record = write_tables(tmp_path, samples=SAMPLES.replace("\na,", "\ne\u0301,")) / "dataset.json"
    record.write_text('{"format": 1, "photos": "images"}')
    assert load(tmp_path).pictures[0] == f"{tmp_path}/images/e\u0301"
    record.write_text('{"format": 4}')
    with pytest.raises(InputError, match="Upgrade"):
        load(tmp_path)
