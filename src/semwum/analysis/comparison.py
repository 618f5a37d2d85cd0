"""What differs between two segments or two periods."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from semwum.analysis.conversion_counts import conversion_rows
from semwum.analysis.data_quality import data_breaks
from semwum.analysis.page_views import bounces
from semwum.analysis.registry import analysis
from semwum.analysis.segments import Where, chosen_sessions
from semwum.analysis.significance import WEEK, group_differences, indicator, weekly_changes
from semwum.core.arguments import strings
from semwum.core.arrays import Mask, largest
from semwum.core.errors import SemwumError
from semwum.hierarchy import ROOT
from semwum.logs import DAY
from semwum.model import Model, sections
from semwum.runtime.progress import notes
from semwum.traffic import POOLED

MAX_PER_KIND = 100  # of the commonest pages, concepts and sources
MIN_SESSIONS = 10  # of anything that is compared
MAX_BREAKS = 10  # the latest, of which `compare` warns
MAX_WEEKDAY_GAP = 0.25  # the total variation between two periods' weekdays that earns no warning
_ORIGINS = {"channel", "source", "campaign"}  # each tells much about the others


@analysis
def compare(model: Model, first: Where = (), second: Where = ()) -> pl.DataFrame:
    """Compare two groups of sessions in their profiles, concepts, sources, pages and conversions.

    With no groups it finds trends. Up to eight latest weeks are then set against as many before,
    each day against the same weekday, so that neither a weekend nor one odd day makes a trend.
    It warns of the days that `data_breaks` finds.

    Parameters
    ----------
    model
        A mined model.
    first
        The conditions of one group, such as `"device=mobile"` or `"period=2025-03"`.
    second
        Those of the other. By default it is all other sessions.

    Returns
    -------
    polars.DataFrame
        A row for each `kind` of thing and its `name`, with the `sessions` of the first group that
        have it and their `share`, and the second's `other_sessions` and `other_share`.
        `change` is the first share's relative to the second. `difference` is `more` or `fewer` if
        the `p_value`, corrected for all the rows, shows one. Those rows come first, and then the
        others, each by the gap between the shares. A trend has a row for all sessions too.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import compare
    >>> trends = compare(semwum.load("site.semwum"))
    >>> trends.filter(kind="profile", difference="more")["name"].to_list()
    ['Machine learning']
    """
    if strings(second) and not strings(first):
        raise SemwumError("There is a second group but no first. Give both, or only the first.")
    found = _between(model, strings(first), strings(second)) if strings(first) else trends(model)
    if found.is_empty() and not strings(first):
        raise SemwumError(
            "A trend takes two whole weeks of sessions with times, so that each day is compared "
            "with the same weekday. Mine a longer log, or name two groups, such as "
            "device=mobile and device=desktop, or period=2025-03-03 and period=2025-03-10."
        )
    if breaks := data_breaks(model)["description"].to_list():
        notes.warning(
            "The data broke, so a change may not be the visitors'.%s",
            "".join(f"\n  {sentence}" for sentence in breaks[-MAX_BREAKS:]),
        )
    return found.drop("weeks", strict=False)


@analysis
def trends(model: Model) -> pl.DataFrame:
    """What `compare` gives with no groups, but with no rows where the log is too short.

    Parameters
    ----------
    model
        A mined model.

    Returns
    -------
    polars.DataFrame
        The columns of `compare`, and how many `weeks` each half has.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import trends
    >>> trends(semwum.load("site.semwum")).filter(kind="all")["name"].item()
    'sessions'
    """
    names, having = _traits(model, np.ones(len(model.sessions), bool), set())
    names.append(("all", "sessions"))
    return _ordered(names, weekly_changes(model.sessions, having, volume=True))


def _between(model: Model, first: tuple[str, ...], second: tuple[str, ...]) -> pl.DataFrame:
    one = chosen_sessions(model, first)
    other = chosen_sessions(model, second) if second else ~one
    one, other = one & ~(other & (other <= one).all()), other & ~(one & (one <= other).all())
    if (one & other).any() or not (one.any() and other.any()):
        raise SemwumError(
            "The two groups share sessions, or leave none to compare with. Choose groups that "
            "exclude each other, such as device=mobile and device=desktop."
        )
    facets = {condition.partition("=")[0].strip() for condition in first + second}
    if "period" in facets:
        _warn_of_weekdays(model, one, other)
    either = one | other
    names, having = _traits(model, either, facets | (_ORIGINS if facets & _ORIGINS else set()))
    visitors = model.sessions.visitors[either]
    tests = group_differences(other[either].astype(int), 2, having[either], visitors)
    own = tests.filter(group=0).drop("group", "item")
    return _ordered(names, own.with_columns(other_count=tests.filter(group=1)["count"]))


def _warn_of_weekdays(model: Model, one: Mask, other: Mask) -> None:
    starts, spreads = model.sessions.local_starts, []
    for group in (one, other):
        days = np.unique(starts[group & np.isfinite(starts)] // DAY).astype(int)
        spreads.append(np.bincount(days % WEEK, minlength=WEEK) / max(len(days), 1))
    if np.abs(spreads[0] - spreads[1]).sum() / 2 > MAX_WEEKDAY_GAP:
        notes.warning(
            "These periods fall on different weekdays, so a difference may come back every week. "
            "For a trend, compare whole weeks or the same weekdays."
        )


def _traits(model: Model, chosen: Mask, given: set[str]) -> tuple[list[tuple[str, str]], csr_array]:
    """The kind and name of what sessions commonly have, but for `given` facets; and who has it."""
    sessions, hierarchy = model.sessions, model.hierarchy
    viewed = indicator(sessions.views, len(sessions.pages), sessions.rows, len(sessions))
    urls = np.where(sessions.pages.public, np.array(sessions.pages.urls, object), "").tolist()
    kinds = {
        "depth": (["", "one page only"], indicator(bounces(sessions).astype(int), 2)),
        "concept": (hierarchy.labels, (viewed @ sections(hierarchy)).sign()),
        "page": (urls, viewed),
    }
    if "profile" not in given:
        members = indicator(model.audiences.assignment, len(model.profiles))
        kinds["profile"] = [profile.label for profile in model.profiles], members
    done = conversion_rows(model).filter(~pl.col("failed"))
    sorts, codes = np.unique(done["name"].to_numpy(), return_inverse=True)
    kinds["conversion"] = (
        sorts.tolist(),
        indicator(codes, len(sorts), done["session"].to_numpy(), len(sessions)),
    )
    known = sessions.arrivals
    for facet in known.values if known else ():
        if known and facet not in given:
            labels = ["" if name == POOLED else name for name in known.values[facet]]
            kinds[facet] = ["", *labels], indicator(known.codes[facet] + 1, len(labels) + 1)
    names, columns = [], []
    for kind, (labels, having) in kinds.items():
        counts = (chosen @ having) * np.array([bool(label) for label in labels])
        if kind == "concept":  # one that is a single page is compared as that page
            counts *= ~hierarchy.from_urls | (hierarchy.ancestry.sum(axis=0) > 1)
            counts[ROOT] = 0
        kept = [at for at in largest(counts, MAX_PER_KIND).tolist() if counts[at] >= MIN_SESSIONS]
        names += [(kind, labels[at]) for at in kept]
        columns.append(having[:, kept])
    return names, hstack(columns, format="csr")


def _ordered(names: list[tuple[str, str]], tests: pl.DataFrame) -> pl.DataFrame:
    named = pl.DataFrame(names[: len(tests)], {"kind": str, "name": str}, orient="row")
    gap = (pl.col("share") - pl.col("other_share")).abs()
    return (
        named.hstack(tests)
        .sort(pl.col("difference").is_null(), -gap, "kind", "name")
        .select(
            *("kind", "name", pl.col("count").alias("sessions"), "share"),
            pl.col("other_count").cast(pl.Int64).alias("other_sessions"),
            pl.exclude("kind", "name", "count", "share", "other_count"),
            change=pl.when(pl.col("other_share") > 0).then(
                pl.col("share") / pl.col("other_share") - 1
            ),
        )
    )
