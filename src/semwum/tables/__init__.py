"""The one reader of users' tables, and the one writer: CSV, TSV, Parquet and JSON Lines."""

from semwum.tables.cells import numbers, whole_numbers
from semwum.tables.header import Columns, find_columns
from semwum.tables.reading import read_table
from semwum.tables.writing import csv_bytes, write_table

__all__ = [
    "Columns",
    "csv_bytes",
    "find_columns",
    "numbers",
    "read_table",
    "whole_numbers",
    "write_table",
]
