"""What people did beyond viewing: events, named pages and sent forms."""

import numpy as np
import polars as pl

from semwum.analysis.naming import url_of
from semwum.analysis.registry import analysis
from semwum.analysis.segments import Where, chosen_sessions
from semwum.core.errors import SemwumError
from semwum.model import Model
from semwum.sessions import Conversions

ANY_FORM = "form"


@analysis
def conversions(model: Model, where: Where = ()) -> pl.DataFrame:
    """A table's events, the pages and forms that were named when mining, and any other forms.

    Parameters
    ----------
    model
        A mined model.
    where
        Conditions that sessions must meet, such as `"device=mobile"`.

    Returns
    -------
    polars.DataFrame
        A row for each `name`, which `goal` takes as a step, with its `kind`: event, page or form.
        It has its `count`, the `sessions` that have it, their `share` of all, and its total `value`
        or null. `failed` counts the sessions in which a form met only a server error. The most
        valuable come first, and then the commonest.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import conversions
    >>> reading = semwum.LogSettings(conversions="applied=/admissions/**")
    >>> conversions(semwum.mine("access.log", reading=reading, blend=False))["name"].to_list()
    ['applied']
    """
    if model.conversions is None:
        raise SemwumError(
            "This model does not know of conversions, since an earlier release made it or it was "
            "fitted to sessions. Mine the logs or tables again."
        )
    chosen, is_done = chosen_sessions(model, where), ~pl.col("failed")
    rows = conversion_rows(model)
    return (
        rows.filter(chosen[rows["session"].to_numpy()])
        .group_by("name", "kind")
        .agg(
            count=is_done.sum().cast(pl.Int64),
            sessions=(sessions := pl.col("session").filter(is_done).n_unique().cast(pl.Int64)),
            share=sessions / chosen.sum(),
            value=pl.when(pl.col("value").count() > 0).then(pl.sum("value")),
            failed=pl.sum("failed").cast(pl.Int64),
        )
        .sort("value", "count", "failed", "name", descending=[True] * 3 + [False], nulls_last=True)
    )


def conversion_rows(model: Model) -> pl.DataFrame:
    """Each conversion in order: its `name`, `kind`, `view`, `session`, `value`, and if it `failed`.

    A form that the user did not name is called after the session's last public page by then.
    """
    sessions, known = model.sessions, model.conversions or Conversions.none()
    is_public, owners = sessions.pages.public[sessions.views], sessions.rows[known.views]
    latest = np.maximum.accumulate(np.where(is_public, np.arange(len(is_public)), -1))[known.views]
    rows = pl.DataFrame(
        {
            "name": pl.Series(known.names, dtype=pl.String)[known.codes],
            "kind": pl.Series(known.kinds, dtype=pl.String)[known.codes],
            "view": known.views,
            "session": owners,
            "value": pl.Series(known.values, nan_to_null=True),
            "failed": known.failed,
            "page": sessions.views[latest],
            "has_page": latest >= sessions.offsets[owners],
        }
    )
    page = pl.when("has_page").then(url_of(model, "page")).otherwise(pl.lit("a private page"))
    name = pl.when(name="").then(f"{ANY_FORM} from " + page).otherwise("name")
    return rows.with_columns(name=name).drop("page", "has_page")
