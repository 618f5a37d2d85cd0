"""Finding the place and the cause of a syntax error in a SPARQL query.

The engine says only how far it looked, and which keyword it tried last. So single edits are tried
on the query: the edit that makes it parse is the cause.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice, pairwise

from semwum.core.errors import SemwumError
from semwum.rdf.guard import NOT_CODE, syntax_error

_TOKEN = re.compile(rf"#.*|[(){{}}\[\],;]|(?:(?!#)(?:{NOT_CODE})|[^\s(){{}}\[\],;#])+")
_CLOSER = {"(": ")", "{": "}", "[": "]"}
_OPENER = {closer: opener for opener, closer in _CLOSER.items()}
_PADDING = " " * 24 + "\n"  # longer than any keyword, so the parser looks at one word at a time
_MAX_CHARACTERS_TRIED = 400_000  # over all edits
_EXCERPT_COLUMNS = 50  # on each side of the place
_NO_SPACE_AFTER = ("COALESCE", "CONCAT")  # which the engine needs, though SPARQL does not
_AGGREGATES = ("COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT")
_KEYWORDS = f"""
    SELECT CONSTRUCT DESCRIBE ASK PREFIX BASE DISTINCT REDUCED WHERE OPTIONAL UNION MINUS GRAPH
    FILTER BIND VALUES UNDEF EXISTS NOT IN AS GROUP ORDER BY HAVING LIMIT OFFSET ASC DESC
    {" ".join(_AGGREGATES)} SEPARATOR STR LANG LANGMATCHES DATATYPE BOUND IRI BNODE ABS CEIL
    FLOOR ROUND CONCAT STRLEN SUBSTR UCASE LCASE CONTAINS STRSTARTS STRENDS STRBEFORE STRAFTER
    REPLACE REGEX YEAR MONTH DAY HOURS NOW COALESCE IF ISIRI ISBLANK ISLITERAL ISNUMERIC
""".split()


class QuerySyntaxError(SemwumError):
    """A query that does not parse. `line` and `column` count from 1."""

    def __init__(self, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(message)
        self.line, self.column = line, column


@dataclass(frozen=True)
class _Token:
    text: str
    start: int
    indent: int  # of its line
    starts_line: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True)
class _Edit:
    cause: str
    offset: int
    inserted: str = ""
    removed: int = 0

    def applied_to(self, query: str) -> str:
        return query[: self.offset] + self.inserted + query[self.offset + self.removed :]


def diagnose(query: str, prefixes: dict[str, str]) -> QuerySyntaxError | None:
    """The error in a query, with its place marked under its line. None if the query parses."""
    if not (tokens := list(_tokens(query))):
        return _error(query, 0, "It is empty. Begin with SELECT, ASK, CONSTRUCT or DESCRIBE.")
    if not (failure := _failure(tokens, prefixes)):
        return None
    stop, expected = failure
    if stated := _stated_cause(tokens[stop], expected, prefixes):
        return _error(query, tokens[stop].start, stated)

    def working(edits: Iterator[_Edit]) -> Iterator[_Edit]:
        tried = islice(edits, _MAX_CHARACTERS_TRIED // len(query))
        return (edit for edit in tried if not syntax_error(edit.applied_to(query), prefixes))

    if unmatched := _unmatched(tokens):
        lone = unmatched[-1]
        best = min(
            working(_bracket_edits(query, tokens[: stop + 2], lone.text)),
            key=lambda edit: (_misindented(edit.applied_to(query)), edit.removed),
            default=_Edit(f"This {lone.text!r} has no partner.", lone.start),
        )
    else:
        best = next(working(_word_edits(tokens, stop, expected)), _unexpected(tokens, stop))
    return _error(query, best.offset, best.cause)


def _tokens(query: str) -> Iterator[_Token]:
    """Brackets, separators and the words between them, without comments."""
    indent = end = 0
    for found in _TOKEN.finditer(query):
        _, newline, margin = query[end : found.start()].rpartition("\n")
        if starts_line := bool(newline) or not end:
            indent = len(margin.expandtabs())
        end = found.end()
        if not found[0].startswith("#"):
            yield _Token(found[0], found.start(), indent, starts_line)


def _failure(tokens: list[_Token], prefixes: dict[str, str]) -> tuple[int, str] | None:
    """The token at which the parser stops, and its complaint."""
    pieces, on_line = [], []
    for at, token in enumerate(tokens):
        touches_next = at + 1 < len(tokens) and tokens[at + 1].start == token.end
        ends_line = not (touches_next and token.text.upper().endswith(_NO_SPACE_AFTER))
        pieces.append(token.text + _PADDING * ends_line)
        on_line += [at] * (token.text.count("\n") + ends_line)
    if not (error := syntax_error("".join(pieces), prefixes)):
        return None
    place = re.match(r"error at (\d+):", str(error))
    return [*on_line, len(tokens) - 1][int(place[1]) - 1 if place else -1], str(error)


def _stated_cause(token: _Token, expected: str, prefixes: dict[str, str]) -> str | None:
    """The cause, where the parser's complaint or the token alone gives it."""
    if re.search("[\"']", re.sub(NOT_CODE, "", token.text)):
        return "This text has no closing quote."
    if "Prefix not found" in expected:
        known = ", ".join(f"{prefix}:" for prefix in prefixes)
        return f"Declare the prefix of {_quoted(token)} with PREFIX, or use one of {known}"
    if "IRI parsing failed" in expected:
        return "Between < and > goes an absolute IRI, with no spaces."
    return None


