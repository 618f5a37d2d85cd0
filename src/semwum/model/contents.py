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
class Facts:
    """What was read and given. Nothing is learned from them until they have been `withheld`."""

    settings: Settings
    sessions: Sessions
    stated: Hierarchy  # the user's, or else the URL tree, over the sessions' pages
    site: Site | None = None
    reading: LogSettings | None = None
    excluded_addresses: bool = False  # whether `reading` had any that formats 1 to 3 did not store
    audit: Audit | None = None
    history: StoredHistory | None = None  # the requests that an update judges again
    broken_links: list[BrokenLink] | None = None  # None if no input was an access log
    crawls: Crawls | None = None  # None if no agent was logged
    widget_visits: WidgetVisits | None = None  # None if the log had no record of the widget's
    conversions: Conversions | None = None  # None if an earlier release read the input
    daily_counts: DailyCounts | None = None  # the same


@dataclass(frozen=True, eq=False, kw_only=True)
class Contents(Facts):
    """The facts and what was learned. It holds no address, user name, agent or private URL."""

    hierarchy: Hierarchy  # derived from the stated one, and the only one that outputs show
    audiences: Audiences
    blend: Blend | None = None
    site_topics: bool = False  # whether `hierarchy` has topics that the site states
    last_profile_id: int = 0  # that an update has given out
    changed: int = 0  # the sessions that have come or gone since everything was learned afresh

    def __post_init__(self) -> None:
        if self.audiences.pages is not self.sessions.pages:
            audiences = replace(self.audiences, pages=self.sessions.pages)
            object.__setattr__(self, "audiences", audiences)

    @property
    def profiles(self) -> list[Profile]:
        return self.audiences.profiles
