"""The cache of large models' graphs."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from semwum.model import graph
from semwum.model.graph import query_graph
from semwum.rdf import bundled_queries, cache

SEEDS = 'SELECT ?seed { [] semwum:name "seed" ; semwum:value ?seed }'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Where entries go. Every graph counts as large."""
    monkeypatch.setattr(cache, "user_cache_path", lambda *_: tmp_path / "cache")
    monkeypatch.setattr(cache, "MIN_TRIPLES", 10)
    return tmp_path / "cache" / "graphs"


@pytest.fixture
def save(example_model, tmp_path):
    def saved(name="site", seed=0, never=()):
        model = example_model.withholding(never)
        settings = replace(model.settings, seed=seed)
        replace(model, settings=settings, blend=None).save(tmp_path / f"{name}.semwum")
        return tmp_path / f"{name}.semwum"

    return saved


def holds(entry, text):
    return cache.Store.read_only(str(entry / "store")).query(
        f'ASK {{ ?s ?p ?o FILTER(CONTAINS(STR(?o), "{text}")) }}'
    )


def test_a_repeated_query_reads_no_model_and_answers_alike(save, example_model, monkeypatch):
    query_graph(path := save())
    monkeypatch.delattr(graph, "read_file")
    cached, fresh = query_graph(path), query_graph(example_model)
    assert set(cached.store) == set(fresh.store)
    for query in [*bundled_queries(), "ASK { :Databases a skos:Concept }"]:
        assert cached.query(query).csv() == fresh.query(query).csv()


def test_the_command_answers_from_it_without_the_heavy_libraries(save, folder):
    expected = query_graph(path := save()).query("profiles").json()
    code = f"""if True:
        import pathlib, sys, semwum.rdf.cache, semwum_cli.main
        semwum.rdf.cache._folder = lambda: pathlib.Path({str(folder)!r})
        sys.modules["polars"] = sys.modules["scipy"] = None
        semwum_cli.main.run(["sparql", {str(path)!r}, "profiles", "--json"])
    """
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == expected


def test_a_changed_model_is_never_answered_from_the_cache(save, folder):
    path = save(seed=1)
    assert query_graph(path).query(SEEDS).rows == [(1,)]
    before, other = path.stat(), save("other", seed=2)
    path.write_bytes(other.read_bytes())  # the same file, size and time
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert query_graph(path).query(SEEDS).rows == [(2,)]
    assert len(list(folder.iterdir())) == 1


def test_another_version_of_the_code_makes_its_own(save, folder, monkeypatch):
    query_graph(path := save())
    [earlier] = folder.iterdir()
    monkeypatch.setattr(cache.pyoxigraph, "__version__", "next")
    query_graph(path)
    [later] = folder.iterdir()
    assert later != earlier


def test_it_is_private_and_keeps_nothing_that_the_model_no_longer_shows(save, folder):
    query_graph(save())
    assert folder.stat().st_mode & 0o777 == 0o700
    assert holds(*folder.iterdir(), "/news/")
    query_graph(path := save(never=("/news/**",)))
    assert not holds(*folder.iterdir(), "/news/")
    path.unlink()
    query_graph(save("other"))
    assert len(list(folder.iterdir())) == 1


def test_the_least_recently_used_make_room(save, folder, monkeypatch):
    query_graph(first := save("a", 1))
    monkeypatch.setattr(cache, "MAX_BYTES", 2.5 * cache._size(*folder.iterdir()))
    for path in (save("b", 2), first, save("c", 3)):
        query_graph(path)
    kept = {Path(cache._manifest(entry)["source"]).stem for entry in folder.iterdir()}
    assert kept == {"a", "c"}


@pytest.mark.parametrize("damage", ["store/*.sst", "store/CURRENT", "manifest.json"])
def test_a_damaged_entry_is_made_again(save, folder, damage):
    query_graph(path := save())
    for file in folder.glob(f"*/{damage}"):
        file.write_bytes(b"damaged")
    assert query_graph(path).query(SEEDS).rows == [(0,)]


def test_it_is_not_used_if_refused_shared_unwritable_or_needless(save, folder, cli, monkeypatch):
    assert cli("sparql", path := save(), "profiles", "--no-cache").status == 0
    assert not folder.exists()
    folder.mkdir(parents=True)
    folder.chmod(0o755)
    assert query_graph(path).query(SEEDS).rows == [(0,)]
    assert not any(folder.iterdir())
    shutil.rmtree(folder.parent)
    folder.parent.touch()
    assert query_graph(path).query(SEEDS).rows == [(0,)]
    folder.parent.unlink()
    monkeypatch.setattr(cache, "MIN_TRIPLES", 100_000)
    assert query_graph(path).query(SEEDS).rows == [(0,)]
    assert not folder.exists()
