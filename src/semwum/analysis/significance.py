"""Whether a difference is beyond chance, allowing for how many were tried."""

import numpy as np
import polars as pl
import scipy  # its `special` loads on first use
from scipy.sparse import csr_array

from semwum.core.arrays import TINY, Floats, Ints, Mask
from semwum.logs import DAY
from semwum.model import timed_sessions
from semwum.sessions import Sessions

MAX_P_VALUE = 0.01  # after Bonferroni's correction
MIN_ODDS_RATIO = 1.25  # a smaller difference is not pointed out, however sure it is
MAX_ITEMS = 1_000  # only so many of the commonest pages, sources or flows are tested
CLUSTERS = 256  # a model knows each visitor by one byte
WEEK = 7
MAX_WEEKS = 8  # in each half of a trend, so that on a long log it tells what is happening now


def indicator(columns: Ints, width: int, rows: Ints | None = None, height: int = 0) -> csr_array:
    """A matrix with 1 at each row and column given. By default row i has `columns[i]` alone."""
    if rows is None:
        rows, height = np.arange(len(columns)), len(columns)
    matrix = csr_array((np.ones(len(columns), np.float32), (rows, columns)), (height, width))
    matrix.data[:] = 1
    return matrix


def group_differences(groups: Ints, count: int, items: csr_array, visitors: Ints) -> pl.DataFrame:
    """Test each of `count` groups against all the others, for each item.

    `groups`, `visitors` and the rows of `items` have an entry for each unit, such as a session.
    It is a G-test with Yates's correction, divided by Rao and Scott's design effect, so that one
    visitor's many sessions count as little more than one. There is a row for each `group` and
    `item`, with the columns of `verdicts`.
    """
    clusters, width = groups.astype(np.int64) * CLUSTERS + visitors.astype(np.uint8), items.shape[1]
    by_cluster = (indicator(clusters, count * CLUSTERS).T @ items).tocsr()
    sizes = np.bincount(clusters, minlength=count * CLUSTERS).reshape(count, CLUSTERS)
    pooled = (indicator(clusters % CLUSTERS, CLUSTERS).T @ items).toarray().astype(float)
    total, having, n = max(len(groups), 1), pooled.sum(axis=0), sizes.sum(axis=1, keepdims=True)
    p, q = n / total, having / total
    leverage = sizes.sum(axis=0)[:, None] / total
    pooled, slack = pooled - leverage * having, (1 - leverage).clip(TINY)

    k, clustered = np.zeros((count, width)), np.zeros((count, width))
    for group in range(count):
        own = by_cluster[group * CLUSTERS : (group + 1) * CLUSTERS].toarray()
        k[group] = own.sum(axis=0)
        scores = own - sizes[group, :, None] * q - p[group] * pooled
        clustered[group] = ((scores - leverage * scores.sum(axis=0)) ** 2 / slack).sum(axis=0)
    cells = np.array([k, n - k, having - k, total - n - having + k])
    chances = np.array([p * q, p * (1 - q), (1 - p) * q, (1 - p) * (1 - q)])
    independent = (cells * chances[::-1] ** 2).sum(axis=0)
    expected = total * chances
    corrected = cells - np.clip(cells - expected, -0.5, 0.5)
    g = 2 * scipy.special.xlogy(corrected, corrected / expected.clip(TINY)).sum(axis=0)
    p_values = scipy.special.chdtrc(
        1, g.clip(0) / np.maximum(clustered / independent.clip(TINY), 1)
    )
    tried = width * (count if count > 2 else 1)
    shares, other_shares = k / n.clip(1), (having - k) / (total - n).clip(1)
    owners, item = np.divmod(np.arange(k.size), max(width, 1))
    return verdicts(
        k.ravel(), shares.ravel(), other_shares.ravel(), p_values.ravel() * tried
    ).select(pl.Series("group", owners), pl.Series("item", item), pl.all())


def rate_differences(items: Ints, width: int, outcomes: Mask, visitors: Ints) -> pl.DataFrame:
    """For each item, the `rate` of an outcome among its units, against the `other_rate`.

    Each unit has one item. Only the commonest items are tested, for a `p_value` and `difference`.
    """
    units, hits = np.bincount(items, minlength=width), np.bincount(items, outcomes, width)
    tested = np.argsort(-units, kind="stable")[: min(MAX_ITEMS, np.count_nonzero(units))]
    tests = group_differences(outcomes.astype(int), 2, indicator(items, width)[:, tested], visitors)
    rates = {
        "item": np.arange(width),
        "units": units,
        "hits": hits.astype(np.int64),
        "rate": hits / units.clip(1),
        "other_rate": (hits.sum() - hits) / (len(items) - units).clip(1),
    }
    tests = tests.filter(group=1).select("p_value", "difference", item=pl.Series(tested))
    return pl.DataFrame(rates).join(tests, "item", "left", maintain_order="left")


