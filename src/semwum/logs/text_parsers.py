"""Parsers of lines whose fields stand in a fixed order."""

import re
from dataclasses import dataclass

import polars as pl

from semwum.core.columns import for_chosen
from semwum.logs.fields import find_fields, has_required_fields, unescaped
from semwum.logs.templates import dissect

FIELDS_LINE = re.compile(rb"#Fields:([^\n]*)")


@dataclass(frozen=True)
class TemplateParser:
    """Tries its templates in turn on each line. `formats` lists the fields that they may name."""

    templates: tuple[str, ...]
    messages: str | None = None  # matches what else the server writes to the same file
    rewrites: tuple[tuple[str, str], ...] = ()  # patterns to replace in a line before it is split

    def fields(self, lines: pl.Series) -> pl.DataFrame:
        """The fields of the lines that fit, in order, with the `row` of each."""
        lines = for_chosen(lines, lines.str.contains("\\", literal=True), unescaped, lines)
        for pattern, replacement in self.rewrites:
            lines = lines.str.replace_all(pattern, replacement)
        left, parsed = lines.to_frame("line").with_row_index("row"), []
        for attempt, template in enumerate(self.templates * 2):
            if attempt == len(self.templates):  # old servers leave the quotes in a URL unescaped
                inner = pl.col("line").str.replace_all(r'([^\s"])"([^\s"]| HTTP/)', "$1%22$2")
                left = left.with_columns(inner)
            tried, too_short = _by_quotes(left, template.count('"'))
            fields = dissect(tried["line"], template).with_columns(tried["row"])
            fits = fields.select(_fits(fields.columns)).to_series()
            parsed.append(fields.drop("fits") if fits.all() else fields.drop("fits").filter(fits))
            if (left := pl.concat([tried.filter(~fits), too_short])).is_empty():
                break
        parsed = [fields for fields in parsed if len(fields)] or parsed[:1]
        fields = pl.concat(parsed, how="diagonal")
        return fields if fields["row"].is_sorted() else fields.sort("row")


@dataclass(frozen=True)
class W3cParser:
    """The W3C extended format of IIS and CloudFront, under one `#Fields` line."""

    names: tuple[str, ...]
    date: str | None = None  # from the `#Date` line, if the requests have none
    messages = None

    @classmethod
    def of(cls, fields_line: re.Match[bytes]) -> "W3cParser":
        """The parser for the lines after a match of `FIELDS_LINE`."""
        names = tuple(fields_line[1].decode(errors="replace").split())
        above = fields_line.string[max(fields_line.start() - 1000, 0) : fields_line.start()]
        dates = re.findall(rb"Date: *([\w-]+)", above)
        needed = dates and "date" not in find_fields(names).values()
        return cls(names, dates[-1].decode() if needed else None)

    def fields(self, lines: pl.Series) -> pl.DataFrame:
        """The fields of the lines that fit, in order, with the `row` of each."""
        found = find_fields(self.names)
        if not has_required_fields(found.values()):
            return pl.DataFrame(schema={"row": pl.UInt32, "time": pl.String, "target": pl.String})
        template = [f"${{{found.get(at, '_')}}}" for at in range(len(self.names))]
        separator = "\t" if lines.str.contains("^[^#].*\t").any() else " "
        lines = lines.str.strip_chars_end("\r\n ")
        if lines.str.contains(f'(?:^|{separator})"').any():
            cells = lines.str.extract_all(f'"(?:[^"]|"")*"(?:{separator}|$)|[^{separator}]+')
            unquoted = pl.element().str.strip_chars('"\t ').replace("", "-")
            lines, separator = cells.list.eval(unquoted).list.join("\t"), "\t"
        fields = TemplateParser((separator.join(template),)).fields(lines)
        return fields.with_columns(date=pl.lit(self.date)) if self.date else fields


def _by_quotes(lines: pl.DataFrame, least: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The lines that may have enough quotes, and those that lack them.

    They are counted only if the first line lacks them, since most logs fit the first template.
    """
    if str(lines["line"].first()).count('"') >= least:
        return lines, lines.clear()
    has_enough = lines["line"].str.count_matches('"', literal=True).fill_null(0) >= least
    return lines.filter(has_enough), lines.filter(~has_enough)


def _fits(fields: list[str]) -> pl.Expr:
    fits = pl.col("fits")
    if "status" in fields:
        fits &= pl.col("status").cast(pl.Int16, strict=False).is_between(-1, 999) | (
            pl.col("status") == "-"
        )
    if "bytes" in fields:  # or else all the rest of a line would pass for its size
        fits &= ~pl.col("bytes").str.contains(r" \s*\S")
    if "rest" in fields:  # an open quote means that the line is cut short
        fits &= pl.col("rest").str.count_matches('"', literal=True) % 2 == 0
    return fits.fill_null(False)
