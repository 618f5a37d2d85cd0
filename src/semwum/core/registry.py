"""Measures and methods by name: built in, registered in code, or offered by a package."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from semwum.core.errors import SemwumError

Factory = TypeVar("Factory")


class Registry(Generic[Factory]):
    """The similarities or recommenders of one kind, by name. `register` adds one of your own.

    Examples
    --------
    >>> from semwum.similarity import page_similarities
    >>> "sesm" in list(page_similarities)
    True
    """

    def __init__(self, kind: str, group: str, built_in: dict[str, Factory]) -> None:
        self.kind, self.group = kind, group
        self.built_in = frozenset(built_in)
        self.factories = dict(built_in)

    def register(self, name: str, factory: Factory) -> None:
        """Make a factory known by `name` in this process."""
        if name in self.built_in:
            raise SemwumError(f"The {self.kind} {name!r} is built in. Give yours another name.")
        self.factories[name] = factory

    def __iter__(self) -> Iterator[str]:
        """The names that are built in, registered or already loaded."""
        return iter(list(self.factories))

    def __getitem__(self, name: str) -> Factory:
        if name not in self.factories:
            self.factories[name] = self._installed(name)
        return self.factories[name]

    def _installed(self, name: str) -> Factory:
        from importlib.metadata import entry_points

        offered = entry_points(group=self.group)
        if name not in offered.names:
            known = ", ".join(sorted({*self.factories, *offered.names}))
            raise SemwumError(
                f"There is no {self.kind} named {name!r}. Choose one of {known}; "
                "or register it, or install the package that offers it."
            )
        try:
            return offered[name].load()
        except (ImportError, AttributeError) as error:
            raise SemwumError(
                f"The {self.kind} {name!r} does not load: {error}. Reinstall its package."
            ) from error
