"""The options of every command that reads logs or event tables."""

from typing import Annotated

import typer
from typer.models import OptionInfo

from semwum.logs import LogSettings


def _option(metavar: str, help: str, *names: str) -> OptionInfo:
    return typer.Option(*names, metavar=metavar, help=help)


def reading_options(
    log_format: Annotated[
        str | None, _option("FORMAT", "An Apache LogFormat or nginx log_format string.")
    ] = None,
    host: Annotated[
        str | None,
        _option("NAME", "The site to keep, or `all`. By default, the busiest.", "--host"),
    ] = None,
    include: Annotated[
        list[str] | None, _option("GLOB", "Keep only these pages, such as '/docs/**'.")
    ] = None,
    exclude: Annotated[list[str] | None, _option("GLOB", "Leave these pages out.")] = None,
    as_pages: Annotated[
        list[str] | None,
        _option("GLOB", "Count these as pages to read, whatever they look like.", "--as-page"),
    ] = None,
    public: Annotated[
        list[str] | None, _option("GLOB", "Let outputs name these pages, whatever the log shows.")
    ] = None,
    conversions: Annotated[
        list[str] | None,
        _option("NAME=GLOB", "Count these pages or forms, private or not.", "--conversion"),
    ] = None,
    since: Annotated[str | None, _option("DATE", "Start at this date or time.")] = None,
    until: Annotated[str | None, _option("DATE", "End with this date, or at this time.")] = None,
    exclude_addresses: Annotated[
        list[str] | None,
        _option("RANGE", "Leave out visitors such as 10.1.0.0/16.", "--exclude-address"),
    ] = None,
    keep_params: Annotated[
        list[str] | None, _option("NAME", "A query parameter that names a page.", "--keep-param")
    ] = None,
    drop_params: Annotated[
        list[str] | None, _option("NAME", "One that does not, or * for all.", "--drop-param")
    ] = None,
    keep_robots: Annotated[
        bool, typer.Option("--keep-robots", help="Count robots as visitors.")
    ] = False,
    allow_proxy: Annotated[
        bool, typer.Option("--allow-proxy", help="Read on if a few addresses hide all visitors.")
    ] = False,
    gap_minutes: Annotated[
        float, _option("N", "A longer pause ends a session.")
    ] = LogSettings.gap_minutes,
    session_minutes: Annotated[
        float, _option("N", "The longest that a session lasts.")
    ] = LogSettings.session_minutes,
    page_column: Annotated[str | None, _option("NAME", "A table's column of pages.")] = None,
    session_column: Annotated[str | None, _option("NAME", "Its column of sessions.")] = None,
    visitor_column: Annotated[str | None, _option("NAME", "Its column of visitors.")] = None,
    time_column: Annotated[str | None, _option("NAME", "Its column of times.")] = None,
    bytes_column: Annotated[str | None, _option("NAME", "Its column of page sizes.")] = None,
    date_order: Annotated[str | None, _option("dmy|mdy", "How to read 01/02/2024.")] = None,
    facets: Annotated[
        list[str] | None,
        _option("COLUMN", "Keep a table's column for `--by` and `--where`.", "--facet"),
    ] = None,
) -> LogSettings:
    return LogSettings(**locals())
