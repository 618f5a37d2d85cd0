"""The signals of whether a visit is a person's, each with its weight in log-odds.

A value is an expression over the columns that `visits` and `adapting` give a visit. A null one, as
where the log lacks a field, says nothing. `benchmarks/visitors.py` fits the weights to real logs.
"""

import math
from itertools import chain

import polars as pl

from semwum.traffic.requests.schema import BROWSERS
from semwum.traffic.signals import Signal
from semwum.traffic.visitors.adapting import PEOPLE_LOADING, ROBOTS_LOADING

CONCLUSIVE = -25.0  # the weight of what no person does, which outweighs all else


def _ramp(value: pl.Expr, low: float, high: float) -> pl.Expr:
    """0 up to `low`, rising evenly to 1 at `high`."""
    return ((value - low) / (high - low)).clip(0, 1)


_views, _pages, _followed = pl.col("views"), pl.col("pages"), pl.col("followed")
_source, _tagged, _home = pl.col("referrer_kind"), pl.col("tagged"), pl.col("home")
_referrers, _browsers = pl.col("shows_referrers"), pl.col("shows_browsers")
_assets, _age, _cached = pl.col("shows_assets"), pl.col("browser_age"), pl.col("revalidates")
_searched, _referred = _source == "search", _source.is_in(["social", "assistant"]) | _tagged
_direct, _linked = (_source == "none") & ~_tagged, (_source == "link") & ~_tagged
_from_outside = _linked & ~pl.col("from_own_page") & ~pl.col("from_itself")
_idle = ~pl.col("loads") & ~pl.col("recorded")
_idle_odds = ((1 - PEOPLE_LOADING * _assets) / (1 - ROBOTS_LOADING * _assets)).log()
_too_many_odds = _assets * pl.col("idle_people").log()
_no_browser, _errors = ~pl.col("client").is_in(BROWSERS), pl.col("errors") / (_views + 4)
_repeats, _returns = _views / (_pages * pl.col("arrivals")), pl.col("arrivals_per_link")

# What robots do and people do not, under the reason that is given for it.
OVERT = {
    "not a browser": [Signal("is no browser", CONCLUSIVE, _no_browser * _browsers)],
    "read robots.txt": [Signal("reads robots.txt", CONCLUSIVE, pl.col("reads_robots_txt"))],
    "probing": [
        Signal("tries a known weak spot", CONCLUSIVE, pl.col("probes")),
        Signal("meets mostly errors", CONCLUSIVE, _ramp(_errors, 1, 2)),
    ],
    "rate": [Signal("is faster than a reader", CONCLUSIVE, _ramp(pl.col("pace"), 3, 6))],
    "polling": [Signal("repeats its pages", CONCLUSIVE, _ramp(_repeats, 12, 36))],
}
# Logarithms of likelihood ratios. The weights below are fitted to predict who loads assets.
ASSETS = [
    Signal("loads assets or runs the widget", math.log(PEOPLE_LOADING / ROBOTS_LOADING), ~_idle),
    Signal("loads no assets", 1, _idle * _idle_odds),
]
IDLE_CROWD = Signal("is one of too many alike who load no assets", 1, _idle * _too_many_odds)
BROWSING = [
    Signal("comes from a search", 3.81, _searched),
    Signal("comes from a social site or a campaign", 1.82, _referred),
    Signal("comes from another site", 0.65, _from_outside),
    Signal("comes from a page of this site", -1.77, _linked & pl.col("from_own_page")),
    Signal("names the page as its own referrer", -2.73, _linked & pl.col("from_itself")),
    Signal("has a referrer with no path", -2.93, pl.col("bare_referrer") & ~_referred),
    Signal("comes to an inner page with no referrer", -1.52, (_direct & ~_home) * _referrers),
    Signal("follows a link at a reader's pace", 4.31, _followed > 0),
    Signal("views only /", -1.26, (_home & (_pages == 1)) * _referrers),
    Signal("comes often and seldom follows a link", -1.49, _returns.clip(1).log() * _referrers),
    Signal("has a page in its cache", 1.41, _cached),
]
AGENT = [
    Signal("has a current browser", 2.5, 1 - _ramp(_age, 0, 1)),
    Signal("has an old browser", -1.03, _age.log1p()),
    Signal("has a browser of no known age", -1.42, _age.is_null() * _browsers),
    Signal("is on a phone or a tablet", 2.17, pl.col("device") != "desktop"),
    Signal("shares its address with other agents", -2.32, 1 - 1 / pl.col("agents_at_address")),
]
# `decision` gives each of these columns the evidence of the visitors who share its key.
GROUP_KEYS = {
    "by_subnet": ["subnet"],
    "by_agent": ["agent"],
    "by_entry": ["referrer_host", "target"],
}
GROUPS = [
    Signal("its network follows few links", 1.48, pl.col("subnet_links")),
    Signal("others in its network", 0.78, pl.col("by_subnet")),
    Signal("others with its agent", 0.73, pl.col("by_agent")),
    Signal("others who enter the same page in the same way", 0.52, pl.col("by_entry")),
]
BY_REASON = OVERT | {
    "no assets": ASSETS,
    "browsing": BROWSING,
    "agent": AGENT,
    "fleet": [IDLE_CROWD, *GROUPS],
}
PERSON_SIGNALS = [
    Signal("the site's share of people", 1, pl.col("prior")),
    *chain(*BY_REASON.values()),
]
