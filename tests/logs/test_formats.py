"""One visit of two pages, written in every format."""

import json
from collections import Counter

import apachelogs
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from log_lines import FIREFOX, NOON, clock, dropped, line, paths, save
from semwum.core.errors import SemwumError
from semwum.logs import LogSettings, Sources, resolve_clients
from semwum.logs.formats import TEXT_FORMATS, LogFormat, is_comment
from semwum.logs.recognition import recognise
from semwum.logs.requests import parse_requests, split_lines, unread
from semwum.traffic.requests.batch import Job
from semwum.traffic.requests.lines import read_block

IP, SITE = "198.51.100.1", "example.org"
VISITOR, DIGEST = 0xF645F0921E471975, 0xF645F0921E472F90
TAIL = '[{clf}] "GET {url} HTTP/1.1" 200 {size} "-" "{agent}"'
IIS = "#Fields: date time cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) sc-status sc-bytes"
TEXT = {
    "combined": "{ip} - - " + TAIL,
    "user name": "{ip} - Ann Lee " + TAIL,
    "virtual host": "www.{site}:443 {ip} - - " + TAIL,
    "lighttpd": "{ip} {site} - " + TAIL,
    "trailing fields": "{ip} - - " + TAIL + ' 0.012 "10.0.0.5:8080" "{site}"',
    "trailing forwarded-for": "10.0.0.1 - - " + TAIL + ' "192.168.0.9, {ip}, 10.0.0.2"',
    "leading forwarded-for": "{ip}, 10.0.0.2 - - " + TAIL,
    "quoted forwarded-for": '"{ip}, 10.0.0.2" 10.0.0.1 - - ' + TAIL,
    "address with port": "{ip}:{size} - - " + TAIL,
    "mapped address": "::ffff:{ip} - - " + TAIL,
    "syslog": "Mar 14 12:00:00 web nginx[7]: {ip} - - " + TAIL,
    "docker compose": "web-1  | {ip} - - " + TAIL,
    "docker times": "{iso} {ip} - - " + TAIL,
    "syslog 5424": '<190>1 {iso} web1 nginx 12 - [origin ip="10.0.0.9"] {ip} - - ' + TAIL,
    "syslog with no tag": "Mar  4 12:00:00 web1 {ip} - - " + TAIL,
    "kubernetes": "{iso} stdout F {ip} - - " + TAIL,
    "compose with colours and times": "\x1b[36mweb_1  |\x1b[0m {iso} {ip} - - " + TAIL,
    "a duration before the referrer": "{ip} - - " + TAIL.replace("{size}", "{size} 318"),
    "agent before referrer": '{ip} - - [{clf}] "GET {url} HTTP/1.1" 200 {size} "{agent}" "-"',
    "forwarded-for before both": "10.0.0.1 - - " + TAIL.replace('"-"', '"{ip}" "-"'),
    "agent with no quotes": '{ip} - - [{clf}] "GET {url} HTTP/1.1" 200 {size} {agent} 0.{size}',
    "iso time": "{ip} - - " + TAIL.replace("[{clf}]", "{iso}"),
    "envoy": '[{iso}] "GET {url} HTTP/2" 200 - 7 {size} 3 2 "{ip}" "{agent}" "id" "{site}" "-"',
    "istio": '[{iso}] "GET {url} HTTP/2" 200 - via_upstream - "-" 7 {size} 3 2 "-" "{agent}" "id" '
    '"{site}" "10.0.0.5:80" inbound|80|| 10.0.0.6:41 10.0.0.7:80 {ip}:{size} - default',
    "proxy manager": '[{clf}] - 200 200 - GET https {site} "{url}" [Client {ip}] [Length {size}] '
    '[Gzip -] [Sent-to 10.0.0.5] "{agent}" "-"',
    "proxy manager, standard": '[{clf}] 200 - GET https {site} "{url}" [Client {ip}] '
    '[Length {size}] [Gzip 2.1] "{agent}" "-"',
    "ltsv": "time:[{clf}]\thost:{ip}\treq:GET {url} HTTP/1.1\tstatus:200\tsize:{size}\tua:{agent}",
    "logfmt": '{iso} lb[router]: at=info method=GET path="{url}" host={site} fwd="{ip}" '
    'status=200 bytes={size} ua="{agent}"',
    "w3c with quotes and tabs": "#Fields: c-ip date time cs-uri sc-bytes cs(Cookie) cs(User-Agent)"
    '\n"{ip}"\t{date}\t{time}\t"http://{site}{url}"\t{size}\t""\t"{agent}"',
    "traefik": '{ip} - - [{clf}] "GET {url} HTTP/2.0" 200 {size} - "{agent}" 7 "web@docker" 3ms',
    "alb": "h2 {iso} app/lb/1 {ip}:{size} 10.0.0.7:80 0.001 0.002 0.000 200 200 34 {size} "
    '"GET https://{site}:443{url} HTTP/2.0" "{agent}" ECDHE TLSv1.2 arn:a "Root=1" "{site}"',
    "elb": "{iso} lb {ip}:{size} 10.0.0.7:80 0.1 0.1 0.1 200 200 0 {size} "
    '"GET http://{site}:80{url} HTTP/1.1" "{agent}" - -',
    "s3": 'ab12 {site} [{clf}] {ip} - R1 WEBSITE.GET.OBJECT key "GET /{site}{url} HTTP/1.1" '
    '200 - {size} {size} 7 6 "-" "{agent}" - id SigV4',
    "haproxy": "Mar 14 12:00:00 lb haproxy[9]: {ip}:{size} [{bare}.000] in~ web/a 0/0/1/2/3 200 "
    '{size} - - ---- 1/1/0/0/0 0/0 {{{site}|https://{site}/|{agent}}} {{}} "GET {url} HTTP/1.1"',
    "iis": IIS + "\n{date} {time} GET {path} {query} {ip} {plussed} 200 {size}",
    "iis with no dates": "#Date: {date} {time}\n"
    + IIS.replace("date ", "")
    + "\n{time} GET {path} {query} {ip} {plussed} 200 {size}",
    "iis quoted": "#Software:\tIIS\n"
    + IIS
    + '\n{date} {time} GET {path} {query} "{ip}" "{agent}" 200 {size}',
    "cloudfront": "#Fields: date time x-edge-location sc-bytes c-ip cs-method cs(Host) "
    "cs-uri-stem sc-status cs(User-Agent) cs-uri-query x-host-header\n"
    "{date}\t{time}\tAMS1\t{size}\t{ip}\tGET\td1.cdn.example\t{path}\t200\t{escaped}\t{query}\t{site}",
}
JSON = {
    "nginx": '{"time_local": "<clf>", "remote_addr": "10.0.0.1", "request": "GET <url> HTTP/1.1",'
    '"uri": "/index.php", "request_time": 0.1, "status": "200", "body_bytes_sent": "<size>",'
    '"http_user_agent": "<agent>", "http_x_forwarded_for": "<ip>"}',
    "caddy": 'caddy | {"level": "info", "ts": <unix>, "request": {"remote_ip": "<ip>", "method":'
    '"GET", "host": "<site>", "uri": "<url>", "headers": {"User-Agent": ["<agent>"]}},'
    '"size": <size>, "status": 200, "resp_headers": {"Content-Type": ["text/html"]}}',
    "traefik": '{"ClientAddr": "<ip>:<size>", "DownstreamContentSize": <size>, "DownstreamStatus":'
    '200, "RequestMethod": "GET", "RequestPath": "<url>", "StartUTC": "<iso>",'
    '"request_User-Agent": "<agent>"}',
    "cloudflare": '{"ClientIP": "<ip>", "ClientRequestMethod": "GET", "ClientRequestURI": "<url>",'
    '"ClientRequestUserAgent": "<agent>", "EdgeResponseBytes": <size>, "EdgeResponseStatus": 200,'
    '"EdgeStartTimestamp": <unix>000000000}',
    "caddy console": '<date> <time>.000\tINFO\thttp.log.access\thandled request\t{"request": '
    '{"remote_ip": "<ip>", "uri": "<url>", "headers": {"User-Agent": ["<agent>"]}}, '
    '"size": <size>, "status": 200, "resp_headers": {"Date": ["Mon, 01 Jan 2001 00:00:00 GMT"]}}',
    "plain keys": '{"ip": "<ip>", "path": "<url>", "date": "<iso>", "size": <size>,'
    '"browser": "<agent>"}',
    "an empty header first": '{"time": "<iso>", "remote_addr": "10.0.0.1", "uri": "<url>",'
    '"http_cf_connecting_ip": "", "http_x_forwarded_for": "<ip>", "size": <size>, "ua": "<agent>"}',
    "fluentd": '{"time": <unix>, "host": "<ip>", "user": "-", "method": "GET", "path": "<url>",'
    '"code": 200, "size": <size>, "agent": "<agent>"}',
    "elastic": '{"@timestamp": "<iso>", "source": {"ip": "<ip>"}, "url": {"original": "<url>"},'
    '"http": {"response": {"status_code": 200, "body": {"bytes": <size>}}},'
    '"user_agent": {"original": "<agent>"}}',
    "vercel": '{"timestamp": <unix>000, "path": "/[slug]", "statusCode": 200, "proxy": {"path": '
    '"<url>", "clientIp": "<ip>", "userAgent": ["<agent>"], "statusCode": 200}, "size": <size>}',
    "envoy gateway": '{"start_time": "<iso>", "x-envoy-origin-path": "<url>", "bytes_sent": <size>,'
    '"downstream_remote_address": "<ip>:5000", "response_code": 200, "user-agent": "<agent>"}',
    "google": '{"httpRequest": {"requestMethod": "GET", "requestUrl": "https://<site><url>",'
    '"requestSize": "7", "responseSize": "<size>", "status": 200, "userAgent": "<agent>",'
    '"serverIp": "10.0.0.5", "remoteIp": "<ip>"}, "timestamp": "<iso>"}',
}
CUSTOM = {
    r"%t %h \"%r\" %>s %b \"%{User-Agent}i\"": (
        '[{clf}] {ip} "GET {url} HTTP/1.1" 200 {size} "{agent}"'
    ),
    r'LogFormat "%v|%a|%{%Y-%m-%d %T}t|%m|%U%q|%s|%O|%{User-agent}i" mine': (
        "{site}|{ip}|{date} {time}|GET|{url}|200|{size}|{agent}"
    ),
    '%{X-Forwarded-For}i %l %u %t "%r" %>s %b "%{Referer}i" "%{User-Agent}i" %D': (
        "{ip}, 10.0.0.2 - - " + TAIL + " 17"
    ),
    "log_format timed '$time_iso8601 $remote_addr $request_time '\n"
    "    '$scheme://$host$request_uri $status $body_bytes_sent \"$http_user_agent\"';": (
        '{iso} {ip} 0.2 https://{site}{url} 200 {size} "{agent}"'
    ),
    '%h [%{%d/%m/%Y %T}t] "%r" %s %b "%{User-Agent}i"': (
        '{ip} [14/03/2024 {time}] "GET {url} HTTP/1.1" 200 {size} "{agent}"'
    ),
    '{"t":"$msec","a":"$remote_addr","u":"$request_uri","b":"$http_user_agent","n":$bytes_sent}': (
        '{{"t":"{unix}","a":"{ip}","u":"{url}","b":"{agent}","n":{size}}}'
    ),
    "log_format my-own.v2 '$remote_addr $msec $request_uri $http_user_agent $bytes_sent $pid';": (
        "{ip} {unix}.000 {url} {agent} {size} 77"
    ),
    '$remote_addr $msec $uri$is_args$args $bytes_sent "$http_user_agent"': (
        '{ip} {unix}.000 {dashed} {size} "{agent}"'
    ),
    '%h %{%FT%T}t.%{usec_frac}t%{%z}t "%r" %b "%{User-Agent}i"': (
        '{ip} {date}T{time}.000000+0000 "GET {url} HTTP/1.1" {size} "{agent}"'
    ),
    "# ours\nlog_format c '$remote_addr $msec ' # who's there\n"
    "  '$request_uri #$bytes_sent \"$http_user_agent\"'; # 'old'": (
        '{ip} {unix}.000 {url} #{size} "{agent}"'
    ),
    "$time_local $msec $remote_addr $request $status $bytes_sent $http_user_agent": (
        "{clf} {unix}.000 {ip} GET {url} HTTP/1.1 200 {size} {agent}"
    ),
}


