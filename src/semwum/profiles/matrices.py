"""The similarity and membership matrices, made a block of rows at a time."""

import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from semwum.core.arrays import Floats, Ints, batches, descending
from semwum.core.errors import SemwumError
from semwum.hierarchy import Hierarchy
from semwum.io.files import PathLike, replacing
from semwum.profiles.audiences import Audiences
from semwum.profiles.potentials import membership
from semwum.runtime.progress import stage
from semwum.sessions import Sessions
from semwum.similarity import (
    PageSimilarity,
    SessionSimilarity,
    SessionVectors,
    dissimilarity,
    similarity_to,
)
from semwum.tables import csv_bytes

MAX_CELLS = 2_500_000_000  # 50,000 by 50,000, or 10 GB in single precision
SQUARE_BLOCK, NARROW_BLOCK = 128, 50_000  # rows
SEPARATORS = {".csv": ",", ".tsv": "\t"}


@dataclass(frozen=True, eq=False)
class Matrix:
    """A matrix that is computed on demand, a block of rows at a time.

    Attributes
    ----------
    rows, columns : list of str
        Their names: a page's URL, or a session's position in the model, oldest first.

    Examples
    --------
    >>> import semwum
    >>> usage = semwum.load("site.semwum").usage
    >>> matrix = session_matrix(usage.sessions, usage.session_similarity, limit=200)
    >>> [block.shape for names, block in matrix.blocks()]
    [(128, 200), (72, 200)]
    >>> matrix.to_array().shape
    (200, 200)
    >>> matrix.write("sessions.npz")
    """

    row_kind: str
    rows: list[str]
    columns: list[str]
    compute: Callable[[Ints], Floats]  # some rows, by position
    block_rows: int

    def __repr__(self) -> str:
        return f"<Matrix of {len(self.rows):,} by {len(self.columns):,}>"

    def blocks(self) -> Iterator[tuple[list[str], Floats]]:
        """Yield the names and the values of some rows at a time."""
        for chosen in batches(np.arange(len(self.rows)), self.block_rows):
            values = np.ascontiguousarray(self.compute(chosen), np.float32)
            yield self.rows[chosen[0] : chosen[-1] + 1], values.clip(0, 1)

    def to_array(self) -> Floats:
        """Return the whole matrix, in single precision."""
        self._check_size()
        return np.vstack([np.zeros((0, len(self.columns)), "f"), *(b for _, b in self.blocks())])

    def write(self, path: PathLike) -> None:
        """Save the matrix, without ever holding all of it.

        Parameters
        ----------
        path : path
            Ends in `.csv`, `.tsv`, or `.npz` for the arrays `values`, `rows` and `columns`.
        """
        suffix = Path(path).suffix.lower()
        if suffix not in (*SEPARATORS, ".npz"):
            raise SemwumError(
                f"Cannot write a matrix as {path}. End the name in .csv, .tsv or .npz."
            )
        self._check_size()
        with replacing(path) as file, stage("Writing the matrix", len(self.rows)) as advance:
            written = self._npz(file) if suffix == ".npz" else self._text(file, SEPARATORS[suffix])
            for rows in written:
                advance(rows)

    def _check_size(self) -> None:
        if len(self.rows) * len(self.columns) > MAX_CELLS:
            raise SemwumError(
                f"A matrix of {len(self.rows):,} by {len(self.columns):,} has more than "
                f"{MAX_CELLS:,} values. Choose a part of it with `limit=`."
            )

    def _text(self, file: BinaryIO, separator: str) -> Iterator[int]:
        def write(frame: pl.DataFrame) -> None:
            file.write(csv_bytes(frame, separator).partition(b"\n")[2])

        write(pl.DataFrame([[self.row_kind, *self.columns]], orient="row"))
        for names, values in self.blocks():
            write(pl.from_numpy(values.round(6), orient="row").insert_column(0, pl.Series(names)))
            yield len(names)

    def _npz(self, file: BinaryIO) -> Iterator[int]:
        with zipfile.ZipFile(file, "w") as archive:
            for name, labels in {"rows": self.rows, "columns": self.columns}.items():
                with archive.open(f"{name}.npy", "w") as entry:
                    np.save(entry, np.array(labels, str))
            with archive.open("values.npy", "w", force_zip64=True) as entry:
                shape = (len(self.rows), len(self.columns))
                header = {"descr": "<f4", "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(entry, header)
                for names, values in self.blocks():
                    entry.write(values.astype("<f4").tobytes())
                    yield len(names)


def page_matrix(
    hierarchy: Hierarchy, similarity: PageSimilarity, limit: int | None = None
) -> Matrix:
    """The similarity of each two public pages.

    Parameters
    ----------
    hierarchy : Hierarchy
        The pages and their views.
    similarity : PageSimilarity
        A measure over that hierarchy.
    limit : int, optional
        Keep only this many of the most viewed pages.

    Returns
    -------
    Matrix
        Pages by pages, most viewed first.

    Examples
    --------
    >>> import semwum
    >>> usage = semwum.load("site.semwum").usage
    >>> page_matrix(usage.hierarchy, usage.page_similarity, limit=3)
    <Matrix of 3 by 3>
    """
    pages = descending(hierarchy.views)
    pages = pages[hierarchy.pages.public[pages]][: _valid_limit(limit)]
    urls = [hierarchy.pages.urls[page] for page in pages.tolist()]

    def compute(rows: Ints) -> Floats:
        return similarity_to(similarity, pages[rows], len(hierarchy.pages))[pages].T

    return Matrix("page", urls, urls, compute, SQUARE_BLOCK)


def session_matrix(
    sessions: Sessions, similarity: SessionSimilarity, limit: int | None = None
) -> Matrix:
    """The similarity of each two sessions.

    Parameters
    ----------
    sessions : Sessions
        The model's sessions.
    similarity : SessionSimilarity
        The measure that the model was mined with.
    limit : int, optional
        Keep only this many of the newest sessions.

    Returns
    -------
    Matrix
        Sessions by sessions, oldest first.

    Examples
    --------
    >>> import semwum
    >>> usage = semwum.load("site.semwum").usage
    >>> session_matrix(usage.sessions, usage.session_similarity, limit=300)
    <Matrix of 300 by 300>
    """
    chosen, names = _newest(sessions, limit)
    vectors = SessionVectors.of(sessions.take(chosen))

    def compute(rows: Ints) -> Floats:
        return 1 - dissimilarity(similarity, vectors, vectors.take(rows))

    return Matrix("session", names, names, compute, SQUARE_BLOCK)


def membership_matrix(
    sessions: Sessions,
    similarity: SessionSimilarity,
    audiences: Audiences,
    limit: int | None = None,
) -> Matrix:
    """Each session's fuzzy membership of RFSC's clusters (equation 2).

    Parameters
    ----------
    sessions : Sessions
        The model's sessions.
    similarity : SessionSimilarity
        The measure that the model was mined with.
    audiences : Audiences
        The model's profiles and clusters.
    limit : int, optional
        Keep only this many of the newest sessions.

    Returns
    -------
    Matrix
        Sessions by clusters. A cluster is named by its prototype's session.

    Examples
    --------
    >>> import semwum
    >>> usage = semwum.load("site.semwum").usage
    >>> matrix = membership_matrix(usage.sessions, usage.session_similarity, usage.audiences)
    >>> len(matrix.columns) == len(usage.audiences.clustering.prototypes)
    True
    """
    chosen, names = _newest(sessions, limit)
    clustering = audiences.clustering
    prototypes = SessionVectors.of(sessions.take(clustering.prototypes))

    def compute(rows: Ints) -> Floats:
        vectors = SessionVectors.of(sessions.take(chosen[rows]))
        return membership(dissimilarity(similarity, vectors, prototypes), clustering.gamma).T

    return Matrix("session", names, list(map(str, clustering.prototypes)), compute, NARROW_BLOCK)


def profile_matrix(sessions: Sessions, audiences: Audiences, limit: int | None = None) -> Matrix:
    """Each session's probability of each profile.

    Parameters
    ----------
    sessions : Sessions
        The model's sessions.
    audiences : Audiences
        The model's profiles and clusters.
    limit : int, optional
        Keep only this many of the newest sessions.

    Returns
    -------
    Matrix
        Sessions by profiles, which are named by their labels. Each row sums to 1.

    Examples
    --------
    >>> import semwum
    >>> usage = semwum.load("site.semwum").usage
    >>> profile_matrix(usage.sessions, usage.audiences, limit=10).columns[0]
    'Admissions'
    """
    chosen, names = _newest(sessions, limit)
    labels = [profile.label for profile in audiences.profiles]

    def compute(rows: Ints) -> Floats:
        return audiences.predict_proba(sessions.take(chosen[rows]))

    return Matrix("session", names, labels, compute, NARROW_BLOCK)


def _newest(sessions: Sessions, limit: int | None) -> tuple[Ints, list[str]]:
    chosen = np.arange(len(sessions))[::-1][: _valid_limit(limit)][::-1]
    return chosen, list(map(str, chosen.tolist()))


def _valid_limit(limit: int | None) -> int | None:
    if limit is not None and limit < 1:
        raise SemwumError(f"A matrix cannot be limited to {limit} rows. Ask for 1 or more.")
    return limit
