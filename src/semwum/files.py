"""Writing outputs so that a failure leaves the earlier file whole."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from semwum.arguments import several
from semwum.errors import SemwumError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is completely written."""
    try:
        if Path(path).exists() and not Path(path).is_file():  # a device or pipe is not replaced
            with Path(path).open("wb") as file:
                yield file
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{uuid4().hex}.part")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SemwumError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Check that its folder exists, is writable and has room."
        ) from error


def refuse_to_replace(
    outputs: PathLike | Iterable[PathLike | None] | None, inputs: Iterable[PathLike | None]
) -> None:
    """An output holds less than the input that it was made from, so it never takes its place."""
    read = [Path(name).resolve() for name in inputs if name]
    for output in filter(None, several(outputs)):
        if Path(output).resolve() in read:
            raise SemwumError(
                f"{output} is also an input, and would be lost. Write to another name."
            )
