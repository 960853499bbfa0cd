import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.repos import Checkout

ROOT = Path(__file__).parents[2]
PUBLISHED = ("pyproject.toml", "README.md", "LICENSE", "app.yml", "action.yml")


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """The working tree as a repository, which is how the hook and the Action arrive."""
    path = tmp_path_factory.mktemp("published")
    for name in ("bot", "rules", "deploy", "docs/schemas"):
        shutil.copytree(ROOT / name, path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (*PUBLISHED, ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, path)
    return Checkout(path, {})


@pytest.fixture(scope="session")
def tool():
    def run(*command, **options):
        if not shutil.which(command[0]):
            pytest.fail(f"{command[0]} is not on PATH. `make test-tools` installs it.")
        merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run([*map(str, command)], **merged, **options)

    return run
