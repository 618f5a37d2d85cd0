"""How far each visit or visitor gets through a goal's steps, and whose audience it was before."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from semwum.analysis.conversion_counts import ANY_FORM, conversion_rows
from semwum.analysis.naming import pages_named
from semwum.core.arguments import strings
from semwum.core.arrays import Floats, Ints, Mask, first_places, offsets_of
from semwum.core.errors import SemwumError
from semwum.core.wording import folded
from semwum.model import Model
from semwum.sessions import Sessions

_NAMES_OFFERED = 8
# A page is a stage of the goal, as a basket is, if nearly all who reach the goal pass it and few
# of its viewers enter the site there.
_PASSING_SHARE, _ENTERING_SHARE = 0.8, 0.1


@dataclass(frozen=True)
class Funnel:
    """The progress of each unit, which is a visit or a visitor, through some steps."""

    model: Model
    length: int
    pages: Mask  # those of any step
    units: Ints  # of each session
    firsts: Ints  # each unit's first session
    progress: Ints  # the steps that each unit passes
    ends: Ints  # the first view that is not before the goal, or a place beyond all views
    values: Floats | None  # what each unit's last step is worth, if that step has values

    @classmethod
    def of(cls, model: Model, steps: str | Sequence[str], per: str) -> "Funnel":
        if not (steps := strings(steps)):
            raise SemwumError(
                "A goal needs a step. Give a glob such as /checkout/**, a concept or a conversion."
            )
        sessions, done = model.sessions, conversion_rows(model)
        _, firsts, units = np.unique(
            _numbers(sessions, per), return_index=True, return_inverse=True
        )
        # In one order of time, each view is followed by the conversions that took place on it.
        slots = len(done) + 1
        slot = pl.int_range(1, slots) * (pl.col("kind") != "page")
        done = done.with_columns(place=pl.col("view").cast(pl.Int64) * slots + slot).sort("place")
        progress, places = np.zeros(len(firsts), np.int64), np.full(len(firsts), -1)
        pages = np.zeros(len(sessions.pages), bool)
        for number, step in enumerate(steps):
            if (rows := _conversions_named(model, done, step)) is None:
                pages |= (named := _pages_named(model, done, step))
                at = np.flatnonzero(named[sessions.views]) * slots
                amounts = np.full(len(at), np.nan)
            else:
                at, amounts = rows["place"].to_numpy(), rows["value"].to_numpy()
            owners = units[sessions.rows[at // slots]]
            is_next = (progress[owners] == number) & (at > places[owners])
            passing, earliest = np.unique(owners[is_next], return_index=True)
            progress[passing], places[passing] = number + 1, at[is_next][earliest]
        values = np.bincount(owners, np.nan_to_num(amounts) * is_next, len(firsts)).astype(float)
        ends = np.where(progress == len(steps), -(-places // slots), len(sessions.views))
        has_values = np.isfinite(amounts).any()
        return cls(
            model, len(steps), pages, units, firsts, progress, ends, values if has_values else None
        )

    @property
    def reached(self) -> Mask:
        return self.progress == self.length

    @cached_property
    def owners(self) -> Ints:
        """The unit of each view."""
        return self.units[self.model.sessions.rows]

    @cached_property
    def is_before(self) -> Mask:
        """Whether each view comes before its unit reaches the goal, if it ever does."""
        return np.arange(len(self.owners)) < self.ends[self.owners]

    @cached_property
    def beginnings(self) -> Model:
        """The model with a session for each unit, its first, from which facets are read.

        Its profile is judged afresh, on what the unit read before the goal.
        """
        audiences = replace(self.model.audiences, assignment=self._profiles())
        return replace(
            self.model, sessions=self.model.sessions.take(self.firsts), audiences=audiences
        )

    def _profiles(self) -> Ints:
        """A checkout's own pages are left out, since they do not tell what people came for."""
        sessions, count, owners = self.model.sessions, len(self.firsts), self.owners
        pages, is_before = sessions.pages, self.is_before.copy()
        is_before[sessions.offsets[self.firsts]] = True  # some begin at the goal
        is_read = is_before & (pages.public & ~pages.actions & ~self._stages())[sessions.views]
        has_read = np.bincount(owners[is_read], minlength=count) > 0
        kept = np.flatnonzero(is_read | (is_before & ~has_read[owners]))
        kept = kept[owners[kept].argsort(kind="stable")]
        evidence = Sessions(
            pages=pages,
            offsets=offsets_of(np.bincount(owners[kept], minlength=count)),
            views=sessions.views[kept],
            seconds=sessions.seconds[kept],
            starts=sessions.starts[self.firsts],
            visitors=sessions.visitors[self.firsts],
        )
        audiences = self.model.audiences
        judged, mined = audiences.predict(evidence)[0], audiences.assignment[self.firsts]
        # Signed-in use stays so, unless it showed an interest in public pages.
        kinds = np.array([profile.kind for profile in audiences.profiles])
        stays = (kinds[mined] == "signed-in") & (~has_read | (kinds[judged] == "home"))
        return np.where(stays, mined, judged)

    def _stages(self) -> Mask:
        sessions, size = self.model.sessions, len(self.model.sessions.pages)
        is_on_the_way = self.is_before & self.reached[self.owners]
        owners, views = self.owners[is_on_the_way], sessions.views[is_on_the_way]
        passing = np.bincount(views[first_places(owners, views, size)], minlength=size)
        entries = np.bincount(sessions.views[sessions.offsets[self.firsts]], minlength=size)
        is_passed = passing > _PASSING_SHARE * (self.reached.sum() + 1)
        return is_passed & (entries < _ENTERING_SHARE * sessions.session_counts)


def _numbers(sessions: Sessions, per: str) -> Ints:
    """For each session, a number for its visit or its visitor."""
    if per == "session":
        return (
            np.arange(len(sessions)) if sessions.visit_numbers is None else sessions.visit_numbers
        )
    if per != "visitor":
        raise SemwumError(f"A goal is not counted per {per!r}. Give session or visitor.")
    if sessions.visitor_numbers is None:
        raise SemwumError(
            "This model does not know which sessions are one visitor's, since an earlier release "
            "made it. Update it, or mine the logs again."
        )
    return sessions.visitor_numbers


def _conversions_named(model: Model, done: pl.DataFrame, step: str) -> pl.DataFrame | None:
    """The conversions that a step names, less those that failed; None if it names none."""
    defined = [one.name for one in model.reading.conversion_globs()] if model.reading else []
    if names := [
        name for name in {*done["name"].unique(), *defined} if folded(name) == folded(step)
    ]:
        return done.filter(pl.col("name").is_in(names), ~pl.col("failed"))
    return done.filter(~pl.col("failed"), kind="form") if step == ANY_FORM else None


def _pages_named(model: Model, done: pl.DataFrame, step: str) -> Mask:
    names = done["name"].value_counts().sort("count", "name", descending=[True, False])["name"]
    known = ", ".join(map(repr, names.head(_NAMES_OFFERED)))
    remedy = " To count it unnamed, mine with `conversions=` NAME=GLOB, and give that name."
    return pages_named(
        model, step, remedy + (f" The model has these conversions: {known}." if known else "")
    )
