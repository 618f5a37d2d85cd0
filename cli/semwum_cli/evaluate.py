"""Comparing methods: `evaluate`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

import semwum
from semwum.io.pictures import picture_format
from semwum_cli.method_options import comma_values, method_options
from semwum_cli.mining_options import mining_inputs, mining_options
from semwum_cli.options import AsJson, Scheduler, output_option, with_options
from semwum_cli.output import print_json, print_table, print_text, refuse_to_replace
from semwum_cli.reading_options import reading_options

if TYPE_CHECKING:
    from semwum import LogSettings
    from semwum.evaluate import AudienceScore, Result
    from semwum.recommend import MethodSpec

app = typer.Typer()


@app.command()
@with_options(methods=method_options, mining=mining_options, reading=reading_options)
def evaluate(
    context: typer.Context,
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT...", help="Access logs, event tables, folders, or a model."),
    ],
    methods: "list[MethodSpec] | None",
    mining: dict[str, Any],
    reading: "LogSettings",
    protocol: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="next, related, new-page, most-significant or random. [default: next]",
        ),
    ] = None,
    thesis: Annotated[
        bool, typer.Option("--thesis", help="Run all the experiments of Kabir's thesis.")
    ] = False,
    profiles: Annotated[
        bool, typer.Option("--profiles", help="Score the audiences, and not the recommenders.")
    ] = False,
    size: Annotated[
        int | None,
        typer.Option("--sessions", min=1, metavar="N", help="--profiles: mine only N at a time."),
    ] = None,
    train: Annotated[
        str | None,
        typer.Option(metavar="0.7,0.8", help="The share of sessions to train on. [default: 0.8]"),
    ] = None,
    test: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Test on these sessions, and train on all of INPUT."),
    ] = None,
    latest: Annotated[
        str | None,
        typer.Option(
            metavar="1500,0.05",
            help="Train on only the latest so many sessions, or such a share of all.",
        ),
    ] = None,
    revisits: Annotated[
        bool, typer.Option("--revisits", help="next: a page already viewed may be the target.")
    ] = False,
    min_support: Annotated[
        int, typer.Option(min=0, metavar="N", help="Only targets that N training sessions view.")
    ] = 0,
    tune: Annotated[
        bool, typer.Option(help="Tune the baselines on the newest training sessions.")
    ] = True,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="METHOD", help="The row that ratios are to. [default: the best baseline]"
        ),
    ] = None,
    top: Annotated[str, typer.Option(metavar="N,N", help="Lengths of list.")] = "5,10,15,20",
    subsets: Annotated[
        bool,
        typer.Option("--subsets", help="random: also the high-significance and high-rank pages."),
    ] = False,
    cases: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="Sample this many cases; 0 for all. [default: 2000; all with --test]",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="Seeds the random split and the sample.")] = 0,
    output: Annotated[str | None, output_option("Save every figure.", "F.csv")] = None,
    plot: Annotated[
        str | None, typer.Option(metavar="F.png", help="Draw the results: PNG, SVG or PDF.")
    ] = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Compare recommenders or audiences on your own logs, or on the sessions of a model.

    --page-sim and --session-sim take several names between commas, and each is tried.
    """
    import polars as pl

    from semwum import evaluate as evaluation
    from semwum.model import Settings, as_definitions, as_model
    from semwum.tables import table_format, write_table

    chosen = {
        "protocol": [name for text in protocol or () for name in comma_values(text, "--protocol")],
        "methods": methods,
        "train": comma_values(train, "--train", float),
        "test": test,
        "latest": comma_values(latest, "--latest", float),
        "revisits": revisits,
        "min_support": min_support,
        "against": against,
    }
    options: dict[str, Any] = {name: value for name, value in chosen.items() if value}
    if thesis and (options or mining["page_sim"] or mining["session_sim"] != "wss"):
        raise semwum.SemwumError(
            "--thesis fixes the protocols, splits, methods and measures. Leave those out."
        )
    if (profiles and (options or thesis or plot)) or (size and not profiles):
        raise semwum.SemwumError(
            "--profiles takes measures and --sessions, but no methods, protocols, splits or plot. "
            "Only it takes --sessions."
        )
    options |= {"top": comma_values(top, "--top", int), "seed": seed}
    if cases is not None or test:
        options["cases"] = cases or None
    refuse_to_replace([output, plot], mining_inputs([*inputs, *(test or ())], mining))
    if output:
        table_format(output)
    if plot:
        picture_format(plot)

    model = as_model(inputs)
    base = model.settings if model else Settings()
    base = replace(base, never=(*base.never, *mining["never"]))
    if mining["rfsc"] != Settings().rfsc:
        base = replace(base, rfsc=mining["rfsc"])
    if mining["audiences"]:
        base = replace(base, audiences=as_definitions(mining["audiences"]))
    is_given = getattr(context.get_parameter_source("session_sim"), "name", "") != "DEFAULT"
    session_sims = mining["session_sim"] if is_given else base.session_sim
    own_page_sim = None if base.default_page_sim else base.page_sim
    settings = [
        replace(base, page_sim=page_sim, session_sim=session_sim)
        for page_sim in comma_values(mining["page_sim"], "--page-sim") or [own_page_sim]
        for session_sim in comma_values(session_sims, "--session-sim")
    ]
    data = model or inputs, mining["hierarchy"]
    if profiles:
        with semwum.scheduler(scheduler):
            scores = evaluation.compare_audiences(
                *data, settings, size=size, seed=seed, reading=reading, site=mining["site"]
            )
        (print_json if as_json else _print_scores)(scores)
        if output:
            write_table(pl.DataFrame(scores), output)
        return
    with semwum.scheduler(scheduler):
        if thesis:
            results = evaluation.compare_as_published(
                *data, settings[0], reading=reading, site=mining["site"], **options
            )
        else:
            results = evaluation.compare(
                *data,
                settings,
                subsets=subsets,
                tune=tune,
                reading=reading,
                site=mining["site"],
                **options,
            )
    if as_json:
        print_json(results)
    else:
        print_results(results)
    if output:
        write_table(evaluation.as_frame(results), output)
    if plot:
        evaluation.plot(results, plot)