def visit():
    for at, url, size in [(0, "/a/", 1000), (40, "/b?p=2", 2000)]:
        path, _, query = url.partition("?")
        yield {
            "ip": IP,
            "site": SITE,
            "url": url,
            "path": path,
            "query": query or "-",
            "dashed": url if query else url + "-",
            "size": size,
            "agent": FIREFOX,
            "unix": int(NOON + at),
            "clf": clock(at),
            "plussed": FIREFOX.replace(" ", "+"),
            "escaped": FIREFOX.replace(" ", "%2520"),
            "iso": clock(at, "%Y-%m-%dT%H:%M:%S.000000Z"),
            "bare": clock(at, "%d/%b/%Y:%H:%M:%S"),
            "date": clock(at, "%Y-%m-%d"),
            "time": clock(at, "%H:%M:%S"),
        }


def as_json(template, values):
    for name, value in values.items():
        template = template.replace(f"<{name}>", str(value))
    return template


def batch_of(source, **options):
    settings = LogSettings(**options)
    (block,) = Sources(source, settings, ())
    return read_block(Job(settings), block, 0)


@pytest.fixture
def parse(tmp_path):
    return lambda lines, **options: batch_of(save(tmp_path / "log", lines), **options)


def check(batch, **dropped):
    """The batch holds just the visit's requests, which are one visitor's, and dropped these."""
    urls = dict(batch.urls.select("hash", "logged").rows())
    rows = batch.requests.filter(status=200).sort("time").select("url", "time", "bytes", "visitor")
    assert [(urls[url], *rest) for url, *rest in rows.rows()] == [
        ("/a/", NOON, 1000, VISITOR),
        ("/b?p=2", NOON + 40, 2000, VISITOR),
    ]
    assert batch.tally.dropped == Counter(dropped)


