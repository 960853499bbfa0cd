"""Which hosts are targets, which files are looked at, and how links are followed."""

import pytest

from rules.hosts.load import load_fleet
from rules.model.config import Collection, Config
from rules.model.snapshot import Blobs, Snapshot
from rules.model.sources import Sources
from tests.support.files import agent, report, snapshot, sources


def codex(name):
    return f'name = "{name}"\ndescription = "Use for {name}."\ndeveloper_instructions = "Work."\n'


def fleet(files, config=None, **options):
    return load_fleet(sources(files, **options), config or Config())


def statuses(found):
    return {d.path: d.status for d in found.definitions}


def requested(files, config=None):
    """The paths whose content a first load asks for."""
    blobs = Blobs()
    load_fleet(Sources(Snapshot(snapshot(files).entries.values(), blobs)), config or Config())
    return {entry.path for entry in blobs.missing.values()}


@pytest.mark.parametrize(
    ("paths", "targets"),
    [
        ([".claude/agents/a.md"], {"claude-code"}),
        ([".codex/config.toml"], {"codex"}),
        ([".codex", ".github/workflows/ci.yml", "skills/a/SKILL.md"], set()),
        (["pkg/.github/agents/a.md"], {"copilot"}),
        ([".agents/skills/a/SKILL.md"], {"codex", "copilot"}),
        ([".agents/skills/a/SKILL.md", ".codex/config.toml"], {"codex"}),
        (["tests/fixtures/.codex/config.toml"], set()),
    ],
)
def test_targets_are_the_hosts_whose_folders_are_in_use(paths, targets):
    assert fleet(dict.fromkeys(paths, "")).targets == targets


def test_the_config_names_the_targets():
    files = {".claude/agents/a.md": agent("a"), ".codex/agents/b.toml": codex("b")}
    assert [d.host for d in fleet(files, Config(hosts=("codex",))).definitions] == ["codex"]


PACKAGES = {f"{at}.codex/agents/a.toml": codex("a") for at in ("", "web/", "api/")}


def test_each_package_is_judged_from_its_own_folder():
    found = fleet(PACKAGES)
    assert set(statuses(found).values()) == {"loads"}
    assert [(c.type, c.winner.root) for c in found.clashes] == [
        ("shadow", "api"),
        ("shadow", "web"),
    ]


def test_a_working_directory_sees_only_what_lies_above_it():
    assert statuses(fleet(PACKAGES, cwd="web/src")) == {
        ".codex/agents/a.toml": "shadowed",
        "web/.codex/agents/a.toml": "loads",
    }


def test_fixtures_are_left_out_and_counted():
    aside = ("node_modules/x/skills/a/SKILL.md", "tests/data/.codex/agents/bad.toml")
    kept = (".codex/agents/tests/a.toml", "skills/tests/SKILL.md")
    found = fleet(dict.fromkeys(aside + kept, ""))
    assert (tuple(statuses(found)), found.left_out) == (kept, aside)


def test_an_ignored_file_is_never_read():
    files = {".codex/agents/a.toml": "a", ".codex/agents/old/b.toml": "b", "old/c/SKILL.md": "c"}
    config = Config(ignore=("old/",))
    assert requested(files, config) == {".codex/agents/a.toml"}
    assert fleet(files, config).left_out == (".codex/agents/old/b.toml", "old/c/SKILL.md")


def test_with_the_guess_off_strays_are_found_without_reading_the_whole_repository():
    files = {f"docs/page{n}.md": f"Page {n}" for n in range(200)}
    files |= {f"agents/a{n}.toml": codex(f"a{n}") for n in range(50)}
    config = Config(guesses_catalogues=False)
    assert len(requested(files, config)) <= 2
    assert [stray.host for stray in fleet(files, config).strays] == ["codex"] * 50


def test_a_collection_is_judged_as_if_installed():
    files = {"lib/a.toml": codex("a"), "lib/x/a.toml": codex("a"), "lib/b.toml": "name = 1"}
    found = fleet(files, Config(collections=(Collection("lib/**/*.toml", "codex"),)))
    assert statuses(found) == dict.fromkeys(files, "ambiguous") | {"lib/b.toml": "skipped"}
    assert {d.scope for d in found.definitions} == {"collection"}
    assert found.targets == {"codex"}


@pytest.mark.parametrize("folder", [".codex/agents", ".agents/skills", ".github/agents"])
@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("..", "loop"),
        ("link", "loop"),
        ("/etc", "leaves"),
        ("../../..", "leaves"),
        ("x", "nothing"),
    ],
)
def test_a_broken_link_is_one_finding(folder, target, words):
    (finding,) = report({f"{folder}/link": {"symlink": target}}).findings
    assert (finding.rule, finding.path) == ("not-loaded", f"{folder}/link")
    assert words in finding.message


def test_a_link_bomb_is_cut_short_and_reported():
    files = {f"d{n}/{side}": {"symlink": f"../d{n + 1}"} for n in range(30) for side in "ab"}
    files |= {".codex/agents": {"symlink": "../d0"}, "d30/a.toml": codex("a")}
    result = report(files)
    assert len(result.definitions) < 20
    assert sum("links within links" in finding.message for finding in result.findings) == 1


def test_links_inside_a_skill_are_no_lost_skills():
    files = {"common/notes.md": "Notes."}
    for n in range(12):
        home = f".agents/skills/s{n}"
        files[f"{home}/SKILL.md"] = agent(f"s{n}")
        files[f"{home}/common"] = {"symlink": "../../../common"}
        files[f"{home}/repo"] = {"symlink": "../../.."}
    assert set(statuses(fleet(files)).values()) == {"loads"}
