"""What a model is mined with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from semwum.content import Site
from semwum.core.arguments import strings
from semwum.core.errors import SemwumError
from semwum.core.wording import folded
from semwum.hierarchy import Hierarchy
from semwum.profiles import REMAINDERS, AudienceFinder, Definitions, RfscSettings
from semwum.sessions import Sessions
from semwum.similarity import PageSimilarity, SessionSimilarity, page_similarity, session_similarity


@dataclass(frozen=True)
class Settings:
    """What a model is mined with.

    Parameters
    ----------
    page_sim, session_sim, rfsc, never, seed
        As for `semwum.mine`.
    audiences : tuple
        Pairs of a defined audience's name, and one of its concepts or globs.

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
    audiences: Definitions = ()

    def measures(
        self, hierarchy: Hierarchy, url_tree: Hierarchy | None, site: Site | None = None
    ) -> tuple[PageSimilarity, SessionSimilarity]:
        pages = page_similarity(self.page_sim or "url", hierarchy, url_tree, site)
        return pages, session_similarity(self.session_sim, hierarchy, pages, url_tree=url_tree)

    def audience_finder(
        self,
        sessions: Sessions,
        hierarchy: Hierarchy,
        url_tree: Hierarchy | None,
        site: Site | None = None,
    ) -> AudienceFinder:
        measures = self.measures(hierarchy, url_tree, site)
        return AudienceFinder(sessions, hierarchy, *measures, self.rfsc, self.audiences, self.seed)


def as_definitions(audiences: Mapping[str, str | Sequence[str]]) -> Definitions:
    """The `audiences` that `mine` takes, as `Settings` holds them."""
    names = [folded(name) for name in (*audiences, *REMAINDERS.values())]
    pairs = tuple((name, term) for name, terms in audiences.items() for term in strings(terms))
    if len(set(names)) < len(names) or not all(text.strip() for pair in pairs for text in pair):
        raise SemwumError(
            "Each of `audiences=` needs a name of its own, and a concept or a glob, "
            "such as Buyers and '/shop/**'."
        )
    return pairs
