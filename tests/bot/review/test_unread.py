"""What a host loads and the audit cannot read never passes, in the App and in `check` alike."""

import pytest

from bot.sandbox.git import Submodule, Symlink
from tests.support.files import agent, cli, write
from tests.support.repos import Checkout

AGENTS = ".claude/agents"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 120\n"
OLD, NEW = "1" * 40, "2" * 40
SOUND, FAULTY = agent("reviewer"), agent("reviewer", extra="allowed-tools: Read\n")
PLUGIN = {"kit/.claude-plugin/plugin.json": '{"name": "kit"}'}
LINKED = {".claude/skills/pdf": Symlink("../../shared/skills/pdf"), "shared": Submodule(OLD)}
# The base, the change, and words of the one error.
UNREAD = {
    "a submodule of agents": ({}, {AGENTS: Submodule(NEW)}, "submodule"),
    "a submodule for the host": ({}, {"web/.codex": Submodule(NEW)}, "submodule"),
    "a submodule moves on": ({AGENTS: Submodule(OLD)}, {AGENTS: Submodule(NEW)}, "submodule"),
    "a plugin's submodule": (PLUGIN, {"kit/skills/pdf": Submodule(NEW)}, "submodule"),
    "a link into a submodule": (LINKED, {"shared": Submodule(NEW)}, "submodule `shared`"),
    "a submodule behind a link": (
        {".claude": Symlink("tools"), "tools/settings.json": "{}"},
        {"tools/agents": Submodule(NEW)},
        "submodule `tools/agents`",
    ),
    "an LFS pointer": ({}, {f"{AGENTS}/reviewer.md": POINTER}, "Git LFS"),
    "an LFS skill": ({}, {".claude/skills/pdf/SKILL.md": POINTER}, "Git LFS"),
    "a move to .Claude": (
        {f"{AGENTS}/reviewer.md": SOUND},
        {f"{AGENTS}/reviewer.md": None, ".Claude/agents/reviewer.md": SOUND},
        "`.claude/agents/reviewer.md`",
    ),
    "an edit under Agents": (
        {".claude/Agents/reviewer.md": SOUND},
        {".claude/Agents/reviewer.md": FAULTY},
        "`.claude/agents/",
    ),
    "a manifest's folder": ({}, {"kit/.Claude-Plugin/plugin.json": "{}"}, "letter case"),
}
QUIET = {
    "another submodule": ({}, {"libs/zlib": Submodule(NEW), "agents/planner": Submodule(NEW)}),
    "a fixture": ({}, {f"tests/{AGENTS}": Submodule(NEW), "tests/.Codex/config.toml": ""}),
    "part of a skill": (
        {".claude/skills/pdf/SKILL.md": agent("pdf")},
        {".claude/skills/pdf/lib": Submodule(NEW), ".claude/skills/pdf/logo.png": POINTER},
    ),
    "an old submodule": (LINKED, {f"{AGENTS}/reviewer.md": SOUND}),
    "another host's": ({".github/reaudit.yml": "hosts: [codex]"}, {AGENTS: Submodule(NEW)}),
    "an accepted one": (
        {".github/reaudit.yml": "rules: {not-read: warning}"},
        {AGENTS: Submodule(NEW)},
    ),
    "other capitals": ({}, {"docs/Agents/a.md": "# A\n", f"{AGENTS}/Agents/a.md": agent("a")}),
}


def commit(repo, files, branch):
    """A submodule is committed as a plain clone has it: an empty folder."""
    for path, value in files.items():
        if isinstance(value, Submodule):
            (repo.path / path).mkdir(parents=True, exist_ok=True)
            repo.git("update-index", "--add", "--cacheinfo", f"160000,{value.sha},{path}")
        else:
            is_link = isinstance(value, Symlink)
            write(repo.path, {path: {"symlink": value.target} if is_link else value})
    return repo.commit({}, branch)


def check(path, *options):
    run = cli("check", path, "--no-user", "--format=json", *options)
    errors = [finding for finding in run.json["findings"] if finding["severity"] == "error"]
    assert run.code == (1 if errors else 0)
    return errors


def changed(path, base, change):
    return commit(commit(Checkout(path, {}), base, "main"), change, "change").path


@pytest.mark.parametrize("case", UNREAD)
def test_check_says_what_it_did_not_read(tmp_path, case):
    base, change, words = UNREAD[case]
    path = changed(tmp_path, base, change)
    for options in (["--base=main"], []):
        (error,) = check(path, *options)
        assert words in error["message"]


@pytest.mark.parametrize("case", QUIET)
def test_check_passes_what_no_host_would_load_anew(tmp_path, case):
    assert check(changed(tmp_path, *QUIET[case]), "--base=main") == []


async def test_the_app_gives_the_same_verdicts(github, app):
    pulls = {
        case: github.create_repo(f"acme/r{number}", {"README.md": "", **base}).open_pr(change)
        for number, (case, (base, change, *_)) in enumerate((UNREAD | QUIET).items())
    }
    await app.settle()
    assert {case for case, pr in pulls.items() if pr.can_merge()} == set(QUIET)
    for case, (*_, words) in UNREAD.items():
        annotations = pulls[case].check.annotations
        (error,) = (note for note in annotations if note["annotation_level"] == "failure")
        assert words in error["message"], case


@pytest.mark.parametrize(
    ("place", "links"),
    [(AGENTS, {}), ("shared", {f"{AGENTS}/reviewer.md": {"symlink": "../../shared/reviewer.md"}})],
    ids=["at the host's folder", "behind a link"],
)
def test_check_reads_a_submodule_that_is_checked_out(tmp_path, place, links):
    project = Checkout(tmp_path, links)
    submodule = Checkout(tmp_path / place, {"reviewer.md": SOUND})
    project.commit({".gitmodules": f'[submodule "s"]\npath = {place}\nignore = all\n'})
    assert check(tmp_path) == check(tmp_path, "--base=main") == []

    submodule.commit({"reviewer.md": FAULTY})
    for options in (["--base=main"], []):
        assert [error["rule"] for error in check(tmp_path, *options)] == ["wrong-tools-key"]


def test_a_link_into_installed_packages_is_no_submodule(tmp_path):
    link = {".claude/skills/pdf": {"symlink": "../../node_modules/pdf"}}
    assert check(write(tmp_path, link | {"node_modules/pdf/SKILL.md": agent("pdf")})) == []
