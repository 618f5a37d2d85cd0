"""`build-hierarchy` and `similarity`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from semwum.core.errors import SemwumError
from semwum.core.wording import counted
from semwum.logs import LogSettings
from semwum.runtime.progress import notes
from semwum_cli.click_options import Embedder
from semwum_cli.options import AsJson, output_option, with_options
from semwum_cli.output import print_json, print_table, print_text, refuse_to_replace
from semwum_cli.reading_options import reading_options

if TYPE_CHECKING:
    from semwum.hierarchy import Coverage, Hierarchy

app = typer.Typer()

Logs = Annotated[
    list[str] | None,
    typer.Option(
        "--log", metavar="INPUT", help="Count the views of this log or model. May be repeated."
    ),
]
SitePages = Annotated[
    str | None,
    typer.Option(
        "--site",
        metavar="SITE",
        help="The site's own pages: a URL to crawl, a folder of HTML or Markdown, or a table.",
    ),
]
Language = Annotated[str, typer.Option(metavar="TAG", help="The language of labels, such as de.")]
Reason = Annotated[
    bool, typer.Option("--reason", help="Classify with HermiT first. This needs Java.")
]
_DEEPEST_INDENT = 20


@app.command("build-hierarchy")
@with_options(reading=reading_options)
def build_hierarchy(
    reading: LogSettings,
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE...",
            help="Ontologies, sitemaps, URL lists, tables of page and concept, logs or a model.",
        ),
    ] = None,
    log: Logs = None,
    site: SitePages = None,
    embedder: Embedder = None,
    output: Annotated[str | None, output_option("Save it as RDF.")] = None,
    draft: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Save a table that proposes concepts for unclaimed pages."
        ),
    ] = None,
    top: Annotated[
        int,
        typer.Option(min=0, help="The table shows this many of the largest concepts; 0 is all."),
    ] = 200,
    language: Language = "en",
    reason: Reason = False,
    as_json: AsJson = False,
) -> None:
    """Load an ontology, a site's own topics or a URL tree, and show it with counts and SPI."""
    from semwum import hierarchy as library
    from semwum.content import read_site
    from semwum.hierarchy import draft_frame
    from semwum.rdf import rdf_format
    from semwum.sessions import as_sessions
    from semwum.tables import table_format, write_table

    refuse_to_replace([output, draft], [*(sources or []), *(log or []), site])
    rdf_format(output or "")  # a wrong ending fails before the work
    table_format(draft or "")
    if embedder and not (site and sources):
        raise SemwumError("--embedder files pages by their text. Give a taxonomy and --site too.")
    logs, sessions = _opened(log), None
    if site and logs:  # a crawl and a draft read the sessions too
        is_model = len(logs) == 1 and not isinstance(logs[0], str)
        sessions = logs[0].sessions if is_model else as_sessions(log or [], reading)
        logs = logs if is_model else [sessions]
    pages = read_site(site, sessions, reading=reading) if site else None
    hierarchy = library.build_hierarchy(
        _opened(sources), logs, site=pages, reading=reading, language=language, reason=reason
    )
    has_both = len(hierarchy.pages) > 0 and not hierarchy.from_urls.all() and bool(sources)
    coverage = library.coverage(hierarchy) if has_both else None
    unlinked = has_both and not hierarchy.claimed.any()
    rows = None
    if draft or unlinked:
        rows = library.draft_table(
            hierarchy, pages, log=sessions, embedder=embedder, language=language
        )
    if output:
        library.write_hierarchy(hierarchy, output)
        notes.info("Wrote %s.", output)
    if draft:
        write_table(draft_frame(rows or []), draft)
        proposed = counted(sum(bool(row.concept) for row in rows or []), "proposal")
        notes.info(
            "Wrote %s, with %s. Correct it, then give it beside the ontology.", draft, proposed
        )
    if as_json:
        concepts = [vars(concept) for concept in library.list_concepts(hierarchy)]
        print_json({"concepts": concepts, "coverage": coverage, "draft": rows})
        return

    if not (draft and unlinked):  # until the draft is used, the tree is empty
        _print_tree(hierarchy, top or len(hierarchy))
        if coverage:
            _print_coverage(coverage)
    if rows and unlinked:
        basis = "the pages' text" if site else "the words of the URLs"
        hint = "" if draft else ". Save all of it with --draft pages.csv"
        print_text(f"\nA draft from {basis}{hint}:")
        shown = [(r.page, r.concept, r.views, f"{r.confidence:.2f}") for r in rows[: top or None]]
        print_table(["page", "concept", "views", "confidence"], shown)


