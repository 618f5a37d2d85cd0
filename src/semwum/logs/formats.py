"""The log formats that are known, and the fields of a block of lines in any of them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import polars as pl

from semwum.logs.fields import find_fields, is_enough
from semwum.logs.templates import dissect

_ESCAPES = {"\\\\": "%5C", "\\x": "%"}


@dataclass(frozen=True)
class TextFormat:
    """Templates to try in turn. `who` and `rest` hold whatever is before and after known fields."""

    templates: tuple[str, ...]
    messages: str | None = None  # matches what else the server writes to the same file
    trailing_addresses: bool = True  # an address in `rest` is a forwarded-for field

    def fields(self, lines: pl.Series) -> pl.DataFrame:
        """The fields of the lines that fit, in order, with the `row` of each."""
        if len(escaped := lines.str.contains("\\", literal=True).arg_true()):
            plain = lines[escaped].str.replace_many(_ESCAPES | {'\\"': "%22"})
            lines = lines.clone().scatter(escaped, plain)
        if "${forwarded} " in self.templates[0]:  # a list of addresses is one field
            lines = lines.str.replace_all(r"([0-9a-f]), ([0-9a-f]+[.:])", "$1,$2")
        left, parsed = lines.to_frame("line").with_row_index("row"), []
        for attempt, template in enumerate(self.templates * 2):
            if attempt == len(self.templates):  # old servers leave the quotes in a URL unescaped
                inner = pl.col("line").str.replace_all(r'([^\s"])"([^\s"]| HTTP/)', "$1%22$2")
                left = left.with_columns(inner)
            fields = dissect(left["line"], template).with_columns(left["row"])
            fits = fields.select(_fits(fields.columns)).to_series()
            parsed.append(fields.drop("fits") if fits.all() else fields.drop("fits").filter(fits))
            if (left := left.filter(~fits)).is_empty():
                break
        parsed = [fields for fields in parsed if len(fields)] or parsed[:1]
        return parsed[0] if len(parsed) == 1 else pl.concat(parsed, how="diagonal").sort("row")


@dataclass(frozen=True)
class W3cFormat:
    """The W3C extended format of IIS and CloudFront, under one `#Fields` line."""

    names: tuple[str, ...]
    date: str | None = None  # from the `#Date` line, if the records have none
    messages = None

    def fields(self, lines: pl.Series) -> pl.DataFrame:
        found = find_fields(self.names)
        if not is_enough(list(found.values())):
            return pl.DataFrame(schema={"row": pl.UInt32, "time": pl.String, "target": pl.String})
        template = [f"${{{found.get(at, '_')}}}" for at in range(len(self.names))]
        separator = "\t" if lines.str.contains("\t", literal=True).any() else " "
        if separator == " " and lines.str.contains(' "', literal=True).any():
            cells = lines.str.extract_all(r'"(?:[^"]|"")*"(?: |$)|[^ ]+')
            lines, separator = (
                cells.list.eval(pl.element().str.strip_chars('" ')).list.join("\t"),
                "\t",
            )
        fields = TextFormat((separator.join(template),)).fields(lines.str.strip_chars_end())
        if self.date:
            fields = fields.with_columns(date=pl.lit(self.date))
        if "x-edge-location" in self.names:  # CloudFront escapes twice
            twice = pl.col("^(target|query|referrer)$")
            fields = fields.with_columns(twice.str.replace_all("%25", "%", literal=True))
        return fields


@dataclass(frozen=True)
class JsonFormat:
    """JSON lines. Each field has a path of keys, in which None stands for a list's first item."""

    paths: tuple[tuple[str, tuple[str | None, ...]], ...]
    messages = r'"(?:level|msg|message)"\s*:.*\}\s*$'

    @classmethod
    def of(cls, lines: pl.Series) -> "JsonFormat | None":
        """The format that the keys of some lines suggest, if they tell of requests."""
        paths: dict[tuple[str | None, ...], None] = {}
        for line in _objects(lines).drop_nulls():
            try:
                paths.update(dict.fromkeys(_paths(json.loads(line))))
            except (ValueError, RecursionError):
                continue
        found = find_fields([".".join(filter(None, path)) for path in paths])
        chosen = tuple((found[at], path) for at, path in enumerate(paths) if at in found)
        fields = list(found.values())
        return cls(chosen) if is_enough(fields) and {"status", "request"} & set(fields) else None

    def fields(self, lines: pl.Series) -> pl.DataFrame:
        objects = _objects(lines)
        try:
            records = objects.str.json_decode(_dtype([path for _, path in self.paths]))
            fields = {field: reduce(_step, path, records) for field, path in self.paths}
        except pl.exceptions.PolarsError:  # one bad line fails them all, so go the slow way
            fields = {
                field: objects.str.json_path_match(_query(path)) for field, path in self.paths
            }
        frame = pl.DataFrame(fields).with_row_index("row")
        return frame.filter(
            pl.col("time").is_not_null(),
            pl.any_horizontal(pl.col("^(request|target)$").is_not_null()),
        )


