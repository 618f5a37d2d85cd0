"""An induced hierarchy beside an expert one, for visitors who land on a page new to the model."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import real_data, timed

import semwum
from semwum.clicks import induce

TOP = 20
CASES_PER_PAGE = 20


def new_page_split(events):
    """The older sessions without every tenth page; and later steps from those to known pages."""
    sessions = events.sort("time", "session")["session"].unique(maintain_order=True)
    is_old = pl.col("session").is_in(sessions[: len(sessions) * 4 // 5].to_list())
    old, later = events.filter(is_old), events.filter(~is_old)
    by_views = old["page"].value_counts().sort("count", "page", descending=True)["page"]
    is_new = pl.col("page").is_in(by_views[1::10].to_list())
    train = old.filter(~is_new)
    public = train.filter(pl.col("session").n_unique().over("page") >= 3)["page"].unique()
    steps = later.select("page", answer=pl.col("page").shift(-1).over("session")).drop_nulls()
    steps = steps.filter(is_new).group_by("page", maintain_order=True).head(CASES_PER_PAGE)
    return train, steps.filter(pl.col("answer").is_in(public.to_list())).rows()


def reciprocal_rank(model, page, answer):
    pages = [found.page for found in model.recommend([page], top=TOP)]
    return 1 / (pages.index(answer) + 1) if answer in pages else 0


if __name__ == "__main__":
    train, cases = new_page_split(pl.read_csv(real_data("wikispeedia/events.csv")))
    draft, seconds = timed(lambda: induce(real_data("wikispeedia/pages.jsonl.gz")))
    print(f"{len(draft.hierarchy)} concepts in {seconds:.0f} s; {len(cases):,} cases")
    with tempfile.TemporaryDirectory() as folder:
        draft.save(induced := Path(folder, "induced.ttl"))
        for name, source in {
            "expert": real_data("wikispeedia/site.ttl"),
            "induced": induced,
        }.items():
            model = semwum.mine(train, hierarchy=source)
            print(f"{name:8} MRR {np.mean([reciprocal_rank(model, *case) for case in cases]):.3f}")
