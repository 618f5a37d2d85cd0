"""Whether the widget's links are clicked, and whether they make people read more."""

import numpy as np
import polars as pl

from semwum.analysis.holdout import CONFIDENCE, HoldoutTest, stratum_weights, t_quantile
from semwum.analysis.registry import analysis
from semwum.core.intervals import rate_interval
from semwum.model import Model
from semwum.recommend import EVIDENCE
from semwum.sessions import WidgetVisits
from semwum.traffic import MIN_VISITORS, name_digests

_LEEWAY = 1.5  # so that the limits on one client seldom cut a real reader short
_CLICKS: dict[str, type] = {
    **dict.fromkeys(["by", "value"], str),
    **dict.fromkeys(["visits", "shown", "clicks"], int),
    **dict.fromkeys(["click_rate", "rate_low", "rate_high"], float),
}
_EFFECT: dict[str, type] = {
    **dict.fromkeys(["visits_with", "visits_without"], int),
    **dict.fromkeys(["pages_with", "pages_with_low", "pages_with_high"], float),
    **dict.fromkeys(["pages_without", "pages_without_low", "pages_without_high"], float),
    **dict.fromkeys(["difference", "difference_low", "difference_high"], float),
    "verdict": str,
    "visits_needed": int,
    "sought_difference": float,
}


@analysis
def widget_clicks(model: Model) -> pl.DataFrame:
    """How often the widget's links are clicked: in all, by position and by kind of reason.

    Parameters
    ----------
    model
        A model of an access log that holds the widget's records.

    Returns
    -------
    polars.DataFrame
        `by` is list, position or reason, and `value` says which. A row has the `visits` that saw
        such links, how many were `shown`, their `clicks`, and the `click_rate`, whose 95% interval
        is from `rate_low` to `rate_high`. The first row counts whole lists. A row needs three
        addresses, so there are none without records.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import widget_clicks
    >>> widget_clicks(semwum.load("site.semwum")).columns[:5]
    ['by', 'value', 'visits', 'shown', 'clicks']
    """
    if model.widget_visits is None:
        return pl.DataFrame(schema=_CLICKS)
    links = _links(model.widget_visits)
    by_list = links.group_by("list", maintain_order=True)  # the order rounds the intervals' sums
    lists = by_list.agg(pl.first("visit", "client"), pl.any("clicked"))
    rows = []
    for by, units in (
        ("list", lists.with_columns(list=pl.lit("any link"))),
        ("position", links),
        ("reason", links),
    ):
        for (value,), own in units.sort(by).group_by(by, maintain_order=True):
            if own["client"].n_unique() >= MIN_VISITORS:
                counts = own["visit"].n_unique(), len(own), own["clicked"].sum()
                rows.append((by, str(value), *counts, own["clicked"].mean(), *_click_interval(own)))
    return pl.DataFrame(rows, _CLICKS, orient="row")


@analysis
def widget_effect(model: Model) -> pl.DataFrame:
    """Pages per visit with the widget's links, against the visits that its holdout showed none.

    Parameters
    ----------
    model
        A model of an access log that holds the records of a widget with `data-holdout`.

    Returns
    -------
    polars.DataFrame
        One row, or none until each group has three addresses. It has `visits_with` and
        `visits_without`, and `pages_with`, `pages_without` and their `difference`, each with the
        `_low` and `_high` ends of a 95% interval. The `verdict` is more, fewer or null. While it is
        null, `visits_needed` more visits would probably show a `sought_difference`: the one seen so
        far, or 5% if that is larger. If it is 0, so large a difference would have shown.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import widget_effect
    >>> widget_effect(semwum.load("site.semwum"))["verdict"].to_list()
    []
    """
    if model.widget_visits is None:
        return pl.DataFrame(schema=_EFFECT)
    drawn = _visits(model.widget_visits).filter(pl.col("holdout") > 0)
    if not (test := _test(visits := _limited(drawn))):
        return pl.DataFrame(schema=_EFFECT)
    # A verdict must stand without the one client who does most for it.
    check = _test(visits.filter(pl.col("client") != test.most_favourable_client())) or test
    is_clear = test.is_clear and check.is_clear and test.difference * check.difference > 0
    weaker = max(test, check, key=lambda one: one.visits_needed)
    counted = drawn.filter(_weights(drawn) > 0)["held_out"]
    difference, margin = test.difference, test.margin(CONFIDENCE)
    row = (
        *((~counted).sum(), counted.sum()),
        *(test.shown.value, *test.shown.interval()),
        *(test.held.value, *test.held.interval()),
        *(difference, difference - margin, difference + margin),
        *(
            ("more" if difference > 0 else "fewer", 0, None)
            if is_clear
            else (None, weaker.visits_needed, weaker.sought)
        ),
    )
    return pl.DataFrame([row], _EFFECT, orient="row")


