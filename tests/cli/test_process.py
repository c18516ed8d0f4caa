"""What only a real process shows."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

import zsl_jax

# Fitting writes nothing, so a loaded model stands in for it, and the kill comes while saving.
KILLED = """
import os, signal, sys
import numpy.lib.format, zsl_jax.cli, zsl_jax.model.fitting

def kill(*_, **__):
    os.kill(os.getpid(), signal.SIGKILL)

zsl_jax.model.fitting.fit = lambda *_, **__: zsl_jax.Model.load("other")
{} = kill
zsl_jax.cli.main()
"""


@pytest.fixture
def python(zsl, monkeypatch, tmp_path, pytestconfig):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    return lambda *words: subprocess.run([sys.executable, *words], capture_output=True, text=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize("moment", ["numpy.lib.format.write_array", "os.fsync"])
def test_a_killed_fit_leaves_the_earlier_model(zsl, python, moment):
    zsl("calibrate model data --risk=0.3 --out=other")
    before = Path("model").read_bytes()
    killed = python("-c", KILLED.format(moment), "fit", "data", "--out=model")
    assert killed.returncode == -signal.SIGKILL
    assert Path("model").read_bytes() == before
    assert sorted(path.name for path in Path().glob("[!.]*")) == ["data", "model", "other"]


def test_an_interrupted_fit_says_so(zsl, monkeypatch):
    monkeypatch.setattr(
        "zsl_jax.model.fitting.fit",
        lambda *_, **__: signal.default_int_handler(signal.SIGINT, None),
    )
    assert zsl("fit data --out=model", status=130) == "Interrupted.\n"


def test_a_data_command_fails_without_a_traceback_and_without_jax(python):
    done = python("-X", "importtime", "-m", "zsl_jax.cli", "inspect", "nowhere")
    lines = done.stderr.splitlines()
    assert done.returncode == 1
    assert [line for line in lines if "|" not in line] == [
        "Error: nowhere: there is no such folder."
    ]
    assert not {line.split()[-1] for line in lines} & {"jax", "torch", "matplotlib"}


def test_every_public_name_resolves():
    assert all(getattr(zsl_jax, name) for name in zsl_jax.__all__)


@pytest.mark.parametrize("line", ["--help", "fit --help", "inspect data/classes.csv"])
def test_help_and_tables_need_no_jax(python, line):
    done = python("-X", "importtime", "-m", "zsl_jax.cli", *line.split())
    assert done.returncode == 0 and done.stdout
    assert not {each.split()[-1] for each in done.stderr.splitlines()} & {"jax", "torch"}
