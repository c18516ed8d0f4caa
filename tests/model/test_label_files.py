"""Labels, events and lists of classes, as other tools write them."""

from pathlib import Path

import numpy as np
import pytest

from zsl_jax import InputError, ZslWarning
from zsl_jax.data.samples import Samples, column
from zsl_jax.io import labels
from zsl_jax.io.events import with_events
from zsl_jax.io.labels import listed_classes
from zsl_jax.io.tables.kinds import Overrides

CLASSES = "Parus major", "Parus minor", "Pica pica"
IDS = "east/a 1.jpg", "east/2.jpg", "west/2.jpg", "west/3.jpg"
WANTED = ["Parus major", "Pica pica", "Parus minor", ""]


def samples(ids=IDS, folder="/photos"):
    pictures = column(Path(folder, name) for name in ids)
    return Samples(features=np.zeros((len(ids), 1)), ids=ids, pictures=pictures)


def for_teaching(samples, given, classes, **columns):
    return labels.for_teaching(samples, given, classes, Overrides(columns))


def understood(samples, given, classes):
    found = labels.read_given(samples, given, classes, Overrides(None))
    return found.labels.tolist(), found.left_out


@pytest.fixture
def write(tmp_path):
    def written(text, name="labels.csv"):
        (tmp_path / name).write_text(text.replace(" / ", "\n"), encoding="utf-8")
        return tmp_path / name

    return written


@pytest.mark.parametrize(
    "text",
    [
        r"is;at / Parus major;C:\EAST\a 1.JPG / pica_pica;east\2.jpg / Parus minor;./west/2.jpg",
        "url,is / s3://b/east/a%201,Parus major / east/2.jpg,Pica pica / west/2.jpg,Parus minor",
        "id,file,by,is / 1,/up/9/0a1b2c3d-a 1.jpg,1,Parus major / 2,east/2.jpg,1,Pica pica / "
        "3,west/2.jpg,1,Parus minor",
        "name,sp,class,camera,gen / a 1.jpg,major,Aves,east,Parus / 2.jpg,pica,Aves,east,Pica / "
        "2.jpg,minor,Aves,west,Parus",
        "id,predicted_class,truth / a 1.jpg,Pica pica,Parus major / east/2.jpg,Parus minor,"
        "Pica pica / west/2.jpg,Parus major,Parus minor",
        "fileID,taxon / f1,Parus major / f2,Pica pica / f3,Parus minor",
    ],
    ids=range(6),
)
def test_any_export_gives_the_same_labels(write, text):
    write("where,fileID / west/2.jpg,f3 / east/2.jpg,f2 / east/a 1.jpg,f1", "file.csv")
    assert for_teaching(samples(), write(text), CLASSES) == WANTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,is / 2.jpg,Pica pica", "'2.jpg' fits the samples 'east/2.jpg', 'west/2.jpg'"),
        ("file,is / east/2.jpg,Pica pica / north/3.jpg,Pica pica", "'north/3.jpg' is not in"),
        ("file,at,is / 2.jpg,east,Pica pica / 3.jpg,north,Pica pica", "'north/3.jpg' is not in"),
        ("file,Ann,Bob / 3.jpg,Pica pica,Parus major", "both 'Ann' and 'Bob' may give the class"),
        ("east/2.jpg,Pica pica / 3.jpg,Pica pica", "Add a header"),
        ("file,is / 20260501-3.jpg,Pica pica", "no column holds the samples' ids"),
        ("file,is / 9.jpg,Pica pica", "no column holds the samples' ids"),
    ],
)
def test_what_is_unclear_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        for_teaching(samples(), write(text), CLASSES)


def test_a_class_that_is_also_a_folder_is_no_part_of_the_id(write):
    ids = "jay/1.jpg", "tit/2.jpg"
    for text in ("id,class / jay/1.jpg,tit / tit/2.jpg,tit", "file,is / 1.jpg,tit / 2.jpg,tit"):
        assert for_teaching(samples(ids), write(text), ("jay", "tit")) == ["tit", "tit"]


def test_the_user_has_the_last_word(write):
    path = write("file,class,Bob / 3.jpg,Pica pica,Parus major")
    for columns in ({"Bob": "class"}, {"class": "ignore"}):
        assert for_teaching(samples(), path, CLASSES, **columns)[3] == "Parus major"
    with pytest.raises(InputError, match="no column 'Bo'"):
        for_teaching(samples(), path, CLASSES, Bo="class")


def test_words_for_no_label_and_for_nothing_there():
    labels = ["Not sure", "EMPTY", "??", "Pica pica"]
    found, (sentence,) = understood(samples(), labels, CLASSES)
    assert found == ["", "(none)", "", "Pica pica"] and "Left out 2 labels" in sentence
    with pytest.warns(ZslWarning, match="Left out 1 labels"):
        assert for_teaching(samples(), labels, ("empty", "not sure"))[:2] == ["not sure", "empty"]


@pytest.mark.parametrize("column", ["is_blank / 0 / 1", "observationType / animal / blank"])
def test_another_column_may_call_a_frame_blank(write, column):
    text = "file,is,{} / east/2.jpg,Pica pica,{} / 3.jpg,,{}".format(*column.split(" / "))
    assert for_teaching(samples(), write(text), CLASSES) == ["", "Pica pica", "", "(none)"]


def test_folders_label_their_photos():
    ids = "may/Pica_pica/1.jpg", "may/empty/2.jpg", "june/parus major/x/3.jpg", "june/4.jpg"
    assert for_teaching(samples(ids), None, CLASSES) == ["Pica pica", "(none)", "Parus major", ""]
    assert for_teaching(samples(), None, CLASSES) == [""] * 4


def test_events_are_joined_as_labels_are(write):
    path = write(r"Burst,Path / b1,D:\east\2.jpg / b2,D:\west\2.jpg / b3,D:\north\3.jpg")
    assert with_events(samples(), path, Overrides({"Burst": "event"})).events.tolist() == [
        "",
        "b1",
        "b2",
        "",
    ]


@pytest.mark.parametrize(
    "text",
    ["Birds of Kent / Latin / Pica pica / Parus major", "sp;n;genus / pica;3;Pica / major;1;Parus"],
)
@pytest.mark.filterwarnings("ignore:.*title and a header")
def test_a_list_may_have_a_title_or_split_its_names(write, text):
    assert listed_classes(write(text), CLASSES) == ["Pica pica", "Parus major"]


def test_runs_are_labelled_by_their_folders_too():
    ids = ["Pica pica/1.csv:0", "Pica pica/1.csv:1", "Parus major/1.csv:0", "loose.csv:0"]
    runs = samples(ids).replace(pictures=None)
    assert for_teaching(runs, None, CLASSES) == ["Pica pica", "Pica pica", "Parus major", ""]
