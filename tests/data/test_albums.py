import numpy as np
import pytest
from PIL import Image

from zsl_jax.data import embed, load
from zsl_jax.data.backbones import SETTINGS
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.io.photos import embedding

pytestmark = pytest.mark.filterwarnings("error::zsl_jax.ZslWarning")
TABLE = "class,split,a\nox,seen,1\nyak,seen,2\nelk,unseen,3\n"


class Colour:
    """Stands in for a backbone."""

    identity, settings, workers, batch = "colour#v3-0123456789abcdef", SETTINGS[3], 2, 2
    least_side = None
    features = staticmethod(np.float32)

    def prepare(self, image):
        return image.getpixel((0, 0))


@pytest.fixture
def embedded(tmp_path, monkeypatch):
    monkeypatch.setattr(embedding, "Backbone", lambda *_: Colour())

    def run(files, table=TABLE, **options):
        (album := tmp_path / "album").mkdir()
        for name in files:
            (album / name).parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (2, 2)).save(album / name)
        if table:
            (album / "classes.csv").write_text(table)
        embed(album, tmp_path / "out", "colour", progress=False, **options)
        data = load(tmp_path / "out")
        assert all(Image.open(picture).load() for picture in data.pictures)
        return data

    return run


def samples(data):
    names = [*data.class_names, None]
    rows = zip(data.ids, data.labels, data.train, strict=True)
    return {id_: (names[label], train) for id_, label, train in rows}


@pytest.mark.parametrize("root", ["images/", "Images/", ""])
def test_a_folder_a_class(embedded, root):
    expected = {
        "ox/1.png": ("ox", True),
        "yak/test/1.png": ("yak", True),
        "elk/1.png": ("elk", False),
        "1.png": (None, False),
    }
    assert samples(embedded([root + name for name in expected])) == expected


@pytest.mark.parametrize("root", ["images/", ""])
def test_folders_give_the_split(embedded, root):
    expected = {
        "Train/ox/1.png": ("ox", True),
        "Train/1.png": (None, False),
        "val/ox/1.png": ("ox", False),
        "test/ox/1.png": ("ox", False),
        "test/elk/1.png": ("elk", False),
        "1.png": (None, False),
    }
    assert samples(embedded([root + name for name in expected])) == expected


def test_an_unseen_class_never_trains(embedded):
    with pytest.warns(ZslWarning, match="become test samples: 'elk'"):
        data = embedded(["train/elk/1.png", "train/ox/1.png"])
    assert data.train.tolist() == [False, True]


@pytest.mark.parametrize(
    "expected",
    [
        {"train/ox/1.png": ("train", True)},
        {"train/train/1.png": ("train", True), "test/train/1.png": ("train", False)},
    ],
)
def test_a_train_may_be_a_class(embedded, expected):
    assert samples(embedded(expected, TABLE.replace("yak", "train"))) == expected


def test_folders_join_classes_across_spellings(embedded):
    table = TABLE.replace("ox", "0").replace("yak", "Long-haired Yak")
    data = embedded(["images/00000/1.png", "images/002.Long_haired_Yak/1.png"], table)
    assert data.labels.tolist() == [0, 1]


def test_a_storage_servers_folders_are_no_samples(embedded):
    clutter = ["ox/@eaDir/1.png/THUMB.png", "ox/@__thumb/s1.png", "#recycle/ox/2.png"]
    assert embedded(["ox/1.png", *clutter]).ids == ("ox/1.png",)


@pytest.mark.parametrize(
    "files", [["ox/1.png", "1.png"], ["train/ox/1.png", "test/yak/1.png", "train/1.png"]]
)
def test_a_table_from_elsewhere_without_a_split(embedded, tmp_path, files):
    (tmp_path / "guide.csv").write_text("class,b\nox,1\nyak,2\nelk,3\n")
    data = embedded(files, classes=tmp_path / "guide.csv")
    assert (data.attribute_names, data.seen.tolist()) == (("b",), [True, False, False])


@pytest.mark.parametrize(
    ("files", "table", "message"),
    [
        ([], TABLE, "holds no photos"),
        (["train/elks/1.png"], TABLE, "train/elks: classes.csv has no class.*Did you mean 'elk'"),
        (["train/ox/1.png", "ox/1.png"], TABLE, "train: classes.csv has no class"),
    ],
)
def test_refusals(embedded, files, table, message):
    with pytest.raises(InputError, match=message):
        embedded(files, table)


def test_without_a_table_the_folders_name_the_classes(embedded):
    with pytest.warns(ZslWarning, match="no classes.csv, so the folders name the classes"):
        data = embedded(["ox/1.png", "yak/1.png"], None)
    assert (data.class_names, data.attribute_names) == (("ox", "yak"), ())
