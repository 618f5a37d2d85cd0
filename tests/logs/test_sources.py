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
import pytest
from xopen import xopen

from log_lines import content, line, paths, save
from semwum import inputs
from semwum.errors import SemwumError
from semwum.logs import blocks
from semwum.logs.blocks import MAX_LINE_BYTES
from semwum.logs.sources import is_log
from semwum.sessions.reading import read, read_sessions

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
        lambda data: data.replace(b"\n", b"\r"),
        bytes.rstrip,
    ],
)
def test_however_it_is_saved(tmp_path, saved):
    (tmp_path / "log").write_bytes(saved(DATA))
    assert paths(read_sessions(tmp_path / "log")[0]) == WHOLE


def test_blocks_of_any_size_give_the_same(tmp_path, monkeypatch):
    for module in (inputs, blocks):
        monkeypatch.setattr(module, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(blocks, "_SMALL_BYTES", 0)
    _, earlier = read_sessions(save(tmp_path / "log", LINES[:50]))
    assert paths(read_sessions(save(tmp_path / "log", LINES))[0]) == WHOLE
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


def test_a_line_that_was_half_written_is_not_counted_twice(tmp_path):
    (tmp_path / "log").write_bytes(content(LINES[:5]) + LINES[5][:30].encode())
    _, earlier = read_sessions(tmp_path / "log")
    _, later = read_sessions(save(tmp_path / "log", LINES), skip=earlier.fingerprints)
    assert (earlier.lines, later.lines, later.kept) == (6, 94, 94)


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


def test_a_later_log_tells_that_an_earlier_page_is_gone(tmp_path):
    earlier, _ = read_sessions(save(tmp_path / "a", [line("/a"), line("/b", 9)]))
    later = read(save(tmp_path / "b", [line("/b", 999, status=404)]))
    assert later.gone(earlier.pages).tolist() == [False, True]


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
