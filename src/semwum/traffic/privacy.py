"""Which pages the log shows to be public, and which are pages to read."""

from collections.abc import Sequence

import polars as pl

from semwum.arrays import Ints
from semwum.columns import first_of
from semwum.traffic.access import MIN_VISITORS
from semwum.traffic.schema import DENIED, ROBOTS, SERVED
from semwum.traffic.url_table import describe_pages

WITHHELD = {
    "e-mail address": "its URL holds one",
    "behind a login": "others are turned away from it or its like, and no crawler is served it",
    "personal": "named like an account's or the staff's page, and no search engine knows it",
    "secret": "its URL holds a token, and no search engine knows it",
    "few visitors": f"fewer than {MIN_VISITORS} different people viewed it",
    "one of a kind": "like pages each have a visitor of their own, and no search engine knows any",
    "linked privately": "people reach it only from private pages",
}
_WHY = pl.Enum(list(WITHHELD))
_NEEDS_LOGIN = ["behind a login", "personal"]
_MANY_PEOPLE = 10  # who would not all hold one person's link
_DENIED_SHARE = 0.2  # of the visitors who asked
_OWN_PAGES = 5  # in a template, of which _OWN_SHARE have only one visitor
_OWN_SHARE = 0.8
_COINCIDENCE = 0.005  # the chance below which viewers with one agent are one person
_AFTER_FORM_SHARE = 0.6
_FLAGS = ("email", "secret", "personal", "action", "allowed", "as_page")


def judge_pages(views: pl.DataFrame, responses: pl.DataFrame, urls: pl.DataFrame) -> pl.DataFrame:
    """For each `page` that was viewed: why it is `withheld`, if it is, and if it is an `action`.

    `responses` are all the GETs and HEADs of people and robots, and `urls` the viewed spellings.
    """
    named = urls.group_by("page").agg(pl.col(_FLAGS).any(), pl.col("shape", "folder").min())
    pages = _viewers(views).join(named, "page").join(_responses(responses), "page", "left")
    pages = pages.with_columns(pl.col("crawled", "served_robot", "denied").fill_null(0))
    indexed, people = (pl.col("crawled") + pl.col("searched")) > 0, pl.col("people")
    is_open = indexed | (pl.col("served_robot") > 0)
    from_tables = pl.col("from_tables")

    def is_closed(group: str) -> pl.Expr:
        denied, asked = pl.sum("denied"), pl.sum("denied") + pl.sum("people")
        return ((denied > 0) & (denied >= _DENIED_SHARE * asked) & ~is_open.any()).over(group)

    def in_shape(holds: pl.Expr) -> pl.Expr:
        return holds.over("shape")

    is_one_of_a_kind = in_shape(
        (pl.len() >= _OWN_PAGES) & ((people <= 1).mean() >= _OWN_SHARE) & ~indexed.any()
    )
    # Ids that look like tokens may name the items of a catalogue, which many people view.
    is_catalogue = in_shape(
        (indexed.mean() >= 0.5)
        | (from_tables.all() & ((people >= MIN_VISITORS).sum() >= _OWN_PAGES))
    )
    is_linked_for_all = (people >= _MANY_PEOPLE) & (
        from_tables | (pl.col("linked") >= _MANY_PEOPLE)
    )
    cases = {
        "e-mail address": pl.col("email"),
        "behind a login": pl.any_horizontal(map(is_closed, ("page", "shape", "folder"))),
        "personal": pl.col("personal") & ~indexed,
        "secret": pl.col("secret") & ~(indexed | is_catalogue | is_linked_for_all),
        "few visitors": people < MIN_VISITORS,
        "one of a kind": is_one_of_a_kind & (people < _MANY_PEOPLE) & ~from_tables,
    }
    pages = pages.with_columns(withheld=first_of(cases, _WHY), indexed=indexed)
    is_cut_off = pl.col("page").is_in(_linked_only_privately(views, pages).implode()) & ~indexed
    withheld = pl.coalesce("withheld", pl.when(is_cut_off).then(pl.lit("linked privately", _WHY)))
    follows_form = pl.col("after_form") >= _AFTER_FORM_SHARE
    is_action = (pl.col("action") | follows_form) & (pl.col("searched") == 0) & ~pl.col("as_page")
    withheld = pl.when(~pl.col("allowed")).then(withheld)
    return pages.with_columns(
        withheld=withheld, action=is_action | withheld.is_in(_NEEDS_LOGIN).fill_null(False)
    )


def judge_by_name(urls: Sequence[str], people: Ints) -> pl.DataFrame:
    """Whether each URL is `private`, and an `action`, given only its name and `people`."""
    named = describe_pages(urls).with_columns(pl.col("secret") & pl.Series(people < _MANY_PEOPLE))
    return named.select(
        private=pl.col("personal") | pl.col("secret") | pl.col("email"),
        action=pl.col("action") | pl.col("personal"),
    )


def _viewers(views: pl.DataFrame) -> pl.DataFrame:
    """For each page: its `people`, how many views were `searched` for or `linked` from a page of
    the site, the share that came `after_form`, and whether all are `from_tables`."""
    is_event = (pl.col("role") == "event").alias("from_tables")
    # A table's visitors may be the log's under other names, so the two are not added up.
    counts = views.group_by("page", is_event).agg(
        people=pl.n_unique("person"),
        agents=pl.col("agent").filter(pl.col("client").is_not_null()).n_unique(),
        agent=pl.col("agent").drop_nulls().first(),
        searched=(pl.col("referrer_kind") == "search").sum(),
        linked=pl.col("from_page").is_not_null().sum(),
        after_form=pl.col("after_form").fill_null(False).mean(),
    )
    visitors = views.filter(pl.col("visitor").is_first_distinct(), pl.col("client").is_not_null())
    shares = visitors.group_by("agent").agg(users=pl.len())
    # One phone gets a new address each day, and several people seldom all have one rare agent.
    chance = (pl.col("users") / max(len(visitors), 1)) ** (pl.col("people") - 1)
    is_rare = (chance < _COINCIDENCE) & (pl.col("users") <= 2 * pl.col("people"))
    is_one_device = (pl.col("agents") == 1) & is_rare & (pl.col("people") < _MANY_PEOPLE)
    counts = counts.join(shares, "agent", "left")
    counts = counts.with_columns(people=pl.when(is_one_device).then(1).otherwise("people"))
    return counts.group_by("page").agg(
        pl.max("people", "after_form"), pl.sum("searched", "linked"), pl.all("from_tables")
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
    """The pages that people reach from private ones, and from nowhere else."""
    private = pages.filter(pl.col("withheld").is_in(_NEEDS_LOGIN))["page"]
    from_private = pl.col("from_page").is_in(private.implode()) | pl.col("from_admin")
    reached = views.filter(from_private)["page"].unique()
    others = views.filter(pl.col("page").is_in(reached.implode())).group_by("page")
    outsiders = others.agg(pl.col("person").filter(~from_private.fill_null(False)).n_unique())
    return outsiders.filter(pl.col("person") == 0)["page"]
