"""Features, photos and class tables in the forms that other tools write."""

import pickle

import h5py
import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
import scipy.io
from PIL import Image

from tests.data.logs import CLASSES, FAULTS, SENSORS, VALUES, beside, plant, read, write
from tests.data.test_photos import tiny_model
from tests.synthetic import make_dataset
from zsl_jax import InputError, load
from zsl_jax.data import embed, read_classes, save
from zsl_jax.io.reading import FeatureSpec, find_album
from zsl_jax.io.training_data import read_data


def write_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update({f"run/{name}": array for name, array in arrays.items()})


WRITERS = {
    ".npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    ".h5": write_hdf5,
    ".safetensors": lambda path, arrays: safetensors.numpy.save_file(arrays, path),
    ".mat": scipy.io.savemat,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_file_gives_its_one_matrix(tmp_path, suffix, parse_mat_in_process):
    path = tmp_path / f"a{suffix}"
    for arrays in ({"z": VALUES, "y": np.arange(24)}, {"logits": -VALUES, "features": VALUES}):
        WRITERS[suffix](path, arrays)
        np.testing.assert_array_equal(read(path).features, VALUES)
    WRITERS[suffix](path, {"a": VALUES, "b": VALUES})
    with pytest.raises(InputError, match=r"holds the arrays '.*a', '.*b'"):
        read(path)


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_damaged_file_of_arrays_is_named(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"a{suffix}", {"z": VALUES})
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="not a whole"):
        read(path)


def test_a_data_folder_may_hold_bfloat16_safetensors(tmp_path):
    rounded = VALUES.astype(ml_dtypes.bfloat16)
    safetensors.numpy.save_file({"x": rounded}, tmp_path / "features.safetensors")
    data = load(plant(tmp_path, ("id", "class"), *enumerate(FAULTS)))
    np.testing.assert_array_equal(data.features, rounded.astype(np.float32))


def test_nothing_is_unpickled(tmp_path, monkeypatch):
    np.savez(tmp_path / "a.npz", features=VALUES.astype(object))
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(VALUES))
    for name in ("load", "loads"):
        monkeypatch.setattr(pickle, name, lambda *_, **__: pytest.fail("It unpickled."))
    for name, cause in (("a.npz", "holds Python objects"), ("a.pkl", "is a pickle")):
        with pytest.raises(InputError, match=cause):
            read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.parquet", "is a Parquet file"),
        ("a.PT", "PyTorch's pickle"),
        ("a.csv.gz", "is an archive"),
        ("a.xls", "is a workbook"),
        ("a.wav", "is a sound file"),
        ("a.html", "of the type text/html"),
        ("a.q7", "is no photo"),
    ],
)
def test_a_file_that_is_not_read_is_named_and_is_no_photo(tmp_path, name, cause):
    (path := tmp_path / name).write_bytes(b"some bytes")
    for source in (path, tmp_path, [path]):
        with pytest.raises(InputError, match=cause):
            read(source)
    for source in (path, tmp_path) if name != "a.q7" else ():
        with pytest.raises(InputError, match=cause):
            read_data(source)


def test_a_photo_is_known_without_its_suffix(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "upload", "PNG")
    assert find_album(tmp_path / "upload").ids == ["upload"]


WIDE = np.random.default_rng(0).normal(size=(24, 6)).round(3)


@pytest.mark.parametrize(
    "spell",
    [
        lambda row: ",".join(map(str, row)),
        lambda row: str(row.tolist()),
        lambda row: str(list(row)),
        lambda row: np.array2string(row, max_line_width=20),
        lambda row: f"tensor({row.tolist()}, device='cuda:0')",
        lambda row: ";".join(map(str, row)).replace(".", ","),
    ],
)
def test_a_cell_may_hold_a_whole_vector(tmp_path, spell):
    rows = [(n % 5, n * n % 7, f'"{spell(row)}"', FAULTS[n]) for n, row in enumerate(WIDE)]
    data = load(plant(tmp_path, ("start", "end", "embedding", "class"), *rows))
    assert not data.has_units
    specs = FeatureSpec(None, 6, data.feature_names), FeatureSpec(None, 6)
    for found in (data, *(read(tmp_path / "samples.csv", spec) for spec in specs)):
        np.testing.assert_array_equal(found.features, WIDE)


@pytest.mark.parametrize(
    ("cell", "cause"), [("[1 2 3]", "not a list of 4 numbers"), ("[1 2 ... 3 4]", "cut short")]
)
def test_a_vector_of_another_length_is_refused(tmp_path, cell, cause):
    with pytest.raises(InputError, match=f"cell B3: .*{cause}"):
        load(plant(tmp_path, ("class", "v"), ("leak", "[1 2 3 4]"), ("clog", cell)))


def test_a_benchmarks_files_may_have_other_names(tmp_path, parse_mat_in_process):
    save(data := make_dataset(), folder := tmp_path / "acts", "xlsa17")
    (folder / "res101.mat").rename(folder / "i3d.mat")
    (folder / "fold 1").mkdir()
    (folder / "att_splits.mat").rename(folder / (split := "fold 1/w2v_splits.mat"))
    with pytest.raises(InputError, match=f"'{split}', which --split can name"):
        load(folder)
    assert load(folder, split).seen.tolist() == data.seen.tolist()
    (folder / "c3d.mat").touch()
    with pytest.raises(InputError, match="may each hold the features"):
        load(folder, split)
    np.testing.assert_allclose(load(folder / "i3d.mat", split).features, data.features)


