"""Recognising a log's format from a sample of its lines."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from semwum.core.errors import SemwumError
from semwum.logs.events import is_request_table
from semwum.logs.fields import BROWSER, find_fields, has_required_fields
from semwum.logs.formats import (
    COMMON,
    SERVER_MESSAGES,
    TEXT_FORMATS,
    LogFormat,
    Parser,
    from_templates,
    is_comment,
)
from semwum.logs.keyed_parsers import JsonParser, KeyValueParser
from semwum.logs.requests import parse_requests, split_lines, unread
from semwum.logs.settings import LogSettings
from semwum.logs.text_parsers import FIELDS_LINE, W3cParser
from semwum.logs.translation import translate
from semwum.logs.wrappers import find_wrappers, unwrap

_PLAIN_PATH = r"^/[^?]*(?:\?-)?$"  # a URL with no query, or with a dash for one
_SAMPLE_STRETCHES, _STRETCH_BYTES = 8, 1 << 15
_ERROR_LOG = r"\[(?:\w*:)?(?:emerg|alert|crit|error|warn|notice|info|debug)\]"
_NICKNAMES = ("common", "combined", "vhost_combined", "main")
_PAIRS = r'\t\w+:[^\t]*\t\w+:|^[^"]*\b\w+=(?:"[^"]*"|\S*) \w+='
_JSON_ARRAY = re.compile(rb"(?:\s*(?://|```).*)*+\s*\[\s*\{")
_KEY = re.compile(rb'"[\w@.]+":(?! ?\[)|\t\w+:|(?:^| )\w+=')  # Caddy's lists of headers vary


class UnknownFormat(SemwumError):
    """A file that is neither a log nor an event table. In a folder it is skipped."""


def recognise(data: bytes, settings: LogSettings) -> LogFormat | None:
    """The format of most lines at a file's start, if there is one.

    Of the formats that fit, the first is taken that also finds the user agents in the lines.
    """
    if b"#Fields:" in data[:_STRETCH_BYTES] and (found := FIELDS_LINE.search(data)):
        w3c = W3cParser.of(found)
        fields = find_fields(w3c.names).values()
        format = LogFormat(w3c, agents="found" if "agent" in fields else "absent")
        return format if has_required_fields(fields) else None
    if _JSON_ARRAY.match(data):
        return None
    lines, first = _sample(data), None
    for format in _candidates(lines, settings):
        requests = parse_requests(lines, format, settings.date_order)
        bad = unread(lines, requests).to_frame("line").filter(~is_comment(format))
        if len(requests) >= max(len(bad), 1):
            if not _misses_agents(lines, requests):
                return _calibrated(format, requests)
            first = first or replace(_calibrated(format, requests), agents="not found")
    return first


def layout(data: bytes) -> tuple[object, ...] | None:
    """What the first lines of files in one format have in common. None if a header tells it.

    That is the keys, or else the quotes and the spaces and brackets before the first of them.
    """
    if b"#Fields:" in data[:_STRETCH_BYTES] or _JSON_ARRAY.match(data):
        return None
    line = data.lstrip().partition(b"\n")[0]
    if keys := _KEY.findall(line):
        return *keys, line.count(b'\\"')
    return re.sub(rb"[^][ ]", b"", line.partition(b'"')[0]), line.count(b'"'), b"- HTTP/" in line


def refusal(name: str, bad_line: str, settings: LogSettings) -> UnknownFormat:
    """The error for a file that mostly cannot be parsed."""
    shown = f"Its first bad line is:\n  {bad_line[:300]}\n"
    if re.search(_ERROR_LOG, bad_line[:300]):
        return UnknownFormat(
            f"{name} is an error log. {shown}Give the server's access log instead."
        )
    if settings.log_format:
        return UnknownFormat(
            f"{name} is not in the given log format. {shown}"
            "Check `log_format=` against the server's configuration, or leave it out."
        )
    return UnknownFormat(
        f"{name} is neither an access log in a known format nor an event table. {shown}"
        "For a log, give the server's format string as `log_format=`. A table needs a header with "
        "`page` and one of `session` and `visitor`; `page_column=` and the like name others."
    )


def first_bad_line(data: bytes, settings: LogSettings) -> str:
    """The first line that the likeliest format cannot read."""
    lines = split_lines(data[: _SAMPLE_STRETCHES * _STRETCH_BYTES])
    bad = lines.filter(~lines.str.contains(r"^\s*(?:#|$)"))
    if not settings.log_format:
        combined = LogFormat(next(iter(TEXT_FORMATS.values())))
        bad = unread(bad, parse_requests(bad, combined, settings.date_order))
    return next(iter(bad.head(1)), "")


def _sample(data: bytes) -> pl.Series:
    """Lines from several places, so that a strange start does not decide."""
    if len(data) > _SAMPLE_STRETCHES * _STRETCH_BYTES:
        starts = range(0, len(data) - _STRETCH_BYTES, len(data) // _SAMPLE_STRETCHES)
        stretches = [data[start : start + _STRETCH_BYTES] for start in starts]
        data = b"".join(part[part.find(b"\n") + 1 : part.rfind(b"\n") + 1] for part in stretches)
    return split_lines(data)


def _candidates(lines: pl.Series, settings: LogSettings) -> Iterator[LogFormat]:
    """Each parser inside all wrappers, then fewer, since a line may start as a wrapper does."""
    wrappers = find_wrappers(lines)
    for depth in range(len(wrappers), -1, -1):
        inner = pl.select(unwrap(pl.lit(lines), wrappers[:depth])).to_series()
        for parser in _parsers(inner, settings):
            yield LogFormat(parser, wrappers[:depth])


def _parsers(lines: pl.Series, settings: LogSettings) -> Iterator[Parser]:
    for kind, start in ((JsonParser, r'^[^"]*\{\s*"'), (KeyValueParser, _PAIRS)):
        if len(keyed := lines.filter(lines.str.contains(start))):
            parser = kind.of(keyed)
            if is_request_table(parser.keys, [*parser.found, "time"], settings):
                yield parser
    given = (settings.log_format or "").strip()
    if given and given not in _NICKNAMES:
        yield translate(given)
    elif lines.str.contains(r'^[^{].*"').any():  # each of these has quotes, and none is JSON
        yield from TEXT_FORMATS.values()
        yield from _reordered_combined(lines)


def _reordered_combined(lines: pl.Series) -> Iterator[Parser]:
    """Common Log Format, with the agent and the referrer in whichever quotes they seem to be."""
    pieces = lines.str.splitn('"', 24).struct.unnest().get_columns()

    def place(pattern: str) -> int | None:
        counts = {at: pieces[at].str.contains(pattern).sum() for at in range(3, len(pieces) - 1, 2)}
        return max(counts, key=counts.__getitem__) if any(counts.values()) else None

    if agent := place(BROWSER):
        names = {place("^https?://") or agent: "$referrer", agent: "$agent"}
        tail = '"'.join(names.get(at, "$rest") for at in range(2, max(names) + 2))
        yield from_templates(f"{COMMON} {tail}", messages=SERVER_MESSAGES)


def _misses_agents(lines: pl.Series, requests: pl.DataFrame) -> bool:
    """Whether browsers are named in the lines, but in few of the requests' agents."""
    logged = lines[requests["row"]].str.contains(BROWSER).sum()
    return bool(2 * requests["agent"].str.contains(BROWSER).sum() < logged > len(requests) / 20)


def _calibrated(format: LogFormat, requests: pl.DataFrame) -> LogFormat:
    """The format with what only the sample's values show.

    A trailing address that hardly varies is the server's own, and a dash that ends every URL with
    no query stands for that query.
    """
    forwarded = requests.drop_nulls("forwarded")
    peers = forwarded.select(pl.coalesce("who", "client").n_unique()).item()
    paths = requests["url"].filter(requests["url"].str.contains(_PLAIN_PATH))
    return replace(
        format,
        trailing_addresses=format.trailing_addresses
        and 4 * forwarded["forwarded"].n_unique() >= peers,
        dash_for_no_query=len(paths) > 0 and paths.str.ends_with("-").all(),
        agents="found" if requests["agent"].count() else "absent",
    )
