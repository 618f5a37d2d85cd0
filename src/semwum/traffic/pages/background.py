"""Pages against background calls, frames and images with no extension.

People arrive at a page from outside, and it is the referrer of other requests. What a page fetches
by itself comes at once, or while the visitor stays there, and nobody goes on from it. Each URL is
judged by its own requests where they suffice, then by its templates', and last by its name.
"""

import polars as pl

from semwum.columns import first_of
from semwum.traffic.requests.referrers import PROMPT
from semwum.traffic.requests.url_table import TEMPLATES

VERDICT = pl.Enum(["page", "automatic"])
_ENOUGH = 3  # requests from the site's pages, or URLs of a template
_ENOUGH_CLICKS = 10
_AUTOMATIC_SHARE = 0.75  # of those requests, that look unchosen
_OPENED_SHARE = 0.1  # of all its requests; with more, it is a page
_RESCUING_SHARE = 0.3  # the same, for a URL that is not named like a page
_TINY_BYTES = 256  # no page fits in fewer, on a site whose pages are ten times that
_SOON = 20  # seconds within which a timer or a scroll makes a late call
_STAYING_SHARE = 0.3  # of late calls, after which the visitor goes on from the page that made them
_ALWAYS = 0.95  # as a share
_NEVER_PAGES = ["probe", "site file"]


def was_opened() -> pl.Expr:
    """Whether a request shows by itself that a person looked at what it fetched."""
    led_late = pl.col("led_at") - pl.col("time") > PROMPT
    led = pl.col("led_at").is_not_null() & (~pl.col("prompt") | led_late)
    arrived = (pl.col("referrer_kind") == "search") & pl.col("kind").is_null()
    is_navigation = (pl.col("fetch") == "navigation") & ~pl.col("prefetch")
    return (led | pl.col("clicked_from") | arrived | is_navigation).fill_null(False)


def loading_share(requests: pl.DataFrame) -> float:
    """The share of clicks after which an asset is fetched, or 0 if there are too few to tell."""
    clicks = pl.col("came_from").is_not_null() & ~pl.col("prompt") & ~pl.col("prefetch")
    loaded = requests.select(pl.col("loaded").filter(clicks & pl.col("visitor_loads"))).to_series()
    return float(loaded.sum()) / len(loaded) if len(loaded) >= _ENOUGH_CLICKS else 0


def judge_targets(served: pl.DataFrame, posts: pl.DataFrame, urls: pl.DataFrame) -> pl.DataFrame:
    """The evidence on each `target` of some successful GETs, and what follows from it.

    `posts` are the requests that sent forms. The verdicts are `is_page`, and `automatic` for one
    that is mostly fetched unchosen. A page may be both, since it may be prefetched.
    """
    described = urls.unique("target").select("target", "kind", "is_file", "as_page", *TEMPLATES)
    targets = _evidence(served).join(described, "target")
    is_late_call = pl.any_horizontal(map(_is_late_call, ("target", "shape", "leaf")))
    targets = targets.with_columns(
        unchosen=pl.when(is_late_call).then("linked").otherwise("unchosen")
    )
    for template in TEMPLATES:
        targets = targets.with_columns(_template_verdict(template).alias(f"by_{template}"))
    opened, linked, unchosen = pl.col("opened"), pl.col("linked"), pl.col("unchosen")
    looks_unchosen = (unchosen > 0) & (2 * unchosen >= linked)
    by_template = pl.coalesce(
        "by_shape",
        pl.when(looks_unchosen == (pl.col("by_leaf") == "automatic")).then("by_leaf"),
        pl.when(looks_unchosen == (pl.col("by_folder") == "automatic")).then("by_folder"),
    )
    own = _verdict(linked, unchosen / linked, opened / pl.col("requests"))
    automatic = (pl.coalesce(own, by_template) == "automatic").fill_null(False)
    targets = targets.with_columns(automatic=automatic & ~pl.col("as_page"))

    kind, forms = pl.col("kind"), pl.concat([posts["target"], posts["came_from"]])
    is_article = (pl.col("searched") > 0) & ~pl.col("target").is_in(forms.implode())
    rescued = (opened >= _RESCUING_SHARE * pl.col("requests")) | (
        (pl.col("by_folder") == "page") & (linked > 0) & ~looks_unchosen
    )
    by_evidence = (
        pl.when(kind.is_null())
        .then(~pl.col("automatic") | (opened > 0) | (pl.col("announced") > 0))
        .when(kind == "login or admin")
        .then(rescued & is_article)
        .otherwise(rescued & ~kind.is_in(_NEVER_PAGES))
    )
    targets = targets.with_columns(is_page=by_evidence.fill_null(False))
    is_frame = _is_frame(served, targets.filter("is_page")["target"])
    return targets.with_columns(is_page=pl.col("as_page") | (pl.col("is_page") & ~is_frame))


