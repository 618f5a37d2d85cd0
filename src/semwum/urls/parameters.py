"""Which query parameters name a page. All do, but for the kinds listed here."""

import re

_TRACKING = r"""
    (?:utm|mtm|pk|piwik|matomo|mc|hsa|ga|gad|fb|wt|at|ns|oly|vero|trk|sc|itm|ss|elq)[_.].* | _.*
  | .*clid | .*click_?id | [gw]braid | gclsrc | srsltid | igshi?d? | mkt_tok | epik | s_k?w?cid
  | ref | ref_.* | referr?er | referral | source | src | campaign | cmpid | ncid | icid | si | spm
  | aff | aff_?id | affiliate.* | trk | tracking.* | hsctatracking | mibextid | ved | usg | cmp
"""
_SESSION = r"""
    sid | .*sess | .*sess(?:ion)?[_-]?(?:id|key|token).* | session | cfid | oscsid | zenid
"""
_SECRET = r"""
    .*token.* | .*secret.* | .*passw(?:or)?d.* | pass | pwd? | .*nonce | .*csrf.* | .*xsrf.*
  | key | (?:api|access|auth|app|private|reset|activation|licen[sc]e|user|order)[_-]?key(?:id)?
  | auth | authori[sz]ation | auth[_-].* | oauth.* | jwt | otp | ticket | saml.* | relaystate
  | sig | .*signature | hmac | .*hash | x-amz-.* | x-goog-.* | awsaccesskeyid | key-pair-id
  | expires | credentials? | (?:access|reset|invite|verif\w*|activation|confirm\w*)[_-]?code
  | .*e-?mail.* | login | user_?login | phone | reset | invite | invitation | unsubscribe
"""
_PRESENTATION = r"""
    ver | cb | cache_?bust\w* | no_?cache | rand | random | rnd | timestamp | ts | amp | noamp
  | replytocom | share | shared | like_comment | nb | msg | print | redirect_to | redirect_ur[il]
  | return_?(?:to|url) | sort | sort_?(?:by|order) | order_?by | doing_wp_cron | relatedposts_.*
  | add[_-]to[_-](?:cart|wishlist) | remove_item
"""
_NOISE = re.compile("|".join([_TRACKING, _SESSION, _SECRET, _PRESENTATION]), re.I | re.VERBOSE)
_NAMING = re.compile(r"p|v|page|title|slug|name|sku|doc|article|product|item|.*id", re.I)
_TOKEN = re.compile(r"[0-9a-f-]{32}|eyJ[\w-]{8}|(?=[^\W_]{,19}\d)(?=[^\W_]{,19}[a-z])[^\W_]{20}")
_ADDRESS = re.compile(r"\w@[\w-]+\.\w")
_LONGEST_NAME = 200


def names_page(name: str, value: str | None) -> bool:
    """Whether a parameter tells one page from another. `value` is None for a bare `?Topic`."""
    if len(name) > _LONGEST_NAME or value == "" or _ADDRESS.search(value or name):
        return False
    if value is None:
        is_clock = name.isdigit() and len(name) >= 10
        return not (is_clock or name in ("amp", "noamp", "print") or _TOKEN.search(name))
    if name in ("C", "O") and len(value) == 1:  # the order of Apache's directory listings
        return False
    if _NOISE.fullmatch(name):
        return False
    return bool(_NAMING.fullmatch(name)) or not _TOKEN.search(value)
