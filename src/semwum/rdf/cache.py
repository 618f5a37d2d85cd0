"""Large graphs, kept as Oxigraph stores in the user's cache folder so that they open at once.

An entry is a folder, named by a digest of the source file's bytes and of the code that described
it. So it is never stale. It gets that name only once it is whole, and is never written again.
"""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.resources import files
from itertools import chain, islice
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from uuid import uuid4

import pyoxigraph
from platformdirs import user_cache_path
from pyoxigraph import Quad, Store

from semwum.core.errors import SemwumError
from semwum.io.files import replacing
from semwum.rdf.queries import QueryGraph

MIN_TRIPLES = 100_000  # fewer take little longer to make than Python takes to start
MAX_BYTES = 1 << 30  # of all entries, unless the latest alone is larger
_DRAFT, _DRAFT_SECONDS = "draft-", 3600  # an older draft was left by a process that was killed
_MANIFEST, _STORE = "manifest.json", "store"

Reader = Callable[[], tuple[Iterator[Quad], dict[str, str]]]


def stored_graph(source: Path) -> QueryGraph | None:
    """A file's graph, if the cache holds it."""
    with suppress(OSError):
        if source.is_file() and _is_private(folder := _folder()) and _tidy(folder):
            return _open(folder / _digest(source))
    return None


def cached_graph(source: Path, read: Reader) -> QueryGraph:
    """The graph of the quads and prefixes that `read` makes of a file.

    Wherever the cache cannot be used, the graph is made in memory.
    """
    with suppress(OSError, SemwumError):  # a fault of the source itself comes again below
        is_usable = source.is_file() and _is_private(_folder())
        if is_usable and (graph := stored_graph(source) or _make(_folder(), source, read)):
            return graph
    return QueryGraph.of_quads(*read())


def _folder() -> Path:
    return user_cache_path("semwum", False) / "graphs"


def _open(entry: Path) -> QueryGraph | None:
    try:
        os.utime(entry)
        return QueryGraph(Store.read_only(str(entry / _STORE)), _manifest(entry)["prefixes"])
    except (OSError, RuntimeError):
        _remove(entry)
        return None


def _make(folder: Path, source: Path, read: Reader) -> QueryGraph | None:
    """The graph, as a new entry if it is large. None if the source changed meanwhile."""
    stamp, (quads, prefixes) = _stamp(source), read()
    if len(first := list(islice(quads, MIN_TRIPLES))) < MIN_TRIPLES:
        return QueryGraph.of_quads(first, prefixes)
    folder.mkdir(0o700, parents=True, exist_ok=True)
    entry, draft = folder / _digest(source), Path(mkdtemp(prefix=_DRAFT, dir=folder))
    try:
        facts = {"source": str(source.resolve()), "stamp": stamp, "prefixes": prefixes}
        _write(draft, chain(first, quads), facts)
        if _stamp(source) != stamp:
            return None
        with suppress(OSError):  # another process made it first
            draft.rename(entry)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    _tidy(folder)
    return _open(entry)


def _write(draft: Path, quads: Iterator[Quad], facts: dict[str, Any]) -> None:
    store = Store(draft / _STORE)
    store.bulk_extend(quads)
    store.flush()
    del store  # this closes its files
    with replacing(draft / _MANIFEST) as file:
        file.write(json.dumps(facts | {"bytes": _size(draft)}).encode())


def _tidy(folder: Path) -> int:
    """Keep the latest sound entry of each unchanged source, while there is room. Gives how many."""
    sources: set[str] = set()
    total = 0
    for entry in sorted(folder.glob("*"), key=os.path.getmtime, reverse=True):
        if entry.name.startswith(_DRAFT):
            if time.time() - entry.stat().st_mtime > _DRAFT_SECONDS:
                _remove(entry)
            continue
        with suppress(OSError, ValueError, KeyError):
            manifest, size = _manifest(entry), _size(entry)
            source, fits = manifest["source"], not total or total + size <= MAX_BYTES
            is_sound = manifest["stamp"] == _stamp(Path(source)) and manifest["bytes"] == size
            if is_sound and fits and source not in sources:
                sources.add(source)
                total += size
                continue
        _remove(entry)
    return len(sources)


def _remove(entry: Path) -> None:
    """Whole or not at all: Windows renames no folder in which another process has files open."""
    with suppress(OSError):
        shutil.rmtree(entry.rename(entry.with_name(uuid4().hex)))


def _is_private(folder: Path) -> bool:
    """Whether only this user may enter it, once made. Windows keeps it in the user's profile."""
    if not hasattr(os, "geteuid") or not folder.exists():
        return True
    return folder.stat().st_uid == os.geteuid() and not folder.stat().st_mode & 0o077


def _digest(source: Path) -> str:
    with source.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    vocabulary = Path(str(files("semwum_ontologies") / "semwum.ttl"))
    code = [*sorted(Path(__file__).parents[1].rglob("*.py")), vocabulary]
    digest.update(repr([pyoxigraph.__version__, *map(_stamp, code)]).encode())
    return digest.hexdigest()


def _stamp(path: Path) -> list[int]:
    stat = path.stat()
    return [stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def _manifest(entry: Path) -> dict[str, Any]:
    return json.loads((entry / _MANIFEST).read_text())


def _size(entry: Path) -> int:
    return sum(file.stat().st_size for file in (entry / _STORE).iterdir())
