"""The audiences that a rule decides: signed-in use, the owner's own, and visits with no interest.

Each is a component of the mixture whose log-odds outweigh any evidence, so that one product
assigns a session to a found audience or to these.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semwum.core.arrays import Mask, largest
from semwum.hierarchy import Hierarchy, UrlWords, pages_matching
from semwum.profiles.groups.mixture import Mixture
from semwum.profiles.profile import REMAINDERS, Kind
from semwum.sessions import Sessions

Definitions = tuple[tuple[str, str], ...]  # an audience's name, and one of its concepts or globs

OF_ONLY = ("home", "forms")  # the rules for sessions that view nothing but their pages
DECISIVE = 1e3  # log-odds beyond those of any found audience
HOME_CANDIDATES = 200  # the most viewed pages, among which the home page's forms are looked for


@dataclass(frozen=True, eq=False)
class Rule:
    kind: Kind
    label: str
    pages: Mask


def is_signed_in(sessions: Sessions) -> Mask:
    return np.zeros(len(sessions), bool) if sessions.signed_in is None else sessions.signed_in


def home_pages(sessions: Sessions) -> Mask:
    """The home page in all its spellings and languages."""
    pages, is_home = sessions.pages, np.zeros(len(sessions.pages), bool)
    for page in largest(sessions.view_counts * pages.public, HOME_CANDIDATES).tolist():
        is_home[page] = pages.public[page] and UrlWords.of(pages.urls[page]).is_home
    return is_home


def rules_for(hierarchy: Hierarchy, definitions: Definitions, is_home: Mask) -> list[Rule]:
    """Signed-in use, then the defined audiences in their order, then the home page and forms."""
    defined = defaultdict[str, Mask](lambda: np.zeros_like(is_home))
    for name, term in definitions:
        defined[name] |= pages_matching(hierarchy, term) & hierarchy.pages.public
    return [
        Rule("signed-in", REMAINDERS["signed-in"], np.zeros_like(is_home)),
        *(Rule("defined", name, pages) for name, pages in defined.items()),
        Rule("home", REMAINDERS["home"], is_home),
        Rule("forms", REMAINDERS["forms"], is_home | hierarchy.pages.actions),
    ]


def with_rules(found: Mixture, rules: Sequence[Rule]) -> Mixture:
    """A mixture with a component for each rule, before the found ones.

    A session with pages of defined audiences goes to the one with most of them, or else the first.
    One with only home pages, or else only those and forms, goes to that rule.
    No page leads to signed-in use.
    """
    columns = [
        np.where(rule.pages, 10 * DECISIVE, -1000 * DECISIVE)
        if rule.kind in OF_ONLY
        else 1000 * DECISIVE * rule.pages
        for rule in rules
    ]
    priors = -DECISIVE * (1 + np.arange(len(rules)) / max(len(rules), 1))
    return Mixture(
        np.hstack([*(one[:, None] for one in columns), found.log_likelihoods], dtype=np.float32),
        np.append(priors, found.log_priors).astype(np.float32),
    )
