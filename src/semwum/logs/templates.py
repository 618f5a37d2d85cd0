"""The parser of all text formats. A template such as `$client [$time] "$request"` is its data."""

import re
from collections import defaultdict
from itertools import groupby
from operator import itemgetter

import polars as pl

from semwum.errors import SemwumError
from semwum.logs.fields import find_fields, is_enough

_FIELD = re.compile(r"\$\{(\w+)\}")
_DIRECTIVE = re.compile(r"%[<>]?!?[\d,]*(?:\{([^{}]*)\})?[<>]?(\^[a-z]{2}|[a-zA-Z%])")
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))")
_APACHE = {"a": "client_ip", "h": "remote_addr", "r": "request", "m": "method", "U": "uri"}
_APACHE |= {"q": "query", "s": "status", "b": "size", "B": "size", "O": "bytes"}
_APACHE |= {"v": "server_name", "V": "host"}


def dissect(lines: pl.Series, template: str) -> pl.DataFrame:
    """The fields of each line, and whether it `fits`. Nothing is matched, only split: that is fast.

    A field `${_}` is left out, and one that is named twice is joined with a space.
    """
    patterns = template.split('"')
    pieces = lines.str.splitn('"', len(patterns)).struct.unnest().get_columns()
    fields: dict[str, list[pl.Series]] = defaultdict(list)
    fits = [pl.lit(pieces[-1]).is_not_null()]
    for at, (piece, pattern) in enumerate(zip(pieces, patterns, strict=True), 1):
        lead, *rest = _FIELD.split(pattern)
        if lead:
            fits.append(pl.lit(piece).str.starts_with(lead))
            piece = piece.str.slice(len(lead))
        if at < len(patterns):  # only the last piece may go on past its pattern
            if not rest:
                fits.append(pl.lit(piece) == "")
            elif trail := rest[-1]:
                fits.append(pl.lit(piece).str.ends_with(trail))
                piece, rest[-1] = piece.str.head(-len(trail)), ""
        for end, run in groupby(zip(rest[::2], rest[1::2], strict=True), key=itemgetter(1)):
            names, values = [name for name, _ in run], [piece]
            if end:
                *values, piece = piece.str.splitn(end, len(names) + 1).struct.unnest()
            for name, value in zip(names, values, strict=False):
                fields[name].append(value)
        fits.append(pl.lit(piece).is_not_null())
    fields.pop("_", None)
    joined = {
        name: parts[0] if len(parts) == 1 else pl.concat_str(parts, separator=" ")
        for name, parts in fields.items()
    }
    return pl.select(pl.all_horizontal(fits).alias("fits")).with_columns(**joined)


def translate(log_format: str) -> str:
    """The template of an Apache `LogFormat` or nginx `log_format`, bare or with its directive."""
    text = _unwrapped(log_format)
    is_nginx = len(_VARIABLE.findall(text)) > len(_DIRECTIVE.findall(text))
    text = _VARIABLE.sub(r"${\1\2}", text) if is_nginx else _DIRECTIVE.sub(_from_apache, text)
    parts = _FIELD.split(text.replace("${time_local}", "${time} ${time}"))
    names = parts[1::2]
    found = find_fields(names)
    if "time" in names:  # in as many words as it has
        found = {at: field for at, field in found.items() if field != "time"}
        found |= {at: "time" for at, name in enumerate(names) if name == "time"}
    fields = [found.get(at, "_") for at in range(len(names))]
    if not is_enough(fields):
        raise SemwumError(
            f"The log format {log_format[:200]!r} must hold the client's address, the time and the "
            "request. Paste it from the server's configuration, in single quotes."
        )
    parts[1::2] = [f"${{{field}}}" for field in fields]
    template = "".join(parts).replace("${host}${target}", "${url}")
    template = template.replace("${request} ", "${request} " * 3)  # unquoted, it is three words
    template = re.sub(r"\$\{target\}(?:\$\{_\})?\$\{query\}", "${target}", template)
    template = re.sub(r"(?:\$\{_\})+(?=\$\{)", "", template)  # nothing marks where these end
    return re.sub(r"(?<=\})(?:\$\{\w+\})+", "", template)


def _unwrapped(log_format: str) -> str:
    text = log_format.strip()
    if found := re.match(r"log_format\s+\w+\s+(?:escape=\w+\s+)?", text):
        text = text[found.end() :]
    if text.startswith("'") or (found and text.startswith('"')):
        strings = re.findall(r"""'([^']*)'|"((?:[^"\\]|\\.)*)\"""", text)
        text = "".join(single + double for single, double in strings)
    elif found := re.fullmatch(r'(?:LogFormat\s+)?"((?:[^"\\]|\\.)*)"(?:\s+[\w-]+)?', text, re.S):
        text = found[1].replace("\\\n", "")
    return text.replace('\\"', '"').replace("\\t", "\t")


def _from_apache(directive: re.Match[str]) -> str:
    argument, letter = directive.groups()
    if letter == "%":
        return "%"
    if letter == "t" and argument is None:
        return "[${time}]"
    if letter == "t":  # a field for each word of the time, as spaces may also end it
        words = argument.replace("%c", "%a %b %d %T %Y").split()
        return "${_}" if argument.endswith("_frac") else " ".join("${time}" for _ in words)
    if letter in "io" and argument:
        header = re.sub(r"\W", "_", argument)
        return f"${{{'http' if letter == 'i' else 'sent_http'}_{header}}}"
    return f"${{{'remote' if (argument, letter) == ('c', 'a') else _APACHE.get(letter, '_')}}}"
