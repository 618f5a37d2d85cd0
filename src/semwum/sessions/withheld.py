"""Showing a site's owner what is withheld, by folder."""

from collections.abc import Sequence

import polars as pl

from semwum.urls import holds_secret, page_key


def folder_globs(withheld: Sequence[str], public: Sequence[str]) -> list[str]:
    """For each withheld URL, a glob of its folder: the widest that holds no public page.

    Failing that, it is the pages right beside the URL. No glob spells out a secret.
    """
    open_folders = {folder for url in ["/", *public] for folder in _folders(f"{_path(url)}/")}
    parents = {folder for url in withheld for folder in _folders(_path(url))}

    def glob(url: str) -> str:
        path = _path(url)
        folders = _folders(f"{path}/" if path in parents else path)
        safe = [folder for folder in folders if not holds_secret(folder)]
        closed = next((folder for folder in safe if folder not in open_folders), None)
        if closed is None and len(safe) == len(folders):
            return f"{path.rpartition('/')[0]}/*"
        return f"{safe[-1] if closed is None else closed}/**"

    return list(map(glob, withheld))


def folder_totals(pages: pl.DataFrame, views: int) -> pl.DataFrame:
    """The `pages`, `views` and `share` of all `views` in each `folder`, the most viewed first."""
    totals = (
        pages.drop_nulls("folder").group_by("folder").agg(pages=pl.len(), views=pl.sum("views"))
    )
    return totals.with_columns(share=pl.col("views") / views).sort(
        "views", "folder", descending=[True, False]
    )


def _path(url: str) -> str:
    return "/" + page_key(url).partition("?")[0].lstrip("/")


def _folders(path: str) -> list[str]:
    """Those above a path, widest first. The root is the empty one."""
    segments = path.split("/")
    return ["/".join(segments[:depth]) for depth in range(1, len(segments))]
