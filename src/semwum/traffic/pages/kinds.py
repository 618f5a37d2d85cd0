"""What a URL's name suggests that it is, if not a page. This is the prior that evidence revises.

Each pattern is matched against a path and its query.
"""

from collections.abc import Iterable

import polars as pl

from semwum.core.columns import first_of, for_chosen

_ASSET_TYPES = """
    css less scss js mjs map wasm webmanifest htc axd xslt? dtd
    png jpe?g jpe gif svgz? ico bmp webp avif heic tiff? xbm xpm cur psd eps ai
    woff2? ttf otf eot swf flv class jar
    mp[34g] mpeg m4[avs] mov avi wmv webm mkv og[gav] wav au aiff? flac aac ra?m m3u8? ts vtt srt
    zip t?gz bz2 xz zst 7z rar tar exe msi dmg pkg deb rpm gem apk iso bin dll patch torrent
    log ini csv tsv sql bak
"""
_IN_ANY = r"(?:/[^?]*)?/"  # any folder
_END = r"/?(?:[?;\#]|$)"
_PARAMETER = r"/[^?]*\?(?:.*[&;])?"

_KINDS = {
    # Never a page, even on a server that answers every path with 200.
    "probe": r"""
        /(?:\.(?:env|git|svn|aws|ssh|ht|DS_Store)|wp-config\.|phpinfo\.php|etc/passwd)
      | /vendor/phpunit/
    """,
    "site file": rf"""
        /(?:robots|humans|ads|app-ads|security|llms)\.txt{_END} | /\.well-known/
      | /[^?]*sitemap[^/?]*\.(?:xml|txt|xsl)(?:\.gz)?{_END} | {_IN_ANY}manifest\.json{_END}
      | {_IN_ANY}(?:crossdomain|browserconfig|wlwmanifest|opensearch|osd)\.xml{_END}
    """,
    "asset": rf"""
        /[^?]*\.(?i-u:{"|".join(_ASSET_TYPES.split())})(?:[?;\#]|$)
      | {_IN_ANY}(?:wp-content/(?:plugins|themes|cache)|wp-includes|_next|_nuxt|_astro|cdn-cgi)/
      | /(?:static|assets|css|js|fonts?|img|icons?|avatars?|thumbs?|thumbnails?|bundles|images?)
        /[^?.]*[^/?.](?:\?|$)
      | {_IN_ANY}(?:load|css|style|js|timthumb|thumb|captcha|piwik|matomo)\.php{_END}
      | {_IN_ANY}(?:favicon|_image){_END}
      | /(?:css|js)/?\? | {_PARAMETER}(?:(?:custom-css|sccss|avatar)=|action=raw(?:&|$))
    """,
    "feed": rf"""
        {_IN_ANY}(?:feeds?|rss2?|atom|feed/(?:rss2?|atom|rdf)|(?:rss|feed)\.(?:php|aspx)){_END}
      | /feeds/ | /[^?]*\.(?:rss|atom|rdf|xml|ics){_END}
      | {_PARAMETER}(?:feed=|(?:flav|format|type|action|output)=(?:rss|atom|feed(?:&|$)))
    """,
    "API or cron": rf"""
        /(?:api|_api|ajax|rest|rpc|webhooks?|socket\.io|sockjs|signalr|actuator)(?:/[^?.]*)?{_END}
      | {_IN_ANY}(?:wp-json|api/v[0-9]+|wc-api)(?:/[^?.]*(?:\.[0-9][^?.]*)*)?{_END}
      | /[^?]*\.(?:json|asmx|ashx|svc){_END}
      | {_IN_ANY}(?:xmlrpc|(?:wp-)?cron|api|[a-z_-]*ajax[a-z_]*|wp-comments-post)\.php{_END}
      | {_IN_ANY}(?:trackback|oembed|healthz|health-?check|readyz|livez){_END}
      | /(?:graphql|ping|heartbeat|metrics|cron|server-status|nginx_status){_END}
      | {_PARAMETER}(?:rest_route|wc-ajax|ajax|relatedposts|wordfence_[a-z]+)=
    """,
    "login or admin": rf"""
        {_IN_ANY}(?:wp-admin|phpmyadmin|phpMyAdmin)(?:[/?]|$) | /administrator(?:[/?]|$)
      | {_IN_ANY}(?:wp-)?(?:log|sign)[_-]?(?:in|out|on|off)(?:\.(?:php|aspx|jsp))?{_END}
      | {_IN_ANY}wp-(?:signup|activate)\.php | {_PARAMETER}(?:preview|customize_changeset_uuid)=
      | {_PARAMETER}(?:action|do|mode|view)=log(?:in|out)(?:&|$) | /.*Special(?::|%3A)UserLog
    """,
    # A page that says that another is missing or failed, and is itself served with 200.
    "error": rf"""
        (?i:(?:/[a-z]{{2}}(?:-[a-z]{{2}})?|/pages)?(?:/(?:custom)?errors?(?:[_-]?pages?)?)?
        /(?:(?:error|page)?[_-]?404(?:[_-](?:error|page|not[_-]found))? | (?:403|410|50[03])\.html
          | (?:page|file)?[_-]?not[_-]?found | error(?:[_-]?page)?
        )(?:\.(?:s?html?|php|aspx?|jsp))?){_END}
    """,
}
# An article or a tag whose name only looks like a file's or a feed's.
_SUBJECT = r"""(?x)^(?:
    /wiki/[A-Z][^/?]*\.[a-z][a-z0-9]*
  | /(?:blog/|questions/)?(?:tags?|tagged|topics?)/(?:[^/?.]+\.js|rss|atom)/?
)$"""
# What scanners try, and the made-up names with which monitors test a site's 404 page.
_PROBE = r"""(?ix)
    /\.(?:env|git|svn|aws|ssh|ht|ds_store) | wp-(?:login|config|admin) | xmlrpc\.php | phpmyadmin
  | /etc/passwd | \.\./\.\./ | /vendor/phpunit | ^/administrator/
  | (?:shell|eval-stdin|phpinfo)\.php | \.(?:sql|bak|old)$ | union(?:%20|\+)+(?:all|select)
  | 4o4 | 404[_-]?(?:test|check) | (?:test|check)[_-]?404 | no[nt][_-]?exist[^/?]*[0-9]
"""
# Names of assets that may as well be of a library, a product or a section.
_AMBIGUOUS = r"^[^?]*(?:\.(?:js|ts|ai|au)|/[A-Za-z][A-Za-z_-]*)$"
_BUILT = r"""(?x)
    /(?:_[^/]*|wp-[^/]*|static|assets|js|scripts|dist|build|vendor|plugins|themes|media)/.*\.[jt]s$
  | [./-](?:min|bundle|sw|worker)\.js$ | [0-9a-f]{8}\.js$ | /(?:_[^/]*|cdn-cgi)/ | /favicon$
"""
_PAGE_TYPES = r"(?i)^(?:-?$|text/(?:html|plain)|application/(?:xhtml|pdf|msword|vnd\.))"
_DOCUMENT = r"(?i)^[^?]*\.(?:pdf|ps|txt|md|rtf|docx?|pptx?|xlsx?|od[tsp]|epub|conf)(?:\?|$)"
# A URL's stored id holds its kind's place here. A "recorded" URL is from the widget's records.
KIND = pl.Enum(
    ["probe", "site file", "asset", "feed", "API or cron", "login or admin", "recorded", "error"]
)


