"""What the pages that share a trait have in common, for pages whose own usage is thin or none."""

from enum import IntEnum

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, scaled
from semwum.recommend.blend.history import History
from semwum.recommend.blend.table import Table
from semwum.recommend.blend.traits import Traits

KEEP = 60  # targets of a trait
KEEP_FOR_EACH_PAGE = 8


class Kin(IntEnum):
    """The columns of a link from a trait to a target."""

    NEXT = 0  # the target follows the trait's pages
    MEMBER = 1  # the target's share of the trait's sessions
    BACK = 2  # the target leads to the trait's pages
    BROAD = 3  # it follows many of them, however seldom
    ALIKE = 4  # how much of the target's description the trait is
    CLOSE = 5  # how few levels below the concept the target is


def trait_links(history: History, traits: Traits, members: csr_array) -> Table:
    sizes, support, departures = traits.sizes[:-1], history.support, history.departures

    def mean(weights: Floats) -> csr_array:
        return scaled(members, 1 / (members @ weights + 1), weights)

    forward = scaled(history.onward, 1 / np.maximum(departures, 1))
    rarity = np.log((history.width + 1) / (sizes + 0.5))
    columns = {
        Kin.NEXT: mean(departures**0.5) @ forward,
        Kin.MEMBER: mean(support + 0.5),
        Kin.BACK: mean(support**0.5) @ scaled(history.onward.T, 1 / (support + 1)),
        Kin.BROAD: mean(np.minimum(departures, 3)) @ forward.sqrt(),
        Kin.ALIKE: scaled(members, rarity, 1 / (rarity @ members + 1)),
        Kin.CLOSE: _closeness(traits, members),
    }
    strength = columns[Kin.NEXT] + columns[Kin.MEMBER] + 0.3 * columns[Kin.BACK]
    wanted = scaled(strength, None, history.sessions.pages.recommendable)
    keep = np.minimum(KEEP, KEEP_FOR_EACH_PAGE * sizes)
    return Table.of(wanted, keep, [columns[kin] for kin in Kin])


def _closeness(traits: Traits, members: csr_array) -> csr_array:
    levels = traits.levels[:-1].astype(float)
    deepest = scaled(members, levels).max(axis=0).toarray()
    above = levels.repeat(np.diff(members.indptr))
    close = members.copy()
    close.data *= 0.2 ** (deepest[members.indices] - above) * (above > 0)
    return close
