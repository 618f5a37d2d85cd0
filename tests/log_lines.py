"""Writing small access logs, and looking at the sessions that they give."""

from datetime import UTC, datetime

NOON = datetime(2024, 3, 14, 12, tzinfo=UTC).timestamp()
FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:123.0) Gecko/20100101 Firefox/123.0"


def clock(seconds, pattern="%d/%b/%Y:%H:%M:%S +0000"):
    return datetime.fromtimestamp(NOON + seconds, UTC).strftime(pattern)


def line(url, at=0, who="198.51.100.1", *, status=200, size=1000, agent=FIREFOX, **more):
    """A line of Combined Log Format, `at` seconds after noon."""
    request = f"{more.get('method', 'GET')} {url} HTTP/1.1"
    ending = f'"{more.get("referrer", "-")}" "{agent}"{more.get("rest", "")}'
    return f'{who} - - [{clock(at)}] "{request}" {status} {size} {ending}'


def content(lines):
    return "".join(f"{one}\n" for one in lines).encode(errors="surrogateescape")


def save(path, lines):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content(lines))
    return path


def paths(sessions):
    urls = sessions.pages.urls
    return [[urls[page] for page in sessions.path(at)] for at in range(len(sessions))]


def dropped(audit):
    assert audit.lines == audit.kept + sum(audit.dropped.values())
    return {reason: count for reason, count in audit.dropped.items() if count}
