"""The main results of the analyses, in plain words."""

from collections.abc import Iterator

import polars as pl

from semwum.core.wording import counted
from semwum.model import Model
from semwum.web.rendering import percent, sentence
from semwum.web.report.advice import broken_link, changes, listing
from semwum.web.report.answers import MIN_SESSIONS, Answers, is_short
from semwum.web.report.components import Finding
from semwum.web.report.conversions import conversion_findings
from semwum.web.report.quality import Quality

OPENING = 5  # findings that say what to do, at most
NAMED_AUDIENCES = 3
MIN_ENTRIES = 0.05  # of all sessions, for a page to be called a way in
CHANNELS = {
    "search": "Search engines",
    "social": "Social sites",
    "AI assistant": "AI assistants",
    "other site": "Other sites",
    "campaign": "Campaigns",
    "direct": "Typed, bookmarked or not known",
    "continued": "This site, after a pause",
}
_OUTSIDE = CHANNELS.keys() - {"direct", "continued"}


def findings(
    model: Model, answers: Answers, quality: Quality | None
) -> tuple[list[Finding], list[Finding]]:
    """The findings to act on, with those that help most visits first; and the others."""
    sessions, traffic = len(model.sessions), _traffic(answers["line_outcomes"])
    broken = broken_link(answers, int((model.sessions.view_counts > 0).sum()))
    converting = list(conversion_findings(answers, sessions))
    if is_short(model):
        rest = f"It has {counted(sessions, 'session')}. Give one with {MIN_SESSIONS} or more."
        short = Finding("The log is too short for conclusions.", rest, "visits")
        failing = [one for one in converting if one.action]
        return [short, *failing, *broken], [*converting[len(failing) :], *traffic]
    found = [
        *converting,
        *broken,
        *changes(answers, model),
        *_widget(answers),
        *_channel(answers),
        *_entry_page(answers["entries"], sessions, model),
        _depth(answers["session_depths"]),
        _audiences(answers["profile_sizes"]),
        *_quality(quality, has_widget=model.widget_visits is not None),
        *traffic,
    ]
    notable = (one for one in found if one.action or one.helps)  # a trend may have no action
    opening = sorted(notable, key=lambda one: (not one.action, -one.helps))[:OPENING]
    return opening, [finding for finding in found if finding not in opening]


def _audiences(sizes: pl.DataFrame) -> Finding:
    """The largest audiences, and the share of all the others."""
    if len(sizes) == 1:
        rest = "A longer log may show some."
        return Finding("No audience with a clear interest stands out.", rest, "profiles")
    ordered = sizes.sort("sessions", descending=True, maintain_order=True)
    (first, *following), others = ordered[:NAMED_AUDIENCES].to_dicts(), ordered[NAMED_AUDIENCES:]
    names = [f"“{one['label']}” ({percent(one['share'])})" for one in following]
    if len(others):
        names.append(f"{len(others)} more ({percent(float(others['share'].sum()))})")
    return Finding(
        f"The largest of {len(sizes)} audiences is “{first['label']}”,",
        f"with {percent(first['share'])} of sessions. Next: {listing(names)}.",
        f"card-{first['profile']}",
    )


def _depth(depths: pl.DataFrame) -> Finding:
    pages, sessions = pl.col("pages"), pl.col("sessions")
    median = depths.filter(2 * sessions.cum_sum() >= sessions.sum())["pages"][0]
    single, deep = (float(depths.filter(rows)["share"].sum()) for rows in (pages == 1, pages >= 5))
    stop = f"{percent(single)} view one page, and " if single else ""
    return Finding(
        f"A typical session views {counted(median, 'page')}.",
        sentence(f"{stop}{percent(deep) if deep else 'none'} reach five or more."),
        "depth",
    )


def _channel(answers: Answers) -> Iterator[Finding]:
    """The channel that brings most sessions from elsewhere, and its largest source."""
    if "channels" not in answers:
        return
    outside = answers["channels"].filter(pl.col("channel").is_in(_OUTSIDE))
    for channel, share in outside.select("channel", "share").head(1).iter_rows():
        largest = answers["sources"].filter(channel=channel).head(1).to_dicts()
        yield Finding(
            f"{CHANNELS[channel]} bring {percent(share)} of sessions.",
            "".join(f"{one['source']} alone brings {percent(one['share'])}." for one in largest),
            "sources",
        )


def _entry_page(entries: pl.DataFrame, sessions: int, model: Model) -> Iterator[Finding]:
    """The page that most sessions begin on, but for the home page and the one that loses most."""
    entries = entries.filter((pl.col("lost") < pl.max("lost")).fill_null(True))
    large = entries.filter(pl.col("page") != "/", pl.col("entries") >= MIN_ENTRIES * sessions)
    for page, count, leaving in large.select("page", "entries", "bounce_rate").head(1).rows():
        yield Finding(
            f"{percent(count / sessions)} of sessions begin on “{model.titles(page)[0]}”.",
            f"{percent(leaving)} of them go no further." if leaving else "",
            "entries",
        )


def _widget(answers: Answers) -> Iterator[Finding]:
    """The widget's effect if that is clear, or else how often its lists are clicked."""
    for effect in answers["widget_effect"].drop_nulls("verdict").to_dicts():
        yield Finding(
            f"People view {effect['verdict']} pages with the widget's links:",
            f"{effect['pages_with']:.2f} a session, against {effect['pages_without']:.2f} without.",
            "effect",
            "Keep the widget, and lower `data-holdout` so that more people see it."
            if effect["verdict"] == "more"
            else "Try the links in another place, or take them off.",
            effect["visits_without" if effect["verdict"] == "more" else "visits_with"],
        )
        return
    for lists in answers["widget_clicks"].filter(by="list").to_dicts():
        lead = f"{percent(lists['click_rate'])} of the widget's lists get a click."
        yield Finding(lead, f"It showed {lists['shown']:,}.", "widget")


def _quality(quality: Quality | None, has_widget: bool) -> Iterator[Finding]:
    if quality:
        default, best, worst = quality.default, quality.rules[0], quality.rules[-1]
        is_useful = default.interval[0] > worst.interval[1] and default.interval[1] >= best.recall
        offer = " `semwum widget` shows such links." if is_useful and not has_widget else ""
        rates = " to ".join(dict.fromkeys(percent(rule.recall) for rule in (worst, best)))
        yield Finding(
            f"{percent(default.recall)} of the time, a visitor's next page is among "
            f"{quality.top} recommended links.",
            f"Simple rules reach {rates}.{offer}",
            "quality",
        )


def _traffic(outcomes: pl.DataFrame) -> Iterator[Finding]:
    """The share of people's page views. Pages that `include` or `exclude` left out count too."""
    groups = outcomes.group_by("group", maintain_order=True).agg(pl.sum("lines"))
    lines = dict(groups.iter_rows())
    outside = lines.pop("outside period", 0) + lines.pop("aged out", 0)
    total, people = sum(lines.values()), lines.pop("kept", 0) + lines.pop("excluded page", 0)
    if not lines:
        return
    names = dict(outcomes.select("group", "description").iter_rows()) | {"robot": "robots"}
    rest = [f"{percent(count / total)} is {names[group]}." for group, count in lines.items()]
    scope = "the log in this period" if outside else "the log"
    site = "this site's pages" if "other host" in lines else "pages"
    lead = f"{percent(people / total)} of {scope} is people viewing {site}."
    yield Finding(lead, " ".join(rest[:2]), "lines")