def test_a_combined_log_gives_its_session(read):
    sessions, _ = read([TEXT["combined"].format(**values) for values in visit()])
    assert paths(sessions) == [["/a/", "/b?p=2"]]
    assert (sessions.starts[0], sessions.seconds[0]) == (NOON, 40)
    assert sessions.pages.sizes.tolist() == [1000, 2000]
    assert sessions.visitors.tolist() == [DIGEST]  # models keep its last bits


@pytest.mark.parametrize("name", TEXT)
def test_text_formats(parse, name):
    batch = parse([TEXT[name].format(**values) for values in visit()])
    check(batch, comment=2 * TEXT[name].count("\n"))
    hosts = {batch.names.get(host) for host in batch.requests["host"]}
    assert hosts == {SITE if "{site}" in TEXT[name] else None}


@pytest.mark.parametrize("name", JSON)
def test_json_formats(parse, name):
    check(parse([as_json(JSON[name], values) for values in visit()]))


@pytest.mark.parametrize("log_format", CUSTOM)
def test_a_servers_own_format_string(parse, log_format):
    check(parse([CUSTOM[log_format].format(**one) for one in visit()], log_format=log_format))


@pytest.mark.parametrize(
    ("key", "name"),
    [("log", "combined"), ("log", "caddy"), ("MESSAGE", "envoy"), ("textPayload", "alb")],
)
def test_any_format_inside_a_json_envelope(parse, key, name):
    lines = [
        TEXT[name].format(**values) if name in TEXT else as_json(JSON[name], values)
        for values in visit()
    ]
    lines = ["Starting up", "Listening", "Ready", *lines]
    check(parse([json.dumps({key: one + "\n", "time": "2001-01-01"}) for one in lines]), comment=3)


