import json
from zipfile import ZipFile

import polars as pl
import pytest

from log_lines import line, save
from semwum.clicks import ClickIndex, cluster, read_clicks
from semwum.core.errors import SemwumError

SEARCH = "https://www.shop.example/search?q="


def edges(graph):
    counts = graph.counts.todok()
    return {(graph.queries[q], graph.pages[p]): count for (q, p), count in counts.items()}


@pytest.fixture
def read(tmp_path):
    def from_text(text, encoding="utf-8", **options):
        (path := tmp_path / "clicks.csv").write_bytes(text.encode(encoding))
        return read_clicks(path, **options)

    return from_text


def test_spellings_merge_and_the_commonest_is_shown(read):
    graph = read("query,page,clicks\nRed  Tea,/tea/,1\nred tea,/tea,5\nred tea,/tea/index.html,\n")
    assert edges(graph) == {("red tea", "/tea"): 7}


def test_rows_count_once_without_a_clicks_column(read):
    assert edges(read("page;query\n/a;x\n/a;x\n/b;x\n")) == {("x", "/a"): 2, ("x", "/b"): 1}


def test_tracking_and_secrets_leave_a_page(read):
    assert read("query,page\nx,/a?utm_source=m&token=s3cr3t\n").pages == ["/a"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_search_console_export(read, encoding):
    graph = read(
        "Query,Landing Page,Url Clicks,Impressions,URL CTR\r\n"
        'café,https://shop.example/a,"1,204",9000,13.4%\r\n'
        "café,https://shop.example/a#hours,6,20,30%\r\n"
        "seen only,https://shop.example/b,0,50,0%\r\n",
        encoding,
    )
    assert edges(graph) == {("café", "https://shop.example/a"): 1210}
    assert graph.find("pages", ["/a/", "https://other.example/a"]).tolist() == [0, -1]


def test_search_console_without_pages_names_the_export_needed(read, tmp_path):
    queries = "Top queries,Clicks,Impressions,CTR,Position\ntea,5,90,5.6%,3.1\n"
    with pytest.raises(SemwumError, match=r"no `page` column.*bulk export"):
        read(queries)
    with ZipFile(path := tmp_path / "export.zip", "w") as archive:
        archive.writestr("Queries.csv", queries)
        archive.writestr("Pages.csv", "Top pages,Clicks\nhttps://shop.example/a,5\n")
    with pytest.raises(SemwumError, match="bulk export"):
        read_clicks(path)


@pytest.mark.parametrize(
    "header",
    [
        "query,url,sum_clicks,ctr",
        "Query,Pagina,Clic,Tasso di clic",
        "Query,Seite,URL-Klicks,Klickrate",
    ],
)
def test_the_count_is_found_by_its_stem(read, header):
    assert edges(read(f"{header}\nx,/a,5,0.5\nx,/b,0,0\n")) == {("x", "/a"): 5}


def test_a_count_that_is_not_found_is_reported_and_can_be_named(read, caplog):
    table = "Wort,page,n,clicks_2024,clicks_2025\nx,/a,5,1,2\n"
    with pytest.raises(SemwumError, match=r"clicks_2024, clicks_2025.*clicks_column="):
        read(table, query_column="Wort")
    assert edges(read(table, query_column="wort", clicks_column="n")) == {("x", "/a"): 5}
    assert not caplog.text
    assert edges(read("query,page,n\nx,/a,5\n")) == {("x", "/a"): 1}
    assert "each row is one click" in caplog.text


def test_search_console_s_api_in_any_order_of_dimensions(read):
    keys = ["2025-03-14", "https://shop.example/a", "green tea", "nld", "MOBILE"]
    answer = {"rows": [{"keys": keys, "clicks": 4.0}], "responseAggregationType": "byPage"}
    assert edges(read(json.dumps(answer, indent=1))) == {("green tea", keys[1]): 4}


def test_json_clicks_with_addresses_are_no_log(read):
    rows = [{"time": 1710417600, "ip": f"192.0.2.{n}", "query": "x", "url": "/a"} for n in range(3)]
    assert edges(read("\n".join(map(json.dumps, rows)))) == {("x", "/a"): 3}


def test_private_queries_and_pages_of_a_table_reach_no_output(cli, tmp_path):
    public = [("green tea" if n < 3 else "mint tea", f"/tea/{n}") for n in range(6)]
    secret = [("tea for jo@mail.example", "/tea/0"), ("green tea", "/reset/" + "3fa9" * 8)]
    rows = [(*pair, who) for pair in public + secret for who in "abc"]
    rows += [("tea and my rash", "/tea/1", who) for who in ("a", "a", "b")]
    rows += [("tea while unwell", "/tea/2", None)] * 3 + [("green tea", "/orders/48213", "a")]
    clicks = tmp_path / "clicks.csv"
    pl.DataFrame(rows, ["query", "page", "user"], orient="row").write_csv(clicks)
    commands = [
        ("clicks", "cluster", clicks),
        ("clicks", "cluster", clicks, "--of", "queries"),
        ("clicks", "similar", clicks, "green tea"),
        ("clicks", "similar", clicks, "/tea/0"),
        ("clicks", "search", clicks, "tea"),
        ("induce", "--clicks", clicks),
    ]
    private = ("mail", "3fa9", "rash", "unwell", "48213")
    outcomes = [cli(*command, "--json") for command in commands]
    shown = " ".join(str(outcome.json) + outcome.err for outcome in outcomes)
    assert "mint tea" in shown and not [word for word in private if word in shown]
    assert "Withheld 2 of 8 pages" in shown and "Withheld 3 of 5 queries" in shown
    assert "48213" in cli(*commands[0], "--public", "/orders/**", "--json").out
    overruled = ("--min-visitors", 1, "--allow-secrets", "--json")
    shown = " ".join(cli(*command, *overruled).out for command in commands[:2])
    assert all(word in shown for word in private)


def test_aol_layout(read):
    rows = [
        "AnonID\tQuery\tQueryTime\tItemRank\tClickURL",
        "1\tno click\t2006-03-01 07:17:12",
        "1\tno click either\t2006-03-01 07:17:13\t\t",
        "1\t-\t2006-03-01 07:18:00\t1\thttp://www.tea.example",
        '1\t12" kettle\t2006-03-01 07:19:00\t2\thttp://www.kettles.example',
        *(f"{who}\ttea\t2006-03-02 08:00:00\t1\thttp://www.tea.example" for who in (1, 2, 3)),
        "3\ttea\t2006-03-02 08:01:00\t2\thttp://www.kettles.example",
    ]
    graph = read("\n".join(rows), min_visitors=2)
    assert edges(graph) == {
        ("", "http://www.kettles.example"): 1,
        ("tea", "http://www.kettles.example"): 1,
        ("tea", "http://www.tea.example"): 3,
    }
    index = ClickIndex(graph)
    assert [match.item for match in index.similar("green tea")] == ["tea"]
    assert index.similar("tea") == []  # one person's words are suggested to nobody


def test_skipping_the_most_clicked_and_keeping_the_next():
    sizes = {"a": 8, "b": 4, "c": 2, "d": 1}
    rows = [(q, f"/{p}", m * n) for q, m in sizes.items() for p, n in sizes.items()]
    frame = pl.DataFrame(rows, ["query", "page", "clicks"], orient="row")
    graph = read_clicks(frame, skip_top=1, keep=2)
    assert edges(graph) == {("b", "/b"): 16, ("b", "/c"): 8, ("c", "/b"): 8, ("c", "/c"): 4}
    with pytest.raises(SemwumError, match="No clicks are left"):
        read_clicks(frame, skip_top=4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("query,page,clicks\nx,/a,-2\n", "-2 clicks"),
        ("query,page,clicks\nx,/a,many\n", "many"),
        ("query,page,clicks\nx,/a,0\n", "no row"),
        ("query,page\n", "no row"),
        ("a,b\n1,2\n", "no `query` column"),
        ("", "empty"),
    ],
)
def test_bad_tables_get_their_cause(read, text, cause):
    with pytest.raises(SemwumError, match=cause):
        read(text)


