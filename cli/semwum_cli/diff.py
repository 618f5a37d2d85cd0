"""Comparing two models' audiences: `diff`."""

from typing import Annotated

import typer

import semwum
from semwum_cli.options import AsJson
from semwum_cli.output import print_json, print_table, print_text

app = typer.Typer()


@app.command()
def diff(
    first: Annotated[str, typer.Argument(metavar="MODEL", help="The earlier model.")],
    second: Annotated[str, typer.Argument(metavar="MODEL", help="The later model.")],
    as_json: AsJson = False,
) -> None:
    """Show how two models' audiences differ, beside what resampling alone changes."""
    found = semwum.diff(semwum.load(first), semwum.load(second))
    if as_json:
        print_json(found)
        return
    verdict = "more than" if found.agreement < found.lowest_noise else "no more than"
    print_text(
        f"Agreement: {found.agreement:.2f}. Resampling alone gives {found.noise:.2f} "
        f"(at least {found.lowest_noise:.2f}).\n"
        f"As a whole, the audiences differ by {verdict} noise.\n"
    )
    rows = [
        (
            *(one.label, one.status, f"{one.share_before:6.1%}", f"{one.share:6.1%}"),
            *(f"{one.overlap:7.2f}", f"{one.noise:5.2f}"),
            one.label_before if one.label_before != one.label else "",
        )
        for one in found.profiles
    ]
    print_table(["profile", "status", "before", "   now", "overlap", "noise", "was called"], rows)
