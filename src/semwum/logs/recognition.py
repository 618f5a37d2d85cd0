"""Telling a log's format from many of its lines."""

import re
from dataclasses import replace

import polars as pl

from semwum.errors import SemwumError
from semwum.logs.blocks import FIELDS_LINE, w3c_format
from semwum.logs.fields import find_fields, is_enough
from semwum.logs.formats import TEXT_FORMATS, Format, JsonFormat, TextFormat, is_comment
from semwum.logs.requests import parse_requests, split_lines, unread
from semwum.logs.settings import LogSettings
from semwum.logs.templates import translate

_SAMPLE_STRETCHES, _STRETCH_BYTES = 8, 1 << 15
_ERROR_LOG = r"\[(?:\w*:)?(?:emerg|alert|crit|error|warn|notice|info|debug)\]"
_NICKNAMES = ("common", "combined", "vhost_combined", "main")


class NotALog(SemwumError):
    """A file in no known format. In a folder it is passed over."""


def recognise(data: bytes, settings: LogSettings, likely: Format | None = None) -> Format | None:
    """The format of most of the lines at a file's start, if there is one."""
    if b"#Fields:" in data[:_STRETCH_BYTES] and (found := FIELDS_LINE.search(data)):
        w3c = w3c_format(found)
        return w3c if is_enough(list(find_fields(w3c.names).values())) else None
    lines = _sample(data)
    given = (settings.log_format or "").strip()
    candidates: list[Format | None] = [likely if isinstance(likely, TextFormat) else None]
    if lines.str.contains(r'^[^"]*\{\s*"').any():
        candidates.append(JsonFormat.of(lines))
    if given and given not in _NICKNAMES:
        candidates.append(TextFormat((translate(given),), trailing_addresses=False))
    else:
        candidates.extend(TEXT_FORMATS.values())
    for format in filter(None, candidates):
        requests = parse_requests(lines, format, settings.date_order)
        bad = unread(lines, requests).to_frame("line").filter(~is_comment(format))
        if len(requests) >= max(len(bad), 1):
            return _checked(format, requests)
    return None


def refusal(name: str, bad_line: str, settings: LogSettings) -> NotALog:
    shown = f"Its first bad line is:\n  {bad_line[:300]}\n"
    if re.search(_ERROR_LOG, bad_line[:300]):
        return NotALog(f"{name} is an error log. {shown}Give the server's access log instead.")
    if settings.log_format:
        return NotALog(
            f"{name} is not in the given log format. {shown}"
            "Check --log-format against the server's configuration, or leave it out."
        )
    return NotALog(
        f"{name} is neither an access log in a known format nor an event table. {shown}"
        "For a log, give the server's format string as --log-format. A table needs a header with "
        "`page` and one of `session` and `visitor`; --page-column and the like name others."
    )


def first_bad_line(data: bytes, settings: LogSettings) -> str:
    """The first line that the likeliest format cannot read."""
    lines = split_lines(data[: _SAMPLE_STRETCHES * _STRETCH_BYTES])
    bad = lines.filter(~lines.str.contains(r"^\s*(?:#|$)"))
    if not settings.log_format:
        read = parse_requests(bad, next(iter(TEXT_FORMATS.values())), settings.date_order)
        bad = unread(bad, read)
    return next(iter(bad.head(1)), "")


def _sample(data: bytes) -> pl.Series:
    """Lines from several places, so that a strange start does not decide."""
    if len(data) > _SAMPLE_STRETCHES * _STRETCH_BYTES:
        starts = range(0, len(data) - _STRETCH_BYTES, len(data) // _SAMPLE_STRETCHES)
        stretches = [data[start : start + _STRETCH_BYTES] for start in starts]
        data = b"".join(part[part.find(b"\n") + 1 : part.rfind(b"\n") + 1] for part in stretches)
    return split_lines(data)


def _checked(format: Format, requests: pl.DataFrame) -> Format:
    """A trailing address that hardly varies is the server's own, not a visitor's."""
    forwarded = requests.drop_nulls("forwarded")
    peers = forwarded.select(pl.coalesce("who", "client").n_unique()).item()
    if isinstance(format, TextFormat) and 4 * forwarded["forwarded"].n_unique() < peers:
        return replace(format, trailing_addresses=False)
    return format
