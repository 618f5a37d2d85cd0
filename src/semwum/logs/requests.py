"""From lines in any format to requests with the same columns."""

import polars as pl

from semwum.core.columns import for_chosen
from semwum.logs.fields import BROWSER, REPEATED
from semwum.logs.formats import LogFormat
from semwum.logs.hosts import DOMAIN, IP
from semwum.logs.times import parse_times

_TEXTS = ["who", "client", "forwarded", "agent", "referrer", "host", "type", "operation"]
_TEXTS += ["purpose", "destination", "scheme", "user"]
_UNQUOTED_AGENT = r'(?:^| )(?:HTTP/\S+ )?([A-Za-z][\w.-]*/[0-9][^"]*?)(?: [0-9.-]+)*$'
_PURPOSE = "(?:prefetch|prerender|preview)"
_DESTINATION = (  # the values of Sec-Fetch-Dest in the Fetch standard
    "(?:document|empty|i?frame|fencedframe|image|script|style|font|audio|video|track|embed|object"
    "|manifest|json|report|xslt|webidentity|speculationrules|(?:service|shared)?worker|[a-z]+worklet)"
)


def split_lines(data: bytes) -> pl.Series:
    """The lines of a block. A byte that is not UTF-8 is escaped as servers do it: `\\xe9`."""
    if not data.isascii():
        data = data.decode(errors="backslashreplace").replace("\ufeff", "").encode()
    return pl.read_lines(data).to_series().rechunk()


def parse_requests(lines: pl.Series, format: LogFormat, date_order: str | None) -> pl.DataFrame:
    """The requests that can be read, each with its `row`. What is not logged is null.

    `purpose` has a value only where a header marks the request as a prefetch or a prerender.
    `destination` is Sec-Fetch-Dest, and `scheme` is `http` or `https`.
    """
    fields = _with_headers(format.fields(lines))
    if "time" not in fields:  # a date will do if it has a clock, or is a Unix time
        timed = pl.col("date").str.contains(":|[0-9]{10}")
        fields = fields.with_columns(time=pl.when(timed).then("date"))
    elif "date" in fields:
        dated = pl.col("time").str.contains(r"^[0-9]{1,2}:")
        fields = fields.with_columns(
            time=pl.when(dated).then(pl.col("date") + " " + pl.col("time")).otherwise("time")
        )
    fields = fields.with_columns(parse_times(fields["time"], date_order))
    fields = _with_unlabelled(_with_target(fields.drop_nulls("time")), format)
    if "edge" in fields:  # CloudFront escapes twice
        twice = pl.col("^(target|referrer)$")
        fields = fields.with_columns(twice.str.replace_all("%25", "%", literal=True))
    if format.dash_for_no_query:
        fields = fields.with_columns(pl.col("target").str.replace(r"^([^?]*)\??-$", "$1"))
    status = pl.col("status").cast(pl.Int16, strict=False) if "status" in fields else pl.lit(200)
    size = pl.col("bytes") if "bytes" in fields else pl.lit(None)
    return fields.select(
        *(
            "row",
            "time",
            pl.col("offset").cast(pl.Float32),
            "method",
            pl.col("target").alias("url"),
        ),
        *(name if name in fields else pl.lit(None, pl.String).alias(name) for name in _TEXTS),
        status=status.fill_null(0).cast(pl.Int16),
        bytes=size.cast(pl.Float32, strict=False),
    )


def unread(lines: pl.Series, requests: pl.DataFrame) -> pl.Series:
    """The lines that `parse_requests` gave no row for."""
    return lines.filter(
        ~pl.int_range(len(lines), dtype=pl.UInt32, eager=True).is_in(requests["row"].implode())
    )


def _with_headers(fields: pl.DataFrame) -> pl.DataFrame:
    """Null for a header that was not sent, and one column for a field that several may hold."""
    for name in (*REPEATED, "destination"):
        if name in fields:
            value = pl.col(f"^{name}(_[0-9]+)?$").str.to_lowercase()
            if name == "purpose":  # the headers of Next.js hold a number
                value = value.str.replace("^[1-9]$", "prefetch")
            valid = {"purpose": _PURPOSE, "scheme": "^https?$"}.get(name, "[0-9a-z]")
            values = fields.select(pl.when(value.str.contains(valid)).then(value))
            ranked = [values[column] for column in sorted(values.columns)]
            fields = fields.with_columns(pl.coalesce(ranked).alias(name))
    return fields


