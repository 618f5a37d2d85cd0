"""Training blend only once on the same data, for tests that mine one log again and again.

Tests of training itself, of its determinism or of the workers must not use this.
"""

import pickle
from dataclasses import fields, is_dataclass
from hashlib import sha256
from unittest.mock import patch

from semwum.recommend.blend import model, training

_trained = {}


def remembered_training():
    """A context in which blend's training gives an earlier result, if it had the same arguments."""
    return patch.object(model, "train", _train)


def _train(*arguments, **named):
    key = sha256(b"".join(_content([*arguments, *named.items()]))).digest()
    if key not in _trained:
        _trained[key] = training.train(*arguments, **named)
    return _trained[key]


def _content(values):
    """The bytes of each value. Those of a dataclass leave out what it has cached."""
    for value in values:
        if is_dataclass(value):
            yield from _content(getattr(value, field.name) for field in fields(value))
        elif hasattr(value, "indptr"):
            yield from _content([value.shape, value.data, value.indices, value.indptr])
        else:
            yield pickle.dumps(value)
