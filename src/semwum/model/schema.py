"""What a model file stores, and under which names.

The stored names are part of the file format, and the fields of the classes are not:

- To rename a field, keep its stored name: `"traits"` becomes `traits="new_name"`.
- To add a field, name it here. Give it a default, which is what older files are read with.
- To drop a field, remove it here. Older files' values for it are ignored.
- To change what a stored name means, raise `FORMAT` and add a step to `migrations`.

A field may hold JSON values, arrays, `csr_array`s, `bytes`, the classes below, and lists, tuples
and dicts of those. It is read back by its type hint.
"""

from dataclasses import fields

from semwum.content import Site
from semwum.hierarchy import Hierarchy, RdfDocument
from semwum.logs import Audit, Fingerprint, LogSettings
from semwum.model.contents import Contents
from semwum.model.settings import Settings
from semwum.profiles import (
    Audiences,
    Mixture,
    Profile,
    ProfileConcept,
    ProfilePage,
    RfscResult,
    RfscSettings,
)
from semwum.recommend import Blend
from semwum.sessions import Arrivals, Conversions, DailyCounts, Pages, Sessions, WidgetVisits
from semwum.traffic import BrokenLink, Crawls, StoredHistory

FORMAT = 5


def _names(same: str, /, **renamed: str) -> dict[str, str]:
    """Stored names to fields: first those that are the same, then each `stored="field"`."""
    return {name: name for name in same.split()} | renamed


FACTS: dict[type, dict[str, str]] = {
    Contents: _names(
        "settings sessions stated hierarchy audiences reading excluded_addresses audit "
        "crawls last_profile_id history site broken_links site_topics widget_visits "
        "conversions daily_counts changed"
    ),
    Settings: _names("page_sim session_sim rfsc never seed default_page_sim audiences"),
    # What was read
    LogSettings: {one.name: one.name for one in fields(LogSettings)},  # public, so never renamed
    Audit: _names("lines kept dropped host fingerprints restored unsure"),
    StoredHistory: _names("requests urls names dropped withheld"),  # see `traffic/requests/`
    Fingerprint: _names("head size tail"),
    Site: _names("source table"),  # the fields of `SitePage` are its columns
    # Sessions
    Pages: _names(
        "urls digests sizes listed shared access actions gone noindex languages translations "
        "aliases alias_globs private"
    ),
    Sessions: _names(
        "pages offsets views seconds starts visitors arrivals via_widget signed_in went_on "
        "visit_numbers visitor_numbers utc_offsets"
    ),
    WidgetVisits: _names("clients pages holdouts held_out sessions positions evidence clicked"),
    Crawls: _names("names crawlers pages statuses requests urls since fetched_earlier"),
    Conversions: _names("names kinds codes views values failed"),
    DailyCounts: _names("days rows referred anonymous"),
    Arrivals: _names("values codes"),
    BrokenLink: _names(
        "url kind linked_from linking_pages visitors requests last_seen also_linked_from"
    ),
    # The hierarchy
    Hierarchy: _names(
        "iris labels parents patterns pattern_concepts pages claims claimed views titles origin "
        "synonyms definitions documents is_classified"
    ),
    RdfDocument: _names("text syntax"),
    # Profiles
    RfscSettings: _names("accept reject max_profiles exact sample"),
    RfscResult: _names("gamma accept reject prototypes potentials popularity sessions sample"),
    Audiences: _names("clustering profiles weights shares assignment mixture"),
    Mixture: _names("", log_chances="log_likelihoods", log_shares="log_priors"),
    Profile: _names(
        "id label share pages concepts prototype description stability kind is_renamed"
    ),
    ProfilePage: _names("page weight lift popularity"),
    ProfileConcept: _names("iri label weight lift"),
}

# Fields of `Contents` that can be learned again from the facts. Each is stored field by field,
# beside its class's `signature()`, and is read as None if that differs or the reading fails.
DERIVED = {"blend": Blend}

# Any other field that is missing from FACTS is an error, so that none is lost by oversight.
NOT_FACTS: dict[type, set[str]] = {
    Contents: set(DERIVED),
    Pages: {"alias_urls"},
    Sessions: {"sizes"},
    Audiences: {"pages"},
}
