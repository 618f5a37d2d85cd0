"""Following referrers: which request led to which, how soon, and what came of each."""

import numpy as np
import polars as pl

from semwum.core.arrays import Ints, Mask
from semwum.core.columns import take
from semwum.runtime.parts import Parts
from semwum.traffic.requests.schema import REDIRECTED, VISITOR_COLUMNS

AT_ONCE = 2  # seconds in which a browser acts, and a person seldom does
PROMPT = 5  # the same, on a slow connection
LONGEST_PAUSE = 1800  # seconds, after which a request belongs to another visit
_LONGEST_LOAD = 60  # seconds for which a page may go on loading
_OWN_SHARE = 0.3  # of a host's referrers that name a page which the visitor fetched here
_HOME_WEIGHT = 0.1  # of a referrer that is only `/`, against its host
_CUT_SHARE, _HOME_VIEWERS = 0.98, 0.7  # see `_referrers_tell_pages`
_ENOUGH_LINKS = 20
_NOWHERE = -1
_LOAD, _FROM_HOME = pl.col("load"), pl.col("from_home")


def trace_referrers(rows: Parts, urls: pl.DataFrame) -> Parts:
    """For each of a history's requests and loads: its `target`, `came_from` and `parent`.

    The last two are null unless its referrer is on this site, and the site's referrers tell pages.
    """
    columns = ["visitor", "time", "role", "url", "status", "fetch", "prefetch", "host"]
    steps = rows.select(*columns, "referrer", "referrer_host", "referrer_kind")
    steps = steps.map(_traced, urls.select("target", "bare", "kind", "home"))
    is_internal = pl.col("referrer_host").is_in(_own_hosts(steps).implode())
    steps = steps.with_columns(pl.when(is_internal).then(pl.col("came_from", "parent")).name.keep())
    if _referrers_tell_pages(steps):
        return steps
    blank = pl.lit(None, pl.UInt32)
    return steps.with_columns(came_from=blank, parent=blank, is_unnamed=True)


