"""The experiments of Kabir 2012, chapter 6, as one call."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from semwum.evaluate.comparison import CASES, TOPS, compare
from semwum.evaluate.contenders import WITHOUT_MEASURES, Contender
from semwum.evaluate.metrics import Result
from semwum.hierarchy import Hierarchy
from semwum.inputs import Inputs
from semwum.logs import LogSettings
from semwum.model import Settings
from semwum.model.mining import as_hierarchy
from semwum.sessions import Sessions
from semwum.sessions.reading import as_sessions

HIDDEN_SETS = ("most-significant", "random")
SESSION_MEASURES = ("wss", "bss", "cosine", "jaccard", "pearson")
RECOMMENDERS = ("model", "hybrid")
# The thesis moves one option at a time, away from NP = 1, K = 100, DSR = 0.1 and overlap on.
VARIATIONS = (
    Contender("model", {"nearest_profiles": 2}),
    Contender("model", {"overlap": False}),
    Contender("hybrid", {"neighbours": 200}),
    Contender("hybrid", {"band": 0.05}),
    Contender("hybrid", {"overlap": False}),
)


def published_measures(settings: Settings) -> list[Settings]:
    """The five session measures on URLs, then WSS on SESM and on Lin's measure."""
    on_urls = [replace(settings, page_sim="url", session_sim=name) for name in SESSION_MEASURES]
    semantic = [replace(settings, page_sim=name, session_sim="wss") for name in ("sesm", "lin")]
    return on_urls + semantic


def compare_as_published(
    sessions: Sessions | Inputs,
    hierarchy: Hierarchy | Inputs | None = None,
    settings: Settings | None = None,
    *,
    top: int | Sequence[int] = TOPS,
    cases: int | None = CASES,
    seed: int = 0,
    reading: LogSettings | None = None,
) -> list[Result]:
    """Both recommenders under each measure, on both hidden sets and three splits, with baselines.

    As in the thesis, the options are varied on one split only: here, the one of 80%.
    """
    site = as_sessions(sessions, reading), as_hierarchy(hierarchy)
    measures = published_measures(settings or Settings())
    common: dict[str, Any] = {"top": top, "subsets": True, "cases": cases, "seed": seed}
    methods = [*RECOMMENDERS, *WITHOUT_MEASURES]
    return [
        *compare(*site, measures, HIDDEN_SETS, [*methods, *VARIATIONS], train=0.8, **common),
        *compare(*site, measures, HIDDEN_SETS, methods, train=(0.7, 0.9), **common),
    ]
