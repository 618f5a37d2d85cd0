"""A mined site: its sessions, hierarchy, audiences and recommenders."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

from semwum.arguments import strings
from semwum.errors import SemwumError
from semwum.files import PathLike
from semwum.model.contents import Contents
from semwum.model.file import read_file, write_file
from semwum.progress import notes
from semwum.recommend import Goal, Recommendation, Recommender, Usage
from semwum.recommend.blend import Blend, Blender
from semwum.recommend.methods import Method, build
from semwum.recommend.ranking import Catalogue
from semwum.sessions import Visit

if TYPE_CHECKING:
    import rdflib

GOALS = get_args(Goal)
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
        measures = self.settings.measures(self.hierarchy, self.url_tree)
        return Usage(self.sessions, self.hierarchy, *measures, self.audiences)

    def recommend(
        self,
        pages: str | Sequence[str],
        top: int = 10,
        goal: Goal = "next",
        method: str | Method = "blend",
        seconds: Sequence[float] | None = None,
        never: str | Sequence[str] = (),
        **options: Any,
    ) -> list[Recommendation]:
        """Pages for a visitor who viewed `pages`, in that order, for `seconds` each if known.

        `never` adds globs to the model's never-recommend list, and `options` go to the method.
        """
        if goal not in GOALS:
            raise SemwumError(f"There is no goal {goal!r}. Choose {' or '.join(GOALS)}.")
        if top < 1:
            raise SemwumError(f"Cannot recommend the top {top} pages. Ask for 1 or more.")
        visit = self.visit(pages, seconds)
        scores = self.recommender(method, **options).score(visit, goal)
        return self._catalogue(strings(never)).rank(scores, visit, top)

    def visit(self, pages: str | Sequence[str], seconds: Sequence[float] | None = None) -> Visit:
        """Someone's pages, with their URLs read as the model's logs were."""
        urls = strings(pages)
        if self.reading and (self.reading.keep_params or self.reading.drop_params):
            urls = tuple(map(self.reading.spelling, urls))
        return Visit.of(self.sessions.pages, urls, () if seconds is None else seconds)

    def recommender(self, method: str | Method = "blend", **options: Any) -> Recommender:
        """A method, built on first use."""
        key = (method, *sorted(options.items()))
        if key not in self._recommenders:
            if method == "blend":
                self._recommenders[key] = self._blender(options)
            else:
                self._recommenders[key] = build(method, self.usage, options)
        return self._recommenders[key]

    def graph(self) -> "rdflib.Graph":
        """The hierarchy, the profiles and the settings as RDF."""
        from rdflib import Graph

        from semwum.model.graph import model_turtle

        return Graph().parse(data=model_turtle(self), format="turtle")

    def trained(self) -> "Model":
        """This model with `blend` learned: itself, unless it was opened or mined without."""
        if self.blend:
            return self
        return replace(self, blend=Blend.learn(self.sessions, self.hierarchy, self.audiences))

    def save(self, path: PathLike) -> None:
        write_file(self, path)

    def _blender(self, options: dict[str, Any]) -> Recommender:
        if options:
            raise SemwumError(
                f"`blend` learns its own settings, and takes no {', '.join(options)}."
            )
        if not self.blend:
            notes.info(
                "The model holds no `blend` that this version of semwum learned, so it is learned "
                "now. To save that time, run `semwum update` on the model once, even with old logs."
            )
        blend = self.blend or Blend.learn(self.sessions, self.hierarchy, self.audiences)
        return Blender(blend, self.audiences)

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
