"""Imports point one way, form no circle, and name the module that defines a thing."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A room imports only those before it. The small modules at the top come before all.
CORE = (
    *("linalg", "selective", "data", "networks", "core", "words", "methods", "retrieval"),
    *("tuning", "plots"),
)
PRODUCT = "io", "search", "world", "report", "model", "sklearn", "cli"
ROOMS = CORE + PRODUCT
# Only inside a function, when a user hands the core a DataFrame, a spreadsheet or a photo's file.
READERS_ON_DEMAND = {
    ("zsl_jax.data.dataset", "zsl_jax.io.tables.classes"),
    ("zsl_jax.data.benchmarks.release", "zsl_jax.io.tables.layout"),
    ("zsl_jax.plots.figures", "zsl_jax.io.photos.images"),
}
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
    upward = {(a, b) for a in INNER for b, _ in imports(a) if level(b) > level(a)}
    assert upward == READERS_ON_DEMAND


def test_importing_the_whole_core_loads_nothing_of_the_product():
    core = [module for module in INNER if level(module) < len(CORE)]
    code = f"import sys, {', '.join(core)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert [name for name in loaded if name in FILES and name not in {*core, "zsl_jax"}] == []


def test_there_is_no_circle():
    graph = {module: {source for source, _ in imports(module)} for module in FILES}
    for module, reader in READERS_ON_DEMAND:
        graph[module].remove(reader)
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


def uses_raw_jit(node):
    if isinstance(node, ast.ImportFrom):
        return node.module == "jax" and any(each.name == "jit" for each in node.names)
    return isinstance(node, ast.Attribute) and ast.unparse(node) == "jax.jit"


@pytest.mark.parametrize("package", ["zsl_jax", "experiments"])
def test_all_code_is_compiled_through_one_module(package):
    """A raw `jax.jit` would miss the GPU's options and the full precision."""
    raw = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for path in ROOT.glob(f"{package}/**/*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if path != FILES["zsl_jax.compiling"] and uses_raw_jit(node)
    ]
    assert raw == []
