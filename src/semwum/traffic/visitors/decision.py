"""The probability that each visit is a person's: a logistic model, adapted to the site.

Its log-odds are the site's prior plus the terms of `signals`.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import polars as pl

from semwum.runtime.parts import Parts
from semwum.traffic.signals import Signal, log_odds
from semwum.traffic.tally import REASON
from semwum.traffic.totals import Totals, sums
from semwum.traffic.visitors.adapting import count_context, with_context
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
_SHARE = pl.col("share")


def judge_visits(
    visits: Parts, own: Sequence[Signal] = (*BROWSING, *AGENT), groups: Sequence[Signal] = GROUPS
) -> Parts:
    """Add to described visits their `probability`, and the columns that the signals read.

    `own` and `groups` are the fitted signals, which may be given with other weights.
    """
    visits = visits.map(_with_evidence, visits.sum(count_context), own)
    prior = _site_prior(visits.sum(_count_evidence))
    # A fleet may drive real browsers, so loading assets does not speak for a group.
    chance = _probability(prior + pl.col("evidence") - log_odds(ASSETS).clip(0))
    visits = visits.with_columns(prior=prior, as_person=_SHARE * chance)
    visits = visits.map(_with_group_evidence, visits.sum(_count_groups))
    odds = pl.col("prior") + pl.col("evidence") + log_odds(groups)
    return visits.with_columns(probability=_probability(odds))


def robot_reasons(visits: pl.DataFrame) -> pl.Series:
    """For each judged visit, the reason that counts most against it; null if it is a person's."""
    sums = visits.select(log_odds(signals).alias(name) for name, signals in BY_REASON.items())
    reasons = pl.Series([f"robot: {name}" for name in BY_REASON], dtype=REASON)
    return visits.select(pl.when(~IS_PERSON).then(reasons[sums.to_numpy().argmin(1)])).to_series()


def _with_evidence(visits: pl.DataFrame, totals: Totals, own: Sequence[Signal]) -> pl.DataFrame:
    """Add the `evidence` of each visit's own signals, and how `overt` a robot's it is."""
    overt = log_odds(chain(*OVERT.values()))
    return with_context(visits, totals).with_columns(
        evidence=(overt + log_odds([*ASSETS, IDLE_CROWD, *own])).cast(pl.Float64),
        overt=(overt / CONCLUSIVE).clip(0, 1),
        share=1 / pl.len().over("visitor"),  # so that each visitor counts once
    )


def _count_evidence(visits: pl.DataFrame) -> Totals:
    lacks_assets = (pl.col("shows_assets") * ~pl.col("loads")).fill_null(0)
    histogram = sums(
        visits,
        [pl.col("evidence").round(1).cast(pl.Float32)],
        visitors=_SHARE * (pl.col("views") > 0),
        suspects=_SHARE * (_ROBOTS_PER_OVERT * pl.col("overt") + lacks_assets),
    )
    return Totals(evidence=histogram)


def _site_prior(totals: Totals) -> float:
    """The log-odds that a visitor of this site is a person, by expectation-maximisation.

    People who merely do little look like robots. So the robots are limited to those that the
    overt signs and missing assets can account for, and a log with neither keeps its people.
    """
    evidence, visitors, suspects = totals["evidence"].sort("evidence").to_numpy().T
    total, odds = visitors.sum() * (1 + _PRIOR_SHARE) + _PRIOR_PEOPLE + 1, 0.0
    for _ in range(_EM_STEPS):
        robots = visitors @ (1 / (1 + np.exp(odds + evidence))) + 1
        robots = min(robots, suspects.sum() + _LEAST_ROBOTS)
        odds = np.log((total - robots) / robots)
    return float(odds)


def _count_groups(visits: pl.DataFrame) -> Totals:
    values = {"members": _SHARE, "people": pl.col("as_person")}
    return Totals(**{name: sums(visits, key, **values) for name, key in GROUP_KEYS.items()})


def _with_group_evidence(visits: pl.DataFrame, totals: Totals) -> pl.DataFrame:
    """Add for each of GROUP_KEYS the log-odds of the group's other visitors, less the site's.

    Its people and its robots are each compared with the number expected, with one added to both.
    """
    members, people = totals["by_agent"].select(pl.sum("members", "people")).row(0)
    usual = people / max(1, members)
    others, people = pl.col("members") - pl.col("share"), pl.col("people") - pl.col("as_person")
    more_people = (people + 1) / (others * usual + 1)
    more_robots = (others - people + 1) / (others * (1 - usual) + 1)
    for name, key in GROUP_KEYS.items():
        groups = visits.select(*key, pl.sum("share", "as_person").over("visitor", *key))
        groups = groups.join(totals[name], key, "left", nulls_equal=True, maintain_order="left")
        visits = visits.with_columns(groups.select((more_people / more_robots).log().alias(name)))
    return visits


def _probability(log_odds: pl.Expr) -> pl.Expr:
    return 1 / (1 + (-log_odds).exp())
