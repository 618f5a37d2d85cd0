"""Following referrers: which request led to which, how soon, and what came of each."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from semwum.core.arrays import Ints, Mask
from semwum.core.columns import take
from semwum.traffic.requests.schema import REDIRECTED

AT_ONCE = 2  # seconds in which a browser acts, and a person seldom does
PROMPT = 5  # the same, on a slow connection
LONGEST_PAUSE = 1800  # seconds, after which a request belongs to another visit
_LONGEST_LOAD = 60  # seconds for which a page may go on loading
_OWN_SHARE = 0.3  # of a host's referrers that name a page which the visitor fetched here
_HOME_WEIGHT = 0.1  # of a referrer that is only `/`, against its host
_CUT_SHARE, _HOME_VIEWERS = 0.98, 0.7  # see `_only_name_the_site`
_ENOUGH_LINKS = 20
_NOWHERE = -1
_KEPT = ["visitor", "time", "order"]


@dataclass(frozen=True)
class Linked:
    """A log's requests with what referrers show of them. `history_row` is its row there.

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

    requests: pl.DataFrame
    loads: (
        pl.DataFrame
    )  # the first of each run of loads from one page, with `came_from` and `parent`


def link_requests(rows: pl.DataFrame, urls: pl.DataFrame) -> Linked:
    """Link a history's requests and loads, given each URL's `target`, `bare`, `kind` and `home`."""
    visitors = rows["visitor"].rle_id().to_numpy()
    times, is_load = rows["time"].to_numpy(), (rows["role"] == "load").to_numpy()
    targets, referrers = (_numbers(urls["target"][rows[name]]) for name in ("url", "referrer"))
    is_marked = rows["prefetch"].fill_null(False).to_numpy()
    is_redirect = rows["status"].is_in(REDIRECTED).fill_null(False).to_numpy()
    # A page that fetches its own data, or prefetches itself, is not opened again.
    is_echo = (targets == referrers) & (is_marked | rows["fetch"].eq_missing("data").to_numpy())
    may_lead = ~is_redirect & ~is_echo & ~is_load
    parents = _parents(visitors, times, np.where(may_lead, targets, _NOWHERE), referrers)
    if urls["bare"].count():  # a page may take parameters out of its own address
        bare = np.where(may_lead, _numbers(urls["bare"][rows["url"]]), _NOWHERE)
        orphans = np.where((parents == _NOWHERE) & (referrers != targets), referrers, _NOWHERE)
        parents = np.maximum(parents, _parents(visitors, times, bare, orphans))

    from_home = urls["home"][rows["referrer"]].fill_null(False).to_numpy()
    referrers = np.where(_is_internal(rows, parents, is_load, from_home), referrers, _NOWHERE)
    parents[referrers == _NOWHERE] = _NOWHERE
    delays = np.where(parents == _NOWHERE, np.nan, times - times[parents])
    is_page_name = urls["kind"][rows["url"]].is_null().to_numpy() & ~is_load
    if _only_name_the_site(referrers, from_home, rows, urls) or _is_replayed(
        parents, delays, is_page_name, is_load
    ):
        referrers[:], parents[:], delays[:] = _NOWHERE, _NOWHERE, np.nan

    # What a prerendered page loads is marked too, but a page's own prefetches show that it is open.
    leads = (parents != _NOWHERE) & ~(is_marked & is_load)
    children = np.flatnonzero(leads)
    first_child, last_child = _last_child(parents, children[::-1]), _last_child(parents, children)
    same_visitor = np.append(visitors[1:] == visitors[:-1], False)
    pause = np.roll(times, -1) - times
    after_load = np.roll(same_visitor & is_load & (pause <= 1), 1)
    while_loading = after_load & ~(delays > _LONGEST_LOAD) & (referrers != _NOWHERE)
    # An asset counts if it names a page of this site, or has no referrer and follows at once.
    is_unnamed = (
        rows["referrer_kind"].fill_null("none").eq("none").to_numpy()
        | (referrers == _NOWHERE).all()
    )
    follows = np.roll(same_visitor & (pause <= PROMPT), 1)
    is_for_page = is_load & ((referrers != _NOWHERE) | (is_unnamed & follows))
    places = np.flatnonzero(~is_load)
    child = _or_null(first_child[places])
    requests = take(rows, places).with_columns(
        history_row=_or_null(places),
        target=_or_null(targets[places]),
        came_from=_or_null(referrers[places]),
        from_asset=urls["kind"][rows["referrer"][places]].eq_missing("asset"),
        parent=_or_null(parents[places]),
        delay=pl.Series(delays[places], nan_to_null=True),
        immediate=((delays <= AT_ONCE) | while_loading)[places],
        prompt=((delays <= PROMPT) | while_loading)[places],
        stayed=(same_visitor & (np.roll(referrers, -1) == referrers) & (referrers != _NOWHERE))[
            places
        ],
        pause=pl.Series(np.where(same_visitor, pause, np.nan)[places], nan_to_null=True),
        referrer_in_use=((parents != _NOWHERE) & (last_child[parents] > np.arange(len(rows))))[
            places
        ],
        went_back=(same_visitor & np.roll(is_echo, -1) & (pause > AT_ONCE))[places],
        led_at=rows["time"][child],
        led_to=_or_null(targets)[child],
        site=rows["referrer_host"][child],
        loaded=_has_child(parents, leads & is_load & (delays <= PROMPT))[places],
        clicked_from=_has_child(parents, leads & is_page_name & (delays > AT_ONCE))[places],
        visitor_loads=np.bincount(visitors, is_for_page).astype(bool)[visitors[places]],
    )
    requests = requests.with_columns(landing=_landings())
    is_first = ~np.roll(
        same_visitor & is_load & (np.roll(referrers, -1) == referrers) & ~is_marked, 1
    )
    places = np.flatnonzero(is_load & (referrers != _NOWHERE) & ~is_marked & is_first)
    loads = rows.select(
        *_KEPT, "address", "agent", "network", "client", "device", site="referrer_host"
    )[places]
    return Linked(
        requests,
        loads.with_columns(
            history_row=_or_null(places),
            came_from=_or_null(referrers[places]),
            parent=_or_null(parents[places]),
        ),
    )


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
    ends_second = np.append((visitors[1:] != visitors[:-1]) | (times[1:] != times[:-1]), True)
    last = np.flatnonzero(ends_second)[ends_second.cumsum() - ends_second]
    limits = np.where(targets == referrers, places - 1, last)
    asking = np.flatnonzero((referrers != _NOWHERE) & (limits >= 0))
    parents, is_offered = np.full(count, _NOWHERE), targets != _NOWHERE
    if not is_offered.any():
        return parents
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


