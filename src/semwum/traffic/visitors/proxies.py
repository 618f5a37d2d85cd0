"""Noticing that proxies hide the visitors, whose views would otherwise make false sessions."""

import polars as pl

from semwum.core.errors import SemwumError
from semwum.core.wording import counted
from semwum.traffic.pages.background import IS_SERVED
from semwum.traffic.requests.addresses import ADDRESSES_A_NETWORK
from semwum.traffic.requests.agents import AGENT_HASHES
from semwum.traffic.totals import Totals, sample

_ENOUGH_VIEWS = 30
_HIDDEN_SHARE = 0.6  # of the views and of the visitors, from which a log is refused
_EDGES = 8  # addresses in one network of a CDN, at the least
_EDGE_VISITORS = 1.2  # for each of those addresses
_EDGE_TRAFFIC = 0.005  # that network's share of the views
_MIXED = 0.6  # of its views, that show an address to serve one visitor after another
_ADDRESS_CHANGES = 0.5  # of its views, whose agent came from another address within _RECENT
_RECENT = 600  # seconds
_PRIVATE_SHARING, _PUBLIC_SHARING = 4, 10  # visitors at one address, from which it is a proxy's
_FEW_ADDRESSES, _BUSY_VIEWS = 4, 200  # in a log of so few, so busy an address is one too

_SUBNET = (pl.col("address") // ADDRESSES_A_NETWORK).alias("subnet")
_HAS_MOVED = (pl.col("address") != pl.col("address").shift()) & (pl.col("time").diff() <= _RECENT)
_IS_CDN, _IS_PRIVATE = pl.col("network") == "CDN", pl.col("network") == "private"
_VISITORS = pl.n_unique("visitor")


def count_proxies(requests: pl.DataFrame) -> Totals:
    """A sample of those of a part's linked requests that seem to be views."""
    is_view = IS_SERVED & pl.col("kind").is_null() & ~pl.col("prefetch") & ~pl.col("prompt")
    views = (
        requests.lazy()
        .filter(is_view)
        .select(
            *("visitor", "address", "agent", "network", "client", "visitor_loads", "time", "order"),
            *("url", "home", "referrer", "referrer_kind", _SUBNET),
            orphan=pl.when(pl.col("came_from").is_not_null()).then(pl.col("parent").is_null()),
        )
    )
    return Totals(steps=sample(views.collect(engine="in-memory")))


def behind_proxies(totals: Totals) -> pl.Expr:
    """Whether a request or a record came through a CDN. Refuses a log where most are hidden."""
    views = totals["steps"]
    if len(views) < _ENOUGH_VIEWS:
        return pl.lit(False)
    views = views.with_columns(shared=_is_shared(views), pooled=_is_pooled(views))
    is_shared, is_pooled, loads = pl.col("shared"), pl.col("pooled"), pl.col("visitor_loads")
    # A scraper also changes its agent, but unlike the site's readers it loads no assets.
    readers = views.filter(loads, ~is_shared, ~is_pooled, ~_IS_CDN)["visitor"].n_unique()
    if readers >= _ENOUGH_VIEWS / 3:
        views = views.with_columns(pl.col("shared", "pooled") & loads.any().over("subnet"))
    _refuse_if_most(views.filter(is_shared | is_pooled | _IS_CDN | _is_scattered(views)), views)
    if len(views.filter(is_pooled | _IS_CDN)) < _ENOUGH_VIEWS:  # a few may be people on its VPN
        return pl.lit(False)
    return _IS_CDN | _SUBNET.is_in(views.filter(is_pooled)["subnet"].unique().to_list())


def _is_shared(views: pl.DataFrame) -> pl.Expr:
    """Whether a view's address is that of many visitors."""
    is_shared = (
        pl.when(_IS_PRIVATE.first()).then(_PRIVATE_SHARING).otherwise(_PUBLIC_SHARING) <= _VISITORS
    )
    if (
        views["address"].n_unique() <= _FEW_ADDRESSES
    ):  # then less will do, and agents may be missing
        may_be_shared = _IS_PRIVATE.first() | (_VISITORS >= 3) | (pl.count("client") == 0)
        is_shared |= may_be_shared & (pl.len() >= _BUSY_VIEWS)
    # Where visitors outnumber agents, they have addresses of their own in one IPv6 /64.
    is_one_address = 2 * pl.n_unique("agent") >= _VISITORS.clip(upper_bound=AGENT_HASHES)
    return (is_shared & is_one_address).over("address")


def _is_pooled(views: pl.DataFrame) -> pl.Expr:
    """Whether a view's network takes requests in turn, so that no address stays with one agent.

    A link is then followed from a page that another address fetched.
    """
    addresses, agent = pl.n_unique("address"), pl.col("agent")
    is_crowded = (addresses >= _EDGES) & (_EDGE_VISITORS * addresses <= _VISITORS)
    is_crowded &= pl.len() >= max(_ENOUGH_VIEWS, _EDGE_TRAFFIC * len(views))
    steps = (
        views.lazy()
        .filter(is_crowded.over("subnet"))
        .with_columns(
            new_agent=(agent != agent.shift()).over("address"), moved=_HAS_MOVED.over("agent")
        )
    )
    pools = (
        steps.group_by("subnet")
        .agg(pl.mean("new_agent", "moved", "orphan"))
        .filter(
            pl.max_horizontal("new_agent", "orphan") >= _MIXED, pl.col("moved") >= _ADDRESS_CHANGES
        )
    )
    return _SUBNET.is_in(pools.collect(engine="in-memory")["subnet"].implode())


def _is_scattered(views: pl.DataFrame) -> bool:
    """Whether each view of a visit comes from another address, in whatever network.

    Then a link's referrer is what its agent last fetched, though its visitor never did.
    """
    is_link = pl.col("referrer_kind") == "link"
    links, followed = views.select(is_link.sum(), (~pl.col("orphan")).sum()).row(0)
    if links < _ENOUGH_VIEWS or followed > links / 10:
        return False
    follows = _HAS_MOVED & (pl.col("referrer") == pl.col("url").shift())
    from_inner_page = is_link & ~pl.col("home").shift()  # any site's `/` may be the referrer
    agents = views.group_by("agent").agg(share=follows.filter(from_inner_page).mean())
    return bool(agents.select(pl.mean("share") >= _ADDRESS_CHANGES).item())


def _refuse_if_most(hidden: pl.DataFrame, views: pl.DataFrame) -> None:
    has_most_visitors = hidden["visitor"].n_unique() >= _HIDDEN_SHARE * views["visitor"].n_unique()
    if has_most_visitors and len(hidden) >= max(_ENOUGH_VIEWS, _HIDDEN_SHARE * len(views)):
        raise SemwumError(
            f"{len(hidden) / len(views):.0%} of the page views come from "
            f"{counted(hidden['address'].n_unique(), 'proxy or CDN address')}, and "
            "the log has no forwarded-for field, so visitors cannot be told apart. Log the "
            'X-Forwarded-For header: add "$http_x_forwarded_for" to nginx\'s log_format, '
            '"%{X-Forwarded-For}i" to Apache\'s LogFormat, or a custom field in IIS. '
            "If these are the visitors' own addresses, give `allow_proxy=True`."
        )