@pytest.fixture
def log(search_log):
    views = [
        (visitor, page, referrer)
        for visitor in (1, 2, 3)
        for page, referrer in [
            ("/search?q=green+tea", "https://www.shop.example/"),
            ("/tea", SEARCH + "green+tea"),
            ("/tea.css", "https://www.shop.example/tea"),
            ("/search?q=green+tea&page=2", SEARCH + "green+tea"),
            ("/pots", "https://shop.example/?s=Caf%C3%A9%20pot"),
            ("/cups", "https://engine.example/find?q=cups"),
            ("/mugs", "https://shop.example/?lookup=mugs"),
            ("/pots", "https://shop.example/?q=node/12"),
        ]
    ]
    views += [
        (1, "/tea", SEARCH + "jane+doe+diagnosis"),
        (1, "/reset/abc123", SEARCH + "green+tea"),
    ]
    views += [(9, page, SEARCH + "green+tea") for page in ("/tea", "/pots", "/cups", "/mugs")]
    return search_log(views, agents={9: "Mozilla/5.0 (compatible; Googlebot/2.1)"})


def test_site_search_in_a_log(log):
    assert edges(read_clicks(log)) == {
        ("green tea", "/tea"): 3,
        ("Café pot", "/pots"): 3,
        ("", "/tea"): 1,
    }


