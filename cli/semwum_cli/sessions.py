"""`semwum sessions`: clean and sessionise."""

import os
from typing import Annotated

import typer

from semwum.files import refuse_to_replace
from semwum.logs import LogSettings
from semwum.progress import notes
from semwum_cli.options import AsJson, Inputs, Scheduler, output_option, with_options
from semwum_cli.output import print_json, print_table, print_text
from semwum_cli.reading_options import reading_options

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
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Clean logs, cut them into sessions, and account for every line."""
    for name, value in _TUNING.items():  # read as NumPy and Polars load
        os.environ.setdefault(name, value)
    from semwum import workers
    from semwum.sessions.events import event_table
    from semwum.sessions.reading import read
    from semwum.tables import write_table
    from semwum.traffic.tally import REASONS

    refuse_to_replace(output, inputs)
    with workers.scheduler(scheduler):
        result = read(inputs, reading, samples=_SAMPLES * samples)
    if output:
        write_table(event_table(result.sessions), output)
        notes.info("Wrote %s.", output)
    audit, counts = result.audit, result.counts()
    if as_json:
        print_json(counts | ({"samples": result.samples} if samples else {}))
        return
    site = f" of {audit.host}" if audit.host else ""
    print_text(
        f"{audit.lines:,} lines: {audit.kept:,} page views kept, "
        f"in {counts['sessions']:,} sessions over {counts['pages']:,} pages{site}.\n"
    )
    dropped = [(reason, count, REASONS[reason]) for reason, count in audit.dropped.items()]
    print_table(["dropped as", "lines", "meaning"], dropped)
    for reason in filter(result.samples.__contains__, audit.dropped):
        print_text("\n  ".join([f"\n{reason}:", *result.samples[reason]]))
