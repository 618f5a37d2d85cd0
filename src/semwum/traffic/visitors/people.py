"""Counting people, of whom a page or a name needs MIN_VISITORS to be shown."""

import polars as pl

from semwum.runtime.parts import Parts

_STAFF = 2**31  # no address has this number


def person_of(views: Parts) -> pl.Expr:
    """The `person` of any row of the site with these views. Different ones are different people.

    A person is an address, or an IPv6 /64. All the private addresses of a public site are its
    staff's, and count as one.
    """
    address, is_private = pl.col("address"), pl.col("network").eq_missing("private")
    addresses = views.select(address, "network").pipe(lambda rows: rows.drop_nulls().unique())
    private, total = addresses.sums(private=is_private, total=1).row(0)
    is_staff = is_private & (2 * private < total)
    return pl.when(is_staff).then(_STAFF).otherwise(address).alias("person")


def count_people(rows: Parts, by: str, **conditions: pl.Expr) -> pl.DataFrame:
    """For each value of a column: its `people`, and those with a row that meets each condition."""
    people = rows.select(by, "person", **conditions).pipe(
        lambda part: part.group_by(by, "person").agg(pl.all().any()).with_columns(people=True)
    )
    # The staff alone may be in several parts.
    people = people.with_columns(person=pl.col("person") == _STAFF)
    sums, counts = people.aggregate([by, "person"], pl.all().sum()), pl.exclude(by, "person")
    sums = sums.with_columns(counts.clip(0, pl.when("person").then(1).otherwise(2**31)))
    return sums.group_by(by).agg(counts.sum())
