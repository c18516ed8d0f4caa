"""An output replaces only the product's own unedited output of the same kind."""

import codecs
import shutil
import stat
from pathlib import Path

import openpyxl
import pytest

from tests.cli.conftest import read_csv
from tests.model.models import DATA
from zsl_jax.data import save

PREDICT, SEARCH = "predict model data", "search model data fur"


def assert_refused(zsl, line, path):
    before = Path(path).read_bytes()
    assert "is there already" in zsl(f"{line}={path}", status=1)
    assert Path(path).read_bytes() == before


@pytest.mark.parametrize(
    "line", [f"{PREDICT} --out", f"{PREDICT} --html", f"{SEARCH} --out", "fit data --out"]
)
def test_a_file_of_the_users_is_never_replaced(zsl, line):
    Path("labels.csv").write_text("id,class\n1,okapi\n")
    assert_refused(zsl, line, "labels.csv")
    assert_refused(zsl, line, shutil.copy("data/classes.csv", "guide.csv"))


def test_an_output_of_another_kind_is_not_replaced(zsl):
    zsl(f"{PREDICT} --out=answers.csv --html=page.html")
    assert_refused(zsl, f"{PREDICT} --out", shutil.copy("model", "other.zsl"))
    assert_refused(zsl, f"{SEARCH} --out", "answers.csv")
    assert_refused(zsl, f"{SEARCH} --html", "page.html")
    assert_refused(zsl, "calibrate model data --risk=0.3 --out", "answers.csv")


def test_an_output_is_replaced_until_it_is_edited(zsl):
    for name in ("a.csv", "a.xlsx") * 2:
        zsl(f"{PREDICT} --out={name} --html=a.html")
    book = openpyxl.load_workbook("a.xlsx")
    book["predictions"]["B2"] = "really an okapi"
    book.save("a.xlsx")
    assert_refused(zsl, f"{PREDICT} --out", "a.xlsx")
    Path("a.csv").write_bytes(Path("a.csv").read_bytes().replace(b"quagga", b"okapi", 1))
    assert_refused(zsl, f"{PREDICT} --out", "a.csv")


def test_a_model_from_elsewhere_and_an_empty_file_are_replaced(zsl, monkeypatch, tmp_path):
    monkeypatch.setenv(
        "XDG_DATA_HOME", str(tmp_path / "model")
    )  # No note can be kept below a file.
    Path("empty.csv").touch()
    zsl("calibrate model data --risk=0.3 --out=model")
    assert "Certified" in zsl(f"{PREDICT} --out=empty.csv")
    assert read_csv("empty.csv")


def test_permissions_and_links_are_kept(zsl):
    zsl(f"{PREDICT} --out=a.csv")
    Path("link.csv").symlink_to("a.csv")
    Path("empty").mkdir()
    for name, mode, line in (
        ("a.csv", 0o600, f"{PREDICT} --out=link.csv"),
        ("model", 0o640, "calibrate model data --risk=0.3 --out=model"),
        ("empty", 0o700, "convert data --to=tables --out=empty"),
    ):
        Path(name).chmod(mode)
        zsl(line)
        assert stat.S_IMODE(Path(name).stat().st_mode) == mode
    assert Path("link.csv").is_symlink()


def test_a_table_starts_with_the_mark_that_excel_needs(zsl):
    save(DATA.replace(ids=[f"Søndervig {id_}" for id_ in DATA.ids]), "coast")
    for line in ("predict model coast --out=a.csv", "search model coast fur --out=b.csv"):
        zsl(line)
        assert Path(line[-5:]).read_bytes().startswith(codecs.BOM_UTF8 + b"id,")
        assert read_csv(line[-5:])[0]["id"].startswith("Søndervig")
