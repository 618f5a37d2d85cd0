"""Learning only once from the same data, for tests that mine one log again and again.

Tests of learning itself, of its determinism or of the workers must not use this.
"""

import pickle
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from hashlib import sha256
from unittest.mock import patch

from semwum.profiles.groups.grouping import Grouping
from semwum.recommend.blend import model


def _remembering(function):
    results = {}

    def remembered(*arguments):
        key = sha256(b"".join(_content(arguments))).digest()
        if key not in results:
            results[key] = function(*arguments)
        return results[key]

    return remembered


_train, _stable = _remembering(model.train), _remembering(Grouping.stable)


@contextmanager
def remembered_training():
    """A context in which blend's networks and the groups are reused, given the same arguments."""
    with patch.object(model, "train", _train), patch.object(Grouping, "stable", _stable):
        yield


def _content(values):
    """The bytes of each value. Those of a dataclass leave out what it has cached."""
    for value in values:
        if is_dataclass(value):
            yield from _content(getattr(value, field.name) for field in fields(value))
        elif isinstance(value, tuple):
            yield from _content(value)
        elif hasattr(value, "indptr"):
            yield from _content([value.shape, value.data, value.indices, value.indptr])
        else:
            yield pickle.dumps(value)
