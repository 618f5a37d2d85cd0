"""The nightly job: adding new logs to a model."""

from collections import Counter
from dataclasses import asdict, replace

import numpy as np

from semwum.arrays import Mask, offsets_of
from semwum.errors import SemwumError
from semwum.hierarchy import Hierarchy
from semwum.inputs import Inputs
from semwum.logs import Audit, LogSettings
from semwum.logs.times import DAY
from semwum.model.drift import Drift, carry_names, drift_between
from semwum.model.mining import as_hierarchy, fit, marks, with_account
from semwum.model.model import Model
from semwum.progress import notes
from semwum.sessions import Pages, Sessions
from semwum.sessions.reading import read


def update(
    model: Model,
    inputs: Inputs,
    *,
    keep_days: float | None = None,
    hierarchy: Hierarchy | Inputs | None = None,
    reading: LogSettings | None = None,
) -> tuple[Model, Drift]:
    """The model with whatever `inputs` hold that it has not read yet, and what that changed.

    Sessions more than `keep_days` older than the newest are dropped. `hierarchy` replaces the
    model's own, and what `reading` sets is laid over the options that the model was mined with.
    """
    if keep_days is not None and not keep_days > 0:
        raise SemwumError(f"Cannot keep {keep_days} days of sessions. Give more than zero.")
    earlier, settings = model.audit or Audit(), _settings(model, reading or LogSettings())
    hierarchy = as_hierarchy(hierarchy)
    found = read(inputs, settings, skip=earlier.fingerprints)
    added, sessions = found.sessions, model.sessions
    sessions = _joined(sessions, added, found.gone(sessions.pages))
    kept = _recent(sessions, keep_days)
    if not found.audit.lines and kept.all() and hierarchy is None:
        notes.info("The model has read all of this already.")
        return model.trained(), drift_between(model, model, added=0)

    hierarchy = model.hierarchy if hierarchy is None else hierarchy
    fresh = fit(sessions.take(kept), hierarchy, model.settings)
    fresh = with_account(carry_names(model, fresh), settings, _summed(earlier, found.audit))
    return fresh, drift_between(model, fresh, added=len(added))


def _settings(model: Model, given: LogSettings) -> LogSettings:
    if model.excluded_addresses and not given.exclude_addresses:
        raise SemwumError(
            "This model was mined with some addresses left out, and a model never stores "
            "addresses. Give the same --exclude-address again."
        )
    defaults = asdict(LogSettings())
    changed = {name: value for name, value in asdict(given).items() if value != defaults[name]}
    stored = model.reading or LogSettings()
    host = stored.host or (model.audit.host if model.audit else None)
    return replace(replace(stored, host=host, until=None), **changed)


def _joined(old: Sessions, new: Sessions, gone: Mask) -> Sessions:
    """Both, oldest first. A private page that comes up again gets its URL back for now."""
    pages, at = replace(old.pages, gone=old.pages.gone | gone).union(new.pages)
    urls, sizes = list(pages.urls), pages.sizes.copy()
    for page, url in zip(at.tolist(), new.pages.urls, strict=True):
        urls[page] = urls[page] or url
    sizes[at] = np.where(np.isnan(sizes[at]), new.pages.sizes, sizes[at])
    pages.gone[at] = new.pages.gone
    unlisted = np.zeros(len(pages), bool)  # the hierarchy lists its pages afresh
    both = Sessions(
        Pages(urls, pages.digests, sizes, unlisted, pages.shared, pages.gone),
        offsets_of(np.concatenate([old.lengths, new.lengths])),
        np.concatenate([old.views, at[new.views]]),
        np.concatenate([old.seconds, new.seconds]),
        np.concatenate([old.starts, new.starts]),
        np.concatenate([old.visitors, marks(new.visitors)]),
    )
    return both.take(np.argsort(both.starts, kind="stable"))


def _recent(sessions: Sessions, days: float | None) -> Mask:
    if days is None:
        return np.ones(len(sessions), bool)
    if np.isnan(sessions.starts).any():
        raise SemwumError("Some sessions have no time, so they cannot age. Drop --keep-days.")
    return sessions.starts >= sessions.starts.max() - days * DAY


def _summed(old: Audit, new: Audit) -> Audit:
    dropped = Counter(old.dropped)
    dropped.update(new.dropped)
    return Audit(
        old.lines + new.lines,
        old.kept + new.kept,
        dict(dropped.most_common()),
        old.host or new.host,
        old.fingerprints + new.fingerprints,
    )
