"""Making a model, and keeping it current: `mine` and `update`."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

import semwum
from semwum.core.wording import counted
from semwum.io.files import locked
from semwum_cli.mining_options import mining_inputs, mining_options
from semwum_cli.options import AsJson, Inputs, ModelFile, Scheduler, output_option, with_options
from semwum_cli.output import print_json, print_table, print_text, refuse_to_replace
from semwum_cli.reading_options import reading_options

if TYPE_CHECKING:
    from semwum import LogSettings, Model

app = typer.Typer()
Seed = Annotated[int, typer.Option(min=0, help="Of all random choices.")]


@app.command()
@with_options(mining=mining_options, reading=reading_options)
def mine(
    context: typer.Context,
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...", help="Access logs, event tables, folders, - for stdin, or a model."
        ),
    ],
    output: Annotated[str, output_option("Where to save.", "MODEL")],
    mining: dict[str, Any],
    reading: "LogSettings",
    seed: Seed = 0,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Mine logs into a model of audiences and recommendations.

    Given a model, it mines that model's sessions again. Options that are given replace its own.
    """
    from semwum.model import as_model

    refuse_to_replace(output, mining_inputs(inputs, mining))
    with locked(output), semwum.scheduler(scheduler):
        if not (earlier := as_model(inputs)):
            model = semwum.mine(inputs, reading=reading, seed=seed, **mining)
        elif _given(context, asdict(reading)):
            raise semwum.SemwumError(
                "A model's logs are already read, so it takes no option for reading. "
                "Leave those out, or give the logs."
            )
        else:
            model = semwum.remine(earlier, **_changes(context, earlier, mining | {"seed": seed}))
        model.save(output)
    if as_json:
        print_json(_counts(model))
    else:
        print_text(_summary(model, output))
        if rows := [(p.id, p.label, f"{p.share:8.1%}") for p in model.profiles]:
            print_text("")
            print_table(["id", "profile", "sessions"], rows)


@app.command()
@with_options(mining=mining_options, reading=reading_options)
def update(
    context: typer.Context,
    model: ModelFile,
    inputs: Inputs,
    mining: dict[str, Any],
    reading: "LogSettings",
    keep_days: Annotated[
        float | None, typer.Option(help="Drop sessions this much older than the newest.")
    ] = None,
    reset: Annotated[
        list[str] | None,
        typer.Option(metavar="OPTION", help="Set an option, such as `exclude`, to its default."),
    ] = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Add new logs to a model, and report what drifted. Options that are given replace its own."""
    names = {option.opts[0].lstrip("-"): option.name for option in context.command.params}
    resets = [names.get(flag.lstrip("-")) or flag for flag in reset or ()]
    with locked(model), semwum.scheduler(scheduler):
        old = semwum.load(model)
        new, drift = semwum.update(
            old,
            inputs,
            keep_days=keep_days,
            reading=semwum.LogSettings(**_given(context, asdict(reading))),
            reset=resets,
            **_changes(context, old, mining | {"seed": seed}),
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
                "; ".join(new.titles(p.pages_in[:2])),
            )
            for p in drift.profiles
        ]
        print_table(["id", "profile", "status", "before", "   now", "newly leading"], rows)


def _changes(context: typer.Context, model: "Model", mining: dict[str, Any]) -> dict[str, Any]:
    """The mining options that were typed, as arguments that replace a model's own."""
    rfsc = replace(model.settings.rfsc, **_given(context, asdict(mining["rfsc"])))
    return _given(context, mining) | {"rfsc": rfsc}


def _given(context: typer.Context, options: dict[str, Any]) -> dict[str, Any]:
    """Those of some options that were typed on the command line."""
    sources = {name: context.get_parameter_source(name) for name in options}
    return {
        name: options[name]
        for name, source in sources.items()
        if source and source.name == "COMMANDLINE"
    }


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