def _bracket_edits(query: str, tokens: list[_Token], lone: str) -> Iterator[_Edit]:
    """The ways to give a bracket its partner, or to remove one, from the last token backwards."""
    partner = _CLOSER.get(lone) or _OPENER[lone]
    for at, token in reversed(list(enumerate(tokens))):
        if token.text == lone:
            cause = f"This {lone!r} has no partner. Remove it, or add a {partner!r}."
            yield _Edit(cause, token.start, " ", 1)
        cause = f"A {partner!r} is missing after {_quoted(token)}"
        if lone in _CLOSER and (opened := _unmatched(tokens[: at + 1])):
            line, column = _place(query, opened[-1].start)
            cause += f", to close the {lone!r} at line {line}, column {column}"
        yield _Edit(f"{cause}.", token.end, partner)
        for keyword in _KEYWORDS if partner == "(" else ():  # its argument may have joined it
            if token.text.upper().startswith(keyword) and len(token.text) > len(keyword):
                yield _Edit(f"A '(' is missing after {keyword!r}.", token.start + len(keyword), "(")


def _word_edits(tokens: list[_Token], stop: int, expected: str) -> Iterator[_Edit]:
    """The usual mistakes at the parser's stop or before it, likeliest first."""

    def replaced(token: _Token, by: str, cause: str) -> _Edit:
        return _Edit(cause, token.start, by, len(token.text))

    here = tokens[stop]
    if misspelling := _misspelling(here):
        yield misspelling
    for before, token in reversed(list(pairwise(tokens[: stop + 1]))):
        if not re.fullmatch(r"[?$]\w+", name := token.text):
            continue
        if "unbound" in expected:
            yield replaced(token, "", f"{name} is neither in GROUP BY nor in an aggregate.")
        if "Duplicated" in expected:
            yield replaced(token, f"{name}__", f"{name} is selected twice.")
        if before.text.upper() == "AS":
            yield replaced(token, f"{name}__", f"{name} already has a value. Choose another name.")
    if here.text.upper().endswith(_NO_SPACE_AFTER) and stop + 1 < len(tokens):
        space = tokens[stop + 1].start - here.end
        yield _Edit(f"Leave out the space after {_quoted(here)}.", here.end, "", space)
    for last in tokens[stop - 1 : stop]:
        for word in (".", ";", ",", "BY", "AS"):
            yield _Edit(f"{word!r} is missing after {_quoted(last)}.", last.end, f" {word} ")
    if here.text.isalpha() and here.text.upper() not in _KEYWORDS:
        yield replaced(here, "?_", f"Put {_quoted(here)} in quotes, or after ? as a variable.")
    yield replaced(here, " ", f"{_quoted(here)} does not belong here, or lacks what must follow.")


def _misspelling(token: _Token) -> _Edit | None:
    word = token.text.upper()
    close = word.isidentifier() and get_close_matches(word, _KEYWORDS, 1, 0.7)
    if not close or word in _KEYWORDS:
        return None
    cause = f"{_quoted(token)} is not known. Did you mean {close[0]}?"
    return _Edit(cause, token.start, close[0], len(token.text))


def _unexpected(tokens: list[_Token], stop: int) -> _Edit:
    """What can be said of the parser's stop when no one edit mends the query."""
    here = tokens[stop]
    if not stop:
        cause = "A query begins with PREFIX, SELECT, ASK, CONSTRUCT or DESCRIBE."
    elif here.text.upper() in _AGGREGATES:
        cause = f"Select an aggregate under a name, as in ({here.text}(?x) AS ?n)."
    else:
        cause = f"{_quoted(here)} cannot follow {_quoted(tokens[stop - 1])} here."
    return _misspelling(here) or _Edit(cause, here.start)


def _unmatched(tokens: list[_Token]) -> list[_Token]:
    """The brackets with no partner of their kind, in order."""
    left: dict[str, list[_Token]] = {bracket: [] for bracket in (*_CLOSER, *_OPENER)}
    for token in tokens:
        if token.text in _OPENER and left[_OPENER[token.text]]:
            left[_OPENER[token.text]].pop()
        elif token.text in left:
            left[token.text].append(token)
    return sorted((token for kind in left.values() for token in kind), key=lambda t: t.start)


def _misindented(query: str) -> int:
    """How many lines are not indented as the brackets around them suggest."""
    opened: list[_Token] = []
    count = 0
    for token in _tokens(query):
        if token.text in _OPENER and opened:
            count += opened.pop().indent != token.indent and token.starts_line
        elif opened:
            count += token.indent <= opened[-1].indent and token.starts_line
        if token.text in _CLOSER:
            opened.append(token)
    return count


def _quoted(token: _Token) -> str:
    return repr(token.text if len(token.text) <= 40 else f"{token.text[:40]}…")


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
