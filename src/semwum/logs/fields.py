"""The fields of a request, and what servers call them."""

import re
from collections.abc import Collection, Sequence

import polars as pl

from semwum.logs.hosts import IP
from semwum.tables import normalised_name

# Best name first. `request` is a whole request line; `target` is a path, perhaps with its query.
_NAMES = {
    "client": """clientip cip remoteaddr remoteip clienthost clientaddr remoteaddress clientaddress
        downstreamremoteaddress ip ipaddress ipaddr remotehost client remote sourceip srcip""",
    "forwarded": """cfconnectingip trueclientip fastlyclientip flyclientip xforwardedfor
        forwardedfor xff fwd xrealip realip proxyaddxforwardedfor proxyprotocoladdr""",
    "time": """timelocal timeiso8601 timestamp ts datetime time edgestarttimestamp startlocal
        startutc msec starttime requesttimestamp timestampms timegenerated""",
    "date": "date datelocal",
    "method": "method verb",
    "target": """originalrequesturiwithargs requesturi requesturl originalurl urloriginal urlfull
        xenvoyoriginpath xenvoyoriginalpath uri uristem url path urlpath documenturi""",
    "request": "request requestline firstline req",
    "query": "uriquery querystring args query urlquery",
    "status": """scstatus status downstreamstatus edgeresponsestatus elbstatuscode statuscode
        responsestatus responsecode responsestatuscode resstatuscode code""",
    "bytes": """bodybytessent scbytes downstreamcontentsize edgeresponsebodybytes edgeresponsebytes
        bytessent sentbytes size bytes responsesize bodybytes httprequestresponsesize
        httpresponsebodybytes""",
    "agent": "useragent useragentoriginal agent ua",
    "referrer": "referer referrer",
    "user": "remoteuser authuser username clientusername user userid",
    "host": "xhostheader host authority servername vhost urldomain hostname",
    "type": "senthttpcontenttype sccontenttype respheaderscontenttype edgeresponsecontenttype",
    "purpose": "secpurpose purpose xmoz xpurpose nextrouterprefetch xmiddlewareprefetch",
    "destination": "secfetchdest",
    "scheme": "xforwardedproto scheme csprotocol",
    "edge": "xedgelocation",  # marks CloudFront's logs
}
# Several headers may hold each of these. The later ones become `purpose_1`, `purpose_2` and so on.
REPEATED = ("forwarded", "purpose", "scheme")
ESCAPES = {"\\\\": "%5C", "\\x": "%"}  # a server's escapes as a URL's
BROWSER = "Mozilla/[0-9]"

_CONTAINER = re.compile(r"^(?:(?:properties|proxy|jsonPayload|fields|attributes|_source)\.)+")
_PREFIX = re.compile(r"^(?:cs|(?:client|http)?request|http|req(?!uest)|headers)")


def find_fields(names: Sequence[str]) -> dict[int, str]:
    """By position, the field that each useful nginx variable, W3C field or JSON key holds."""
    spellings = [_spellings(name) for name in names]
    # Vercel has the visitor's request under `proxy`, beside the same keys for the function's route.
    ranked = sorted(range(len(names)), key=lambda at: not names[at].startswith("proxy."))
    found: dict[int, str] = {}
    for field, known in _NAMES.items():
        # `request_time` and `cs-bytes` measure the request; they are not what their stems say.
        depth = 1 if field in ("time", "bytes") else None
        places = (
            at for wanted in known.split() for at in ranked if wanted in spellings[at][:depth]
        )
        free = [at for at in dict.fromkeys(places) if at not in found]
        for rank, at in enumerate(free if field in REPEATED else free[:1]):
            found[at] = f"{field}_{rank}" if rank else field
    return found


def find_fields_by_example(names: Sequence[str], values: Sequence[list[str]]) -> dict[int, str]:
    """As `find_fields`, with some values of each name to settle what the names leave open."""

    def matching(pattern: str, at: int) -> set[str]:
        return {value for value in values[at] if re.match(pattern, value)}

    found = find_fields(names)
    checks = {"status": r"-?\d+(?:\.0)?$", "request": r"(?:\S+ )?(?:/|http)"}
    found = {at: one for at, one in found.items() if one not in checks or matching(checks[one], at)}
    for field, pattern in (("agent", BROWSER), ("client", IP + r"(?::\d+)?$")):
        if field not in found.values():
            free = [at for at in range(len(names)) if found.get(at, "host") == "host"]
            best = max(free, key=lambda at: len(matching(pattern, at)), default=None)
            if best is not None and matching(pattern, best):
                found[best] = field
    return found


def has_required_fields(fields: Collection[str]) -> bool:
    """Whether these fields tell who asked for what, and when."""
    needs = [{"client", "forwarded"}, {"time"}, {"request", "target"}]
    return all(need.intersection(fields) for need in needs)


def unescaped(lines: pl.Series) -> pl.Series:
    """Lines in which what a server escaped, such as a quote, is spelled as a URL spells it."""
    return lines.str.replace_many(ESCAPES | {'\\"': "%22"})


def _spellings(name: str) -> list[str]:
    """A name in full, then without each of its prefixes in turn: `httprequestmethod`, `method`."""
    spellings = [normalised_name(_CONTAINER.sub("", name))]
    while (stem := _PREFIX.sub("", spellings[-1])) != spellings[-1]:
        spellings.append(stem)
    return spellings
