"""What a model file stores."""

from dataclasses import dataclass, replace

from semwum.content import Site
from semwum.hierarchy import Hierarchy
from semwum.logs import Audit, LogSettings
from semwum.model.settings import Settings
from semwum.profiles import Audiences, Profile
from semwum.recommend import Blend
from semwum.sessions import Conversions, DailyCounts, Sessions, WidgetVisits
from semwum.traffic import BrokenLink, Crawls, StoredHistory


@dataclass(frozen=True, eq=False)
class Contents:
    """It holds no address, user name or user agent, and no private page's URL."""

    settings: Settings
    sessions: Sessions
    hierarchy: Hierarchy
    url_tree: Hierarchy | None  # beside any other hierarchy, if a measure reads URLs
    audiences: Audiences
    blend: Blend | None = None
    reading: LogSettings | None = None
    excluded_addresses: bool = False  # whether `reading` had any that formats 1 to 3 did not store
    audit: Audit | None = None
    last_profile_id: int = 0  # that an update has given out
    history: StoredHistory | None = None  # the requests that an update judges again
    site: Site | None = None  # its public pages
    broken_links: list[BrokenLink] | None = None  # None if no input was an access log
    crawls: Crawls | None = None  # None if no agent was logged
    widget_visits: WidgetVisits | None = None  # None if the log had no record of the widget's
    base: Hierarchy | None = None  # if `hierarchy` is automatic, the one that it was made from
    site_topics: bool = False  # whether the automatic hierarchy has topics that the site states
    conversions: Conversions | None = None  # None if an earlier release read the input
    daily_counts: DailyCounts | None = None  # the same

    def __post_init__(self) -> None:
        if self.audiences.pages is not self.sessions.pages:
            audiences = replace(self.audiences, pages=self.sessions.pages)
            object.__setattr__(self, "audiences", audiences)

    @property
    def profiles(self) -> list[Profile]:
        return self.audiences.profiles

    @property
    def base_hierarchy(self) -> Hierarchy:
        """The hierarchy without automatic topics, which an update or an evaluation starts from."""
        return self.hierarchy if self.base is None else self.base

    @property
    def recommender_hierarchy(self) -> Hierarchy:
        """The one that recommenders read. Topics from URLs and visits would tell them no more."""
        return self.hierarchy if self.site_topics else self.base_hierarchy
