"""Questions about a site: `analyze`. Each command prints a frame of `semwum.analysis`."""

import json
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import semwum
from semwum.core.wording import counted
from semwum.runtime.progress import notes
from semwum_cli.options import AsJson, ModelFile, output_option
from semwum_cli.output import print_json, print_table, print_text, refuse_to_replace

if TYPE_CHECKING:
    import polars as pl

app, questions = typer.Typer(), typer.Typer(no_args_is_help=True)
app.add_typer(questions, name="analyze", help="Answer a question about the site, from its model.")

_TABLE_ROWS = 20
_SHARES = {"share", "other_share", "bounce_rate", "other_rate", "within", "chance"}
_SHARES |= {"click_rate", "rate_low", "rate_high", "after_other_pages"}
_FORMS = {"fit": ".2f", "value": ",.2f", "change": "+.0%"}
_ONLY_IN_JSON = (
    "_iri",
    "title",
    "p_value",
    "evidence",
    "last_seen",
    "linking_pages",
    "also_linked_from",
)


class Unit(StrEnum):
    SESSION = "session"
    VISITOR = "visitor"


class GoalPart(StrEnum):
    FUNNEL = "funnel"
    EXITS = "exits"
    PAGES = "pages"


class CrawlerPart(StrEnum):
    CRAWLERS = "crawlers"
    CONCEPTS = "concepts"
    UNCRAWLED = "uncrawled"
    ERRORS = "errors"
    COMPANIES = "companies"


By = Annotated[
    str | None,
    typer.Option(
        metavar="FACET",
        help="Split the sessions by profile, concept, channel, source, campaign, device, period or "
        "a column that `mine --facet` kept, and mark clear differences.",
    ),
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="FACET=VALUE", help="Only such sessions, as in device=mobile."),
]
Top = Annotated[
    int | None,
    typer.Option(min=1, help=f"Rows to print. By default {_TABLE_ROWS}, or all with --json."),
]
Level = Annotated[
    int | None, typer.Option(min=2, help="Concepts at this level, in place of the main sections.")
]
Revision = Annotated[
    str | None, output_option("Save the hierarchy with this advice applied. Ends in .ttl or .rdf.")
]


@questions.command()
def pages(
    model: ModelFile,
    concepts: Annotated[bool, typer.Option("--concepts", help="Sum up the sections.")] = False,
    landing: Annotated[
        bool, typer.Option("--landing", help="Show entry pages, and which lose their visitors.")
    ] = False,
    level: Level = None,
    by: By = None,
    where: Where = None,
    top: Top = None,
    as_json: AsJson = False,
) -> None:
    """What is viewed, and where do sessions begin and end?"""
    from semwum import analysis

    if landing and (concepts or level or by):
        raise semwum.SemwumError("--landing takes no --concepts, --level or --by. Use --where.")
    mined = semwum.load(model)
    if landing:
        found = analysis.landing_pages(mined, where or ())
    elif concepts or level:
        found = analysis.concept_traffic(mined, by, where or (), level)
    else:
        found = analysis.pages(mined, by, where or ())
    _show(found, top, as_json, "No public page was viewed.", split=bool(by))


@questions.command()
def sources(
    model: ModelFile, by: By = None, where: Where = None, top: Top = None, as_json: AsJson = False
) -> None:
    """Where do people come from?"""
    from semwum import analysis

    found = analysis.sources(semwum.load(model), by, where or ())
    _show(found, top, as_json, "There is no session.", split=found.columns[0] != "channel")


@questions.command()
def broken(model: ModelFile, top: Top = None, as_json: AsJson = False) -> None:
    """Which missing pages and files do people meet, and what links to them?"""
    from semwum import analysis

    found = analysis.broken(semwum.load(model))
    _show(found, top, as_json, "No link led three people to anything that is missing.")


