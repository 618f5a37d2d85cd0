"""Totals that are counted in parts are those of the whole."""

import polars as pl
from polars.testing import assert_frame_equal

from semwum.runtime.parts import Parts
from semwum.traffic.totals import Totals, sample, sums


def test_values_are_summed_and_times_keep_their_ends():
    def counted(pages, times):
        rows, time = pl.DataFrame({"page": pages, "time": times}), pl.col("time")
        return Totals(pages=sums(rows, ["page"], views=pl.lit(1), first=time, last=time))

    both = counted(["a", "a", None], [5, 3, 1]) + counted(["a", None, "b"], [4, 9, 2])
    assert both["pages"].sort("page").rows() == [(None, 2, 1, 9), ("a", 3, 3, 5), ("b", 1, 2, 2)]


def test_a_sample_is_the_same_in_parts_and_no_flood_fills_it():
    times = [*range(0, 900_000, 30), *[0] * 30_000]
    rows = pl.DataFrame({"time": times}).with_row_index("order")
    parts = Parts.of([rows]).regrouped(pl.col("order"), 3)
    drawn = parts.sum(lambda part: Totals(rows=sample(part)))["rows"]
    assert_frame_equal(drawn, sample(rows))
    assert len(drawn) == 20_000 and drawn["time"].max() > 890_000
    assert (drawn["time"] == 0).sum() == 2000
