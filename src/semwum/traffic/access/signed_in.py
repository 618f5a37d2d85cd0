"""Signs that a visitor is signed in, and the views that they make meanwhile."""

import polars as pl

from semwum.traffic.requests.schema import REDIRECTED, SERVED

_SAME_VISIT = 600  # seconds between a view and a request in a private section


def sign_in_signs(requests: pl.DataFrame, urls: pl.DataFrame, crawled: pl.Series) -> pl.DataFrame:
    """The `visitor`, `time` and `page` of a log's requests that suggest an account.

    A row is `signed_in` if it has a user name, sends a login form or is served an `account_page`:
    one named like an account's or the staff's, which is not among the `crawled` pages. The other
    rows send a form that may be a login under any name, or open one person's record, such as a
    booking, which needs no account.
    """
    status, kind = pl.col("status"), pl.col("kind")
    is_form = (pl.col("method") == "other") & (status < 400)
    is_admin = kind.eq_missing("login or admin")
    is_personal = pl.all_horizontal(
        status.is_in(SERVED),
        pl.col("reason").is_null() | pl.col("led_at").is_not_null(),  # no background call
        pl.col("personal") & ~pl.col("action") & (kind.is_null() | is_admin),
        ~pl.col("page").is_in(crawled.implode()),
    )
    is_account_page = is_personal & (is_admin | ~(pl.col("record") | pl.col("secret")))
    may_be_login = is_form & (status.is_in(REDIRECTED) | pl.col("action"))
    is_named = pl.col("has_user").fill_null(False) & (status < 400)
    facts = urls.select(
        "page", "kind", "personal", "action", "record", "secret", "allowed", "excluded"
    )
    rows = requests.select("visitor", "time", "method", "status", "has_user", "reason", "led_at")
    return (
        rows.hstack(facts[requests["url"]])
        .with_columns(
            signed_in=is_named | (is_form & is_admin) | is_account_page,
            account_page=is_account_page & ~pl.col("allowed") & ~pl.col("excluded"),
        )
        .filter(pl.col("signed_in") | is_personal | may_be_login)
        .select("visitor", "time", "page", "signed_in", "account_page")
    )


def members_pages(views: pl.DataFrame, signs: pl.DataFrame, refusing: pl.Series) -> pl.Series:
    """The pages whose viewers mostly signed in, or were served a page that is `refusing` others."""
    admitted = views.select("visitor", "page").filter(pl.col("page").is_in(refusing.implode()))
    is_member = visitor_in(signs.filter("signed_in")) | visitor_in(admitted)
    shares = views.select("page", "person", member=is_member).group_by("page", "person").max()
    shares = shares.group_by("page").agg(pl.mean("member"))
    return shares.filter(pl.col("member") > 0.5)["page"]


def visitor_in(rows: pl.DataFrame) -> pl.Expr:
    """Whether a row's `visitor` is one of those of some other rows."""
    return pl.col("visitor").is_in(rows["visitor"].unique().implode()).fill_null(False)


def near_any(views: pl.DataFrame, requests: pl.DataFrame) -> pl.Series:
    """Whether each view is in one visit with any of the requests, by `visitor` and `time`."""
    theirs = views.select("visitor", "time").with_row_index()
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
