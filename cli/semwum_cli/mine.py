"""Making a model, and keeping it current: `mine` and `update`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

import semwum
from semwum.files import refuse_to_replace
from semwum.wording import counted
from semwum_cli.mining_options import mining_options
from semwum_cli.options import AsJson, Inputs, ModelFile, Scheduler, output_option, with_options
from semwum_cli.output import print_json, print_table, print_text
from semwum_cli.reading_options import reading_options

if TYPE_CHECKING:
    from semwum import LogSettings, Model

app = typer.Typer()


@app.command()
@with_options(mining=mining_options, reading=reading_options)
def mine(
    inputs: Inputs,
    output: Annotated[str, output_option("Where to save.", "MODEL")],
    mining: dict[str, Any],
    reading: "LogSettings",
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Mine logs into a model of audiences and recommendations."""
    refuse_to_replace(output, [*inputs, *(mining["hierarchy"] or ())])
    with semwum.scheduler(scheduler):
        model = semwum.mine(inputs, reading=reading, **mining)
    model.save(output)
    if as_json:
        print_json(_counts(model))
    else:
        print_text(_summary(model, output))


@app.command()
@with_options(reading=reading_options)
def update(
    model: ModelFile,
    inputs: Inputs,
    reading: "LogSettings",
    keep_days: Annotated[
        float | None, typer.Option(help="Drop sessions this much older than the newest.")
    ] = None,
    hierarchy: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Replace the model's hierarchy.")
    ] = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Add new logs to a model, and report what drifted."""
    old = semwum.load(model)
    with semwum.scheduler(scheduler):
        new, drift = semwum.update(
            old, inputs, keep_days=keep_days, hierarchy=hierarchy or None, reading=reading
        )
    if new is not old:
        new.save(model)
    if as_json:
        print_json(_counts(new) | {"drift": asdict(drift)})
    elif new is not old:
        print_text(_summary(new, model))
        print_text(
            f"Sessions: {drift.sessions_added:,} added, {drift.sessions_aged_out:,} aged out. "
            f"Pages to recommend: {drift.pages_added:,} added, {drift.pages_removed:,} removed.\n"
        )
        rows = [
            (
                p.id,
                p.label,
                p.status,
                f"{p.share_before:6.1%}",
                f"{p.share:6.1%}",
                " ".join(p.pages_in[:2]),
            )
            for p in drift.profiles
        ]
        print_table(["id", "profile", "status", "before", "   now", "newly leading"], rows)


def _counts(model: "Model") -> dict[str, int]:
    return {
        "sessions": len(model.sessions),
        "pages": int((model.sessions.view_counts > 0).sum()),
        "profiles": len(model.profiles),
    }


def _summary(model: "Model", path: str) -> str:
    counts = ", ".join(
        counted(count, name.removesuffix("s")) for name, count in _counts(model).items()
    )
    return f"Saved {path}: {counts}."