def _is_internal(rows: pl.DataFrame, parents: Ints, is_load: Mask, from_home: Mask) -> Mask:
    """Whether each referrer is on one of the log's own hosts.

    Every site has a `/`, so a link from one is no sign unless there is no other evidence.
    """
    linked = rows.select("referrer_host", "referrer", found=parents != _NOWHERE, load=is_load)
    found, is_telling = pl.col("found"), pl.col("load") | ~pl.col("from_home")
    hosts = (
        linked.with_columns(from_home=from_home)
        .drop_nulls("referrer")
        .group_by("referrer_host")
        .agg(
            found_beyond_home=(found & is_telling).sum()
            / (is_telling.sum() + _HOME_WEIGHT * (~is_telling).sum()),
            found=found.mean(),
            loads=pl.sum("load"),
        )
    )
    own = hosts.filter(pl.col("found_beyond_home") >= _OWN_SHARE)
    if own.is_empty():
        own = hosts.filter((found >= _OWN_SHARE) | (pl.col("loads") >= max(2, is_load.sum() / 2)))
    names = pl.concat([own["referrer_host"], rows["host"].drop_nulls().unique()])
    return rows["referrer_host"].is_in(names.implode()).fill_null(False).to_numpy()


def _only_name_the_site(
    referrers: Ints, from_home: Mask, rows: pl.DataFrame, urls: pl.DataFrame
) -> bool:
    """Whether referrers are cut to `/`, as under `Referrer-Policy: origin`.

    Then nearly all of them are `/`, even those of the many visitors who never viewed it.
    """
    internal = referrers != _NOWHERE
    if internal.sum() < _ENOUGH_LINKS or from_home[internal].mean() < _CUT_SHARE:
        return False
    visits = rows.select("visitor", seen=urls["home"][rows["url"]], named=internal)
    visitors = visits.group_by("visitor").agg(pl.col("seen", "named").any()).filter("named")
    return visitors["seen"].to_numpy().mean() < _HOME_VIEWERS


def _is_replayed(parents: Ints, delays: np.ndarray, is_page_name: Mask, is_load: Mask) -> bool:
    """Whether a script made the log, as in a test of the server, so that timing shows nothing.

    Then no link is followed after a pause, yet pages lead on in chains, or nothing loads an asset.
    """
    is_link = is_page_name & (parents != _NOWHERE)
    is_chained = (is_link & is_link[parents]).sum() >= is_link.sum() / 4
    has_pause = (delays[is_link] > PROMPT).any()
    return bool(is_link.any() and not has_pause and (is_chained or not is_load.any()))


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
