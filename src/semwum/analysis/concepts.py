"""Views by concept, for the whole site and for each profile."""

import numpy as np
import polars as pl

from semwum.analysis.registry import analysis
from semwum.core.arrays import columns_of, largest
from semwum.hierarchy import ROOT, rows_of
from semwum.model import Model

MIN_SHARE = 0.05  # of a profile's pages, for a concept to be one of its own


@analysis
def concept_views(model: Model) -> pl.DataFrame:
    """The viewed concepts as a tree, each under its deepest parent.

    Parameters
    ----------
    model
        A mined model.

    Returns
    -------
    polars.DataFrame
        A row for each concept, parents first: its `iri`, `label` and `parent`, whether it
        `is_url`, the `views` of all pages below it, its `spi`, and the `own_views` of the public
        pages that it holds directly. `weight` and `own_weight` are those views divided among the
        concepts that hold each page, so that they add up along the tree.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import concept_views
    >>> concept_views(semwum.load("site.semwum")).select("label", "parent").row(0)
    ('Department of Computing', None)
    """
    hierarchy = model.hierarchy
    claims, public = hierarchy.claims, hierarchy.pages.public
    divided = hierarchy.views / claims.sum(axis=1)
    weights = (divided @ claims).tolist()
    parents = [above[-1] if above else ROOT for above in rows_of(hierarchy.parents)]
    for concept in range(len(weights) - 1, ROOT, -1):
        weights[parents[concept]] += weights[concept]
    return pl.DataFrame(
        {
            "iri": hierarchy.iris,
            "label": hierarchy.labels,
            "parent": pl.Series([None, *(hierarchy.iris[p] for p in parents[1:])], dtype=pl.String),
            "is_url": hierarchy.from_urls,
            "views": hierarchy.counts,
            "spi": hierarchy.spi,
            "own_views": (hierarchy.views * public) @ claims,
            "weight": weights,
            "own_weight": (divided * public) @ claims,
        }
    ).filter(hierarchy.named & (hierarchy.counts > 0))


@analysis
def concept_pages(model: Model, top: int = 1_000) -> pl.DataFrame:
    """The most viewed public pages, under the concepts that hold them directly.

    Parameters
    ----------
    model
        A mined model.
    top
        The most pages to return.

    Returns
    -------
    polars.DataFrame
        A row for each `page` and the `iri` of each of its concepts, with the most `views` first.
        `weight` is those views divided among the page's concepts, as in `concept_views`.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import concept_pages
    >>> concept_pages(semwum.load("site.semwum"), top=1)["page"][0]
    '/admissions/'
    """
    hierarchy = model.hierarchy
    views = hierarchy.views * hierarchy.pages.public
    rows = [
        (hierarchy.pages.urls[page], hierarchy.iris[concept], count, count / len(concepts))
        for page in largest(views, top).tolist()
        if (count := int(views[page]))
        for concepts in [columns_of(hierarchy.claims, page)]
        for concept in concepts[hierarchy.named[concepts]].tolist()
    ]
    schema = {"page": str, "iri": str, "views": int, "weight": float}
    return pl.DataFrame(rows, schema, orient="row")


@analysis
def profile_concepts(model: Model) -> pl.DataFrame:
    """Every profile against the concepts that set any profile apart.

    Parameters
    ----------
    model
        A mined model.

    Returns
    -------
    polars.DataFrame
        A row for each `profile` and concept, with the concept's `iri` and `label`, the `share` of
        the profile's pages that lie under it, and the `site_share` for everyone. `rank` is 1 for
        the profile's most telling concept, and null for one that tells only about other profiles.
        A URL with a single page under it does not count as a concept.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import profile_concepts
    >>> profile_concepts(semwum.load("site.semwum")).filter(profile=1, rank=1)["label"].item()
    'Admissions'
    """
    hierarchy = model.hierarchy
    is_section = hierarchy.named & (~hierarchy.from_urls | (hierarchy.ancestry.sum(axis=0) > 1))
    ranks = []
    for profile in model.profiles:
        telling = (hierarchy.index[c.iri] for c in profile.concepts if c.weight >= MIN_SHARE)
        ranks.append({c: n for n, c in enumerate((c for c in telling if is_section[c]), 1)})
    concepts = sorted(set().union(*ranks))
    under, visits = hierarchy.ancestry[:, concepts], model.sessions.session_counts
    shares = np.minimum((model.audiences.weights @ under).toarray(), 1).tolist()
    site_shares = (visits @ under / visits.sum()).tolist()
    rows = [
        (profile.id, hierarchy.iris[c], hierarchy.labels[c], rank.get(c), share, site_share)
        for profile, rank, own in zip(model.profiles, ranks, shares, strict=True)
        for c, share, site_share in zip(concepts, own, site_shares, strict=True)
    ]
    schema = {"profile": int, "iri": str, "label": str, "rank": int}
    return pl.DataFrame(rows, schema | {"share": float, "site_share": float}, orient="row")
