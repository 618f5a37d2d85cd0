"""The report on a mined site: the answers of `semwum.analysis`, arranged for its template."""

import numpy as np
import polars as pl

from semwum.core.wording import counted
from semwum.hierarchy import largest_concepts
from semwum.io.files import PathLike
from semwum.model import Model
from semwum.runtime.progress import stage
from semwum.traffic import MIN_VISITORS
from semwum.web.rendering import percent, render, times
from semwum.web.report.advice import TREND_NOUNS, misfiled_reason
from semwum.web.report.answers import ROWS, Answers, gather, is_short
from semwum.web.report.charts import Chart, time_labels
from semwum.web.report.components import Card, CardRow, check_report_name, save_report
from semwum.web.report.concept_map import OTHER_PAGES, concept_nodes, concept_rows
from semwum.web.report.findings import CHANNELS, findings
from semwum.web.report.quality import measured_quality
from semwum.web.report.scope import caveats, omissions, period

CARD_PAGES, CARD_CONCEPTS = 4, 4
MIN_PATH_SHARE = 0.05  # of a profile's sessions, for a path to be shown as theirs
COMPARED_PROFILES = 16
LISTED_CONCEPTS = 40
DEEPEST = 10  # sessions of this many pages or more share a column
MIN_PERIOD_SESSIONS = 20  # the shares of a period with fewer are not drawn
_MOVES = ("taxonomy", "misfiled", "flows")


def write_report(
    model: Model, path: PathLike, *, title: str | None = None, quality: bool = True
) -> None:
    """Save the report on a model, as one HTML file that needs no network and no scripts.

    Parameters
    ----------
    model
        A mined model.
    path
        Where to save it. The name ends in `.html`.
    title
        The heading. By default it names the site.
    quality
        Whether to show how good the recommendations are. A model without `blend` learns it first.

    Returns
    -------
    None

    Examples
    --------
    >>> import semwum
    >>> from semwum.web.report import write_report
    >>> write_report(semwum.load("site.semwum"), "report.html", quality=False)
    """
    check_report_name(path)
    save_report(report_html(model, title, quality), path)


def report_html(
    model: Model, title: str | None = None, quality: bool = True, served: bool = False
) -> str:
    """The report on a model, as text.

    Parameters
    ----------
    model, title, quality
        As for `write_report`.
    served
        Whether to add links to the server's explorer.

    Returns
    -------
    str
        A whole HTML page.

    Examples
    --------
    >>> import semwum
    >>> from semwum.web.report import report_html
    >>> "<h1>Autumn</h1>" in report_html(semwum.load("site.semwum"), "Autumn", quality=False)
    True
    """
    measured = measured_quality(model) if quality and not is_short(model) else None
    with stage("Writing the report"):
        answers = gather(model)
        periods, compared = answers["sessions_over_time"], model.profiles[:COMPARED_PROFILES]
        nodes = concept_nodes(answers["concept_views"], answers["concept_pages"], model)
        interests = concept_rows(answers["profile_concepts"], [p.id for p in compared])
        root = next(iter(nodes.values()))
        sections = [  # each is a template in `site/`: its name, its heading, and what it shows
            ("visits", "Visits", True),
            ("conversions", "Conversions", len(answers.get("conversions", ()))),
            ("pages", "Pages", len(answers["top_pages"])),
            ("sources", "Where people come from", "channels" in answers),
            ("broken", "Broken links", len(answers.get("broken", ()))),
            ("trends", "Trends", len(answers["changes"])),
            ("profiles", "Audiences", True),
            ("interests", "Who reads what", len(compared) > 1 and interests),
            ("map", "Map of the site", any(box.label != OTHER_PAGES for box in root.children)),
            ("pairs", "Links worth adding", len(answers["new_links"])),
            ("taxonomy", "How people move", any(len(answers[name]) for name in _MOVES)),
            ("crawlers", "Crawlers", len(answers.get("crawlers", ()))),
            ("quality", "How good the recommendations are", measured),
            ("widget", "The widget's links", model.widget_visits is not None),
            ("data", "About the data", True),
        ]
        return render(
            "site.html",
            **answers,
            served=served,
            title=title or _title(model),
            sections={name: heading for name, heading, content in sections if content},
            period=period(model),
            caveats=list(caveats(model, answers)),
            omissions=list(omissions(model, answers, measured, quality)),
            findings=findings(model, answers, measured),
            model=model,
            cards=_cards(answers, model),
            paths=answers["profile_paths"].filter(pl.col("share") >= MIN_PATH_SHARE),
            volume=_volume_chart(periods),
            depth=_depth_chart(answers["session_depths"]),
            shares=_share_charts(periods, answers["profiles_over_time"]),
            nodes=nodes,
            concepts=largest_concepts(model.hierarchy, LISTED_CONCEPTS),
            interests=interests,
            quality=measured,
            rows=ROWS,
            channel_names=CHANNELS,
            trend_nouns=TREND_NOUNS,
            misfiled_reason=misfiled_reason,
        )


def _cards(answers: Answers, model: Model) -> list[Card]:
    """A card for each profile, with those of its pages that several of its sessions favour."""
    favoured = answers["profile_pages"].filter(
        pl.col("lift") >= 1, pl.col("sessions") >= MIN_VISITORS
    )
    cards = []
    for size in answers["profile_sizes"].to_dicts():
        pages = favoured.filter(profile=size["profile"]).head(CARD_PAGES)
        titles = model.titles(pages["page"].to_list())
        rows = [
            CardRow(title, page["page"], [percent(page["share"]), times(page["lift"])])
            for title, page in zip(titles, pages.to_dicts(), strict=True)
        ]
        concepts = answers["profile_concepts"].filter(profile=size["profile"]).drop_nulls("rank")
        tags = concepts.sort("rank")["label"].unique(maintain_order=True).to_list()
        sessions = counted(size["sessions"], "session")
        about = size["profile"], size["label"], size["share"]
        cards.append(Card(*about, sessions, rows, tags[:CARD_CONCEPTS], size["description"]))
    return cards


def _volume_chart(periods: pl.DataFrame) -> Chart | None:
    if periods["complete"].sum() < 2:
        return None
    labels, short = time_labels(periods["start"].to_list(), periods["period"][0])
    return Chart(labels, {"Sessions": periods["sessions"].to_list()}, "{:,}".format, short)


def _depth_chart(depths: pl.DataFrame) -> Chart:
    shares = np.bincount(depths["pages"].clip(upper_bound=DEEPEST), depths["share"], DEEPEST + 1)
    labels = [*map(str, range(1, DEEPEST)), f"{DEEPEST}+"]
    return Chart(labels, {"Sessions": shares[1:].round(6).tolist()}, _short_percent)


def _share_charts(periods: pl.DataFrame, shares: pl.DataFrame) -> dict[int, Chart]:
    """By profile, its share of each complete period that has enough sessions."""
    drawn = periods["complete"] & (periods["sessions"] >= MIN_PERIOD_SESSIONS)
    if drawn.sum() < 2:
        return {}
    labels, short = time_labels(periods["start"].to_list(), periods["period"][0])
    return {
        profile: Chart(
            labels, {"Share": own["share"].set(~drawn, None).to_list()}, _short_percent, short, 2
        )
        for (profile,), own in shares.partition_by("profile", as_dict=True).items()
    }


def _short_percent(share: float) -> str:
    return percent(share).replace(".0%", "%")


def _title(model: Model) -> str:
    host = (model.audit and model.audit.host) or model.hierarchy.origin.partition("//")[2]
    return f"Who visits {host or 'this site'}"
