"""A mined site: its sessions, hierarchy, audiences and recommenders."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from html import escape
from operator import or_
from os import PathLike as OsPath
from typing import TYPE_CHECKING, Any

from semwum.core.arguments import several, strings
from semwum.core.arrays import Mask
from semwum.core.errors import SemwumError
from semwum.hierarchy import pages_matching
from semwum.io.files import PathLike
from semwum.io.inputs import Input
from semwum.logs import LogSettings
from semwum.model.contents import Contents
from semwum.model.feedback import without_feedback
from semwum.model.file import is_model, read_file, write_file
from semwum.model.frames import predicted_frame, transition_graph, views_frame
from semwum.model.renaming import with_names
from semwum.model.schema import DERIVED
from semwum.model.titles import PageTitles
from semwum.model.withholding import stricter
from semwum.profiles import ProfileList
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
from semwum.runtime.progress import notes
from semwum.sessions import Visit

if TYPE_CHECKING:
    import networkx
    import polars as pl
    import rdflib

_CATALOGUES = 16  # kept ready, since a caller may give each visitor another `never` or `only`
_VISITS_AT_ONCE = 50  # so that their arrays stay in the cache


@dataclass(frozen=True, eq=False)
class Model(Contents):
    """A mined site. `semwum.mine` makes one, and `semwum.load` opens one.

    Attributes
    ----------
    profiles : list of Profile
        The audiences, largest first.
    sessions : Sessions
        What it was mined from. `to_frame` gives them as a table.
    hierarchy : Hierarchy
        The concepts, with the site's pages under them.
    site : Site or None
        The site's own public pages, if it was mined with them.
    audit : Audit
        What became of each line: `lines`, `kept`, `dropped` and `restored`; and the
        sessions that are `unsure`.
    settings, reading
        The options that it was mined and read with.

    Examples
    --------
    >>> import semwum
    >>> model = semwum.load("site.semwum")
    >>> len(model.recommend(["/courses/"], top=3))
    3
    """

    def __repr__(self) -> str:
        return (
            f"<Model of {len(self.sessions):,} sessions, {len(self.sessions.pages):,} pages "
            f"and {len(self.profiles)} profiles>"
        )

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self)[1:-1])}</p>{ProfileList(self.profiles)._repr_html_()}"

    @cached_property
    def usage(self) -> Usage:
        """What a recommender is built from: the sessions, hierarchy, profiles and measures."""
        measures = partial(self.settings.measures, self.hierarchy, self.stated, self.site)
        trained = {name: getattr(self, name) for name in DERIVED}
        # Topics that were made from URLs and visits would tell a recommender nothing more.
        is_made_up = self.stated.from_urls.all() and not self.site_topics
        hierarchy = self.stated if is_made_up else self.hierarchy
        organic = without_feedback(self.sessions, hierarchy, self.audiences)
        return Usage(*organic, measures, trained, self.site, self.sessions)

    def recommend(
        self,
        pages: str | Sequence[str],
        top: int = 10,
        goal: Goal = "next",
        method: str | Method = DEFAULT_METHOD,
        seconds: Sequence[float] | None = None,
        never: str | Sequence[str] = (),
        *,
        only: str | Sequence[str] = (),
        revisits: bool = False,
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
        only : str or sequence of str
            Globs or concepts to which the list keeps, so that a product's page can offer products.
        revisits : bool
            Whether the pages viewed may be recommended too, by the chance of a return to them.
        nearest_profiles, overlap, neighbours, band, semantic : optional
            Short for the `options` of those names, which the thesis's methods take.
        options : mapping, optional
            Values for the fields of the method's `Config`.

        Returns
        -------
        list of Recommendation
            Best first. All are public pages.

        Examples
        --------
        >>> model = load("site.semwum")
        >>> [r.page.startswith("/courses/") for r in model.recommend("/courses/cs480/", top=2)]
        [True, True]
        >>> len(model.recommend(["/courses/"], method="ease", options={"penalty": 10}))
        10
        """
        _check_request(goal, top)
        short = {
            "nearest_profiles": nearest_profiles,
            "overlap": overlap,
            "neighbours": neighbours,
            "band": band,
            "semantic": semantic,
        }
        given = {name: value for name, value in short.items() if value is not None}
        visit = self.visit(pages, seconds, revisits)
        scores = self.recommender(method, {**(options or {}), **given}).score(visit, goal)
        found = self._catalogue(strings(never), strings(only)).rank(scores, visit, top)
        for one, title in zip(found, self._titles.of([one.page for one in found]), strict=True):
            one.title = title
        return found

    def recommend_each(
        self,
        pages: Sequence[str],
        top: int = 10,
        goal: Goal = "next",
        method: str | Method = DEFAULT_METHOD,
        *,
        only: str | Sequence[str] = (),
    ) -> Iterator[list[Recommendation]]:
        """Recommend for each of many pages viewed alone, several times faster than one by one.

        Parameters
        ----------
        pages, top, goal, method, only
            As for `recommend`.

        Returns
        -------
        iterator of lists of Recommendation
            A list for each page, as `recommend` gives it but with no `reason` or `title`.

        Examples
        --------
        >>> [len(found) for found in load("site.semwum").recommend_each(["/", "/news/"], top=3)]
        [3, 3]
        """
        _check_request(goal, top)
        recommender, catalogue = self.recommender(method), self._catalogue((), strings(only))
        score_each = getattr(recommender, "score_each", None) or (
            lambda visits, goal: [recommender.score(visit, goal) for visit in visits]
        )
        pages = strings(pages)
        for start in range(0, len(pages), _VISITS_AT_ONCE):
            visits = Visit.each_alone(self.sessions.pages, pages[start : start + _VISITS_AT_ONCE])
            for visit, scores in zip(visits, score_each(visits, goal), strict=True):
                yield catalogue.rank(scores, visit, top, explain=False)

    def titles(self, pages: str | Sequence[str]) -> list[str]:
        """The titles of a list of pages, in which no two pages share one.

        Parameters
        ----------
        pages
            URLs. A title comes from the hierarchy, or else the site, or else the URL.

        Returns
        -------
        list of str

        Examples
        --------
        >>> load("site.semwum").titles(["/tea/first-flush", "/coffee/first-flush"])
        ['First flush (tea)', 'First flush (coffee)']
        """
        return self._titles.of(strings(pages))

    def visit(
        self,
        pages: str | Sequence[str],
        seconds: Sequence[float] | None = None,
        revisits: bool = False,
    ) -> Visit:
        """Someone's pages, with their URLs read as the model's logs were."""
        seconds = () if seconds is None else seconds
        return Visit.of(self.sessions.pages, strings(pages), seconds, revisits)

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
        return replace(self, blend=Blend.learn(self.usage, seed=self.settings.seed))

    def withholding(self, never: str | Sequence[str]) -> "Model":
        """This model without some pages, as if it had been mined with them under `never`.

        Parameters
        ----------
        never
            Globs of the pages that nothing may name or recommend.

        Returns
        -------
        Model
            Its sessions and its profiles' ids are the same. `blend` is learned again.

        Examples
        --------
        >>> import semwum
        >>> model = semwum.load("site.semwum").withholding("/news/**")
        >>> [r.page for r in model.recommend([], top=1000) if r.page.startswith("/news/")]
        []
        """
        if set(globs := strings(never)) <= set(self.settings.never):
            return self
        return stricter(self, self.sessions.pages, globs).trained()

    def renaming(self, names: Mapping[int | str, str]) -> "Model":
        """This model with your own names for some profiles. They are kept through updates.

        Parameters
        ----------
        names
            For a profile's id or label, its new label. "" gives it one from its pages again.

        Returns
        -------
        Model

        Examples
        --------
        >>> load("site.semwum").renaming({"Admissions": "Applicants"}).profiles[0].label
        'Applicants'
        """
        return with_names(self, names)

    def to_frame(self) -> "pl.DataFrame":
        """Every mined view, with its session and that session's profile.

        Returns
        -------
        polars.DataFrame
            `session` (numbered from 1, oldest first), `time`, `page` (null for a private one),
            `seconds` (the dwell time, where known), `profile` (an id) and `label`.

        Examples
        --------
        >>> import semwum
        >>> semwum.load("site.semwum").to_frame().columns
        ['session', 'time', 'page', 'seconds', 'profile', 'label']
        """
        return views_frame(self)

    def predict(self, events: Input, reading: LogSettings | None = None) -> "pl.DataFrame":
        """The likeliest profile of each of your own sessions.

        Parameters
        ----------
        events
            An event table, as a Polars or pandas frame or a file. With no `session` column, all
            the rows of a visitor are one session.
        reading
            Names for its columns, if they are not recognised.

        Returns
        -------
        polars.DataFrame
            A row for each session, in the table's order and under its id: `session`, `profile`,
            `label` and `probability`. Where ids hold only within a visitor, `visitor` comes first.

        Examples
        --------
        >>> import polars as pl, semwum
        >>> events = pl.DataFrame({"session": ["a"], "page": ["/courses/cs340/sql.html"]})
        >>> semwum.load("site.semwum").predict(events).select("session", "label").rows()
        [('a', 'Databases')]
        """
        return predicted_frame(self, events, reading or LogSettings())

    def transitions(self) -> "networkx.DiGraph":
        """The steps that visitors took between public pages.

        Returns
        -------
        networkx.DiGraph
            A node for each page's URL, with its `views`; an edge for each step, with its `count`.

        Examples
        --------
        >>> import semwum
        >>> semwum.load("site.semwum").transitions().has_edge("/courses/", "/courses/cs480/")
        True
        """
        return transition_graph(self)

    def save(self, path: PathLike) -> None:
        """Write the model to a file, which replaces any earlier one only once it is whole.

        Parameters
        ----------
        path
            By custom it ends in `.semwum`.

        Examples
        --------
        >>> import semwum
        >>> semwum.load("site.semwum").save("copy.semwum")
        """
        write_file(self, path)

    def _catalogue(self, never: tuple[str, ...], only: tuple[str, ...]) -> Catalogue:
        if (catalogue := self._catalogues.get((never, only))) is None:
            if len(self._catalogues) >= _CATALOGUES:
                self._catalogues.clear()
            allowed = self.sessions.pages.withholding(never).recommendable
            if only:
                allowed = allowed & reduce(or_, map(self._recommendable_under, only))
            catalogue = self._catalogues[never, only] = Catalogue(
                self.usage.sessions, self.hierarchy.titles, self.usage.visit_counts, allowed
            )
        return catalogue

    def _recommendable_under(self, name: str) -> Mask:
        chosen = pages_matching(self.hierarchy, name) & self.sessions.pages.recommendable
        if not chosen.any():
            raise SemwumError(
                f"No page that can be recommended matches {name[:200]!r}. Give `only=` a concept's "
                "label, or a glob such as '/products/**'."
            )
        return chosen

    @cached_property
    def _titles(self) -> PageTitles:
        return PageTitles(self.hierarchy)

    @cached_property
    def _recommenders(self) -> dict[tuple[Any, ...], Recommender]:
        return {}

    @cached_property
    def _catalogues(self) -> dict[tuple[tuple[str, ...], ...], Catalogue]:
        return {}


def _check_request(goal: str, top: int) -> None:
    if goal not in GOALS:
        raise SemwumError(f"There is no goal {goal!r}. Choose {' or '.join(GOALS)}.")
    if top < 1:
        raise SemwumError(f"Cannot recommend the top {top} pages. Ask for 1 or more.")


def load(path: PathLike) -> Model:
    """Open a model that `Model.save` or `semwum mine` wrote, in this or any earlier release.

    Parameters
    ----------
    path
        The model file.

    Returns
    -------
    Model

    Examples
    --------
    >>> import semwum
    >>> len(semwum.load("site.semwum").profiles) >= 5
    True
    """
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
