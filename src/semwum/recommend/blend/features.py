"""Candidates and their features, for each of the three questions that blend answers."""

from collections.abc import Sequence

import numpy as np

from semwum.arrays import Floats, Ints
from semwum.recommend.blend.candidates import Candidates, Part, Slots, Source
from semwum.recommend.blend.cases import Case, Window
from semwum.recommend.blend.evidence import Background, Evidence, Fact
from semwum.recommend.blend.kin import Kin
from semwum.recommend.blend.links import Link
from semwum.recommend.blend.table import NONE, Hits
from semwum.recommend.blend.traits import CONCEPTS, SERIES, WORDS, Traits

NEXT_LINKS = np.array([[100], [70], [50], [40], [30], [30], [30], [30]])  # read at each place
FADING = 0.7 ** np.arange(len(NEXT_LINKS), dtype=np.float32)[:, None]
RELATED_PLACES, RELATED_LINKS = 16, 400  # the links are shared among a visit's pages
KIN_PLACES, KIN_LINKS = [0, 1, CONCEPTS], np.array([[30], [15], [8]])
NEARNESS = np.kron(np.eye(2), np.arange(1, SERIES + 1) ** -1.5).T.astype(np.float32)


class _Gathering:
    """The evidence that `next` and `related` share."""

    def __init__(
        self,
        evidence: Evidence,
        window: Window,
        weights: Floats,
        limits: Ints,
        traits: list[list[int]],
        *more: Hits,
    ) -> None:
        pages, background = window.pages, evidence.background
        cues = np.array(traits).T[KIN_PLACES]
        links, kin = evidence.links.hits(pages, limits), background.kin.hits(cues, KIN_LINKS)
        voters, cosines = evidence.neighbours.votes(pages, weights)
        self.slots = slots = Slots(background, pages, [links, kin, voters, *more])
        self.links = slots.spread(links, len(pages))
        kin_links = slots.spread(kin, len(cues))
        kin_total, facts = kin_links.sum(axis=0).T, background.facts.take(slots.pages, axis=1)
        voted, vote, count = slots.of(voters), cosines**4, len(slots.pages)
        significant = np.bincount(voted, vote * voters.values[:, 0], count)
        ending = np.bincount(voted, vote * voters.values[:, 1], count)
        keen = np.bincount(voted, vote * vote * vote, count)
        tastes = evidence.tastes.take(slots.pages, axis=0)
        tastes *= evidence.membership(pages).take(slots.cases, axis=0)
        parts = [
            Part(Source.NEIGHBOURS, 0.03, significant),
            Part(Source.NEIGHBOURS, 0.03, ending),
            Part(Source.NEIGHBOURS, 0.1, keen),
            Part(Source.AUDIENCE, 0.03, tastes @ np.ones(tastes.shape[1], np.float32)),
            Part(Source.KIN_NEXT, 0.05, kin_total[Kin.NEXT]),
            Part(Source.KIN_MEMBER, 0.01, kin_total[Kin.MEMBER]),
            Part(Source.POPULARITY, 0.005, facts[Fact.POPULARITY]),
        ]
        grounds = {"pages": pages, "links": self.links, "traits": cues, "kin": kin_links}
        grounds |= {"voted": voted, "tastes": tastes}
        self.candidates = Candidates(slots, parts, [facts, kin_total[Kin.BACK :]], grounds)

    def pooled(self, *sums: tuple[float, Link, Floats]) -> list[Part]:
        """For each (part's weight, column, weights of a visit's pages): the column's sum."""
        trusts, columns, weights = zip(*sums, strict=True)
        values = np.array(weights).take(self.slots.cases, 2)
        values *= self.links.transpose(2, 0, 1)[list(columns)]
        return [Part(Source.LINKS, *part) for part in zip(trusts, values.sum(1), strict=True)]


