"""Counting people, of whom a page or a name needs MIN_VISITORS to be shown."""

import polars as pl

_STAFF = 2**31  # no address has this number


def with_people(views: pl.DataFrame) -> pl.DataFrame:
    """Add `person`, whose different values are surely different people.

    A person is an address, or an IPv6 /64. All the private addresses of a public site are its
    staff's, and count as one.
    """
    addresses = views.select("address", "network").drop_nulls().unique()
    has_staff = 2 * (addresses["network"] == "private").sum() < len(addresses)
    is_staff = pl.col("network").eq_missing("private") & has_staff
    return views.with_columns(person=pl.when(is_staff).then(_STAFF).otherwise("address"))
