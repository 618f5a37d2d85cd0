"""The columns of a request history. Model files store them under these names.

A *visitor* is one address with one agent. An *address* is what the history keeps of one. A *person*
is an address, or several that are surely one party's; see `people`.
"""

import polars as pl

from semwum.logs import FACET
from semwum.traffic.requests.crawlers import CRAWLER

ROLE = pl.Enum(
    [
        "request",  # a line that may be a page view, or that tells about its visitor
        "load",  # a second in which a visitor fetched assets for one referrer, or missed one
        "crawl",  # a known crawler's like requests in one second, or other robots' in one day
        "event",  # a row of an event table
        "record",  # what the widget reported: a view, a link that it showed, or a click
    ]
)
IS_LINE = ~pl.col("role").is_in(["load", "record"])  # the others were counted as they were read
CRAWLERS = ["search crawler", "other crawler"]  # which find pages by public links alone
ROBOTS = [*CRAWLERS, "robot"]
BROWSERS = ["Chrome", "Firefox", "Safari", "other browser"]
CLIENT = pl.Enum([*ROBOTS, "not a browser", *BROWSERS])
NETWORK = pl.Enum(["public", "private", "CDN"])
REFERRER_KIND = pl.Enum(["none", "search", "social", "assistant", "link"])
DEVICE = pl.Enum(["desktop", "mobile", "tablet"])
METHOD = pl.Enum(["GET", "HEAD", "other"])
FETCH = pl.Enum(["navigation", "frame", "data"])
RECORD = pl.Enum(["view", "shown", "click"])

REQUESTS = pl.Schema(
    {
        "visitor": pl.UInt64(),  # a digest of address and agent; in a model, a serial number
        "address": pl.UInt32(),  # 22 bits of a hash; see `addresses`
        "agent": pl.UInt16(),  # 12 bits of a hash
        "client": CLIENT,  # null where agents are not logged
        "device": DEVICE,
        "released": pl.Float32(),  # the year of its browser's version, to a quarter
        "network": NETWORK,
        "has_user": pl.Boolean(),  # the line has a user name
        "session": pl.UInt64(),  # a digest of the name that a table gives it
        "time": pl.Float64(),
        "offset": pl.Float32(),  # of the log's time zone
        "order": pl.Int64(),  # its block's or table's number times BLOCK_STRIDE, plus its row
        "role": ROLE,
        "host": pl.UInt32(),  # a digest
        "url": pl.UInt32(),  # a row of the URL table
        "method": METHOD,
        "status": pl.Int16(),
        "bytes": pl.Float32(),
        "file_bytes": pl.Float32(),  # of a load's first asset, if a person might open that
        "fetch": FETCH,  # what a header or a framework's URL says was fetched
        "prefetch": pl.Boolean(),  # marked as one by a header
        "referrer_kind": REFERRER_KIND,  # the kind of referrer; null where referrers are not logged
        "referrer_host": pl.UInt32(),
        "bare_referrer": pl.Boolean(),  # it lacks even the `/` that browsers put after a host
        "referrer": pl.UInt32(),  # its path, as a row of the URL table
        "utm_source": pl.UInt32(),  # digests of the URL's campaign tags
        "utm_campaign": pl.UInt32(),
        # Of a crawl. An asset has no `url`.
        "crawler": CRAWLER,
        "lines": pl.UInt32(),  # that a known crawler's row stands for
        # Of a table's row that is no page view. A view with no id is an UNNAMED event.
        "event": pl.UInt32(),  # a digest of its name
        "value": pl.Float64(),
        # Of a record. Its `url` is the page viewed or clicked, and `referrer_host` its own site.
        "record": RECORD,
        "view_id": pl.UInt32(),  # drawn by the widget for each page view
        "holdout": pl.Float32(),  # the share of visits that are shown no links, if there is one
        "held_out": pl.Boolean(),
        "position": pl.UInt8(),  # of a link, from 1
        "evidence": pl.UInt32(),  # a digest of the link's kind of reason
    }
)
VISITOR_COLUMNS = [  # who made a request and when, which a view that left no line has too
    *("visitor", "address", "agent", "client", "network", "device", "time", "offset", "order")
]
FACET_COLUMNS = f"^{FACET}.*$"  # a table's rows may also have a digest of each facet's value
BLOCK_STRIDE = 2**32  # between the `order` of one block or table and that of the next
UNNAMED = 0  # in place of the digest of a host or a tag that must never be shown
NO_ID = 2**32 - 1  # the visitor and the address of a table's row that names nobody
SERVED = [200, 203, 304]
REDIRECTED = [301, 302, 303, 307, 308]
MOVED = [301, 308]  # for good
MISSING = [404, 410]
DENIED = [302, 303, 307, 401, 403, 451]
# The last bits of a session's visitor are those of its address, so that people can be counted.
ADDRESS_BITS_OF_VISITOR = 16
