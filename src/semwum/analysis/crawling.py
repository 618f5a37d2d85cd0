"""What search engines and AI companies read, beside what people read.

A crawler is known by its agent, which anybody can forge.
"""

import numpy as np
import polars as pl

from semwum.analysis.naming import iri_of, label_of, titles_of, url_of
from semwum.analysis.registry import analysis
from semwum.core.errors import SemwumError
from semwum.model import Model, sections
from semwum.traffic import BRANDS, KNOWN_CRAWLERS, SERVED, Crawls

_PURPOSES = KNOWN_CRAWLERS["purpose"].unique(maintain_order=True).to_list()
_IS_SERVED, _REQUESTS = pl.col("status").is_in(SERVED), pl.col("requests")


@analysis
def crawlers(model: Model) -> pl.DataFrame:
    """The search engines, AI companies and link indexes that fetch the site, by their agents.

    Parameters
    ----------
    model
        A model that was mined from access logs with agents.

    Returns
    -------
    polars.DataFrame
        A row for each `crawler`, busiest first: its `purpose` and `company`, its `requests` of any
        kind, the different `pages` that it was served, and the `errors` that it met.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import crawlers
    >>> crawlers(semwum.load("site.semwum")).filter(crawler="Googlebot")["purpose"].item()
    'search'
    """
    counts = (
        _requests(model)
        .group_by("crawler", "purpose", "company")
        .agg(
            _REQUESTS.sum(),
            pages=pl.col("digest").filter(_IS_SERVED).drop_nulls().n_unique(),
            errors=_REQUESTS.filter(pl.col("status") >= 400).sum(),
        )
    )
    return counts.sort("requests", "crawler", descending=[True, False])


@analysis
def crawled_concepts(model: Model, level: int | None = None) -> pl.DataFrame:
    """Which sections each kind of crawler reads.

    Parameters
    ----------
    model
        As for `crawlers`.
    level
        The level of the concepts, where the root is 1. By default the site's main sections.

    Returns
    -------
    polars.DataFrame
        A row for each `concept`, with its `concept_iri` and people's `views`, most viewed first. A
        column for each purpose has the pages' requests that were served. The last row, with no
        concept, is of the pages that the model lacks, as no person viewed them.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import crawled_concepts
    >>> crawled_concepts(semwum.load("site.semwum"))["search"].sum() > 0
    True
    """
    pages, hierarchy = _pages(model), model.hierarchy
    held, concepts = sections(hierarchy, level).nonzero()
    members = pages[held].with_columns(concept=concepts)
    served = (
        _requests(model).filter(_IS_SERVED).drop_nulls("digest").join(members, "digest", "left")
    )
    counts = served.group_by("concept").agg(
        _REQUESTS.filter(pl.col("purpose") == purpose).sum().alias(purpose) for purpose in _PURPOSES
    )
    views = members.group_by("concept").agg(pl.sum("views"))
    return (
        views.join(counts, "concept", "full", coalesce=True)
        .with_columns(pl.exclude("concept").fill_null(0))
        .sort(-pl.col("views"), "concept", nulls_last=True)
        .with_columns(label_of(hierarchy, "concept"), iri_of(hierarchy, "concept"))
    )


@analysis
def uncrawled_pages(model: Model) -> pl.DataFrame:
    """The pages that people view and that no search engine was served.

    Parameters
    ----------
    model
        As for `crawlers`.

    Returns
    -------
    polars.DataFrame
        The `page`, `title` and `views` of each that could be recommended, most viewed first. Only
        public pages are named, and such a page often is not, unless the site lists it.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import uncrawled_pages
    >>> uncrawled_pages(semwum.load("site.semwum")).columns
    ['page', 'title', 'views']
    """
    fetched = _requests(model).filter(_IS_SERVED, purpose="search")["digest"].drop_nulls()
    fetched = pl.concat([fetched, pl.Series(_crawls(model).fetched_earlier)])
    pages = _pages(model).filter(model.sessions.pages.recommendable)
    pages = pages.filter(pl.col("views") > 0, ~pl.col("digest").is_in(fetched.implode()))
    named = pages.select(url_of(model, "page"), titles_of(model, pages["page"]), "views")
    return named.sort("views", "page", descending=[True, False])


@analysis
def crawl_errors(model: Model) -> pl.DataFrame:
    """The errors that crawlers meet.

    Parameters
    ----------
    model
        As for `crawlers`.

    Returns
    -------
    polars.DataFrame
        The `url`, `status`, `requests` and number of `crawlers`, most met first. Refusals, files,
        rare errors and URLs that may be private are summed by status, with no `url`.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import crawl_errors
    >>> crawl_errors(semwum.load("site.semwum")).columns
    ['url', 'status', 'requests', 'crawlers']
    """
    errors, pages = _requests(model).filter(pl.col("status") >= 400), model.sessions.pages
    url = pl.col("url")
    is_hidden = pl.col("digest").is_in(pl.Series(pages.digests[~pages.public]).implode())
    counts = errors.group_by(pl.when(~is_hidden).then(url), "status").agg(
        _REQUESTS.sum(), crawlers=pl.n_unique("crawler")
    )
    return counts.sort(url.is_null(), -_REQUESTS, url, "status")


@analysis
def crawl_returns(model: Model) -> pl.DataFrame:
    """How many visits each company sends back for what its robots take.

    Parameters
    ----------
    model
        As for `crawlers`.

    Returns
    -------
    polars.DataFrame
        A row for each `company`, busiest first: its robots' `requests`, the `sessions` that came
        from its search engine or assistant, and the `requests_per_session`, if any came. Sources
        that fewer than three people came from are not counted.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import crawl_returns
    >>> crawl_returns(semwum.load("site.semwum")).columns
    ['company', 'requests', 'sessions', 'requests_per_session']
    """
    companies = _requests(model).group_by("company").agg(_REQUESTS.sum())
    sources = pl.Series(dtype=pl.String)
    if arrivals := model.sessions.arrivals:
        if (since := _crawls(model).since) is not None:
            arrivals = arrivals.take(model.sessions.starts >= since)
        sent = arrivals.to_frame().filter(pl.col("channel").is_in(["search", "AI assistant"]))
        sources = sent["source"]
    names = (rf"(?i)\b(?:{one}|{BRANDS.get(one, one)})\b" for one in companies["company"])
    sessions = pl.Series([sources.str.contains(name).sum() for name in names], dtype=pl.Int64)
    return companies.with_columns(
        sessions=sessions, requests_per_session=_REQUESTS / sessions.replace(0, None)
    ).sort("requests", "company", descending=[True, False])


def _crawls(model: Model) -> Crawls:
    if model.crawls is None:
        raise SemwumError(
            "Only an access log with user agents shows crawlers. Mine one, or mine it again if an "
            "earlier semwum read it."
        )
    return model.crawls


def _requests(model: Model) -> pl.DataFrame:
    return _crawls(model).to_frame().join(KNOWN_CRAWLERS, "crawler")


def _pages(model: Model) -> pl.DataFrame:
    """Each `page` by position, with its `digest` and people's `views`."""
    sessions = model.sessions
    positions = np.arange(len(sessions.pages))
    return pl.DataFrame(
        {"page": positions, "digest": sessions.pages.digests, "views": sessions.view_counts}
    )
