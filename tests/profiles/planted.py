"""Synthetic sessions with known audiences."""

import numpy as np

from semwum.hierarchy import place
from semwum.profiles import AudienceFinder, RfscSettings
from semwum.sessions import Sessions
from semwum.similarity import page_similarity, session_similarity


def planted(audiences, sessions, pages=20, folder="/topic{}/"):
    """Paths and their audiences. A tenth of views stray, and a tenth are of the home page."""
    rng = np.random.default_rng(0)
    shares, appeal = 1 / np.arange(1, audiences + 1), 1 / np.arange(1, pages + 1)
    truth = rng.choice(audiences, sessions, p=shares / shares.sum())

    def view(audience):
        luck, page = rng.random(), rng.choice(pages, p=appeal / appeal.sum())
        topic = rng.integers(audiences) if luck < 0.1 else audience
        return "/" if luck > 0.9 else f"{folder.format(topic)}page{page}"

    return [[view(audience) for _ in range(rng.integers(4, 9))] for audience in truth], truth


def mined(paths, ontology=None, page_sim="url", session_sim="wss", seed=0, **settings):
    sessions = paths if isinstance(paths, Sessions) else Sessions.of(paths)
    hierarchy = place(ontology, sessions).redacted()
    pages = page_similarity(page_sim, hierarchy)
    measures = pages, session_similarity(session_sim, hierarchy, pages)
    sessions = sessions.over(hierarchy.pages)
    return AudienceFinder(
        sessions, hierarchy, *measures, RfscSettings(**settings), seed=seed
    ).find()
