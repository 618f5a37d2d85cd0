"""Many small logs give what each gives alone, and are recognised only a few times in all."""

import gzip
import json

import pytest

from log_lines import FIREFOX, clock, content, line, paths, save
from semwum.logs import recognition, sources
from semwum.sessions.reading import read_sessions

FILES = 25


def visit(number):
    """The URL, time and address of each view in one file."""
    return [(f"/{page}", 60 * number + 9 * page, f"198.51.100.{number}") for page in range(4)]


def as_json(*keys):
    return lambda url, at, who: json.dumps(
        dict(zip(keys, (url, clock(at), who, FIREFOX), strict=True))
    )


WRITERS = {
    "combined": line,
    "syslog": lambda *view: f"Mar 14 12:00:00 web nginx: {line(*view)}",
    "dash": lambda url, at, who: line(f"{url}-", at, who),
    "json": as_json("uri", "time", "remote_addr", "user_agent"),
    "other keys": as_json("uri", "time", "client_ip", "http_user_agent"),
}


@pytest.fixture
def recognitions(monkeypatch):
    calls = []

    def counting(data, *arguments):
        calls.append(data)
        return recognition.recognise(data, *arguments)

    monkeypatch.setattr(sources, "recognise", counting)
    return calls


@pytest.mark.parametrize(
    "names", [["combined"], ["combined", "dash"], ["json", "other keys"], ["json", "syslog"]]
)
def test_servers_that_share_a_folder(tmp_path, recognitions, names):
    for number in range(FILES * len(names)):
        lines = [WRITERS[names[number % len(names)]](*view) for view in visit(number)]
        (tmp_path / f"{number:03}.gz").write_bytes(gzip.compress(content(lines)))
    save(tmp_path / "010.error", ["2024/03/14 12:00:00 [error] 7#7: open() failed"])
    sessions, audit = read_sessions(tmp_path)
    assert paths(sessions) == [["/0", "/1", "/2", "/3"]] * FILES * len(names)
    assert audit.lines == audit.kept
    assert len(recognitions) < 10


def test_files_read_before_are_not_recognised_again(tmp_path, recognitions, caplog):
    caplog.set_level("INFO")
    for number in range(FILES):
        last = save(tmp_path / f"{number:03}", [line(*view) for view in visit(number)])
    _, earlier = read_sessions(tmp_path)
    save(last, [line(*view) for view in visit(FILES - 1) + visit(FILES)])
    recognitions.clear()
    _, audit = read_sessions(tmp_path, skip=earlier.fingerprints)
    assert (audit.lines, recognitions) == (4, [last.read_bytes()])
    assert "24 files were read before" in caplog.text


def test_only_a_whole_last_line_counts(tmp_path):
    for number in range(FILES):
        text = content(line(*view) for view in visit(number))
        (tmp_path / f"{number:03}").write_bytes(text[: -1 if number else -len(FIREFOX) - 4])
    assert read_sessions(tmp_path)[1].kept == 4 * FILES - 1
