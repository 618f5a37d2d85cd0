"""Files, folders and streams, and reading nothing twice."""

import bz2
import gzip
import io
import lzma
import os
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import fsspec
import polars as pl
import pytest
from xopen import xopen

from log_lines import content, line, paths, save
from semwum.core.errors import SemwumError
from semwum.io.inputs import BLOCK_BYTES
from semwum.logs import LogSettings, Sources, parse_requests, split_lines
from semwum.logs.blocks import MAX_LINE_BYTES
from semwum.logs.sources import is_log
from semwum.sessions.reading import read_sessions

LINES = [line(f"/{n % 7}", 20 * n, f"198.51.100.{n // 5}") for n in range(100)]
DATA = content(LINES)
WHOLE = [[f"/{n % 7}" for n in range(first, first + 5)] for first in range(0, 100, 5)]


def zstd(data):
    with xopen(packed := io.BytesIO(), "wb", format="zst", threads=0) as file:
        file.write(data)
    return packed.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        zstd,
        lambda data: gzip.compress(data[:999]) + gzip.compress(data[999:]),
        lambda data: data.decode().replace("\n", "\r\n").encode("utf-8-sig"),
        lambda data: data.decode().encode("utf-16"),
        lambda data: data.decode().encode("utf-16-be"),
        lambda data: data.decode().encode("utf-32"),
        lambda data: data.replace(b"\n", b"\r"),
        bytes.rstrip,
    ],
)
def test_however_it_is_saved(tmp_path, saved):
    (tmp_path / "log").write_bytes(saved(DATA))
    (block,) = Sources(tmp_path / "log", LogSettings(), ())
    assert split_lines(block.data).to_list() == LINES