Format = TextFormat | W3cFormat | JsonFormat


def _known(*templates: str, messages: str | None = None) -> TextFormat:
    return TextFormat(tuple(re.sub(r"\$(\w+)", r"${\1}", text) for text in templates), messages)


_COMMON = '$who [$time] "$request" $status $bytes'
_BALANCER = '$time $_ $peer $_ $_ $_ $_ $status $_ $_ $bytes "$request" "$agent"'
_HAPROXY = "$peer [$time] $_ $_ $_ $status $bytes $_ $_ $_ $_ $_ "
TEXT_FORMATS = {
    "Common or Combined": _known(
        _COMMON + ' "$referrer" "$agent"$rest',
        _COMMON + ' - "$agent"$rest',
        '"$forwarded" ' + _COMMON + ' "$referrer" "$agent"$rest',
        _COMMON + " $rest",
        _COMMON,
        messages=r"^\S*\s*\|? *\d{4}/\d\d/\d\d [\d:]{8} \[\w+\]|entrypoint",
    ),
    "Apache ssl_request_log": _known('[$time] $client $_ $_ "$request" $bytes'),
    "Amazon load balancer": _known("$_ " + _BALANCER, _BALANCER),
    "Amazon S3": _known(
        '$_ $bucket [$time] $client $_ $_ $operation $_ "$request" $status $_ $bytes $_ $_ $_ '
        '"$referrer" "$agent"'
    ),
    "HAProxy": _known(_HAPROXY + '$captured"$request"', messages=r"haproxy\[\d+\]: "),
}


def is_comment(format: Format) -> pl.Expr:
    """Whether a `line` that is no request is one that such a log should have."""
    return pl.col("line").str.contains("|".join(filter(None, [r"^\s*(?:#|$)", format.messages])))


def _fits(fields: list[str]) -> pl.Expr:
    fits = pl.col("fits")
    if "status" in fields:
        fits &= pl.col("status").cast(pl.Int16, strict=False).is_between(-1, 999) | (
            pl.col("status") == "-"
        )
    if "bytes" in fields:  # or else all the rest of a line would pass for its size
        fits &= ~pl.col("bytes").str.strip_chars_end().str.contains(" ", literal=True)
    if "rest" in fields:  # an open quote means that the line is cut short
        fits &= pl.col("rest").str.count_matches('"', literal=True) % 2 == 0
    return fits.fill_null(False)


def _objects(lines: pl.Series) -> pl.Series:
    """Each line's JSON object, without what a container or syslog puts before it."""
    if not lines.str.starts_with("{").all():
        lines = "{" + lines.str.splitn("{", 2).struct[1]
    return lines.str.replace_many(_ESCAPES)


def _paths(value: Any, path: tuple[str | None, ...] = ()) -> Iterator[tuple[str | None, ...]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _paths(inner, (*path, key))
    elif not isinstance(value, list):
        yield path
    elif value:
        yield from _paths(value[0], (*path, None))


def _dtype(paths: list[tuple[str | None, ...]]) -> Any:
    if not all(paths):
        return pl.String
    inner = {key: _dtype([path[1:] for path in paths if path[0] == key]) for key, *_ in paths}
    return (
        pl.List(inner[None]) if None in inner else pl.Struct({str(k): v for k, v in inner.items()})
    )


def _step(values: pl.Series, key: str | None) -> pl.Series:
    return values.list.first() if key is None else values.struct.field(key)


def _query(path: tuple[str | None, ...]) -> str:
    return "$" + "".join("[0]" if key is None else f"[{json.dumps(key)}]" for key in path)
