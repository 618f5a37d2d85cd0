"""The probability that each visit is a person's: a logistic model, adapted to the site.

Its log-odds are the site's prior plus the terms of `signals`. The visits come in parts, with all
of a visitor's in one. Each step works on one part, given sums over all of them.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import polars as pl

from semwum.traffic.signals import Signal, log_odds
from semwum.traffic.tally import REASON
from semwum.traffic.totals import site_totals, totals, with_totals
from semwum.traffic.visitors.adapting import with_site_context
from semwum.traffic.visitors.signals import (
    AGENT,
    ASSETS,
    BROWSING,
    BY_REASON,
    CONCLUSIVE,
    GROUP_KEYS,
    GROUPS,
    IDLE_CROWD,
    OVERT,
)

IS_PERSON = pl.col("probability") >= 0.5
IS_UNSURE = pl.col("probability").is_between(0.2, 0.8)
# Added to a site's visitors are one robot, so many people, and that share of the visitors more.
# Then neither a tiny log nor a flood of robots leaves a person without a chance.
_PRIOR_PEOPLE, _PRIOR_SHARE = 5, 0.05
_LEAST_ROBOTS = 0.01  # which keeps the odds finite
_ROBOTS_PER_OVERT = 5  # at most, for each that gives itself away; real logs have up to 3.5
_EM_STEPS = 50
_HAS_VIEWS = pl.col("views") > 0
_SHARE_OF_VISITOR = 1 / pl.len().over("visitor")  # so that each counts once


def judge_visits(
    parts: list[pl.DataFrame],
    own: Sequence[Signal] = (*BROWSING, *AGENT),
    groups: Sequence[Signal] = GROUPS,
) -> list[pl.DataFrame]:
    """Add to described visits their `probability`, and the columns that the signals read.

    `own` and `groups` are the fitted signals, which may be given with other weights.
    """
    overt = log_odds(chain(*OVERT.values()))
    parts = [
        part.with_columns(
            evidence=(overt + log_odds([*ASSETS, IDLE_CROWD, *own])).cast(pl.Float64),
            overt=(overt / CONCLUSIVE).clip(0, 1),
        )
        for part in with_site_context(parts)
    ]
    prior = _site_prior(parts)
    parts = [part.with_columns(prior=prior) for part in parts]
    parts = _with_group_evidence(parts)
    odds = pl.col("prior") + pl.col("evidence") + log_odds(groups)
    return [part.with_columns(probability=_probability(odds)) for part in parts]


def robot_reasons(visits: pl.DataFrame) -> pl.Series:
    """For each judged visit, the reason that counts most against it; null if it is a person's."""
    sums = visits.select(log_odds(signals).alias(name) for name, signals in BY_REASON.items())
    reasons = pl.Series([f"robot: {name}" for name in BY_REASON], dtype=REASON)
    return visits.select(pl.when(~IS_PERSON).then(reasons[sums.to_numpy().argmin(1)])).to_series()


def _site_prior(parts: list[pl.DataFrame]) -> float:
    """The log-odds that a visitor of this site is a person, by expectation-maximisation.

    People who merely do little look like robots. So the robots are limited to those that the
    overt signs and missing assets can account for, and a log with neither keeps its people.
    """
    lacks_assets = (pl.col("shows_assets") * ~pl.col("loads")).fill_null(0)
    histogram = totals(
        [part.with_columns(pl.col("evidence").round(1)) for part in parts],
        ["evidence"],
        visitors=_SHARE_OF_VISITOR * _HAS_VIEWS,
        suspects=_SHARE_OF_VISITOR * (_ROBOTS_PER_OVERT * pl.col("overt") + lacks_assets),
    )
    evidence, visitors, suspects = histogram.sort("evidence").to_numpy().T
    total, odds = visitors.sum() * (1 + _PRIOR_SHARE) + _PRIOR_PEOPLE + 1, 0.0
    for _ in range(_EM_STEPS):
        robots = visitors @ (1 / (1 + np.exp(odds + evidence))) + 1
        robots = min(robots, suspects.sum() + _LEAST_ROBOTS)
        odds = np.log((total - robots) / robots)
    return float(odds)


def _with_group_evidence(parts: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Add for each of GROUP_KEYS the log-odds of the group's other visitors, less the site's.

    Its people and its robots are each compared with the number expected, with one added to both.
    """
    # A fleet may drive real browsers, so loading assets does not speak for a group.
    odds = pl.col("prior") + pl.col("evidence") - log_odds(ASSETS).clip(0)
    parts = [part.with_columns(chance=_probability(odds)) for part in parts]
    chance, share = pl.col("chance"), pl.col("share")
    site = site_totals(parts, members=_SHARE_OF_VISITOR, people=_SHARE_OF_VISITOR * chance)
    usual = site["people"] / max(1, site["members"])
    others, people = pl.col("members") - 1, pl.col("people") - pl.col("own")
    more_people = (people + 1) / (others * usual + 1)
    more_robots = (others - people + 1) / (others * (1 - usual) + 1)
    for name, key in GROUP_KEYS.items():
        own = ["visitor", *key]
        parts = [
            part.with_columns(share=1 / pl.len().over(own), own=chance.mean().over(own))
            for part in parts
        ]
        parts = [
            part.with_columns((more_people / more_robots).log().alias(name)).drop(
                "members", "people"
            )
            for part in with_totals(parts, key, members=share, people=share * chance)
        ]
    return [part.drop("chance", "share", "own") for part in parts]


def _probability(log_odds: pl.Expr) -> pl.Expr:
    return 1 / (1 + (-log_odds).exp())
