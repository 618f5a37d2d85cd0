"""The known log formats. To add one whose fields stand in a fixed order, add it to `TEXT_FORMATS`.

A template is a line with a `$field` for each value:

- `$time`, `$status`, `$bytes`, and any other field of `fields.py`, hold just that.
- `$request` is `GET /a HTTP/1.1`; `$target` is a path, with or without its `$query`.
- `$who` is the `address ident user` of Common Log Format, perhaps after a virtual host.
- `$peer` is `address:port`, and `$captured` is HAProxy's `{header|header}`.
- `$rest` is searched for a host, a forwarded-for list and fetch headers; `$_` is ignored.
"""

import re
from dataclasses import dataclass
from typing import Literal

import polars as pl

from semwum.logs.keyed_parsers import JsonParser, KeyValueParser
from semwum.logs.text_parsers import TemplateParser, W3cParser
from semwum.logs.wrappers import HTTP_METHOD, Wrapper, unwrap

Parser = TemplateParser | W3cParser | JsonParser | KeyValueParser


@dataclass(frozen=True)
class LogFormat:
    """How to read the lines of one file."""

    parser: Parser
    wrappers: tuple[Wrapper, ...] = ()
    trailing_addresses: bool = True  # an address in `rest` is a forwarded-for field
    dash_for_no_query: bool = False  # nginx logs `$uri$is_args$args` of `/a` as `/a-`
    agents: Literal["found", "not found", "absent"] = "found"  # in the sample that was recognised

    def fields(self, lines: pl.Series) -> pl.DataFrame:
        """The fields of the lines that fit, in order, with the `row` of each."""
        if self.wrappers:
            lines = pl.select(unwrap(pl.lit(lines), self.wrappers)).to_series()
        return self.parser.fields(lines)


def from_templates(*templates: str, messages: str | None = None) -> TemplateParser:
    """A parser that tries the templates in turn. `messages` matches the server's other output."""
    return TemplateParser(tuple(re.sub(r"\$(\w+)", r"${\1}", one) for one in templates), messages)


COMMON = '$who [$time] "$request" $status $bytes'
SERVER_MESSAGES = r"^\S*\s*\|? *\d{4}/\d\d/\d\d [\d:]{8} \[\w+\]|entrypoint"
_BALANCER = '$time $_ $peer $_ $_ $_ $_ $status $_ $_ $bytes "$request" "$agent"'
_ENVOY = '$_ $bytes $_ $_ "$forwarded" "$agent" "$_" "$host" "$_"'
_PROXY_MANAGER = (
    '$status - $method $scheme $host "$target" [Client $client] [Length $bytes] $_ '
    '"$agent" "$referrer"'
)
TEXT_FORMATS = {
    "Common or Combined": from_templates(
        COMMON + ' "$referrer" "$agent"$rest',
        COMMON + ' - "$agent"$rest',
        '"$forwarded" ' + COMMON + ' "$referrer" "$agent"$rest',
        COMMON + " $rest",
        COMMON,
        messages=SERVER_MESSAGES,
    ),
    "Apache ssl_request_log": from_templates('[$time] $client $_ $_ "$request" $bytes'),
    "Amazon load balancer": from_templates("$_ " + _BALANCER, _BALANCER),
    "Amazon S3": from_templates(
        '$_ $bucket [$time] $client $_ $_ $operation $_ "$request" $status $_ $bytes $_ $_ $_ '
        '"$referrer" "$agent"'
    ),
    "HAProxy": from_templates(
        '$peer [$time] $_ $_ $_ $status $bytes $_ $_ $_ $_ $_ $captured"$request"',
        messages=r"haproxy\[\d+\]: ",
    ),
    "Envoy or Istio": from_templates(
        '[$time] "$request" $status $_ $_ $_ "$_" ' + _ENVOY + " $_ $_ $_ $peer ",
        '[$time] "$request" $status $_ ' + _ENVOY,
        messages=r"^\[[^\]]+\]\[\d+\]\[\w+\]|^\S+\t\w+\t",
    ),
    "Nginx Proxy Manager": from_templates(
        "[$time] " + _PROXY_MANAGER, "[$time] $_ $_ " + _PROXY_MANAGER
    ),
    "Combined with an ISO time": from_templates(
        '$client $_ $_ $time "$request" $status $bytes "$referrer" "$agent"$rest'
    ),
}


def is_comment(format: LogFormat) -> pl.Expr:
    """Whether a `line` that is no request belongs in such a log: a header or a message."""
    line, inner = pl.col("line"), unwrap(pl.col("line"), format.wrappers)
    pattern = "|".join(filter(None, [r"^\s*(?:#|$)", format.parser.messages]))
    if not format.wrappers:
        return line.str.contains(pattern)
    other_output = (inner != line) & ~inner.str.contains(HTTP_METHOD + r"|^\{")
    return line.str.contains(pattern) | inner.str.contains(pattern) | other_output
