"""The report on a mined site: the answers of `semwum.analysis`, arranged for its template."""

from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import polars as pl

from semwum.analysis import ANALYSES
from semwum.errors import SemwumError
from semwum.files import PathLike
from semwum.hierarchy import largest_concepts
from semwum.model import Model
from semwum.progress import stage
from semwum.web.links import PageLinks
from semwum.web.rendering import percent, render, times
from semwum.web.report.charts import Chart, time_labels
from semwum.web.report.components import Card, CardRow, check_report_name, save_report
from semwum.web.report.concept_map import concept_nodes, concept_rows
from semwum.web.report.findings import findings
from semwum.web.report.quality import METHODS, measure_quality
from semwum.wording import counted

SHOWN = (
    *("line_outcomes", "session_depths", "concept_views", "landing_pages", "flows"),
    *("profile_sizes", "profile_pages", "profile_concepts", "profile_paths"),
    *("sessions_over_time", "profiles_over_time", "profile_trends", "trends"),
    *("taxonomy_fit", "taxonomy", "misfiled"),
)
OPTIONAL = ("sources", "broken")  # only an access log with referrers gives these
CARD_PAGES, CARD_CONCEPTS = 4, 4
COMPARED_PROFILES = 16
LISTED_CONCEPTS = 40
DEEPEST = 10  # sessions of this many pages or more share a column
MIN_PERIOD_SESSIONS = 20  # the shares of a period with fewer are not drawn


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
        Whether to test the recommenders, which takes most of the time.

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
    measured = measure_quality(model) if quality else None
    with stage("Writing the report"):
        answers = _answers(model)
        links, compared = PageLinks(model.hierarchy), model.profiles[:COMPARED_PROFILES]
        periods = answers["sessions_over_time"]
        return render(
            "site.html",
            **dict.fromkeys(OPTIONAL) | answers,
            served=served,
            title=title or _title(model),
            period=_period(model),
            model=model,
            links=links,
            findings=findings(answers, links, measured),
            cards=_cards(answers, links),
            volume=_volume_chart(periods),
            depth=_depth_chart(answers["session_depths"]),
            shares=_share_charts(periods, answers["profiles_over_time"]),
            nodes=concept_nodes(answers["concept_views"]),
            concepts=largest_concepts(model.hierarchy, LISTED_CONCEPTS),
            interests=concept_rows(answers["profile_concepts"], [p.id for p in compared]),
            quality=measured,
            methods=METHODS,
        )


def _answers(model: Model) -> dict[str, pl.DataFrame]:
    """The frame of each analysis, apart from those that need what the input did not hold."""
    answers = {name: ANALYSES[name](model) for name in SHOWN}
    answers["new_links"] = ANALYSES["links"](model)
    for name in OPTIONAL:
        with suppress(SemwumError):
            answers[name] = ANALYSES[name](model)
    with suppress(SemwumError):
        answers["phones"] = ANALYSES["compare"](model, "device=mobile")
    return answers


def _cards(answers: dict[str, pl.DataFrame], links: PageLinks) -> list[Card]:
    cards = []
    for size in answers["profile_sizes"].to_dicts():
        pages = answers["profile_pages"].filter(profile=size["profile"]).head(CARD_PAGES)
        concepts = answers["profile_concepts"].filter(profile=size["profile"]).drop_nulls("rank")
        urls = pages["page"].to_list()
        rows = list(map(CardRow, links.titles(urls), urls, map(times, pages["lift"])))
        tags = concepts.sort("rank")["label"].head(CARD_CONCEPTS).to_list()
        sessions = counted(size["sessions"], "session")
        about = size["profile"], size["label"], size["share"]
        cards.append(Card(*about, sessions, rows, tags, size["description"]))
    return cards


def _volume_chart(periods: pl.DataFrame) -> Chart | None:
    if len(periods) < 2:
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


def _period(model: Model) -> str:
    if not len(starts := model.sessions.starts[np.isfinite(model.sessions.starts)]):
        return ""
    ends = (datetime.fromtimestamp(float(time), UTC) for time in (starts.min(), starts.max()))
    return " to ".join(dict.fromkeys(f"{end.day} {end:%B %Y}" for end in ends))
