"""Reading a model's history of requests again, alone or together with new lines."""

from collections import Counter
from dataclasses import fields

import polars as pl

from semwum.io.inputs import Inputs
from semwum.logs import Audit, LogSettings, within
from semwum.model.ageing import reading_of_part
from semwum.model.model import Model
from semwum.runtime.progress import notes
from semwum.sessions import Reading, read_history, view_times
from semwum.traffic import History, Job, history_of_views

# The options that act on a history. After a change to any other, the files given are read again.
_NEED_NO_LINES = {"host", "allow_proxy", "gap_minutes", "session_minutes", "until"}


def read_on(model: Model, inputs: Inputs, settings: LogSettings) -> Reading:
    """The reading of a model's history together with what is new in the inputs."""
    history = history_of(model)
    before, known = model.reading or LogSettings(), (model.audit or Audit()).fingerprints
    changed = {
        f.name for f in fields(settings) if getattr(settings, f.name) != getattr(before, f.name)
    }
    read_again = changed - _NEED_NO_LINES or model.excluded_addresses
    if read_again and not history.requests.filter(pl.col("time").is_null()).count():
        known = ()  # only times tell what is a repeat
    new, fingerprints = read_history(inputs, Job(settings), known, may_be_empty=True)
    # An earlier release, whose URLs have no `folded`, kept click ids that now leave a URL.
    has_old_urls = history.urls.drop_nulls("parameters")["folded"].has_nulls()
    changes_rows = bool(changed & {"keep_params", "facets"}) or has_old_urls
    history = history.superseded_by(new.history, all_roles=changes_rows)
    whole = Reading.of(history.merged(new.history), settings, [*known, *fingerprints])
    kept = whole.history
    if set(settings.exclude_addresses) - set(before.exclude_addresses):
        theirs = pl.struct(new.excluded.columns).is_in(new.excluded.to_struct().implode())
        kept = kept.without(theirs, "excluded address")
        notes.info(
            "A model stores no visitor's address. So the earlier requests of the addresses that "
            "are now left out go only where their logs are given again."
        )
    if set(settings.conversions) - set(before.conversions):
        notes.info(
            "A model stores no private page's or form's URL. So a new conversion counts the "
            "earlier ones only where their logs are given again."
        )
    if "since" in changed:
        kept = kept.without(~within(settings.since, None, settings.date_order), "outside period")
    return whole if kept is whole.history else reading_of_part(whole, kept, settings)


def history_of(model: Model) -> History:
    return model.history.unpacked() if model.history else _converted(model)


def _converted(model: Model) -> History:
    """The history of a model that has none: one of format 1, or one fitted to sessions."""
    sessions, audit = model.sessions, model.audit or Audit()
    views = pl.DataFrame(
        {
            "session": sessions.rows,
            "address": sessions.addresses[sessions.rows],
            "time": view_times(sessions).dt.epoch("us") / 1e6,
            "bytes": pl.Series(sessions.pages.sizes[sessions.views]).fill_nan(None),
            "url": sessions.views,
        }
    )
    pages, dropped = sessions.pages, Counter(audit.dropped)
    dropped["aged out"] += max(audit.kept - len(views), 0)
    return history_of_views(views, pages.urls, pages.digests, pages.gone, audit.host, dropped)
