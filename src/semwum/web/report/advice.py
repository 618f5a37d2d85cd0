"""The findings that call for a change to the site, each with what to do and how many it helps."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from semwum.core.wording import counted
from semwum.model import Model
from semwum.web.rendering import percent
from semwum.web.report.answers import Answers
from semwum.web.report.components import Finding

MIN_SESSIONS, MIN_SHARE = 10, 0.001  # of all sessions, that a change must help
NAMED_PAGES = 3  # of those that link to something missing
TREND_NOUNS = {  # what an owner calls each kind of row in `trends`
    **{kind: kind for kind in ("channel", "source", "campaign", "device", "page", "conversion")},
    "profile": "audience",
    "concept": "topic",
}
_TREND_KINDS = ("all", "profile", "channel", "source", "campaign", "concept", "page")


def broken_link(answers: Answers, viewed_pages: int) -> Iterator[Finding]:
    """The missing page that most people met, unless a missing file is met far more."""
    if not len(answers.get("broken", ())):
        return
    link, others = answers["worst_broken"].row(0, named=True), len(answers["broken"]) - 1
    origin, action = _mending(link, viewed_pages)
    if link["moved_to"]:
        action = f"Redirect it to {link['moved_to']}, if that is the same page."
    further = f" People also met {counted(others, 'other broken link')}." if others else ""
    lead = f"{counted(link['visitors'], 'visitor')} met a missing {link['kind']}:"
    yield Finding(lead, f"{link['url']}. {origin}{further}", "broken", action, link["harm"])


def _mending(link: dict[str, Any], viewed_pages: int) -> tuple[str, str]:
    """What links to a missing URL, and how to mend that."""
    count, first = link["linking_pages"], link["linked_from"]
    if not count:
        origin = f"{first} links to it." if first else ""
        return origin, "Restore it, or redirect it to what replaced it."
    named = [url for url in (first, *link["also_linked_from"]) if url][:NAMED_PAGES]
    unnamed = count - sum(url.startswith("/") for url in named)  # the first may be another site
    rest = counted(unnamed, "other page") if named else f"{unnamed:,} of your unnamed pages"
    origin = f"It is linked from {listing([*map(_place, named), *[rest] * (unnamed > 0)])}."
    restore = "Restore or redirect it" if link["kind"] == "page" else "Restore it"
    if count > max(NAMED_PAGES, viewed_pages / 4):
        return origin, f"{restore}, or mend the template that those pages share."
    return origin, f"{restore}, or mend {'that link' if count == 1 else 'those links'}."


def _place(url: str) -> str:
    return "the home page" if url == "/" else url


def listing(names: list[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def changes(answers: Answers, model: Model) -> Iterator[Finding]:
    """One finding of each kind that the analyses show clearly, if it concerns enough sessions."""
    least = max(MIN_SHARE * int(answers["profile_sizes"]["sessions"].sum()), MIN_SESSIONS)
    found = (
        *_trend(answers, model),
        *_landing_page(answers["entries"], model),
        *_phones(answers),
        *_new_link(answers["new_links"], model),
    )
    yield from (finding for finding in found if finding.helps >= least)
    yield from _filing(answers, model)


def _trend(answers: Answers, model: Model) -> Iterator[Finding]:
    """The clear trend of the widest kind. It helps as many sessions as were won or lost."""
    clear = answers["changes"].filter(pl.col("kind").is_in(_TREND_KINDS))
    by_kind = clear.sort(pl.col("kind").cast(pl.Enum(_TREND_KINDS)), maintain_order=True)
    for trend in by_kind.head(1).to_dicts():
        kind, rises = trend["kind"], trend["difference"] == "more"
        weeks = counted(trend["weeks"], "week").removeprefix("1 ")
        name = f"“{model.titles(trend['name'])[0] if kind == 'page' else trend['name']}”"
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
            name = f"The {TREND_NOUNS.get(kind, kind)} {name}"
        lead = f"{name} is {'rising' if rises else 'falling'}:"
        helps = abs(trend["sessions"] - trend["other_sessions"])
        yield Finding(lead, rest, "trends", _trend_action(trend, answers), helps)


def _trend_action(trend: dict[str, Any], answers: Answers) -> str:
    """What to do about the pages or the source behind a trend. Empty if none can be named."""
    rises, kind, name = trend["difference"] == "more", trend["kind"], trend["name"]
    if kind == "all" and not rises:  # look to what lost most sessions
        lost = pl.col("other_sessions") - pl.col("sessions")
        parts = answers["trends"].filter(pl.col("kind").is_in(["source", "page"]), lost > 0)
        for part in parts.sort(lost, "name").tail(1).to_dicts():
            kind, name = part["kind"], part["name"]
    elif kind == "profile":  # look to the page that most of its sessions view
        own = answers["profile_sizes"].filter(label=name).join(answers["profile_pages"], "profile")
        for page in own.filter(pl.col("lift") > 1).sort("sessions_right", "page")["page"].tail(1):
            kind, name = "page", page
    if kind in ("channel", "source", "campaign") and not rises:
        return f"Check that the links from “{name}” are still there, and work."
    if kind not in ("page", "concept") or name == "/":
        return ""
    subject = name if kind == "page" else f"the pages on “{name}”"
    if rises:
        return f"Keep {subject} up to date, and within a click of the home page."
    return f"Check {subject} for a changed address, a lost link or old content."


def _landing_page(pages: pl.DataFrame, model: Model) -> Iterator[Finding]:
    worst = pages.drop_nulls("lost").sort("lost", "page", descending=[True, False])
    for page in worst.head(1).to_dicts():
        yield Finding(
            f"“{model.titles(page['page'])[0]}” loses {percent(page['bounce_rate'])} of those who "
            "enter on it.",
            f"{page['bounces']:,} of {counted(page['entries'], 'session')} that begin on "
            f"{page['page']} go no further, against {percent(page['other_rate'])} elsewhere.",
            "entries",
            "Unless that page is all they need, put links to related pages near its top.",
            page["lost"],
        )


def _phones(answers: Answers) -> Iterator[Finding]:
    """That phones leave sooner, unless the pages that they enter on explain half of that."""
    if "phones" not in answers or (losses := answers["phone_losses"]).is_empty():
        return
    lost, excess = float(losses["lost"].sum()), 1 - pl.col("other_share") / pl.col("share")
    unexplained = answers["phones"].filter(pl.col("sessions") * excess < 2 * lost)
    for row in unexplained.filter(difference="more").to_dicts():
        yield Finding(
            "People on phones leave sooner.",
            f"{percent(row['share'])} of their sessions go no further than one page, against "
            f"{percent(row['other_share'])} of the others.",
            "phones",
            f"Open {_place(losses['page'][0])} on a phone, and check its speed and its menu.",
            lost,
        )


def _new_link(pairs: pl.DataFrame, model: Model) -> Iterator[Finding]:
    for pair in pairs.head(1).to_dicts():
        page, target = model.titles([pair["page"], pair["target"]])
        yield Finding(
            f"People go the long way from “{page}” to “{target}”.",
            f"{counted(pair['sessions'], 'session')} took {pair['steps']:.1f} steps on average, "
            "and none went straight there.",
            "pairs",
            f"Link {_place(pair['page'])} to {pair['target']}.",
            pair["sessions"],
        )


def _filing(answers: Answers, model: Model) -> Iterator[Finding]:
    """The best advice on a concept, or else on a page. Its people find their way, so it is last."""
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
            f"“{model.titles(row['page'])[0]}” is read together with “{row['suggested']}”.",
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