def weekly_changes(sessions: Sessions, items: csr_array, volume: bool = False) -> pl.DataFrame:
    """For each item, its share of up to `MAX_WEEKS` latest weeks against as many before.

    Each day is paired with the same weekday, and a t-test over the pairs keeps one unusual day
    from counting. There are the columns of `verdicts`, `weeks` and `other_count`; and no rows
    without a week of pairs. With `volume` a last row is for the number of sessions itself.
    """
    timed = timed_sessions(sessions)
    seconds = timed["seconds"].to_numpy()
    days_ago = ((seconds[-1:] - seconds) // DAY).astype(np.int64)
    days = days_ago.max(initial=0) + 1
    weeks = min(int(days // (2 * WEEK)), MAX_WEEKS)
    counts = (indicator(days_ago, days).T @ items[timed["session"].to_numpy()]).toarray()
    counts = np.column_stack([counts, np.bincount(days_ago, minlength=days)])
    later, earlier = np.split(counts[: 2 * WEEK * weeks], 2)
    paired = (later[:, -1] > 0) & (earlier[:, -1] > 0)
    if paired.sum() < WEEK:
        return verdicts(*np.zeros((4, 0))).with_columns(weeks=pl.lit(0, pl.Int64), other_count=0)
    later, earlier = later[paired], earlier[paired]
    new, old, both = later[:, -1:], earlier[:, -1:], later + earlier
    pooled = both / (old + new)
    residuals = later - pooled * new
    sampling = pooled * (1 - pooled) * old * new / (old + new - 1)  # hypergeometric
    shares, other_shares = later.sum(axis=0) / new.sum(), earlier.sum(axis=0) / old.sum()
    residuals[:, -1:], sampling[:, -1:] = (new - old) / 2, (new + old) / 4  # binomial
    shares[-1], other_shares[-1] = np.array([new.sum(), old.sum()]) / both[:, -1].sum()

    # Days vary at least as much as samples would.
    variance = np.maximum(residuals.var(axis=0, ddof=1), sampling.mean(axis=0)).clip(TINY)
    t = residuals.mean(axis=0) / np.sqrt(variance / len(residuals))
    p_values = np.where(
        (t > 0) == (shares > other_shares), 2 * scipy.special.stdtr(len(later) - 1, -abs(t)), 1
    )
    tried = items.shape[1] + volume
    return (
        verdicts(later.sum(axis=0), shares, other_shares, p_values * tried)
        .with_columns(weeks=pl.lit(weeks, pl.Int64), other_count=earlier.sum(axis=0).astype(int))
        .head(tried)
    )


def verdicts(counts: Floats, shares: Floats, others: Floats, p_values: Floats) -> pl.DataFrame:
    """`count`, `share`, `other_share`, `p_value`, and `difference`: more, fewer or null."""
    odds, other_odds = shares * (1 - others), others * (1 - shares)
    is_clear = pl.col("p_value") <= MAX_P_VALUE
    table = {"count": counts.astype(np.int64), "share": shares, "other_share": others}
    return pl.DataFrame(table | {"p_value": np.minimum(p_values, 1)}).with_columns(
        difference=pl.when(is_clear & pl.Series(odds > MIN_ODDS_RATIO * other_odds))
        .then(pl.lit("more"))
        .when(is_clear & pl.Series(other_odds > MIN_ODDS_RATIO * odds))
        .then(pl.lit("fewer"))
    )


def binomial_tail(hits: Floats, trials: Floats, chances: Floats) -> Floats:
    """The chance of so many hits or more."""
    tail = scipy.special.betainc(
        hits.clip(TINY), (trials - hits + 1).clip(TINY), chances.clip(0, 1)
    )
    return np.where(hits > 0, tail, 1)


def discoveries(p_values: Floats, tried: int) -> Mask:
    """Benjamini and Hochberg's choice among the smallest p-values of `tried` tests."""
    ordered = np.sort(p_values)
    passing = ordered[ordered * tried <= MAX_P_VALUE * np.arange(1, len(ordered) + 1)]
    return p_values <= passing.max(initial=-1)
