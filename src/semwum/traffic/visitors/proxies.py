"""Noticing that proxies hide the visitors, whose views would otherwise make false sessions."""

import polars as pl

from semwum.core.errors import SemwumError
from semwum.core.wording import counted
from semwum.traffic.pages.background import IS_SERVED
from semwum.traffic.requests.addresses import ADDRESSES_A_NETWORK
from semwum.traffic.requests.agents import AGENT_HASHES
from semwum.traffic.totals import Totals, earliest, sums

_ENOUGH_VIEWS = 30
_HIDDEN_SHARE = 0.6  # of the views and of the visitors, from which a log is refused
_EDGES = 8  # addresses in one network of a CDN, at the least
_EDGE_VISITORS = 1.2  # for each of those addresses
_EDGE_TRAFFIC = 0.005  # that network's share of the views
_AGENT_CHANGES = 0.6  # of its views, whose address last served another agent
_ADDRESS_CHANGES = 0.5  # of its views, whose agent came from another address within _RECENT
_RECENT = 600  # seconds
_ORPHANS = 0.7  # of its links, whose referrer this visitor never fetched
_SHARING = {"private": 4, "public": 10}  # visitors at one address, from which it is a proxy's
_FEW_ADDRESSES, _BUSY_VIEWS = 4, 200  # in a log of so few, so busy an address is one too
_SUBNET = (pl.col("address") // ADDRESSES_A_NETWORK).alias("subnet")
_HAS_MOVED = (pl.col("address") != pl.col("address").shift()) & (pl.col("time").diff() <= _RECENT)
_IS_CDN = pl.col("network") == "CDN"


def count_proxies(requests: pl.DataFrame) -> Totals:
    """Of a part's linked requests, those for pages, by how their address seems to be shared."""
    views = requests.select(
        *("visitor", "address", "agent", "network", "client", "visitor_loads", "time", "order"),
        *("url", "home", "referrer", _SUBNET),
        is_view=IS_SERVED & pl.col("kind").is_null() & ~pl.col("prefetch") & ~pl.col("prompt"),
        link=pl.col("referrer_kind") == "link",
        orphan=pl.when(pl.col("came_from").is_not_null()).then(pl.col("parent").is_null()),
    ).filter("is_view")
    opens = pl.col("visitor").ne_missing(pl.col("visitor").shift())
    addresses = (
        views.with_columns(opens=opens)
        .group_by("address", "subnet", "network")
        .agg(
            views=pl.len(),
            visitors=pl.sum("opens"),
            agents=pl.n_unique("agent"),
            has_agents=pl.count("client") > 0,
            loads=(pl.col("opens") & pl.col("visitor_loads")).sum(),
        )
    )
    is_private, visitors = pl.col("network") == "private", pl.col("visitors")
    sharing = pl.when(is_private).then(_SHARING["private"]).otherwise(_SHARING["public"])
    # Where visitors outnumber agents, they have addresses of their own in one IPv6 /64.
    is_one_address = 2 * pl.col("agents") >= visitors.clip(upper_bound=AGENT_HASHES)
    may_be_shared = is_private | (visitors >= 3) | ~pl.col("has_agents")
    is_mixed = _SUBNET.is_in(_mixed_subnets(views, addresses).implode())
    addresses = addresses.with_columns(
        pool=pl.when(is_mixed).then(_SUBNET),
        shared=is_one_address & (visitors >= sharing),
        busy=is_one_address & may_be_shared & (pl.col("views") >= _BUSY_VIEWS),
        subnet_loads=pl.sum("loads").over("subnet") > 0,
    )
    key = ["network", "pool", "shared", "busy", "subnet_loads"]
    values = {name: pl.col(name) for name in ("views", "visitors", "loads")}
    return Totals(
        addresses=sums(addresses, key, addresses=pl.lit(1), **values),
        steps=earliest(views),
        mixed_steps=earliest(views.filter(is_mixed)),
    )


def behind_proxies(totals: Totals) -> pl.Expr:
    """Whether a request or a record came through a CDN. Refuses a log where most are hidden."""
    addresses, views = totals["addresses"], pl.col("views")
    if _is_scattered(totals["steps"]):
        _refuse_if_most(addresses, addresses)
    is_pool = pl.col("pool").is_in(_taking_turns(totals["mixed_steps"]).implode()).fill_null(False)
    is_pool &= views.sum().over("pool") >= _EDGE_TRAFFIC * views.sum()
    is_shared = pl.col("shared") | (pl.col("busy") & (pl.sum("addresses") <= _FEW_ADDRESSES))
    # A scraper also changes its agent, but unlike the site's readers it loads no assets.
    if addresses.filter(~is_shared, ~is_pool, ~_IS_CDN)["loads"].sum() >= _ENOUGH_VIEWS / 3:
        is_shared, is_pool = is_shared & pl.col("subnet_loads"), is_pool & pl.col("subnet_loads")
    _refuse_if_most(addresses.filter(is_shared | is_pool | _IS_CDN), addresses)
    hidden = addresses.filter(is_pool | _IS_CDN)
    if hidden["views"].sum() < _ENOUGH_VIEWS:  # a few may be people on its VPN
        return pl.lit(False)
    return _IS_CDN | _SUBNET.is_in(addresses.filter(is_pool, ~_IS_CDN)["pool"].to_list())


def _mixed_subnets(views: pl.DataFrame, addresses: pl.DataFrame) -> pl.Series:
    """Networks where no address stays with one agent, or links come from pages it never fetched."""
    subnets = addresses.group_by("subnet").agg(pl.sum("views", "visitors"), addresses=pl.len())
    crowded = subnets.filter(
        pl.col("addresses") >= _EDGES,
        pl.col("views") >= _ENOUGH_VIEWS,
        pl.col("visitors") >= _EDGE_VISITORS * pl.col("addresses"),
    )
    changes = views.join(crowded, "subnet", "semi").sort("time", "agent")
    changes = changes.with_columns(
        new_agent=(pl.col("agent") != pl.col("agent").shift()).over("address")
    )
    shares = changes.group_by("subnet").agg(pl.mean("new_agent", "orphan"))
    return shares.filter((pl.col("new_agent") >= _AGENT_CHANGES) | (pl.col("orphan") >= _ORPHANS))[
        "subnet"
    ]


def _taking_turns(steps: pl.DataFrame) -> pl.Series:
    """The networks of some views, in order of time, whose agents have just had another address."""
    shares = (
        steps.with_columns(moved=_HAS_MOVED.over("agent")).group_by("subnet").agg(pl.mean("moved"))
    )
    return shares.filter(pl.col("moved") >= _ADDRESS_CHANGES)["subnet"]


def _is_scattered(steps: pl.DataFrame) -> bool:
    """Whether each of a visit's views, in order of time, comes from another address, anywhere.

    Then a link's referrer is what its agent last fetched, though its visitor never did.
    """
    links = steps["link"].sum()
    if links < _ENOUGH_VIEWS or (~steps["orphan"]).sum() > links / 10:
        return False
    follows = _HAS_MOVED & (pl.col("referrer") == pl.col("url").shift())
    is_telling = pl.col("link") & ~pl.col("home").shift()  # any site's `/` may be the referrer
    agents = steps.group_by("agent").agg(share=follows.filter(is_telling).mean())
    return bool(agents.select(pl.mean("share") >= _ADDRESS_CHANGES).item())


def _refuse_if_most(proxies: pl.DataFrame, addresses: pl.DataFrame) -> None:
    hidden, total = (part.select("views", "visitors").sum().row(0) for part in (proxies, addresses))
    if (
        hidden[0] >= max(_ENOUGH_VIEWS, _HIDDEN_SHARE * total[0])
        and hidden[1] >= _HIDDEN_SHARE * total[1]
    ):
        raise SemwumError(
            f"{hidden[0] / total[0]:.0%} of the page views come from "
            f"{counted(int(proxies['addresses'].sum()), 'proxy or CDN address')}, and "
            "the log has no forwarded-for field, so visitors cannot be told apart. Log the "
            'X-Forwarded-For header: add "$http_x_forwarded_for" to nginx\'s log_format, '
            '"%{X-Forwarded-For}i" to Apache\'s LogFormat, or a custom field in IIS. '
            "If these are the visitors' own addresses, give `allow_proxy=True`."
        )
