from .widget import DATA as DATA
from .widget import SCRIPT as SCRIPT
from .widget import write_widget as write_widget