def for_next(evidence: Evidence, traits: Traits, cases: Sequence[Case]) -> Candidates:
    window = Window.of(cases, len(NEXT_LINKS))
    pages, places = window.pages, len(window.pages)
    before = np.array([case.views[-2] if len(case.views) > 1 else NONE for case in cases])
    routes = evidence.routes.find(before, pages[0])
    routed = evidence.routes.table.hits(routes[None])
    weights = FADING[:places] * (window.views > 0)
    last_traits = [traits.of_page(case.views[-1], case.url) for case in cases]
    found = _Gathering(evidence, window, weights, NEXT_LINKS[:places], last_traits, routed)

    slots, links, facts = found.slots, found.links, evidence.background.facts
    last, previous, earlier = links[0].T, links[1].T, links[2:].sum(axis=0).T
    route = slots.spread(routed, 1)[0].T
    result = found.candidates
    result.parts += [
        Part(Source.LINKS, 0.4, last[Link.ONWARD]),
        Part(Source.LINKS, 0.3, last[Link.UNSEEN]),
        Part(Source.LINKS, 0.3, last[Link.LATELY]),
        Part(Source.LINKS, 0.05, last[Link.BRIEF]),
        Part(Source.LINKS, 0.03, last[Link.HOP]),
        Part(Source.LINKS, 0.02, last[Link.AFTER]),
        Part(Source.LINKS, 0.01, last[Link.BEFORE]),
        Part(Source.LINKS, 0.15, previous[Link.UNSEEN]),
        *found.pooled(
            (0.1, Link.UNSEEN, weights * window.dwell),
            (0.03, Link.UNSEEN, window.views),
            (0.1, Link.UNSEEN, links[:, slots.viewed[0], Link.ONWARD] ** 0.5),  # the way back
            (0.03, Link.EASE, weights),
        ),
        Part(Source.ROUTE, 0.4, route[0]),
        Part(Source.ROUTE, 0.3, route[1]),
    ]
    about_cases = slots.each(
        *facts[:, pages[0]],
        facts[Fact.SESSIONS, pages[1]],
        window.lengths,
        window.views[0],
        window.dwell[1],
        evidence.routes.steps[routes] + 1,
        last[Link.ONWARD, slots.viewed].sum(axis=0),  # the usual ways on are used up
        previous[Link.ONWARD, slots.viewed[0]],  # else the visitor went back to come here
    )
    result.context += [last, previous, earlier, about_cases]
    result.grounds |= {
        "route": route[0] * (evidence.routes.steps[routes[0]] + 1),
        "before": before,
        "fading": weights,
    }
    return result


