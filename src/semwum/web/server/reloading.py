"""The model in service, which is loaded again when its file is replaced."""

import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from threading import Event, Thread

from semwum.core.errors import SemwumError
from semwum.io.files import PathLike
from semwum.model import Model, load
from semwum.recommend import GOALS
from semwum.runtime.progress import notes
from semwum.web.links import Titles, read_titles, titles_with
from semwum.web.server.page_search import PageSearch
from semwum.web.server.settings import ServerSettings

WATCH_SECONDS = 0.5
LOCKED_RETRIES = 20  # on Windows, a file cannot be opened while it is being copied or scanned


@dataclass(frozen=True, eq=False)
class LoadedModel:
    """A model that is ready to answer. A request uses one from start to end."""

    model: Model
    titles: Titles
    search: PageSearch
    number: int  # 1 for the first that the server loaded
    loaded: float  # Unix time
    answers: OrderedDict[bytes, bytes] = field(
        default_factory=OrderedDict
    )  # the latest used is last

    @property
    def loaded_text(self) -> str:
        return datetime.fromtimestamp(self.loaded, UTC).isoformat(timespec="seconds")


class LiveModel:
    """Holds the latest usable model as `edition`, and counts the unusable files in `refusals`.

    It is `stale` while the file is something other than the model in service.
    """

    def __init__(self, source: Model | PathLike, settings: ServerSettings) -> None:
        self._settings, self._titles = settings, read_titles(settings.text)
        self._path = None if isinstance(source, Model) else Path(source)
        self._stamp, self._retries = self._file_stamp(), 0
        self.edition = self._prepare(source if isinstance(source, Model) else load(source), 1)
        self.is_supervised = False  # whether another process watches the file for this one
        self.refusals, self.stale = 0, False

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Poll the file on a thread for as long as the context lasts."""
        done = Event()

        def watch() -> None:
            while not done.wait(WATCH_SECONDS):
                self.refresh()

        if not self.is_supervised:
            Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def refresh(self) -> bool:
        """Switch to the file's model if it has changed, loads and answers.

        Returns whether a changed file was taken up or refused.
        """
        if self._path is None or (stamp := self._file_stamp()) == self._stamp:
            return False
        earlier, self._stamp = self._stamp, stamp  # taken first, so a copy under way is read again
        try:
            self.edition = self._prepare(load(self._path), self.edition.number + 1)
        except Exception as error:  # whatever is wrong with the new model, the old one serves on
            if isinstance(error.__cause__, PermissionError) and self._retries < LOCKED_RETRIES:
                self._stamp, self._retries = earlier, self._retries + 1
                return False
            self.refusals, self.stale = self.refusals + 1, True
            cause = error if isinstance(error, SemwumError) else f"The new one fails: {error!r}."
            notes.warning("Still serving the earlier model. %s", cause)
        else:
            self.stale = False
            notes.info("Took up the new %s.", self._path)
        self._retries = 0
        return True

    def _prepare(self, model: Model, number: int) -> LoadedModel:
        """Withhold the `never` pages, and ask once for each goal so that no visitor has to wait."""
        model, method = model.withholding(self._settings.never), self._settings.method
        known = [found.page for found in model.recommend([], 2, method=method)]
        for goal in GOALS:
            for visit in (known, ["/a/new/page?from=here"]):
                model.recommend(visit, goal=goal, method=method)
        titles = titles_with(model, self._titles)
        return LoadedModel(model, titles, PageSearch(model, titles), number, time.time())

    def _file_stamp(self) -> tuple[int, ...] | None:
        try:
            stat = self._path.stat() if self._path else None
        except OSError:
            return None
        return stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