@questions.command()
def crawlers(
    model: ModelFile,
    show: Annotated[
        CrawlerPart | None, typer.Option(help="One part only. With --json the default is crawlers.")
    ] = None,
    level: Level = None,
    top: Top = None,
    as_json: AsJson = False,
) -> None:
    """What do search engines and AI companies read, and how many visits do they send back?"""
    from semwum import analysis

    mined = semwum.load(model)
    parts: dict[CrawlerPart, tuple[str, analysis.Analysis]] = {
        CrawlerPart.CRAWLERS: ("Crawlers:", analysis.crawlers),
        CrawlerPart.CONCEPTS: (
            "Requests for pages, by purpose. A row with no concept is of pages that nobody viewed:",
            partial(analysis.crawled_concepts, level=level),
        ),
        CrawlerPart.UNCRAWLED: (
            "Public pages that people view, and no search engine fetched:",
            analysis.uncrawled_pages,
        ),
        CrawlerPart.ERRORS: ("Errors that crawlers met:", analysis.crawl_errors),
        CrawlerPart.COMPANIES: ("Visits sent back:", analysis.crawl_returns),
    }
    chosen = [show or CrawlerPart.CRAWLERS] if show or as_json else list(parts)
    for part in chosen:
        heading, answer = parts[part]
        found = answer(mined)
        if len(chosen) > 1:
            print_text(heading if part is chosen[0] else f"\n{heading}")
        _show(found, top, as_json, "There are none.")
    notes.info(
        "A crawler is known by the name in its agent, which anybody can forge. Pages that no "
        "crawler fetched are mostly withheld: `semwum sessions --withheld` lists them."
    )


@questions.command()
def flows(
    model: ModelFile,
    page: Annotated[
        str | None,
        typer.Argument(metavar="[PAGE]", help="Show the paths to and from this page or concept."),
    ] = None,
    length: Annotated[int, typer.Option(min=1, help="The most pages in a path.")] = 2,
    level: Level = None,
    by: By = None,
    where: Where = None,
    top: Top = None,
    as_json: AsJson = False,
) -> None:
    """How do people move between sections, or to and from a page?"""
    from semwum import analysis

    if page and (by or level):
        raise semwum.SemwumError("A page's paths take no --by or --level. Use --where.")
    mined = semwum.load(model)
    if page:
        found = analysis.page_paths(mined, page, length, where or ())
        _show(found, top, as_json, "No three people took the same path.", split=True)
    else:
        found = analysis.flows(mined, by, where or (), level)
        nothing = (
            "No three people went from one section to the same other. Try `level=3`, or a PAGE."
        )
        _show(found, top, as_json, nothing, split=bool(by))


@questions.command()
def conversions(
    model: ModelFile, where: Where = None, top: Top = None, as_json: AsJson = False
) -> None:
    """Which events, named pages and forms are there, and what are they worth?"""
    from semwum import analysis

    found = analysis.conversions(semwum.load(model), where or ())
    nothing = "No person sent a form, and there is no event. Mine with `conversions=` NAME=GLOB."
    _show(found, top, as_json, nothing)