def for_related(evidence: Evidence, traits: Traits, cases: Sequence[Case]) -> Candidates:
    window = Window.of(cases, RELATED_PLACES)
    pages, facts = window.pages, evidence.background.facts
    present = (window.views > 0).astype(np.float32)
    count, sessions = present.sum(axis=0), facts[Fact.SESSIONS, pages]
    rarest = np.where(pages < 0, np.inf, sessions).argmin(axis=0)
    rare_traits = [traits.of_page(page, "") for page in pages[rarest, range(len(cases))].tolist()]
    found = _Gathering(evidence, window, present, RELATED_LINKS // count.astype(int), rare_traits)

    # A viewed page that no other viewed page leads to, or follows, points to the missing one.
    slots, links = found.slots, found.links
    among = links.take(slots.viewed, 1)  # from, to, case, column
    inward, outward = among.sum(axis=0), among.sum(axis=1)
    entry, stay = facts[Fact.ENTRY, pages], facts[Fact.STAY, pages]
    led_to = outward[..., Link.BACK] + 0.1 * entry + 0.01
    followed = outward[..., Link.ONWARD] + 0.1 * np.maximum(1 - stay, 0) + 0.012
    total, most = links.sum(axis=0).T, links.max(axis=0).T
    result = found.candidates
    result.parts += [
        Part(Source.LINKS, 0.4, total[Link.ONWARD]),
        Part(Source.LINKS, 0.4, total[Link.BACK]),
        Part(Source.LINKS, 0.8, total[Link.EASE]),
        Part(Source.LINKS, 0.4, total[Link.BRIEF]),
        Part(Source.LINKS, 0.02, total[Link.HOP]),
        *found.pooled(
            (0.2, Link.BRIEF, window.dwell),
            (1, Link.BACK, 0.1 / led_to),
            (1, Link.ONWARD, 0.1 / followed),
            (0.1, Link.INTO, 0.01 / (inward[..., Link.ONWARD] + 0.005)),
            (0.1, Link.ONWARD, 0.1 / (inward[..., Link.BACK] + 0.02)),
            (0.1, Link.TOGETHER, 0.1 / (inward[..., Link.TOGETHER] + 0.02)),
        ),
    ]
    about_cases = slots.each(
        window.lengths,
        window.views.sum(axis=0) / count,
        (entry * present).max(axis=0),
        (present / led_to).max(axis=0),
        (present / followed).max(axis=0),
        np.log(sessions).sum(axis=0) / count + 1,
    )
    both_ways = (links[:, :, Link.ONWARD] * links[:, :, Link.BACK]).sum(0) ** 0.5
    result.context += [total, most, both_ways[None], about_cases]
    result.grounds["fading"] = present
    return result


def for_new_page(background: Background, traits: Traits, cases: Sequence[Case]) -> Candidates:
    cues = np.array([traits.of_page(case.views[-1], case.url) for case in cases]).T
    around = {url: traits.around(url) for url in {case.url for case in cases}}
    series = np.array([around[case.url].series for case in cases]).T
    depths = np.array([around[case.url].depth for case in cases])
    places, owners = np.indices(series.shape).reshape(2, -1)
    nearby = Hits(0 * places, owners, series.ravel() % len(background.always), NEARNESS[places])
    kin = background.kin.hits(cues)
    slots = Slots(background, np.array([[case.views[-1] for case in cases]]), [kin, nearby])

    kin_links, facts = slots.spread(kin, CONCEPTS + WORDS), background.facts[:, slots.pages]
    nearest, second, word = kin_links[0].T, kin_links[1].T, kin_links[CONCEPTS].T
    concepts, words = kin_links[:CONCEPTS].sum(axis=0).T, kin_links[CONCEPTS:].sum(axis=0).T
    after, before = slots.spread(nearby, 1)[0].T
    children = nearest[Kin.CLOSE] * facts[Fact.SESSIONS] ** 0.5
    children /= np.bincount(slots.cases, children)[slots.cases] + 1e-9
    parts = [
        Part(Source.KIN_NEXT, 0.5, nearest[Kin.NEXT]),
        Part(Source.KIN_NEXT, 1, concepts[Kin.NEXT]),
        Part(Source.KIN_NEXT, 0.3, words[Kin.NEXT]),
        Part(Source.KIN_MEMBER, 0.3, concepts[Kin.MEMBER]),
        Part(Source.KIN_MEMBER, 0.1, words[Kin.MEMBER]),
        Part(Source.KIN_MEMBER, 0.3, children),
        Part(Source.SERIES, 0.05, after),
        Part(Source.SERIES, 0.03, before),
        Part(Source.POPULARITY, 0.1, facts[Fact.POPULARITY]),
    ]
    deeper = traits.depths[slots.pages] - depths[slots.cases]
    below = (depths + 1 - traits.levels[cues[0]]).clip(0, 3)[slots.cases]
    shape = np.array([np.exp(deeper.clip(-2, 2)), deeper == 0, np.exp(below)])
    context = [nearest, second, concepts, word, words, facts[[Fact.ENTRY, Fact.SOURCES]], shape]
    return Candidates(slots, parts, context, {"traits": cues, "kin": kin_links, "after": after})
