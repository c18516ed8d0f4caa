"""Runs each notebook from top to bottom."""

import os
from pathlib import Path
from types import SimpleNamespace

import nbclient
import nbformat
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


@pytest.mark.parametrize(
    ("plugin", "wanted"),
    [("jax-cuda12-plugin", "jax[cuda12]"), ("libtpu", "jax[tpu]"), ("numpy", "jax")],
)
def test_the_install_cell_upgrades_the_plugin_that_is_there(plugin, wanted, monkeypatch):
    monkeypatch.setattr("importlib.metadata.distributions", lambda: [SimpleNamespace(name=plugin)])
    for path in ROOT.glob("colabs/*.ipynb"):
        choosing, _, installing = nbformat.read(path, 4).cells[1].source.partition("if not all")
        exec(choosing, names := {})
        assert names["JAX"] == wanted and '"{JAX}"' in installing


def test_the_install_cell_asks_for_a_source(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    for path in ROOT.glob("colabs/*.ipynb"):
        with pytest.raises(RuntimeError, match="Set SOURCE"):
            exec(nbformat.read(path, 4).cells[1].source.replace("%pip", "# pip"), {})