def test_queries_in_an_older_encoding_stay_apart_with_a_note(search_log, caplog):
    queries = ["%F7%E0%E9", "%F1%EE%EA"]  # Windows-1251
    log = search_log(
        [(visitor, "/tea", SEARCH + one) for one in queries for visitor in (1, 2, 3)], agents={}
    )
    assert edges(read_clicks(log)) == {(one, "/tea"): 3 for one in queries}
    assert "not in UTF-8" in caplog.text


def test_other_parameters_and_search_engines_on_request(log):
    assert edges(read_clicks(log, search_parameters=("lookup",))) == {("mugs", "/mugs"): 3}
    assert edges(read_clicks(log, search_engines=True))["cups", "/cups"] == 3


def test_one_visitor_s_words_and_pages_stay_out_unless_asked_for(log, cli):
    for side in ("pages", "queries"):
        shown = str(cli("clicks", "cluster", log, "--of", side, "--clusters", 2, "--json").json)
        assert "tea" in shown and "jane" not in shown and "abc123" not in shown
    everything = cluster(read_clicks(log, min_visitors=1), of="queries", clusters=2)
    assert "jane doe diagnosis" in everything.items


def test_one_person_s_addresses_do_not_make_a_search_public(tmp_path):
    phone = [f"2001:db8:1:2::{n}" for n in (1, 2, 3)]
    searches = [(f"192.0.2.{n}", "tea") for n in (1, 2, 3)] + [(who, "my+rash") for who in phone]
    lines = [
        line("/tea", 600 * at, who, referrer=SEARCH + words)
        for at, (who, words) in enumerate(searches)
    ]
    assert edges(read_clicks(save(tmp_path / "log", lines))) == {
        ("tea", "/tea"): 3,
        ("", "/tea"): 3,
    }


def test_a_log_without_searches_says_so(search_log):
    with pytest.raises(SemwumError, match="search_parameters="):
        read_clicks(search_log([(visitor, "/a", "-") for visitor in range(4)]))


def test_globs_and_a_named_page_column_apply_to_tables(cli, tmp_path):
    clicks, text = tmp_path / "clicks.csv", tmp_path / "text.csv"
    clicks.write_text("query,target\ntea,/shop/tea\ntea,/shop/old/tea\ntea,/blog/tea\n")
    text.write_text("page,text\n/shop/tea,tea\n/shop/old/tea,tea\n")
    options = ("--page-column", "target", "--include", "/shop/**", "--exclude", "/shop/old/**")
    found = cli("clicks", "search", clicks, "tea", "--text", text, *options, "--json").json
    assert [row["page"] for row in found] == ["/shop/tea"]


def test_an_output_never_replaces_an_input(cli, tmp_path):
    (clicks := tmp_path / "clicks.csv").write_text(table := "query,page\nx,/a\ny,/b\n")
    assert "also an input" in cli("clicks", "cluster", clicks, "-o", clicks).err
    assert "also an input" in cli("induce", "--clicks", clicks, "-o", clicks).err
    assert clicks.read_text() == table
