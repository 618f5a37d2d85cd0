"""Keeping signed-in use, and the views that the widget caused, out of what recommenders learn."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import TINY
from semwum.hierarchy import Hierarchy
from semwum.profiles import Audiences
from semwum.sessions import Sessions


def without_feedback(
    sessions: Sessions, hierarchy: Hierarchy, audiences: Audiences
) -> tuple[Sessions, Hierarchy, Audiences]:
    """The public sessions less the widget's views, with counts and audiences to match.

    A profile's weight for a page shrinks by the share of the page's views that the widget caused.
    """
    if sessions.via_widget is None and sessions.signed_in is None:
        return sessions, hierarchy, audiences
    parts, origins = sessions.without_widget_views()
    kept = parts.view_counts / sessions.view_counts.clip(1)
    if (signed_in := parts.signed_in) is not None:
        parts, origins = parts.take(~signed_in), origins[~signed_in]
    weights = audiences.weights * kept
    weights = csr_array(weights / weights.sum(axis=1).clip(TINY)[:, None])
    by_length = np.argsort(parts.lengths, kind="stable")
    assignment = audiences.assignment[origins]
    of_profile = np.zeros(len(audiences.profiles), int)
    of_profile[assignment[by_length]] = by_length
    longest_part = of_profile[audiences.assignment]  # for a session of which nothing is left
    longest_part[origins[by_length]] = by_length
    clustering = replace(
        audiences.clustering,
        prototypes=longest_part[audiences.clustering.prototypes],
        popularity=audiences.clustering.popularity * kept,
    )
    audiences = replace(audiences, clustering=clustering, weights=weights, assignment=assignment)
    return parts, replace(hierarchy, views=parts.view_counts), audiences
