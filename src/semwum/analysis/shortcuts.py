"""Links worth adding: between pages that people reach from one another only the long way round."""

from collections import Counter

import numpy as np
import polars as pl
import scipy  # its `special` loads on first use

from semwum.analysis.naming import titles_of, url_of
from semwum.analysis.registry import analysis
from semwum.analysis.segments import Where, chosen_sessions
from semwum.analysis.significance import MAX_P_VALUE, binomial_tail
from semwum.core.arrays import TINY, Floats, Ints, Mask, first_places, largest
from semwum.model import Model, page_steps, sections
from semwum.sessions import UNKNOWN, Sessions
from semwum.traffic import MIN_VISITORS

MAX_PAGES = 1_000  # only the most viewed are paired
MAX_STEPS = 6  # of a trip from one to the other
MIN_SESSIONS, MIN_LIFT = 5, 1.5
MIN_FOLLOWING = 0.1  # of a page's views, for a route that is hurried through
HURRIED = 0.5  # of the site's median time on a page
MIN_STOPPING = 0.6  # of the trips, for the target to be where they were going
MAX_APPEARANCES = 3  # of one page at either end


@analysis
def links(model: Model, where: Where = ()) -> pl.DataFrame:
    """The links that would save people the most steps.

    People go from `page` to `target` by way of other pages. Nobody ever went straight between them
    in either direction, and the site's own pages, if the model has them, hold no such link. People
    also seem to be looking for the target: either clearly more arrive than would by following links
    at the usual rates, or a tenth do and hurry through what is between. In the second case, and
    within one section, most must also stop there.

    Parameters
    ----------
    model
        A mined model.
    where
        Conditions that sessions must meet, such as `"profile=2"`.

    Returns
    -------
    polars.DataFrame
        A row for each `page` and `target`, with their titles, and the most `steps_saved` first.
        `sessions` make the trip, in so many `steps` on average, which is `lift` times as many as
        links would lead there. `via` is the page that most go to first, if three people do.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import links
    >>> links(semwum.load("site.semwum")).columns[:3]
    ['page', 'target', 'steps_saved']
    """
    everyone, chosen = model.sessions, chosen_sessions(model, where)
    sessions = everyone if chosen.all() else everyone.take(chosen)
    eligible = np.flatnonzero(sessions.pages.recommendable & (sessions.view_counts > 0))
    pages = eligible[largest(sessions.view_counts[eligible], MAX_PAGES)]
    places = np.full(len(sessions.pages), len(pages))  # all other pages share a spare last place
    places[pages] = np.arange(len(pages))

    steps = _step_counts(everyone, places, len(pages) + 1)
    is_linked = (steps + steps.T > 0) | _stated_links(model, pages, places)
    is_open = ~is_linked & ~np.eye(len(steps), dtype=bool)
    is_open[-1] = is_open[:, -1] = False
    is_open[:, places[np.intersect1d(sessions.pages.find(["/"]), pages)]] = False  # always linked
    moved = (np.diff(sessions.views, prepend=-1) != 0) | (np.diff(sessions.rows, prepend=-1) != 0)
    trips = _trips(sessions, moved, places, is_open)
    pairs = trips.group_by("page", "target").agg(
        steps_saved=(pl.col("steps") - 1).sum(),
        sessions=pl.len().cast(pl.Int64),
        steps=pl.mean("steps"),
        people=pl.n_unique("visitor"),
        pace=pl.median("pace"),
        stops=pl.mean("stops"),
    )
    pairs = pairs.filter(pl.col("sessions") >= MIN_SESSIONS, pl.col("people") >= MIN_VISITORS)

    starts, ends = (places[pairs[end].to_numpy()] for end in ("page", "target"))
    views = np.bincount(places[sessions.views[moved]], minlength=len(steps))
    own_steps = steps if chosen.all() else _step_counts(sessions, places, len(steps))
    expected = views[starts] * _arrival_chances(own_steps / views.clip(1)[:, None], starts, ends)
    count, people = pairs["sessions"].to_numpy(), pairs["people"].to_numpy()
    # One person's habit counts once. Beyond a few dozen people, visitors' bytes often coincide.
    weight = np.where(people < 50, people / count, 1)
    p_values = scipy.special.pdtrc(np.round(count * weight) - 1, expected * weight) * is_open.sum()
    is_sought = (count >= MIN_LIFT * expected) & (p_values <= MAX_P_VALUE)
    known = sessions.seconds[np.isfinite(sessions.seconds)]
    usual = float(np.median(known)) if len(known) else 0
    is_hurried = (pairs["pace"] < HURRIED * usual).fill_null(False).to_numpy()
    stops, usual_stops = pairs["stops"].to_numpy(), np.array(trips["stops"].mean() or 0)
    p_values = binomial_tail(stops * count * weight, count * weight, usual_stops) * len(pairs)
    is_route = (count >= MIN_FOLLOWING * views[starts]) & (p_values <= MAX_P_VALUE)
    # Within a section, a series that is read in order looks sought too, but people go on past it.
    within = sections(model.hierarchy)
    is_apart = (within[pages[starts]] * within[pages[ends]]).sum(axis=1) == 0
    is_end = stops > MIN_STOPPING
    is_wanted = is_sought & (is_apart | is_end) | (is_hurried & is_route & is_end)
    pairs = pairs.with_columns(lift=count / expected).filter(is_wanted)
    pairs = _varied(pairs.sort("steps_saved", "page", "target", descending=[True, False, False]))

    ways = trips.join(pairs, ["page", "target"], "semi").group_by("page", "target", "via")
    vias = ways.agg(pl.n_unique("visitor")).filter(pl.col("visitor") >= MIN_VISITORS)
    vias = vias.sort("visitor", "via").unique(["page", "target"], keep="last")
    pairs = pairs.join(vias, ["page", "target"], "left", maintain_order="left")
    return pairs.select(
        *(url_of(model, "page"), url_of(model, "target"), "steps_saved", "sessions", "steps"),
        *("lift", url_of(model, "via"), titles_of(model, pairs["page"]).alias("page_title")),
        titles_of(model, pairs["target"]).alias("target_title"),
    )


