"""Comparing methods: `evaluate`."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

import typer

import semwum
from semwum.files import refuse_to_replace
from semwum.pictures import picture_format
from semwum_cli.mining import mining_options
from semwum_cli.options import AsJson, Inputs, Scheduler, output_option, with_options
from semwum_cli.output import print_json, print_table, print_text
from semwum_cli.reading import reading_options

if TYPE_CHECKING:
    from semwum import LogSettings
    from semwum.evaluate import Contender, Result

app = typer.Typer()

TAKEN_BY = {
    "model": ("nearest_profiles", "overlap"),
    "hybrid": ("nearest_profiles", "neighbours", "band", "overlap"),
}
SWITCH = {"on": True, "off": False}


def _values(text: str | None, option: str, parse: Callable[[str], Any] = str) -> list[Any]:
    """The values between an option's commas."""
    try:
        return [parse(part.strip()) for part in text.split(",")] if text is not None else []
    except (ValueError, KeyError):
        raise semwum.SemwumError(
            f"{option} cannot take {text!r}. `semwum evaluate --help` shows what it takes."
        ) from None


def _method(name: str) -> Any:
    if ":" not in name:
        return name
    try:
        method = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise semwum.SemwumError(
            f"Cannot load the method {name}: {error}. Install its module or set PYTHONPATH."
        ) from error
    if not hasattr(method, "score"):
        raise semwum.SemwumError(f"{name} is no recommender. Name a class with a `score` method.")
    return method


def method_options(
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="blend, profiles, item, model, hybrid, popular, markov, ease, knn, or your own "
            "module:Class. Repeat it for several. [default: all]",
        ),
    ] = None,
    nearest_profiles: Annotated[
        str | None, typer.Option("--np", metavar="1,2", help="model, hybrid: nearest profiles.")
    ] = None,
    neighbours: Annotated[
        str | None, typer.Option("--k", metavar="100,200", help="hybrid: neighbour sessions.")
    ] = None,
    band: Annotated[
        str | None, typer.Option("--dsr", metavar="0.1,0.2", help="hybrid: the width of a band.")
    ] = None,
    overlap: Annotated[
        str | None, typer.Option(metavar="on,off", help="model, hybrid: count overlap.")
    ] = None,
) -> "list[Contender] | None":
    """Each method with each combination of the options that it takes; None if nothing is given."""
    from semwum.evaluate.contenders import NAMES, variants

    options = {
        "nearest_profiles": _values(nearest_profiles, "--np", int),
        "neighbours": _values(neighbours, "--k", int),
        "band": _values(band, "--dsr", float),
        "overlap": _values(overlap, "--overlap", SWITCH.__getitem__),
    }
    given = {key: values for key, values in options.items() if values}
    if not method and not given:
        return None
    names = [name for text in method or NAMES for name in _values(text, "--method")]
    if set(given) - {key for name in names for key in TAKEN_BY.get(name, ())}:
        raise semwum.SemwumError(
            "--np and --overlap need --method model or hybrid, and --k and --dsr need hybrid."
        )
    return [
        contender
        for name in names
        for contender in variants(
            _method(name), **{key: given[key] for key in TAKEN_BY.get(name, ()) if key in given}
        )
    ]


@app.command()
@with_options(methods=method_options, mining=mining_options, reading=reading_options)
def evaluate(
    inputs: Inputs,
    methods: "list[Contender] | None",
    mining: dict[str, Any],
    reading: "LogSettings",
    protocol: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="next, most-significant or random. [default: next]"),
    ] = None,
    thesis: Annotated[
        bool, typer.Option("--thesis", help="Run all the experiments of Kabir's thesis.")
    ] = False,
    train: Annotated[
        str | None,
        typer.Option(metavar="0.7,0.8", help="The share of sessions to train on. [default: 0.8]"),
    ] = None,
    top: Annotated[str, typer.Option(metavar="N,N", help="Lengths of list.")] = "5,10,15,20",
    subsets: Annotated[
        bool,
        typer.Option("--subsets", help="random: also the high-significance and high-rank pages."),
    ] = False,
    cases: Annotated[
        int, typer.Option(min=0, help="Test on a seeded sample of this many cases; 0 for all.")
    ] = 2_000,
    seed: Annotated[int, typer.Option(help="Seeds the random split and the sample.")] = 0,
    output: Annotated[str | None, output_option("Save every figure.", "F.csv")] = None,
    plot: Annotated[
        str | None, typer.Option(metavar="F.png", help="Draw the results: PNG, SVG or PDF.")
    ] = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Compare recommenders on your own logs.

    --page-sim and --session-sim take several names between commas, and each is tried.
    """
    from semwum import evaluate as evaluation
    from semwum.model import Settings
    from semwum.tables import write_table

    settings = [
        Settings(page_sim, session_sim, mining["rfsc"], tuple(mining["never"]))
        for page_sim in _values(mining["page_sim"], "--page-sim") or [None]
        for session_sim in _values(mining["session_sim"], "--session-sim")
    ]
    chosen = {
        "protocol": [name for text in protocol or () for name in _values(text, "--protocol")],
        "methods": methods,
        "train": _values(train, "--train", float),
    }
    options: dict[str, Any] = {name: value for name, value in chosen.items() if value}
    if thesis and (options or mining["page_sim"] or mining["session_sim"] != "wss"):
        raise semwum.SemwumError(
            "--thesis fixes the protocols, splits, methods and measures. Leave those out."
        )
    options |= {"top": _values(top, "--top", int), "cases": cases or None, "seed": seed}
    refuse_to_replace([output, plot], [*inputs, *(mining["hierarchy"] or ())])
    if plot:
        picture_format(plot)

    site = inputs, mining["hierarchy"]
    with semwum.scheduler(scheduler):
        if thesis:
            results = evaluation.compare_as_published(
                *site, settings[0], reading=reading, **options
            )
        else:
            results = evaluation.compare(
                *site, settings, subsets=subsets, reading=reading, **options
            )
    if as_json:
        print_json(results)
    else:
        print_results(results)
    if output:
        write_table(evaluation.as_frame(results), output)
    if plot:
        evaluation.plot(results, plot)


def print_results(results: "list[Result]") -> None:
    from semwum.evaluate.layout import caption, tabulate, verdict

    for at, table in enumerate(tabulate(results)):
        first = next(iter(table.values()))
        recalls = [f"@{result.top}" for result in first]
        print_text("\n" * bool(at) + caption(first[0]) + "\n")
        print_table(
            [
                "method",
                f"recall{recalls[0]}",
                *recalls[1:],
                "±",
                "hits",
                "precision",
                "MRHR",
                "±",
                "ms",
            ],
            [
                [
                    name,
                    *(f"{r.recall:.3f}" for r in row),
                    _margin(row[-1].interval),
                    row[-1].hits,
                    f"{row[-1].precision:.3f}",
                    f"{row[-1].mrhr:.3f}",
                    _margin(row[-1].mrhr_interval),
                    f"{row[-1].time * 1000:.2f}",
                ]
                for name, row in table.items()
            ],
        )
        print_text("\n" + verdict(table))


def _margin(interval: tuple[float, float]) -> str:
    return f"{(interval[1] - interval[0]) / 2:.3f}"
