"""Imports point one way, and starting up loads nothing that is not needed."""

import ast
import re
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions, version
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src"
FOUNDATION = ("core", "io", "runtime")  # imported by module, so that each costs only its own
LAYERS = (
    *("urls", "logs", "traffic", "sessions", "content", "rdf", "hierarchy", "similarity"),
    *("profiles", "recommend", "clicks", "model", "analysis", "evaluate", "web"),
)
IMPORT = re.compile(r"^ *(?:import |from (?=\S+ import ))(\w+)", re.MULTILINE)
DEEP_IMPORT = re.compile(r"^ *(?:from|import) (semwum\.(\w+)\.[\w.]+)", re.MULTILINE)
LOADED = """
import sys
from semwum_cli.main import run
try:
    run(sys.argv[1:])
except SystemExit as stop:
    assert not stop.code
print(*sys.modules, file=sys.stderr)
"""


def imports():
    """For each module, the package's modules that it imports: on top, on demand or for types."""
    trees = {
        ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): (
            ast.parse(path.read_text())
        )
        for path in SOURCE.glob("semwum/**/*.py")
    }
    return {
        module: {
            inner if (inner := f"{node.module}.{alias.name}") in trees else node.module
            for node in ast.walk(tree)
            if isinstance(node, ast.ImportFrom) and node.module.startswith("semwum.")
            for alias in node.names
        }
        for module, tree in trees.items()
    }


def layer(module):
    name = module.split(".")[1]
    return LAYERS.index(name) if name in LAYERS else -1


def test_no_layer_imports_a_later_one():
    graph = imports()
    del graph["semwum"]
    assert [(a, b) for a, used in graph.items() for b in used if layer(b) > layer(a)] == []


def test_packages_import_only_each_others_init():
    packages = {
        ".".join(path.parent.relative_to(SOURCE).parts)
        for path in SOURCE.glob("semwum/**/__init__.py")
    }
    reaching = [
        (str(path.relative_to(SOURCE.parent)), module)
        for path in [*SOURCE.glob("semwum/**/*.py"), *SOURCE.parent.glob("cli/**/*.py")]
        for module, package in DEEP_IMPORT.findall(path.read_text())
        if module not in packages and package not in FOUNDATION
        if not path.is_relative_to(SOURCE / "semwum" / package)
    ]
    assert reaching == []


def test_no_modules_import_each_other_in_a_cycle():
    assert len(list(TopologicalSorter(imports()).static_order())) > 50


def test_the_listed_dependencies_are_those_imported():
    root, provided_by = SOURCE.parent, packages_distributions()
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    listed = project["dependencies"] + [
        name for extra in ("dask", "embed") for name in project["optional-dependencies"][extra]
    ]
    modules = {
        module
        for folder in ("src", "cli", "examples")
        for path in (root / folder).rglob("*.py")
        for module in IMPORT.findall(path.read_text())
        if module not in sys.stdlib_module_names and not module.startswith("semwum")
    }
    imported = {provided_by.get(module, [module])[0] for module in modules}
    imported |= {"httptools", "pystemmer", "tzdata", "uvloop"}  # which other libraries load
    assert set(map(package_name, imported)) == set(map(package_name, listed))


def package_name(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", {"numpy", "polars", "scipy"}),
        (
            "recommend 1.semwum /tea/",
            {"sklearn", "rdflib", "matplotlib", "fastapi", "scipy.linalg"},
        ),
    ],
)
def test_quick_commands_import_nothing_heavy(command, unwanted):
    folder, arguments = SOURCE.parent / "tests/model/formats", [sys.executable, "-c", LOADED]
    done = subprocess.run(arguments + command.split(), cwd=folder, capture_output=True, text=True)
    assert "semwum_cli" in done.stderr.split()
    assert not unwanted & set(done.stderr.split())


def test_the_command_tells_its_version(cli):
    assert cli("--version").out == f"semwum {version('semwum')}\n"
