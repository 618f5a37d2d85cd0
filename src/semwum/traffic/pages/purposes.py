"""What the words of a URL suggest that its page is for. The log's evidence may overrule this."""

import polars as pl

# Each pattern matches a whole segment, a file's stem, or a parameter's value, in any letter case.
_START, _END = r"(?:^|[/=])", r"(?:\.(?:php|aspx?|jsp|do|html?|cgi))?(?:[/?&;]|$)"
_PERSONAL = r"""
    (?:my[_-]?)?(?:accounts?|orders?|invoices?|bookings?|reservations?|receipts?|payslips?)
  | my | me | my[_-](?:profile|page|data|courses) | mein[_-]?konto | konto | mon[_-]?compte
  | mi[_-]?cuenta | inbox | dashboard | billing | private | settings | preferences
  | admin(?:istrator|istration)? | admin[_-]?(?:panel|area) | wp-admin | backend | backoffice
  | intranet | manage/(?:users|orders|customers) | (?:password[_-]?)?reset
  | reset[_-]?password | verify | activate | invite | magic[_-]?link
  | order[_-](?:received|status|details?|confirmation) | view[_-]?order | unsubscribe
  | (?:patients?|customers?|clients?|employees?|applicants?|tickets?|messages?)/\d+
  | \d+/(?:edit|delete|revisions)
"""
_VERBS = """
    add delete remove clear empty edit update save submit send cancel confirm destroy reorder
    subscribe unsubscribe follow unfollow vote upvote like unlike toggle register signup checkout
"""
_OBJECTS = "account|cart|basket|item|order|comment|post|user|all"
_ACTION = rf"""
    {"|".join(_VERBS.split())} | (?:log|sign)[_-]?(?:in|out|on|off|up)(?:[_-]?(?:success|page))?
  | logged[_-]?out | (?:add|remove)[_-]?(?:to|from)[_-]?(?:cart|basket|bag|wishlist|compare)
  | (?:delete|remove|clear|empty|cancel|close|edit|update)[_-]?(?:{_OBJECTS})
  | (?:cart|basket|wishlist|checkout|warenkorb|panier|carrito|carrello|winkelwagen)/[^/?]+
  | (?:o?auth|session)/[^/?]+ | (?:set|switch|change)[_/-]?(?:currency|lang|language|locale|theme)
  | (?:currency|lang|language|locale|theme)/(?:set|switch|change) | del | sent | confirmed
  | (?:forgot|lost|change|reset)[_-]?password | thank[_-]?you | thanks | danke | success
  | (?:order[_-])?confirmation | order[_-](?:received|complete) | abmelden | anmelden
  | d(?:e|é|%C3%A9)connexion | cerrar[_-]?sesion
"""
_SEARCH_RESULTS = r"[?&](?:s|query|search\w*|keywords?)=|/search\b.*\?|^/[^?]*[^?/]/?\?(?:.*&)?q="
# Under these, such words are the subject: `/docs/admin/`, `/reference/delete`.
_SUBJECT = r"^[^?]*/(?:docs?|documentation|manual|reference|guides?|tutorials?|help|kb|tags?|wiki)/"
# With no id after them, these name the form with which anybody books or orders.
_ORDER_FORM = r"(?i)/(?:booking|reservations?|order)/?$"
_RECORD = r"/\d+(?:[/?]|$)|\?"
_LONG_NUMBER = r"[/=](?:%2B)?\d{5,}(?:[/?&.]|$)"
_SHORT_TOKEN = r"[/=][A-Za-z]*(?:\d+[A-Za-z]+){2,}\d*(?:[/?&]|$)"


def looks_personal(path: pl.Expr) -> pl.Expr:
    """Whether a path and query are named like one person's page, or one for the site's staff."""
    return _has_word(path.str.replace(_ORDER_FORM, ""), _PERSONAL)


def looks_like_action(path: pl.Expr) -> pl.Expr:
    """Whether they are named like something that is done, or like a form's result."""
    return _has_word(path, _ACTION) | path.str.contains(_SEARCH_RESULTS)


def looks_like_record(path: pl.Expr) -> pl.Expr:
    """Whether they name one record among many: by a query, a long number or a short token."""
    return path.str.contains(rf"\?|{_LONG_NUMBER}|{_SHORT_TOKEN}")


def _has_word(path: pl.Expr, words: str) -> pl.Expr:
    is_subject = path.str.contains(_SUBJECT) & ~path.str.contains(_RECORD)
    has_word = path.str.contains(rf"(?ix){_START}(?:{words}){_END}")
    return has_word & path.str.starts_with("/") & ~is_subject