def _click_interval(shown: pl.DataFrame) -> tuple[float, float]:
    """The click rate's interval, widened to hold without the client who was shown most."""
    ends = list[float]()
    for rows in (shown, shown.filter(pl.col("client") != pl.col("client").mode().max())):
        clicks, clients = rows["clicked"].cast(float), rows["client"].rank("dense")
        count = clients.n_unique()
        z = t_quantile(count - 1, CONFIDENCE) * (count / (count - 1)) ** 0.5  # for few clients
        ends += rate_interval(clicks.to_numpy(), clients.to_numpy(), z)
    return min(ends), max(ends)


def _visits(found: WidgetVisits) -> pl.DataFrame:
    columns = {"client": found.clients, "pages": found.pages, "holdout": found.holdouts}
    return pl.DataFrame(columns | {"held_out": found.held_out}).with_row_index("visit")


def _links(found: WidgetVisits) -> pl.DataFrame:
    """The links that were shown, with their `visit`, `client`, `list`, `position` and `reason`."""
    words = pl.Series(EVIDENCE)
    reasons = pl.Series(found.evidence).replace_strict(name_digests(words), words, default="other")
    links = pl.DataFrame(
        {"visit": found.sessions, "position": found.positions, "clicked": found.clicked}
    ).with_columns(client=found.clients[found.sessions], reason=reasons)
    return links.with_columns(list=(pl.col("position") == 1).cum_sum())


def _limited(visits: pl.DataFrame) -> pl.DataFrame:
    """The visits, with no client's far beyond the others' in length, number or pages in all."""
    visits = visits.with_columns(pl.col("pages").clip(upper_bound=_limit(visits, "pages")))
    visits = visits.with_columns(
        nth=pl.int_range(1, pl.len() + 1).over("client"),
        total=pl.col("pages").cum_sum().over("client"),
    )
    return visits.filter(pl.col(name) <= _limit(visits, name) for name in ("nth", "total"))


def _limit(rows: pl.DataFrame, column: str) -> int:
    """Somewhat above the highest value of a column that MIN_VISITORS clients reach."""
    highest = rows.group_by("client").agg(pl.max(column))[column].top_k(MIN_VISITORS)
    return int(_LEEWAY * min(highest, default=0))


def _weights(visits: pl.DataFrame) -> np.ndarray:
    return stratum_weights(visits["holdout"].to_numpy(), visits["held_out"].to_numpy())


def _test(visits: pl.DataFrame) -> HoldoutTest | None:
    """None unless each group has MIN_VISITORS clients."""
    weights = _weights(visits)
    pages, held_out, clients = (visits[name].to_numpy() for name in ("pages", "held_out", "client"))
    groups = (clients[(weights > 0) & group] for group in (held_out, ~held_out))
    if min(len(np.unique(group)) for group in groups) < MIN_VISITORS:
        return None
    return HoldoutTest.of(pages.astype(float), held_out, weights, clients)
