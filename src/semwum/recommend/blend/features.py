"""The features of blend's four tasks. To add one, add a row.

A row's function takes the task's lookup `c` (see `lookups`) and gives a value for each candidate.
Every number in a row is "chosen" in the sense of `constants`. The network reads features by their
order, and a stored blend is learned again when their names, order or priors change.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from semwum.core.arrays import Floats
from semwum.recommend.blend.attribute_stats import AttributeStat as Attr
from semwum.recommend.blend.candidates import total
from semwum.recommend.blend.content_stats import ContentStat as Content
from semwum.recommend.blend.feature_set import Context, Estimate, FeatureSet
from semwum.recommend.blend.page_pairs import PairStat as Pair
from semwum.recommend.blend.queries import LAST, PREVIOUS
from semwum.recommend.blend.reasons import Explainer as Why
from semwum.recommend.blend.statistics import PageStat as Page
from semwum.recommend.blend.trigrams import TrigramStat as Trigram


def inverse(support: Floats, scale: float, floor: float = 0) -> Floats:
    """A weight for each viewed page that is large where `support` is small."""
    return scale / (support + floor)


# fmt: off
def by_content(unit: float) -> list[Estimate | Context]:
    """The features that need no usage of the viewed pages, with priors in multiples of `unit`."""
    return [
        Estimate("similar.forward", 0.5 * unit, Why.after_similar,
                 lambda c: c.content[Content.SIMILAR_FORWARD]),
        Estimate("similar.page", 0.005 * unit, Why.similar, lambda c: c.content[Content.SIMILAR]),
        Estimate("text.forward", unit, Why.after_similar,
                 lambda c: c.content[Content.TEXT_FORWARD]),
        Estimate("text.page", 0.05 * unit, Why.similar, lambda c: c.content[Content.TEXT]),
        Estimate("link.forward", 2 * unit, Why.link, lambda c: c.content[Content.LINK_FORWARD]),
        Estimate("link.page", 0.05 * unit, Why.link, lambda c: c.content[Content.LINK]),
        Context("link.reverse", lambda c: c.content[Content.LINKED_FROM]),
        Context("link.nearby", lambda c: c.content[Content.LINK_NEARBY]),
    ]


SHARED: list[Estimate | Context] = [  # by `next` and `related`
    *by_content(0.05),
    Estimate("by_position.walk", 0.03, Why.pair, lambda c: c.by_position[Pair.WALK]),
    Estimate("by_position.co_visit", 0.01, Why.pair, lambda c: c.by_position[Pair.CO_VISIT]),
    Estimate("agreement.walk", 0.01, Why.pair, lambda c: c.pooled_roots(Pair.WALK) ** 2),
    Estimate("topic.popularity", 0.01, Why.same_topic,
             lambda c: c.topic_share * c.page_stats[Page.TOPIC_SHARE]),
    Estimate("profiles", 0.03, Why.profile,  # a product sums short rows faster than `sum` does
             lambda c: c.by_profile @ np.ones(c.by_profile.shape[1], np.float32)),
    Estimate("attribute.forward", 0.05, Why.after_attribute,
             lambda c: c.attribute_sum[Attr.FORWARD]),
    Estimate("attribute.member", 0.01, Why.same_attribute, lambda c: c.attribute_sum[Attr.MEMBER]),
    Estimate("popularity", 0.005, Why.popularity, lambda c: c.page_stats[Page.POPULARITY]),

    Context("candidate", lambda c: c.page_stats, Page),
    Context("by_position.cosine", lambda c: c.by_position[Pair.COSINE]),
    Context("agreement.cosine", lambda c: c.pooled_roots(Pair.COSINE)),
    Context("by_rarity.walk", lambda c: c.pooled(
        Pair.WALK, c.weights * inverse(np.sqrt(c.viewed_stats[Page.SESSIONS]), scale=10))),
    Context("topic.last", lambda c: c.same_topic[LAST]),
    Context("topic.share", lambda c: c.topic_share),
    Context("attribute.backward", lambda c: c.attribute_sum[Attr.BACKWARD]),
    Context("attribute.breadth", lambda c: c.attribute_sum[Attr.BREADTH]),
    Context("attribute.idf_share", lambda c: c.attribute_sum[Attr.IDF_SHARE]),
    Context("attribute.closeness", lambda c: c.attribute_sum[Attr.CLOSENESS]),
]

NEXT: list[Estimate | Context] = [
    *SHARED,
    Estimate("no_candidate", 0.1, Why.popularity, lambda c: c.is_none),  # it is never offered
    # From one viewed page
    Estimate("last.forward", 0.4, Why.pair, lambda c: c.last[Pair.FORWARD]),
    Estimate("last.forward_unseen", 0.3, Why.pair, lambda c: c.last[Pair.FORWARD_UNSEEN]),
    Estimate("last.forward_recent", 0.3, Why.pair, lambda c: c.last[Pair.FORWARD_RECENT]),
    Estimate("last.short_co_visit", 0.05, Why.pair, lambda c: c.last[Pair.SHORT_CO_VISIT]),
    Estimate("last.two_hop", 0.03, Why.pair, lambda c: c.last[Pair.TWO_HOP]),
    Estimate("last.url_after", 0.02, Why.pair, lambda c: c.last[Pair.URL_AFTER]),
    Estimate("last.url_before", 0.01, Why.pair, lambda c: c.last[Pair.URL_BEFORE]),
    Estimate("previous.forward_unseen", 0.15, Why.pair, lambda c: c.previous[Pair.FORWARD_UNSEEN]),
    # From all viewed pages, each with a weight
    Estimate("by_dwell.forward_unseen", 0.1, Why.pair,
             lambda c: c.pooled(Pair.FORWARD_UNSEEN, c.weights * c.recent.dwell)),
    Estimate("by_views.forward_unseen", 0.03, Why.pair,
             lambda c: c.pooled(Pair.FORWARD_UNSEEN, c.recent.views)),
    Estimate("backtrack.forward_unseen", 0.1, Why.pair,  # from the pages that lead to the last one
             lambda c: c.pooled(Pair.FORWARD_UNSEEN, np.sqrt(c.to_last))),
    Estimate("by_position.ease", 0.03, Why.pair, lambda c: c.by_position[Pair.EASE]),
    # From the last two views together
    Estimate("trigram.forward", 0.4, Why.trigram, lambda c: c.trigram[Trigram.FORWARD]),
    Estimate("trigram.forward_recent", 0.3, Why.trigram,
             lambda c: c.trigram[Trigram.FORWARD_RECENT]),

    Context("last_pair", lambda c: c.last, Pair),
    Context("previous_pair", lambda c: c.previous, Pair),
    Context("earlier_pairs", lambda c: c.earlier, Pair),
    Context("last_page", lambda c: c.per_query(c.viewed_stats[:, LAST]), Page),
    Context("previous_page.sessions",
            lambda c: c.per_query(c.viewed_stats[Page.SESSIONS, PREVIOUS])),
    Context("visit.length", lambda c: c.per_query(c.recent.lengths)),
    Context("visit.last_views", lambda c: c.per_query(c.recent.views[LAST])),
    Context("visit.previous_dwell", lambda c: c.per_query(c.recent.dwell[PREVIOUS])),
    Context("trigram.count", lambda c: c.per_query(c.context_count)),
    Context("visit.successors_seen",  # the usual next pages have been viewed already
            lambda c: c.per_query(total(c.last[Pair.FORWARD, c.viewed]))),
    Context("visit.last_step_rate",  # if low, the visitor probably went back to come here
            lambda c: c.per_query(c.to_last[PREVIOUS])),
]

RELATED: list[Estimate | Context] = [
    *SHARED,
    Estimate("sum.forward", 0.4, Why.pair, lambda c: c.by_position[Pair.FORWARD]),
    Estimate("sum.backward", 0.4, Why.pair, lambda c: c.by_position[Pair.BACKWARD]),
    Estimate("sum.ease", 0.8, Why.pair, lambda c: c.by_position[Pair.EASE]),
    Estimate("sum.short_co_visit", 0.4, Why.pair, lambda c: c.by_position[Pair.SHORT_CO_VISIT]),
    Estimate("sum.two_hop", 0.02, Why.pair, lambda c: c.by_position[Pair.TWO_HOP]),
    Estimate("by_dwell.short_co_visit", 0.2, Why.pair,
             lambda c: c.pooled(Pair.SHORT_CO_VISIT, c.recent.dwell)),
    # A viewed page that the others do not lead to, or do not follow, points to the missing page.
    Estimate("no_predecessor.backward", 1, Why.pair,
             lambda c: c.pooled(Pair.BACKWARD, inverse(c.arrival_evidence, scale=0.1))),
    Estimate("no_successor.forward", 1, Why.pair,
             lambda c: c.pooled(Pair.FORWARD, inverse(c.departure_evidence, scale=0.1))),
    Estimate("unreached.reverse", 0.1, Why.pair, lambda c: c.pooled(
        Pair.REVERSE, inverse(c.as_target[..., Pair.FORWARD], scale=0.01, floor=0.005))),
    Estimate("unfollowed.forward", 0.1, Why.pair, lambda c: c.pooled(
        Pair.FORWARD, inverse(c.as_target[..., Pair.BACKWARD], scale=0.1, floor=0.02))),
    Estimate("isolated.co_visit", 0.1, Why.pair, lambda c: c.pooled(
        Pair.CO_VISIT, inverse(c.as_target[..., Pair.CO_VISIT], scale=0.1, floor=0.02))),

    Context("pair_sum", lambda c: c.by_position, Pair),
    Context("pair_max", lambda c: c.pair_max, Pair),
    Context("both_directions", lambda c: np.sqrt(
        (c.pairs[..., Pair.FORWARD] * c.pairs[..., Pair.BACKWARD]).sum(axis=0))),
    Context("visit.length", lambda c: c.per_query(c.recent.lengths)),
    Context("visit.views_per_page", lambda c: c.per_query(total(c.recent.views) / c.count)),
    Context("visit.max_entry_rate",
            lambda c: c.per_query((c.viewed_stats[Page.ENTRY_RATE] * c.weights).max(axis=0))),
    Context("visit.no_predecessor",
            lambda c: c.per_query((c.weights / c.arrival_evidence).max(axis=0))),
    Context("visit.no_successor", lambda c:
             c.per_query((c.weights / c.departure_evidence).max(axis=0))),
    Context("visit.mean_log_sessions",
            lambda c: c.per_query(np.log(c.viewed_sessions).sum(axis=0) / c.count + 1)),
]

COLD_START: list[Estimate | Context] = [
    *by_content(1),
    Estimate("attribute.concept.forward", 0.5, Why.after_attribute,
             lambda c: c.rarest_concept[Attr.FORWARD]),
    Estimate("attribute.concepts.forward", 1, Why.after_attribute,
             lambda c: c.concept_sum[Attr.FORWARD]),
    Estimate("attribute.words.forward", 0.3, Why.after_attribute,
             lambda c: c.word_sum[Attr.FORWARD]),
    Estimate("attribute.concepts.member", 0.3, Why.same_attribute,
             lambda c: c.concept_sum[Attr.MEMBER]),
    Estimate("attribute.words.member", 0.1, Why.same_attribute, lambda c: c.word_sum[Attr.MEMBER]),
    Estimate("attribute.concept.children", 0.3, Why.same_attribute, lambda c: c.normalised(
        c.rarest_concept[Attr.CLOSENESS] * np.sqrt(c.page_stats[Page.SESSIONS]))),
    Estimate("last.url_after", 0.05, Why.url_order, lambda c: c.url_after),
    Estimate("last.url_before", 0.03, Why.url_order, lambda c: c.url_before),
    Estimate("popularity", 0.1, Why.popularity, lambda c: c.page_stats[Page.POPULARITY]),

    Context("attribute.rarest_concept", lambda c: c.rarest_concept, Attr),
    Context("attribute.second_concept", lambda c: c.second_concept, Attr),
    Context("attribute.concept_sum", lambda c: c.concept_sum, Attr),
    Context("attribute.rarest_word", lambda c: c.rarest_word, Attr),
    Context("attribute.word_sum", lambda c: c.word_sum, Attr),
    Context("candidate.entry_rate", lambda c: c.page_stats[Page.ENTRY_RATE]),
    Context("candidate.in_degree", lambda c: c.page_stats[Page.IN_DEGREE]),
    # `exp` undoes the logarithm that the network takes of its inputs.
    Context("depth.gain", lambda c: np.exp(c.depth_gain.clip(min=-2, max=2))),
    Context("depth.same", lambda c: c.depth_gain == 0),
    Context("depth.below_concept",
            lambda c: c.per_query(np.exp(c.levels_below.clip(min=0, max=3)))),
]

RETURN: list[Estimate | Context] = [
    Estimate("no_return", 1, Why.viewed, lambda c: c.is_none),
    Estimate("return.repeat", 1, Why.viewed,
             lambda c: (c.position == 1) * (c.page_stats[Page.REPEAT_RATE] + 1e-4)),
    Estimate("return.page", 1, Why.viewed, lambda c:
             (c.position > 1) * (c.page_stats[Page.RETURN_RATE] + 1e-4) / c.position.clip(min=1)),
    Estimate("return.forward", 0.3, Why.viewed, lambda c: c.last[Pair.FORWARD]),

    Context("candidate", lambda c: c.page_stats, Page),
    Context("last_pair", lambda c: c.last, Pair),
    Context("last_page", lambda c: c.per_query(c.last_stats), Page),
    Context("return.position", lambda c: c.position),
    Context("return.is_previous", lambda c: c.position == 2),
    Context("return.views", lambda c: c.of_viewed(c.recent.views)),
    Context("return.dwell", lambda c: c.of_viewed(c.recent.dwell)),
    Context("return.is_entry", lambda c: c.is_entry),
    Context("return.followed_last", lambda c: c.followed_last),
    Context("topic.last", lambda c: c.same_topic),
    Context("visit.length", lambda c: c.per_query(c.recent.lengths)),
    Context("visit.last_views", lambda c: c.per_query(c.recent.views[LAST])),
    Context("visit.returns", lambda c: c.per_query(1 - c.recent.lengths / c.view_counts)),
    Context("visit.repeats", lambda c: c.per_query(c.repeats / c.view_counts)),
    Context("visit.just_repeated", lambda c: c.per_query(c.just_repeated)),
]
# fmt: on

TABLES: dict[str, Sequence[Estimate | Context]] = {
    "next": NEXT,
    "related": RELATED,
    "cold_start": COLD_START,
    "return": RETURN,
}


@lru_cache(32)
def feature_sets(without: tuple[str, ...] = ()) -> dict[str, FeatureSet]:
    """The features of each task, less those whose names match these globs."""
    return {task: FeatureSet(table, without) for task, table in TABLES.items()}
