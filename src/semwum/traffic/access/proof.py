"""The rule of privacy: a page is public only on proof that strangers can read it."""

from dataclasses import dataclass

import polars as pl

from semwum.core.columns import first_of
from semwum.traffic.access.evidence import followed_links, page_evidence
from semwum.traffic.access.levels import MIN_VISITORS
from semwum.traffic.access.names import has_secret
from semwum.traffic.access.refusals import refused_pages
from semwum.traffic.access.signed_in import members_pages, near_any, sign_in_signs, visitor_in
from semwum.traffic.requests.history import History
from semwum.traffic.requests.schema import CRAWLERS, ROBOTS, SERVED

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
_PAGE, _PERSON = pl.col("page"), pl.col("person")


@dataclass(frozen=True)
class PageAccess:
    """Who may see the pages of a log."""

    # For each viewed `page`: its `people`, why it is `withheld`, whether it is `proven` whoever
    # viewed it, `allowed` by the user or an `action`, and whether it is in a `private_section`.
    pages: pl.DataFrame
    private: pl.Series  # the pages, viewed or not, that only the user's `public` globs can publish
    signs: pl.DataFrame  # from `sign_in_signs`

    def signed_in(self, views: pl.DataFrame) -> pl.Series:
        """Whether each view, with its `visitor` as logged, is part of signed-in use."""
        inside = views["page"].is_in(self.pages.filter("private_section")["page"].implode())
        return inside | near_any(views, self.signs.filter("account_page"))


def judge_access(
    views: pl.DataFrame,
    requests: pl.DataFrame,
    responses: pl.DataFrame,
    urls: pl.DataFrame,
    history: History,
) -> PageAccess:
    """Apply the rule to people's `views`, given the log's `requests` and the pages' `responses`.

    Views have their `visitor` as logged, and `requests` are the history's, linked.
    """
    earlier = history.withheld
    since = _PAGE.replace_strict(earlier["page"], earlier["time"], default=None)
    is_new = (pl.col("time") > since).fill_null(True)
    is_crawl = pl.col("client").is_in(CRAWLERS) & pl.col("status").is_in(SERVED)
    crawled = responses.filter(is_crawl, is_new)["page"].unique()
    signs = sign_in_signs(requests, urls, crawled)
    is_robot = pl.col("client").is_in(ROBOTS).fill_null(False)
    views = views.with_columns(stranger=~visitor_in(signs) & ~is_robot, is_new=is_new)

    pages = page_evidence(views, requests, urls)
    indexed = pl.concat([crawled, pages.filter("searched")["page"]])
    open_to_all = pl.concat([indexed, pages.filter("home")["page"]])
    refused = refused_pages(responses.filter(~visitor_in(signs.filter("signed_in"))), open_to_all)
    refusing = refused.filter("often", ~_is_among(indexed))["page"]
    pages = pages.with_columns(
        indexed=_is_among(indexed),
        closed=_is_among(refused.filter("closed")["page"]),
        was_private=_is_among(pl.concat([refusing, earlier["page"]])),
        for_members=_is_among(members_pages(views, signs, refusing)),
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


def _with_verdicts(pages: pl.DataFrame, links: pl.DataFrame, has_crawler: bool) -> pl.DataFrame:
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


def _is_reached(pages: pl.DataFrame, links: pl.DataFrame) -> pl.Expr:
    """Whether enough strangers came to a page by links from where strangers enter.

    They enter at the home page, at the commonest entry and from searches. In a log that shows no
    link, it is enough that they viewed it.
    """
    has_enough = pl.col("strangers") >= MIN_VISITORS
    if links.is_empty():
        return has_enough
    entries = pl.col("entries")
    is_entrance = pl.col("home") | (entries == entries.max()) | (pl.col("searchers") > 0)
    doubtful = pages.filter("doubtful")["page"].implode()
    links = links.filter(~pl.col("source").is_in(doubtful))
    steps, latest = links.select("source", "page").unique(), pages.filter(is_entrance)["page"]
    reached = [latest]
    while len(latest):
        steps = steps.filter(~_is_among(latest))
        latest = steps.filter(pl.col("source").is_in(latest.implode()))["page"].unique()
        reached.append(latest)
    followed = links.filter(pl.col("source").is_in(pl.concat(reached).implode()))
    linked = followed.group_by("page").agg(_PERSON.n_unique()).filter(_PERSON >= MIN_VISITORS)
    return has_enough & (is_entrance | _is_among(linked["page"]))


def _is_like_proven(pages: pl.DataFrame, links: pl.DataFrame) -> pl.Expr:
    """Whether a proven page links to a page, and most pages of its template are proven.

    Forms lead to search results and the like, and no link does.
    """
    indexed = pages.filter("indexed")["page"].implode()
    linked = links.filter(pl.col("source").is_in(indexed))["page"].unique().implode()
    share = (pl.sum("indexed") / (pl.len() + 2)).over("template")  # a few pages make no template
    is_plain = ~pl.any_horizontal("doubtful", "action", "after_form")
    return _PAGE.is_in(linked) & (share >= 0.5) & is_plain


def _has_crawler(history: History) -> bool:
    """Whether a crawler came. One that was only sent on, as from HTTP to HTTPS, did not."""
    is_crawler = pl.col("client").is_in(CRAWLERS) & ~pl.col("status").is_in([301, 308])
    return any(rows.select(is_crawler.any()).item() for rows in (history.crawls, history.requests))


def _is_among(pages: pl.Series) -> pl.Expr:
    return _PAGE.is_in(pages.implode())
