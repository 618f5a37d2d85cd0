"""The rule of privacy: a page is public only on proof that strangers can read it.

A stranger is a crawler that finds pages by public links, or a person who shows no sign of being
signed in.
"""

from dataclasses import dataclass

import polars as pl

from semwum.columns import first_of
from semwum.traffic.access.levels import MIN_VISITORS
from semwum.traffic.access.names import has_secret
from semwum.traffic.access.refusals import refused_pages
from semwum.traffic.access.signed_in import near_any, sign_in_signs
from semwum.traffic.requests.history import History
from semwum.traffic.requests.referrers import PROMPT
from semwum.traffic.requests.schema import CRAWLERS, REDIRECTED, ROBOTS, SERVED
from semwum.traffic.requests.url_table import describe_pages

WITHHELD = {
    "secret": "its URL holds an e-mail address, a token or one person's record",
    "user name": "most of its requests have one",
    "refused": "strangers are turned away from it",
    "signed in": "nothing proves that it is public, and its viewers seem to be signed in",
    "no proof": "nothing proves that strangers can read it",
    "only recorded": "only the widget's records name it, and anybody can send those",
}
WHY_WITHHELD = pl.Enum(list(WITHHELD))
_SEARCHERS_SHARE = 0.02  # of a page's people: a browser may send any referrer with any page
_AFTER_FORM_SHARE = 0.6
_COINCIDENCE = 0.005  # the chance below which a few viewers with one agent are one person
_FEW = 10
_VISIT = 1800  # seconds
_FLAGS = ("email", "secret", "personal", "action", "record", "home", "allowed", "as_page")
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
    views = views.with_columns(
        stranger=~_visitor_in(signs) & ~is_robot,
        is_event=pl.col("role") == "event",
        is_new=is_new,
        after_redirect=pl.col("history_row").is_in(_redirect_targets(requests).implode()),
    )
    pages = _viewers(views).join(_described(urls), "page")
    pages = pages.with_columns(indexed=_PAGE.is_in(crawled.implode()) | pl.col("searched"))
    open_to_all = pl.concat([crawled, pages.filter(pl.col("indexed") | pl.col("home"))["page"]])
    refused = refused_pages(responses.filter(~_visitor_in(signs.filter("signed_in"))), open_to_all)
    pages = pages.join(refused, "page", "left").with_columns(
        pl.col("often", "closed").fill_null(False)
    )

    # People prove only a page that nothing speaks against, and only by way of such pages.
    is_doubtful = pl.any_horizontal(
        "personal", "has_user", "often", "closed", _PAGE.is_in(earlier["page"].implode())
    )
    pages = pages.with_columns(doubtful=is_doubtful & ~pl.col("indexed"))
    links = _links(views)
    by_people = pl.col("in_tables") >= MIN_VISITORS
    if not _has_crawler(history):
        by_people |= _is_reached(pages, links)
    pages = pages.with_columns(public=pl.col("indexed") | (by_people & ~pl.col("doubtful")))
    pages = pages.with_columns(proven=pl.col("indexed") | _is_like_proven(pages, links))

    vetoes = {"secret": has_secret(pl.col("public")), "user name": pl.col("has_user")}
    vetoes["refused"] = pl.col("closed")
    is_unproven = ~pl.col("proven") & ~pl.col("public")
    members = _members_pages(views, signs, pages.filter(is_unproven, "often")["page"])
    cases = vetoes | {
        "signed in": is_unproven & (pl.col("personal") | _PAGE.is_in(members.implode())),
        "no proof": is_unproven,
    }
    pages = pages.with_columns(
        withheld=pl.when(~pl.col("allowed")).then(first_of(cases, WHY_WITHHELD))
    )
    why, is_done = pl.col("withheld"), pl.col("action") | pl.col("after_form")
    is_closed = (why.is_in(["signed in", "user name", "refused"]) & ~pl.col("indexed")).fill_null(
        False
    )
    indexed = pl.concat([crawled, pages.filter("indexed")["page"]]).implode()
    private = pl.concat(
        [
            refused.filter("closed")["page"],
            pages.filter(why.is_in(list(vetoes)))["page"],
            earlier.filter("private", ~_PAGE.is_in(indexed))["page"],
        ]
    )
    return PageAccess(
        pages.select(
            *("page", "people", "withheld", "proven", "allowed"),
            action=(is_done | pl.col("personal")) & ~pl.col("searched") & ~pl.col("as_page"),
            private_section=is_closed & ~pl.col("action") & (pl.col("personal") | ~is_done),
        ),
        private.filter(~private.is_in(urls.filter("allowed")["page"].implode())).unique().sort(),
        signs,
    )