def _request_parts(requests: pl.Series) -> pl.DataFrame:
    """The `method` and `target` of each `GET target HTTP/x.y`. A target may hold spaces."""

    def before_protocol(odd: pl.Series) -> pl.Series:
        return odd.str.splitn(" HTTP/", 2).struct[0].str.strip_chars_end(" ")

    space = pl.lit(requests.str.find(" ", literal=True).cast(pl.Int64))
    rest = requests.str.slice(space + 1)
    is_odd = ~rest.str.tail(9).str.starts_with(" HTTP/")
    target = for_chosen(rest, is_odd, before_protocol, rest.str.head(-9))
    return pl.DataFrame({"method": requests.str.head(space), "target": target})


def _with_target(fields: pl.DataFrame) -> pl.DataFrame:
    """Add `method`, and a `target` that has its query and no origin."""
    if "request" in fields and fields["request"].head(100).str.starts_with("/").all():
        fields = fields.with_columns(target="request")  # JSON logs may call a bare path so
    elif "request" in fields:
        fields = fields.with_columns(_request_parts(fields["request"]))
    elif "url" in fields:
        fields = fields.with_columns(target="http://" + pl.col("url"))
    if "method" not in fields:
        fields = fields.with_columns(method=pl.lit("GET"))
    target = pl.col("target")
    if "query" in fields:
        query = pl.col("query").str.strip_prefix("?")
        missing = ~query.is_in(["", "-"]) & ~target.str.contains("?", literal=True)
        fields = fields.with_columns(
            pl.when(missing).then(target + "?" + query).otherwise(target).alias("target")
        )
    if "bucket" in fields:
        inside = target.str.strip_prefix("/" + pl.col("bucket") + "/").str.strip_prefix("/")
        fields = fields.with_columns(target="/" + inside, host="bucket")
    absolute = fields["target"].str.starts_with("http")
    if not absolute.any():
        return fields
    if "host" not in fields and 2 * absolute.sum() > len(fields):  # else they are stray proxy tests
        host = target.str.splitn("/", 4).struct[2]
        fields = fields.with_columns(host=pl.when(absolute).then(host))
    if "url" not in fields:
        scheme = pl.coalesce(pl.col("^scheme$"), target.str.extract("^(https?)://"))
        fields = fields.with_columns(scheme=scheme)
    return fields.with_columns(target.str.replace(r"^https?://[^/?]*/?", "/"))


def _with_unlabelled(fields: pl.DataFrame, format: LogFormat) -> pl.DataFrame:
    """Find agents, hosts, addresses and headers in `rest` and `captured` by their values."""
    if "peer" in fields:
        address = pl.col("peer").str.extract(r"([^ ]+):[0-9]+$")
        fields = fields.with_columns(client=address.fill_null(pl.col("peer")))
    if "captured" in fields:
        headers = pl.col("captured").str.splitn("}", 2).struct[0] + "}"
        agent = headers.str.extract(r"[{|]([A-Za-z][A-Za-z0-9 ._-]*/[0-9][^|}]*)")
        referrer = headers.str.extract(r"[{|](https?://[^/|}]+/[^|}]*)")
        fields = fields.with_columns(rest=headers, agent=agent, referrer=referrer)
    if "rest" not in fields or not fields["rest"].str.contains(r"[.:a-z]").any():
        return fields
    if "agent" not in fields and fields["rest"].str.contains(BROWSER).any():  # with no quotes
        agent = pl.col("rest").str.extract(_UNQUOTED_AGENT)
        fields = fields.with_columns(agent=agent)

    def extra(pattern: str) -> pl.Expr:
        return pl.col("rest").str.extract(pattern)

    words = {"purpose": _PURPOSE + "[a-z;-]*", "destination": _DESTINATION, "scheme": "https?"}
    for name, word in words.items():
        found = extra(rf'[ "{{|=]({word})(?:[ "|}}]|$)')
        fields = fields.with_columns(pl.coalesce(pl.col(f"^{name}$"), found).alias(name))
    host = extra(rf'(?:^|[ "{{|=])({DOMAIN})(?::[0-9]+)?(?:[ "|}}]|$)')
    fields = fields.with_columns(host=pl.coalesce(host, pl.col("^host$")))
    if format.trailing_addresses:
        addresses = rf"(?:unknown, ?)*{IP}(?:, ?(?:{IP}|unknown))*"
        chain = extra(rf'(?:^ |["{{|=])({addresses})(?:[ "|}}]|$)')
        fields = fields.with_columns(forwarded=pl.coalesce(pl.col("^forwarded$"), chain))
    return fields
