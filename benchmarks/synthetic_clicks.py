"""Synthetic search clicks and page text over planted topics of unequal size."""

import numpy as np
import polars as pl


def planted(pages, queries, clicks, topics, *, click_purity, text_purity=0, words=0, seed=0):
    """Tables of clicks and of text, and the topic of each page.

    A click or a word keeps to its topic with the probability given, and is otherwise drawn from
    all topics. Topic sizes, and the popularity of pages, queries and words, follow power laws.
    """
    random = np.random.default_rng(seed)
    sizes = 1 / np.arange(1, topics + 1)

    def population(count):
        """Each member's topic, in order, and its share of the draws."""
        popularity = random.permutation(np.arange(1, count + 1) ** -0.8)
        topic = np.sort(random.choice(topics, count, p=sizes / sizes.sum()))
        return topic, popularity / popularity.sum()

    def draw(members, wanted, purity):
        """A member for each wanted topic."""
        topic, share = members
        ends = np.r_[0, np.bincount(topic, share, topics).cumsum()]
        at = random.random(len(wanted))
        own = random.random(len(wanted)) < purity
        at[own] = (ends[wanted] + at * np.diff(ends)[wanted])[own]
        return np.minimum(np.searchsorted(share.cumsum(), at), len(topic) - 1)

    page_members, (query_topics, query_shares) = population(pages), population(queries)
    asked = random.choice(queries, clicks, p=query_shares)
    clicked = draw(page_members, query_topics[asked], click_purity)
    url = pl.format("/p{}", "page")
    table = pl.DataFrame({"query": asked, "page": clicked}).group_by("query", "page").len("clicks")
    table = table.sort("query", "page").with_columns(query=pl.format("q{}", "query"), page=url)

    writer = np.arange(pages).repeat(words)
    written = draw(population(3 * pages), page_members[0][writer], text_purity)
    text = pl.DataFrame({"page": writer, "word": written}).group_by("page", maintain_order=True)
    text = text.agg(text=pl.format("w{}", "word").str.join(" ")).with_columns(page=url)
    labels = pl.DataFrame({"page": np.arange(pages), "label": page_members[0]})
    return table, text, labels.with_columns(page=url)