def link_requests(
    rows: pl.DataFrame, steps: pl.DataFrame, urls: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A part's requests with what its traced `steps` show, and the first of each run of its loads.

    `history_row` is a row's place in the part. A load has `came_from`, `parent` and `site`.

    | Column | Meaning |
    |---|---|
    | `target` | Its URL, as a number that all spellings share |
    | `came_from` | Its referrer's target, if that is on this site |
    | `from_asset` | That referrer is named like an asset, as a font's style sheet is |
    | `parent` | The row of the visitor's latest request for that target |
    | `delay` | Seconds since the parent |
    | `immediate`, `prompt` | It came within AT_ONCE or PROMPT of the parent, or as that loaded |
    | `pause` | Seconds until the visitor's next request |
    | `stayed` | The visitor's next request has the same referrer |
    | `referrer_in_use` | Some later request has the same parent |
    | `went_back` | A while later it asks for a page's data from that page, as going back does |
    | `led_at` | The time of the first request that names it as its referrer |
    | `led_to` | That request's target; null if it is for an asset |
    | `loaded` | Assets were fetched for it within PROMPT |
    | `clicked_from` | A page was requested from it, and not at once |
    | `landing` | For a redirect that was followed, the place in `requests` of where it ended |
    | `site` | The host by which such referrers name it |
    | `visitor_loads` | Its visitor ever fetched an asset for a page |
    """
    visitors, times = rows["visitor"].rle_id().to_numpy(), rows["time"].to_numpy()
    referrers, parents = _numbers(steps["came_from"]), _numbers(steps["parent"])
    is_load, is_marked, is_echo, is_page_name, is_unnamed = (
        steps[name].to_numpy() for name in ("load", "marked", "echo", "page_name", "is_unnamed")
    )
    has_parent, is_internal = parents != _NOWHERE, referrers != _NOWHERE
    delays = np.where(has_parent, times - times[parents], np.nan)
    # What a prerendered page loads is marked too, but a page's own prefetches show that it is open.
    leads = has_parent & ~(is_marked & is_load)
    children = np.flatnonzero(leads)
    first_child, last_child = _last_child(parents, children[::-1]), _last_child(parents, children)
    same_visitor = np.append(visitors[1:] == visitors[:-1], False)[: len(rows)]
    pause = np.where(same_visitor, np.roll(times, -1) - times, np.nan)
    stayed = same_visitor & (np.roll(referrers, -1) == referrers) & is_internal
    while_loading = np.roll(is_load & (pause <= 1), 1) & ~(delays > _LONGEST_LOAD) & is_internal
    # An asset counts if it names a page of this site, or has no referrer and follows at once.
    is_for_page = is_load & (is_internal | (is_unnamed & np.roll(pause <= PROMPT, 1)))
    rows = rows.hstack(steps.select("target", "came_from", "parent")).with_row_index("history_row")
    linked = rows.with_columns(
        delay=pl.Series(delays, nan_to_null=True),
        immediate=(delays <= AT_ONCE) | while_loading,
        prompt=(delays <= PROMPT) | while_loading,
        stayed=stayed,
        pause=pl.Series(pause, nan_to_null=True),
        referrer_in_use=has_parent & (last_child[parents] > np.arange(len(rows))),
        went_back=np.roll(is_echo, -1) & (pause > AT_ONCE),
        loaded=_has_child(parents, leads & is_load & (delays <= PROMPT)),
        clicked_from=_has_child(parents, leads & is_page_name & (delays > AT_ONCE)),
        visitor_loads=np.bincount(visitors, is_for_page).astype(bool)[visitors],
    )
    requests = take(linked, np.flatnonzero(~is_load))
    first = rows.select(led_at="time", led_to="target", site="referrer_host")
    requests = requests.hstack(first[_or_null(first_child[~is_load])]).with_columns(
        from_asset=urls["kind"][requests["referrer"]].eq_missing("asset"), landing=_landings()
    )
    opens_run = is_load & is_internal & ~is_marked & ~np.roll(stayed & is_load & ~is_marked, 1)
    loads = rows.select(
        *VISITOR_COLUMNS, "history_row", "came_from", "parent", site="referrer_host"
    )
    return requests, loads.filter(opens_run)


def _traced(rows: pl.DataFrame, urls: pl.DataFrame) -> pl.DataFrame:
    """A part's steps, with the referrers of any host."""
    asked, named = urls[rows["url"]], urls.select("target", "home")[rows["referrer"]]
    is_load, is_marked = pl.col("role") == "load", pl.col("prefetch").fill_null(False)
    is_itself = pl.lit(asked["target"].eq_missing(named["target"]))
    steps = rows.select(
        *("visitor", "time", "host", "referrer_host", asked["target"]),
        came_from=named["target"],
        at_home=asked["home"],
        from_home=named["home"],
        load=is_load,
        marked=is_marked,
        # A page that fetches its own data, or prefetches itself, is not opened again.
        echo=is_itself & (is_marked | pl.col("fetch").eq_missing("data")),
        page_name=~is_load & asked["kind"].is_null(),
        is_unnamed=pl.col("referrer_kind").fill_null("none") == "none",
    )
    is_redirect = rows["status"].is_in(REDIRECTED).fill_null(False)
    may_lead = (~is_redirect & ~steps["echo"] & ~steps["load"]).to_numpy()
    visitors, times = rows["visitor"].to_numpy(), rows["time"].to_numpy()
    targets, referrers = _numbers(asked["target"]), _numbers(named["target"])
    parents = _parents(visitors, times, np.where(may_lead, targets, _NOWHERE), referrers)
    if asked["bare"].count():  # a page may take parameters out of its own address
        bare = np.where(may_lead, _numbers(asked["bare"]), _NOWHERE)
        orphans = np.where((parents == _NOWHERE) & (referrers != targets), referrers, _NOWHERE)
        parents = np.maximum(parents, _parents(visitors, times, bare, orphans))
    return steps.with_columns(parent=_or_null(parents))


def _landings() -> pl.Expr:
    """For each redirect, the place of the visitor's next request that is none, if it is prompt."""
    is_redirect = pl.col("status").is_in(REDIRECTED)
    end = pl.when(~is_redirect).then(pl.int_range(pl.len(), dtype=pl.UInt32)).backward_fill()
    visitor, time = pl.col("visitor"), pl.col("time")
    return pl.when(
        is_redirect, visitor.gather(end) == visitor, time.gather(end) - time <= PROMPT
    ).then(end)


def _parents(visitors: Ints, times: np.ndarray, targets: Ints, referrers: Ints) -> Ints:
    """For each row, the visitor's latest request for its referrer, up to the end of its second."""
    count, places = len(visitors), np.arange(len(visitors))
    parents, is_offered = np.full(count, _NOWHERE), targets != _NOWHERE
    if not is_offered.any():
        return parents
    ends_second = np.append((visitors[1:] != visitors[:-1]) | (times[1:] != times[:-1]), True)
    last = np.flatnonzero(ends_second)[ends_second.cumsum() - ends_second]
    limits = np.where(targets == referrers, places - 1, last)
    asking = np.flatnonzero((referrers != _NOWHERE) & (limits >= 0))
    # Most name the last request or the one before it, and need no search.
    offered, ranks = np.flatnonzero(is_offered), is_offered.cumsum() - 1
    for back in (0, 1):
        place = offered[np.maximum(ranks[limits[asking]] - back, 0)]
        is_named = targets[place] == referrers[asking]
        parents[asking[is_named]], asking = place[is_named], asking[~is_named]
    by_target = np.sort(targets[offered] * count + offered)
    wanted = referrers[asking] * count + limits[asking]
    parents[asking] = by_target[by_target.searchsorted(wanted, "right") - 1] % count
    fits = (targets[parents] == referrers) & (visitors[parents] == visitors) & (parents <= limits)
    return np.where(fits, parents, _NOWHERE)


def _own_hosts(steps: Parts) -> pl.Series:
    """The hosts that are logged, or whose referrers name what their visitors fetched here.

    Every site has a `/`, so a link from one is no sign unless there is no other evidence.
    """
    found, beyond_home = pl.col("parent").is_not_null(), _LOAD | ~_FROM_HOME
    hosts = steps.filter(pl.col("came_from").is_not_null()).sums(
        "referrer_host",
        load=_LOAD,
        links=1,
        found=found,
        beyond=beyond_home,
        both=found & beyond_home,
    )
    links, beyond = pl.col("links"), pl.col("beyond")
    weight = beyond + _HOME_WEIGHT * (links - beyond)
    if (own := hosts.filter(pl.col("both") / weight >= _OWN_SHARE)).is_empty():
        most_loads = max(2, steps.filter(_LOAD).count() / 2)
        own = hosts.filter((pl.col("found") / links >= _OWN_SHARE) | (pl.col("load") >= most_loads))
    return pl.concat([own["referrer_host"], steps.distinct("host")])


def _referrers_tell_pages(steps: Parts) -> bool:
    """Whether there are referrers on the site, which are neither cut to `/` nor made by a script.

    Under `Referrer-Policy: origin` nearly all are `/`, even those of the many visitors who never
    viewed it. In a test of the server no link is followed after a pause, yet pages lead on in
    chains, or nothing loads an asset.
    """
    parent, is_internal = pl.col("parent"), pl.col("came_from").is_not_null()
    is_link = pl.col("page_name") & parent.is_not_null()
    site = steps.sums(
        internal=is_internal,
        from_home=is_internal & _FROM_HOME,
        links=is_link,
        chained=is_link & is_link.gather(parent),
        paused=is_link & (pl.col("time") - pl.col("time").gather(parent) > PROMPT),
        loads=_LOAD,
    )
    internal, from_home, links, chained, paused, loads = site.row(0)
    if not internal or (links and not paused and (chained >= links / 4 or not loads)):
        return False
    if internal < _ENOUGH_LINKS or from_home / internal < _CUT_SHARE:
        return True
    visitors = steps.pipe(
        lambda rows: rows.group_by("visitor").agg(pl.any("at_home"), linked=is_internal.any())
    ).filter("linked")
    return visitors.filter("at_home").count() >= _HOME_VIEWERS * visitors.count()


def _last_child(parents: Ints, children: Ints) -> Ints:
    """For each row, the last of some rows that has it as its parent."""
    last = np.full(len(parents), _NOWHERE)
    last[parents[children]] = children
    return last


def _has_child(parents: Ints, chosen: Mask) -> Mask:
    return np.bincount(parents[chosen], minlength=len(parents)) > 0


def _numbers(column: pl.Series) -> Ints:
    return column.cast(pl.Int64).fill_null(_NOWHERE).to_numpy()


def _or_null(numbers: Ints) -> pl.Series:
    """Numbers as a column of indices, with null for _NOWHERE."""
    return pl.Series(numbers).cast(pl.UInt32, strict=False)
