import pytest

from rules.hosts.homes import home_entries
from tests.support.files import snapshot


def installed(*paths):
    return set(home_entries(snapshot(dict.fromkeys(paths, "x")).entries.values()))


@pytest.mark.parametrize(
    "path",
    [
        ".claude/agents/a.md",
        "claude/.claude/agents/a.md",
        "claude/dot-claude/agents/a.md",
        "dot_claude/agents/a.md",
        "home/exact_private_dot_claude/exact_agents/readonly_a.md.tmpl",
    ],
)
def test_each_layout_gives_the_home_folders_path(path):
    assert installed(path) == {".claude/agents/a.md"}


@pytest.mark.parametrize(
    "path",
    [
        ".claude/settings.json",
        "tests/.claude/agents/a.md",
        "projects/shop/.claude/agents/a.md",
        "dot_claude/agents/encrypted_a.md.age",
    ],
)
def test_what_installs_no_definition(path):
    assert installed(path) == set()


def test_only_chezmoi_gives_its_prefixes_a_meaning():
    assert installed(".claude/agents/private_eye.md") == {".claude/agents/private_eye.md"}