def _step_counts(sessions: Sessions, places: Ints, size: int) -> Ints:
    """Places by places: the steps straight from one to the other."""
    steps = page_steps(sessions)
    cells = places[steps["page"].to_numpy()] * size + places[steps["next"].to_numpy()]
    return np.bincount(cells, minlength=size * size).reshape(size, size)


def _stated_links(model: Model, pages: Ints, places: Ints) -> Mask:
    """Places by places: whether the site's own pages link the first to the second."""
    vocabulary, stated = model.sessions.pages, np.zeros((len(pages) + 1,) * 2, bool)
    for place, page in enumerate(pages.tolist()):
        if model.site and (own := model.site.get(vocabulary.urls[page])):
            targets = vocabulary.find(own.links)
            stated[place, places[targets[targets != UNKNOWN]]] = True
    return stated


def _trips(sessions: Sessions, moved: Mask, places: Ints, is_open: Mask) -> pl.DataFrame:
    """Each way from a session's last view of a `page` to its first of a `target`, with no action.

    `via` is the page after the first, and `pace` the mean seconds on those between. The trip
    `stops` if the session ends at the target, or stays there much longer than that.
    """
    views, rows, seconds = sessions.views[moved], sessions.rows[moved], sessions.seconds[moved]
    is_new, is_last = np.zeros(len(views), bool), np.diff(rows, append=-1) != 0
    is_new[first_places(rows, views, len(places))] = True
    at, spent, found = np.arange(len(views)), np.zeros(len(views)), []
    for steps in range(1, MAX_STEPS + 1):
        there = np.minimum(at + steps, len(views) - 1)
        goes_on = (
            (at + steps < len(views)) & (rows[there] == rows[at]) & (views[there] != views[at])
        )
        goes_on &= ~sessions.pages.actions[views[there]]
        at, there, spent = at[goes_on], there[goes_on], spent[goes_on]
        arrives = is_new[there] & is_open[places[views[at]], places[views[there]]]
        start, pace = at[arrives], spent[arrives] / max(steps - 1, 1)
        trip = {
            "page": views[start],
            "via": views[start + 1],
            "target": views[there[arrives]],
            "visitor": sessions.visitors[rows[start]],
            "steps": np.full(len(start), steps),
            "pace": pace,
            "stops": is_last[there[arrives]] | (seconds[there[arrives]] * HURRIED > pace),
        }
        found.append(pl.DataFrame(trip))
        spent = spent + seconds[there]
    return pl.concat(found).with_columns(pl.col("pace").fill_nan(None))


def _arrival_chances(moves: Floats, starts: Ints, ends: Ints) -> Floats:
    """For each start and end, the visits that a Markov chain pays the end before it returns."""
    origins, row = np.unique(starts, return_inverse=True)
    moves = moves.astype(np.float32)
    now, visits = moves[origins], np.zeros(len(starts))
    for _ in range(MAX_STEPS - 1):
        now[np.arange(len(origins)), origins] = 0
        now = now @ moves
        visits += now[row, ends]
    return visits.clip(TINY)


def _varied(pairs: pl.DataFrame) -> pl.DataFrame:
    """The pairs in order, without those whose page or target has come up often already."""
    appearances: Counter[tuple[int, int]] = Counter()
    kept = []
    for at, pair in enumerate(pairs.select("page", "target").iter_rows()):
        if all(appearances[end] < MAX_APPEARANCES for end in enumerate(pair)):
            appearances.update(enumerate(pair))
            kept.append(at)
    return pairs[kept]
