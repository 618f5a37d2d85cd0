"""What a model shows, in plain words."""

from collections.abc import Iterator

import numpy as np

from semwum.logs import Audit
from semwum.model import Model
from semwum.web.links import PageLinks
from semwum.web.rendering import percent, times
from semwum.web.report.pairs import Pair
from semwum.web.report.parts import Finding
from semwum.web.report.quality import TOP, Quality
from semwum.web.report.trends import Timeline
from semwum.wording import counted


def findings(
    model: Model,
    links: PageLinks,
    timeline: Timeline | None,
    pairs: list[Pair],
    quality: Quality | None,
) -> list[Finding]:
    return [
        _audiences(model),
        _depth(model),
        *_change(model, timeline),
        *(_pair(pair, links) for pair in pairs[:1]),
        *([_quality(quality)] if quality and quality.results else []),
        *_noise(model.audit),
    ]


def _audiences(model: Model) -> Finding:
    first, *others = model.profiles
    if not others:
        rest = "The log shows no distinct audiences. A longer one may."
        return Finding("Visitors form one group.", rest, "profiles")
    following = " and ".join(f"“{p.label}” ({percent(p.share)})" for p in others[:2])
    return Finding(
        f"The largest of {len(model.profiles)} audiences is “{first.label}”,",
        f"with {percent(first.share)} of sessions. Next: {following}.",
        "profiles",
    )


def _depth(model: Model) -> Finding:
    distinct = model.sessions.distinct
    single, deep = float((distinct == 1).mean()), float((distinct >= 5).mean())
    stop = f"{percent(single)} stop at one page, and " if single else ""
    return Finding(
        f"A typical session views {counted(round(np.median(distinct)), 'page')}.",
        f"{stop}{percent(deep)} reach five or more.",
        "data",
    )


def _change(model: Model, timeline: Timeline | None) -> Iterator[Finding]:
    trends = zip(timeline.trends if timeline else [], model.profiles, strict=False)
    if changing := [(trend, profile) for trend, profile in trends if trend.direction]:
        trend, profile = max(changing, key=lambda pair: abs(pair[0].z))
        yield Finding(
            f"“{profile.label}” is {trend.direction}:",
            f"from {percent(trend.earlier)} of the older half of the sessions "
            f"to {percent(trend.later)} of the newer half.",
            f"card-{profile.id}",
        )


def _pair(pair: Pair, links: PageLinks) -> Finding:
    a, b = map(links.title, pair.pages)
    return Finding(
        f"“{a}” and “{b}” are used together but filed apart.",
        f"{counted(pair.sessions, 'session')} viewed both, {times(pair.lift)} what chance gives.",
        "pairs",
    )


def _quality(quality: Quality) -> Finding:
    blend, popular = quality.of("blend"), quality.of("popular")
    return Finding(
        f"{TOP} recommended links hold the next page {percent(blend.recall)} of the time.",
        f"The {TOP} most popular pages hold it {percent(popular.recall)} of the time"
        + (f", on only {counted(blend.cases, 'test case')}." if blend.cases < 200 else "."),
        "quality",
    )


def _noise(audit: Audit | None) -> Iterator[Finding]:
    if audit is None or audit.kept == audit.lines:
        return
    kinds = audit.dropped_kinds()[:3]
    dropped = ", ".join(f"{kind} ({percent(n / audit.lines)})" for kind, n in kinds)
    yield Finding(
        f"{percent(audit.kept / audit.lines)} of the log is people viewing pages.",
        f"The commonest reasons to leave a line out: {dropped}.",
        "data",
    )
