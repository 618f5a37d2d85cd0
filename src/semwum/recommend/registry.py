"""Choosing a method by name, and building it with its options."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from inspect import signature
from typing import Any

from semwum.core.errors import SemwumError
from semwum.core.registry import Registry
from semwum.recommend.base import Recommender, Usage
from semwum.recommend.methods import METHOD_NAMES

Method = Callable[..., Recommender]

recommenders: Registry[Method] = Registry(
    "method",
    "semwum.recommenders",
    {name: import_module(f"semwum.recommend.methods.{name}").METHOD for name in METHOD_NAMES},
)


def option_names(method: str | Method) -> list[str]:
    """The options that a method takes."""
    factory = recommenders[method] if isinstance(method, str) else method
    if config := getattr(factory, "Config", None):
        return list(signature(config).parameters)
    return list(signature(factory).parameters)[1:]


@dataclass(frozen=True)
class MethodSpec:
    """A method with its options, checked but not yet built.

    Parameters
    ----------
    method : str or class
        A name in `recommenders`, or a class that is built from a `Usage`.
    options : mapping, optional
        Values for the method's options.

    Examples
    --------
    >>> MethodSpec("ease", {"penalty": 10})
    MethodSpec(method='ease', options={'penalty': 10})
    """

    method: str | Method
    options: Mapping[str, Any] = field(default_factory=dict)
    factory: Method = field(init=False, repr=False, compare=False)  # a worker may lack the name

    def __post_init__(self) -> None:
        factory = recommenders[self.method] if isinstance(self.method, str) else self.method
        if not callable(factory):
            raise SemwumError(f"`method=` is a name or a recommender class, not {factory!r}.")
        object.__setattr__(self, "factory", factory)
        try:
            if config := getattr(factory, "Config", None):
                signature(config).bind(**self.options)
                config(**self.options)
            else:
                signature(factory).bind(None, **self.options)
        except TypeError as error:
            taken = ", ".join(option_names(factory)) or "no options"
            raise SemwumError(f"The method {self.name!r} {error}. It takes {taken}.") from error

    @property
    def name(self) -> str:
        return getattr(self.method, "__name__", str(self.method))

    @property
    def is_baseline(self) -> bool:
        return getattr(self.factory, "is_baseline", False)

    @property
    def is_simple(self) -> bool:
        """Whether it is a rule that anyone can follow. The report compares with those."""
        return getattr(self.factory, "is_simple", False)

    @property
    def summary(self) -> str:
        """How it chooses pages: its class's `summary`, or else the first line of its docstring."""
        described = getattr(self.factory, "summary", None) or self.factory.__doc__ or ""
        return described.strip().partition("\n")[0]

    def build(self, usage: Usage) -> Recommender:
        """The recommender, trained on `usage`."""
        if config := getattr(self.factory, "Config", None):
            return self.factory(usage, config(**self.options))
        return self.factory(usage, **self.options)
