"""Writing outputs so that a failure leaves the earlier file whole."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from semwum.core.errors import SemwumError
from semwum.runtime.progress import notes

PathLike = str | os.PathLike[str]

_IN_USE = (5, 32, 33)  # Windows' codes for access denied, and for sharing and lock violations
_PAUSES = (0.02, 0.1, 0.4, 1, 2, 4, 8)  # seconds: a server may be loading a large model


@contextmanager
def replacing(path: PathLike, *, sync: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is completely written.

    Without `sync` it does not wait for the disk, so a power cut may leave it empty.
    """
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
                    _copy_owner_and_mode(target, draft)
                yield file
                if sync:
                    file.flush()
                    os.fsync(file.fileno())
            _replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from error


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Hold a file against any other semwum that would change it, waiting for one that does."""
    from filelock import FileLock, Timeout

    target = Path(path).resolve()
    if not target.is_file():  # there is nothing to lose yet
        yield
        return
    lock = FileLock(target.with_name(f".{target.name}.lock"), mode=0o666)
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            notes.info("Another semwum is changing %s. Waiting for it to finish.", path)
            lock.acquire()
    except OSError as error:
        raise _unwritable(path, error) from error
    try:
        yield
    finally:
        lock.release()


def _replace(draft: Path, target: Path) -> None:
    """Windows replaces no file that a program has open, such as a server or a virus scanner."""
    for pause in (*_PAUSES, None):
        try:
            draft.replace(target)
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE:
                raise
            if pause is None:
                raise SemwumError(
                    f"Cannot replace {target}: another program has it open, or it is read-only. "
                    "Close it there, or write to another name."
                ) from error
            time.sleep(pause)


def _copy_owner_and_mode(source: Path, copy: Path) -> None:
    """Only root may give a file away, but a member of its group may keep that."""
    if hasattr(os, "chown"):
        for owner in (-1, source.stat().st_uid):
            with suppress(PermissionError):
                os.chown(copy, owner, source.stat().st_gid)
    shutil.copymode(source, copy)


def _unwritable(path: PathLike, error: OSError) -> SemwumError:
    return SemwumError(
        f"Cannot write {path}: {error.strerror or error}. "
        "Check that its folder exists, is writable and has room."
    )
