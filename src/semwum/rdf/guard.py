"""Refusing queries that would change the data, reach outside it, or exhaust the parser.

SPARQL needs no space around a keyword, and `<` may open an IRI or compare, so no scan of the text
can tell where SERVICE is a keyword. The engine's own parser decides instead: with the word
misspelt everywhere, a query still parses only if none of those places was the keyword.
"""

import re

from pyoxigraph import Store

from semwum.core.errors import SemwumError
from semwum.rdf.syntax import nesting

MAX_LENGTH = 100_000
MAX_NESTING = 50

# Strings, IRIs and comments. This serves messages and conveniences; safety does not rest on it.
NOT_CODE = (
    r'"""(?:[^"\\]|\\.|"(?!""))*+"""|' + r"'''(?:[^'\\]|\\.|'(?!''))*+'''|"
    r'"(?:[^"\\\n]|\\.)*+"|' + r"'(?:[^'\\\n]|\\.)*+'|<[^\s<>\"{}]*+>|\\.|#.*"
)
_SERVICE_OR_FROM = re.compile("(ser)v(ice)|(fr)o(m)", re.IGNORECASE)
_ESCAPE = re.compile(r"\\\\|\\(?:u|U0000)00([4-7][0-9A-Fa-f])")
_UPDATE = re.compile(
    r"(?:\s|PREFIX\s*[\w.-]*:|BASE)*+(INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|ADD|MOVE|COPY|WITH)",
    re.IGNORECASE,
)
_NEVER_PARSES = "\n\\"


def checked_query(query: str, prefixes: dict[str, str]) -> str:
    """The query as it is to be run. Raises SemwumError unless it only reads the store."""
    if len(query) > MAX_LENGTH:
        raise SemwumError(f"The query is over {MAX_LENGTH:,} characters long. Shorten it.")
    query = _ESCAPE.sub(_unescaped_letter, query)
    code = re.sub(NOT_CODE, " ", query)
    if update := _UPDATE.match(code):
        raise SemwumError(
            f"{update[1].upper()} is refused: updates are not run. "
            "Ask with SELECT, ASK, CONSTRUCT or DESCRIBE."
        )
    if nesting(re.findall(r"[(){}\[\]]", code), "({[") > MAX_NESTING:
        raise SemwumError(f"The query nests brackets over {MAX_NESTING} deep. Flatten it.")

    misspelt = _misspelt(query)
    if misspelt != query and (error := _syntax_error(misspelt, prefixes)):
        stops = {str(_syntax_error(text + _NEVER_PARSES, prefixes)) for text in (query, misspelt)}
        if len(stops) == 1:  # the words play no part, so this is an ordinary mistake
            raise error
        raise SemwumError(
            "SERVICE and FROM are refused: a query reads only the model or file that it is "
            "given. Remove that clause."
        )
    return query


def syntax_error(query: str, prefixes: dict[str, str]) -> SyntaxError | None:
    """The parser's complaint about any text. SERVICE and FROM are errors, so nothing is fetched."""
    return _syntax_error(_misspelt(_ESCAPE.sub(_unescaped_letter, query)), prefixes)


def _misspelt(query: str) -> str:
    return _SERVICE_OR_FROM.sub(lambda word: "q".join(filter(None, word.groups())), query)


def _unescaped_letter(escape: re.Match[str]) -> str:
    """An escaped ASCII letter as itself, so that no keyword hides behind escapes."""
    character = chr(int(escape[1], 16)) if escape[1] else ""
    return character if character.isalpha() else escape[0]


def _syntax_error(query: str, prefixes: dict[str, str]) -> SyntaxError | None:
    try:
        Store().query(query, prefixes=prefixes)
    except SyntaxError as error:
        return error
    return None
