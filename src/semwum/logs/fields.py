"""The fields of a request, and what servers call them."""

import re
from collections.abc import Sequence

from semwum.tables.header import plain

# Best name first. `request` is a whole request line; `target` is a path, perhaps with its query.
_NAMES = {
    "client": """clientip cip remoteaddr remoteip clienthost clientaddr remoteaddress clientaddress
        ip ipaddress remotehost client remote sourceip""",
    "forwarded": "cfconnectingip trueclientip xforwardedfor forwardedfor xff xrealip realip",
    "time": """timelocal timeiso8601 timestamp ts datetime time edgestarttimestamp startlocal
        startutc msec starttime requesttimestamp""",
    "date": "date datelocal",
    "method": "method verb",
    "target": "requesturi requesturl uri uristem url path urlpath documenturi",
    "request": "request requestline firstline",
    "query": "uriquery querystring args query",
    "status": """scstatus status downstreamstatus edgeresponsestatus statuscode responsestatus
        responsecode responsestatuscode""",
    "bytes": """bodybytessent scbytes downstreamcontentsize edgeresponsebodybytes edgeresponsebytes
        bytessent size bytes responsesize bodybytes""",
    "agent": "useragent agent ua",
    "referrer": "referer referrer",
    "host": "xhostheader host servername vhost hostname",
    "type": "senthttpcontenttype sccontenttype respheaderscontenttype edgeresponsecontenttype",
    "purpose": "secpurpose purpose xmoz xpurpose nextrouterprefetch xmiddlewareprefetch",
    "destination": "secfetchdest",
    "scheme": "xforwardedproto scheme",
}
# Several headers may hold each of these. The later ones become `purpose_1`, `purpose_2` and so on.
REPEATED = ("forwarded", "purpose", "scheme")
_PREFIX = re.compile(r"^(?:cs|(?:client|http)?request(?:headers)?|http|req|headers)")


def find_fields(names: Sequence[str]) -> dict[int, str]:
    """The field that each useful one of some nginx variables, W3C fields or JSON keys holds."""
    spellings = [(plain(name), _PREFIX.sub("", plain(name))) for name in names]
    found: dict[int, str] = {}
    for field, known in _NAMES.items():
        places = (
            at
            for wanted in known.split()
            for at, (whole, stem) in enumerate(spellings)
            # `request_time` and `cs-bytes` measure the request; they are not what their stems say.
            if wanted == whole or (wanted == stem and field not in ("time", "bytes"))
        )
        free = [at for at in dict.fromkeys(places) if at not in found]
        for rank, at in enumerate(free if field in REPEATED else free[:1]):
            found[at] = f"{field}_{rank}" if rank else field
    return found


def is_enough(fields: Sequence[str]) -> bool:
    """Whether these fields tell who asked for what, and when."""
    needs = [{"client", "forwarded"}, {"time"}, {"request", "target"}]
    return all(need.intersection(fields) for need in needs)
