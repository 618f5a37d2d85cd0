"""The topics that an audience can come for: the concepts and pages that have names."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack

from semwum.core.arrays import Floats, Mask, columns_of, largest_positive, scaled
from semwum.core.wording import folded
from semwum.hierarchy import ROOT, Hierarchy
from semwum.profiles.describing.naming import HOME_PAGE, DisplayNames, shortened

MAX_CONCEPTS, MAX_PAGES = 1000, 500  # the most viewed of each are topics
WIDTH, LONGEST = 60, 120  # of a topic's name, and of one that only its end tells from another


@dataclass(frozen=True, eq=False)
class TopicTable:
    """Sets of pages, each with a name of its own or none."""

    names: list[str]  # "" if only an id tells it from others
    is_page: Mask
    pages: csr_array  # pages by topics
    is_readable: Mask  # of each page. No other counts towards a label

    @classmethod
    def of(cls, hierarchy: Hierarchy, counts: Floats, taken: Collection[str] = ()) -> "TopicTable":
        """`counts` has each page's sessions. No topic gets a name that is `taken`."""
        site, ancestry = hierarchy.pages, hierarchy.ancestry
        shown = site.recommendable & (counts > 0)
        is_topic = (shown @ ancestry > hierarchy.from_urls) & (np.arange(len(hierarchy)) != ROOT)
        concepts = largest_positive((counts @ ancestry) * is_topic, MAX_CONCEPTS).tolist()
        viewed = largest_positive(counts * shown, MAX_PAGES).tolist()
        names = DisplayNames(hierarchy, LONGEST)
        headings = {concept: names.topic_of_concept(concept) for concept in concepts}

        def is_own_topic(page: int, title: str) -> bool:
            """A section's own page is not a topic beside it."""
            above = (folded(headings.get(at, "")) for at in columns_of(ancestry, page).tolist())
            return not title or folded(title) not in above

        titles = {page: names.topic_of_page(page) for page in viewed}
        pages = [page for page in viewed if is_own_topic(page, titles[page])]
        found = _shortened([*headings.values(), *(titles[page] for page in pages)])
        reserved = set(map(folded, [HOME_PAGE, *taken]))
        found = ["" if folded(name) in reserved else name for name in found]
        alone = eye_array(len(site), format="csr")[:, pages]
        members = hstack([ancestry[:, concepts], alone], format="csr")
        return cls(
            found, np.arange(len(found)) >= len(concepts), members, site.public & ~site.actions
        )

    @cached_property
    def has_name(self) -> Mask:
        return np.array([bool(name) for name in self.names], bool)

    def viewers(self, viewed: csr_array) -> csr_array:
        """Sessions by topics: True where a session views a readable page of the topic."""
        is_viewed = csr_array((viewed.data > 0, viewed.indices, viewed.indptr), viewed.shape)
        return is_viewed @ self._readable_pages

    @cached_property
    def _readable_pages(self) -> csr_array:
        return scaled(self.pages, self.is_readable).astype(bool)


def _shortened(names: list[str]) -> list[str]:
    short = {name: shortened(name, WIDTH) for name in names}
    uses = Counter(short.values())
    return [short[name] if uses[short[name]] == 1 else name for name in names]
