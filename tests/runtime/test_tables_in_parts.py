"""A table in parts gives what Polars gives for the whole, whether it is held or spilled."""

import tempfile

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from semwum.core.errors import SemwumError
from semwum.runtime.parts import Parts

_RANDOM = np.random.default_rng(0)
TABLE = pl.DataFrame(
    {"key": _RANDOM.integers(7, size=100), "value": _RANDOM.integers(50, size=100)}
).with_columns(
    blank=pl.lit(None, pl.Enum(["a"])), odd=pl.when(pl.col("key") % 2 == 1).then(pl.lit("odd"))
)


@pytest.fixture(params=[1, 3, 9])
def parts(request):
    return Parts.of(TABLE.iter_slices(40)).regrouped(pl.col("key"), request.param)


def test_rows_of_one_key_stay_together_and_in_order(parts):
    for number, part in enumerate(parts.results(pl.DataFrame)):
        assert_frame_equal(part, TABLE.filter(pl.col("key") % len(parts.parts) == number))


def test_queries_agree_with_those_of_the_whole(parts):
    large, values = pl.col("value") > 9, (pl.sum("value"), pl.max("key"))
    assert_frame_equal(
        parts.filter(large).aggregate("odd", *values),
        TABLE.filter(large).group_by("odd").agg(values),
        check_row_order=False,
    )
    assert_frame_equal(parts.aggregate([], *values), TABLE.select(values))
    assert parts.sums(rows=1, large=large).row(0) == (100, len(TABLE.filter(large)))
    assert parts.distinct("odd").to_list() == ["odd"]
    assert parts.select("blank").count() == 100


def test_tasks_get_the_same_part_of_each_table(parts):
    keys, values = parts.split(lambda rows: [rows.select("key"), rows.select("value")], 2)
    products = keys.sum(lambda key, by, value: by * key["key"].dot(value["value"]), 2, values)
    assert_frame_equal(keys.beside(values).concat(), parts.select("key", "value").concat())
    assert products == 2 * TABLE["key"].dot(TABLE["value"])


def test_spilled_parts_have_no_name_and_a_missing_folder_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    spilled = Parts.of([TABLE]).regrouped(pl.col("key"), 9)
    assert not list(tmp_path.iterdir())
    tmp_path.rmdir()
    assert spilled.count() == 100
    with pytest.raises(SemwumError, match="TMPDIR"):
        spilled.map(pl.DataFrame)
