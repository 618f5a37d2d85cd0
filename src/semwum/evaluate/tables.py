"""Results as tables and sentences."""

from collections.abc import Sequence
from numbers import Real

import polars as pl

from semwum.core.arguments import several
from semwum.core.wording import counted
from semwum.evaluate.metrics import Result
from semwum.evaluate.protocols import PROTOCOLS

ResultTable = dict[str, list[Result]]  # for each method, best first: its results by `top`


def tabulate(results: Sequence[Result]) -> list[ResultTable]:
    """A table for each set of cases.

    A row's name includes the measures if those differ. A second row of one name gets an apostrophe.
    """
    compares_measures = len({(r.session_sim, r.page_sim) for r in results if r.session_sim}) > 1
    tables: dict[tuple[str, float, int | None, str], ResultTable] = {}
    for result in results:
        name = result.label
        if compares_measures and result.session_sim:
            name += f" ({result.session_sim}, {result.page_sim})"
        table = tables.setdefault((result.protocol, result.train, result.latest, result.subset), {})
        while any(earlier.top == result.top for earlier in table.get(name, ())):
            name += "'"  # another method goes by the same name
        table.setdefault(name, []).append(result)
    return [dict(sorted(t.items(), key=lambda row: -row[1][-1].mrhr)) for t in tables.values()]


def caption(result: Result) -> str:
    """A title for the set of cases that a result comes from."""
    cases = counted(result.cases, "case" if result.subset == "all" else f"{result.subset} case")
    split = f"{result.train:.0%} training" if result.train < 1 else "given test set"
    if result.latest:
        split += f", trained on the latest {counted(result.latest, 'session')}"
    return f"{PROTOCOLS[result.protocol]}{', with revisits' * result.revisits}: {cases}, {split}"


def verdict(table: ResultTable) -> str:
    """A sentence on the best method by MRHR, and on those that are not significantly worse."""
    (name, best), *others = ((name, row[-1]) for name, row in table.items())
    said = f"{name} has the page in its top {best.top} in {best.recall:.1%} of cases"
    if name != "popular" and "popular" in table:
        said += f", and a list of popular pages in {table['popular'][-1].recall:.1%}"
    if not others:
        return f"{said}."
    if best.ratio is not None and best.peer != best.label:
        said += f". Its MRHR is {best.ratio:.2f} times that of {best.peer}"
    if close := [other for other, result in others if result.behind[0] <= 0]:
        named = ", ".join(close) if len(close) <= 2 else f"{len(close)} others"
        return f"{said}. It leads, but is not clearly ahead of {named}."
    return f"{said}. It is clearly the best."


def as_frame(results: Sequence[Result]) -> pl.DataFrame:
    """Results as a table.

    Parameters
    ----------
    results : sequence of Result
        As `compare` gives them.

    Returns
    -------
    polars.DataFrame
        A row for each. An interval becomes the columns `NAME_low` and `NAME_high`, an option
        the column `option_NAME`, and a tuned one `tuned_NAME`.

    Examples
    --------
    >>> from semwum.evaluate import compare
    >>> as_frame(compare("site.semwum", methods="popular", cases=50))["top"].to_list()
    [5, 10, 15, 20]
    """
    rows = []
    for result in results:
        row: dict[str, object] = {}
        for name, value in vars(result).items():
            if isinstance(value, tuple) or name == "ratio_interval":
                low, high = value or (None, None)
                row |= {f"{name}_low": low, f"{name}_high": high}
            elif isinstance(value, dict):
                prefix = name.removesuffix("s")
                row |= {f"{prefix}_{option}": _cell(setting) for option, setting in value.items()}
            else:
                row[name] = value
        rows.append(row)
    return pl.DataFrame(rows, infer_schema_length=None)


def _cell(value: object) -> object:
    return value if isinstance(value, Real | str) else " ".join(map(str, several(value)))
