"""Opening older model files: one step for each format, from its manifest to the next one's.

A step works on stored names, never on classes. To change an array it reads it with `array(name)`,
and puts the new one in the manifest in place of that name.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Manifest = dict[str, Any]
ArrayReader = Callable[[str], np.ndarray]


def _from_format_1(manifest: Manifest, array: ArrayReader) -> Manifest:
    """Format 1 kept `blend` among the facts, without the names of its features. It is dropped."""
    facts = {name: value for name, value in manifest["model"].items() if name != "blend"}
    return {"format": 2, "model": facts, "derived": {}}


STEPS = {1: _from_format_1}


def migrate(manifest: Manifest, array: ArrayReader) -> Manifest:
    """The manifest in the current format."""
    while step := STEPS.get(manifest["format"]):
        manifest = step(manifest, array)
    return manifest
