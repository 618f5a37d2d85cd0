"""How well a hierarchy fits the way that people browse, and which concepts to change."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
import scipy  # its `special` loads on first use
from scipy.sparse import csr_array

from semwum.analysis.filing import distinct_steps, latest_sessions, most_visited, step_matrix
from semwum.analysis.registry import analysis
from semwum.analysis.significance import MAX_P_VALUE, binomial_tail
from semwum.core.arrays import TINY, Floats, Ints, Mask, columns_of, largest, scaled
from semwum.core.wording import counted
from semwum.hierarchy import ROOT, Hierarchy, url_tree
from semwum.model import Model, page_steps, sections
from semwum.profiles import DisplayNames
from semwum.traffic import MIN_VISITORS

MAX_CONCEPTS, MAX_SPLIT_PAGES = 300, 150  # the most viewed
MIN_STEPS = 20  # that any advice rests on
MOVE_RATIO, MOVE_SHARE = 2, 0.4  # to the steps with its parent; of all its steps outward
MERGE_DENSITY, MERGE_LIFT = 0.75, 1.5  # of the density within the two; over other siblings
SPLIT_CROSSING, MIN_PART_PAGES = 0.2, 3  # of the steps that chance gives between the parts
DEMAND_RATIO, FEW_PAGES = 3, 0.5  # to the median concept's sessions for each page; of its pages


@analysis
def taxonomy_fit(model: Model) -> pl.DataFrame:
    """How often a step from page to page stays within a section, beside chance and the URL tree.

    Parameters
    ----------
    model
        A mined model.

    Returns
    -------
    polars.DataFrame
        A row for the `structure` "hierarchy" or "automatic hierarchy", if there is one, and for the
        "URL tree". Of the `steps` between public pages, a share stay `within` one of its
        `sections`, as by `chance` would if people chose pages by popularity alone. `fit` is their
        difference, which is Newman's modularity: 0 is none, and above 0.3 is a clear structure.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import taxonomy_fit
    >>> taxonomy_fit(semwum.load("site.semwum"))["structure"].to_list()
    ['hierarchy', 'URL tree']
    """
    sessions, hierarchy = model.sessions, model.hierarchy
    public = np.flatnonzero(sessions.pages.public & (sessions.view_counts > 0))
    structures = {"URL tree": sections(hierarchy)[public]}
    if not hierarchy.from_urls.all():
        tree = url_tree(sessions.pages.take(public), sessions.view_counts[public])
        is_own = not model.stated.from_urls.all()
        name = "hierarchy" if is_own else "automatic hierarchy"
        structures = {name: structures["URL tree"], "URL tree": sections(tree)}
    steps = step_matrix(page_steps(sessions), len(sessions.pages))[public][:, public]
    leaving, arriving, total = steps.sum(axis=1), steps.sum(axis=0), max(steps.sum(), 1)
    rows = []
    for name, within in structures.items():
        shares = scaled(within, rows=1 / within.sum(axis=1))  # a page in several is divided
        stay = (steps @ shares * shares).sum() / total
        # No step leads from a page to itself.
        pairs = (leaving @ shares) @ (arriving @ shares) - (leaving * arriving) @ (shares**2).sum(
            axis=1
        )
        chance = pairs / max(total**2 - leaving @ arriving, 1)
        rows.append(
            (name, len(np.unique(within.indices)), int(steps.sum()), stay, chance, stay - chance)
        )
    schema = {"structure": str, "sections": int, "steps": int}
    return pl.DataFrame(
        rows, schema | dict.fromkeys(["within", "chance", "fit"], float), orient="row"
    )


@analysis
def taxonomy(model: Model) -> pl.DataFrame:
    """The concepts to move, merge, split or expand, judged by the steps that people take.

    Parameters
    ----------
    model
        A mined model.

    Returns
    -------
    polars.DataFrame
        A row for each `action` on a `concept`, with the `reason` in words and the `evidence` in
        steps, or in sessions for `expand`. `target` is the concept to `move` it under or `merge`
        it into. Both have their IRIs. For a `split`, `pages` lists one of the two parts.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import taxonomy
    >>> taxonomy(semwum.load("site.semwum")).columns[:3]
    ['action', 'concept', 'target']
    """
    hierarchy, browsing = model.hierarchy, _Browsing(model)
    labels, iris, urls = hierarchy.labels, hierarchy.iris, hierarchy.pages.urls
    rows = [
        (
            *(one.action, labels[one.concept], one.target and labels[one.target]),
            *(one.reason, int(one.evidence), [urls[page] for page in one.pages]),
            *(iris[one.concept], one.target and iris[one.target]),
        )
        for advice in (browsing.moves(), browsing.merges(), browsing.splits(), _in_demand(model))
        for one in sorted(advice, key=lambda one: -one.evidence)
    ]
    schema = dict.fromkeys(["action", "concept", "target", "reason"], str)
    further = {"evidence": int, "pages": list[str], "concept_iri": str, "target_iri": str}
    return pl.DataFrame(rows, schema | further, orient="row")


class _Advice(NamedTuple):
    action: str
    concept: int
    target: int | None
    reason: str
    evidence: float
    pages: tuple[int, ...] = ()


def _groups(hierarchy: Hierarchy) -> Mask:
    """The concepts that can be advised on: the user's, or else the folders of the URL tree."""
    is_folder = hierarchy.named & (hierarchy.pages.public @ hierarchy.ancestry > 1)
    is_group = is_folder if hierarchy.from_urls.all() else ~hierarchy.from_urls
    return is_group & (np.arange(len(hierarchy)) != ROOT)


