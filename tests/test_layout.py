"""Imports point one way, form no circle, and name the module that defines a thing."""

import ast
import graphlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A room imports only those before it. The small modules at the top come before all.
ROOMS = (
    *("linalg", "selective", "data", "report", "core", "words", "methods", "retrieval"),
    *("tuning", "world", "model", "plots", "sklearn", "cli"),
)
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.glob("zsl_jax/**/*.py")
}
TREES = {module: ast.parse(path.read_text(encoding="utf-8")) for module, path in FILES.items()}


INNER = [module for module in FILES if module != "zsl_jax"]  # The root only exports.


def imports(module):
    """Pairs of a module and a name in it, or None. Those inside functions count too."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from ((each.name, None) for each in node.names if each.name in FILES)
        elif isinstance(node, ast.ImportFrom) and (node.level or node.module in FILES):
            assert not node.level, f"{module} has a relative import"
            for each in node.names:
                inner = f"{node.module}.{each.name}"
                yield (inner, None) if inner in FILES else (node.module, each.name)


def defined(module):
    for node in TREES[module].body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
            yield from (each.id for each in names if isinstance(each.ctx, ast.Store))


def level(module):
    room = module.split(".")[1:2]
    return ROOMS.index(room[0]) if room and room[0] in ROOMS else -1


def test_every_folder_is_a_room():
    folders = {path.parent.name for path in ROOT.glob("zsl_jax/*/__init__.py")}
    assert folders <= set(ROOMS)


def test_no_import_points_upward():
    upward = [(a, b) for a in INNER for b, _ in imports(a) if level(b) > level(a)]
    assert upward == []


def test_there_is_no_circle():
    graph = {module: {source for source, _ in imports(module)} for module in FILES}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" is imported by ".join(error.args[1]))


def test_a_name_comes_from_the_module_that_defines_it():
    borrowed = [
        (module, source, name)
        for module in INNER
        for source, name in imports(module)
        if (name not in defined(source) if name else FILES[source].name == "__init__.py")
    ]
    assert borrowed == []
