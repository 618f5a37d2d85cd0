"""Sentence vectors from an ONNX model that the user names, cached on disk."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from semwum.core.arrays import Floats, unit_vectors
from semwum.core.errors import SemwumError
from semwum.io.files import PathLike
from semwum.runtime.progress import notes, stage

MAX_TOKENS = 256
_MAX_CHARACTERS = 20 * MAX_TOKENS  # more never fits, so it is not tokenised
_BATCH = 16
_PACKAGES = ("huggingface_hub", "onnxruntime", "tokenizers")
_EXAMPLE = "Give a folder or a hub model with `tokenizer.json` and `model.onnx`, such as "
_EXAMPLE += "Xenova/all-MiniLM-L6-v2."


class Embedder:
    """A sentence model: a folder, or else the name of a model on the Hugging Face hub."""

    def __init__(self, name: PathLike) -> None:
        if not all(map(find_spec, _PACKAGES)):
            raise SemwumError("`embedder=` needs an extra. Run: pip install 'semwum[embed]'")
        self.name = str(name)
        self._tokenizer_file = self._file("tokenizer.json")
        self._model_file = self._file("onnx/model.onnx", "model.onnx")

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text, from its first MAX_TOKENS tokens; zeros for a blank one."""
        texts = [text.strip()[:_MAX_CHARACTERS] for text in texts]
        keys = {text: hashlib.sha256(text.encode(errors="replace")).digest() for text in texts}
        found: dict[str, Floats] = {}
        with self._cache() as cache, stage("Embedding texts"):
            for text, key in keys.items():
                for (stored,) in cache.execute("SELECT vector FROM vectors WHERE key = ?", [key]):
                    found[text] = np.frombuffer(stored, np.float32)
            missing = sorted(keys.keys() - found.keys(), key=lambda text: (len(text), text))
            for start in range(0, len(missing), _BATCH):
                batch = missing[start : start + _BATCH]
                found.update(zip(batch, self._run(batch), strict=True))
                rows = [(keys[text], found[text].tobytes()) for text in batch]
                with cache:
                    cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
        return np.array([found[text] * bool(text) for text in texts], np.float32)

    def _run(self, texts: list[str]) -> Floats:
        """The mean of each text's token vectors, unless the model pools them itself."""
        tokenizer, session = self._loaded
        encoded = tokenizer.encode_batch(texts)
        mask = np.array([one.attention_mask for one in encoded], np.int64)
        inputs = {
            "input_ids": np.array([one.ids for one in encoded], np.int64),
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(mask),
        }
        wanted = {one.name for one in session.get_inputs()}
        if not wanted <= inputs.keys():
            raise SemwumError(f"{self.name} is not a sentence model. {_EXAMPLE}")
        names = [one.name for one in session.get_outputs()]
        output = "sentence_embedding" if "sentence_embedding" in names else names[0]
        [vectors] = session.run([output], {name: inputs[name] for name in wanted})
        if vectors.ndim == 3:
            vectors = (vectors * mask[:, :, None]).sum(axis=1)
        return unit_vectors(vectors).astype(np.float32)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from onnxruntime import InferenceSession
        from tokenizers import Padding, Tokenizer, Truncation

        try:
            tokenizer = Tokenizer.from_file(str(self._tokenizer_file))
            tokenizer.padding, tokenizer.truncation = Padding(), Truncation(MAX_TOKENS)
            session = InferenceSession(self._model_file, providers=["CPUExecutionProvider"])
            return tokenizer.compile(), session
        except Exception as error:  # neither library has a class for its errors
            raise SemwumError(f"Cannot load {self.name}: {error}. {_EXAMPLE}") from error

    def _file(self, *places: str) -> Path:
        """The first of these files that the model has, beside any such as `model.onnx_data`."""
        from huggingface_hub import snapshot_download

        folder, cause = self.name, ""
        for place in places:
            if not Path(self.name).is_dir():
                try:
                    folder = snapshot_download(self.name, allow_patterns=f"{place}*")
                except (OSError, ValueError) as error:
                    cause = f" ({type(error).__name__})"
            if (file := Path(folder, place)).is_file():
                return file
        raise SemwumError(f"Found no {places[-1]} in {self.name}{cause}. {_EXAMPLE}")

    @contextmanager
    def _cache(self) -> Iterator[sqlite3.Connection]:
        """This model's vectors by the hash of their text. The file is named by the model's hash."""
        digest = hashlib.sha256(b"%d" % MAX_TOKENS + self._tokenizer_file.read_bytes())
        for file in sorted(self._model_file.parent.glob(f"{self._model_file.name}*")):
            with file.open("rb") as weights:
                hashlib.file_digest(weights, lambda: digest)
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "semwum")
        table = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            cache = sqlite3.connect(folder / f"vectors-{digest.hexdigest()[:16]}.sqlite", 60)
            cache.execute(table)
        except (OSError, sqlite3.Error) as error:
            notes.warning("Vectors are not cached in %s: %s. Set XDG_CACHE_HOME.", folder, error)
            cache = sqlite3.connect(":memory:")
            cache.execute(table)
        with closing(cache):
            yield cache