@pytest.mark.parametrize("saved", ["write_parquet", "write_csv", "write_json", None])
def test_a_table_of_requests_is_a_log(tmp_path, saved):
    names = ["date", "time", "c_ip", "cs_uri_stem", "cs_uri_query", "sc_bytes", "cs_User_Agent"]
    keys = ["date", "time", "ip", "path", "query", "size", "escaped"]
    rows = [[str(values[key]) for key in keys] for values in visit()]
    table = pl.DataFrame([*rows, rows[0]], names, orient="row").with_columns(
        sc_status=pl.Series([200.0, 200.0, 404.0]), x_edge_location=pl.lit("AMS1")
    )
    if saved:
        getattr(table, saved)(tmp_path / "table")
    check(batch := batch_of(tmp_path / "table" if saved else table))
    assert batch.requests["status"].to_list() == [200, 200, 404]


def test_a_json_array_of_nested_entries_is_a_log(parse):
    entries = [json.loads(as_json(JSON["google"], values)) for values in visit()]
    check(parse([json.dumps(entries[::-1], indent=2)]))
    check(parse(["// saved on Monday", "[", ",\n".join(map(json.dumps, entries)), "]"]))


def test_log_lines_in_a_column_of_a_table(parse):
    lines = [TEXT["combined"].format(**values) for values in visit()]
    table = pl.DataFrame({"timestamp": [1, 2], "message": lines})
    check(parse([table.write_csv()]))


