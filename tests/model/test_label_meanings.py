"""Labels of another camera, of a machine, of two classes, or with long scientific names."""

from pathlib import Path

import numpy as np
import pytest

from zsl_jax import InputError
from zsl_jax.data.samples import Samples, column
from zsl_jax.data.taxa import label_positions
from zsl_jax.io.events import with_events
from zsl_jax.io.labels import listed_classes, read_given
from zsl_jax.io.tables.kinds import Overrides

CLASSES = FOX, BADGER, LYNX = "Vulpes vulpes", "Meles meles", "Lynx pardinus"
IDS = "a.jpg", "b.jpg", "c.jpg", "d.jpg"
SAMPLES = Samples(
    features=np.zeros((4, 1)), ids=IDS, pictures=column(Path("/survey/cam2", n) for n in IDS)
)


@pytest.fixture
def write(tmp_path):
    def written(text):
        (tmp_path / "table.csv").write_text(text.replace(" / ", "\n"), encoding="utf-8")
        return tmp_path / "table.csv"

    return written


def read(path, **columns):
    found = read_given(SAMPLES, path, CLASSES, Overrides(columns))
    return found.labels.tolist(), found.left_out


@pytest.mark.parametrize(
    "text",
    [
        "id,class / {}/a.jpg,Meles meles",
        "is,path / Meles meles,D:\\survey\\{}\\a.JPG",
        "File,RelativePath,is / a.jpg,survey\\{},Meles meles",
        "camera,file,is / {},a.jpg,Meles meles",
        "image,is / /data/local-files/?d={}/a.jpg,Meles meles",
    ],
)
def test_only_this_cameras_labels_are_taken(write, text):
    assert read(write(text.format("cam2")))[0] == [BADGER, "", "", ""]
    with pytest.raises(InputError, match="Give this camera's labels"):
        read(write(text.format("cam1")))


def test_only_this_cameras_events_are_taken(write):
    path = write("id,event / cam2/a.jpg,dusk / cam1/a.jpg,dawn / cam1/b.jpg,dawn")
    assert with_events(SAMPLES, path).events.tolist() == ["dusk", "", "", ""]
    with pytest.raises(InputError, match="another folder"):
        with_events(SAMPLES, write("id,event / cam1/a.jpg,dawn"))


@pytest.mark.parametrize(
    ("first", "second", "cell", "message"),
    [
        ("species", "Ann", "(none)", "both 'species' and 'Ann'"),
        ("species", "Ann", "Empty", "both 'species' and 'Ann'"),
        ("class", "reviewed as", "blank", "both 'class' and 'reviewed as'"),
        ("species", "confirmed", BADGER, "both 'species' and 'confirmed'"),
        ("modelLabel", "Ann", "wild boar", "a machine's guesses"),
        ("CV guess", "checked", "", "a machine's guesses"),
    ],
)
def test_a_machines_column_is_not_taken_for_the_truth(write, first, second, cell, message):
    path = write(f"{first},id,{second} / {FOX},a.jpg, / {BADGER},b.jpg,{cell}")
    with pytest.raises(InputError, match=message):
        read(path)
    assert read(path, **{first: "class"})[0] == [FOX, BADGER, "", ""]


def test_other_columns_are_no_rivals(write):
    path = write(f"id,is,verified,weather / a.jpg,{FOX},yes,none / b.jpg,{BADGER},no,rain")
    assert read(path) == ([FOX, BADGER, "", ""], ())


@pytest.mark.parametrize("two", [f"{FOX} / b.jpg,{LYNX}", f"{FOX} / b.jpg,empty", f"{FOX}; {LYNX}"])
def test_a_sample_with_two_labels_is_left_out(write, two):
    same = f"a.jpg,{FOX} / a.jpg,vulpes_vulpes crucigera / c.jpg,{LYNX}"
    found, (sentence,) = read(write(f"id,class / b.jpg,{two} / {same}"))
    assert found == [FOX, "", LYNX, ""]
    assert "Left out 1 samples that have two or more different labels: 'b.jpg'" in sentence


def test_labels_that_mostly_conflict_are_refused(write):
    with pytest.raises(InputError, match="one class"):
        read(write(f"id,class / a.jpg,{FOX} / a.jpg,{LYNX}"))


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("Fagus sylvatica L.", "Fagus sylvatica"),
        ("Fagus sylvatica", "Fagus sylvatica L."),
        ("Lynx lynx (Linnaeus, 1758)", "Lynx lynx L."),
        ("Pinus nigra J.F.Arnold subsp. laricio Palib. ex Maire", "Pinus_nigra"),
        ("Pinus mugo Turra", "007.Pinus_mugo"),
        ("Acer negundo Roth & al.", "Acer negundo"),
        ("CERVUS ELAPHUS SCOTICUS LÖNNBERG, 1906", "Cervus elaphus"),
        ("cervus_elaphus_scoticus", "Cervus elaphus"),
        ("Castor fiber birulai", "Castor fiber"),
        ("Castor fiber Linnaeus, 1758", "Castor fiber"),
        ("Aedes (Stegomyia) aegypti", "Aedes aegypti"),
        ("Panthera tigris ssp. altaica Temminck, 1844", "Panthera tigris altaica"),
    ],
)
def test_a_long_name_finds_its_narrowest_class(label, name):
    assert label_positions([label, name], ["Panthera tigris", name]).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("label", "names"),
    [
        ("Gray fox squirrel", ["Gray fox"]),
        ("Stuck valve B", ["Stuck valve"]),
        ("Salix alba x fragilis", ["Salix alba"]),
        ("Salix alba × fragilis", ["Salix alba"]),
        ("Panthera tigris", ["Panthera tigris altaica"]),
        ("Panthera tigris sumatrae", ["Panthera tigris altaica"]),
        ("Panthera leo Female", ["Panthera leo Male"]),
        ("Canis lupus familiaris", ["Canis lupus", "Canis familiaris"]),
        ("Meles meles, Vulpes vulpes", ["Meles meles", "Vulpes vulpes"]),
    ],
)
def test_other_long_names_are_no_class(label, names):
    assert label_positions([label], names).tolist() == [-1]


def test_labels_and_lists_may_have_long_names(write):
    long = f"{FOX} crucigera", f"{LYNX} (Temminck 1827)"
    path = write(f"taxon,file / {long[0]},a.jpg / {long[1]},b.jpg")
    assert read(path) == ([FOX, LYNX, "", ""], ())
    listed = listed_classes(write(" / ".join(long)), CLASSES)
    assert label_positions(listed, CLASSES).tolist() == [0, 2]
