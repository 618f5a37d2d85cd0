import pytest

from log_lines import save
from semwum.logs import LogSettings
from semwum.sessions.reading import read_sessions


@pytest.fixture
def read(tmp_path):
    """The sessions and audit of a file that holds these lines."""
    return lambda lines, **settings: read_sessions(
        save(tmp_path / "input", lines), LogSettings(**settings)
    )
