"""How large each profile is, and which pages set it apart."""

import numpy as np
import polars as pl

from semwum.analysis.registry import analysis
from semwum.model import Model


@analysis
def profile_sizes(model: Model) -> pl.DataFrame:
    """The sessions of each profile.

    Parameters
    ----------
    model
        A mined model.

    Returns
    -------
    polars.DataFrame
        A row for each `profile`, largest first: its `label`, its `sessions`, their `share` of all,
        how many of them view a `single_page`, its `description`, its `stability`, and whether it
        `is_named` for an interest.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import profile_sizes
    >>> profile_sizes(semwum.load("site.semwum")).row(0)[:2]
    (1, 'Admissions')
    """
    assignment, count = model.audiences.assignment, len(model.profiles)
    return pl.DataFrame(
        {
            "profile": [profile.id for profile in model.profiles],
            "label": [profile.label for profile in model.profiles],
            "sessions": np.bincount(assignment, minlength=count),
            "share": [profile.share for profile in model.profiles],
            "single_page": np.bincount(assignment[model.sessions.distinct == 1], minlength=count),
            "description": [profile.description for profile in model.profiles],
            "stability": pl.Series([one.stability for one in model.profiles], dtype=pl.Float64),
            "is_named": [profile.is_named for profile in model.profiles],
        }
    )


@analysis
def profile_pages(model: Model) -> pl.DataFrame:
    """The telling pages of each profile, counted by sessions.

    Parameters
    ----------
    model
        A mined model.

    Returns
    -------
    polars.DataFrame
        A row for each `profile` and `page`, most telling first: the profile's `sessions` that view
        the page, their `share` of the profile's, and that share's `lift` over the whole site's.
        (`Profile.pages` has a lift by share of pages viewed, which differs where sessions are
        unusually short or long.)

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import profile_pages
    >>> profile_pages(semwum.load("site.semwum")).row(0)[:2]
    (1, '/admissions/')
    """
    sessions, rows = model.sessions, []
    for position, profile in enumerate(model.profiles):
        own = sessions.take(model.audiences.assignment == position)
        for page in sessions.pages.find(telling.page for telling in profile.pages).tolist():
            if sessions.pages.public[page] and (count := int(own.session_counts[page])):
                share, site_share = count / len(own), sessions.session_counts[page] / len(sessions)
                rows.append(
                    (profile.id, sessions.pages.urls[page], count, share, share / site_share)
                )
    schema = {"profile": int, "page": str, "sessions": int, "share": float, "lift": float}
    return pl.DataFrame(rows, schema, orient="row")
