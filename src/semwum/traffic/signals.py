"""Deciding a question by one sum of log-odds, with a term for each named signal."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import polars as pl

COUNTS = pl.col("^.*_(hits|cases)$")  # the columns that `counts` gives


class Signal(NamedTuple):
    """One term of a sum of log-odds: `weight` times `value`, or nothing where that is null."""

    meaning: str
    weight: float
    value: pl.Expr

    @property
    def term(self) -> pl.Expr:
        return (self.weight * self.value.cast(pl.Float32)).fill_null(0).alias(self.meaning)


def log_odds(signals: Iterable[Signal]) -> pl.Expr:
    """The sum of the signals' terms. The answer is yes where it is positive."""
    return pl.sum_horizontal(signal.term for signal in signals)


def mean_terms(signals: Iterable[Signal], rows: pl.DataFrame) -> dict[str, float]:
    """The mean over some rows of each term that adds anything, under its signal's meaning."""
    means = rows.select(signal.term.mean() for signal in signals).row(0, named=True)
    return {meaning: round(mean, 2) for meaning, mean in means.items() if round(mean, 2)}


def counts(signs: Mapping[str, pl.Expr]) -> dict[str, pl.Expr]:
    """For each row, what it adds to the hits and to the cases of each sign.

    A sign is null where it does not apply.
    """
    return {
        f"{name}_{suffix}": part
        for name, sign in signs.items()
        for suffix, part in (("hits", sign), ("cases", sign.is_not_null()))
    }


def hits(sign: str) -> pl.Expr:
    return pl.col(f"{sign}_hits")


def cases(sign: str) -> pl.Expr:
    return pl.col(f"{sign}_cases")


def rate(sign: str, prior: pl.Expr | float = 0, prior_cases: pl.Expr | float = 1) -> pl.Expr:
    """A sign's rate from its summed `counts`, as if there were more cases with a prior rate."""
    return (hits(sign) + prior * prior_cases) / (cases(sign) + prior_cases)


def sum_of_others(value: pl.Expr, *group: str) -> pl.Expr:
    """The sum of a value over the other rows of each row's group."""
    return value.sum().over(group) - value
