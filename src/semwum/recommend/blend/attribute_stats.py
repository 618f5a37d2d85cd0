"""Statistics of an attribute and a target page. They serve pages with little usage, or none."""

from enum import IntEnum

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, scaled
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.attributes import PageAttributes
from semwum.recommend.blend.first_views import FirstViews
from semwum.recommend.blend.index import TopKIndex


class AttributeStat(IntEnum):
    """The columns of the index from an attribute to its targets."""

    FORWARD = 0  # the rate of transitions to the target, averaged over the attribute's pages
    MEMBER = 1  # the target has the attribute, and this share of its pages' recent sessions
    BACKWARD = 2  # the rate of transitions from the target, averaged likewise
    BREADTH = 3  # the target follows many of the attribute's pages, however seldom
    IDF_SHARE = 4  # the attribute's share of the inverse page frequency of the target's attributes
    CLOSENESS = 5  # the target lies few levels below the concept or directory


def attribute_index(views: FirstViews, attributes: PageAttributes, members: csr_array) -> TopKIndex:
    """Each attribute's strongest recommendable targets. `members` is attributes by pages."""
    sizes, support, departures = attributes.sizes[:-1], views.support, views.departures

    def mean(page_weights: Floats) -> csr_array:
        return scaled(members, 1 / (members @ page_weights + 1), page_weights)

    popularity = views.count(views.pages, views.recency**const.MEMBER_RECENCY_POWER)
    page_forward = scaled(views.transitions, 1 / np.maximum(departures, 1))
    forward, member = (
        mean(departures**0.5) @ page_forward,
        mean(popularity + const.MEMBER_PSEUDOCOUNT),
    )
    backward = mean(support**0.5) @ scaled(views.transitions.T, 1 / (support + 1))
    idf = np.log((views.page_count + 1) / (sizes + const.RARITY_PSEUDOCOUNT))
    columns = {
        AttributeStat.FORWARD: forward,
        AttributeStat.MEMBER: member,
        AttributeStat.BACKWARD: backward,
        AttributeStat.BREADTH: mean(departures.clip(max=const.BREADTH_CAP)) @ page_forward.sqrt(),
        AttributeStat.IDF_SHARE: scaled(members, idf, 1 / (idf @ members + 1)),
        AttributeStat.CLOSENESS: _closeness(attributes, members),
    }
    strength = forward + member + const.KEEP_ATTRIBUTE_BACKWARD * backward
    strength = scaled(strength, None, views.sessions.pages.recommendable)
    k = np.minimum(const.ATTRIBUTE_TARGETS, const.ATTRIBUTE_TARGETS_PER_PAGE * sizes)
    return TopKIndex.of(strength, k, [columns[stat] for stat in AttributeStat])


def _closeness(attributes: PageAttributes, members: csr_array) -> csr_array:
    levels = attributes.levels[:-1].astype(float)
    page_levels = scaled(members, levels).max(axis=0).toarray()
    above = levels.repeat(np.diff(members.indptr))
    closeness = members.copy()
    closeness.data *= const.LEVEL_DECAY ** (page_levels[members.indices] - above) * (above > 0)
    return closeness
