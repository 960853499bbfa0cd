"""The executable bit, as the local reader finds it on disk and in git."""

import subprocess

import pytest

from bot.readers.local import LocalProject
from tests.support.files import script, write


def git(root, *args):
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    subprocess.run(["git", *who, *args], cwd=root, check=True, capture_output=True)


@pytest.fixture
def repo(tmp_path):
    write(tmp_path, {"guard.sh": script(), "notes.txt": "x"})
    git(tmp_path, "init", "-qb", "main")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-qm", "Start")
    return tmp_path


def bits(snapshot):
    return {path: entry.is_executable for path, entry in snapshot.entries.items()}


def test_a_change_of_mode_alone_is_a_change(repo):
    (repo / "guard.sh").chmod(0o644)
    request = LocalProject(repo).request(base="main")
    assert bits(request.merge_base) == {"guard.sh": True, "notes.txt": False}
    assert bits(request.sources.project) == {"guard.sh": False, "notes.txt": False}
    assert list(request.merge_base.changes_to(request.sources.project)) == ["guard.sh"]


def test_git_decides_where_the_file_system_has_no_such_bit(repo):
    git(repo, "config", "core.fileMode", "false")
    write(repo, {"guard.sh": script(executable=False), "new.sh": script(executable=False)})
    project = LocalProject(repo).request().sources.project
    assert bits(project) == {"guard.sh": True, "notes.txt": False, "new.sh": None}
