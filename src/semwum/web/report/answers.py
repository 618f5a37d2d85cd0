"""The analyses that the report shows, and the rows of them that it lists.

A finding is drawn only from listed rows, so that its link leads to its evidence.
"""

from contextlib import suppress

import polars as pl

from semwum.analysis import ANALYSES
from semwum.core.errors import SemwumError
from semwum.model import Model
from semwum.traffic import MIN_VISITORS, POOLED, is_document
from semwum.web.report.conversions import conversion_answers

Answers = dict[str, pl.DataFrame]

MIN_SESSIONS = 100  # for anything that goes beyond counting
ROWS = 10  # of a table
MIN_STEPS = 20  # that advice on a page rests on
ADVICE_ROWS, LOSING_PAGES, SOURCES_PER_CHANNEL = 5, 3, 4
SOURCES_PER_PROFILE = 3
_COUNTS = (
    *("line_outcomes", "session_depths", "sessions_over_time", "landing_pages", "flows"),
    *("concept_views", "concept_pages", "profile_sizes", "profile_pages", "profile_concepts"),
    *("profile_paths", "profiles_over_time", "widget_clicks", "widget_effect", "data_breaks"),
)
_VERDICTS = ("trends", "profile_trends", "links", "taxonomy_fit", "taxonomy", "misfiled")
_FILES_PER_PAGE = 10  # missing files that do as much harm as one missing page


def gather(model: Model) -> Answers:
    """Each frame by name. One is absent if the input lacks what it takes, such as referrers."""
    answers = {name: ANALYSES[name](model) for name in _COUNTS + _VERDICTS}
    answers |= conversion_answers(model)
    if is_short(model):
        answers |= {name: answers[name].clear() for name in _VERDICTS}
    if not has_own_topics(model):
        answers |= {name: answers[name].clear() for name in ("taxonomy", "misfiled")}
    answers["top_pages"] = answers["concept_pages"].unique("page", maintain_order=True).head(ROWS)
    answers["entries"] = _entry_pages(answers["landing_pages"])
    answers["changes"] = _changes(answers["trends"])
    answers["new_links"] = answers.pop("links").head(ROWS)
    answers["taxonomy"] = answers["taxonomy"].head(ADVICE_ROWS)
    misfiled = answers["misfiled"].filter(pl.col("suggested_steps") >= MIN_STEPS)
    answers["misfiled"] = misfiled.head(ADVICE_ROWS)
    with suppress(SemwumError):
        answers["channels"] = ANALYSES["sources"](model, by="channel")
        answers["sources"] = _largest_sources(ANALYSES["sources"](model))
        answers["profile_sources"] = _main_sources(ANALYSES["sources"](model, by="profile"))
    with suppress(SemwumError):
        answers["broken"] = ANALYSES["broken"](model)
        answers["worst_broken"] = _worst_first(answers["broken"]).head(ROWS)
    with suppress(SemwumError):
        if not is_short(model):
            phones = ANALYSES["compare"](model, "device=mobile")
            answers["phones"] = phones.filter(kind="depth").drop_nulls("difference")
            answers["phone_losses"] = _phone_losses(model)
    with suppress(SemwumError):
        for name in ("crawlers", "crawl_returns", "uncrawled_pages"):
            answers[name] = ANALYSES[name](model)
    return answers


def has_own_topics(model: Model) -> bool:
    """Whether the topics are the owner's, who can then act on advice about them."""
    return not model.stated.from_urls.all()


def is_short(model: Model) -> bool:
    """Whether there are too few sessions for conclusions."""
    return len(model.sessions) < MIN_SESSIONS


def _entry_pages(pages: pl.DataFrame) -> pl.DataFrame:
    """The largest, and those that lose most. `lost` is the bounces beyond the usual rate.

    A document, such as a PDF, is not expected to lead anywhere.
    """
    lost = pl.col("bounces") - pl.col("entries") * pl.col("other_rate")
    pages = pages.with_columns(
        lost=pl.when(~is_document(pl.col("page")), difference="more").then(lost)
    )
    is_losing = pl.col("lost").rank("ordinal", descending=True) <= LOSING_PAGES
    return pages.filter((pl.int_range(pl.len()) < ROWS) | is_losing)


def _phone_losses(model: Model) -> pl.DataFrame:
    """By entry page, phones' bounces beyond its rate on desktops. The most `lost` is first."""
    phones, desktops = (
        ANALYSES["landing_pages"](model, f"device={device}") for device in ("mobile", "desktop")
    )
    lost = pl.col("bounces") - pl.col("entries") * pl.col("bounce_rate_desktop")
    both = phones.join(desktops, "page", suffix="_desktop")
    return both.select("page", lost=lost).sort("lost", "page", descending=[True, False])


def _largest_sources(sources: pl.DataFrame) -> pl.DataFrame:
    """The largest named ones, with room for each channel."""
    named = sources.filter(pl.col("source") != POOLED)
    return named.filter(pl.int_range(pl.len()).over("channel") < SOURCES_PER_CHANNEL).head(ROWS)


def _main_sources(sources: pl.DataFrame) -> pl.DataFrame:
    """Each profile's largest sources, and any that brings clearly more of it than of the others."""
    is_named = (pl.col("source") != POOLED) | (pl.col("channel") == "direct")
    named = sources.filter(is_named, pl.col("sessions") >= MIN_VISITORS)
    is_largest = pl.int_range(pl.len()).over("profile") < SOURCES_PER_PROFILE
    shown = named.filter(is_largest | (pl.col("difference") == "more"))
    return shown.filter(pl.int_range(pl.len()).over("profile") < 2 * SOURCES_PER_PROFILE)


def _changes(trends: pl.DataFrame) -> pl.DataFrame:
    """The clear trends: that of all sessions, and then the largest. `change` is relative."""
    change = (pl.col("sessions") / pl.col("other_sessions") - 1).abs()
    clear = trends.drop_nulls("difference").with_columns(change=change)
    return clear.sort(pl.col("kind") != "all", maintain_order=True).head(ROWS)


def _worst_first(broken: pl.DataFrame) -> pl.DataFrame:
    """By `harm`, which is the visitors of a missing page, and a part of those of a file."""
    harm = pl.col("visitors") / pl.when(kind="page").then(1).otherwise(_FILES_PER_PAGE)
    return broken.with_columns(harm=harm).sort("harm", descending=True, maintain_order=True)