def _is_late_call(group: str) -> pl.Expr:
    """Whether a group's URLs are never opened, and are fetched soon while visitors stay."""
    linked = pl.sum("linked")
    holds = pl.all_horizontal(
        linked >= _ENOUGH_CLICKS,
        pl.sum("soon") >= _AUTOMATIC_SHARE * linked,
        pl.sum("stayed") >= _STAYING_SHARE * linked,
        pl.sum("opened") == 0,
    )
    return holds.over(group, "kind") & ~pl.col("is_file")


def _is_frame(served: pl.DataFrame, pages: pl.Series) -> pl.Expr:
    """Whether a target always comes with a page and leads to none, whatever else it fetches."""
    is_link = pl.col("target").is_in(pages.implode()) & (pl.col("came_from") != pl.col("target"))
    leading = served.select("target", "came_from").filter(is_link)["came_from"].unique()
    requests = pl.col("requests")
    is_attached = (requests >= _ENOUGH_CLICKS) & (pl.col("attached") >= _ALWAYS * requests)
    return is_attached & ~pl.col("target").is_in(leading.implode())


def _follows_at_once() -> pl.Expr:
    """Whether a request that names no earlier one comes within a second of another.

    That tells nothing in a log where nobody pauses.
    """
    pause = pl.when(pl.col("visitor") == pl.col("visitor").shift()).then(pl.col("time").diff())
    has_pauses = (pause > PROMPT).mean() >= 1 - _AUTOMATIC_SHARE
    is_other = pl.col("target") != pl.col("target").shift()
    return (pause <= 1) & pl.col("parent").is_null() & is_other & has_pauses


def _evidence(served: pl.DataFrame) -> pl.DataFrame:
    """For each target, how many of its `requests` were `linked` from this site, and so on."""
    is_linked, size = pl.col("came_from").is_not_null(), pl.col("bytes")
    typical = served["bytes"].filter(served["loaded"]).median() or 0
    is_tiny = (size < _TINY_BYTES) & (typical > 10 * _TINY_BYTES)  # type: ignore[operator]
    # People also return from a page to the one that linked it. So staying tells only of what is
    # fetched over and over, or where a page that is opened would have loaded something.
    is_repeat = (pl.col("target") == pl.col("target").shift()) & (
        pl.col("parent") == pl.col("parent").shift()
    )
    would_load = ~pl.col("is_file") & (loading_share(served) >= 0.5)
    stayed = (pl.col("stayed") & would_load) | (is_repeat | is_repeat.shift(-1)).fill_null(False)
    is_announced = pl.col("prefetch") | (pl.col("fetch") == "data")
    signs = served.select(
        "target",
        opened=was_opened(),
        linked=is_linked & ~is_announced.fill_null(False),
        unchosen=is_linked & (pl.col("prompt") | stayed | is_tiny) & ~was_opened(),
        searched=pl.col("referrer_kind") == "search",
        soon=is_linked & (pl.col("delay") <= _SOON),
        stayed="stayed",
        attached=(pl.col("prompt") | _follows_at_once()) & ~is_announced.fill_null(False),
        announced=is_announced,  # as a page, by a header or a framework
    )
    signs = signs.with_columns(pl.col("unchosen") & pl.col("linked"))
    return signs.group_by("target").agg(pl.all().sum(), requests=pl.len())


def _template_verdict(template: str) -> pl.Expr:
    """Each URL of a template counts once, so that one busy tracker does not condemn its folder."""
    linked, group = pl.col("linked"), (template, "kind")
    cases = linked if template == "shape" else linked > 0  # one shape is surely one kind of URL
    return _verdict(
        cases.sum().over(group),
        (pl.col("unchosen") / linked).fill_nan(None).mean().over(group),
        (pl.col("opened") / pl.col("requests")).mean().over(group),
    )


def _verdict(cases: pl.Expr, unchosen_share: pl.Expr, opened_share: pl.Expr) -> pl.Expr:
    """A VERDICT, or null where the evidence is thin or mixed."""
    verdicts = {
        "page": opened_share > _OPENED_SHARE,
        "automatic": (cases >= _ENOUGH) & (unchosen_share >= _AUTOMATIC_SHARE),
    }
    return first_of(verdicts, VERDICT)
