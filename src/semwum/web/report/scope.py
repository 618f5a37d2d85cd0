"""What a report covers: its period, the limits of its figures, and the parts that it leaves out."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import numpy as np

from semwum.logs import ALL_HOSTS
from semwum.model import Model
from semwum.web.rendering import percent
from semwum.web.report.answers import MIN_SESSIONS, Answers, has_own_topics, is_short
from semwum.web.report.quality import Quality

LISTED_BREAKS = 3  # the latest
NOTABLE_SHARE = 0.05  # of the views on pages that are not named, or of sessions in doubt


def period(model: Model) -> str:
    """When the sessions began by the site's clock, with the time if that was within 24 hours."""
    starts, zone = model.sessions.local_starts, " UTC" * (model.sessions.utc_offsets is None)
    if not len(starts := starts[np.isfinite(starts)]):
        return ""
    first, last = (datetime.fromtimestamp(float(at), UTC) for at in (starts.min(), starts.max()))
    day, last_day = (f"{end.day} {end:%B %Y}" for end in (first, last))
    if timedelta() < last - first < timedelta(days=1):
        return f"{day}, {first:%H:%M} to {f'{last_day}, ' * (day != last_day)}{last:%H:%M}{zone}"
    return day if day == last_day else f"{day.removesuffix(f' {last.year}')} to {last_day}"


def caveats(model: Model, answers: Answers) -> Iterator[str]:
    """What a reader must know before trusting any figure."""
    sessions, audit = model.sessions, model.audit
    dropped = audit.dropped if audit else {}
    if audit and dropped.get("other host"):
        yield f"The log holds several sites. This report is on {audit.host} alone."
    elif model.reading and model.reading.host == ALL_HOSTS:
        yield "This report counts all the sites in the log as one."
    if audit and (excluded := dropped.get("excluded page")):
        share = percent(audit.kept / (audit.kept + excluded))
        yield f"It covers only the pages that were chosen, which have {share} of the page views."
    has_agents = dropped.get("robot") or (sessions.arrivals and sessions.arrivals.values["device"])
    if dropped.get("asset") and not has_agents:
        yield "The log does not name browsers, so some robots may be counted as people."
    if audit and audit.unsure >= NOTABLE_SHARE * len(sessions):
        yield (
            f"The count of sessions is rough: {audit.unsure:,}, whether counted or not, could be "
            "either people's or robots'."
        )
    if breaks := answers["data_breaks"]["description"].to_list():
        yield f"The data is incomplete. {' '.join(breaks[-LISTED_BREAKS:])}"
    unnamed = sessions.view_counts[~sessions.pages.public].sum() / len(sessions.views)
    if unnamed >= NOTABLE_SHARE:
        yield (
            f"Pages with {percent(unnamed)} of the views are counted but not named, as they are "
            "private or had too few visitors."
        )


def omissions(
    model: Model, answers: Answers, quality: Quality | None, is_wanted: bool
) -> Iterator[tuple[str, str]]:
    """Each subject that has no section, and why."""
    if "channels" not in answers:
        yield "Where people come from", "This takes an access log with referrers."
    if not len(answers.get("conversions", ())):
        yield "Conversions", "No form or event shows one. `--conversion` names a page to count."
    if "broken" not in answers:
        yield "Broken links", "This takes an access log."
    elif answers["broken"].is_empty():
        yield "Broken links", "No link led three people to anything that is missing."
    if is_short(model):
        subjects = "Trends, links worth adding, advice on topics and a test of the recommendations"
        yield subjects, f"These take {MIN_SESSIONS} sessions or more."
        return
    if answers["trends"].is_empty():
        yield "Trends", "These take two whole weeks of sessions with dates."
    elif answers["changes"].is_empty():
        yield "Trends", "Nothing clearly rose or fell."
    if answers["new_links"].is_empty():
        yield "Links worth adding", "None stands out."
    if not has_own_topics(model):
        yield "Advice on topics", "This takes your own topics, from `--hierarchy` or `--site`."
    elif answers["taxonomy"].is_empty() and answers["misfiled"].is_empty():
        yield "Advice on topics", "No topic or page stands out as misplaced."
    if not quality:
        too_few = "Too few sessions go on to a second page. A longer log may do."
        switched_off = "It was switched off. `semwum evaluate` makes one."
        yield "A test of the recommendations", too_few if is_wanted else switched_off
