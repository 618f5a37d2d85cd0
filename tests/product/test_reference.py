"""The public names are documented, their examples run, and the reference is made from them."""

import doctest
import inspect
import runpy
import shutil
from importlib import import_module
from pathlib import Path

import pytest

import semwum

pytestmark = pytest.mark.usefixtures("training_once")

ROOT = Path(__file__).parents[2]
TOOL = runpy.run_path(ROOT / "tools" / "reference.py")
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "src").rglob("*.py"))
    if ">>> " in path.read_text()
]


def test_every_public_name_tells_what_goes_in_and_what_comes_out():
    lacking = {}
    for name, value in TOOL["public_names"]().items():
        wanted = {"Examples"}
        if inspect.isroutine(value):
            signature = inspect.signature(value)
            wanted |= {"Parameters"} if set(signature.parameters) - {"self"} else set()
            wanted |= set() if signature.return_annotation in (None, "None") else {"Returns"}
            takes_any = any(p.kind == p.VAR_KEYWORD for p in signature.parameters.values())
            assert not takes_any or name == "semwum.evaluate.variants"  # whose keywords are a grid
        if missing := wanted - set(TOOL["sections"](value)):
            lacking[name] = missing
    assert lacking == {}


def test_the_reference_is_current():
    assert TOOL["REFERENCE"].read_text() == TOOL["reference"](), "run python tools/reference.py"


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_of_docstrings_run(module, example_site, example_model, tmp_path, monkeypatch):
    shutil.copytree(example_site, tmp_path, dirs_exist_ok=True)
    example_model.save(tmp_path / "site.semwum")
    monkeypatch.chdir(tmp_path)
    result = doctest.testmod(import_module(module), optionflags=doctest.NORMALIZE_WHITESPACE)
    assert result.attempted and not result.failed


def test_the_package_shows_its_names(example_model):
    assert {"mine", "load", "Model", "__version__"} <= set(dir(semwum))
    shown = [part for name, part in vars(example_model).items() if not name.startswith("_")]
    parts = [example_model, *shown, example_model.sessions.pages]
    assert [type(part).__name__ for part in parts if len(repr(part)) > 1000] == []
    assert example_model.profiles[0].label in example_model._repr_html_()