class _Browsing:
    """The steps among the most viewed concepts. A session counts once for each pair of pages."""

    def __init__(self, model: Model) -> None:
        self.hierarchy = hierarchy = model.hierarchy
        sessions, groups = latest_sessions(model), np.flatnonzero(_groups(hierarchy))
        self.concepts = groups[largest(hierarchy.counts[groups], MAX_CONCEPTS)]
        ancestry = hierarchy.ancestry[:, self.concepts]
        self.pages = most_visited(sessions, ancestry.sum(axis=1) > 0)
        self.under = under = ancestry[self.pages]
        self.pairs = distinct_steps(sessions, self.pages)
        steps = step_matrix(self.pairs, len(self.pages))
        self.degrees = steps.sum(axis=1)
        self.volumes, self.flows = self.degrees @ under, (under.T @ steps @ under).toarray()
        self.is_apart = (under.T @ under).toarray() == 0
        self.is_parent = hierarchy.parents[self.concepts][:, self.concepts].toarray() > 0
        self.tried = max(len(self.concepts) ** 2, 1)

    def moves(self) -> Iterator[_Advice]:
        """Concepts that are browsed far more with another branch than with their own."""
        flows, volumes, levels = self.flows, self.volumes, self.hierarchy.levels[self.concepts]
        exchanged = set()
        for at in np.flatnonzero(self.is_parent.any(axis=1))[::-1].tolist():  # the smaller first
            parents = np.flatnonzero(self.is_parent[at])
            parent = parents[flows[at, parents].argmax()]
            own, rest = flows[at, parent] - flows[at, at], volumes[parent] - volumes[at]
            outward = np.array(volumes[at] - flows[at, at])
            rivals = flows[at] * (self.is_apart[at] & (levels == levels[parent]))
            target = int(rivals.argmax())
            steps, chance = (
                rivals[target],
                volumes[target] / max(self.degrees.sum() - volumes[at], 1),
            )
            if (
                steps >= max(MIN_STEPS, MOVE_RATIO * own, MOVE_SHARE * outward)
                and steps * rest > MOVE_RATIO * own * volumes[target]
                and binomial_tail(steps, outward, np.array(chance)) * self.tried <= MAX_P_VALUE
                and (target, parent) not in exchanged  # two concepts do not swap places
                and self._is_shared(at, target)
            ):
                exchanged.add((parent, target))
                reason = (
                    f"People took {steps:,.0f} steps between it and “{self._label(target)}”, "
                    f"and {own:,.0f} between it and the rest of “{self._label(parent)}”."
                )
                yield _Advice("move", self.concepts[at], self.concepts[target], reason, steps)

    def merges(self) -> Iterator[_Advice]:
        """Siblings that people cross between as if they were one, unlike their other siblings."""
        flows, volumes, inner = self.flows, self.volumes, self.flows.diagonal()
        parents = self.hierarchy.parents[self.concepts].astype(int)
        siblings = ((parents @ parents.T).toarray() > 0) & self.is_apart
        outward = (flows * siblings).sum(axis=1, keepdims=True)
        chances = volumes / (siblings @ volumes).clip(TINY)[:, None]
        is_drawn = siblings & (flows >= np.maximum(MERGE_LIFT * chances * outward, MIN_STEPS))
        is_drawn &= binomial_tail(flows, outward, chances) * self.tried <= MAX_P_VALUE
        room = volumes**2 - self.degrees**2 @ self.under  # no step leads from a page to itself
        density = np.add.outer(inner, inner) / np.add.outer(room, room).clip(TINY)
        is_one = (
            is_drawn & is_drawn.T & (flows >= MERGE_DENSITY * density * np.outer(volumes, volumes))
        )
        is_one &= np.minimum.outer(inner, inner) >= MIN_STEPS
        merged: set[int] = set()
        for larger, smaller in sorted(
            np.argwhere(np.triu(is_one)).tolist(), key=lambda p: -flows[*p]
        ):
            if not merged & {larger, smaller} and self._is_shared(smaller, larger):
                merged |= {larger, smaller}
                steps = flows[larger, smaller]
                reason = f"People move between the two as freely as within: {steps:,.0f} steps."
                yield _Advice("merge", self.concepts[smaller], self.concepts[larger], reason, steps)

    def splits(self) -> Iterator[_Advice]:
        """Concepts whose pages are in two groups. Half the people find them, and half test them."""
        leaves = np.flatnonzero(~self.is_parent.any(axis=0))
        is_first = self.pairs["visitor"] % 2 == 0
        first, second = (
            step_matrix(self.pairs.filter(half), len(self.pages)) for half in (is_first, ~is_first)
        )
        held, names = csr_array(self.under.T).sorted_indices(), DisplayNames(self.hierarchy)
        for at in leaves.tolist():
            pages = columns_of(held, at)
            pages = pages[self.hierarchy.pages.public[self.pages[pages]]][:MAX_SPLIT_PAGES]
            pages = pages[first[pages][:, pages].sum(axis=1) > 0]
            if len(pages) < 2 * MIN_PART_PAGES:
                continue
            side = _bisection(first[pages][:, pages].toarray())
            steps = second[pages][:, pages]
            one, other = side @ steps @ side / 2, ~side @ steps @ ~side / 2
            crossing, total = side @ steps @ ~side, max(steps.sum() / 2, 1)
            share = (one + crossing / 2) / total
            chance = 2 * share * (1 - share)
            p_value = binomial_tail(np.array(one + other), np.array(total), np.array(1 - chance))
            if (
                min(side.sum(), (~side).sum()) >= MIN_PART_PAGES
                and min(one, other) >= MIN_STEPS / 2
                and crossing <= SPLIT_CROSSING * chance * total
                and p_value * len(leaves) <= MAX_P_VALUE
            ):
                both = (first + second)[pages][:, pages]
                parts = [self.pages[pages[part]] for part in (side, ~side)]
                around = (f"{len(part)} around “{names.of_page(part[0])}”" for part in parts)
                reason = (
                    f"Its pages form two groups, {' and '.join(around)}. "
                    f"Only {side @ both @ ~side:,.0f} of {both.sum() / 2:,.0f} steps cross."
                )
                part = tuple(parts[int(side[0])].tolist())  # the one without the most viewed page
                yield _Advice("split", self.concepts[at], None, reason, both.sum() / 2, part)

    def _is_shared(self, one: int, other: int) -> bool:
        """Whether at least three people stepped between two concepts."""
        here, there = (self.under[:, [at]].toarray()[:, 0] > 0 for at in (one, other))
        between = here[self.pairs["page"]] & there[self.pairs["next"]]
        return self.pairs["visitor"].filter(between).n_unique() >= MIN_VISITORS

    def _label(self, at: int) -> str:
        return self.hierarchy.labels[self.concepts[at]]


