"""Fleets: many addresses with browsers' agents, of which each takes a page and does nothing else.

The expressions here are over the visitors of `robots`. A visitor is `idle` if they load no asset
and follow no link. A group shares an agent, a network, or the folder of its first page.
"""

import polars as pl

from semwum.traffic.requests.addresses import ADDRESSES_A_NETWORK

_SIZE = 20  # visitors in a fleet, at the least
_IDLE_SHARE = 2 / 3  # of a group's arrivals from a search, where people load assets
_IDLE_LEAD = 4  # and so many times the share of people who load none
_ACTIVITY = 1 / 50  # of the links that as many other visitors would follow
_LARGE = 100  # visitors with one agent
_MANY_PAGES = 10  # since one popular page may well be read and left
_NETWORK = pl.col("address") // ADDRESSES_A_NETWORK


def in_fleet_by_assets(loading_share: float) -> pl.Expr:
    """Where that share of people load assets: whether a visitor's group of searchers mostly do not.

    Here a group may also be those of one first page, or of the whole site.
    """
    is_counted = pl.col("expects_assets") & pl.col("searched")
    idle, least_share = (is_counted & pl.col("idle")).sum(), _IDLE_LEAD * (1 - loading_share)
    is_fleet = (idle >= _SIZE) & (idle >= max(_IDLE_SHARE, least_share) * is_counted.sum())
    groups = pl.col("agent"), _NETWORK, pl.col("folder"), pl.col("target")
    return pl.any_horizontal(is_fleet, *(is_fleet.over(group) for group in groups))


def in_fleet_by_links() -> pl.Expr:
    """Where assets tell nothing: whether a visitor's group follows far fewer links than others."""
    is_counted = pl.col("expects_assets")
    is_active = is_counted & ~pl.col("idle")

    def is_inactive(group: pl.Expr) -> pl.Expr:
        size, active = is_counted.sum().over(group), is_active.sum().over(group)
        expected = size * (is_active.sum() - active) / (is_counted.sum() - size).clip(_SIZE)
        return (expected >= _SIZE) & (active <= _ACTIVITY * expected)

    # An app's own browser is also left at once. So an agent must be most of the site's visitors,
    # or mostly take pages at which no reader arrives.
    is_most = is_counted.sum().over("agent") >= pl.max_horizontal(is_counted.sum() / 2, _LARGE)
    is_unread = ~pl.col("target").is_in(pl.col("target").filter(is_active).implode())
    has_many_pages = pl.col("target").n_unique() >= _MANY_PAGES
    takes_unread = (has_many_pages & (is_unread.mean() >= 0.5)).over("agent")
    by_agent = is_inactive(pl.col("agent")) & (is_most | takes_unread)
    by_folder = is_inactive(pl.col("folder")) & has_many_pages.over("folder")
    return (by_agent | is_inactive(_NETWORK) | by_folder) & (is_active.sum() >= _SIZE)
