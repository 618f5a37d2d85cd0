"""Aliases of pages: spellings that the server treats alike, and the URLs that pages moved from."""

from collections.abc import Sequence

import polars as pl

from semwum.traffic.pages.view_counts import is_same_size, median_sizes
from semwum.urls import covered

_DOUBT = 2  # pairs that are counted against a site before its own


def with_aliases(
    urls: pl.DataFrame, views: pl.DataFrame, redirects: pl.DataFrame, exclude: Sequence[str]
) -> pl.DataFrame:
    """The URL table, where an alias has the `page` that it shows, and its own digest as `alias`.

    `views` and `redirects` are this site's, from `count_views`. Of the user's globs, only those to
    `exclude` act on a page through its alias.
    """
    urls = urls.with_columns(alias=pl.lit(None, pl.UInt64))
    urls = _merged(urls, _spellings(urls, views))
    moves = _moves(urls, views, redirects)
    # That a page is public says nothing of the URL that it had before.
    has_moved = pl.col("page").is_in(moves["page"].implode())
    urls = _merged(urls.with_columns(shown=pl.when(~has_moved).then("shown")), moves)
    hidden = covered(urls.drop_nulls(["alias", "text"])["text"], exclude)
    is_own, is_hidden = pl.col("alias").is_null(), pl.col("text").is_in(hidden)
    return urls.with_columns(
        pl.col("as_page", "allowed") & is_own,
        pl.col("excluded") & (is_own | is_hidden.fill_null(bool(exclude))),
    )


def _merged(urls: pl.DataFrame, aliases: pl.DataFrame) -> pl.DataFrame:
    """Give each alias's `page` its `canonical` one."""
    aliases = aliases.select("page", "canonical").unique("page", keep="first")
    urls = urls.join(aliases, "page", "left", maintain_order="left")
    is_alias = pl.col("canonical").is_not_null()
    return urls.with_columns(
        page=pl.coalesce("canonical", "page"),
        alias=pl.coalesce("alias", pl.when(is_alias).then("page")),
    ).drop("canonical")


def _spellings(urls: pl.DataFrame, views: pl.DataFrame) -> pl.DataFrame:
    """Each `page` that the server takes for a more viewed one that is spelled nearly the same.

    Their sizes show that. Where there are none, one of the two must be the plain spelling, and the
    site must have several such pairs.
    """
    plain = pl.col("page") - pl.col("path") + pl.col("folded").fill_null(pl.col("path"))
    pages = urls.select("page", plain=plain)
    views = views.hstack(pages[views["url"]])
    viewed = views.group_by("page", "plain").agg(pl.sum("views"))
    viewed = viewed.filter(pl.col("plain").is_duplicated())
    sizes = median_sizes(views.join(viewed, "page", "semi"), "page")
    viewed = viewed.join(sizes, "page", "left").sort("views", "page", descending=True)
    size, canonical = pl.col("size"), pl.col("canonical")
    pairs = viewed.with_columns(
        canonical=pl.first("page").over("plain"),
        same=is_same_size(size, size.first()).over("plain"),
    ).filter(pl.col("page") != canonical)
    has_plain = (pl.col("plain") == pl.col("page")) | (pl.col("plain") == canonical)
    on_site = pl.col("same").fill_null(has_plain).sum() / (pl.len() + _DOUBT)
    return pairs.filter(pl.col("same").fill_null(has_plain & (on_site > 0.5)))


def _moves(urls: pl.DataFrame, views: pl.DataFrame, redirects: pl.DataFrame) -> pl.DataFrame:
    """Each `page` that is no longer served, with the `canonical` one that took its place.

    A permanent redirect leads people there. That page must be new and take the place of no other,
    since the URL of a page that was deleted often leads to the home page or to a section.
    """
    if redirects.is_empty():
        return urls.select("page", canonical="page").clear()
    pages = urls.filter("is_page", pl.col("alias").is_null())
    pages = pages.sort(pl.col("parameters").list.len(), "id").unique("page", keep="first")
    served = views.select("first", "last", page=urls["page"][views["url"]]).drop_nulls()
    spans = served.group_by("page").agg(pl.min("first"), pl.max("last"))
    old = spans.join(pages.select("page", "folder", "leaf", "home"), "page")
    new = old.rename(lambda name: "canonical" if name == "page" else f"new_{name}")

    followed = redirects.with_columns(
        page=urls["page"][redirects["url"]], canonical=urls["page"][redirects["landing"]]
    )
    followed = followed.group_by("page", "canonical").agg(pl.sum("redirects"), time=pl.max("last"))
    is_usual = 2 * pl.col("redirects") > pl.sum("redirects").over("page")
    followed = followed.filter(is_usual).join(old, "page").join(new, "canonical")
    redirected = followed.filter(
        pl.col("last") < pl.min_horizontal("time", "new_first"), ~pl.col("new_home")
    ).filter(pl.col("canonical").is_unique())
    unredirected = _with_their_folder(redirected, old, new).join(redirected, "page", "anti")
    both = (part.select("page", "canonical") for part in (redirected, unredirected))
    return _to_the_end(pl.concat(both))


def _with_their_folder(moved: pl.DataFrame, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """The pages that left a folder along with some that `moved`, though no redirect shows it.

    Such a page's views end before those of its namesake in the new folder begin, and before the
    redirects of the others end.
    """
    is_refiled = (pl.col("leaf") == pl.col("new_leaf")) & (pl.col("folder") != pl.col("new_folder"))
    folders = moved.filter(is_refiled).group_by("folder", "new_folder").agg(moved_by=pl.min("time"))
    pairs = folders.join(old, "folder").join(
        new, left_on=["new_folder", "leaf"], right_on=["new_folder", "new_leaf"]
    )
    return pairs.filter(
        pl.col("page").is_unique(),
        pl.col("canonical").is_unique(),
        pl.col("last") < pl.min_horizontal("new_first", "moved_by"),
    )


def _to_the_end(moves: pl.DataFrame) -> pl.DataFrame:
    """The moves, each to where its page is now. Each leads to a page that was viewed later."""
    while moves["canonical"].is_in(moves["page"].implode()).any():
        moves = moves.with_columns(pl.col("canonical").replace(moves["page"], moves["canonical"]))
    return moves
