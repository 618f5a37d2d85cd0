import json
import logging
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

import semwum
from log_lines import save
from remembering import remembered_training
from semwum.sessions.reading import read_sessions
from semwum_cli.main import run
from semwum_examples import write_site

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of third-party data that lies beside the checkout, where there is one."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data is not beside this checkout")
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""

    def invoke(*arguments):
        with pytest.raises(SystemExit) as stop:
            run([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    yield invoke
    notes = logging.getLogger("semwum")
    notes.handlers, notes.propagate = [], True


@pytest.fixture(scope="session")
def example_site(tmp_path_factory):
    """A folder with the synthetic example site's files. Tests share it, so they only read it."""
    folder = tmp_path_factory.mktemp("site")
    write_site(folder)
    return folder


@pytest.fixture(scope="session")
def example_model(example_site):
    """The example site, mined with its hierarchy at default settings."""
    with remembered_training():
        return semwum.mine(example_site / "access.log", hierarchy=example_site / "site.ttl")


@pytest.fixture(scope="module")
def training_once():
    """For a module that mines the same logs often, and does not test the training."""
    with remembered_training():
        yield


@pytest.fixture
def read(tmp_path):
    """The sessions and audit of a file that holds these lines."""
    return lambda lines, **settings: read_sessions(
        save(tmp_path / "input", lines), semwum.LogSettings(**settings)
    )


def pytest_make_parametrize_id(val, argname):
    """Number the cases that are bytes. An archive holds its time, and workers must agree on ids."""
    return argname if isinstance(val, bytes) else None
