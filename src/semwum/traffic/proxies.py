"""Noticing that proxies hide the visitors, who would otherwise be merged into false sessions."""

import polars as pl

from semwum.errors import SemwumError
from semwum.wording import counted

FEW = 16  # as many addresses as a load balancer may have
_ENOUGH_VIEWS = 30


def crowds(views: pl.DataFrame) -> pl.DataFrame:
    """The logs' busiest addresses one by one, and a sum of the others. Views come by visitor."""
    opens = pl.col("visitor").ne_missing(pl.col("visitor").shift())
    visitors = views.select("address", "private", "cdn", "from_table", "browser").with_row_index()
    visitors = visitors.filter(views.select(opens).to_series())
    counts = pl.col("index").shift(-1, fill_value=len(views)) - pl.col("index")
    each = (
        visitors.with_columns(views=counts)
        .filter(~pl.col("from_table"))
        .group_by("address")
        .agg(
            pl.first("private", "cdn"),
            pl.sum("views"),
            visitors=pl.len(),
            agents=pl.count("browser"),
        )
        .sort("views", descending=True)
        .with_row_index("rank")
    )
    return each.group_by(pl.col("rank").clip(0, FEW), "cdn").agg(
        pl.sum("views", "visitors", "agents"), pl.all("private"), addresses=pl.len()
    )


def refuse_proxies(crowds: pl.DataFrame) -> None:
    """Stop if nearly everyone comes through a CDN, or from a few addresses that many share."""
    private, visitors = pl.col("private"), pl.col("visitors")
    shared = visitors >= pl.when(private).then(4).otherwise(10)
    if crowds["addresses"].sum() <= 4:  # then it takes less to tell, and agents may be missing
        shared |= (pl.col("views") >= 200) & (private | (visitors >= 3) | (pl.col("agents") == 0))
    busiest = crowds.filter(addresses=1, cdn=False).top_k(FEW, by="views")
    proxies = pl.concat([busiest.filter(shared), crowds.filter("cdn")])
    hidden, total = (part.sum().row(0, named=True) for part in (proxies, crowds))
    if (
        hidden["views"] >= max(_ENOUGH_VIEWS, 0.9 * total["views"])
        and hidden["visitors"] >= 0.8 * total["visitors"]
    ):
        raise SemwumError(
            f"{hidden['views'] / total['views']:.0%} of the page views come from "
            f"{counted(hidden['addresses'], 'proxy or CDN address')}, and "
            "the log has no forwarded-for field, so visitors cannot be told apart. Log the "
            'X-Forwarded-For header: add "$http_x_forwarded_for" to nginx\'s log_format, '
            '"%{X-Forwarded-For}i" to Apache\'s LogFormat, or a custom field in IIS. '
            "If these are the visitors' own addresses, give --allow-proxy."
        )
