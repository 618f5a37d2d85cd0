from .core.errors import SemwumError as SemwumError
from .hierarchy import Hierarchy as Hierarchy
from .logs import LogSettings as LogSettings
from .model import Model as Model
from .model import diff as diff
from .model import load as load
from .model import mine as mine
from .model import remine as remine
from .model import update as update
from .profiles import Profile as Profile
from .profiles import RfscSettings as RfscSettings
from .recommend import Recommendation as Recommendation
from .runtime.workers import scheduler as scheduler
from .sessions import Sessions as Sessions

__version__: str
