"""Counting the lines that are dropped, with examples if they are wanted."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from semwum.logs import UNPARSED

REASONS = {
    UNPARSED: "not in the file's format",
    "comment": "headers, blank lines and the server's own messages",
    "bad request": "no HTTP request for a path",
    "incomplete": "a table's rows with no page, or no session or visitor",
    "other event": "a table's rows that are no page views",
    "outside period": "before or after the chosen period",
    "aged out": "older than the days that the model keeps",
    "duplicate": "the same request in the same second, as where files overlap",
    "excluded address": "from an address that was left out",
    "robot": "the user agent is a known robot's",
    "probe": "a scanner's try at a secret file, such as /.env",
    "site file": "robots.txt, sitemaps and the like",
    "asset": "images, styles, scripts, media and downloads",
    "feed": "RSS, Atom and other XML",
    "API or cron": "calls that programs make",
    "login or admin": "signing in, and running the site",
    "method": "forms sent, and other requests that fetch no page",
    "error": "a status of 400 or more",
    "redirect": "sent on to another address",
    "no content": "partial, empty or unanswered",
    "background call": "fetched by a page, not chosen: frames, trackers, widgets and images",
    "prefetch": "fetched ahead by the browser, and not opened",
    "proxy": "came through a proxy or CDN that hides the visitor",
    "robot: not a browser": "the user agent is missing, or no browser's",
    "robot: read robots.txt": "the visitor asked for it",
    "robot: probing": "the visitor looked for weak spots, or met mostly errors",
    "robot: rate": "more pages in a minute or a day than anyone reads",
    "robot: polling": "the same page over and over",
    "robot: no assets": "loaded no image or style and followed no link, unlike people here",
    "robot: fleet": "one of many alike visitors who take a page and do nothing else",
    "other host": "another site's pages",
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

    def add(self, other: "Tally") -> None:
        self.dropped += other.dropped
        for name, lines in other.samples.items():
            self._sample(name, lines)

    def _sample(self, name: str, lines: list[str]) -> None:
        self.samples[name] = (self.samples.get(name, []) + lines)[: self.wanted]
