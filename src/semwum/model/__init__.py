"""Mining from end to end, and the model that it gives."""

from semwum.model.drift import Drift
from semwum.model.mining import fit, mine
from semwum.model.model import Model, load
from semwum.model.settings import Settings
from semwum.model.updating import update

__all__ = ["Drift", "Model", "Settings", "fit", "load", "mine", "update"]
