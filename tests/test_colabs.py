"""Runs each notebook from top to bottom, and its install cell against a mock of pip."""

import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import nbclient
import nbformat
import numpy
import PIL
import pytest

from tests.data.test_photos import tiny_model

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("path", sorted(ROOT.glob("colabs/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_a_picture(path, tmp_path, monkeypatch):
    notebook = nbformat.read(path, 4)
    if "[images]" in notebook.cells[1].source:
        tiny_model(tmp_path / "facebook/dinov2-small", 0)  # A folder of that name saves a download.
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": str(tmp_path)}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", ()) for output in outputs)


@pytest.fixture
def pip(monkeypatch):
    """Stands in for pip. It notes each call's pins and packages, and ends with its `returncode`."""
    fake = SimpleNamespace(calls=[], returncode=0, stdout="", stderr="pip's complaint")

    def run(command, **_):
        assert command[:5] == [sys.executable, "-m", "pip", "install", "-c"]
        fake.calls.append((Path(command[5]).read_text().split(), command[6:]))
        return fake

    monkeypatch.setattr("subprocess.run", run)
    monkeypatch.setattr("importlib.util.find_spec", lambda _: True)
    monkeypatch.delitem(sys.modules, "zsl_jax")
    return fake


def install_cell(name):
    return nbformat.read(ROOT / f"colabs/{name}.ipynb", 4).cells[1].source


def install(source, name="sweep"):
    exec(install_cell(name).replace('SOURCE = ""', f"SOURCE = {source!r}"), {})


def test_the_install_cells_differ_in_their_extras_alone():
    cells = [install_cell(path.stem) for path in ROOT.glob("colabs/*.ipynb")]
    assert len({re.sub("EXTRAS, NEEDED = .*", "", cell) for cell in cells}) == 1


def test_the_install_cell_pins_what_is_imported_and_nothing_else(pip, monkeypatch):
    monkeypatch.delitem(sys.modules, "jax", raising=False)
    install("a.whl")
    ((pins, _),) = pip.calls
    assert {f"numpy==={numpy.__version__}", f"pillow==={PIL.__version__}"} <= set(pins)
    assert not [pin for pin in pins if pin.startswith("jax=")]


@pytest.mark.parametrize(
    ("plugin", "name", "source", "wanted"),
    [
        ("jax-cuda12-plugin", "sweep", "a.whl", ["a.whl", "jax[cuda12]"]),
        ("libtpu", "own_photos", "a.whl", ["a.whl[images]", "jax[tpu]"]),
        ("numpy", "own_photos", "git+file:///a", ["zsl-jax[images] @ git+file:///a", "jax"]),
    ],
)
def test_the_install_cell_upgrades_the_plugin_that_is_there(
    pip, monkeypatch, plugin, name, source, wanted
):
    monkeypatch.setattr("importlib.metadata.distributions", lambda: [SimpleNamespace(name=plugin)])
    monkeypatch.setattr("importlib.metadata.packages_distributions", dict)
    install(source, name)
    assert pip.calls == [([], wanted)]


def test_the_install_cell_leaves_an_imported_library_alone(pip, monkeypatch):
    monkeypatch.setitem(sys.modules, "zsl_jax", SimpleNamespace())
    install("a.whl")
    assert pip.calls == []


def test_the_install_cell_stops_if_pip_fails(pip):
    pip.returncode = 1
    with pytest.raises(RuntimeError, match=r"pip's complaint.*restart"):
        install("a.whl")


def test_the_install_cell_asks_for_a_source(pip, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    with pytest.raises(RuntimeError, match="Set SOURCE"):
        install("")
    assert pip.calls == []
