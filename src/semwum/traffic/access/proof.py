"""The rule of privacy: a page is public only on proof that strangers can read it."""

from dataclasses import dataclass

import polars as pl

from semwum.core.columns import first_of
from semwum.runtime.parts import Parts
from semwum.traffic.access.evidence import followed_links, page_evidence
from semwum.traffic.access.levels import MIN_VISITORS
from semwum.traffic.access.names import has_secret
from semwum.traffic.access.refusals import refused_pages
from semwum.traffic.access.signed_in import members_pages, sign_in_signs, visitor_in
from semwum.traffic.requests.history import History
from semwum.traffic.requests.schema import CRAWLERS, ROBOTS, SERVED
from semwum.traffic.visitors.people import count_people

WITHHELD = {
    "secret": "its URL holds an e-mail address, a token or one person's record",
    "user name": "most of its requests have one",
    "refused": "strangers are turned away from it",
    "signed in": "nothing proves that it is public, and its viewers seem to be signed in",
    "no proof": "nothing proves that strangers can read it",
    "only recorded": "only the widget's records name it, and anybody can send those",
}
WHY_WITHHELD = pl.Enum(list(WITHHELD))
_VETOES = ["secret", "user name", "refused"]  # which outrank a list of the site's pages too
_PAGE = pl.col("page")
_VIEW_COLUMNS = [
    *("person", "agent", "client", "has_user", "time", "role", "url", "page", "from_page"),
    *("referrer_kind", "after_form", "after_redirect"),
]


@dataclass(frozen=True)
class PageAccess:
    """Who may see the pages of a log."""

    # For each viewed `page`: its `people`, why it is `withheld`, whether it is `proven` whoever
    # viewed it, `allowed` by the user or an `action`, and whether it is in a `private_section`.
    pages: pl.DataFrame
    private: pl.Series  # the pages, viewed or not, that only the user's `public` globs can publish
    signs: Parts  # from `sign_in_signs`


def judge_access(
    views: Parts, requests: Parts, responses: Parts, urls: pl.DataFrame, history: History
) -> PageAccess:
    """Apply the rule to people's `views`, given the log's `requests` and the pages' `responses`."""
    earlier = history.withheld
    since = _PAGE.replace_strict(earlier["page"], earlier["time"], default=None)
    is_new = (pl.col("time") > since).fill_null(True)
    is_crawl = pl.col("client").is_in(CRAWLERS) & pl.col("status").is_in(SERVED)
    crawled = responses.filter(is_crawl, is_new).distinct("page")
    signs = sign_in_signs(requests, urls, crawled)
    views = views.select(*_VIEW_COLUMNS, visitor="sender", is_new=is_new)
    views, to_strangers = views.split(_with_strangers, 2, responses, signs)

    pages = page_evidence(views, urls)
    indexed = pl.concat([crawled, pages.filter("searched")["page"]])
    open_to_all = pl.concat([indexed, pages.filter("home")["page"]])
    refused = refused_pages(to_strangers, open_to_all)
    refusing = refused.filter("often", ~_is_among(indexed))["page"]
    pages = pages.with_columns(indexed=_is_among(indexed))
    unindexed = pages.filter(~pl.col("indexed"))["page"]
    pages = pages.with_columns(
        closed=_is_among(refused.filter("closed")["page"]),
        was_private=_is_among(pl.concat([refusing, earlier["page"]])),
        for_members=_is_among(members_pages(views, unindexed, refusing)),
    )
    pages = _with_verdicts(pages, followed_links(views), _has_crawler(history))

    private = pl.concat(
        [
            refused.filter("closed")["page"],
            pages.filter(pl.col("withheld").is_in(_VETOES))["page"],
            earlier.filter("private", ~_is_among(indexed))["page"],
        ]
    )
    private = private.filter(~private.is_in(urls.filter("allowed")["page"].implode()))
    return PageAccess(pages, private.unique().sort(), signs)


def _with_strangers(
    views: pl.DataFrame, responses: pl.DataFrame, signs: pl.DataFrame
) -> list[pl.DataFrame]:
    """A part's views, marked as a `stranger`'s or as `signed_in`; and its responses to others."""
    is_robot, signed_in = pl.col("client").is_in(ROBOTS), visitor_in(signs.filter("signed_in"))
    is_stranger = ~visitor_in(signs) & ~is_robot.fill_null(False)
    views = views.with_columns(stranger=is_stranger, signed_in=signed_in)
    return [views, responses.filter(~signed_in)]


