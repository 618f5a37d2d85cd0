"""The main results of the analyses, in plain words."""

from collections.abc import Iterator

import polars as pl

from semwum.traffic import POOLED
from semwum.web.links import PageLinks
from semwum.web.rendering import percent, sentence
from semwum.web.report.advice import Answers, broken_link, changes
from semwum.web.report.components import Finding
from semwum.web.report.quality import TOP, Quality
from semwum.wording import counted

MIN_SESSIONS = 100  # for any finding that goes beyond counting,
MIN_CASES = 100  # and test cases for one on the recommendations
OPENING = 5  # findings that say what to do
_CHANNELS = {
    "search": ("Search engines", "Keep the URLs of the entry pages, or redirect any that change."),
    "social": ("Social sites", "Give the entry pages a title and a picture for link previews."),
    "AI assistant": ("AI assistants", "Check that robots.txt lets them read the entry pages."),
    "other site": ("Other sites", "Keep the URLs that they link to working."),
    "campaign": ("Campaigns", "See which reach your goal: semwum analyze goal --by campaign."),
}


def findings(
    answers: Answers, links: PageLinks, quality: Quality | None
) -> tuple[list[Finding], list[Finding]]:
    """The findings to act on, and the others. `answers` holds each analysis's frame, by name."""
    sizes = answers["profile_sizes"]
    depth, traffic = _depth(answers["session_depths"]), _traffic(answers["line_outcomes"])
    if (sessions := int(sizes["sessions"].sum())) < MIN_SESSIONS:
        rest = f"It has {counted(sessions, 'session')}. Give one with {MIN_SESSIONS} or more."
        short = Finding("The log is too short for conclusions.", rest, "data")
        return [short, *broken_link(answers)], [*traffic]
    found = [
        *broken_link(answers),
        *changes(answers, links),
        *_quality(quality),
        *_channels(answers, links),
        depth,
        _audiences(sizes),
        *traffic,
    ]
    opening = [finding for finding in found if finding.action][:OPENING]
    return opening, [finding for finding in found if finding not in opening]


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
        "Check that each of these finds its pages from the main menu.",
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
        "End each much-read page with links to related ones." if single >= 0.5 else "",
    )


def _channels(answers: Answers, links: PageLinks) -> Iterator[Finding]:
    """The channel that brings most sessions from elsewhere, and the page that most enter on."""
    if "sources" in answers:
        outside = answers["sources"].filter(pl.col("channel").is_in(list(_CHANNELS)))
        shares = outside.group_by("channel").agg(pl.sum("share")).sort("share", "channel")
        for channel, share in shares.tail(1).iter_rows():
            named = outside.filter(pl.col("source") != POOLED, channel=channel).head(1).to_dicts()
            name, action = _CHANNELS[channel]
            rest = "".join(
                f"{one['source']} alone brings {percent(one['share'])}." for one in named
            )
            yield Finding(f"{name} bring {percent(share)} of sessions.", rest, "sources", action)
    sessions = int(answers["profile_sizes"]["sessions"].sum())
    for page in answers["landing_pages"].filter(pl.col("page") != "/").head(1).to_dicts():
        yield Finding(
            f"{percent(page['entries'] / sessions)} of sessions begin on "
            f"“{links.title(page['page'])}”.",
            f"{percent(page['bounce_rate'])} of them go no further.",
            "entries",
            "Treat it as a front page: keep it current, and say where to go next.",
        )


def _quality(quality: Quality | None) -> Iterator[Finding]:
    if quality and quality.results and (blend := quality.of("blend")).cases >= MIN_CASES:
        is_better = blend.interval[0] > quality.of("popular").interval[1]
        yield Finding(
            f"{TOP} recommended links hold the next page {percent(blend.recall)} of the time.",
            f"The {TOP} most popular pages hold it {percent(quality.of('popular').recall)} "
            "of the time.",
            "quality",
            "Show them on your pages with semwum widget." if is_better else "",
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
