"""The wheel works in an empty environment: at the lowest declared versions, and at the newest.

The second uses the Python that `NEWEST_PYTHON` names, or else this one. Packages are downloaded.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "--quiet", "--no-python-downloads"]
ENVIRONMENTS = {
    "lowest": (sys.executable, "lowest-direct", ["--extra", "dask", "--extra", "embed"]),
    "newest": (os.environ.get("NEWEST_PYTHON") or sys.executable, "highest", []),
}


def call(*command, cwd=None):
    """Without PYTHONPATH, so that nothing is found in this checkout."""
    done = subprocess.run(
        [str(word) for word in command], cwd=cwd, env=isolated(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-5000:]
    return done.stdout


def isolated():
    left_out = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if name not in left_out}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of what a release is built from."""
    copy, litter = tmp_path_factory.mktemp("source"), ("__pycache__", "*.egg-info")
    for folder in ("src", "cli", "examples", "ontologies"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns(*litter))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(*UV, "build", "--no-build-isolation", "--python", sys.executable, source, "-o", folder)
    return next(folder.glob("semwum-*.whl"))


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_the_wheel_in_an_empty_environment(name, source, wheel, tmp_path):
    python, resolution, extras = ENVIRONMENTS[name]
    call(*UV, "venv", "--python", python, home := tmp_path / "environment")
    # Only requirements that are named count as direct, and so get their lowest versions.
    wanted = ["--resolution", resolution, "-r", source / "pyproject.toml", *extras, wheel]
    call(*UV, "pip", "install", "--python", home, *wanted)

    semwum, site = home / "bin/semwum", tmp_path / "site"
    assert "/courses/" in call(semwum, "demo", "-o", site, cwd=tmp_path)
    shutil.copy(Path(__file__).with_name("tour.py"), site)
    shutil.copy(ROOT / "tests/model/formats/1.semwum", site)
    assert call(home / "bin/python", "tour.py", *extras, cwd=site).startswith(str(home))
    check_server(semwum, site / "site.semwum")


def test_a_git_url_installs_the_files_of_the_wheel(source, wheel, tmp_path):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    shutil.copytree(source, repository := tmp_path / "repository")
    shutil.copy(ROOT / ".gitignore", repository)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in ("init", "add .", "commit --no-gpg-sign -m release"):
        call(*git, *command.split(), cwd=repository)
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    installed = []
    for number, package in enumerate([wheel, f"git+{repository.as_uri()}"]):
        call(*pip, "--no-index", "--no-compile", "-t", folder := tmp_path / str(number), package)
        installed.append({path.relative_to(folder) for path in folder.rglob("*")})
    assert installed[0] == installed[1] > {Path("semwum/web/static/widget.js")}


def check_server(semwum, model):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [semwum, "serve", model, "--port", str(port)]
    server = subprocess.Popen(command, cwd=model.parent, env=isolated())
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as site:
            wait_for(site, server)
            assert len(site.get("/recommend?page=/courses/&top=3").json()) == 3
            assert site.post("/recommend", json={"pages": ["/courses/"]}).is_success
            assert site.get("/recommend?top=many").is_client_error
            assert site.get("/sparql", params={"query": "ASK { ?s ?p ?o }"}).json()["boolean"]
            for path in ("/", "/widget.js", "/metrics", "/profiles", "/openapi.json"):
                assert site.get(path).is_success, path
    finally:
        server.terminate()
        server.wait()


def wait_for(site, server):
    for _ in range(1200):
        try:
            return site.get("/health")
        except httpx.ConnectError:
            assert server.poll() is None, "the server ended"
            time.sleep(0.1)
    pytest.fail("the server did not start")
