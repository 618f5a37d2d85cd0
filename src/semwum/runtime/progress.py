"""Notes and progress bars. Both go to standard error; bars only when that is a terminal."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import get_ident

notes = logging.getLogger("semwum")


@contextmanager
def without_notes() -> Iterator[None]:
    """Drop the notes that this thread gives while the block runs."""
    thread = get_ident()

    def is_other_thread(note: logging.LogRecord) -> bool:
        return note.thread != thread

    notes.addFilter(is_other_thread)
    try:
        yield
    finally:
        notes.removeFilter(is_other_thread)


@contextmanager
def stage(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Show a bar while the block runs. Call what it gives with each amount of work done."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        task = bars.add_task(escape(description), total=total)
        yield lambda amount: bars.advance(task, amount)
