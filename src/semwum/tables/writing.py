"""Writing a table, whole or not at all, so that no cell becomes a spreadsheet's formula."""

import io
from pathlib import Path

import polars as pl

from semwum.core.errors import SemwumError
from semwum.io.files import PathLike, replacing
from semwum.tables.cells import FORMULA

_ENDINGS = ("csv", "tsv", "parquet", "jsonl", "ndjson", "json", "txt")
_ISO_TIME = "%Y-%m-%dT%H:%M:%S%.fZ"
_COMPRESSIONS = ("gz", "bz2", "xz", "zst")


def table_format(path: PathLike) -> tuple[str, str | None]:
    """The format and the compression that a name ends in. With no ending, the format is CSV."""
    endings = Path(path).name.lower().split(".")[1:]
    packing = endings.pop() if endings and endings[-1] in _COMPRESSIONS else None
    ending = endings[-1] if endings and endings[-1].isalpha() else "csv"
    if ending not in _ENDINGS:
        raise SemwumError(
            f"Cannot write {path}. End its name in .csv, .tsv, .parquet, .jsonl or .json."
        )
    return ending, packing


def write_table(frame: pl.DataFrame, path: PathLike) -> None:
    """Write a table in the format and with the compression that the name ends in."""
    from xopen import xopen

    ending, packing = table_format(path)
    if ending != "parquet":
        frame = frame.with_columns(pl.col(pl.Datetime("us", "UTC")).dt.strftime(_ISO_TIME))
    if ending == "parquet":
        frame.write_parquet(buffer := io.BytesIO())
        content = buffer.getvalue()
    elif "json" in ending:
        content = (frame.write_json() if ending == "json" else frame.write_ndjson()).encode()
    else:
        content = csv_bytes(frame, "\t" if ending == "tsv" else ",")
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