@questions.command()
def goal(
    model: ModelFile,
    steps: Annotated[
        list[str],
        typer.Argument(metavar="STEP...", help="Globs, concepts or conversions, in their order."),
    ],
    per: Annotated[Unit, typer.Option(help="Follow each session, or each visitor.")] = Unit.SESSION,
    show: Annotated[
        GoalPart | None, typer.Option(help="One part only. With --json the default is funnel.")
    ] = None,
    by: By = None,
    where: Where = None,
    top: Top = None,
    as_json: AsJson = False,
) -> None:
    """Who reaches a goal, where do the others leave, and which pages go with reaching it?"""
    from semwum import analysis

    mined, conditions = semwum.load(model), where or ()
    parts = [show] if show else [GoalPart.FUNNEL] if as_json else list(GoalPart)
    if GoalPart.FUNNEL in parts:
        funnel = analysis.goal(mined, steps, by or "profile", conditions, per)
        if not as_json:
            before = int(funnel["sessions"].sum())
            for at, step in enumerate(steps):
                passing = int(funnel["steps"].list.get(at).sum())
                share = f"{passing / max(before, 1):.1%}"
                print_text(f"{passing:,} of {counted(before, per.value)} ({share}) reach {step}")
                before = passing
            if funnel["value"].count():
                print_text(f"The last step is worth {funnel['value'].sum():,.2f}.")
            print_text()
            funnel = funnel.drop([] if steps[1:] else "steps").rename({"sessions": f"{per}s"})
        _show(funnel, top or len(funnel), as_json)
    for part, heading, answer in (
        (GoalPart.EXITS, "Where the others leave, by the steps passed:", analysis.goal_exits),
        (GoalPart.PAGES, "Pages after which it is reached more or less:", analysis.goal_pages),
    ):
        if part in parts:
            if not show:
                print_text(f"\n{heading}")
            found, rows = answer(mined, steps, conditions, per), top if show else top or 8
            headers = {"sessions": f"{per}s", "other_share": "after_other_pages"}
            found = found if as_json else found.rename(headers, strict=False)
            _show(found, rows, as_json, "No page stands out.", split=part is GoalPart.EXITS)


@questions.command()
def compare(
    model: ModelFile,
    first: Annotated[
        str | None,
        typer.Argument(metavar="[GROUP]", help="Such as device=mobile or period=2025-03."),
    ] = None,
    second: Annotated[
        str | None, typer.Argument(metavar="[GROUP]", help="By default, all other sessions.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Show every row, and not only the largest.")
    ] = False,
    top: Top = None,
    as_json: AsJson = False,
) -> None:
    """What differs between two groups of sessions? With none, what is rising or falling?"""
    from semwum import analysis

    found = analysis.compare(semwum.load(model), first or (), second or ())
    other = second or ("all others" if first else "as many weeks before")
    notes.info(
        "%s against %s, in %s.", first or "The latest weeks", other, counted(len(found), "way")
    )
    if len(found) and not found["difference"].count():
        notes.info("These moved most, though none by clearly more than chance would explain.")
    _show(
        found,
        top or (len(found) if everything else None),
        as_json,
        "There is too little to compare.",
    )


@questions.command()
def links(model: ModelFile, where: Where = None, top: Top = None, as_json: AsJson = False) -> None:
    """Which new links would save people the most steps?"""
    from semwum import analysis

    found = analysis.links(semwum.load(model), where or ())
    _show(found, top, as_json, "No unlinked page is clearly sought the long way round.")


@questions.command()
def taxonomy(
    model: ModelFile, output: Revision = None, top: Top = None, as_json: AsJson = False
) -> None:
    """Does the hierarchy fit how people browse? Which concepts should change?"""
    from semwum import analysis

    refuse_to_replace(output, [model])
    mined = semwum.load(model)
    fit, advice = analysis.taxonomy_fit(mined), analysis.taxonomy(mined)
    if output:
        _note_revision(
            output, analysis.write_revision(mined, output, concepts=advice.slice(0, top))
        )
    if as_json:
        print_json({"fit": fit.to_dicts(), "advice": advice.slice(0, top).to_dicts()})
    else:
        _show(fit, None, as_json)
        print_text()
        _show(advice.drop("pages"), top, as_json, "No concept clearly needs a change.")


@questions.command()
def misfiled(
    model: ModelFile,
    output: Revision = None,
    level: Level = None,
    top: Top = None,
    as_json: AsJson = False,
) -> None:
    """Which pages do their visitors treat as belonging elsewhere?"""
    from semwum import analysis

    refuse_to_replace(output, [model])
    mined = semwum.load(model)
    found = analysis.misfiled(mined, level=level)
    if output:
        _note_revision(output, analysis.write_revision(mined, output, pages=found.slice(0, top)))
    _show(found, top, as_json, "No page is clearly browsed with another section than its own.")