def _bisection(steps: Floats) -> Mask:
    """One side of the division that the leading eigenvector of the modularity matrix gives."""
    degrees = steps.sum(axis=1)
    return np.linalg.eigh(steps - np.outer(degrees, degrees) / degrees.sum())[1][:, -1] > 0


def _in_demand(model: Model) -> Iterator[_Advice]:
    """The narrowest concepts that have few pages, and many sessions for each."""
    hierarchy, is_group = model.hierarchy, _groups(model.hierarchy)
    sizes: Ints = hierarchy.ancestry.sum(axis=0).astype(int)
    leaves = np.flatnonzero(is_group & ~(is_group @ hierarchy.parents) & (sizes > 0))
    visits = model.sessions.session_counts * hierarchy.pages.recommendable
    visits[[page for page in hierarchy.pages.find(["/"]) if page >= 0]] = 0
    if len(leaves) < 4:
        return
    sizes, demand = sizes[leaves], (visits @ hierarchy.ancestry)[leaves]
    usual = max(np.median(demand / sizes), demand.sum() / sizes.sum(), TINY)
    is_short = (sizes <= FEW_PAGES * np.median(sizes)) & (demand >= DEMAND_RATIO * usual * sizes)
    is_short &= (demand >= MIN_STEPS) & (
        scipy.special.pdtrc(demand - 1, usual * sizes) * len(leaves) <= MAX_P_VALUE
    )
    for concept, size, count in zip(
        leaves[is_short], sizes[is_short], demand[is_short], strict=True
    ):
        reason = (
            f"It has {counted(size, 'page')}, with {count / size:,.0f} sessions for each, "
            f"where {usual:,.0f} is usual."
        )
        yield _Advice("expand", concept, None, reason, count)