def test_absolute_urls_beside_paths_name_no_other_host():
    urls = [f"https://{SITE}/a/b", f"https://{SITE}/c", "/docs/a.html"]
    requests = requests_of([line(url) for url in urls])
    assert requests.select("url", "host").rows() == [
        ("/a/b", SITE),
        ("/c", SITE),
        ("/docs/a.html", None),
    ]


def test_haproxy_s_captured_referrer():
    lines = [TEXT["haproxy"].format(**values) for values in visit()]
    assert requests_of(lines)["referrer"].to_list() == [f"https://{SITE}/"] * 2


def test_a_dash_that_ends_only_some_urls_is_kept():
    assert requests_of([line("/a-"), line("/b")])["url"].to_list() == ["/a-", "/b"]


def test_a_log_with_no_agents_says_so(read, caplog):
    read([line("/a")])
    assert not caplog.text
    read([line("/a")], log_format='%h %l %u %t "%r" %s %b "%{Referer}i" "%{Other}i"')
    assert "were not found" in caplog.text
    read([line("/a").partition(' "-"')[0] + " 0.003 upstream/1"])
    assert "has no user agents" in caplog.text


def requests_of(lines, **settings):
    format = recognise("\n".join(lines).encode(), LogSettings(**settings))
    return parse_requests(pl.Series(lines), format, None)


@pytest.mark.parametrize("named", [False, True])
def test_fetch_headers_after_a_combined_line(named):
    ends = ['"-" "-" "document" https', '"-" "prefetch" "empty" http', '"prefetch" "-" "-" https']
    log_format = (
        '$remote_addr - - [$time_local] "$request" $status $bytes_sent "$http_referer" '
        '"$http_user_agent" "$http_sec_purpose" "$http_x_moz" "$http_sec_fetch_dest" $scheme'
    )
    lines = [line("/a", rest=f" {end}") for end in ends]
    requests = requests_of(lines, log_format=log_format if named else None)
    assert requests.select("purpose", "destination", "scheme").rows() == [
        (None, "document", "https"),
        ("prefetch", "empty", "http"),
        ("prefetch", None, "https"),
    ]


