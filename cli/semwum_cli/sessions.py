"""`semwum sessions`: clean and sessionise."""

import os
from ipaddress import ip_address
from shlex import quote
from typing import TYPE_CHECKING, Annotated

import typer

import semwum
from semwum.core.wording import counted
from semwum.logs import LogSettings
from semwum.runtime.progress import notes
from semwum_cli.options import AsJson, Inputs, Scheduler, output_option, with_options
from semwum_cli.output import print_json, print_table, print_text, refuse_to_replace
from semwum_cli.reading_options import reading_options

if TYPE_CHECKING:
    import polars as pl

    from semwum.sessions import Reading
    from semwum.traffic import AddressExplanation, UrlExplanation

app = typer.Typer()
_SAMPLES = 5
# Reading needs no linear algebra, and each block can reuse the memory of the one before.
_TUNING = {
    "OPENBLAS_NUM_THREADS": "1",
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:5000,oversize_threshold:0",
}


@app.command()
@with_options(reading=reading_options)
def sessions(
    inputs: Inputs,
    reading: LogSettings,
    output: Annotated[
        str | None,
        output_option("Write the sessions as an event table."),
    ] = None,
    samples: Annotated[
        bool, typer.Option("--samples", help="Show a few of the lines that each reason dropped.")
    ] = False,
    explain: Annotated[
        str | None,
        typer.Option(
            metavar="URL|ADDRESS",
            help="Say why a URL was or was not taken for a page, or an IP address for a person.",
        ),
    ] = None,
    withheld: Annotated[
        bool, typer.Option("--withheld", help="List the pages that are never named or offered.")
    ] = False,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Clean logs, cut them into sessions, and account for every line."""
    for name, value in _TUNING.items():  # read as NumPy and Polars load
        os.environ.setdefault(name, value)
    from semwum.sessions import event_table, read
    from semwum.tables import write_table
    from semwum.traffic import explain_address, explain_url

    refuse_to_replace(output, inputs)
    with semwum.scheduler(scheduler):
        result = read(inputs, reading, samples=_SAMPLES * samples)
        if output:
            write_table(event_table(result.sessions), output)
            notes.info("Wrote %s.", output)
        if explain and _is_address(explain):
            _print_visits(explain_address(explain, result.traffic), as_json)
        elif explain:
            _print_explanation(explain_url(explain, result.traffic, reading), as_json)
        elif withheld:
            _print_withheld(result.withheld(), result.views.count(), as_json)
        elif as_json:
            print_json(result.counts() | ({"samples": result.samples} if samples else {}))
        else:
            _print_audit(result)


def _print_audit(result: "Reading") -> None:
    from semwum.traffic import REASONS

    audit, counts = result.audit, result.counts()
    site = f" of {audit.host}" if audit.host else ""
    restored = (
        f" and {audit.restored:,} restored from referrers or records" if audit.restored else ""
    )
    print_text(
        f"{audit.lines:,} lines: {audit.kept:,} page views kept{restored}, "
        f"in {counts['sessions']:,} sessions over {counts['pages']:,} pages{site}.\n"
    )
    if audit.unsure:
        unsure = counted(audit.unsure, "session")
        print_text(f"Kept or dropped, {unsure} could be a person's or a robot's.\n")
    if counts["signed_in"]:
        print_text(f"{counts['signed_in']:,} of the sessions are signed-in use.\n")
    dropped = [(reason, count, REASONS[reason]) for reason, count in audit.dropped.items()]
    print_table(["dropped as", "lines", "meaning"], dropped)
    for reason in filter(result.samples.__contains__, audit.dropped):
        print_text("\n  ".join([f"\n{reason}:", *result.samples[reason]]))


def _print_explanation(found: "UrlExplanation", as_json: bool) -> None:
    if as_json:
        print_json(found)
        return
    shown = f", shown as {found.page}" if found.page not in (None, found.url) else ""
    print_text(f"{found.url} is {'a' if found.is_page else 'not a'} page{shown}. {found.why}")
    if found.ignored_parameters:
        print_text(f"These parameters name no page: {', '.join(found.ignored_parameters)}.")
    if found.withheld:
        print_text(found.withheld)
    _print_terms(found.terms)
    if found.outcomes:
        print_text()
        print_table(["requests", "counted as"], [(n, name) for name, n in found.outcomes.items()])
    notes.info("\n%s", " ".join(found.overrule))


def _is_address(text: str) -> bool:
    try:
        ip_address(text)
    except ValueError:
        return False
    return True


def _print_visits(found: "AddressExplanation", as_json: bool) -> None:
    if as_json:
        print_json(found)
    elif not found.visits:
        print_text(f"The logs have no visit from {found.address}. Declared robots make none.")
    else:
        print_table(["visits", "judged as"], [(n, name) for name, n in found.visits.items()])
        _print_terms(
            {f"Is it a person? Mean of those judged as {n}": t for n, t in found.terms.items()}
        )
        notes.info("\n`keep_robots=` keeps all visits, and `exclude_addresses=` drops an address.")


def _print_terms(questions: dict[str, dict[str, float]]) -> None:
    for question, terms in questions.items():
        rows = [*terms.items(), ("in all; above 0 means yes", sum(terms.values()))]
        print_text()
        print_table(["log-odds", question], [(f"{term:+.2f}", signal) for signal, term in rows])


def _print_withheld(pages: "pl.DataFrame", views: int, as_json: bool) -> None:
    from semwum.sessions import folder_totals
    from semwum.traffic import WITHHELD

    if as_json:
        print_json(pages.to_dicts())
        return
    print_table(
        ["views", "people", "reason", "page"],
        pages.select("views", "people", "reason", "page").rows(),
    )
    meanings = WITHHELD | {
        "action": "it may be named, but is never recommended, as it seems an action, a login "
        "or a form's result",
        "gone": "it may be named, but is never recommended, being missing or moved",
    }
    print_text()
    print_table(
        ["reason", "meaning"], [row for row in meanings.items() if row[0] in pages["reason"]]
    )
    if len(folders := folder_totals(pages, views)):
        print_text()
        print_table(
            ["pages", "share of views", "to name them, give"],
            [
                (n, f"{share:.1%}", f"--public {quote(glob)}")
                for glob, n, _, share in folders.rows()
            ],
        )
    notes.info("`public=` lets a page be named, and `as_pages=` lets an action be recommended.")
