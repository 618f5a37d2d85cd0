"""Writing a table, whole or not at all, so that no cell becomes a spreadsheet's formula."""

import io
from pathlib import Path

import polars as pl

from semwum.files import PathLike, replacing
from semwum.tables.cells import FORMULA


def write_table(frame: pl.DataFrame, path: PathLike) -> None:
    """Write the format and the compression that the name ends in; by default, CSV."""
    from xopen import xopen

    name = Path(Path(path).name.lower())
    packing = name.suffix[1:] if name.suffix in (".gz", ".bz2", ".xz", ".zst") else None
    suffix = (Path(name.stem) if packing else name).suffix
    if suffix == ".parquet":
        frame.write_parquet(buffer := io.BytesIO())
        content = buffer.getvalue()
    elif suffix in (".jsonl", ".ndjson"):
        content = frame.write_ndjson().encode()
    else:
        content = csv_bytes(frame, "\t" if suffix == ".tsv" else ",")
    with replacing(path) as file:
        if packing:
            with xopen(file, "wb", format=packing, threads=0) as packed:
                packed.write(content)
        else:
            file.write(content)


def csv_bytes(frame: pl.DataFrame, separator: str = ",") -> bytes:
    """CSV in which an apostrophe disarms any text that starts as a formula does."""
    inert = frame.with_columns(pl.col(pl.String).str.replace(f"^{FORMULA}", "'$1"))
    inert.write_csv(buffer := io.BytesIO(), separator=separator)
    return buffer.getvalue()
