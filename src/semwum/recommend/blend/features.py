"""The features of blend's four tasks. To add one, add a row.

A row's function takes the task's lookup `c` (see `lookups`) and gives a value for each candidate.
Every number in a row is "chosen" in the sense of `constants`. The network reads features by their
order, and a stored blend is learned again when their names, order or priors change.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from semwum.recommend.blend.attribute_stats import AttributeStat as Attr
from semwum.recommend.blend.candidates import total
from semwum.recommend.blend.feature_set import Context, Estimate, FeatureSet, contexts
from semwum.recommend.blend.page_pairs import PairStat as Pair
from semwum.recommend.blend.queries import LAST, PREVIOUS
from semwum.recommend.blend.reasons import Explainer as Why
from semwum.recommend.blend.statistics import PageStat as Page


# fmt: off
def by_content(unit: float) -> list[Estimate | Context]:
    """The features that need no usage of the viewed pages, with priors in multiples of `unit`."""
    return [
        Estimate("similar.forward", 0.5 * unit, Why.after_similar,
                 lambda c: c.by_position[Pair.SIMILAR_FORWARD]),
        Estimate("similar.page", 0.005 * unit, Why.similar, lambda c: c.by_position[Pair.SIMILAR]),
        Estimate("text.forward", unit, Why.after_similar,
                 lambda c: c.by_position[Pair.TEXT_FORWARD]),
        Estimate("text.page", 0.05 * unit, Why.similar, lambda c: c.by_position[Pair.TEXT]),
        Estimate("link.forward", 2 * unit, Why.link, lambda c: c.by_position[Pair.LINK_FORWARD]),
        Estimate("link.page", 0.05 * unit, Why.link, lambda c: c.by_position[Pair.LINK]),
    ]


SHARED: list[Estimate | Context] = [  # by `next` and `related`
    *by_content(0.05),
    Estimate("by_position.walk", 0.03, Why.pair, lambda c: c.by_position[Pair.WALK]),
    Estimate("by_position.co_visit", 0.01, Why.pair, lambda c: c.by_position[Pair.CO_VISIT]),
    Estimate("agreement.walk", 0.01, Why.pair, lambda c: c.pooled_roots(Pair.WALK) ** 2),
    Estimate("popularity", 0.005, Why.popularity, lambda c: c.page_stats[Page.POPULARITY]),

    *contexts("candidate", "page_stats", Page.SESSIONS, Page.ENTRY_RATE, Page.CONTINUE_RATE,
              Page.IN_DEGREE, Page.RETURN_RATE),
    Context("visit.length", lambda c: c.per_query(c.length)),
]

NEXT: list[Estimate | Context] = [
    *SHARED,
    Estimate("no_candidate", 0.1, Why.popularity, lambda c: c.is_none),  # it is never offered
    Estimate("topic.popularity", 0.01, Why.same_topic,
             lambda c: c.topic_share * c.page_stats[Page.TOPIC_SHARE]),
    Estimate("topic.forward", 0.05, Why.after_topic, lambda c: c.last_topic[Attr.FORWARD]),
    Estimate("topic.member", 0.01, Why.same_topic, lambda c: c.last_topic[Attr.MEMBER]),
    # From one viewed page
    Estimate("last.forward", 0.4, Why.pair, lambda c: c.last[Pair.FORWARD]),
    Estimate("last.forward_unseen", 0.3, Why.pair, lambda c: c.last[Pair.FORWARD_UNSEEN]),
    Estimate("last.forward_recent", 0.3, Why.pair, lambda c: c.last[Pair.FORWARD_RECENT]),
    Estimate("previous.forward_unseen", 0.15, Why.pair, lambda c: c.previous[Pair.FORWARD_UNSEEN]),
    # From all viewed pages, each with a weight
    Estimate("by_position.forward_unseen", 0.1, Why.pair,
             lambda c: c.by_position[Pair.FORWARD_UNSEEN]),
    Estimate("by_views.forward_unseen", 0.03, Why.pair,
             lambda c: c.pooled(Pair.FORWARD_UNSEEN, c.views)),
    Estimate("backtrack.forward_unseen", 0.1, Why.pair,  # from the pages that lead to the last one
             lambda c: c.pooled(Pair.FORWARD_UNSEEN, np.sqrt(c.to_last))),
    Estimate("by_position.ease", 0.03, Why.pair, lambda c: c.by_position[Pair.EASE]),
    # From the last two views together
    Estimate("trigram.forward", 0.7, Why.trigram, lambda c: c.trigram),

    *contexts("last_pair", "last", Pair.BACKWARD, Pair.CO_VISIT, Pair.WALK, Pair.REVERSE),
    *contexts("previous_pair", "previous", Pair.BACKWARD, Pair.REVERSE),
    *contexts("last_page", "last_stats", Page.SESSIONS, Page.ENTRY_RATE, Page.CONTINUE_RATE,
              Page.RETURN_RATE),
    Context("previous_page.sessions",
            lambda c: c.per_query(c.viewed_stats[Page.SESSIONS, PREVIOUS])),
    Context("candidate.trend", lambda c: c.page_stats[Page.TREND]),
    Context("topic.share", lambda c: c.topic_share),
    Context("topic.last", lambda c: c.same_topic[LAST]),
    Context("trigram.count", lambda c: c.per_query(c.context_count)),
    Context("visit.last_views", lambda c: c.per_query(c.views[LAST])),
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
    Estimate("profiles", 0.03, Why.profile,  # a product sums short rows faster than `sum` does
             lambda c: c.by_profile @ np.ones(c.by_profile.shape[1], np.float32)),
    # A viewed page that the others do not lead to, or do not follow, points to the missing page.
    Estimate("gap.forward", 0.1, Why.pair, lambda c: c.fills_gap[Pair.FORWARD]),
    Estimate("gap.backward", 0.1, Why.pair, lambda c: c.fills_gap[Pair.BACKWARD]),
    Estimate("gap.co_visit", 0.005, Why.pair, lambda c: c.fills_gap[Pair.CO_VISIT]),
    Estimate("gap.reverse", 0.002, Why.pair, lambda c: c.fills_gap[Pair.REVERSE]),

    *contexts("pair_sum", "by_position", Pair.REVERSE),
    *contexts("pair_max", "pair_max", Pair.FORWARD, Pair.BACKWARD, Pair.CO_VISIT, Pair.REVERSE),
    *contexts("visit.largest_gap", "largest_gap", Pair.FORWARD, Pair.BACKWARD, Pair.REVERSE),
    Context("both_directions", lambda c: np.sqrt(c.both_directions)),
    Context("visit.views_per_page", lambda c: c.per_query(total(c.views) / c.length)),
    Context("visit.max_entry_rate",
            lambda c: c.per_query(np.maximum.reduce(c.viewed_stats[Page.ENTRY_RATE] * c.weights))),
    Context("visit.mean_log_sessions",
            lambda c: c.per_query(total(np.log(c.viewed_stats[Page.SESSIONS])) / c.length + 1)),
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
    Estimate("last.url_after", 0.05, Why.url_order, lambda c: c.url_after),
    Estimate("last.url_before", 0.03, Why.url_order, lambda c: c.url_before),
    Estimate("popularity", 0.1, Why.popularity, lambda c: c.page_stats[Page.POPULARITY]),

    *contexts("attribute.rarest_concept", "rarest_concept", Attr.MEMBER),
    *contexts("attribute.rarest_word", "rarest_word", Attr.FORWARD, Attr.MEMBER),
    *contexts("candidate", "page_stats", Page.ENTRY_RATE, Page.IN_DEGREE),
    # `exp` undoes the logarithm that the network takes of its inputs.
    Context("depth.gain", lambda c: np.exp(c.depth_gain.clip(min=-2, max=2))),
    Context("depth.same", lambda c: c.depth_gain == 0),
]

RETURN: list[Estimate | Context] = [
    Estimate("no_return", 1, Why.viewed, lambda c: c.is_none),
    Estimate("return.page", 1, Why.viewed,
             lambda c: ~c.is_none * c.page_stats[Page.RETURN_RATE] / c.position.clip(min=1)),

    *contexts("candidate", "page_stats", Page.SESSIONS),
    Context("return.position", lambda c: c.position),
    Context("return.is_last", lambda c: c.position == 1),
    Context("return.is_previous", lambda c: c.position == 2),
    Context("return.views", lambda c: c.of_viewed(c.views)),
    Context("visit.length", lambda c: c.per_query(c.length)),
    Context("visit.last_views", lambda c: c.per_query(c.views[LAST])),
    Context("visit.returns", lambda c: c.per_query(total(c.views) - c.length)),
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
