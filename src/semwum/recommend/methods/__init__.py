"""The built-in methods. Each file is one: it has the method's name, and its class as `METHOD`.

Nothing is imported here, so that `semwum --help` can list them quickly.
"""

from pkgutil import iter_modules

METHOD_NAMES = tuple(module.name for module in iter_modules(__path__))
DEFAULT_METHOD = "blend"  # mining trains it ahead, and the model stores the result
