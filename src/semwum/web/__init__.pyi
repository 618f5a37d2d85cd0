from .shards import INDEX as INDEX
from .widget import SCRIPT as SCRIPT
from .widget import write_widget as write_widget
