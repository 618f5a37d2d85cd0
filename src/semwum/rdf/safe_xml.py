"""Checking users' XML, and expanding its entities within limits, before other parsers see it."""

import re
from html import escape
from typing import NoReturn
from xml.parsers import expat

from semwum.core.errors import SemwumError

MAX_GROWTH = 10  # how many times its own size a file may become when its entities are expanded
MAX_DEPTH = 20_000  # of elements; RDF/XML spends two on each level of a nested hierarchy
_FREE_GROWTH = 1_000_000
_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*\?>")


def plain_xml(text: str, name: str) -> str:
    """The same document, line for line, with no declaration, DOCTYPE, comments or entities."""
    parser = expat.ParserCreate()
    parts: list[str] = []
    line, depth, characters_left = 1, 0, MAX_GROWTH * len(text) + _FREE_GROWTH

    def refuse(what: str) -> NoReturn:
        raise SemwumError(f"{name}, line {parser.CurrentLineNumber}: {what}")

    def refuse_expansion() -> NoReturn:
        refuse(
            f"its XML entities expand to over {MAX_GROWTH} times the file's size, which is "
            "refused. Remove the nested entities from its DOCTYPE."
        )

    def write(part: str) -> None:
        nonlocal characters_left
        parts.append(part)
        if (characters_left := characters_left - len(part)) < 0:
            refuse_expansion()

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal line, depth
        if (depth := depth + 1) > MAX_DEPTH:
            refuse(f"elements nest over {MAX_DEPTH:,} deep. Save the file flat, or as Turtle.")
        given = "".join([f' {key}="{escape(value)}"' for key, value in attributes.items()])
        given = given.replace("\n", "&#10;")
        breaks = max(parser.CurrentLineNumber - line, 0)
        line += breaks
        write("\n" * breaks + f"<{tag}{given}>")

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        write(f"</{tag}>")

    def characters(content: str) -> None:
        nonlocal line
        line += content.count("\n")
        write(escape(content, quote=False))

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = characters
    parser.ExternalEntityRefHandler = lambda context, base, address, public: refuse(
        f"the external entity {address} is not fetched. Put its text in the file."
    )
    try:
        parser.Parse(_DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text), True)
    except expat.ExpatError as error:
        if "amplification" in str(error):
            refuse_expansion()
        raise SemwumError(
            f"{name}, line {error.lineno}: not well-formed XML ({expat.ErrorString(error.code)}). "
            "Correct that line."
        ) from error
    return "".join(parts)