@questions.command()
def widget(model: ModelFile, as_json: AsJson = False) -> None:
    """Are the widget's links clicked, and do people read more with them?"""
    from semwum import analysis

    mined = semwum.load(model)
    clicks, effects = analysis.widget_clicks(mined), analysis.widget_effect(mined).to_dicts()
    if as_json:
        print_json({"clicks": clicks.to_dicts(), "effect": effects[0] if effects else None})
    if mined.widget_visits is None:
        notes.info(
            "The log has no record from the widget. Put the widget on the site, see that requests "
            "for its record.json are logged with their query, and update the model."
        )
    elif not as_json:
        _show(clicks, len(clicks), as_json, "No three people have been shown the links yet.")
        if effects:
            _show_effect(effects[0])
        elif mined.widget_visits.holdouts.any():
            notes.info("A comparison needs three people with the links and three without.")
        else:
            notes.info('To learn whether people read more, give the tag data-holdout="0.2".')


def _show_effect(effect: dict[str, Any]) -> None:
    def row(label: str, visits: int | None, name: str, form: str) -> list[object]:
        value, low, high = (format(effect[name + end], form) for end in ("", "_low", "_high"))
        return [label, visits, value, f"{low} to {high}"]

    print_text()
    print_table(
        ["", "visits", "pages per visit", "95% interval"],
        [
            row("with links", effect["visits_with"], "pages_with", ".2f"),
            row("without", effect["visits_without"], "pages_without", ".2f"),
            row("difference", None, "difference", "+.2f"),
        ],
    )
    print_text("\nIn pages per visit, no address counts for much more than the three heaviest.")
    if effect["verdict"]:
        print_text(f"Verdict: people view {effect['verdict']} pages with the links.")
        return
    size = f"a difference of {effect['sought_difference']:.2f} pages"
    if needed := effect["visits_needed"]:
        print_text(f"No verdict yet. About {counted(needed, 'more visit')} would show {size}.")
    else:
        print_text(f"No verdict, though these visits would probably have shown {size}.")


def _note_revision(output: str, changes: list[str]) -> None:
    count = counted(len(changes), "change")
    notes.info("Wrote %s, with %s. Review it, then mine with `hierarchy=`.", output, count)


def _show(
    frame: "pl.DataFrame", top: int | None, as_json: bool, nothing: str = "", *, split: bool = False
) -> None:
    """Print the first rows. If `split`, those of each value of the first column.

    A table that is cut short by default keeps, of each part, the clear differences first.
    """
    import polars as pl

    parts = frame.partition_by(frame.columns[0]) if split and len(frame) else [frame]
    if top or as_json:
        shown = pl.concat(part.slice(0, top) for part in parts)
    else:
        if split and "difference" in frame.columns:
            parts = [part.sort(part["difference"].is_null(), maintain_order=True) for part in parts]
        shown = pl.concat(part.head(max(_TABLE_ROWS // len(parts), 3)) for part in parts)
    if as_json:
        print_json(json.loads(shown.write_json()))
    elif len(shown):
        names = [
            name
            for name in shown.columns
            if not name.endswith(_ONLY_IN_JSON) and shown[name].count()
        ]
        headers = [name.replace("_", " ") for name in names]
        print_table(headers, zip(*(_cells(shown[name]) for name in names), strict=True))
        if len(shown) < len(frame) and not top:
            notes.info(
                "These are %d of %s. `top=` shows more.", len(shown), counted(len(frame), "row")
            )
    if frame.is_empty():
        notes.info(nothing)


def _cells(column: "pl.Series") -> list[object]:
    """A column's values for a table. Fractions are short, and stand to the right."""
    values = column.to_list()
    if column.dtype.is_nested():
        return [" > ".join(map(str, value)) or "(outside the site)" for value in values]
    if not column.dtype.is_float():
        return values
    form = ".1%" if column.name in _SHARES else _FORMS.get(column.name, ",.1f")
    texts = ["" if value is None else format(value, form) for value in values]
    width = max(len(column.name), *map(len, texts))
    return [text.rjust(width) for text in texts]
