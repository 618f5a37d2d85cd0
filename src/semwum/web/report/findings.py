"""The main results of the analyses, in plain words."""

from collections.abc import Iterator

import polars as pl

from semwum.web.links import PageLinks
from semwum.web.rendering import percent, sentence, times
from semwum.web.report.components import Finding
from semwum.web.report.quality import TOP, Quality
from semwum.wording import counted

MIN_SESSIONS = 100  # for any finding that goes beyond counting,
MIN_CASES = 100  # test cases for one on the recommendations,
MIN_PAIR_SESSIONS = 20  # and sessions for one on a pair of pages


def findings(
    answers: dict[str, pl.DataFrame], links: PageLinks, quality: Quality | None
) -> list[Finding]:
    """`answers` holds the frame of each analysis, by its name."""
    sizes = answers["profile_sizes"]
    depth, traffic = _depth(answers["session_depths"]), _traffic(answers["line_outcomes"])
    if (sessions := int(sizes["sessions"].sum())) < MIN_SESSIONS:
        rest = f"It has {counted(sessions, 'session')}. Give one with {MIN_SESSIONS} or more."
        return [Finding("The log is too short for conclusions.", rest, "data"), *traffic]
    return [
        _audiences(sizes),
        depth,
        *_trend(answers["profile_trends"].join(sizes, "profile")),
        *_pair(answers["distant_pairs"], links),
        *_quality(quality),
        *traffic,
    ]


def _audiences(sizes: pl.DataFrame) -> Finding:
    (label, share), *others = sizes.select("label", "share").rows()
    if not others:
        rest = "The log shows no distinct audiences. A longer one may."
        return Finding("Visitors form one group.", rest, "profiles")
    following = " and ".join(f"“{label}” ({percent(share)})" for label, share in others[:2])
    return Finding(
        f"The largest of {len(sizes)} audiences is “{label}”,",
        f"with {percent(share)} of sessions. Next: {following}.",
        "profiles",
    )


def _depth(depths: pl.DataFrame) -> Finding:
    pages, sessions = pl.col("pages"), pl.col("sessions")
    median = depths.filter(2 * sessions.cum_sum() >= sessions.sum())["pages"][0]
    single, deep = (float(depths.filter(rows)["share"].sum()) for rows in (pages == 1, pages >= 5))
    stop = f"{percent(single)} stop at one page, and " if single else ""
    return Finding(
        f"A typical session views {counted(median, 'page')}.",
        sentence(f"{stop}{percent(deep) if deep else 'none'} reach five or more."),
        "depth",
    )


def _trend(trends: pl.DataFrame) -> Iterator[Finding]:
    for trend in trends.drop_nulls("direction").sort("p_value", "profile").head(1).to_dicts():
        weeks = counted(trend["weeks"], "week").removeprefix("1 ")
        yield Finding(
            f"“{trend['label']}” is {trend['direction']}:",
            f"{percent(trend['later'])} of sessions in the last {weeks}, "
            f"against {percent(trend['earlier'])} in the {weeks} before.",
            f"card-{trend['profile']}",
        )


def _pair(pairs: pl.DataFrame, links: PageLinks) -> Iterator[Finding]:
    for pair in pairs.filter(pl.col("sessions") >= MIN_PAIR_SESSIONS).head(1).to_dicts():
        page, target = links.titles([pair["page"], pair["target"]])
        yield Finding(
            f"“{page}” and “{target}” may deserve a link.",
            f"{counted(pair['sessions'], 'session')} viewed both, {times(pair['lift'])} what "
            "chance gives, and none went straight from one to the other.",
            "pairs",
        )


def _quality(quality: Quality | None) -> Iterator[Finding]:
    if quality and quality.results and (blend := quality.of("blend")).cases >= MIN_CASES:
        yield Finding(
            f"{TOP} recommended links hold the next page {percent(blend.recall)} of the time.",
            f"The {TOP} most popular pages hold it {percent(quality.of('popular').recall)} "
            "of the time.",
            "quality",
        )


def _traffic(outcomes: pl.DataFrame) -> Iterator[Finding]:
    """The share of people's page views. Pages that `include` or `exclude` left out count too."""
    lines = dict(outcomes.group_by("group", maintain_order=True).agg(pl.sum("lines")).iter_rows())
    outside = lines.pop("outside period", 0) + lines.pop("aged out", 0)
    scope = "the log in this period" if outside else "the log"
    total, kept, excluded = sum(lines.values()), lines.pop("kept", 0), lines.pop("excluded page", 0)
    if not lines:
        return
    dropped = ", ".join(f"{kind} ({percent(n / total)})" for kind, n in list(lines.items())[:3])
    chosen = f"This report covers {percent(kept / (kept + excluded))} of those views. "
    site = "this site's pages" if "other host" in lines else "pages"
    yield Finding(
        f"{percent((kept + excluded) / total)} of {scope} is people viewing {site}.",
        f"{chosen if excluded else ''}The commonest other lines: {dropped}.",
        "data",
    )
