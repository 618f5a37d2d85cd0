"""Describing each group of sessions as a `Profile`: its top pages, top concepts and label."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from semwum.core.arrays import Ints
from semwum.core.wording import counted
from semwum.hierarchy import Hierarchy
from semwum.profiles.audiences import Audiences
from semwum.profiles.describing.contrast import Contrast
from semwum.profiles.describing.labels import Label, distinct_labels, true_labels
from semwum.profiles.describing.topics import TopicTable
from semwum.profiles.groups.mixture import page_indicators, softmax
from semwum.profiles.profile import (
    EVERYONE,
    MIXED,
    NAMELESS,
    REMAINDERS,
    Kind,
    ProfileConcept,
    ProfilePage,
)
from semwum.profiles.rules import home_pages
from semwum.sessions import Sessions

TOP_PAGES, TOP_CONCEPTS = 20, 10
CONFIDENT = 0.9  # a profile's prototype is RFSC's first that belongs to it with this probability
_WHAT_THEY_DO: dict[Kind, str] = {
    "found": "share no interest that has a name",
    "defined": "view the pages that define this audience",
    "home": "see only the home page",
    "forms": "view no page to read, but only forms, carts and the like",
    "signed-in": "enter a private section",
}


def described(audiences: Audiences, sessions: Sessions, hierarchy: Hierarchy) -> Audiences:
    """The audiences with `weights`, `shares`, and each profile's pages, concepts and prototype.

    All follow from the sessions' assignment and what the hierarchy may show. A remainder names no
    page.
    """
    groups, clustering, urls = audiences.assignment, audiences.clustering, hierarchy.pages.urls
    shares = np.bincount(groups) / len(groups)
    pages = Contrast.of(sessions, groups, hierarchy.pages.recommendable)
    concepts, profiles = pages.over_concepts(hierarchy), []
    audiences = replace(audiences, weights=pages.weights, shares=shares)
    prototypes = page_indicators(sessions.weights[clustering.prototypes])
    clusters = softmax(audiences.mixture.log_joint(prototypes)).clip(max=CONFIDENT).argmax(axis=0)
    for at, profile in enumerate(audiences.profiles):
        profile = replace(profile, share=float(shares[at]))
        if profile.kind not in REMAINDERS:
            popularity = clustering.popularity[clusters[at]]
            prototype = clustering.prototypes[clusters[at]]
            path = _typical_path(sessions, audiences, at, prototype)
            profile = replace(
                profile,
                pages=[
                    ProfilePage(urls[page], weight, lift, float(popularity[page]))
                    for page, weight, lift in pages.leading(at, TOP_PAGES)
                ],
                concepts=[
                    ProfileConcept(hierarchy.iris[concept], hierarchy.labels[concept], weight, lift)
                    for concept, weight, lift in concepts.leading(at, TOP_CONCEPTS)
                ],
                prototype=[urls[p] for p in dict.fromkeys(path.tolist()) if pages.nameable[p]],
            )
        profiles.append(profile)
    return replace(audiences, profiles=profiles)


def relabelled(
    audiences: Audiences,
    sessions: Sessions,
    hierarchy: Hierarchy,
    preferred: Mapping[int, str] | None = None,
    fixed: Collection[int] = (),
) -> Audiences:
    """The audiences with labels and sentences made afresh from what the hierarchy may show.

    A profile gets the label that is `preferred` for its position, if that is true of it. Those at
    the `fixed` positions stay as they are, and no label of a rule's or the owner's changes.
    """
    profiles, groups = list(audiences.profiles), audiences.assignment
    is_found = np.array([profile.kind == "found" for profile in profiles])
    settled = {at for at, one in enumerate(profiles) if one.is_renamed or not is_found[at]}
    taken = [profiles[at].label for at in {*settled, *fixed}]
    viewed, is_home = page_indicators(sessions.weights), home_pages(sessions)
    viewed.data *= is_found[groups].repeat(sessions.distinct) & ~is_home[viewed.indices]
    reserved = [profile.label for profile in profiles if profile.kind != "found"]
    topics = TopicTable.of(hierarchy, viewed.sum(axis=0), reserved)
    options = true_labels(topics, topics.viewers(viewed), groups, len(profiles))
    free = [[] if at in settled or at in fixed else own for at, own in enumerate(options)]
    # A preference yields if it would leave another profile without a label.
    labels = max((distinct_labels(free, wanted, taken) for wanted in (preferred, None)), key=len)

    settled |= {at for at, one in enumerate(profiles) if NAMELESS.fullmatch(one.label)}
    texts = {at: profiles[at].label for at in {*settled, *fixed}}
    texts |= {at: label.text for at, label in labels.items()}
    for at, profile in enumerate(profiles):
        if at in fixed:
            continue
        if at not in texts:  # only withholding, which merges nothing, leaves a second one nameless
            text = EVERYONE if len(profiles) == 1 else MIXED
            texts[at] = f"{text} (profile {profile.id})" if text in texts.values() else text
        label = labels.get(at) or max(options[at], key=lambda one: one.score, default=None)
        sentence = _sentence(profile.kind, label, topics, sessions.distinct[groups == at])
        profiles[at] = replace(profile, label=texts[at], description=sentence)
    return replace(audiences, profiles=profiles)


def _sentence(kind: Kind, label: Label | None, topics: TopicTable, lengths: Ints) -> str:
    """What some sessions come for, and how long they are."""
    what = _WHAT_THEY_DO[kind]
    if kind == "home":
        return f"These visitors {what}."
    if label:
        phrases = (
            f'the page "{topics.names[at]}"' if topics.is_page[at] else topics.names[at]
            for at in label.topics
        )
        percent = 100 * label.viewers // len(lengths)
        what = f"come for {' or '.join(dict.fromkeys(phrases))} ({percent}% of their sessions)"
    typical = counted(int(np.percentile(lengths, 50, method="higher")), "page")
    bounces = f"{(lengths == 1).mean():.0%} view only one"
    return f"These visitors {what}, and typically view {typical}; {bounces}."


def _typical_path(sessions: Sessions, audiences: Audiences, group: int, prototype: int) -> Ints:
    """The pages of RFSC's prototype if that is a member, or else of a member that fits well."""
    if audiences.assignment[prototype] == group:
        return sessions.path(prototype)
    members = np.flatnonzero(audiences.assignment == group)[:1000]
    fits = sessions.weights[members] @ audiences.weights[[group]].toarray()[0]
    return sessions.path(members[(fits / sessions.distinct[members].clip(1)).argmax()])
