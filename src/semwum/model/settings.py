"""What a model is mined with."""

from dataclasses import dataclass, field

from semwum.content import Site
from semwum.hierarchy import Hierarchy
from semwum.profiles import RfscSettings
from semwum.similarity import PageSimilarity, SessionSimilarity, page_similarity, session_similarity


@dataclass(frozen=True)
class Settings:
    """What a model is mined with.

    Parameters
    ----------
    page_sim, session_sim, rfsc, never, seed
        As for `semwum.mine`.

    Examples
    --------
    >>> Settings(page_sim="lin").session_sim
    'wss'
    """

    page_sim: str | None = None  # `sesm` with a hierarchy, else `url`; a model holds the name
    session_sim: str = "wss"
    rfsc: RfscSettings = field(default_factory=RfscSettings)
    never: tuple[str, ...] = ()  # globs of the pages never to name or recommend
    seed: int = 0
    default_page_sim: bool = False  # `page_sim` was not chosen, so it follows a new hierarchy

    def measures(
        self, hierarchy: Hierarchy, url_tree: Hierarchy | None, site: Site | None = None
    ) -> tuple[PageSimilarity, SessionSimilarity]:
        pages = page_similarity(self.page_sim or "url", hierarchy, url_tree, site)
        return pages, session_similarity(self.session_sim, hierarchy, pages, url_tree=url_tree)
