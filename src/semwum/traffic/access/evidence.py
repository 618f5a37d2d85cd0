"""What a log shows of who can read each page.

A stranger is a crawler that finds pages by public links, or a person who shows no sign of being
signed in.
"""

import polars as pl

from semwum.traffic.access.levels import MIN_VISITORS
from semwum.traffic.requests.referrers import LONGEST_PAUSE
from semwum.traffic.requests.url_table import describe_pages

_SEARCHERS_SHARE = 0.02  # of a page's people: a browser may send any referrer with any page
_AFTER_FORM_SHARE = 0.6
_COINCIDENCE = 0.005  # the chance below which a few viewers with one agent are one person
_FEW = 10
_NAME_FLAGS = ("email", "secret", "personal", "action", "record")
_PAGE, _PERSON = pl.col("page"), pl.col("person")


def page_evidence(views: pl.DataFrame, requests: pl.DataFrame, urls: pl.DataFrame) -> pl.DataFrame:
    """A row for each viewed `page`, from views that are marked as a `stranger`'s, and as `is_new`.

    | Column | Meaning |
    |---|---|
    | `people`, `strangers`, `in_tables` | Its viewers: all, strangers in logs, and in tables |
    | `entries` | The strangers' views that came from no page of the site |
    | `searchers`, `searched` | The strangers who came from a search, and whether they are enough |
    | `after_form`, `has_user` | Whether most of its views follow a form, or have a user name |
    | `template` | Its folder; at the root or with a query, its URL less numbers and values |

    The others are the URL table's flags.
    """
    is_led = pl.col("history_row").is_in(_redirect_targets(requests).implode()).fill_null(False)
    return _viewers(views.with_columns(after_redirect=is_led)).join(_described(urls), "page")


def followed_links(views: pl.DataFrame) -> pl.DataFrame:
    """Each `source`, `page` and `person` of a link that a stranger followed.

    A restored view, and a return from another site such as a bank's, follow from the view before.
    """
    is_next = (pl.col("visitor") == pl.col("visitor").shift()) & (
        pl.col("time").diff() <= LONGEST_PAUSE
    )
    is_return = pl.col("url").is_null() | (pl.col("referrer_kind") == "link")
    source = pl.coalesce("from_page", pl.when(is_next, is_return).then(_PAGE.shift()))
    links = views.select("page", "person", "stranger", source=source)
    return links.filter("stranger", pl.col("source") != _PAGE).unique()


def _viewers(views: pl.DataFrame) -> pl.DataFrame:
    is_stranger, is_event = (
        pl.col("stranger") & (pl.col("role") != "event"),
        pl.col("role") == "event",
    )
    # A redirect keeps the referrer, as when a search for the site leads a member to a dashboard.
    is_search = is_stranger & (pl.col("referrer_kind") == "search") & ~pl.col("after_redirect")
    is_line = pl.col("url").is_not_null()
    pages = views.group_by("page").agg(
        people=_PERSON.n_unique(),
        strangers=_PERSON.filter(is_stranger).n_unique(),
        in_tables=_PERSON.filter(is_event).n_unique(),
        searchers=_PERSON.filter(is_search & pl.col("is_new")).n_unique(),
        entries=(is_stranger & is_line & pl.col("from_page").is_null()).sum(),
        after_form=pl.col("after_form").fill_null(False).mean() >= _AFTER_FORM_SHARE,
        has_user=(pl.col("has_user").mean() > 0.5).fill_null(False),
        agents=pl.col("agent").filter(pl.col("client").is_not_null()).unique(),
    )
    # One phone gets a new address each day, and several people seldom all have one rare agent.
    agents = views["agent"].filter(views["visitor"].is_first_distinct()).drop_nulls()
    shares = agents.value_counts(normalize=True, name="share")
    only_agent = pl.when(pl.col("agents").list.len() == 1).then(pl.col("agents").list.first())
    people, searchers = pl.col("people"), pl.col("searchers")
    is_one_device = (pl.col("share") ** (people - 1) < _COINCIDENCE) & (people < _FEW)
    return (
        pages.with_columns(agent=only_agent)
        .join(shares, "agent", "left")
        .with_columns(
            pl.when(is_one_device).then(pl.col(name).clip(0, 1)).otherwise(name).alias(name)
            for name in ("strangers", "searchers")
        )
        .with_columns(searched=searchers >= (_SEARCHERS_SHARE * people).clip(MIN_VISITORS))
    )


def _described(urls: pl.DataFrame) -> pl.DataFrame:
    spellings = urls.filter("is_page").sort(pl.col("parameters").list.len(), "id")
    has_query = pl.col("path") != _PAGE
    at_root = pl.col("folder") == describe_pages(["/page"])["folder"][0]
    # What only some spellings of a path show is in a parameter that names no page.
    return (
        spellings.with_columns(
            pl.col(_NAME_FLAGS).all().over("page", "path"),
            template=pl.when(has_query | at_root).then("shape").otherwise("folder"),
        )
        .group_by("page")
        .agg(pl.any(*_NAME_FLAGS, "home", "allowed", "as_page"), pl.first("folder", "template"))
    )


def _redirect_targets(requests: pl.DataFrame) -> pl.Series:
    """The `history_row` of each request to which a redirect from another URL led."""
    landed = requests.select("history_row", "target")[requests["landing"]]
    return landed["history_row"].filter(landed["target"] != requests["target"])
