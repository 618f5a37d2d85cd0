"""The findings that call for a change to the site, each with what to do. The surest come first."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from semwum.web.links import PageLinks
from semwum.web.rendering import percent
from semwum.web.report.answers import Answers
from semwum.web.report.components import Finding
from semwum.wording import counted

MIN_SESSIONS, MIN_SHARE = 10, 0.001  # of all sessions, that a finding must touch
TREND_NOUNS = {  # what an owner calls each kind of row in `trends`
    **{kind: kind for kind in ("channel", "source", "campaign", "device", "page")},
    "profile": "audience",
    "concept": "topic",
}
_TREND_KINDS = ("all", "profile", "channel", "source", "campaign", "concept", "page")


def broken_link(answers: Answers) -> Iterator[Finding]:
    """The missing page that most people met, unless a missing file is met far more."""
    if not len(answers.get("broken", ())):
        return
    link, others = answers["worst_broken"].row(0, named=True), len(answers["broken"]) - 1
    source, pages = link["linked_from"], link["linking_pages"]
    if pages > 1:
        origin = f"{pages:,} of your pages link to it."
        action = "Restore it, or mend the template or style sheet that they share."
    elif pages:
        origin, action = f"{source or 'One of your pages'} links to it.", "Mend that link."
    else:
        origin = f"{source or 'Another site'} links to it."
        action = "Restore it, or redirect it to what replaced it."
    if link["moved_to"]:
        action = f"Redirect it to {link['moved_to']}, if that is the same page."
    further = f" People also met {counted(others, 'other broken link')}." if others else ""
    lead = f"{counted(link['visitors'], 'visitor')} met a missing {link['kind']}:"
    yield Finding(lead, f"{link['url']}. {origin}{further}", "broken", action)


def changes(answers: Answers, links: PageLinks) -> Iterator[Finding]:
    """One finding of each kind that the analyses show clearly."""
    least = max(MIN_SHARE * int(answers["profile_sizes"]["sessions"].sum()), MIN_SESSIONS)
    yield from _trend(answers["changes"], links)
    yield from _landing_page(answers["entries"], links, least)
    yield from _phones(answers)
    yield from _new_link(answers["new_links"].filter(pl.col("sessions") >= least), links)
    yield from _filing(answers, links)


def _trend(trends: pl.DataFrame, links: PageLinks) -> Iterator[Finding]:
    clear = trends.filter(pl.col("kind").is_in(_TREND_KINDS))
    by_kind = clear.sort(pl.col("kind").cast(pl.Enum(_TREND_KINDS)), maintain_order=True)
    for trend in by_kind.head(1).to_dicts():
        kind, rises = trend["kind"], trend["difference"] == "more"
        weeks = counted(trend["weeks"], "week").removeprefix("1 ")
        name = f"“{links.title(trend['name']) if kind == 'page' else trend['name']}”"
        rest = (
            f"{percent(trend['share'])} of sessions in the log's last {weeks}, "
            f"against {percent(trend['other_share'])} in the {weeks} before."
        )
        if kind == "all":
            name = "Traffic"
            rest = (
                f"the log's last {weeks} had {percent(trend['change'])} {trend['difference']} "
                f"sessions than the {weeks} before."
            )
        elif kind != "page":
            name = f"The {TREND_NOUNS[kind]} {name}"
        if kind in ("profile", "concept", "page"):
            rising = "Bring those pages up to date, and link to them from the home page."
            falling = "Check whether those pages have moved, lost a link or gone out of date."
        else:
            rising = "See which pages the new visitors enter on, and lead on from those."
            falling = "See which source fell, and whether the pages that it led to still work."
        yield Finding(
            f"{name} is {'rising' if rises else 'falling'}:",
            rest,
            "trends",
            rising if rises else falling,
        )


def _landing_page(pages: pl.DataFrame, links: PageLinks, least: float) -> Iterator[Finding]:
    worst = pages.filter(pl.col("lost") >= least).sort("lost", "page", descending=[True, False])
    for page in worst.head(1).to_dicts():
        yield Finding(
            f"“{links.title(page['page'])}” loses {percent(page['bounce_rate'])} of those who "
            "enter on it.",
            f"{page['bounces']:,} of {counted(page['entries'], 'session')} that begin on "
            f"{page['page']} go no further, against {percent(page['other_rate'])} elsewhere.",
            "entries",
            "Unless that page is all they need, put links to related pages near its top.",
        )


def _phones(answers: Answers) -> Iterator[Finding]:
    if "phones" in answers:
        for row in answers["phones"].filter(difference="more").to_dicts():
            yield Finding(
                "People on phones leave sooner.",
                f"{percent(row['share'])} of their sessions stop at one page, against "
                f"{percent(row['other_share'])} of the others.",
                "phones",
                "Open the main entry pages on a phone, and check their speed and their menus.",
            )


def _new_link(pairs: pl.DataFrame, links: PageLinks) -> Iterator[Finding]:
    for pair in pairs.head(1).to_dicts():
        page, target = links.titles([pair["page"], pair["target"]])
        yield Finding(
            f"People go the long way from “{page}” to “{target}”.",
            f"{counted(pair['sessions'], 'session')} took {pair['steps']:.1f} steps on average, "
            "and none went straight there.",
            "pairs",
            f"Link {pair['page']} to {pair['target']}.",
        )


def _filing(answers: Answers, links: PageLinks) -> Iterator[Finding]:
    """The best advice on a concept, or else on a page."""
    for row in answers["taxonomy"].head(1).to_dicts():
        concept, target = f"“{row['concept']}”", f"“{row['target']}”"
        lead, action = {
            "move": (f"is read together with {target}", f"List it under {target} in your menus."),
            "merge": (f"and {target} are read as one topic", "Give them one place in the menus."),
            "split": ("serves two groups of people", "Give each group of pages its own section."),
            "expand": ("has much demand and few pages", "Write more about it."),
        }[row["action"]]
        yield Finding(f"{concept} {lead}.", row["reason"], "taxonomy", action)
        return
    for row in answers["misfiled"].head(1).to_dicts():
        yield Finding(
            f"“{links.title(row['page'])}” is read together with “{row['suggested']}”.",
            misfiled_reason(row),
            "taxonomy",
            f"List {row['page']} under “{row['suggested']}”.",
        )


def misfiled_reason(row: dict[str, Any]) -> str:
    """The evidence of a row of `misfiled`, in words."""
    return (
        f"People took {counted(row['suggested_steps'], 'step')} between it and that topic, and "
        f"{row['own_steps']:,} between it and the rest of “{row['concept']}”."
    )
