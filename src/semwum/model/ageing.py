"""Dropping the sessions, and the requests, that are older than a model keeps."""

import time
from dataclasses import replace

import numpy as np
import polars as pl

from semwum.core.arrays import Floats
from semwum.core.errors import SemwumError
from semwum.logs import DAY, LogSettings
from semwum.sessions import Reading
from semwum.traffic import History

_FEW_SESSIONS = 5
_STRAY_SHARE = 0.25  # of a usual day's sessions


def recent_history(reading: Reading, days: float) -> History:
    """A reading's history, less the sessions that began more than `days` before the newest."""
    starts = reading.sessions.starts
    if np.isnan(starts).any():
        raise SemwumError("Some sessions have no time, so they cannot age. Leave out `keep_days=`.")
    cutoff = newest(starts) - days * DAY
    moment, session = pl.col("time"), pl.col("first").cum_sum()
    spans = reading.views.pipe(
        lambda views: views.group_by(session).agg(
            pl.first("visitor"), start=moment.min(), end=moment.max()
        )
    )
    is_cut = (pl.col("start") < cutoff) & (pl.col("end") >= cutoff)
    cut_off = spans.filter(is_cut).aggregate("visitor", pl.max("end"))
    end = pl.col("visitor").replace_strict(
        cut_off["visitor"], cut_off["end"], default=None, return_dtype=pl.Float64
    )
    return reading.history.without((moment < cutoff) | (moment <= end), "aged out")


def reading_of_part(whole: Reading, history: History, settings: LogSettings) -> Reading:
    """The reading of a part of a history, in which what the whole withholds stays withheld."""
    part = Reading.of(history, settings, whole.audit.fingerprints)
    if (lost := part.traffic.no_longer_withheld(whole.traffic)).is_empty():
        return part
    withheld = pl.concat([history.withheld, lost]).group_by("page").max().sort("page")
    return Reading.of(replace(history, withheld=withheld), settings, whole.audit.fingerprints)


def newest(starts: Floats) -> float:
    """The latest of some sorted times, apart from a few that lie over a day beyond the rest.

    A wrong clock makes such times, and ageing by them would drop everything else.
    """
    past = starts[starts <= time.time() + DAY]
    starts = past if len(past) else starts
    usual = np.median(np.unique(starts // DAY, return_counts=True)[1])
    few = max(_FEW_SESSIONS, _STRAY_SHARE * usual)
    after_gaps = np.flatnonzero(np.diff(starts) > DAY) + 1
    strays = after_gaps[len(starts) - after_gaps < np.minimum(few, after_gaps)]
    return float(starts[strays[0] - 1 if len(strays) else -1])
