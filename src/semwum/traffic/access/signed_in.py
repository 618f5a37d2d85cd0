"""Signs that a visitor is signed in, and the views that they make meanwhile."""

import polars as pl

from semwum.runtime.parts import Parts
from semwum.traffic.requests.history import of_url
from semwum.traffic.requests.schema import REDIRECTED, SERVED
from semwum.traffic.visitors.people import count_people

_SAME_VISIT = 600  # seconds between a view and a request in a private section


def sign_in_signs(requests: Parts, urls: pl.DataFrame, crawled: pl.Series) -> Parts:
    """The `visitor` and `time` of a log's requests that suggest an account.

    A row is `signed_in` if it has a user name, sends a login form or is served an `account_page`:
    one named like an account's or the staff's, which is not among the `crawled` pages. The other
    rows send a form that may be a login under any name, or open one person's record, such as a
    booking, which needs no account.
    """
    status, is_admin = pl.col("status"), pl.col("kind").eq_missing("login or admin")
    is_personal = pl.col("personal") & ~pl.col("action") & ~pl.col("page").is_in(crawled.implode())
    facts = urls.select(
        "action",
        admin=is_admin,
        personal=is_personal & (pl.col("kind").is_null() | is_admin),
        account=is_admin | ~(pl.col("record") | pl.col("secret")),
        hidden=~pl.col("allowed") & ~pl.col("excluded"),
    )
    is_form = (pl.col("method") == "other") & (status < 400)
    is_opened = pl.col("reason").is_null() | pl.col("led_at").is_not_null()  # no background call
    is_personal = status.is_in(SERVED) & is_opened & pl.col("personal")
    is_account_page = is_personal & pl.col("account")
    may_be_login = is_form & (status.is_in(REDIRECTED) | pl.col("action"))
    is_named = pl.col("has_user").fill_null(False) & (status < 400)
    signs = requests.with_columns(of_url(facts[name]) for name in facts.columns).with_columns(
        signed_in=is_named | (is_form & pl.col("admin")) | is_account_page,
        account_page=is_account_page & pl.col("hidden"),
    )
    signs = signs.filter(pl.col("signed_in") | is_personal | may_be_login)
    return signs.select("visitor", "time", "signed_in", "account_page").map(pl.DataFrame)


def members_pages(views: Parts, among: pl.Series, refusing: pl.Series) -> pl.Series:
    """Which of some pages' viewers mostly `signed_in`, or were served one that is `refusing`."""
    visitor, page = pl.col("visitor"), pl.col("page")
    is_admitted = visitor.is_in(visitor.filter(page.is_in(refusing.implode())).implode())
    views = views.with_columns(member=pl.col("signed_in") | is_admitted)
    counts = count_people(
        views.filter(page.is_in(among.implode())), "page", members=pl.col("member")
    )
    return counts.filter(2 * pl.col("members") > pl.col("people"))["page"]


def visitor_in(rows: pl.DataFrame) -> pl.Expr:
    """Whether a row's `visitor` is one of those of some other rows."""
    return pl.col("visitor").is_in(rows["visitor"].unique().implode()).fill_null(False)


def near_any(views: pl.DataFrame, requests: pl.DataFrame) -> pl.Series:
    """Whether each view is in one visit with any of the requests, by visitor and time."""
    theirs = views.select("time", visitor="sender").with_row_index()
    theirs = theirs.filter(pl.col("visitor").is_in(requests["visitor"].implode())).drop_nulls()
    met = theirs.sort("time").join_asof(
        requests.select("visitor", "time", found=True).sort("time"),
        on="time",
        by="visitor",
        strategy="nearest",
        tolerance=_SAME_VISIT,
        check_sortedness=False,
    )
    is_near = pl.repeat(False, len(views), eager=True)
    return is_near.scatter(met.filter("found")["index"].sort(), True)