def test_prefetch_headers_in_json():
    known = {"time": NOON, "remote_addr": IP, "uri": "/a", "status": 200}
    marks = [{}, {"http_next_router_prefetch": "1"}, {"http_sec_purpose": "prefetch;prerender"}]
    requests = requests_of([json.dumps(known | mark) for mark in marks])
    assert requests["purpose"].to_list() == [None, "prefetch", "prefetch;prerender"]


def test_json_with_messages_and_a_broken_line(read):
    first, second = (as_json(JSON["caddy"], values) for values in visit())
    sessions, audit = read([json.dumps({"level": "info", "msg": "up"}), first, first[:70], second])
    assert paths(sessions) == [["/a/", "/b?p=2"]]
    assert dropped(audit) == {"comment": 1, "unparsed": 1}


def test_every_fields_line_is_followed(read):
    first, second = visit()
    reordered = "#Fields: sc-bytes sc-status cs(User-Agent) c-ip cs-uri cs-method date time\n"
    reordered += "{size} 200 {plussed} {ip} {url} GET {date} {time}"
    sessions, _ = read(
        [TEXT["iis"].format(**first), reordered.format(**second), "#Fields: useless"]
    )
    assert (paths(sessions), sessions.pages.sizes.tolist()) == ([["/a/", "/b?p=2"]], [1000, 2000])


@pytest.mark.parametrize(
    ("request_line", "url"),
    [
        (r"GET /say\"hi\" HTTP/1.1", "/say%22hi%22"),
        ('GET /raw"quote HTTP/1.0', "/raw%22quote"),
        ("GET /two words HTTP/1.1", "/two words"),
        ("GET /no-protocol", "/no-protocol"),
        (r"GET /caf\xc3\xa9 HTTP/1.1", "/café"),
        ("GET /caf\udce9 HTTP/1.1", "/caf%e9"),
        ("GET http://example.org/absolute HTTP/1.1", "/absolute"),
    ],
)
def test_odd_requests(read, request_line, url):
    common = f'host.example.net - - [{clock(0)}] "{request_line}" 200 -'
    assert paths(read([common])[0]) == [[url]]


def test_junk_is_accounted_for(read):
    junk = [
        f'::1 - - [{clock(0)}] "{text}" 400 0 "-" "-"' for text in ("-", "", r"\x16\x03", "a b")
    ]
    bad = [line("/cut")[:-9], line("/a").replace("14/Mar", "99/Mar"), "\0\udcff"]
    sessions, audit = read([line("/a"), *junk, *bad, "", line("/" + "a" * 9000)])
    assert paths(sessions) == [["/a"]]
    assert dropped(audit) == {"bad request": 5, "unparsed": 3, "comment": 1}


def test_offsets_daylight_saving_and_order(read):
    stamps = {
        "/c": "10/Mar/2024:12:32:00 +0530",
        "/b": "10/Mar/2024:03:01:00 -0400",
        "/a": "10/Mar/2024:01:59:00 -0500",
        "/d": "10/mär/2024:08:03:00 +0100",
    }
    lines = [line(url, who="2001:db8::1").replace(clock(0), at) for url, at in stamps.items()]
    sessions, _ = read(lines)
    assert paths(sessions) == [["/a", "/b", "/c", "/d"]]
    np.testing.assert_array_equal(sessions.seconds, [120, 60, 60, np.nan])


def test_a_servers_own_address_at_the_end_is_no_visitors(read):
    lines = [line("/a", who=f"198.51.100.{n}", rest=' "192.0.2.80"') for n in range(9)]
    assert len(read(lines)[0]) == 9


@pytest.mark.parametrize(
    ("lines", "settings", "message"),
    [
        (["2024/03/14 12:00:00 [error] 7#7: open() failed"], {}, "is an error log(.|\n)*open"),
        (["[Thu Mar 14 12:00:00 2024] [core:warn] [pid 7] oh"], {}, "is an error log"),
        ([line("/a"), "first bad", "more", "more"], {}, "first bad(.|\n)*log_format="),
        ([line("/a")], {"log_format": "%h|%t|%r"}, "not in the given log format"),
        ([line("/a")], {"log_format": "%h %b"}, "must hold the client's address, the time"),
        ([line("/a")] * 9000 + ["x" * 20] * 9999, {}, "x" * 20),
        ([], {}, "is empty"),
    ],
)
def test_refusals(read, lines, settings, message):
    with pytest.raises(SemwumError, match=message):
        read(lines, **settings)


