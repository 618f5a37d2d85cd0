"""A mined site: its sessions, hierarchy, audiences and recommenders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike as OsPath
from typing import TYPE_CHECKING, Any

from semwum.arguments import several, strings
from semwum.errors import SemwumError
from semwum.files import PathLike
from semwum.model.contents import Contents
from semwum.model.file import is_model, read_file, write_file
from semwum.model.schema import DERIVED
from semwum.progress import notes
from semwum.recommend import (
    DEFAULT_METHOD,
    GOALS,
    Blend,
    Catalogue,
    Goal,
    Method,
    MethodSpec,
    Recommendation,
    Recommender,
    Usage,
)
from semwum.sessions import Visit

if TYPE_CHECKING:
    import rdflib

_NEVER_LISTS = 16  # kept ready, since a caller may give each visitor another


@dataclass(frozen=True, eq=False)
class Model(Contents):
    """The contents of a model file, and what can be asked of them."""

    def __repr__(self) -> str:
        return (
            f"<Model of {len(self.sessions):,} sessions, {len(self.sessions.pages):,} pages "
            f"and {len(self.profiles)} profiles>"
        )

    @cached_property
    def usage(self) -> Usage:
        """What a recommender is built from: the sessions, hierarchy, profiles and measures."""
        measures = partial(self.settings.measures, self.hierarchy, self.url_tree)
        trained = {name: getattr(self, name) for name in DERIVED}
        return Usage(self.sessions, self.hierarchy, self.audiences, measures, trained)

    def recommend(
        self,
        pages: str | Sequence[str],
        top: int = 10,
        goal: Goal = "next",
        method: str | Method = DEFAULT_METHOD,
        seconds: Sequence[float] | None = None,
        never: str | Sequence[str] = (),
        *,
        nearest_profiles: int | None = None,
        overlap: bool | None = None,
        neighbours: int | None = None,
        band: float | None = None,
        semantic: float | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> list[Recommendation]:
        """Recommend pages to a visitor.

        Parameters
        ----------
        pages : str or sequence of str
            The URLs viewed, in order. There may be none, and they may be unknown.
        top : int
            How many pages to recommend.
        goal : {"next", "related"}
            The page wanted now, or pages that belong with these in any order.
        method : str or class
            A name in `semwum.recommend.recommenders`, or a recommender class.
        seconds : sequence of float, optional
            The dwell times, from the first page on. NaN is an unknown one.
        never : str or sequence of str
            Globs of pages to leave out of this list.
        nearest_profiles, overlap, neighbours, band, semantic : optional
            Short for the `options` of those names, which the thesis's methods take.
        options : mapping, optional
            Values for the fields of the method's `Config`.

        Returns
        -------
        list of Recommendation
            Best first. All are public pages that the visitor has not viewed.

        Examples
        --------
        >>> model = load("site.semwum")
        >>> [r.page.startswith("/courses/") for r in model.recommend("/courses/cs480/", top=2)]
        [True, True]
        >>> len(model.recommend(["/courses/"], method="ease", options={"penalty": 10}))
        10
        """
        if goal not in GOALS:
            raise SemwumError(f"There is no goal {goal!r}. Choose {' or '.join(GOALS)}.")
        if top < 1:
            raise SemwumError(f"Cannot recommend the top {top} pages. Ask for 1 or more.")
        short = {
            "nearest_profiles": nearest_profiles,
            "overlap": overlap,
            "neighbours": neighbours,
            "band": band,
            "semantic": semantic,
        }
        given = {name: value for name, value in short.items() if value is not None}
        visit = self.visit(pages, seconds)
        scores = self.recommender(method, {**(options or {}), **given}).score(visit, goal)
        return self._catalogue(strings(never)).rank(scores, visit, top)

    def visit(self, pages: str | Sequence[str], seconds: Sequence[float] | None = None) -> Visit:
        """Someone's pages, with their URLs read as the model's logs were."""
        urls = strings(pages)
        if self.reading and (self.reading.keep_params or self.reading.drop_params):
            urls = tuple(map(self.reading.spelling, urls))
        return Visit.of(self.sessions.pages, urls, () if seconds is None else seconds)

    def recommender(
        self, method: str | Method = DEFAULT_METHOD, options: Mapping[str, Any] | None = None
    ) -> Recommender:
        """Build a method now, so that its first answer is quick.

        Parameters
        ----------
        method, options
            As for `recommend`.

        Returns
        -------
        Recommender
            The same one for the same arguments.

        Examples
        --------
        >>> model = load("site.semwum")
        >>> model.recommender("markov") is model.recommender("markov")
        True
        """
        key = (method, repr(sorted(options.items())) if options else "")
        if key not in self._recommenders:
            spec = MethodSpec(method, options or {})
            if not options and spec.name in DERIVED and getattr(self, spec.name) is None:
                notes.info(
                    "The model holds no %s that this version of semwum learned, so it is learned "
                    "now. To save that time, run `semwum update` on it once, even with old logs.",
                    spec.name,
                )
            self._recommenders[key] = spec.build(self.usage)
        return self._recommenders[key]

    def graph(self) -> "rdflib.Graph":
        """The hierarchy, the profiles and the settings as RDF."""
        from rdflib import Graph

        from semwum.model.graph import model_turtle

        return Graph().parse(data=model_turtle(self), format="turtle")

    def trained(self) -> "Model":
        """Learn what the model lacks, as one from an earlier version may lack its `blend`.

        Returns
        -------
        Model
            One to save, so that it is learned only once. If nothing was lacking, this one.

        Examples
        --------
        >>> model = load("site.semwum")
        >>> model.trained() is model
        True
        """
        if self.blend:
            return self
        return replace(self, blend=Blend.learn(self.sessions, self.hierarchy, self.audiences))

    def save(self, path: PathLike) -> None:
        write_file(self, path)

    def _catalogue(self, never: tuple[str, ...]) -> Catalogue:
        if (catalogue := self._catalogues.get(never)) is None:
            if len(self._catalogues) >= _NEVER_LISTS:
                self._catalogues.clear()
            catalogue = self._catalogues[never] = Catalogue(
                self.sessions, self.settings.never + never
            )
        return catalogue

    @cached_property
    def _recommenders(self) -> dict[tuple[Any, ...], Recommender]:
        return {}

    @cached_property
    def _catalogues(self) -> dict[tuple[str, ...], Catalogue]:
        return {}


def load(path: PathLike) -> Model:
    """Open a model that `Model.save` or `semwum mine` wrote."""
    return read_file(Model, path)


def as_model(inputs: object) -> Model | None:
    """The model that `inputs` is or names, or None if they are logs or tables."""
    given = several(inputs)
    if not any(
        isinstance(i, Model) or (isinstance(i, str | OsPath) and is_model(i)) for i in given
    ):
        return None
    if len(given) > 1:
        raise SemwumError(
            "A model takes no other input beside it. Give it alone, or give the logs."
        )
    return given[0] if isinstance(given[0], Model) else load(given[0])
