"""How pages relate apart from usage: by the page similarity, by their text, and by their links.

This is how a page with little usage, or none, borrows from others.
"""

import re
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from scipy.sparse import csr_array

from semwum.content import Site
from semwum.core.arrays import (
    TINY,
    Mask,
    largest_positive,
    scaled,
    top_n,
    top_n_product,
    without_diagonal,
)
from semwum.core.errors import SemwumError
from semwum.hierarchy import Hierarchy, UrlWords
from semwum.recommend.base import Usage
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.first_views import PageCounts
from semwum.recommend.blend.index import count_matrix
from semwum.recommend.blend.page_pairs import Columns, PairStat
from semwum.runtime.progress import notes
from semwum.sessions import UNKNOWN
from semwum.similarity import nearest_pages, page_similarity

_QUALIFIER = re.compile(r"(\s*|_)\([^()]*\)$")  # as in "Mercury (planet)"


class PageGraphs(NamedTuple):
    """Each is pages by pages, with a few entries in a row and none for a private page."""

    similar: csr_array  # the nearest pages by the model's page similarity
    text: csr_array  # the nearest pages by the site's own text, or else by their URLs' words
    links: csr_array  # how prominently a page links to another, or mentions its title

    @classmethod
    def of(cls, usage: Usage, words: csr_array) -> "PageGraphs":
        """`words` is the words of URLs by the pages that have them."""
        hierarchy, site, public = usage.hierarchy, usage.site, usage.sessions.pages.public
        views = (usage.sessions.session_counts + 1) * public
        similar = links = csr_array((len(views),) * 2, dtype=np.float32)
        count = min(const.SIMILAR_PAGES, const.TOTAL_PAIRS // len(views) + 1)
        try:
            measure = usage.page_similarity
        except SemwumError as error:  # a plug-in that the model was mined with may be missing
            notes.warning("`blend` is learned without the page similarity. %s", error)
        else:
            similar = nearest_pages(measure, views, count)
        if site:
            by_text = page_similarity("text", hierarchy, site=site)
            text = nearest_pages(by_text, views, count)
            links = _links(hierarchy, site).maximum(_mentions(hierarchy, site))
            links = top_n(without_diagonal(links), const.MAX_PAIRS)
        else:
            rarity = 1 / np.diff(words.indptr).clip(1)
            most_viewed = top_n(scaled(words, None, views), count).sign()
            shared = top_n_product(scaled(words.T, None, rarity), most_viewed, count)
            text = without_diagonal(shared)
        return cls(*(scaled(graph, public, public) for graph in (similar, text, links)))

    def columns(self, counts: PageCounts, of_pages: Mask, limit: int) -> Columns:
        """What the content of the pages in `of_pages` suggests, borrowing up to `limit` targets."""

        def borrowed(nearest: csr_array) -> csr_array:
            weighted = scaled(nearest, None, trust)
            shares = scaled(weighted, 1 / (weighted.sum(axis=1) + TINY))
            return without_diagonal(top_n_product(shares, strongest, limit))

        strongest = top_n(counts.forward, const.BORROWED_TRANSITIONS)
        trust = counts.departures.clip(max=const.BORROWED_CAP) ** 0.5
        similar, text, links = (scaled(graph, of_pages) for graph in self)
        offered = scaled(self.links, trust)
        followed = offered.sign().multiply(counts.forward).T @ trust
        follow_rate = (followed + const.FOLLOW_PSEUDOCOUNT) / (offered.sum(axis=0) + 1)
        return {
            PairStat.SIMILAR: similar,
            PairStat.SIMILAR_FORWARD: borrowed(similar),
            PairStat.TEXT: text,
            PairStat.TEXT_FORWARD: borrowed(text),
            PairStat.LINK: links,
            PairStat.LINK_FORWARD: scaled(links, None, follow_rate),
        }


def _links(hierarchy: Hierarchy, site: Site) -> csr_array:
    """A link in the main content weighs more the earlier it is. Any other weighs little."""
    found = [
        (page.url, target, weight)
        for page in site.pages
        for target, weight in (
            dict.fromkeys(page.links, const.MENU_LINK_WEIGHT)
            | {url: place**-const.LINK_DECAY for place, url in enumerate(page.text_links, 1)}
        ).items()
    ]
    sources = hierarchy.pages.find(source for source, _, _ in found)
    targets = hierarchy.pages.find(target for _, target, _ in found)
    weights = np.array([weight for _, _, weight in found])
    known = (sources != UNKNOWN) & (targets != UNKNOWN)
    shape = (len(hierarchy.pages),) * 2
    return count_matrix(sources[known], targets[known], shape, weights[known]).minimum(1)


def _mentions(hierarchy: Hierarchy, site: Site) -> csr_array:
    """Weighted like links. A title that several pages have stands for the most viewed."""
    from semwum.content import first_mentions, site_language

    pages = hierarchy.pages
    texts = [own.text if url and (own := site.get(url)) else "" for url in pages.urls]
    named = largest_positive((hierarchy.views + 1) * pages.recommendable, len(pages))
    names = [_name(hierarchy.titles[page], pages.urls[page]) for page in named.tolist()]
    places = first_mentions(texts, names, site_language(site)).tocoo()
    weights = places.data**-const.LINK_DECAY
    return count_matrix(places.row, named[places.col], (len(pages),) * 2, weights)


def _name(title: str, url: str) -> str:
    if title:
        return _QUALIFIER.sub("", title)
    words = UrlWords.of(_QUALIFIER.sub("", unquote(url)))
    return (words.query or words.path)[-1] if words.is_named and words.path + words.query else ""
