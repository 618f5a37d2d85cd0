"""The report's part on conversions: which there are, who reaches the main one, and what fails."""

from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from semwum.analysis import ANALYSES
from semwum.core.errors import SemwumError
from semwum.core.wording import counted
from semwum.model import Model
from semwum.web.rendering import percent
from semwum.web.report.components import Finding

_SALE = "(?i)purchase|order|complete"  # shops give values to baskets and viewed products too


def conversion_answers(model: Model) -> dict[str, pl.DataFrame]:
    """The `conversions`, and the main one's `goal` by profile and by source, if there is one."""
    if model.conversions is None:
        return {}
    answers = {"conversions": (found := ANALYSES["conversions"](model))}
    if step := _main_step(model, found.filter(pl.col("count") > 0)):
        for facet in ("profile", "source"):
            with suppress(SemwumError):
                rows = ANALYSES["goal"](model, step, facet).with_columns(step=pl.lit(step))
                answers[f"goal_by_{facet}"] = rows.sort(
                    "reached", "sessions", descending=True, maintain_order=True
                )
    return answers


def _main_step(model: Model, found: pl.DataFrame) -> str | None:
    """The most valuable conversion; or the first that the owner named; or any form or event."""
    defined = [one.name for one in model.reading.conversion_globs()] if model.reading else []
    valued = found.filter(pl.col("value") > 0)
    steps = [
        *valued.filter(pl.col("name").str.contains(_SALE))["name"],
        *valued["name"],
        *(name for name in defined if name in found["name"]),
        *found.filter(kind="form")["kind"],  # as a step, that is any form
        *found["name"],
    ]
    return next(iter(steps), None)


def conversion_findings(answers: dict[str, pl.DataFrame], sessions: int) -> Iterator[Finding]:
    """The forms that fail, and how many reach the main conversion."""
    if "conversions" not in answers:
        return
    failing = answers["conversions"].filter(pl.col("failed") > 0).sort("failed", "name")
    for form in failing.tail(1).to_dicts():
        others = len(failing) - 1
        yield Finding(
            f"A form failed in {counted(form['failed'], 'session')}:",
            f"the server answered “{form['name']}” with an error, and accepted it in "
            f"{form['sessions'] or 'none'}."
            + (f" {counted(others, 'other form')} failed too." if others else ""),
            "conversions",
            "Send it yourself, and look in the server's error log. Those messages may be lost.",
            sessions,  # lost customers outweigh all else
        )
    if (goal := answers.get("goal_by_profile")) is None:
        return
    step, reached = goal["step"][0], int(goal["reached"].sum())
    deed = "sent a form" if step == "form" else f"reached “{step}”"
    rest = [f"That is {percent(reached / int(goal['sessions'].sum()))} of the visits."]
    if goal["value"].count():
        rest.append(f"It is worth {goal['value'].sum():,.0f}.")
    for best in goal.filter(difference="more").head(1).to_dicts():
        rest.append(f"In the audience “{best['label']}” it is {percent(best['share'])}.")
    yield Finding(f"{counted(reached, 'visit')} {deed}.", " ".join(rest), "conversions")
