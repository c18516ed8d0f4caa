"""Programs stand apart from their harness, and the paper's launcher needs only the core."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from experiments.harness.options import READS
from tests.data.samples import texts, write_xlsa17
from tests.experiments.test_szsc_launcher import SMALL
from tests.synthetic import make_dataset

ROOT = Path(__file__).parents[2]
TOP = [path for path in ROOT.glob("experiments/*.py") if path.stem != "__init__"]
PRODUCT = r"zsl_jax\.(model|world|io\.tables|io\.photos|search|report)\b"


def test_the_top_has_only_programs():
    for path in TOP:
        tree = ast.parse(path.read_text(encoding="utf-8"))
        assert ast.unparse(tree.body[-1]).startswith("if __name__ == '__main__':"), path.name
        assert f"python -m experiments.{path.stem}" in ast.get_docstring(tree)
    folders = {path.parent.name for path in ROOT.glob("experiments/*/__init__.py")}
    assert folders == {"configs", "harness", "studies"}


def test_every_launcher_has_its_options_listed():
    launchers = [
        path.stem for path in TOP if f'launch(run, "{path.stem}"' in path.read_text("utf-8")
    ]
    assert sorted(launchers) == sorted(READS)


def test_nothing_below_imports_a_program_and_only_studies_import_studies():
    for path in ROOT.glob("experiments/*/**/*.py"):
        allowed = {"configs", "harness", path.relative_to(ROOT).parts[1]}
        text = path.read_text(encoding="utf-8")
        imported = re.findall(r"(?:from|import) experiments(?:\.| import )(\w+)", text)
        assert set(imported) <= allowed, path.name


def test_szsc_on_a_benchmark_imports_nothing_of_the_product(tmp_path):
    data = make_dataset()
    write_xlsa17(
        tmp_path,
        features=np.asarray(data.features).T,
        labels=data.labels[:, None] + 1,
        image_files=texts(*data.ids),
        att=data.attributes.T,
        original_att=None,
        allclasses_names=texts(*data.class_names),
        trainval_loc=np.flatnonzero(data.train)[:, None] + 1,
        test_seen_loc=None,
        test_unseen_loc=np.flatnonzero(~data.train)[:, None] + 1,
    )
    code = (
        "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules)); "
        "runpy.run_module('experiments.szsc', run_name='__main__')"
    )
    flags = "--config=cub", f"--config.data.path={tmp_path}", f"--workdir={tmp_path / 'out'}"
    command = sys.executable, "-c", code, *flags, *SMALL
    modules = subprocess.check_output(command, cwd=ROOT, encoding="utf-8").splitlines()[-1].split()
    assert (tmp_path / "out/results.json").exists()
    assert "zsl_jax.data.benchmarks.xlsa17" in modules
    assert [name for name in modules if re.match(PRODUCT, name)] == []