def test_a_log_of_several_blocks(tmp_path):
    lines = [one for request in LINES for one in (request, "#" * (BLOCK_BYTES // 80))]
    _, earlier = read_sessions(save(tmp_path / "log", lines[:100]))
    assert paths(read_sessions(save(tmp_path / "log", lines))[0]) == WHOLE
    assert paths(read_sessions(tmp_path / "log", skip=earlier.fingerprints)[0]) == WHOLE[10:]


def test_a_folder_of_rotated_logs(tmp_path, caplog):
    save(tmp_path / "access.log", LINES[62:])
    save(tmp_path / "access.log.1", LINES[33:62])
    (tmp_path / "access.log.1.gz").write_bytes(gzip.compress(content(LINES[33:62])))
    save(tmp_path / "old" / "access.log.2", LINES[:33])
    save(tmp_path / "error.log", ["2024/03/14 12:00:00 [error] 7#7: open() failed"])
    save(tmp_path / "README", ["page", "of notes"])
    save(tmp_path / "empty.log", [])
    sessions, audit = read_sessions([tmp_path, tmp_path / "access.log"])
    assert (paths(sessions), audit.lines) == (WHOLE, 100)
    assert "error.log is an error log" in caplog.text


def test_standard_input(monkeypatch):
    piped = io.TextIOWrapper(io.BufferedReader(io.BytesIO(gzip.compress(DATA))))
    monkeypatch.setattr("sys.stdin", piped)
    assert not is_log("-")
    assert paths(read_sessions("-")[0]) == WHOLE


def test_a_pipe_is_opened_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[DATA], daemon=True).start()
    assert not is_log(pipe)
    assert paths(read_sessions(pipe)[0]) == WHOLE


def test_fsspec_urls():
    memory = fsspec.filesystem("memory")
    memory.pipe({"/logs/a.gz": gzip.compress(content(LINES[:40])), "/logs/b": content(LINES[40:])})
    for url in ("memory://logs", "memory://logs/*"):
        assert paths(read_sessions(url)[0]) == WHOLE
    assert is_log("memory://logs/b")


def test_http(tmp_path):
    (tmp_path / "log.gz").write_bytes(gzip.compress(DATA))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            sessions, _ = read_sessions(f"http://127.0.0.1:{server.server_port}/log.gz")
        finally:
            server.shutdown()
    assert paths(sessions) == WHOLE


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, zstd])
def test_a_cut_off_archive_gives_its_lines(tmp_path, caplog, pack):
    packed = pack(content(line(f"/{n}", n, f"10.0.{n // 250}.{n % 250}") for n in range(4000)))
    (tmp_path / "log").write_bytes(packed[: len(packed) // 2])
    _, audit = read_sessions(tmp_path / "log")
    assert 1000 < audit.kept == audit.lines < 3000
    assert "cut off" in caplog.text


@pytest.mark.parametrize("read_before", [1, 10, 50, 100])
def test_a_log_that_grew_and_was_compressed_gives_only_its_new_lines(tmp_path, read_before):
    _, earlier = read_sessions(save(tmp_path / "log", LINES[:read_before]))
    (tmp_path / "log.1.gz").write_bytes(gzip.compress(DATA))
    _, later = read_sessions(tmp_path, skip=earlier.fingerprints)
    assert later.lines == 100 - read_before
    again, audit = read_sessions(tmp_path, skip=earlier.fingerprints + later.fingerprints)
    assert (len(again), audit.lines, audit.fingerprints) == (0, 0, ())


@pytest.mark.parametrize("whole", [LINES[5], LINES[5].partition(' "-"')[0]])
def test_a_last_line_counts_once_wherever_it_was_cut(tmp_path, whole):
    """Combined, and Common, in which half a line cannot be told from a whole one."""
    before = [one[: len(whole)] for one in LINES[:5]]

    def requests(data, skip=()):
        (tmp_path / "log").write_bytes(data)
        sources = Sources(tmp_path / "log", LogSettings(), skip)
        parsed = [parse_requests(split_lines(one.data), one.format, None) for one in sources]
        rows = [row for frame in parsed for row in frame.select("url", "agent").rows()]
        return rows, sources.seen.added

    expected, _ = requests(content([*before, whole]))
    for cut in [*range(1, len(whole), 23), *range(60, 72), len(whole)]:
        first, fingerprints = requests(content(before) + whole[:cut].encode())
        later, _ = requests(content([*before, whole]), fingerprints)
        assert first + later == expected, cut
        assert cut < len(whole) or not later


@pytest.mark.parametrize("half", ["2,", "2,9,/b", '{"session": 2, "ti'])
def test_a_half_written_row_counts_once(tmp_path, half):
    rows = ["session,time,page", "1,0,/a", "1,5,/c", "2,9,/b"]
    if half.startswith("{"):
        rows = pl.read_csv(content(rows)).write_ndjson().splitlines()
    (tmp_path / "table").write_bytes(content(rows[:-1]) + half.encode())
    _, earlier = read_sessions(tmp_path / "table")
    _, later = read_sessions(save(tmp_path / "table", rows), skip=earlier.fingerprints)
    assert earlier.kept + later.kept == 3


def test_own_outputs_are_not_read_back_from_a_folder(tmp_path, cli):
    log, model = save(tmp_path / "logs" / "access.log", LINES), tmp_path / "logs" / "site.bin"
    folder = log.parent
    assert cli("mine", log, "-o", model).status == 0
    outputs = {"report": "a.html", "export": "a.jsonld", "widget": "widget"}
    for command, name in outputs.items():
        assert cli(command, model, "-o", folder / name).status == 0
    assert cli("sessions", log, "-o", folder / "events.parquet").status == 0
    again = cli("sessions", folder, "--json")
    assert again.json["lines"] == 100
    assert again.err.count("that semwum wrote") == 6
    assert cli("sessions", folder / "events.parquet", "--json").json["lines"] == 100
    log.write_bytes(b"")  # just rotated
    assert "is empty" in cli("sessions", folder).err
    log.unlink()
    assert cli("sessions", folder, "--json").json["lines"] == 100


def test_a_log_that_only_starts_alike_is_read_whole(tmp_path):
    _, earlier = read_sessions(save(tmp_path / "a", LINES[:50]))
    other = save(tmp_path / "b", LINES[:40] + LINES[60:])
    assert read_sessions(other, skip=earlier.fingerprints)[1].lines == 80


def test_a_grown_w3c_log_keeps_its_fields(tmp_path):
    lines = ["#Fields: date time c-ip cs-uri", "2024-03-14 12:00:00 192.0.2.1 /a"]
    lines += ["#Fields: cs-uri c-ip date time", "/b 192.0.2.1 2024-03-14 12:00:10"]
    _, earlier = read_sessions(save(tmp_path / "log", lines))
    grown = save(tmp_path / "log", [*lines, "/c 192.0.2.1 2024-03-14 12:00:20"])
    assert paths(read_sessions(grown, skip=earlier.fingerprints)[0]) == [["/c"]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "no such file"),
        (b"\x1f\x8b" + b"damaged" * 9, "Cannot read"),
        (gzip.compress(DATA)[:12], "cut off"),
        (bytes(range(256)) * 9, "neither an access log"),
    ],
)
def test_unreadable_files(tmp_path, data, message):
    if data:
        (tmp_path / "log").write_bytes(data)
    with pytest.raises(SemwumError, match=message):
        read_sessions(tmp_path / "log")


def test_a_line_at_the_limit_is_only_dropped(tmp_path):
    (tmp_path / "log").write_bytes(DATA + b"a" * MAX_LINE_BYTES + b"\n")
    assert read_sessions(tmp_path / "log")[1].dropped["unparsed"] == 1
