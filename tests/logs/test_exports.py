"""One visit with two page views and one other event, as each analytics tool exports it."""

import json

import polars as pl
import pytest

from log_lines import save
from semwum.logs import LogSettings, Sources

A, B = "https://example.org/a", "https://example.org/b?p=2"


def events(names):
    """The time, page and name of each event, given what the tool calls a view and another."""
    view, other = names.split("|")
    return [(100, A, view), (105, A, other), (140, B, view)]


def ga4(time, page, name):
    parameters = [
        {"key": "page_referrer", "value": {"string_value": "/elsewhere", "int_value": None}},
        {"key": "page_location", "value": {"string_value": page, "int_value": None}},
        {"key": "ga_session_id", "value": {"string_value": None, "int_value": 7}},
    ]
    names = {"event_name": name, "user_pseudo_id": "ann"}
    return {"event_timestamp": time, "event_params": parameters} | names


def posthog(time, page, name, saved=dict):
    properties = saved({"$pathname": "/wrong", "$current_url": page, "$session_id": "7"})
    return {"event": name, "distinct_id": "ann", "timestamp": time, "properties": properties}


def csv(header, row, names):
    def cells(time, page, name):
        path, _, query = page.removeprefix("https://example.org").partition("?")
        return row.format(time=time, page=page, name=name, path=path, query=query, bare=page[8:])

    return [header, *(cells(*event) for event in events(names))]


ACTIONS = [{"timestamp": t, "url": u, "type": name} for t, u, name in events("action|event")]
CELLS = ",".join(str(value) for action in ACTIONS for value in action.values())


def matomo(column):
    names = [column.format(key=key, at=at) for at in range(4) for key in ACTIONS[0]]
    return ["idVisit,visitIp,visitorId," + ",".join(names), f"7,192.0.2.1,ann,{CELLS},,,"]


EXPORTS = {
    "ga4 raw": [json.dumps(ga4(*event)) for event in events("page_view|scroll")],
    "ga4 flattened": csv(
        "event_timestamp,event_name,user_pseudo_id,ga_session_id,page_location",
        "{time},{name},ann,7,{page}",
        "page_view|add_to_cart",
    ),
    "umami": csv(
        "Session ID,visit_id,url_path,url_query,event_type,event_name,distinct_id,created_at",
        "ann,7,{path},{query},{name},,{time}",
        "1,|2,signup",
    ),
    "plausible": csv(
        "timestamp,name,user_id,session_id,hostname,pathname",
        "{time},{name},ann,7,example.org,{path}?{query}",
        "pageview|engagement",
    ),
    "snowplow": csv(
        "derived_tstamp,event,user_id,user_ipaddress,domain_userid,domain_sessionid,page_url",
        "{time},{name},,192.0.2.1,ann,7,{page}",
        "page_view|page_ping",
    ),
    "posthog": [json.dumps(posthog(*event)) for event in events("$pageview|$autocapture")],
    "posthog with properties as text": [
        pl.DataFrame([posthog(*one, json.dumps) for one in events("$pageview|x")]).write_csv()
    ],
    "posthog flattened": csv(
        "*.timestamp,*.event,*.distinct_id,*.properties.$session_id,*.properties.$current_url",
        "{time},{name},ann,7,{page}",
        "$pageview|$pageleave",
    ),
    "segment": csv(
        "timestamp,type,anonymousId,session_id,context_page_url",
        "{time},{name},ann,7,{page}",
        "page|track",
    ),
    "matomo sql": csv(
        "idvisit,idvisitor,server_time,type,url", "7,ann,{time},{name},{bare}", "1|3"
    ),
    "matomo interface": matomo("{key} (actionDetails {at})"),
    "matomo retyped": matomo(" {key} (ACTION DETAILS {at}) "),
    "matomo api": matomo("actionDetails_{at}_{key}"),
    "matomo json": [json.dumps([{"idVisit": 7, "visitorId": "ann", "actionDetails": ACTIONS}])],
}


@pytest.fixture
def rows(tmp_path):
    def read(lines, **settings):
        (table,) = Sources(save(tmp_path / "export", lines), LogSettings(**settings), ())
        return table.rows

    return read


@pytest.mark.parametrize("tool", EXPORTS)
def test_exports(rows, tool):
    table = rows(EXPORTS[tool])
    page = pl.col("page").str.strip_prefix("https://example.org").str.strip_suffix("?")
    assert table.select("session", "visitor", "time", page, "is_view").rows() == [
        ("7", "ann", "100", "/a", True),
        ("7", "ann", "105", "/a", False),
        ("7", "ann", "140", "/b?p=2", True),
    ]


def test_a_column_of_page_types_names_no_events(rows):
    assert rows(["session,page,type", "1,/a,page", "1,/b,post", "1,/c,view"])["is_view"].all()


def test_events_that_are_taken_as_pages_all_count(rows):
    assert rows(["session,event", "1,page_view", "1,buy"], page_column="event")["is_view"].all()


def test_an_export_with_only_other_events_has_no_views(rows):
    assert not rows(["session,page,event_name", "1,/a,scroll"])["is_view"].any()


def test_unknown_event_names_are_noted(rows, caplog):
    assert rows(["session,page,event", "1,/a,hit"])["is_view"].all()
    assert "every row counts" in caplog.text


def test_hosts_in_a_column_keep_sites_apart(rows):
    table = rows(["session,hostname,path", "1,a.example,/", "2,b.example,/"])
    assert table["page"].to_list() == ["https://a.example/", "https://b.example/"]


def test_an_address_column_does_not_make_a_log_of_given_sessions(rows):
    assert len(rows(["session,ip,time,url,status", "1,192.0.2.1,1710417600,/a.css,200"])) == 1
