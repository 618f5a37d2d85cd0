"""Pages are judged from sums, so requests that are split by visitor give the same verdicts."""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from semwum.sessions import read
from semwum.traffic.pages.background import judge_targets, with_site_rates
from semwum.traffic.pages.prefetches import with_choices


@pytest.mark.parametrize("site", ["static", "wordpress", "sveltekit"])
def test_parts_give_what_the_whole_does(site):
    traffic = read(Path(__file__).with_name("recordings") / site / "combined.log.gz").traffic
    served = traffic.log.requests.filter(method="GET", status=200).drop("is_page")

    def judged(count):
        parts = with_site_rates(
            [served.filter(pl.col("visitor") % count == n) for n in range(count)]
        )
        targets = judge_targets(parts, served["target"].clear(), traffic.urls)
        return targets.sort("target"), pl.concat(with_choices(parts)).sort("history_row")

    for whole, split in zip(judged(1), judged(3), strict=True):
        assert_frame_equal(whole, split)
    assert 0 < split["chosen"].sum() < len(split)