@app.command()
@with_options(reading=reading_options)
def similarity(
    reading: LogSettings,
    pages: Annotated[tuple[str, str], typer.Argument(metavar="PAGE PAGE", help="Two URLs.")],
    hierarchy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help="A source of the hierarchy, or a model. May be repeated."
        ),
    ] = None,
    log: Logs = None,
    site: SitePages = None,
    page_sim: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="sesm (the default with a hierarchy), url (without), nasraoui, lin, text or a "
            "plug-in.",
        ),
    ] = None,
    language: Language = "en",
    reason: Reason = False,
    as_json: AsJson = False,
) -> None:
    """How alike two pages are, and the ancestor behind it."""
    from semwum import hierarchy as library
    from semwum.content import read_site
    from semwum.sessions import Pages
    from semwum.similarity import compare_pages, default_page_similarity
    from semwum.urls import page_key

    sources = _opened(hierarchy)
    models = [source for source in sources if not isinstance(source, str)]
    mined_with = models[0].settings.page_sim if models else None
    name = page_sim or mined_with or default_page_similarity(bool(sources or site))
    texts = read_site(site) if site else None
    if sources or log or texts:
        built = library.build_hierarchy(
            sources, _opened(log), site=texts, reading=reading, language=language, reason=reason
        )
        for which, page in zip(("first", "second"), built.pages.find(pages), strict=True):
            if page < 0 or not built.pages.public[page]:
                notes.info("The %s URL is no known public page.", which)
    else:
        distinct = list({page_key(url): url for url in pages}.values())
        built = library.url_tree(Pages.of(distinct, listed=True))
    texts = texts or (models[0].site if models else None)
    value, ancestor = compare_pages(built, name, *pages, site=texts)
    if as_json:
        print_json({"similarity": value, "page_sim": name, "ancestor": ancestor})
    else:
        print_table(
            ["measure", "similarity", "common ancestor", "level", "SPI"],
            [(name, value, ancestor.label, ancestor.level, ancestor.spi)],
        )


def _opened(names: list[str] | None) -> list[Any]:
    """The names, with each model loaded."""
    from semwum.model import as_model

    return [as_model(name) or name for name in names or []]


def _print_tree(hierarchy: "Hierarchy", top: int) -> None:
    from semwum.hierarchy import largest_concepts

    rows = [
        (
            "  " * min(concept.level - 1, _DEEPEST_INDENT) + concept.label,
            *(concept.count, concept.pac, concept.spi),
            ", ".join(hierarchy.labels[hierarchy.index[iri]] for iri in concept.parents[:-1]),
        )
        for concept in largest_concepts(hierarchy, top)
    ]
    columns = 5 if any(row[-1] for row in rows) else 4
    headers = ["concept", "count", "PAC", "SPI", "also under"]
    print_table(headers[:columns], (row[:columns] for row in rows))

    named, several = hierarchy.named.sum(), (hierarchy.parents.sum(axis=1) > 1).sum()
    public = hierarchy.pages.public
    print_text(
        f"\nConcepts: {named:,} ({several:,} with several parents). Pages: {public.sum():,}."
    )
    if named > len(rows):
        print_text(f"The largest {len(rows):,} concepts are shown; --top 0 shows all.")
    if not public.all():
        print_text("Pages that are not public are counted, but not named.")


def _print_coverage(coverage: "Coverage") -> None:
    views, pages = (s if s == 1 else min(s, 0.999) for s in (coverage.views, coverage.pages))
    print_text(f"Concepts claim {views:.1%} of views and {pages:.1%} of pages.")  # 100% is all
    if coverage.unused_patterns:
        print_text(f"Patterns that cover no page: {', '.join(coverage.unused_patterns[:10])}")
    if coverage.unclaimed:
        print_text("\nThe most viewed pages that no concept claims:")
        print_table(["page", "views"], ((left.page, left.views) for left in coverage.unclaimed))
