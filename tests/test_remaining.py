"""Two runs, the second with `--remaining`, run each test once."""

import os
import subprocess
import sys

FILES = {
    "notes.py": """
def note(name):
    with open("ran", "a") as file:
        print(name, file=file)
""",
    "test_module.py": """
import notes, pytest
pytest.importorskip("an_extra")
def test_it(): notes.note("module")
""",
    "test_single.py": """
import notes, pytest
@pytest.fixture
def extra(): pytest.importorskip("an_extra")
def test_plain(): notes.note("plain")
def test_fixture(extra): notes.note("fixture")
def test_body():
    pytest.importorskip("an_extra")
    notes.note("body")
""",
}


def test_the_second_run_takes_what_the_first_skipped(tmp_path, pytestconfig):
    def run(*options):
        command = sys.executable, "-m", "pytest", "-p", "tests.remaining", "-n", "2", *options
        settings = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)}
        subprocess.run(command, cwd=tmp_path, env=settings, check=True)
        return sorted((tmp_path / "ran").read_text().split())

    for name, code in FILES.items():
        (tmp_path / name).write_text(code)
    assert run() == ["plain"]
    (tmp_path / "an_extra.py").touch()
    assert run("--remaining") == ["body", "fixture", "module", "plain"]
