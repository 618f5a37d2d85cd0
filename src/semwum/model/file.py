"""The model file: a ZIP of a JSON manifest, compressed `.npy` arrays and raw bytes, with no code.

`schema` says what is stored. Values are read back by type hints, so the file names no class.
"""

import json
import zipfile
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from functools import cache, partial
from pathlib import Path
from types import NoneType, SimpleNamespace, UnionType
from typing import IO, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
from scipy.sparse import csr_array
from xopen import xopen

from semwum.core.errors import SemwumError
from semwum.io.files import PathLike, replacing
from semwum.model.contents import Contents
from semwum.model.migrations import migrate, with_current_rules
from semwum.model.schema import DERIVED, FACTS, FORMAT, NOT_FACTS
from semwum.runtime.packing import Spilled

MANIFEST = "semwum.json"
MAX_EXPANSION = 1000  # the size of the arrays over that of the file. About 4 is usual
Stored = TypeVar("Stored", bound=Contents)


def write_file(contents: Contents, path: PathLike) -> None:
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        writer = _Writer(archive)
        facts = writer.write(contents, "model")
        derived = {
            name: {"signature": kind.signature(), "value": writer.write(part, name, derived=True)}
            for name, kind in DERIVED.items()
            if (part := getattr(contents, name)) is not None
        }
        manifest = {"format": FORMAT, "model": facts, "derived": derived}
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest))


def is_model(path: PathLike) -> bool:
    """Whether a file is meant as a model, even a damaged one."""
    if Path(path).suffix == ".semwum":
        return True
    if not (Path(path).is_file() and zipfile.is_zipfile(path)):
        return False
    with zipfile.ZipFile(path) as archive:
        return MANIFEST in archive.namelist()


def read_file(kind: type[Stored], path: PathLike) -> Stored:
    try:
        with zipfile.ZipFile(path) as archive:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise zipfile.BadZipFile  # only `_Reader.array` unpacks, within a limit
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] > FORMAT:
                raise SemwumError(
                    f"{path} was written by a newer semwum (model format {manifest['format']}; "
                    f"this one reads up to {FORMAT}). Upgrade semwum, or mine the logs again."
                )
            version = manifest["format"]
            return with_current_rules(_Reader(archive).contents(manifest, kind), version)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise SemwumError(
            f"Cannot read the model {path}: {error.strerror}. Give a file written by `semwum mine`."
        ) from error
    except SemwumError:
        raise
    except Exception as error:  # damage can surface anywhere in ZIP, JSON or array decoding
        raise SemwumError(
            f"{path} is not a semwum model, or it is damaged. Make one with `semwum mine`."
        ) from error


def _stored_names(kind: Any, derived: bool) -> dict[str, str]:
    """For each stored name of a dataclass, its field."""
    known = next((base for base in kind.__mro__ if base in FACTS), object)
    own = [field.name for field in fields(kind)]
    names = FACTS.get(known, dict(zip(own, own, strict=True)) if derived else {})
    if differing := set(own) ^ {*names.values(), *NOT_FACTS.get(known, ())}:
        raise TypeError(f"{kind.__name__} and model/schema.py disagree on {sorted(differing)}.")
    return names


class _Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.names: dict[int, str] = {}  # an object that several parts share is written once

    def write(self, value: Any, name: str, derived: bool = False) -> Any:
        if isinstance(value, bytes | Spilled):
            self.archive.writestr(zipfile.ZipInfo(f"{name}.bin"), bytes(value))
            return f"{name}.bin"
        if is_dataclass(value):
            if (first := self.names.setdefault(id(value), name)) != name:
                return first
            names = _stored_names(type(value), derived)
            value = {stored: getattr(value, field) for stored, field in names.items()}
        if isinstance(value, csr_array):
            parts = [value.data, value.indices, value.indptr]
            return {"parts": self.write(parts, name), "shape": [int(n) for n in value.shape]}
        if isinstance(value, np.ndarray):
            info = zipfile.ZipInfo(f"{name}.npy.zst")
            with (
                self.archive.open(info, "w", force_zip64=True) as member,
                _zstd(member, "wb") as out,
            ):
                np.save(out, value, allow_pickle=False)
            return info.filename
        if isinstance(value, dict):
            return {key: self.write(item, f"{name}/{key}", derived) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [
                item if isinstance(item, str) else self.write(item, f"{name}/{at}", derived)
                for at, item in enumerate(value)
            ]
        return value.item() if isinstance(value, np.generic) else value


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.objects: dict[str, Any] = {}
        self.bytes_left = MAX_EXPANSION * sum(member.compress_size for member in archive.infolist())

    def contents(self, manifest: dict[str, Any], kind: type[Stored]) -> Stored:
        manifest = migrate(manifest, self.array)
        facts, derived = self.read(manifest["model"], kind, "model"), {}
        for name, part in DERIVED.items():
            with suppress(Exception):  # one that is absent or unreadable is learned again
                if (stored := manifest["derived"][name])["signature"] == part.signature():
                    derived[name] = self.read(stored["value"], part, name)
        return replace(facts, **derived)

    def read(self, value: Any, kind: Any, name: str) -> Any:
        kind = getattr(kind, "__value__", kind)  # through a type alias, as NDArray may be
        origin, inner = get_origin(kind) or kind, get_args(kind)
        if value is None or inner == (str,):
            return value
        if origin in (Union, UnionType):
            return self.read(value, next(k for k in inner if k is not NoneType), name)
        if is_dataclass(origin):
            return self.objects[value] if isinstance(value, str) else self.build(value, kind, name)
        if origin is csr_array:
            matrix = csr_array(tuple(map(self.array, value["parts"])), shape=tuple(value["shape"]))
            matrix.check_format()
            return matrix
        if origin is np.ndarray:
            return self.array(value)
        if origin is bytes:
            return self.archive.read(value)
        if origin is dict:
            return {key: self.read(item, inner[1], f"{name}/{key}") for key, item in value.items()}
        if origin in (list, tuple):
            kinds = inner if origin is tuple and inner[-1] is not ... else inner[:1] * len(value)
            items = enumerate(zip(value, kinds, strict=True))
            return origin(self.read(item, kind, f"{name}/{at}") for at, (item, kind) in items)
        return value

    def build(self, value: dict[str, Any], kind: Any, name: str) -> Any:
        hints, names = _hints(kind), _stored_names(kind, derived=True)
        parts = {
            names[stored]: self.read(item, hints[names[stored]], f"{name}/{stored}")
            for stored, item in value.items()
            if stored in names
        }
        self.objects[name] = kind(**parts)
        return self.objects[name]

    def array(self, name: str | np.ndarray) -> np.ndarray:
        if isinstance(name, np.ndarray):  # a migration made it
            return name
        with self.archive.open(name) as member:
            stream = _zstd(member, "rb") if name.endswith(".zst") else member  # since format 3
            with stream:
                limited = SimpleNamespace(read=partial(self.within_limit, stream))
                return np.lib.format.read_array(limited, allow_pickle=False)

    def within_limit(self, stream: IO[bytes], size: int) -> bytes:
        """Read on, unless a small file would unpack to a huge one."""
        self.bytes_left -= size
        if self.bytes_left < 0:
            raise zipfile.BadZipFile
        return stream.read(size)


def _zstd(member: IO[bytes], mode: Literal["rb", "wb"]) -> IO[bytes]:
    return xopen(member, mode, format="zst", threads=0)


_hints = cache(get_type_hints)
