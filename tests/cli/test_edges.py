"""Unusual data either works or is refused clearly."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.cli.conftest import read_csv
from tests.model.models import ATTRIBUTES, DATA
from tests.synthetic import make_dataset
from zsl_jax import InputError, Model
from zsl_jax.data import save
from zsl_jax.files import write_csv
from zsl_jax.plots import plot_risk_coverage

NAMES, SIGNATURES = DATA.class_names[15:], DATA.attributes[15:]
WITH_CLASSES = "predict model data --classes=classes.csv --out=out.csv"


def write_classes(values, names=NAMES, columns=ATTRIBUTES):
    rows = ([name, *row] for name, row in zip(names, values.tolist(), strict=True))
    write_csv("classes.csv", ["class", *columns], rows)


def test_unseen_classes_with_no_images(zsl):
    save(DATA.select(DATA.train), "seen")
    assert "Unseen classes have no samples" in zsl("fit seen --world=closed --out=new")
    assert "among 5 candidates" in zsl("predict new data --out=out.csv")
    assert f"of {DATA.train.sum()} predictions" in zsl("predict new seen --out=out.csv")
    assert "labelled test samples" in zsl("calibrate new seen --risk=0.1 --out=new", status=1)


def test_no_unseen_class_until_prediction(zsl):
    save(DATA.training_set(), "seen")
    zsl("fit seen --world=closed --out=model")
    assert "--classes" in zsl("predict model data --out=out.csv", status=1)
    write_classes(SIGNATURES)
    assert "among 5 candidates" in zsl(WITH_CLASSES)


@pytest.mark.parametrize(
    "line",
    [
        "predict model data --out=data/samples.csv",
        "predict model data --out=data/../data/Classes.TSV",
        "search model data fur --html=data/dataset.json",
        "calibrate model data --risk=0.3 --out=data/features.npy",
        "fit data --out=data/classes.csv",
        "predict model data/features.npy --out=data/samples.csv",
        "search model data/features.npy fur --html=data/classes.csv",
        "fit glyphs --out=data/samples.csv",
    ],
)
def test_an_output_cannot_replace_a_file_of_the_data(zsl, line):
    before = {path: path.read_bytes() for path in Path("data").iterdir()}
    assert "belongs to the data" in zsl(line, status=1)
    assert {path: path.read_bytes() for path in Path("data").iterdir()} == before


def test_an_output_may_lie_beside_the_data_but_not_replace_an_annotation(zsl):
    zsl("predict model data --out=data/predictions.csv")
    write_csv("release/predicates.txt", ["fur"], [])
    assert "is there already" in zsl("fit release --out=release/predicates.txt", status=1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("predict model album/images --out=album/classes.csv", "belongs to the data"),
        ("predict model album --out=album/images/a/1.png", "is there already"),
        ("predict model album --out=album/images/a/unnamed", "is there already"),
        ("predict model album --out=album/images/a/2.heic", "is there already"),
        ("predict model album/images --out=linked.csv", "belongs to the data"),
    ],
)
def test_an_output_cannot_replace_part_of_a_photo_folder(zsl, line, cause):
    write_csv("album/classes.csv", ["class"], [])
    (photos := Path("album/images/a")).mkdir(parents=True)
    for name in ("1.png", "unnamed"):
        Image.new("L", (4, 4)).save(photos / name, "PNG")
    (photos / "2.heic").write_bytes(b"A format that is not read.")
    Path("linked.csv").symlink_to("album/classes.csv")
    before = {path: path.read_bytes() for path in Path("album").rglob("*") if path.is_file()}
    assert cause in zsl(line, status=1)
    assert {path: path.read_bytes() for path in before} == before


def test_an_output_cannot_replace_what_the_data_links_to(zsl):
    Path("data/samples.csv").rename("labels.csv")
    Path("data/samples.csv").symlink_to("../labels.csv")
    assert "is there already" in zsl("predict model data/features.npy --out=labels.csv", status=1)


def test_python_cannot_replace_data_either(zsl):
    model = Model.load("model")
    for write in (model.save, model.predict(DATA).write_csv, model.search(DATA, "fur").write_html):
        with pytest.raises(InputError, match="belongs to the data"):
            write("data/samples.csv")


def test_a_figure_replaces_a_figure_but_not_a_photo(zsl):
    curves = {"": ([1, 2], [True, False])}
    plot_risk_coverage(curves, "figure.png")
    plot_risk_coverage(curves, "figure.png")
    Image.new("L", (4, 4)).save("photo.png")
    with pytest.raises(InputError, match="is there already"):
        plot_risk_coverage(curves, "photo.png")


def test_an_unlabelled_gallery(zsl):
    save(DATA.replace(labels=np.full(len(DATA), -1), train=None), "gallery")
    assert "Accuracy" not in zsl("predict model gallery --out=out.csv")
    assert len(read_csv("out.csv")) == len(DATA)
    assert zsl("search model gallery fur") == zsl("search model data/features.npy fur")
    assert "labelled" in zsl("calibrate model gallery --risk=0.1 --out=x", status=1)


def test_six_seen_classes_of_one_image_each(zsl):
    data = make_dataset(seen=6, unseen=3, attributes=3, noise=0.1)
    first = np.isin(np.arange(len(data)), np.unique(data.labels, return_index=True)[1])
    save(data.select(first | ~data.train), "few")
    printed = zsl("fit few --world=closed --out=new")
    assert "allow only 3 folds" in printed
    assert "only one training sample" in printed
    zsl("predict new few --out=out.csv")
    assert all(0 <= float(row["confidence"]) <= 1 for row in read_csv("out.csv"))


@pytest.mark.parametrize(
    ("data", "world", "message"),
    [
        (make_dataset(seen=3), "closed", "needs at least 4"),
        (make_dataset(seen=4, unseen=1, per_class=9, features=50_000), "open", "50,000 features"),
    ],
)
def test_too_few_classes_and_too_many_features(zsl, data, world, message):
    save(data, "unfit")
    before = Path("model").read_bytes()
    assert message in zsl(f"fit unfit --world={world} --out=model", status=1)
    assert Path("model").read_bytes() == before


def test_one_candidate(zsl):
    write_classes(SIGNATURES[-1:], ["quagga"])
    assert "one candidate" in zsl(WITH_CLASSES)
    assert {tuple(row.values())[1:6] for row in read_csv("out.csv")} == {
        ("quagga", "1.0", "true", "", "")
    }


def test_an_all_zero_signature(zsl):
    write_classes(SIGNATURES * (np.arange(5) < 4)[:, None])
    assert "only zeros and blanks: 'quagga'" in zsl(WITH_CLASSES)
    assert all(0 <= float(row["confidence"]) <= 1 for row in read_csv("out.csv"))


def test_reordered_columns_change_nothing(zsl):
    zsl("calibrate model data --risk=0.3 --out=model")
    zsl("predict model data --out=plain.csv")
    write_classes(SIGNATURES[:, ::-1], columns=ATTRIBUTES[::-1])
    assert "Certified" in zsl(WITH_CLASSES)
    assert read_csv("out.csv") == read_csv("plain.csv")


def test_a_new_row_voids_the_certificate(zsl):
    zsl("calibrate model data --risk=0.3 --out=model")
    with Path("data/classes.csv").open("a", encoding="utf-8") as table:
        table.write("dodo,unseen" + ",0.5" * 10)
    printed = zsl("predict model data --classes=data/classes.csv --out=out.csv")
    assert "certificate is void" in printed
    assert "among 6 candidates" in printed


def test_missing_columns_are_refused(zsl):
    write_classes(SIGNATURES[:, :-1], columns=ATTRIBUTES[:-1])
    assert "classes.csv: lacks the attributes 'fur'" in zsl(WITH_CLASSES, status=1)


@pytest.mark.parametrize("names", [NAMES, "abcde"])
@pytest.mark.parametrize("factors", [100, 0.01, [100] + [1] * 9])
def test_rescaled_columns_are_refused(zsl, names, factors):
    write_classes(SIGNATURES * factors, names)
    assert "rescaled" in zsl(WITH_CLASSES, status=1)


@pytest.mark.parametrize("line", ["convert data --to=tables", "embed album", "fit data"])
def test_an_output_folder_in_use(zsl, line):
    Path("album/images").mkdir(parents=True)
    assert "already in use" in zsl(line, "--out=data", status=1)
