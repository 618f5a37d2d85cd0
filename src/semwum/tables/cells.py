"""Cells as people and spreadsheets write them."""

import polars as pl

from semwum.core.errors import SemwumError

FORMULA = r"('*[=+\-@\t\r])"  # what a spreadsheet would run, behind any apostrophes that disarm it


def tidy(column: pl.Series) -> pl.Series:
    """Trimmed text, or null where empty. Dates and times that have a type keep it."""
    if column.dtype == pl.Duration:
        column = column.dt.total_microseconds() / 1e6
    if column.dtype.is_temporal():
        return column
    if column.dtype.is_float():  # as pandas holds whole numbers with gaps
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    try:
        text = column.cast(pl.String)
    except pl.exceptions.PolarsError as error:
        raise SemwumError(
            f"The column `{column.name}` holds {column.dtype}. Give one plain value in each cell."
        ) from error
    if not any(text.str.contains(untidy).any() for untidy in (r"^(?:\s|$)", r"\s$")):
        return text  # trimming would copy it
    return text.str.strip_chars().replace("", None)


def numbers(column: pl.Series, *, whole: bool = False) -> pl.Series:
    """Numbers from text such as `1,234.5`, `1.234,5` or `1 234`; null where there is none.

    A lone mark before three digits, as in `1.234`, parts thousands if the numbers are `whole`.
    """
    text = column.cast(pl.String)
    direct = text.cast(pl.Float64, strict=False)
    if direct.null_count() > text.null_count() or (whole and (direct % 1 != 0).any()):
        cell = pl.first().str.replace_all(r"[\s'’_]", "")
        groups = "+" if whole else "{2,}"
        by_commas = rf"^-?[1-9]\d{{0,2}}(?:(?:,\d{{2,3}})*,\d{{3}}\.\d*|(?:,\d{{3}}){groups})$"
        by_points = rf"^-?[1-9]\d{{0,2}}(?:(?:\.\d{{3}})+,\d*|(?:\.\d{{3}}){groups})$"
        spelled = (
            pl.when(cell.str.contains(by_commas))
            .then(cell.str.replace_all(",", ""))
            .when(cell.str.contains(by_points))
            .then(cell.str.replace_all(".", "", literal=True).str.replace(",", "."))
            .otherwise(cell.str.replace(",", "."))
        )
        direct = text.to_frame().select(spelled.cast(pl.Float64, strict=False)).to_series()
    return direct.set(~direct.is_finite().fill_null(True), None)


def whole_numbers(column: pl.Series) -> pl.Series:
    """Counts from text such as `1,234`, `1 234` or `3.0`. An empty cell stays null."""
    values = numbers(column, whole=True)
    wrong = column.is_not_null() & ((values % 1 != 0) | (values.abs() > 2**53)).fill_null(True)
    if wrong.any():
        row = wrong.arg_true()[0]
        raise SemwumError(
            f"Row {row + 1} has {str(column[row])[:80]!r} for `{column.name}`. Give a whole number."
        )
    return values.cast(pl.Int64)
