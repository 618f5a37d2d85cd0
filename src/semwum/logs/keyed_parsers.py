"""Parsers of lines whose fields are named: JSON, logfmt and LTSV."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any

import polars as pl

from semwum.logs.fields import ESCAPES, find_fields_by_example, unescaped

_Path = tuple[str | None, ...]  # of keys; None stands for a list's first item
_LEADING_TIME = (  # as Caddy's console format, a container or syslog puts it before the fields
    r'^[^"{=]*?(\d{4}[/-]\d\d[/-]\d\d[ T][\d:.]+(?:Z|[+-]\d\d:?\d\d)?|\b1\.?\d{9}[\d.]*(?:e\+09)?)'
)
_LOGFMT, _LTSV = r'(?:^| )({})=("[^"]*"|[^ ]*)', r"(?:^|\t)({}):([^\t]*)"


@dataclass(frozen=True)
class JsonParser:
    """JSON lines. `keys` are all those of a sample, and `paths` lead to the useful ones."""

    keys: tuple[str, ...]
    paths: tuple[tuple[str, _Path], ...]  # by field
    messages = r'"(?:level|msg|message)"\s*:.*\}\s*$'

    @classmethod
    def of(cls, sample: pl.Series) -> "JsonParser":
        examples: dict[_Path, list[str]] = defaultdict(list)
        for line in _objects(sample).drop_nulls():
            with suppress(ValueError, RecursionError):
                for path, value in _leaves(json.loads(line)):
                    examples[path] += [] if value is None else [str(value)]
        keys, paths = [".".join(filter(None, path)) for path in examples], list(examples)
        found = find_fields_by_example(keys, list(examples.values()))
        return cls(tuple(keys), tuple((field, paths[at]) for at, field in found.items()))

    @property
    def found(self) -> list[str]:
        return [field for field, _ in self.paths]

    def fields(self, lines: pl.Series) -> pl.DataFrame:
        """The fields of the lines that hold a request, in order, with the `row` of each."""
        objects = _objects(lines)
        try:
            decoded = objects.str.json_decode(_dtype([path for _, path in self.paths]))
            fields = {field: reduce(_step, path, decoded) for field, path in self.paths}
        except pl.exceptions.PolarsError:  # one bad line fails them all, so go the slow way
            fields = {
                field: objects.str.json_path_match(_query(path)) for field, path in self.paths
            }
        return _requests(fields, lines)


@dataclass(frozen=True)
class KeyValueParser:
    """Pairs such as `path="/a" status=200` (logfmt), or `uri:/a` between tabs (LTSV)."""

    keys: tuple[str, ...]
    names: tuple[tuple[str, str], ...]  # the key of each field
    pair: str  # a pattern with a place for the key, whose second group is the value
    messages = r"^\S+ \w+\[\w+\.\d+\]: "  # from a Heroku dyno, not from its router

    @classmethod
    def of(cls, sample: pl.Series) -> "KeyValueParser":
        pair = _LTSV if sample.str.contains(r"\t[\w.-]+:").any() else _LOGFMT
        examples: dict[str, list[str]] = defaultdict(list)
        for line in sample:
            for key, value in re.findall(pair.format(r"[\w.-]+"), line):
                examples[key].append(value.strip('"'))
        keys = tuple(examples)
        found = find_fields_by_example(keys, list(examples.values()))
        return cls(keys, tuple((field, keys[at]) for at, field in found.items()), pair)

    @property
    def found(self) -> list[str]:
        return [field for field, _ in self.names]

    def fields(self, lines: pl.Series) -> pl.DataFrame:
        """The fields of the lines that hold a request, in order, with the `row` of each."""
        lines = unescaped(lines)
        fields = {
            field: lines.str.extract(self.pair.format(re.escape(key)), 2).str.strip_chars('"[]')
            for field, key in self.names
        }
        return _requests(fields, lines)


def _requests(fields: dict[str, pl.Series], lines: pl.Series) -> pl.DataFrame:
    """The rows that have a URL. Where no key holds the time, it is the one before the fields."""
    if "time" not in fields and "date" not in fields:
        fields["time"] = lines.str.extract(_LEADING_TIME)
    if "status" in fields:  # pandas writes a column of whole numbers with gaps as floats
        fields["status"] = fields["status"].str.strip_suffix(".0")
    if "method" in fields:
        fields["method"] = fields["method"].str.strip_chars().str.to_uppercase()
    has_url = pl.any_horizontal(pl.col("^(request|target)$").is_not_null())
    return pl.DataFrame(fields).with_row_index("row").filter(has_url)


def _objects(lines: pl.Series) -> pl.Series:
    """Each line's JSON object, without any text before it."""
    if not lines.str.starts_with("{").all():
        lines = "{" + lines.str.splitn("{", 2).struct[1]
    return lines.str.replace_many(ESCAPES)


def _leaves(value: Any, path: _Path = ()) -> Iterator[tuple[_Path, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, (*path, key))
    elif not isinstance(value, list):
        yield path, value
    elif value:
        yield from _leaves(value[0], (*path, None))


def _dtype(paths: list[_Path]) -> Any:
    if not all(paths):
        return pl.String
    inner = {key: _dtype([path[1:] for path in paths if path[0] == key]) for key, *_ in paths}
    return (
        pl.List(inner[None]) if None in inner else pl.Struct({str(k): v for k, v in inner.items()})
    )


def _step(values: pl.Series, key: str | None) -> pl.Series:
    return values.list.first() if key is None else values.struct.field(key)


def _query(path: _Path) -> str:
    return "$" + "".join("[0]" if key is None else f"[{json.dumps(key)}]" for key in path)
