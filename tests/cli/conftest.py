import csv
from pathlib import Path

import pytest

from tests.model.models import DATA, closed_model
from zsl_jax import cli
from zsl_jax.data import save


@pytest.fixture
def zsl(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds `data` and `model`, and returns all that it printed."""
    monkeypatch.chdir(tmp_path)
    save(DATA, "data")
    closed_model().save("model")

    def run(line, *more, status=0):
        returned = cli.run([*line.split(), *more])
        printed = "".join(capsys.readouterr())
        assert returned == status, printed
        return printed

    return run


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
