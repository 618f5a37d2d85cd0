"""Mining from end to end, and the model that it gives."""

from semwum.model.drift import Drift
from semwum.model.file import is_model
from semwum.model.mining import as_hierarchy, fit, mine
from semwum.model.model import Model, as_model, load
from semwum.model.settings import Settings
from semwum.model.updating import update

__all__ = [
    "Drift",
    "Model",
    "Settings",
    "as_hierarchy",
    "as_model",
    "fit",
    "is_model",
    "load",
    "mine",
    "update",
]
