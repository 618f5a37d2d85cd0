"""Which pages the log shows to be public, and which are pages to read."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from semwum.arrays import Ints, Mask
from semwum.columns import first_of
from semwum.traffic.access.levels import MIN_VISITORS
from semwum.traffic.requests.schema import DENIED, ROBOTS, SERVED
from semwum.traffic.requests.url_table import describe_pages

WITHHELD = {
    "e-mail address": "its URL holds one",
    "behind a login": "others are turned away from it or its like, and no crawler is served it",
    "personal": "named like an account's or the staff's page, and no search engine knows it",
    "secret": "its URL holds a token, and no search engine knows it",
    "few visitors": f"fewer than {MIN_VISITORS} different people viewed it",
    "one of a kind": "like pages each have a visitor of their own, and no search engine knows any",
    "unlinked": "its URL holds an id or a query, and no page or search engine leads to it",
    "linked privately": "people reach it only from private pages",
    "only recorded": "only the widget's records name it, and anybody can send those",
}
_WHY = pl.Enum(list(WITHHELD))
_NEEDS_LOGIN = ["behind a login", "personal"]
_MANY_PEOPLE = 10  # who would not all hold one person's link
_DENIED_SHARE = 0.2  # of the visitors who asked
_OWN_PAGES = 5  # in a template, of which _OWN_SHARE have only one visitor
_OWN_SHARE = 0.8
_CATALOGUE = 5  # pages in a template, to each of which so many people followed a link
_COINCIDENCE = 0.005  # the chance below which viewers with one agent are one person
_RECORD_COINCIDENCE = 0.25  # the same, for a record
_SEARCHERS_SHARE = 0.02  # of a page's people, that two or more arrivals from a search must be
_ONE_SEARCHER_SHARE = 0.2  # the same, for a single arrival
_AFTER_FORM_SHARE = 0.6
_FLAGS = ("email", "secret", "personal", "action", "record", "allowed", "as_page")


def judge_pages(views: pl.DataFrame, responses: pl.DataFrame, urls: pl.DataFrame) -> pl.DataFrame:
    """For each `page` that was viewed: why it is `withheld`, if it is, and if it is an `action`.

    `responses` are all the GETs and HEADs of people and robots, and `urls` the viewed spellings.
    """
    named = urls.group_by("page").agg(pl.col(_FLAGS).any(), pl.col("shape", "folder").min())
    pages = _viewers(views).join(named, "page").join(_responses(responses), "page", "left")
    pages = pages.with_columns(pl.col("crawled", "served_robot", "denied").fill_null(0))
    crawled, searched, people = pl.col("crawled") > 0, pl.col("searched"), pl.col("people")
    indexed, from_tables = crawled | (searched > 0), pl.col("from_tables")
    is_record = pl.col("record") | pl.col("secret")
    # A browser may send a search engine as the referrer of any page, so one arrival proves little.
    is_searched = (searched >= 2) & (searched >= _SEARCHERS_SHARE * people)
    is_searched |= ~is_record & (searched >= _ONE_SEARCHER_SHARE * people) & (pl.col("denied") == 0)

    def is_closed(group: str) -> pl.Expr:
        denied, asked = pl.sum("denied"), pl.sum("denied") + pl.sum("people")
        is_open = (crawled | is_searched).any() | (pl.sum("served_robot") >= denied)
        return ((denied >= _DENIED_SHARE * asked) & ~is_open).over(group)

    # Ids that look like tokens may name the items of a catalogue, which many people view.
    is_catalogue = pl.any_horizontal(
        ((crawled | is_searched).mean() >= 0.5).over("shape"),
        (from_tables.all() & ((people >= MIN_VISITORS).sum() >= _CATALOGUE)).over("shape"),
        ((pl.col("linked") >= _CATALOGUE).sum() >= _CATALOGUE).over("shape")
        & (pl.col("linked") >= MIN_VISITORS),
    )
    is_linked_for_all = (people >= _MANY_PEOPLE) & (
        from_tables | (pl.col("linked") >= _MANY_PEOPLE)
    )
    is_one_of_a_kind = (
        (pl.len() >= _OWN_PAGES) & ((people <= 1).mean() >= _OWN_SHARE) & ~indexed.any()
    ).over("shape")
    may_be_own = (people < _MANY_PEOPLE) & ~(indexed | is_catalogue | from_tables)
    is_one_device = is_record & may_be_own & (pl.col("coincidence") < _RECORD_COINCIDENCE)
    is_unlinked = (pl.col("linked") == 0) & (pl.col("linked") > 0).any()
    cases = {
        "e-mail address": pl.col("email"),
        "behind a login": pl.any_horizontal(map(is_closed, ("page", "shape", "folder"))),
        # A crawler that asks for someone's record may be served the login form.
        "personal": pl.col("personal") & ~(is_searched | (crawled & ~is_record)),
        "secret": pl.col("secret") & ~(crawled | is_searched | is_catalogue | is_linked_for_all),
        "few visitors": (people < MIN_VISITORS) | is_one_device,
        "one of a kind": may_be_own & is_one_of_a_kind,
        "unlinked": may_be_own & is_record & is_unlinked,
    }
    pages = pages.with_columns(withheld=first_of(cases, _WHY), indexed=indexed)
    is_cut_off = pl.lit(_linked_only_privately(views, pages))
    withheld = pl.coalesce("withheld", pl.when(is_cut_off).then(pl.lit("linked privately", _WHY)))
    follows_form = pl.col("after_form") >= _AFTER_FORM_SHARE
    is_action = (pl.col("action") | follows_form) & ~is_searched & ~pl.col("as_page")
    withheld = pl.when(~pl.col("allowed")).then(withheld)
    return pages.with_columns(
        withheld=withheld, action=is_action | withheld.is_in(_NEEDS_LOGIN).fill_null(False)
    )


def recorded_pages(views: pl.DataFrame, urls: pl.DataFrame) -> pl.DataFrame:
    """As `judge_pages`, with a `url`, for the pages of some views that only records show."""
    named = urls.select("text", "action", "personal")[views["recorded_url"]]
    return (
        named.with_columns(views["page"], views["person"])
        .group_by("page")
        .agg(
            people=pl.n_unique("person"),
            withheld=pl.lit("only recorded", _WHY),
            action=(pl.col("action") | pl.col("personal")).any(),
            allowed=False,
            url=pl.col("text")
            .sort_by(pl.col("text").str.len_bytes(), "text", nulls_last=True)
            .first(),
        )
    )


def judge_by_name(urls: Sequence[str], people: Ints) -> pl.DataFrame:
    """Whether each URL is `private`, and an `action`, given only its name and `people`."""
    named = describe_pages(urls).with_columns(pl.col("secret") & pl.Series(people < _MANY_PEOPLE))
    return named.select(
        private=pl.col("personal") | pl.col("secret") | pl.col("email"),
        action=pl.col("action") | pl.col("personal"),
    )


def _viewers(views: pl.DataFrame) -> pl.DataFrame:
    """For each page: its `people`, and how many of them `searched` or were `linked` from another.

    Also the share of views that came `after_form`, whether all are `from_tables`, and, if all its
    people have one agent, the chance of that `coincidence`.
    """
    person = pl.col("person")
    is_event = (pl.col("role") == "event").alias("from_tables")
    # A table's visitors may be the log's under other names, so the two are not added up.
    counts = views.group_by("page", is_event).agg(
        people=pl.n_unique("person"),
        agents=pl.col("agent").filter(pl.col("client").is_not_null()).n_unique(),
        agent=pl.col("agent").drop_nulls().first(),
        searched=person.filter(pl.col("referrer_kind") == "search").n_unique(),
        linked=person.filter(pl.col("from_page") != pl.col("page")).n_unique(),
        after_form=pl.col("after_form").fill_null(False).mean(),
    )
    visitors = views.filter(pl.col("visitor").is_first_distinct(), pl.col("client").is_not_null())
    shares = visitors.group_by("agent").agg(users=pl.len())
    # One phone gets a new address each day, and several people seldom all have one rare agent.
    chance = (pl.col("users") / max(len(visitors), 1)) ** (pl.col("people") - 1)
    is_rare = (chance < _COINCIDENCE) & (pl.col("users") <= 2 * pl.col("people"))
    is_one_device = (pl.col("agents") == 1) & is_rare & (pl.col("people") < _MANY_PEOPLE)
    counts = counts.join(shares, "agent", "left")
    counts = counts.with_columns(
        people=pl.when(is_one_device).then(1).otherwise("people"),
        coincidence=pl.when(pl.col("agents") == 1).then(chance).otherwise(1),
    )
    return counts.group_by("page").agg(
        pl.max("people", "after_form", "searched", "linked", "coincidence"), pl.all("from_tables")
    )


def _responses(responses: pl.DataFrame) -> pl.DataFrame:
    """For each page, how often robots were served it, and how many visitors were turned away."""
    is_served, client = pl.col("status").is_in(SERVED), pl.col("client")
    served = responses.filter(is_served)["url"].unique()
    is_denied = (
        pl.col("status").is_in(DENIED)
        & ~pl.col("redirected_to_self")
        & pl.col("url").is_in(served.implode())
    )
    return (
        responses.filter(is_denied | (is_served & client.is_in(ROBOTS)))
        .group_by("page")
        .agg(
            crawled=(is_served & (client == "search crawler")).sum(),
            served_robot=is_served.sum(),
            denied=pl.col("address").filter(~is_served).n_unique(),
        )
    )


def _linked_only_privately(views: pl.DataFrame, pages: pl.DataFrame) -> pl.Series:
    """Which of the pages people reach from private ones, and by no path from outside."""
    is_private = pages["withheld"].is_in(_NEEDS_LOGIN).fill_null(False).to_numpy()
    if not (is_private.any() or views["from_admin"].any()):
        return pl.Series(is_private)
    outside, admin = len(pages), len(pages) + 1

    def numbered(column: str) -> pl.Expr:
        return pl.col(column).replace_strict(pages["page"], range(len(pages)), default=outside)

    links = views.select("from_page", "page", "from_admin").filter(views["url"].is_not_null())
    source = pl.when("from_admin").then(admin).otherwise(numbered("from_page"))
    sources, targets = links.unique().select(source, numbered("page")).to_numpy().T
    private = np.append(is_private, [False, True])
    indexed = np.append(pages["indexed"].to_numpy(), [True, False])
    is_open = _reached(indexed, sources[~private[sources]], targets[~private[sources]])
    is_closed = ~is_open[targets]
    return pl.Series((_reached(private, sources[is_closed], targets[is_closed]) & ~is_open)[:-2])


def _reached(starts: Mask, sources: Ints, targets: Ints) -> Mask:
    """The nodes to which edges lead from the starts, and the starts themselves."""
    reached = starts.copy()
    while (is_followed := reached[sources]).any():
        reached[targets[is_followed]] = True
        sources, targets = sources[~reached[targets]], targets[~reached[targets]]
    return reached
