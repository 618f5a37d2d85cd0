"""Sitemaps, lists of URLs, and tables of pages with their concepts."""

import csv
import io
import re
from collections import defaultdict
from itertools import islice
from urllib.parse import quote
from xml.etree import ElementTree

import polars as pl

from semwum.core.errors import SemwumError
from semwum.core.wording import counted, folded
from semwum.hierarchy.builder import HierarchyBuilder, local_name
from semwum.rdf import origin_of, plain_xml, valid_iri
from semwum.runtime.progress import notes
from semwum.tables import SEPARATORS, TITLE_LINES

TABLE_CONCEPT = "urn:semwum:concept:"
COLUMNS = {
    "page": ["url", "pattern", "glob", "path", "uri", "address", "loc", "url pattern"],
    "concept": ["subject", "topic", "category", "class", "label", "section", "concepts"],
}
_SHOWN = 5
_GLOB = re.compile(r"(?:^|/)\*|\*\*")


def sitemap_urls(text: str, name: str) -> list[str]:
    """The pages of a sitemap. An index has none: the sitemaps that it names are only listed."""
    try:
        root = ElementTree.fromstring(plain_xml(text, name))
    except ElementTree.ParseError as error:
        raise SemwumError(f"{name} is not a valid sitemap ({error}). Correct that line.") from error
    if parts := [loc.text or "" for loc in root.iterfind("{*}sitemap/{*}loc")]:
        notes.warning(
            "%s is an index, whose sitemaps are not fetched. Give them as further files: %s",
            name,
            ", ".join(part.strip() for part in parts),
        )
    return [url for loc in root.iterfind("{*}url/{*}loc") if (url := (loc.text or "").strip())]


def is_url_list(text: str) -> bool:
    """Whether most lines, below any title, are a URL and nothing else."""
    lines = _list_lines(text)
    bare = sum(_is_url(line) and len(line.split()) == 1 for line in lines)
    return bool(lines) and 2 * bare >= len(lines)


def listed_urls(text: str, name: str) -> list[str]:
    """The pages of a list. A glob is none: it needs a concept, which only a table can give."""
    is_page = {line: _is_url(line) and not _GLOB.search(line) for line in _list_lines(text)}
    if skipped := [line for line in is_page if not is_page[line]]:
        notes.warning(
            "Skipped %d lines of %s that are not URLs, such as %.80s",
            len(skipped),
            name,
            skipped[0],
        )
    return [line for line in is_page if is_page[line]]


def _list_lines(text: str) -> list[str]:
    """The lines from the first URL on, without comments and a spreadsheet's quotes."""
    lines = [line for raw in text.splitlines() if (line := raw.strip()) and line[0] != "#"]
    lines = [
        line[1:-1].replace('""', '"') if line[0] == line[-1] == '"' else line for line in lines
    ]
    start = next((at for at, line in enumerate(lines[:TITLE_LINES]) if _is_url(line)), len(lines))
    return lines[start:]


def starts_with_pairs(text: str) -> bool:
    """Whether this is a table of URLs and concepts that has no header."""
    lines = [line for line in islice(io.StringIO(text, newline=None), TITLE_LINES) if line.strip()]
    tables = (
        csv.reader([line[:10_000] for line in lines], delimiter=s) for s in SEPARATORS.strip(" ")
    )
    return any(rows and all(map(_is_pair, rows)) for rows in map(list, tables))


def add_table(builder: HierarchyBuilder, table: pl.DataFrame, name: str) -> None:
    """Add pages and globs. A concept that the builder lacks is made."""
    concepts = _ConceptLookup(builder, name)
    for page, concept in table.select("page", "concept").iter_rows():
        iri = concept and concepts.find(concept)
        if not page:
            builder.concepts.add(iri)
        elif "*" in page:
            builder.patterns += [(page, iri)] if iri else []
        elif iri or _is_url(page):
            builder.pages.add(page)
            builder.claims += [(page, iri)] if iri else []
    if concepts.had_any and concepts.made:
        notes.warning(
            "%s names %s that the ontology lacks, now placed under the root: %s",
            name,
            counted(len(concepts.made), "concept"),
            ", ".join(concepts.made[:_SHOWN]),
        )


class _ConceptLookup:
    """Finds a concept by its IRI, label, local name or synonym, in that order; or makes it."""

    def __init__(self, builder: HierarchyBuilder, source: str) -> None:
        self._builder, self._source = builder, source
        self._iris = builder.all_concepts()
        self._by_label: dict[str, list[str]] = defaultdict(list)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_synonym: dict[str, list[str]] = defaultdict(list)
        for iri in sorted(self._iris):
            for key in set(map(_concept_key, builder.synonyms.get(iri, ()))):
                self._by_synonym[key].append(iri)
            self._by_label[_concept_key(builder.labels.get(iri, ""))].append(iri)
            self._by_name[_concept_key(local_name(iri))].append(iri)
        self.had_any = any(not iri.startswith(TABLE_CONCEPT) for iri in self._iris)
        self.made: list[str] = []

    def find(self, name: str) -> str:
        if (iri := name.strip("<>")) in self._iris:
            return iri
        is_iri = bool(origin_of(iri)) or iri.startswith("urn:")
        unprefixed = re.sub(r"^[\w-]*:(?=\S)", "", name)
        key, local = _concept_key(name), _concept_key(unprefixed)
        found = self._by_label.get(key) or self._by_name.get(local) or self._by_synonym.get(key, [])
        found = [iri for iri in found if iri not in self._builder.deprecated] or found
        if len(found) > 1:
            raise SemwumError(
                f"In {self._source}, {name!r} could mean {' or '.join(found[:_SHOWN])}. "
                "Write the IRI of the one that you mean."
            )
        if found:
            return found[0]
        self.made.append(name)
        if is_iri:
            self._iris.add(iri := valid_iri(iri))
        else:
            iri = TABLE_CONCEPT + quote(_concept_key(name).replace(" ", "_"), safe="")
            self._builder.labels[iri] = " ".join(name.split())
            self._by_label[_concept_key(name)].append(iri)
        return iri


def _concept_key(name: str) -> str:
    return folded(name.replace("_", " ")).rstrip(".")


def _is_url(line: str) -> bool:
    return line.startswith(("/", "*")) or bool(origin_of(line))


def _is_pair(row: list[str]) -> bool:
    return len(row) == 2 and (_is_url(row[0].strip()) or not any(row))