def _with_verdicts(pages: pl.DataFrame, links: Parts, has_crawler: bool) -> pl.DataFrame:
    """From the evidence on each page to the columns of `PageAccess.pages`.

    An `indexed` page was served to a crawler or is searched for. Nothing less proves a page that
    something speaks against.
    """
    indexed, personal = pl.col("indexed"), pl.col("personal")
    is_doubtful = pl.any_horizontal(personal, "has_user", "closed", "was_private") & ~indexed
    pages = pages.with_columns(doubtful=is_doubtful)
    by_people = pl.col("in_tables") >= MIN_VISITORS
    if not has_crawler:
        by_people |= _is_reached(pages, links)
    pages = pages.with_columns(
        proven=indexed | _is_like_proven(pages, links), by_people=by_people & ~is_doubtful
    )
    is_unproven = ~pl.col("proven") & ~pl.col("by_people")
    reasons = {
        "secret": has_secret(indexed | pl.col("by_people")),
        "user name": pl.col("has_user"),
        "refused": pl.col("closed"),
        "signed in": is_unproven & (personal | pl.col("for_members")),
        "no proof": is_unproven,
    }
    withheld = pl.when(~pl.col("allowed")).then(first_of(reasons, WHY_WITHHELD))
    is_action = pl.col("action") | (pl.col("after_form") & ~personal)
    may_be_login = personal & ~pl.col("allowed")
    needs_login = withheld.is_in(["user name", "refused", "signed in"]).fill_null(False) & ~indexed
    return pages.select(
        *("page", "people", "proven", "allowed"),
        withheld=withheld,
        action=(is_action | may_be_login) & ~pl.col("searched") & ~pl.col("as_page"),
        private_section=needs_login & ~is_action,
    )


def _is_reached(pages: pl.DataFrame, links: Parts) -> pl.Expr:
    """Whether enough strangers came to a page by links from where strangers enter.

    They enter at the home page, at the commonest entry and from searches. In a log that shows no
    link, it is enough that they viewed it.
    """
    has_enough = pl.col("strangers") >= MIN_VISITORS
    if not links.count():
        return has_enough
    entries = pl.col("entries")
    is_entrance = pl.col("home") | (entries == entries.max()) | (pl.col("searchers") > 0)
    doubtful = pages.filter("doubtful")["page"].implode()
    links = links.filter(~pl.col("source").is_in(doubtful))
    steps, latest = links.aggregate(["source", "page"]), pages.filter(is_entrance)["page"]
    reached = [latest]
    while len(latest):
        steps = steps.filter(~_is_among(latest))
        latest = steps.filter(pl.col("source").is_in(latest.implode()))["page"].unique()
        reached.append(latest)
    followed = links.filter(pl.col("source").is_in(pl.concat(reached).implode()))
    linked = count_people(followed, "page").filter(pl.col("people") >= MIN_VISITORS)
    return has_enough & (is_entrance | _is_among(linked["page"]))


def _is_like_proven(pages: pl.DataFrame, links: Parts) -> pl.Expr:
    """Whether a proven page links to a page, and most pages of its template are proven.

    Forms lead to search results and the like, and no link does.
    """
    indexed = pages.filter("indexed")["page"].implode()
    linked = links.filter(pl.col("source").is_in(indexed)).distinct("page").implode()
    share = (pl.sum("indexed") / (pl.len() + 2)).over("template")  # a few pages make no template
    is_plain = ~pl.any_horizontal("doubtful", "action", "after_form")
    return _PAGE.is_in(linked) & (share >= 0.5) & is_plain


def _has_crawler(history: History) -> bool:
    """Whether a crawler came. One that was only sent on, as from HTTP to HTTPS, did not."""
    is_crawler = pl.col("client").is_in(CRAWLERS) & ~pl.col("status").is_in([301, 308])
    return any(rows.filter(is_crawler).count() for rows in (history.crawls, history.requests))


def _is_among(pages: pl.Series) -> pl.Expr:
    return _PAGE.is_in(pages.implode())
