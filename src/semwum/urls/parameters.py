"""What a query parameter's name and value suggest about whether it names a page."""

import re
from enum import IntEnum

from semwum.urls.secrets import holds_email_address, holds_token


class ParameterPrior(IntEnum):
    """The belief that a parameter names a page, before the log's evidence. Models store it."""

    NEVER = 0  # tracking, sessions, secrets and presentation
    UNLIKELY = 1  # usually one of those, but some sites name pages with it
    NEUTRAL = 2
    LIKELY = 3


_TRACKING = r"""
    (?:utm|mtm|pk|piwik|matomo|mc|hsa|ga|gad|fb|wt|at|ns|oly|vero|trk|sc|itm|ss|elq)[_.].* | _.*
  | .*clid | .*click_?id | [gw]braid | gclsrc | srsltid | igshi?d? | mkt_tok | epik | s_k?w?cid
  | .*clk_?id | li_fat_id | rdt_cid | sccid
  | ref_.* | referr?er | referral | cmpid | ncid | icid | si | spm
  | aff | aff_?id | affiliate.* | trk | tracking.* | hsctatracking | mibextid | ved | usg | cmp
"""
_SESSION = r".*sess | .*sess(?:ion)?[_-]?(?:id|key|token).* | cfid | oscsid | zenid"
_SECRET = r"""
    .*token.* | .*secret.* | .*passw(?:or)?d.* | pass | pwd? | .*nonce | .*csrf.* | .*xsrf.*
  | (?:api|access|auth|app|private|reset|activation|licen[sc]e|user|order)[_-]?key(?:id)?
  | auth | authori[sz]ation | auth[_-].* | oauth.* | jwt | otp | saml.* | relaystate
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
UNLIKELY_NAMES = ("ref", "source", "src", "campaign", "sid", "session", "key", "ticket")
_NEVER = re.compile("|".join([_TRACKING, _SESSION, _SECRET, _PRESENTATION]), re.I | re.VERBOSE)
_IDENTIFIER = re.compile(r"p|v|page|title|slug|name|sku|doc|article|product|item|.*id", re.I)
_SELECTOR = re.compile(
    r"paged|pg|start|offset|q|s|query|search|keywords?|term|cat|category|tag|topic|route"
    r"|lang|language|locale|hl|view|action|do|task|cmd|op",
    re.I,
)
_LONGEST_NAME = 200


def parameter_prior(name: str, value: str | None) -> ParameterPrior:
    """The prior of one decoded parameter. `value` is None for a bare one, as in `?Topic`."""
    if len(name) > _LONGEST_NAME or value == "" or holds_email_address(value or name):
        return ParameterPrior.NEVER
    if value is None:
        is_clock = name.isdigit() and len(name) >= 10
        is_noise = is_clock or name in ("amp", "noamp", "print") or holds_token(name)
        return ParameterPrior.NEVER if is_noise else ParameterPrior.LIKELY
    is_listing_order = name in ("C", "O") and len(value) == 1  # of Apache's directory listings
    if is_listing_order or _NEVER.fullmatch(name):
        return ParameterPrior.NEVER
    if name.lower() in UNLIKELY_NAMES:
        return ParameterPrior.NEVER if holds_token(value) else ParameterPrior.UNLIKELY
    if _IDENTIFIER.fullmatch(name):
        return ParameterPrior.LIKELY
    if holds_token(value):
        return ParameterPrior.NEVER
    return ParameterPrior.LIKELY if _SELECTOR.fullmatch(name) else ParameterPrior.NEUTRAL