def test_an_identification_key_has_values_in_braces_and_ranges_in_brackets(tmp_path):
    rows = [
        ("", "cap", "size"),
        ("leak", '"{red}&{black and white}"', '"[2;4]"'),
        ("clog", '"{red}"', '"[0,5;1,5]"'),
        ("burst", '"{black and white} | {grey, spotted}"', '"[?;?]"'),
        ("rust", "not applicable", '"[7;?]"'),
    ]
    table = read_classes(write(tmp_path / "key.csv", *rows, separator=";"))
    assert table.attribute_names == (
        "cap: black and white",
        "cap: grey, spotted",
        "cap: red",
        "size",
    )
    expected = [[1, 0, 1, 3], [0, 0, 1, 1], [1, 1, 0, np.nan], [np.nan] * 3 + [7]]
    np.testing.assert_array_equal(table.attributes, expected)
    plant(tmp_path / "a", ("class", *SENSORS), *beside(FAULTS))
    save(load(tmp_path / "a", classes=table), tmp_path / "b")
    np.testing.assert_array_equal(load(tmp_path / "b").attributes, expected)


@pytest.mark.parametrize(
    ("header", "second"),
    [
        (("Species", "English name"), "name"),
        (("scientificName", "vernacularName"), "name"),
        (("class", "Latin"), "Latin"),
    ],
)
def test_a_list_may_have_two_names_for_each_class(tmp_path, header, second):
    names = ("Meles meles", "badger"), ("Lutra lutra", "otter"), ("Sus scrofa", "boar")
    table = read_classes(write(tmp_path / "a.csv", header, *names))
    assert table.legend.texts == {latin: {second: common} for latin, common in names}


@pytest.fixture
def photos(tmp_path):
    random, names = np.random.default_rng(0), [f"cam{n % 2}/{n}.png" for n in range(4)]
    for name in names:
        (tmp_path / "a" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 255, (8, 8, 3), np.uint8)).save(tmp_path / "a" / name)
    tiny_model(tmp_path / "tiny", 0)
    return tmp_path / "a", str(tmp_path / "tiny")


def test_a_table_labels_the_photos(photos, tmp_path):
    folder, backbone = photos
    rows = ("3.png", 640, "clog", "test"), ("cam0/0.png", 480, "leak", "train")
    plant(folder, ("file", "width", "fault", "split"), *rows, ("1.png", 512, "clog", "train"))
    embed(folder, tmp_path / "out", backbone, progress=False)
    for data in (load(tmp_path / "out"), read_data(folder, backbone=backbone, progress=False)):
        assert data.ids == ("cam0/0.png", "cam0/2.png", "cam1/1.png", "cam1/3.png")
        assert data.classes.tolist() == ["leak", "", "clog", "clog"]
        assert data.train.tolist() == [True, False, True, False]
    assert len(find_album(folder)) == 4
    with pytest.raises(InputError, match="lists photos, which have no features yet"):
        load(folder)
    assert load(folder, columns={"width": "number"}).feature_names == ("width",)


def test_labels_for_photos_need_no_class_table(photos, tmp_path):
    labels = write(tmp_path / "l.csv", ("id", "class"), ("2.png", "fox"), ("3.png", "(none)"))
    data = read_data(photos[0], backbone=photos[1], labels=labels, progress=False)
    assert data.class_names == ("fox",) and data.classes.tolist() == ["", "fox", "", ""]


def test_labelled_samples_train_and_no_other_test_sample_does(tmp_path):
    plant(tmp_path, ("class", *SENSORS), *beside(FAULTS))
    (tmp_path / "classes.csv").write_text("class,split,wet\nleak,seen,1\nclog,unseen,0\n")
    labels = write(tmp_path / "l.csv", ("id", "class"), (0, "(none)"), (23, "Clog"))
    for source in (tmp_path, load(tmp_path)):
        data = read_data(source, labels=labels)
        assert np.flatnonzero(data.train).tolist() == [*range(1, 12), 23] and data.seen.all()
    with pytest.raises(InputError, match=r"lacks the labels 'clug'\. Did you mean 'clog'"):
        read_data(tmp_path, labels=write(labels, ("id", "class"), (1, "clug")))


def test_labels_serve_a_table_with_no_classes(tmp_path):
    (table := tmp_path / "faults.csv").write_text(CLASSES)
    labels = write(tmp_path / "l.csv", ("id", "class"), (5, "burst"))
    data = read_data(write(tmp_path / "a.csv", SENSORS, *VALUES), table, labels=labels)
    assert data.training_set().classes.tolist() == ["burst"]


def test_a_keys_first_class_is_not_taken_for_its_header(tmp_path):
    rows = ("cap", "gill", ""), ("{red}", "{free}", "leak"), ("{grey}", "{free}", "clog")
    with pytest.raises(InputError, match="no header with a column 'class'"):
        read_classes(write(tmp_path / "key.csv", *rows))
