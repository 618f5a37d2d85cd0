"""The findings that call for a change to the site, each with what to do. The surest come first."""

from collections.abc import Iterator

import polars as pl

from semwum.web.links import PageLinks
from semwum.web.rendering import percent
from semwum.web.report.components import Finding
from semwum.wording import counted

Answers = dict[str, pl.DataFrame]

MIN_SESSIONS, MIN_SHARE = 10, 0.001  # of all sessions, that a finding must touch
_TREND_KINDS = ("all", "profile", "channel", "source", "campaign", "concept", "page")


def broken_link(answers: Answers) -> Iterator[Finding]:
    """The missing page that most people met, unless a missing file is met far more."""
    found = answers.get("broken", pl.DataFrame())
    if found.is_empty():
        return
    weight = pl.col("visitors") * pl.when(kind="page").then(10).otherwise(1)
    link = found.sort(weight, descending=True, maintain_order=True).row(0, named=True)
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
    further = f" {len(found):,} links are broken in all." if len(found) > 1 else ""
    lead = f"{counted(link['visitors'], 'visitor')} met a missing {link['kind']}:"
    yield Finding(lead, f"{link['url']}. {origin}{further}", "broken", action)


def changes(answers: Answers, links: PageLinks) -> Iterator[Finding]:
    """One finding of each kind that the analyses show clearly."""
    least = max(MIN_SHARE * int(answers["profile_sizes"]["sessions"].sum()), MIN_SESSIONS)
    yield from _trend(answers["trends"], links)
    yield from _landing_page(answers["landing_pages"], links, least)
    yield from _phones(answers)
    yield from _new_link(answers["new_links"].filter(pl.col("sessions") >= least), links)
    yield from _filing(answers, links)


def _trend(trends: pl.DataFrame, links: PageLinks) -> Iterator[Finding]:
    clear = trends.filter(pl.col("kind").is_in(_TREND_KINDS)).drop_nulls("difference")
    by_kind = clear.sort(pl.col("kind").cast(pl.Enum(_TREND_KINDS)), maintain_order=True)
    for trend in by_kind.head(1).to_dicts():
        kind, rises = trend["kind"], trend["difference"] == "more"
        weeks = counted(trend["weeks"], "week").removeprefix("1 ")
        name = f"“{links.title(trend['name']) if kind == 'page' else trend['name']}”"
        now, before = f"{percent(trend['share'])} of sessions", percent(trend["other_share"])
        if kind == "all":
            name, now = "Traffic", counted(trend["sessions"], "session")
            before = f"{trend['other_sessions']:,}"
        if kind in ("profile", "concept", "page"):
            rising = "Bring those pages up to date, and link to them from the home page."
            falling = "Check whether those pages have moved, lost a link or gone out of date."
        else:
            rising = "See which pages the new visitors enter on, and lead on from those."
            falling = "See which source fell, and whether the pages that it led to still work."
        yield Finding(
            f"{name} is {'rising' if rises else 'falling'}:",
            f"{now} in the last {weeks}, against {before} in the {weeks} before.",
            "trends",
            rising if rises else falling,
        )


def _landing_page(pages: pl.DataFrame, links: PageLinks, least: float) -> Iterator[Finding]:
    excess = pl.col("bounces") - pl.col("entries") * pl.col("other_rate")
    worst = pages.filter(excess >= least, difference="more").sort(-excess, "page")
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
        for row in answers["phones"].filter(kind="depth", difference="more").to_dicts():
            yield Finding(
                "People on phones leave sooner.",
                f"{percent(row['share'])} of their sessions stop at one page, against "
                f"{percent(row['other_share'])} of the others.",
                "entries",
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
            "move": (f"is browsed with {target}", f"Move it there, or list it under {target} too."),
            "merge": (f"and {target} are browsed as one", "Give them one place in the menus."),
            "split": ("serves two groups of people", "Give each group of pages its own section."),
            "expand": ("has much demand and few pages", "Write more about it."),
        }[row["action"]]
        yield Finding(f"{concept} {lead}.", row["reason"], "taxonomy", action)
        return
    for row in answers["misfiled"].head(1).to_dicts():
        yield Finding(
            f"“{links.title(row['page'])}” is browsed with “{row['suggested']}”.",
            f"{counted(row['suggested_steps'], 'step')} join it to that section, and "
            f"{row['own_steps']:,} to its own, “{row['concept']}”.",
            "taxonomy",
            f"List {row['page']} under “{row['suggested']}”.",
        )
