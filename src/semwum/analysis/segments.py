"""Choosing sessions, dividing them into segments, and counting something in each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from semwum.analysis.naming import TOP_LEVEL, nearest, section_labels
from semwum.analysis.significance import MAX_ITEMS, group_differences, indicator
from semwum.core.arguments import strings
from semwum.core.arrays import Mask
from semwum.core.errors import SemwumError
from semwum.core.wording import folded
from semwum.hierarchy import pages_under
from semwum.model import Model, periods, sections
from semwum.traffic import FACETS, MIN_VISITORS, source_name

Where = str | Sequence[str]

NONE = "(none)"
VERDICT = ("other_share", "p_value", "difference")


def arrivals(model: Model, needed: str) -> pl.DataFrame:
    """How each session began. It is an error if the input did not show the `needed` column."""
    known = model.sessions.arrivals
    if not (known and known.values["device" if needed == "device" else "channel"]):
        field = "user agents" if needed == "device" else "referrers"
        raise SemwumError(
            f"This model does not know each session's {needed}. That takes {field}, as in "
            "Combined Log Format or in a column of an event table. Mine such an input; "
            "or, if an earlier release made the model, mine the same one again."
        )
    return known.to_frame()


def facets(model: Model) -> list[str]:
    """The built-in facets, and then the columns that were kept from a table."""
    known = model.sessions.arrivals
    return list(dict.fromkeys([*FACETS, *(known.values if known else ())]))


def facet_values(model: Model, facet: str) -> pl.Series:
    """Each session's value of a facet. Only a session with no time has none, for its period."""
    sessions, hierarchy = model.sessions, model.hierarchy
    if facet == "profile":
        values = pl.Series([profile.id for profile in model.profiles])[model.audiences.assignment]
    elif facet == "concept":
        within = sections(hierarchy).sorted_indices()
        first = within.indices[within.indptr[:-1]]
        values = pl.Series(section_labels(hierarchy))[first[sessions.views[sessions.offsets[:-1]]]]
    elif facet == "period":
        _require_times(model)
        table, timed = periods(sessions)
        names = table["start"].dt.strftime("%FT%H" if "hour" in table["period"][0] else "%F")
        values = names.clear(len(sessions)).scatter(timed["session"], names[timed["position"]])
    elif facet in FACETS:
        fallback = pl.col("channel") if facet == "source" else pl.lit(None)
        values = arrivals(model, facet).select(pl.coalesce(facet, fallback, pl.lit(NONE)))[:, 0]
    elif sessions.arrivals and facet in facets(model):
        values = sessions.arrivals.to_frame()[facet].fill_null(NONE)
    else:
        raise SemwumError(
            f"Sessions have no {facet!r}. Choose one of {', '.join(facets(model))}; "
            "or mine a table with that column among `facets=`."
        )
    return values.alias(facet)


def chosen_sessions(model: Model, where: Where) -> Mask:
    """The sessions that meet every condition, each written as `facet=value`."""
    chosen = np.ones(len(model.sessions), bool)
    for condition in strings(where):
        facet, is_written, value = condition.partition("=")
        if not is_written:
            raise SemwumError(
                f"{condition!r} is no condition. Write one such as device=mobile, profile=2 or "
                "period=2025-03-01..2025-03-07."
            )
        chosen &= _meeting(model, facet.strip(), value.strip())
    if not chosen.any():
        raise SemwumError(f"No session has {' and '.join(strings(where))}. Choose more widely.")
    return chosen


def _meeting(model: Model, facet: str, value: str) -> Mask:
    sessions, hierarchy = model.sessions, model.hierarchy
    if facet == "period":
        _require_times(model)
        opens, closes = period_bounds(value)
        return (sessions.local_starts >= opens) & (sessions.local_starts < closes)
    if facet == "concept" and value != TOP_LEVEL:
        if (under := pages_under(hierarchy, value)) is None:
            known = np.array(hierarchy.labels)[hierarchy.named].tolist()
            raise SemwumError(
                f"There is no concept {value!r}.{nearest(value, known)} "
                "`semwum analyze pages --concepts` lists them."
            )
        return under[sessions.views[sessions.offsets[:-1]]]
    values = facet_values(model, facet).cast(pl.String)
    names = {name: name for name in values.value_counts(sort=True)[facet]}
    if facet == "profile":
        names |= {profile.label: str(profile.id) for profile in model.profiles}

    def plain(name: str) -> str:
        return folded(source_name(name) if facet == "source" else name).removeprefix("www.")

    if not (found := [names[name] for name in names if plain(name) == plain(value)]):
        raise SemwumError(
            f"No session has the {facet} {value!r}. The commonest are {', '.join([*names][:8])}."
        )
    return values.is_in(found).to_numpy()


