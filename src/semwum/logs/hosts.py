"""Host names and addresses as logs spell them."""

import polars as pl

DOMAIN = r"(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}"
_GROUP = "[0-9a-fA-F]{1,4}"
_GROUPS = f"(?:{_GROUP}(?::{_GROUP})*)?"
_IPV4 = r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}"
IP = f"(?:(?:::ffff:)?{_IPV4}|(?:{_GROUP}:){{7}}{_GROUP}|{_GROUPS}::{_GROUPS})"


def site_of(host: pl.Expr) -> pl.Expr:
    """A host without its case, port and `www.`."""
    site = host.str.to_lowercase().str.replace_all(r"^(?:https?://)?(?:www\.)?|\.?(?::\d+)?/?$", "")
    return pl.when(~site.is_in(["", "-"])).then(site).cast(pl.Categorical)
