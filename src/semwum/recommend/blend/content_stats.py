"""Statistics of a viewed page and a target page that need no usage of the viewed one."""

from enum import IntEnum

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import TINY, Floats, Mask, scaled, top_n, top_n_product, without_diagonal
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.first_views import FirstViews
from semwum.recommend.blend.index import TopKIndex
from semwum.recommend.blend.page_graphs import PageGraphs


class ContentStat(IntEnum):
    """The columns of the index from a page to the targets that its content suggests."""

    SIMILAR = 0  # the target's page similarity, if it is among the nearest pages
    SIMILAR_FORWARD = 1  # the rate of transitions to the target, averaged over those pages
    TEXT = 2  # as SIMILAR, by the site's text
    TEXT_FORWARD = 3
    LINK = 4  # how prominently the page links to the target, or mentions it
    LINK_FORWARD = 5  # that, times the rate at which links to the target are followed
    LINKED_FROM = 6  # how prominently the target links to the page, or mentions it
    LINK_NEARBY = 7  # the share of the nearest pages by text that link to the target


def content_index(views: FirstViews, graphs: PageGraphs, of_pages: Mask) -> TopKIndex:
    """The strongest recommendable targets of each page in `of_pages`."""
    k = int(np.clip(const.TOTAL_CONTENT_PAIRS // views.page_count, 1, const.MAX_PAIRS))
    departures = views.departures
    forward = scaled(views.transitions, 1 / np.maximum(departures, 1))
    strongest = top_n(forward, const.BORROWED_TRANSITIONS)
    similar, text, links = (
        scaled(g, of_pages) for g in (graphs.similar, graphs.text, graphs.links)
    )

    def borrowed(nearest: csr_array, rows: csr_array, weights: Floats | None = None) -> csr_array:
        weighted = scaled(nearest, None, weights)
        return top_n_product(scaled(weighted, 1 / (weighted.sum(axis=1) + TINY)), rows, k)

    trust = departures.clip(max=const.BORROWED_CAP) ** 0.5
    offered = scaled(graphs.links, trust)
    followed = offered.sign().multiply(forward).T @ trust
    follow_rate = (followed + const.FOLLOW_PSEUDOCOUNT) / (offered.sum(axis=0) + 1)
    columns = {
        ContentStat.SIMILAR: similar,
        ContentStat.SIMILAR_FORWARD: borrowed(similar, strongest, trust),
        ContentStat.TEXT: text,
        ContentStat.TEXT_FORWARD: borrowed(text, strongest, trust),
        ContentStat.LINK: links,
        ContentStat.LINK_FORWARD: scaled(links, None, follow_rate),
        ContentStat.LINKED_FROM: scaled(graphs.links.T, of_pages),
        ContentStat.LINK_NEARBY: borrowed(text, graphs.links),
    }
    strength = sum(
        weight * columns[stat] for stat, weight in zip(ContentStat, const.KEEP_CONTENT, strict=True)
    )
    strength = scaled(without_diagonal(strength), None, views.sessions.pages.recommendable)
    return TopKIndex.of(strength, k, [columns[stat] for stat in ContentStat])
