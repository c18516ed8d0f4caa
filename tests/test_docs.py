"""The manual's examples run, its links lead somewhere, and its list of the API is complete."""

import collections
import importlib
import inspect
import pkgutil
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import zsl_jax
from tests.data.test_photos import tiny_model
from tests.model.models import closed_model, fit_closed
from tests.synthetic import make_dataset
from zsl_jax import cli
from zsl_jax.core.method import REGISTRY

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def lay_out_photos():
    """The files that the examples name, with a tiny model standing in for the backbone."""
    tiny_model(Path("facebook/dinov2-small"), 0)
    zsl_jax.data.example_photos("birds", inbox="inbox")
    shutil.copytree("birds", "letters")
    rows = (f"{n}.png,a acute,{'doubt' if n < 3 else 'random'}\n" for n in range(1, 20))
    Path("labels.csv").write_text("id,class,chosen\n" + "".join(rows))


def run_commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("zsl-jax ")]
    assert len(commands) > 4
    assert [cli.run(command) for command in commands] == [0] * len(commands)


@pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.stem
)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks(page, "python"))
    if '"inbox"' in code:
        lay_out_photos()
    if page.stem == "own-data":
        run_commands(page)
    before = {*zsl_jax.method_names(), *REGISTRY}
    try:
        exec(compile(code, page.name, "exec"), {"__name__": "example"})
        if page.stem == "tutorial-sensors":
            run_commands(page)
        for added in REGISTRY.keys() - before:
            fit_closed(make_dataset(), added).save("added.zsl")
            assert zsl_jax.Model.load("added.zsl").method.name == added
    finally:
        for added in REGISTRY.keys() - before:
            del REGISTRY[added]


@each_page
def test_links_lead_to_files(page):
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_the_api_page_lists_exactly_what_is_exported():
    listed = collections.defaultdict(set)
    text = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    for module, names in re.findall(
        r"^\| `((?:zsl_jax|experiments)[\w.]*)` \| (.*?) \|", text, re.MULTILINE
    ):
        listed[module] |= set(re.findall(r"`(\w+)`", names))
    assert "zsl_jax" in listed
    for name, names in listed.items():
        module = importlib.import_module(name)
        assert all(hasattr(module, each) for each in names)
        if hasattr(module, "__path__"):  # A package, whose exports are all public.
            assert names == set(module.__all__)


def test_every_package_with_exports_is_on_the_api_page():
    text = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    for found in pkgutil.walk_packages(zsl_jax.__path__, "zsl_jax."):
        if found.ispkg and hasattr(importlib.import_module(found.name), "__all__"):
            assert f"| `{found.name}` |" in text


def library_classes():
    paths = [found.name for found in pkgutil.walk_packages(zsl_jax.__path__, "zsl_jax.")]
    modules = [importlib.import_module(path) for path in paths if not path.endswith("__main__")]
    return {
        name: value
        for module in modules
        for name, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__
    }


def test_the_members_on_the_api_page_exist():
    text = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"^\| `([A-Z]\w*)`.*? \| (.*) \|$", text, re.MULTILINE))
    exported = re.findall(r"`([A-Z]\w*)`", text.partition("## Members")[0])
    assert set(exported) - rows.keys() == {"InputError", "ValueError", "ZslWarning", "Params"}
    classes, data = library_classes(), make_dataset()
    instances = {"Dataset": data, "Folds": zsl_jax.Folds(data)}  # They declare no fields.
    instances["Predictions"] = closed_model().predict(np.asarray(data.features))
    for name, members in rows.items():
        known = {*dir(instances.get(name, classes[name]))}
        known.update(*map(inspect.get_annotations, classes[name].__mro__))
        assert set(re.findall(r"`(\w+)`", members)) <= known, name


def test_public_functions_document_their_arguments():
    text = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    for module, names in re.findall(r"^\| `(zsl_jax[\w.]*)` \| (.*?) \|", text, re.MULTILINE):
        for name in re.findall(r"`(\w+)`", names):
            value = inspect.unwrap(getattr(importlib.import_module(module), name))
            if inspect.isfunction(value):
                words = set(re.findall(r"\w+", value.__doc__))
                assert set(inspect.signature(value).parameters) <= words, name