def classify(urls: pl.Series) -> pl.Series:
    """The kind that each URL's name suggests, or null for a page."""

    def kinds(others: pl.Series) -> pl.Series:
        cases = {kind: others.str.contains(_either([one])) for kind, one in _KINDS.items()}
        is_subject = others.str.contains(_SUBJECT)
        return pl.select(kind=pl.when(~is_subject).then(first_of(cases, KIND))).to_series()

    return for_chosen(urls, urls.str.contains(_either(_KINDS.values())), kinds)


def is_asset(urls: pl.Series) -> pl.Series:
    """Whether `classify` calls each URL an asset. This is quicker."""
    earlier = _either([_KINDS["probe"], _KINDS["site file"], _SUBJECT])
    is_named = urls.str.contains(_either([_KINDS["asset"]]))
    return for_chosen(urls, is_named, lambda named: ~named.str.contains(earlier)).fill_null(False)


def may_be_page(urls: pl.Series) -> pl.Series:
    """Whether a URL that is named like an asset may yet be a page, as `/packages/chart.js` may."""
    return urls.str.contains(_AMBIGUOUS) & ~urls.str.contains(_BUILT)


def is_document(url: pl.Expr) -> pl.Expr:
    """Whether a URL is a page that loads nothing and links nowhere, as a PDF or text file is."""
    return url.str.contains(_DOCUMENT)


def is_error_page(url: pl.Expr) -> pl.Expr:
    """Whether a URL is named like the page that a site shows in place of a missing one."""
    return url.str.contains(_either([_KINDS["error"]]))


def is_probe(url: pl.Expr) -> pl.Expr:
    """Whether a URL is one that scanners try in search of weak spots."""
    return url.str.contains(_PROBE)


def is_other_content() -> pl.Expr:
    """Whether the response's `type`, where it is logged, is not a page's."""
    return ~pl.col("type").str.contains(_PAGE_TYPES)


def _either(patterns: Iterable[str]) -> str:
    return f"(?x)^(?:{'|'.join(patterns)})"
