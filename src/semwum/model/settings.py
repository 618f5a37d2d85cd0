"""What a model is mined with."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from semwum.content import Site
from semwum.core.arguments import strings
from semwum.core.errors import SemwumError
from semwum.core.wording import folded
from semwum.hierarchy import Hierarchy
from semwum.logs import LogSettings
from semwum.model.hierarchies import url_tree_of
from semwum.profiles import REMAINDERS, AudienceFinder, Definitions, RfscSettings
from semwum.sessions import Sessions
from semwum.similarity import (
    PageSimilarity,
    SessionSimilarity,
    check_names,
    page_similarity,
    reads_urls,
    session_similarity,
)

Options = TypeVar("Options", "Settings", LogSettings, RfscSettings)
_HIDING = {"never", "exclude", "exclude_addresses", "drop_params"}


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

    def revised(self, resets: Collection[str] = (), **arguments: Any) -> "Settings":
        """These settings after the `resets`, and those arguments of `mine` that are not None."""
        given = {name: value for name, value in arguments.items() if value is not None}
        given["never"] = strings(given.get("never", ()))
        if "audiences" in given:
            given["audiences"] = as_definitions(given["audiences"])
        chosen = None if self.default_page_sim else self.page_sim
        settings = revised(replace(self, page_sim=chosen, default_page_sim=False), given, resets)
        check_names(settings.page_sim, settings.session_sim)
        return replace(settings, rfsc=revised(settings.rfsc, {}, resets))

    def measures(
        self, hierarchy: Hierarchy, stated: Hierarchy, site: Site | None = None
    ) -> tuple[PageSimilarity, SessionSimilarity]:
        name = self.page_sim or "url"
        tree = url_tree_of(stated) if reads_urls(name, self.session_sim) else None
        pages = page_similarity(name, hierarchy, tree, site)
        return pages, session_similarity(self.session_sim, hierarchy, pages, url_tree=tree)

    def audience_finder(
        self, sessions: Sessions, hierarchy: Hierarchy, stated: Hierarchy, site: Site | None = None
    ) -> AudienceFinder:
        measures = self.measures(hierarchy, stated, site)
        return AudienceFinder(sessions, hierarchy, *measures, self.rfsc, self.audiences, self.seed)


def revised(options: Options, given: Mapping[str, Any], resets: Collection[str]) -> Options:
    """Options with defaults for the `resets`, and then with the `given` values.

    Those that hide things add up, so that no later run shows what an earlier one hid.
    """
    defaults = vars(type(options)())
    options = replace(options, **{name: defaults[name] for name in resets if name in defaults})
    joined = {
        name: tuple(dict.fromkeys(getattr(options, name) + given[name]))
        for name in _HIDING.intersection(given)
    }
    return replace(options, **{**given, **joined})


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
