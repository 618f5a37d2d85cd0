"""Sums over all of a site's requests or visits, which come in parts that are summed apart."""

import polars as pl


def totals(parts: list[pl.DataFrame], key: list[str], **values: pl.Expr) -> pl.DataFrame:
    """The sum of each value for each group of rows that share the key's columns."""
    sums = pl.concat(
        part.select(*key, **values).group_by(key).sum().cast(dict.fromkeys(values, pl.Float64))
        for part in parts
    )
    return sums.group_by(key).sum()


def with_totals(parts: list[pl.DataFrame], key: list[str], **values: pl.Expr) -> list[pl.DataFrame]:
    """The parts, where each row has those sums of its group."""
    sums = totals(parts, key, **values)
    return [part.join(sums, key, "left", nulls_equal=True, maintain_order="left") for part in parts]


def site_totals(parts: list[pl.DataFrame], **values: pl.Expr) -> dict[str, float]:
    """The sum of each value over all rows."""
    return pl.concat(part.select(**values).sum() for part in parts).sum().row(0, named=True)