WORDS = st.text("abcXYZ019-._~/?=&%+;:[]() ", min_size=1, max_size=20).map(str.strip).filter(bool)


@given(
    st.lists(
        st.tuples(
            st.ip_addresses().map(str),
            st.integers(-(10**8), 10**8),
            st.sampled_from(["+0000", "-0330", "+0545", "+1400"]),
            st.sampled_from(["GET", "POST"]),
            WORDS,
            st.integers(100, 599),
            st.integers(0, 10**7),
            WORDS,
            WORDS,
        ),
        min_size=1,
        max_size=5,
    )
)
def test_combined_lines_agree_with_apachelogs(rows):
    lines = [
        line(
            f"/{url}", at, ip, method=verb, status=code, size=size, referrer=ref, agent=agent
        ).replace("+0000]", f"{zone}]")
        for ip, at, zone, verb, url, code, size, ref, agent in rows
    ]
    ours = parse_requests(pl.Series(lines), LogFormat(TEXT_FORMATS["Common or Combined"]), None)
    theirs = apachelogs.parse_lines(apachelogs.COMBINED, lines)
    for row, entry in zip(ours.iter_rows(named=True), theirs, strict=True):
        assert row["who"] == f"{entry.remote_host} - -"
        assert row["time"] == entry.request_time.timestamp()
        assert f"{row['method']} {row['url']} HTTP/1.1" == entry.request_line
        assert (row["status"], row["bytes"]) == (entry.final_status, entry.bytes_sent)
        assert row["agent"] == (entry.headers_in["User-Agent"] or "-")
        assert row["referrer"] == (entry.headers_in["Referer"] or "-")


def test_every_real_sample_is_recognised_and_parsed(real_data):
    logs = [*real_data.glob("log-formats/*"), *real_data.glob("*/*.log.gz")]
    assert len(logs) > 20
    for log in logs:
        lines = unparsed = 0
        for block in Sources(log, LogSettings(), ()):
            text = split_lines(block.data)
            others = unread(text, parse_requests(text, block.format, None)).to_frame("line")
            lines += len(text)
            unparsed += len(others.filter(~is_comment(block.format)))
        assert unparsed < lines / 1000, log


@pytest.mark.parametrize(
    ("who", "has_user"),
    [
        ("192.0.2.1 - -", False),
        ('192.0.2.1 - ""', False),
        ("example.org:443 192.0.2.1 - -", False),
        ("example.org - 192.0.2.1 - -", False),
        ("192.0.2.1, 10.0.0.1 - -", False),
        ("192.0.2.1 example.org -", False),
        ("192.0.2.1 - - example.org", False),
        ("192.0.2.1 - ann", True),
        ("192.0.2.1 - Ann Lee", True),
        ("example.org:443 192.0.2.1 - ann@example.org", True),
        ("192.0.2.1 example.org ann", True),
    ],
)
def test_a_user_name_is_noticed(who, has_user):
    absent = dict.fromkeys(["client", "forwarded", "user", "host"], pl.lit(None, pl.String))
    assert resolve_clients(pl.select(who=pl.lit(who), **absent))["has_user"].item() == has_user


def test_a_host_between_the_size_and_the_referrer(read):
    hosts = [SITE, SITE, "other.example"]
    lines = [
        line(f"/{n}", n, size=f"1000 {host}", referrer="https://www.google.com/", rest=' "-"')
        for n, host in enumerate(hosts)
    ]
    sessions, audit = read(lines)
    assert (paths(sessions), audit.host) == ([["/0", "/1"]], SITE)
