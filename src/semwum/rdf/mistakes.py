"""Finding the place and the cause of a syntax error in a SPARQL query.

The engine says little more than how far it looked. So a cause is given only where the engine
states it, or where a usual edit at that place makes the query parse.
"""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from semwum.core.errors import SemwumError
from semwum.rdf.guard import NOT_CODE, syntax_error

_TOKEN = re.compile(rf"#.*|[(){{}}\[\],;]|(?:(?!#)(?:{NOT_CODE})|[^\s(){{}}\[\],;#])+")
_CLOSER = {"(": ")", "{": "}", "[": "]"}
_PADDING = " " * 24 + "\n"  # longer than any keyword, so the parser looks at one word at a time
_EXCERPT_COLUMNS = 50  # on each side of the place
_NO_SPACE_AFTER = ("COALESCE", "CONCAT")  # which the engine needs, though SPARQL does not
_KEYWORDS = """
    SELECT CONSTRUCT DESCRIBE ASK PREFIX BASE DISTINCT REDUCED WHERE OPTIONAL UNION MINUS GRAPH
    FILTER BIND VALUES UNDEF EXISTS NOT IN AS GROUP ORDER BY HAVING LIMIT OFFSET ASC DESC COUNT SUM
    MIN MAX AVG SAMPLE GROUP_CONCAT SEPARATOR STR LANG LANGMATCHES DATATYPE BOUND IRI BNODE ABS
    CEIL FLOOR ROUND CONCAT STRLEN SUBSTR UCASE LCASE CONTAINS STRSTARTS STRENDS STRBEFORE STRAFTER
    REPLACE REGEX YEAR MONTH DAY HOURS NOW COALESCE IF ISIRI ISBLANK ISLITERAL ISNUMERIC
"""
_STATED = {  # by words of the engine's complaint
    "IRI parsing failed": "Between < and > goes an absolute IRI, with no spaces.",
    "that is unbound": "This SELECT has a variable in neither GROUP BY nor an aggregate.",
    "not authorized with GROUP BY": "With GROUP BY or an aggregate, name variables in place of *.",
    "Duplicated variable": "This SELECT names a variable twice.",
    "overrides an existing": "This SELECT has, after AS, a variable that already has a value.",
}

Token = re.Match[str]


class QuerySyntaxError(SemwumError):
    """A query that does not parse. `line` and `column` count from 1."""

    def __init__(self, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(message)
        self.line, self.column = line, column


def diagnose(query: str, prefixes: dict[str, str]) -> QuerySyntaxError | None:
    """The error in a query, with its place marked under its line. None if the query parses."""
    if not (tokens := [token for token in _TOKEN.finditer(query) if token[0][0] != "#"]):
        return _error(query, 0, "It is empty. Begin with SELECT, ASK, CONSTRUCT or DESCRIBE.")
    if not (failure := _failure(tokens, prefixes)):
        return None
    stop, complaint = failure
    for start, end, text, cause in _usual_edits(query, tokens, stop):
        if not syntax_error(query[:start] + text + query[end:], prefixes):
            return _error(query, start, cause)
    return _error(query, tokens[stop].start(), _stated_cause(tokens[stop], complaint, prefixes))


def _failure(tokens: list[Token], prefixes: dict[str, str]) -> tuple[int, str] | None:
    """The token at which the parser stops, and its complaint."""
    pieces, on_line = [], []
    for at, token in enumerate(tokens):
        touches_next = at + 1 < len(tokens) and tokens[at + 1].start() == token.end()
        ends_line = not (touches_next and token[0].upper().endswith(_NO_SPACE_AFTER))
        pieces.append(token[0] + _PADDING * ends_line)
        on_line += [at] * (token[0].count("\n") + ends_line)
    if not (error := syntax_error("".join(pieces), prefixes)):
        return None
    place = re.match(r"error at (\d+):", str(error))
    return [*on_line, len(tokens) - 1][int(place[1]) - 1 if place else -1], str(error)


def _usual_edits(query: str, tokens: list[Token], stop: int) -> Iterator[tuple[int, int, str, str]]:
    """Edits at the parser's stop: the span to replace, its new text, and the cause in words."""
    here = tokens[stop]
    for keyword in get_close_matches(here[0].upper(), _KEYWORDS.split(), 1, 0.7):
        yield *here.span(), keyword, f"{_quoted(here)} is not known. Did you mean {keyword}?"
    for at in range(
        max(stop - 1, 0), stop + 1
    ):  # a query that ends too soon stops at its last token
        last, end = _quoted(tokens[at]), tokens[at].end()
        for opener in _open_brackets(tokens[: at + 1])[-1:]:
            closer, (line, column) = _CLOSER[opener[0]], _place(query, opener.start())
            purpose = f"to close the {opener[0]!r} at line {line}, column {column}"
            yield end, end, closer, f"A {closer!r} is missing after {last}, {purpose}."
        for word in ("{", ".", ";", ",", "BY", "AS") if at < stop else ():
            yield end, end, f" {word} ", f"{word!r} is missing after {last}."


def _open_brackets(tokens: list[Token]) -> list[Token]:
    opened = []
    for token in tokens:
        if token[0] in _CLOSER:
            opened.append(token)
        elif opened and token[0] == _CLOSER[opened[-1][0]]:
            opened.pop()
    return opened


def _stated_cause(token: Token, complaint: str, prefixes: dict[str, str]) -> str:
    """What the parser's complaint, or the token at which it stops, says of the cause."""
    if re.search("[\"']", re.sub(NOT_CODE, "", token[0])):
        return "This text has no closing quote."
    if "Prefix not found" in complaint:
        known = ", ".join(f"{prefix}:" for prefix in prefixes)
        return f"Declare the prefix of {_quoted(token)} with PREFIX, or use one of {known}"
    if token[0].upper() in _NO_SPACE_AFTER and token.string[token.end() :][:1].isspace():
        return f"{_quoted(token)} needs its '(' next, with no space."
    causes = (cause for words, cause in _STATED.items() if words in complaint)
    return next(causes, f"The parser stops at {_quoted(token)}. The mistake is here or before.")


def _quoted(token: Token) -> str:
    return repr(token[0] if len(token[0]) <= 40 else f"{token[0][:40]}…")


def _place(query: str, offset: int) -> tuple[int, int]:
    return query.count("\n", 0, offset) + 1, offset - query.rfind("\n", 0, offset)


def _error(query: str, offset: int, cause: str) -> QuerySyntaxError:
    line, column = _place(query, offset)
    text, first = query.split("\n")[line - 1].replace("\t", " "), max(column - _EXCERPT_COLUMNS, 0)
    excerpt = text[first : column + _EXCERPT_COLUMNS].rstrip()
    return QuerySyntaxError(
        f"The query is not valid SPARQL: line {line}, column {column}. {cause}\n"
        f"  {excerpt}\n  {'^':>{column - first}}",
        line,
        column,
    )
