"""The product works outside the checkout, from a wheel and from a git URL."""

import shutil
import socket
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path

import httpx
import pytest

ROOT = Path(__file__).parents[2]
PIP = ["-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def call(*command, cwd=None):
    done = subprocess.run([str(word) for word in command], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A copy of what a release is built from."""
    copy, litter = tmp_path / "source", shutil.ignore_patterns("__pycache__", "*.egg-info")
    for folder in ("src", "cli", "examples", "ontologies"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=litter)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    return copy


def wheel(source):
    call(sys.executable, *PIP, "wheel", *OFFLINE, source, "--wheel-dir", source.parent)
    return next(source.parent.glob("semwum-*.whl"))


def git_url(source):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in ("init", "add .", "commit --no-gpg-sign -m release"):
        call(*git, *command.split(), cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_works(package, source, tmp_path):
    # The new environment borrows the dependencies, but not the hook that finds this checkout.
    venv.create(home := tmp_path / "environment")
    borrowed = next(home.glob("lib/*/site-packages")) / "dependencies.pth"
    borrowed.write_text(sysconfig.get_path("purelib"))
    call(home / "bin/python", *PIP, "install", *OFFLINE, "--ignore-installed", package(source))
    shutil.rmtree(source)
    where = call(home / "bin/python", "-c", "import semwum; print(semwum.__file__)", cwd=tmp_path)
    assert where.startswith(str(home))

    semwum, model = home / "bin/semwum", tmp_path / "demo/site.semwum"
    assert "/courses/" in call(semwum, "demo", "-o", model.parent, cwd=tmp_path)
    assert len(call(semwum, "sparql", model, "profiles", cwd=tmp_path).splitlines()) > 1
    call(semwum, "report", model, "-o", tmp_path / "report.html", cwd=tmp_path)
    assert "/courses/" in (tmp_path / "report.html").read_text()

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen([semwum, "serve", model, "--port", str(port)], cwd=tmp_path)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as site:
            wait_for(site)
            assert len(site.get("/recommend?page=/courses/&top=3").json()) == 3
            assert site.get("/widget.js").is_success and site.get("/").is_success
    finally:
        server.terminate()
        server.wait()


def wait_for(site):
    for _ in range(600):
        try:
            return site.get("/health")
        except httpx.ConnectError:
            time.sleep(0.1)
    pytest.fail("the server did not start")