def _has_crawler(history: History) -> bool:
    """Whether a crawler came. One that was only sent on, as from HTTP to HTTPS, did not."""
    is_crawler = pl.col("client").is_in(CRAWLERS) & ~pl.col("status").is_in([301, 308])
    return any(rows.select(is_crawler.any()).item() for rows in (history.crawls, history.requests))


def _visitor_in(rows: pl.DataFrame) -> pl.Expr:
    return pl.col("visitor").is_in(rows["visitor"].unique().implode()).fill_null(False)


def _redirect_targets(requests: pl.DataFrame) -> pl.Series:
    """The `history_row` of each request to which a redirect from another URL led."""
    is_next = (pl.col("visitor") == pl.col("visitor").shift()) & (pl.col("time").diff() <= PROMPT)
    is_led = pl.col("status").is_in(REDIRECTED).shift() & (pl.col("target").diff() != 0)
    return requests.select(pl.col("history_row").filter(is_next & is_led)).to_series()


def _described(urls: pl.DataFrame) -> pl.DataFrame:
    """For each `page`, the flags of its spellings, its `folder` and its `template`.

    That is its folder. At the root or with a query, it is its URL less numbers and values.
    """
    spellings = urls.filter("is_page").sort(pl.col("parameters").list.len(), "id")
    has_query = pl.col("path") != _PAGE
    at_root = pl.col("folder") == describe_pages(["/page"])["folder"][0]
    return (
        spellings.with_columns(
            pl.col("record") & (has_query | pl.col("parameters").is_null()),
            template=pl.when(has_query | at_root).then("shape").otherwise("folder"),
        )
        .group_by("page")
        .agg(pl.col(_FLAGS).any(), pl.first("folder", "template"))
    )


def _viewers(views: pl.DataFrame) -> pl.DataFrame:
    """For each `page`: its `people`, its `strangers` in logs and its visitors `in_tables`.

    Also the strangers' `entries`, and whether it is `searched` for, mostly comes `after_form` or
    `has_user` names.
    """
    is_stranger, is_event = pl.col("stranger") & ~pl.col("is_event"), pl.col("is_event")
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


def _links(views: pl.DataFrame) -> pl.DataFrame:
    """Each `source`, `page` and `person` of a link that a stranger followed.

    A restored view, and a return from another site such as a bank's, follow from the view before.
    """
    is_next = (pl.col("visitor") == pl.col("visitor").shift()) & (pl.col("time").diff() <= _VISIT)
    is_return = pl.col("url").is_null() | (pl.col("referrer_kind") == "link")
    source = pl.coalesce("from_page", pl.when(is_next, is_return).then(_PAGE.shift()))
    links = views.select("page", "person", "stranger", source=source)
    return links.filter("stranger", pl.col("source") != _PAGE).unique()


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
        steps = steps.filter(~_PAGE.is_in(latest.implode()))
        latest = steps.filter(pl.col("source").is_in(latest.implode()))["page"].unique()
        reached.append(latest)
    followed = links.filter(pl.col("source").is_in(pl.concat(reached).implode()))
    linked = followed.group_by("page").agg(_PERSON.n_unique()).filter(_PERSON >= MIN_VISITORS)
    return has_enough & (is_entrance | _PAGE.is_in(linked["page"].implode()))


def _is_like_proven(pages: pl.DataFrame, links: pl.DataFrame) -> pl.Expr:
    """Whether a proven page links to a page, and most pages of its template are proven.

    Forms lead to search results and the like, and no link does.
    """
    indexed = pages.filter("indexed")["page"].implode()
    linked = links.filter(pl.col("source").is_in(indexed))["page"].unique().implode()
    share = (pl.sum("indexed") / (pl.len() + 2)).over("template")  # a few pages make no template
    is_plain = ~pl.any_horizontal("doubtful", "action", "after_form")
    return _PAGE.is_in(linked) & (share >= 0.5) & is_plain


def _members_pages(views: pl.DataFrame, signs: pl.DataFrame, refusing: pl.Series) -> pl.Series:
    """The pages whose viewers mostly signed in, or were served a page that is `refusing` others."""
    admitted = views.select("visitor", "page").filter(_PAGE.is_in(refusing.implode()))
    is_member = _visitor_in(signs.filter("signed_in")) | _visitor_in(admitted)
    shares = views.select("page", member=is_member).group_by("page").mean()
    return shares.filter(pl.col("member") > 0.5)["page"]
