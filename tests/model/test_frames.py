"""Getting results out of a model, and asking it about one's own sessions."""

from collections import Counter
from itertools import pairwise

import polars as pl
import pytest

import semwum
from log_lines import paths

TEA, BIKES = ["/tea/", "/tea/green", "/tea/pots"], ["/bikes/", "/bikes/road", "/bikes/bells"]


@pytest.fixture(scope="module")
def model():
    visits = [TEA, BIKES] * 20 + [["/tea/", "/tea/mine", "/tea/pots"]]
    rows = [
        (s, 1.7e9 + 900 * s + 10 * n, p)
        for s, path in enumerate(visits)
        for n, p in enumerate(path)
    ]
    return semwum.mine(pl.DataFrame(rows, ["session", "time", "page"], orient="row"), blend=False)


def test_every_view_comes_with_its_session_and_profile(model):
    frame = model.to_frame()
    assert frame["page"].to_list()[-6:] == [*BIKES, "/tea/", None, "/tea/pots"]
    assert frame["time"].dt.epoch("s").to_list()[:4] == [1.7e9, 1.7e9 + 10, 1.7e9 + 20, 1.7e9 + 900]
    topics = frame.drop_nulls("page").select("label", topic=pl.col("page").str.slice(1, 3)).unique()
    assert sorted(topics.rows()) == [("Bikes", "bik"), ("Tea", "tea")]


def test_predictions_keep_the_callers_ids_and_order(model):
    events = pl.DataFrame(
        {"session": [70, 3, 70, 12], "page": ["/bikes/", "/tea/?x=1", "/bikes/road", "/new"]}
    )
    found = model.predict(events)
    assert found["session"].to_list() == [70, 3, 12]
    assert found["label"].to_list()[:2] == ["Bikes", "Tea"]
    assert len(events.join(found, "session")) == 4
    assert found["probability"][2] < 0.6 < found["probability"][0]


def test_the_mined_sessions_are_predicted_as_they_were_assigned(example_model):
    frame = example_model.to_frame()
    assigned = frame.filter(pl.col("page").is_not_null().all().over("session")).unique("session")
    both = assigned.join(example_model.predict(frame), "session")
    assert len(both) > 1000 and (both["profile"] == both["profile_right"]).all()


def test_transitions_are_those_between_public_pages(model):
    steps = Counter(step for path in paths(model.sessions) for step in pairwise(path) if all(step))
    graph = model.transitions()
    assert {(a, b): count for a, b, count in graph.edges(data="count")} == steps
    assert graph.nodes["/tea/"] == {"views": 21}


def test_withholding_takes_pages_out_of_everything(model):
    stricter = model.withholding("/bikes/**")
    assert [p.id for p in stricter.profiles] == [p.id for p in model.profiles]
    shown = [*map(str, (p.__dict__ for p in stricter.profiles)), stricter.graph().serialize()]
    assert "bikes" not in " ".join(shown).lower()
    assert stricter.recommend(["/bikes/"]) == stricter.recommend(["/cars/"])


def test_parquet_has_real_timestamps(cli, example_site, tmp_path):
    cli("sessions", example_site / "access.log", "-o", tmp_path / "events.parquet")
    assert pl.read_parquet_schema(tmp_path / "events.parquet")["time"] == pl.Datetime("us", "UTC")
