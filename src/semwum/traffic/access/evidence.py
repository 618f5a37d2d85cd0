"""What a log shows of who can read each page.

A stranger is a crawler that finds pages by public links, or a person who shows no sign of being
signed in.
"""

from functools import cache

import polars as pl

from semwum.runtime.parts import Parts
from semwum.traffic.access.levels import MIN_VISITORS
from semwum.traffic.requests.url_table import describe_pages
from semwum.traffic.visitors.people import count_people
from semwum.traffic.visitors.visits import CONTINUES_VISIT

_SEARCHERS_SHARE = 0.02  # of a page's people: a browser may send any referrer with any page
_AFTER_FORM_SHARE = 0.6
_COINCIDENCE = 0.005  # the chance below which a few viewers with one agent are one person
_FEW = 10
_NAME_FLAGS = ("email", "secret", "personal", "action", "record")
_PAGE = pl.col("page")


def page_evidence(views: Parts, urls: pl.DataFrame) -> pl.DataFrame:
    """A row for each viewed `page`, from views with `stranger`, `is_new` and `after_redirect`.

    | Column | Meaning |
    |---|---|
    | `people`, `strangers`, `in_tables` | Its viewers: all, strangers in logs, and in tables |
    | `entries` | The strangers' views that came from no page of the site |
    | `searchers`, `searched` | The strangers who came from a search, and whether they are enough |
    | `after_form`, `has_user` | Whether most of its views follow a form, or have a user name |
    | `template` | Its folder; at the root or with a query, its URL less numbers and values |

    The others are the URL table's flags.
    """
    return _viewers(views).join(_described(urls), "page")


def followed_links(views: Parts) -> Parts:
    """Each `source`, `page` and `person` of a link that a stranger followed.

    A restored view, and a return from another site such as a bank's, follow from the view before.
    """
    is_return = pl.col("url").is_null() | (pl.col("referrer_kind") == "link")
    source = pl.coalesce("from_page", pl.when(CONTINUES_VISIT, is_return).then(_PAGE.shift()))
    links = views.select("page", "person", "stranger", source=source)
    return links.filter("stranger", pl.col("source") != _PAGE)


def _viewers(views: Parts) -> pl.DataFrame:
    is_event, agent = pl.col("role") == "event", pl.col("agent")
    is_stranger = pl.col("stranger") & ~is_event
    # A redirect keeps the referrer, as when a search for the site leads a member to a dashboard.
    is_search = is_stranger & (pl.col("referrer_kind") == "search") & ~pl.col("after_redirect")
    pages = count_people(
        views,
        "page",
        strangers=is_stranger,
        in_tables=is_event,
        searchers=is_search & pl.col("is_new"),
    )
    known_agent = pl.when(pl.col("client").is_not_null()).then(agent)
    sums = views.select(
        *("page", "after_form", "has_user"),
        views=1,
        with_user_field=pl.col("has_user").is_not_null(),
        entries=is_stranger & pl.col("url").is_not_null() & pl.col("from_page").is_null(),
        agent=known_agent,
        last_agent=known_agent,
    ).aggregate("page", pl.exclude("^.*agent$").sum(), agent.min(), pl.max("last_agent"))
    # One phone gets a new address each day, and several people seldom all have one rare agent.
    devices = views.filter(pl.col("visitor").is_first_distinct(), agent.is_not_null())
    shares = devices.sums("agent", share=1).with_columns(pl.col("share") / pl.sum("share"))
    people, searchers = pl.col("people"), pl.col("searchers")
    is_one_device = (agent == pl.col("last_agent")) & (people < _FEW)
    is_one_device &= pl.col("share") ** (people - 1) < _COINCIDENCE
    return (
        pages.join(sums, "page")
        .join(shares, "agent", "left")
        .with_columns(
            pl.when(is_one_device).then(pl.col(name).clip(0, 1)).otherwise(name).alias(name)
            for name in ("strangers", "searchers")
        )
        .with_columns(
            after_form=pl.col("after_form") / pl.col("views") >= _AFTER_FORM_SHARE,
            has_user=2 * pl.col("has_user") > pl.col("with_user_field"),
            searched=searchers >= (_SEARCHERS_SHARE * people).clip(MIN_VISITORS),
        )
    )


def _described(urls: pl.DataFrame) -> pl.DataFrame:
    spellings = urls.filter("is_page").sort(pl.col("parameters").list.len(), "id")
    has_query = pl.col("path") != _PAGE
    at_root = pl.col("folder") == _root_folder()
    # What only some spellings of a path show is in a parameter that names no page.
    return (
        spellings.with_columns(
            pl.col(_NAME_FLAGS).all().over("page", "path"),
            template=pl.when(has_query | at_root).then("shape").otherwise("folder"),
        )
        .group_by("page")
        .agg(pl.any(*_NAME_FLAGS, "home", "allowed", "as_page"), pl.first("folder", "template"))
    )


@cache
def _root_folder() -> int:
    return describe_pages(["/page"])["folder"][0]