def _print_scores(scores: "list[AudienceScore]") -> None:
    rows = [
        (
            *(one.page_sim, one.sessions, f"{one.profiles:8.1f}"),
            *(f"{one.bits:.3f}", f"{one.bits_noise:.3f}"),
            *(f"{one.halves:.3f}", f"{one.halves_noise:.3f}"),
            *(f"{one.labels:.2f}", f"{one.labels_noise:.2f}"),
        )
        for one in scores
    ]
    print_table(
        ["measure", "sessions", "profiles", "bits", "±", "halves", "±", "labels", "±"], rows
    )
    print_text(
        "\nbits: what an audience tells of a visitor's hidden page. halves and labels: whether "
        "other\nvisitors give the same audiences, and names. ±: the standard deviation over splits."
    )


def print_results(results: "list[Result]") -> None:
    from semwum.evaluate import caption, tabulate, verdict

    for at, table in enumerate(tabulate(results)):
        rows = [[("method", name), *_cells(row)] for name, row in table.items()]
        print_text("\n" * bool(at) + caption(next(iter(table.values()))[0]) + "\n")
        print_table([header for header, _ in rows[0]], [[cell for _, cell in row] for row in rows])
        print_text("\n" + verdict(table))


def _cells(row: "list[Result]") -> list[tuple[str, object]]:
    """The header and text of each figure: recall for each length, and the rest for the longest."""
    last = row[-1]
    ratio = [("ratio", f"{last.ratio or 0:.2f}"), ("±", _margin(last.ratio_interval, 2))]
    return [
        *((f"{'recall' * (r is row[0])}@{r.top}", f"{r.recall:.3f}") for r in row),
        ("±", _margin(last.interval)),
        ("hits", last.hits),
        ("precision", f"{last.precision:.3f}"),
        ("MRHR", f"{last.mrhr:.3f}"),
        ("±", _margin(last.mrhr_interval)),
        *(ratio if last.ratio is not None else ()),
        ("ms", f"{last.time * 1000:.2f}"),
        ("p90", f"{last.time_p90 * 1000:.2f}"),
    ]


def _margin(interval: tuple[float, float] | None, digits: int = 3) -> str:
    return f"{(interval[1] - interval[0]) / 2:.{digits}f}" if interval else ""
