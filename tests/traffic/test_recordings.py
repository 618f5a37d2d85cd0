"""Real browsers' requests to real frameworks, against the clicks that made them."""

import runpy
from pathlib import Path

import pytest

RECORDINGS = Path(__file__).with_name("recordings")
score = runpy.run_path(Path(__file__).parents[2] / "benchmarks/recorder/score.py")["score"]
# The least recall. Below 0.97, most of the missing views left no request at all.
RECALL = {"react-router": 1, "next-pages": 0.97, "wordpress": 0.94, "sveltekit": 0.94}
RECALL |= {"gatsby": 0.92, "static": 0.9, "next-app": 0.77, "nuxt": 0.77}


@pytest.mark.parametrize("log", ["combined", "headers"])
@pytest.mark.parametrize("site", RECALL)
def test_the_views_are_the_clicks(site, log, caplog):
    caplog.set_level("INFO", "semwum")
    found = score(RECORDINGS / site / f"{log}.log.gz", RECORDINGS / site / "truth.csv.gz")
    # Without headers, a prerendered page that loads its assets looks opened.
    assert found.precision >= (0.96 if (site, log) == ("static", "combined") else 0.97)
    assert found.recall >= RECALL[site]
    assert found.recall >= 0.97 or "the log cannot show" in caplog.text
