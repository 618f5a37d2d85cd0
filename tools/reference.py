"""Write docs/reference.md from the docstrings: `python tools/reference.py`.

It covers what `semwum` exports, what the manual's examples import, and their documented methods.
"""

import inspect
import re
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path

import semwum

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs" / "reference.md"
_IMPORT = re.compile(r"^from (semwum(?:\.\w+)+) import (.+)$", re.MULTILINE)
_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)


def public_names():
    """Each public object by its dotted name, with a class's documented methods after it."""
    modules = {"semwum": set(semwum.__all__)}
    for page in sorted({*ROOT.glob("docs/*.md")} - {REFERENCE}):
        for module, names in _IMPORT.findall(page.read_text()):
            modules.setdefault(module, set()).update(names.split(", "))
    found = {}
    for module in sorted(modules):
        for name in sorted(modules[module]):
            if (value := getattr(import_module(module), name)) not in found.values():
                found[f"{module}.{name}"] = value
                found |= {f"{module}.{name}.{key}": one for key, one in _methods(value)}
    return found


def _methods(value):
    members = inspect.getmembers(value, inspect.isroutine) if inspect.isclass(value) else []
    return [(k, one) for k, one in members if k[0] != "_" and "Examples" in sections(one)]


def sections(value):
    """The parts of a NumPy-style docstring by heading. The summary is under an empty one."""
    summary, *rest = _HEADING.split(inspect.getdoc(value) or "")
    return {"": summary} | _options(value) | dict(zip(rest[::2], rest[1::2], strict=True))


def _options(value):
    """A section of parameters, for a class whose fields hold their own help."""
    options = (
        [one for one in fields(value) if "help" in one.metadata] if is_dataclass(value) else []
    )
    entries = [f"{one.name} = {one.default!r}\n    {one.metadata['help']}\n" for one in options]
    return {"Parameters": "".join(entries)} if entries else {}


def _signature(value):
    if not inspect.isroutine(value):
        return ""
    signature = inspect.signature(value)
    parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    shown = [parameter for parameter in parameters if parameter.name != "self"]
    return str(signature.replace(parameters=shown, return_annotation=signature.empty))


def _items(text):
    """A section's entries, each a line and an indented description, as a list."""
    for name, description in re.findall(r"^(\S.*)\n?((?: +.*\n?)*)", text, re.MULTILINE):
        yield f"- `{name}`" + (f": {' '.join(description.split())}" if description else "")


def _entry(name, value):
    is_method = inspect.isroutine(value) and "." in value.__qualname__
    yield f"{'###' if is_method else '##'} `{name}`"
    if signature := _signature(value):
        yield f"`{name.rpartition('.')[2]}{signature}`"
    for heading, text in sections(value).items():
        if not heading:
            yield text.strip()
        elif heading == "Examples":
            yield f"```pycon\n{text.strip()}\n```"
        else:
            yield f"**{heading}**\n\n" + "\n".join(_items(text))


def reference():
    head = (
        "# Python reference\n\nMade from the docstrings by `python tools/reference.py`. "
        "The examples run beside the\n[example site](../examples/README.md) and its `site.semwum`."
    )
    entries = (part for name, value in public_names().items() for part in _entry(name, value))
    return "\n\n".join([head, *entries]) + "\n"


if __name__ == "__main__":
    REFERENCE.write_text(reference())
