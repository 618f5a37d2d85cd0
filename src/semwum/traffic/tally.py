"""Counting the lines that are dropped, with examples if they are wanted."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from semwum.logs import UNPARSED
from semwum.runtime.parts import Parts

REASONS = {  # each is described in words that can stand without its name
    UNPARSED: "lines that could not be read",
    "comment": "headers, blank lines and the server's own messages",
    "bad request": "garbled requests",
    "incomplete": "rows with no page, or no session or visitor",
    "other event": "events other than page views, such as orders",
    "outside period": "lines from before or after the chosen period",
    "aged out": "lines older than the days that the model keeps",
    "duplicate": "repeats of a request in the same second",
    "excluded address": "requests from addresses that were left out",
    "robot": "robots that say what they are, such as search engines",
    "probe": "scanners' tries at secret files, such as /.env",
    "site file": "robots.txt, sitemaps and the like",
    "asset": "images, styles, scripts, media and downloads",
    "widget": "the recommendation widget's requests for links, and its records of views and clicks",
    "feed": "news feeds and other XML",
    "API or cron": "calls that programs make",
    "login or admin": "signing in, and running the site",
    "method": "forms sent, and other requests that fetch no page",
    "error": "errors, such as a missing page",
    "redirect": "redirects to another address",
    "no content": "partial, empty or unanswered requests",
    "background call": "what pages load by themselves, such as frames and trackers",
    "prefetch": "pages that a browser fetched ahead, and nobody opened",
    "proxy": "requests through a proxy that hides the visitor",
    "robot: not a browser": "programs that are not browsers",
    "robot: read robots.txt": "visitors that read robots.txt, as only robots do",
    "robot: probing": "visitors that look for weak spots, or meet mostly errors",
    "robot: rate": "visitors that take more pages than anyone can read",
    "robot: polling": "visitors that take the same page over and over",
    "robot: no assets": "visitors that load no image or style, unlike people here",
    "robot: browsing": "visitors that arrive and move as robots do, such as to the home page alone",
    "robot: agent": "visitors whose browsers are out of date, or keep changing",
    "robot: fleet": "visitors whose network, browser or way in is mostly robots'",
    "other host": "other sites' pages",
    "excluded page": "pages that were left out",
}
REASON = pl.Enum(list(REASONS))
_LONGEST_SAMPLE = 500


@dataclass
class Tally:
    wanted: int = 0  # examples for each reason
    dropped: Counter[str] = field(default_factory=Counter)
    samples: dict[str, list[str]] = field(default_factory=dict)

    def keep(self, rows: pl.DataFrame, reason: pl.Expr) -> pl.DataFrame:
        """The rows that have no reason to be dropped. The others are counted."""
        reasons = rows.select(reason).to_series()
        self.count(rows, reasons)
        return rows.filter(reasons.is_null()) if reasons.count() else rows

    def count(self, rows: pl.DataFrame, reasons: pl.Series) -> None:
        for name, count in reasons.drop_nulls().value_counts().iter_rows():
            self.dropped[name] += count
            if self.wanted:
                lines = rows["line"].filter(reasons == name).head(self.wanted)
                self._sample(name, lines.str.head(_LONGEST_SAMPLE).to_list())

    def count_parts(self, rows: Parts, reason: pl.Expr) -> None:
        wanted = self.wanted

        def counted(part: pl.DataFrame) -> Tally:
            (tally := Tally(wanted)).count(part, part["reason"])
            return tally

        for tally in rows.with_columns(reason=reason).select("^line$", "reason").results(counted):
            self.add(tally)

    def add(self, other: "Tally") -> None:
        self.dropped += other.dropped
        for name, lines in other.samples.items():
            self._sample(name, lines)

    def _sample(self, name: str, lines: list[str]) -> None:
        self.samples[name] = (self.samples.get(name, []) + lines)[: self.wanted]
