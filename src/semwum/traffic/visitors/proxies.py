"""Noticing that proxies hide the visitors, whose views would otherwise make false sessions."""

import polars as pl

from semwum.core.errors import SemwumError
from semwum.core.wording import counted
from semwum.traffic.requests.addresses import ADDRESSES_A_NETWORK
from semwum.traffic.requests.agents import AGENT_HASHES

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
_NETWORK = (pl.col("address") // ADDRESSES_A_NETWORK).alias("network_hash")


def behind_proxies(views: pl.DataFrame) -> pl.Series:
    """Which views, by visitor and time, came through a CDN. Refuses a log where most are hidden."""
    visitor = pl.col("visitor")
    opens = views.select(visitor.ne_missing(visitor.shift())).to_series()
    columns = views.select("address", "agent", "network", "client", "visitor_loads")
    visitors = columns.with_row_index().filter(opens)
    addresses = (
        visitors.with_columns(
            views=pl.col("index").shift(-1, fill_value=len(views)) - pl.col("index")
        )
        .group_by("address", "network")
        .agg(
            pl.sum("views"),
            visitors=pl.len(),
            agents=pl.n_unique("agent"),
            with_agent=pl.count("client"),
            loads=pl.col("visitor_loads").sum(),
        )
    )
    is_cdn = (pl.col("network") == "CDN") | _NETWORK.is_in(
        _cdn_networks(views, addresses).implode()
    )
    if _is_scattered(views):
        _refuse_if_most(addresses, addresses)
    is_private, count = pl.col("network") == "private", pl.col("visitors")
    is_shared = count >= pl.when(is_private).then(_SHARING["private"]).otherwise(_SHARING["public"])
    if len(addresses) <= _FEW_ADDRESSES:  # then it takes less to tell, and agents may be missing
        is_shared |= (pl.col("views") >= _BUSY_VIEWS) & (
            is_private | (count >= 3) | (pl.col("with_agent") == 0)
        )
    # Where visitors outnumber agents, they have addresses of their own in one IPv6 /64.
    is_shared &= 2 * pl.col("agents") >= count.clip(upper_bound=AGENT_HASHES)
    # A scraper also changes its agent, but unlike the site's readers it loads no assets.
    if addresses.filter(~is_shared, ~is_cdn)["loads"].sum() >= _ENOUGH_VIEWS / 3:
        is_real = pl.col("loads").sum().over(_NETWORK) > 0
        is_shared, is_cdn = is_shared & is_real, is_cdn & (is_real | (pl.col("network") == "CDN"))
    _refuse_if_most(addresses.filter(is_shared | is_cdn), addresses)
    edges = addresses.filter(is_cdn, pl.col("network") != "CDN")["address"]
    is_hidden = (views["network"] == "CDN") | views["address"].is_in(edges.implode())
    return is_hidden & (is_hidden.sum() >= _ENOUGH_VIEWS)  # a few may be people on its VPN


def _cdn_networks(views: pl.DataFrame, addresses: pl.DataFrame) -> pl.Series:
    """Networks whose addresses take requests in turn, so that none stays with one agent.

    A link is then followed from a page that another address fetched.
    """
    networks = addresses.group_by(_NETWORK).agg(pl.sum("views", "visitors"), addresses=pl.len())
    pools = networks.filter(
        pl.col("addresses") >= _EDGES,
        pl.col("views") >= max(_ENOUGH_VIEWS, _EDGE_TRAFFIC * len(views)),
        pl.col("visitors") >= _EDGE_VISITORS * pl.col("addresses"),
    )["network_hash"]
    if pools.is_empty():
        return pools
    is_orphan = pl.when(pl.col("came_from").is_not_null()).then(pl.col("parent").is_null())
    inside = views.select("address", "agent", "time", _NETWORK, orphan=is_orphan).sort(
        "time", "address", "agent"
    )
    inside = inside.filter(pl.col("network_hash").is_in(pools.implode()))
    address, agent, time = pl.col("address"), pl.col("agent"), pl.col("time")
    changes = inside.with_columns(
        new_agent=(agent != agent.shift()).over("address"),
        new_address=((address != address.shift()) & (time.diff() <= _RECENT)).over("agent"),
    )
    shares = changes.group_by("network_hash").agg(pl.mean("new_agent", "new_address", "orphan"))
    is_mixed = (pl.col("new_agent") >= _AGENT_CHANGES) | (pl.col("orphan") >= _ORPHANS)
    return shares.filter(is_mixed, pl.col("new_address") >= _ADDRESS_CHANGES)["network_hash"]


def _is_scattered(views: pl.DataFrame) -> bool:
    """Whether each request of a visit comes from another address, in whatever network.

    Then a link's referrer is what its agent last fetched, though its visitor never did.
    """
    is_link = views["referrer_kind"] == "link"
    if is_link.sum() < _ENOUGH_VIEWS or views["parent"].count() > is_link.sum() / 10:
        return False
    steps = views.select("address", "agent", "time", "url", "home", "referrer", link=is_link)
    follows = (pl.col("referrer") == pl.col("url").shift()) & (pl.col("time").diff() <= _RECENT)
    follows &= pl.col("address") != pl.col("address").shift()
    is_telling = pl.col("link") & ~pl.col("home").shift()  # any site's `/` may be the referrer
    agents = steps.sort("time").group_by("agent").agg(share=follows.filter(is_telling).mean())
    return bool(agents.select(pl.mean("share") >= _ADDRESS_CHANGES).item())


def _refuse_if_most(proxies: pl.DataFrame, addresses: pl.DataFrame) -> None:
    hidden, total = (part.select("views", "visitors").sum().row(0) for part in (proxies, addresses))
    if (
        hidden[0] >= max(_ENOUGH_VIEWS, _HIDDEN_SHARE * total[0])
        and hidden[1] >= _HIDDEN_SHARE * total[1]
    ):
        raise SemwumError(
            f"{hidden[0] / total[0]:.0%} of the page views come from "
            f"{counted(len(proxies), 'proxy or CDN address')}, and "
            "the log has no forwarded-for field, so visitors cannot be told apart. Log the "
            'X-Forwarded-For header: add "$http_x_forwarded_for" to nginx\'s log_format, '
            '"%{X-Forwarded-For}i" to Apache\'s LogFormat, or a custom field in IIS. '
            "If these are the visitors' own addresses, give `allow_proxy=True`."
        )
