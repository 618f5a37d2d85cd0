"""Removing what syslog, a container runtime or a log shipper puts around each line."""

from dataclasses import dataclass

import polars as pl

HTTP_METHOD = r"(?-u:\b)(?:GET|POST|HEAD|PUT|PATCH|DELETE|OPTIONS)(?-u:\b)"
_ISO_TIME = r"\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)?"
_MAX_DEPTH = 4


@dataclass(frozen=True)
class Prefix:
    """Text before the line, as a regular expression."""

    pattern: str

    def remove(self, line: pl.Expr) -> pl.Expr:
        return line.str.replace(f"^{self.pattern}", "")


@dataclass(frozen=True)
class Envelope:
    """A JSON object that holds the line under one key."""

    key: str

    def remove(self, line: pl.Expr) -> pl.Expr:
        inner = line.str.json_path_match(f'$["{self.key}"]')
        return inner.str.strip_chars_end("\r\n").fill_null(line)


Wrapper = Prefix | Envelope

# Docker, journald, Google Cloud Logging, CloudWatch, GELF, Loki, OpenTelemetry and others
ENVELOPE_KEYS = (
    *("log", "message", "MESSAGE", "textPayload", "@message"),
    *("short_message", "line", "body", "msg"),
)
_PREFIXES = {
    "syslog, RFC 5424": r"(?:\d+ )?<\d+>1 (?:\S+ ){5}(?:- |(?:\[(?:[^\]\\]|\\.)*\])+ )?",
    "Kubernetes container log": _ISO_TIME + " std(?:out|err) [FP] ",
    "syslog, up to the program's tag": r'(?:[^\s"{]+ +){0,6}?[^\s"{]*[\w\]]: ',
    "syslog with no tag": r"(?:<\d+>)?[A-Z][a-z]{2} +\d+ [\d:]{8} \S+ ",
    "docker compose logs": r"\S+ *\|(?:\x1b\[0m)? (?:\x1b\[0m)?",
    "kubectl logs --prefix": r"\[pod/\S+\] ",
    "docker logs --timestamps": _ISO_TIME + r"[ \t]",
}


def unwrap(line: pl.Expr, wrappers: tuple[Wrapper, ...]) -> pl.Expr:
    """The line inside the wrappers, given outermost first. One that it lacks is skipped."""
    for wrapper in wrappers:
        line = wrapper.remove(line)
    return line


def find_wrappers(lines: pl.Series) -> tuple[Wrapper, ...]:
    """The wrappers, outermost first, that some of a sample's requests seem to be in."""
    found: list[Wrapper] = []
    sample, line = lines.filter(lines.str.contains(HTTP_METHOD)).to_frame("line"), pl.col("line")
    while len(found) < _MAX_DEPTH:
        candidates: list[Wrapper] = []
        if sample["line"].str.contains(f"^(?:{'|'.join(_PREFIXES.values())})").any():
            candidates += map(Prefix, _PREFIXES.values())
        if sample["line"].str.starts_with("{").any():
            candidates += map(Envelope, ENVELOPE_KEYS)
        for wrapper in candidates:
            inner = sample.select(wrapper.remove(line))
            if ((inner["line"] != sample["line"]) & inner["line"].str.contains(HTTP_METHOD)).any():
                sample, found = inner, [*found, wrapper]
                break
        else:
            break
    return tuple(found)