def period_bounds(text: str) -> tuple[float, float]:
    """The `local_starts` that bound `2025-03`, `2025-03-01..2025-03-07` or `2025-03-01..`."""
    first, last = text.split("..", 1) if ".." in text else (text, text)
    try:
        opens, closes = np.datetime64(first or "0001"), np.datetime64(last or "9999") + 1
    except ValueError:
        raise SemwumError(
            f"{text!r} is no period. Write 2025-03, 2025-03-01 or 2025-03-01..2025-03-07."
        ) from None
    return opens.astype("M8[s]").astype(float), closes.astype("M8[s]").astype(float)


def _require_times(model: Model) -> None:
    if not np.isfinite(model.sessions.starts).any():
        raise SemwumError(
            "This model's sessions have no times. Mine a log, or a table with a time column."
        )


@dataclass(frozen=True)
class Segments:
    """The chosen sessions of a model, divided by a facet or else all in one."""

    by: str | None
    names: pl.Series  # of each segment
    members: pl.DataFrame  # a row for each session: its `group`, or null, and its `visitor`

    @classmethod
    def of(cls, model: Model, by: str | None, where: Where) -> "Segments":
        chosen = chosen_sessions(model, where)
        values = facet_values(model, by) if by else pl.Series(np.zeros(len(chosen), np.int8))
        values = values.set(pl.Series(~chosen), None)
        names = values.drop_nulls().unique().sort()
        groups = values.replace_strict(
            names, range(len(names)), default=None, return_dtype=pl.Int64
        )
        return cls(by, names, pl.DataFrame({"group": groups, "visitor": model.sessions.visitors}))

    @property
    def sizes(self) -> pl.Series:
        """The sessions of each segment."""
        return pl.Series(np.bincount(self.members["group"].drop_nulls()))

    def count(
        self, rows: pl.DataFrame, keys: list[str], figures: dict[str, pl.Expr], shared: bool = False
    ) -> pl.DataFrame:
        """For each segment and value of the keys: the `figures`, `sessions` and their `share`.

        `rows` has a `session` and the keys. With `shared`, what fewer than three people did is
        left out. With a facet, its column is first and those of `VERDICT` are last, and there is
        also a row for what a segment clearly lacks. The most sessions come first.
        """
        rows = rows.hstack(self.members[rows["session"]]).drop_nulls("group")
        people = {"people": pl.n_unique("visitor")} if shared else {}
        counts = rows.group_by("group", *keys).agg(
            **figures, **people, sessions=pl.n_unique("session")
        )
        if self.by:
            counts = self._tested(rows, keys, counts, shared)
        if shared:
            counts = counts.filter(pl.col("people").fill_null(MIN_VISITORS) >= MIN_VISITORS)
        sessions = pl.col("sessions").fill_null(0).cast(pl.Int64)
        return counts.sort("group", -sessions, *keys, nulls_last=True).select(
            *[pl.lit(self.names).gather(pl.col("group")).alias(self.by)] if self.by else [],
            *keys,
            *(
                pl.col(name).fill_null(0).cast(pl.Int64) if kind.is_integer() else name
                for name, kind in counts.select(*figures).schema.items()
            ),
            sessions,
            (sessions / pl.lit(self.sizes).gather(pl.col("group"))).alias("share"),
            *VERDICT if self.by else [],
        )

    def _tested(
        self, rows: pl.DataFrame, keys: list[str], counts: pl.DataFrame, shared: bool
    ) -> pl.DataFrame:
        nameable = counts.filter(pl.col("people") >= MIN_VISITORS) if shared else counts
        items = nameable.group_by(keys).agg(pl.sum("sessions"))
        items = items.sort("sessions", *keys, descending=True).head(MAX_ITEMS).select(keys)
        items = items.with_row_index("item").cast({"item": pl.Int64})
        rows = rows.join(items, keys, nulls_equal=True)
        having = indicator(
            rows["item"].to_numpy(), len(items), rows["session"].to_numpy(), len(self.members)
        )
        tests = self.test(having).join(items, "item").drop("item", "count", "share")
        joined = counts.join(tests, ["group", *keys], "full", nulls_equal=True, coalesce=True)
        return joined.filter(pl.any_horizontal(pl.col("sessions", "difference").is_not_null()))

    def test(self, having: csr_array) -> pl.DataFrame:
        """`group_differences` of the segments, given all the model's sessions by items."""
        chosen = self.members["group"].is_not_null()
        groups, visitors = (column.to_numpy() for column in self.members.filter(chosen))
        return group_differences(groups, len(self.names), having[chosen.to_numpy()], visitors)
