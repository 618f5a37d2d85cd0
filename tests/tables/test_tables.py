import csv
import gzip
import io
from zipfile import ZipFile

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semwum.core.errors import SemwumError
from semwum.io.inputs import decoded
from semwum.tables import csv_bytes, numbers, read_table, whole_numbers, write_table

COLUMNS = {"query": ["top queries"], "page": ["url"], "clicks": []}
CLEAN = "query,page,clicks\ncafé crème,/a,3\n007,/b,\n"
ROWS = [("café crème", "/a", "3"), ("007", "/b", None)]


def zipped(**members):
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name.replace("_", "."), text)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", separator).encode() for separator in (";", "\t", "|", " , ")),
        *(CLEAN.replace("\n", ending).encode() for ending in ("\r\n", "\r", "\n\n", ",\n,,\n")),
        f"Clicks by page and query\nsep=,\n\n{CLEAN}query,page,clicks\n".encode(),
        'Clicks (all),,URL,Top Queries\n3,x, "/a" ,café crème\n,,/b,"007"'.encode(),
        '{"query":"café crème","page":"/a","clicks":3}\n{"query":"007","page":"/b"}'.encode(),
        gzip.compress(CLEAN.encode()),
        zipped(dates_csv="date,clicks\n", queries_csv=CLEAN),
    ],
)
def test_a_table_as_people_save_it(tmp_path, data):
    (tmp_path / "table").write_bytes(data)
    assert read_table(tmp_path / "table", COLUMNS).rows() == ROWS


def test_no_header_short_rows_and_stray_quotes():
    data = b'"open\t/a\t1\n5" disk\n"a" b\t/c\n'
    table = read_table(data, COLUMNS, headerless=True)
    assert table.rows() == [('"open', "/a", "1"), ('5" disk', None, None), ('"a" b', "/c", None)]


@given(st.text(st.characters(categories=["L", "S"]), min_size=1, max_size=3))
def test_utf8_is_never_taken_for_another_encoding(word):
    assert decoded(f"</{word}> </:{word}>".encode()) == f"</{word}> </:{word}>"


def test_a_plain_list_may_hold_commas():
    assert read_table(b"page\n/a\n/b,c\n", {"page": []})["page"].to_list() == ["/a", "/b,c"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"query,clicks,thing\na,1,2\n", "no `page` column.*thing"),
        (b"query,page,clicks\na,/a,1\na,b,/a,1\n", "Line 3 .* more cells"),
        (b'{"query": "a"}\n{"query": \n', "Line 2 .* not JSON"),
        (b'{"query": ["a"], "page": "/a", "clicks": 1}', "one plain value"),
        (b"PAR1 and no more", "damaged"),
        (zipped(workbook_xml=""), "Save it as CSV"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(SemwumError, match=message):
        read_table(data, COLUMNS)


def test_numbers():
    spelled = pl.Series(["1,234", "1.234", "1 234", "1'234", "1234.0", "1.234,00", None])
    assert whole_numbers(spelled).to_list() == [1234] * 6 + [None]
    assert numbers(pl.Series(["1,5", "1,234.5", "1.234", "inf"])).to_list() == [
        1.5,
        1234.5,
        1.234,
        None,
    ]
    with pytest.raises(SemwumError, match=r"Row 2 has '2\.5' for `clicks`"):
        whole_numbers(pl.Series("clicks", ["1", "2.5"]))


@given(st.lists(st.text("=+-@'\",;\t\n aé1", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_written_text_is_no_formula_and_reads_back(cells):
    data = csv_bytes(pl.DataFrame({"query": cells, "page": "/a"}))
    assert not any(row[0][0] in "=+-@" for row in csv.reader(io.StringIO(data.decode())))
    assert read_table(data, COLUMNS, optional=["clicks"])["query"].to_list() == cells


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz", "a.parquet", "a.jsonl"])
def test_the_name_chooses_the_format(tmp_path, name):
    frame = pl.DataFrame({"query": ["=1", "'=2"], "page": ["/a", "/b"], "clicks": ["1", "2"]})
    write_table(frame, tmp_path / name)
    assert read_table(tmp_path / name, COLUMNS).equals(frame)
    start = {"a.csv": b"query,", "a.tsv.gz": b"\x1f\x8b", "a.parquet": b"PAR1", "a.jsonl": b"{"}
    assert (tmp_path / name).read_bytes().startswith(start[name])


def test_an_ending_that_cannot_be_written_is_refused(tmp_path):
    frame = pl.DataFrame({"page": ["/a"]})
    with pytest.raises(SemwumError, match=r"table\.xlsx.*\.csv"):
        write_table(frame, tmp_path / "table.xlsx")
    for name, start in {"table.json": "[", "table.2025-03-14": "page"}.items():
        write_table(frame, tmp_path / name)
        assert (tmp_path / name).read_text().startswith(start)
