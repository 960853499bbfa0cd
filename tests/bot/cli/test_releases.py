"""Versions, counts and marketplace entries, as `reaudit check --base` reviews and fixes them."""

import json

import pytest

from tests.support.files import agent, cli
from tests.support.repos import Checkout

MARKET = ".claude-plugin/marketplace.json"
MANIFEST = "plugins/kit/.claude-plugin/plugin.json"
FOR_CODEX = "plugins/kit/.codex-plugin/plugin.json"
RULES = ("version-", "stale-count", "plugin-unlisted", "manifest-broken", "skill-undiscovered")


def manifest(name="kit", **fields):
    return json.dumps({"name": name, **fields}, indent=2) + "\n"


def market(*names, **fields):
    entries = [{"name": name, "source": f"./plugins/{name}", **fields} for name in names]
    return manifest("shop", owner={"name": "Acme"}, plugins=entries)


def skills(*names, plugin="kit"):
    return {f"plugins/{plugin}/skills/{name}/SKILL.md": agent(name) for name in names}


def versions(own, offered=None):
    entry = {"version": offered} if offered else {}
    return {MANIFEST: manifest(version=own), MARKET: market("kit", **entry)}


class Change:
    def __init__(self, folder, base, edits):
        self.path = Checkout(folder, base).commit(edits, branch="work").path

    def check(self, *flags):
        return cli("check", self.path, "--no-user", "--base", "main", *flags)

    @property
    def findings(self):
        found = self.check("--format", "json").json["findings"]
        return [each for each in found if each["rule"].startswith(RULES)]

    @property
    def said(self):
        return [(each["severity"], each["rule"], each["path"]) for each in self.findings]

    def fixed(self, path):
        self.check("--fix")
        return (self.path / path).read_bytes().decode()


@pytest.fixture
def change(tmp_path):
    return lambda base, edits: Change(tmp_path, base, edits)


def test_content_under_a_pinned_version_is_a_notice(change):
    made = change(versions("1.0.9") | skills("sow"), skills("reap"))
    [finding] = made.findings
    assert (finding["severity"], finding["path"], finding["line"]) == ("notice", MANIFEST, 3)
    assert "1.0.10" in finding["fix"]["replacement"]
    assert made.check().code == 0


def test_the_config_can_make_a_pinned_version_fail(change):
    config = {".github/reaudit.yml": "rules:\n  version-not-raised: error\n"}
    assert change(versions("1.0.0") | skills("sow") | config, skills("reap")).check().code == 1


@pytest.mark.parametrize(
    ("base", "edits"),
    [
        ({MANIFEST: manifest()}, skills("reap")),
        (versions("1.0.0"), skills("reap") | versions("1.0.1")),
        (versions("1.0.0"), {"plugins/kit/README.md": "A kit.\n"}),
        (versions("1.0.0", "1.0.0"), versions("2.0.0-rc.1", "2.0.0-rc.1")),
        (versions("1.9.0"), versions("1.10.0")),
        (versions("1.0.0", "1.1.0"), versions("1.0.0", "1.0.0")),
    ],
    ids=["unpinned", "raised", "not shipped", "pre-release", "by number", "entry made true"],
)
def test_a_sound_release_draws_nothing(change, base, edits):
    assert change(base | skills("sow"), edits).said == []


def test_raising_only_the_entry_sends_no_update(change):
    made = change(versions("1.0.0", "1.0.0") | skills("sow"), versions("1.0.0", "1.1.0"))
    [finding] = made.findings
    assert (finding["severity"], finding["rule"]) == ("warning", "version-mismatch")
    assert "no update" in finding["message"]


def test_an_entry_that_lags_is_a_notice(change):
    made = change(versions("1.0.0", "1.0.0") | skills("sow"), versions("1.1.0", "1.0.0"))
    assert made.said == [("notice", "version-mismatch", MARKET)]


def test_a_manifest_left_behind_another_hosts_is_raised(change):
    base = versions("1.0.0") | {FOR_CODEX: manifest(version="1.0.0")} | skills("sow")
    made = change(base, {FOR_CODEX: manifest(version="1.1.0")})
    assert made.said == [("warning", "version-mismatch", MANIFEST)]
    assert made.fixed(MANIFEST) == manifest(version="1.1.0")


def test_a_lowered_version_is_restored(change):
    made = change(versions("1.10.0") | skills("sow"), versions("1.9.0"))
    assert made.said == [("warning", "version-lowered", MANIFEST)]
    assert made.fixed(MANIFEST) == manifest(version="1.10.0")


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_plugin_left_out_gets_an_entry_like_its_siblings(change, save):
    base = {MARKET: save(market("kit")), MANIFEST: manifest()} | skills("sow")
    made = change(base, {"plugins/box/.claude-plugin/plugin.json": manifest("box")})
    assert made.said == [("warning", "plugin-unlisted", MARKET)]
    assert made.fixed(MARKET) == save(market("kit", "box"))


@pytest.mark.parametrize("name", ["_template", "example-plugin", "wip-box"])
def test_a_draft_needs_no_entry(change, name):
    base = {MARKET: market("kit"), MANIFEST: manifest()} | skills("sow")
    assert change(base, {f"plugins/{name}/.claude-plugin/plugin.json": manifest(name)}).said == []


def test_a_moved_plugin_is_followed(change):
    moved = {MANIFEST: None, "packs/kit/.claude-plugin/plugin.json": manifest()}
    made = change({MARKET: market("kit"), MANIFEST: manifest()}, moved)
    assert made.said == [("error", "manifest-broken", MARKET)]
    assert '"source": "./packs/kit"' in made.fixed(MARKET)


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ("2 garden skills", "3 garden skills"),
        ("Two skills for beds", "Three skills for beds"),
        ("1 agent and 2 skills", "1 agent and 3 skills"),
    ],
)
def test_a_count_that_the_change_makes_false_is_corrected(change, was, now):
    base = {MANIFEST: manifest(description=was), "plugins/kit/agents/aide.md": agent("aide")}
    made = change(base | skills("sow", "water"), skills("reap"))
    assert made.said == [("warning", "stale-count", MANIFEST)]
    assert made.fixed(MANIFEST) == manifest(description=now)


@pytest.mark.parametrize("text", ["7 skills", "2+ skills", "over 2 skills", "2 skill packs"])
def test_a_count_that_was_wrong_or_is_rough_is_left_alone(change, text):
    base = {MANIFEST: manifest(description=text)} | skills("sow", "water")
    assert change(base, skills("reap")).said == []


def test_a_readme_counts_without_any_plugin(change):
    agents = {f".claude/agents/{name}.md": agent(name) for name in "abcdef"}
    readme = "# Team\n\nThese are 6 agents.\n\nStart 2 agents at once.\n\n## Agents (6)\n"
    made = change(agents | {"README.md": readme}, {".claude/agents/f.md": None})
    [finding] = made.findings
    assert finding["message"].endswith("Update it, and line 7 too.")
    assert made.fixed("README.md") == readme.replace("6", "5")


def test_a_misspelt_folder_is_the_one_cause(change):
    path = "plugins/kit/.claude_plugin/plugin.json"
    made = change({MARKET: market("kit")}, {path: manifest(skills=["./lib"])} | skills("sow"))
    [finding] = made.findings
    assert finding["path"] == path
    assert "`.claude_plugin` is misspelt" in finding["message"]


def test_an_extension_is_released_with_the_plugin_beside_it(change):
    path = "plugins/kit/gemini-extension.json"
    base = versions("1.0.0") | {path: manifest(version="1.0.0", description="2 skills")}
    made = change(base | skills("sow", "water"), versions("1.1.0") | skills("reap"))
    assert {rule for _, rule, where in made.said if where == path} == {
        "version-mismatch",
        "stale-count",
    }
    assert made.fixed(path) == manifest(version="1.1.0", description="3 skills")


def test_an_extension_has_one_place_for_skills(change):
    made = change(
        {"gemini-extension.json": manifest(version="1")}, {"skills/a/b/SKILL.md": agent("b")}
    )
    [finding] = made.findings
    assert finding["message"].endswith("Move it to `skills/b/`.")


def test_a_version_that_falls_behind_its_entry_is_one_finding(change):
    made = change(versions("1.1.0", "1.1.0") | skills("sow"), versions("1.0.0", "1.1.0"))
    assert made.said == [("warning", "version-lowered", MANIFEST)]


def test_a_selection_is_left_alone_until_it_loses_an_entry(change):
    base = {f"plugins/{name}/.claude-plugin/plugin.json": manifest(name) for name in "abcde"}
    made = change(base | {MARKET: market("a", "b")}, {MARKET: market("a")})
    [finding] = made.findings
    assert "`plugins/b`" in finding["message"]


def test_an_entry_given_twice_costs_nothing(change):
    base = {MARKET: market("kit"), MANIFEST: manifest()} | skills("sow")
    made = change(base, {MARKET: market("kit", "kit")})
    assert made.said == [("warning", "manifest-broken", MARKET)]
    assert made.fixed(MARKET) == market("kit")


def test_a_deleted_plugin_loses_its_entry(change):
    other = "plugins/trees/.claude-plugin/plugin.json"
    base = {MARKET: market("trees", "kit"), MANIFEST: manifest(), other: manifest("trees")}
    assert change(base, {other: None}).fixed(MARKET) == market("kit")


@pytest.mark.parametrize(
    ("edits", "listed"),
    [
        ({}, ["./agents/aide.md"]),
        ({"plugins/kit/agents/cook.md": agent("chef")}, ["./agents/aide.md", "./agents/cook.md"]),
    ],
    ids=["deleted", "renamed"],
)
def test_a_manifest_follows_its_files(change, edits, listed):
    base = {f"plugins/kit/agents/{name}.md": agent(name) for name in ("aide", "chef")}
    base[MANIFEST] = manifest(agents=["./agents/aide.md", "./agents/chef.md"])
    made = change(base, {"plugins/kit/agents/chef.md": None} | edits)
    assert made.fixed(MANIFEST) == manifest(agents=listed)


def test_a_marketplace_does_not_claim_the_catalogue_beside_it(change):
    base = {
        ".github/plugin/marketplace.json": market("kit"),
        "plugins/kit/plugin.json": manifest(),
        "skills/sow/SKILL.md": agent("sow"),
    }
    added = {"skills/reap/SKILL.md": agent("reap"), "skills/reap/oats/SKILL.md": agent("oats")}
    assert change(base, added).said == []


def test_a_catalogues_file_is_blamed_and_not_a_plugins_link_to_it(change):
    path = "agents/aide.agent.md"
    base = {f"agents/{name}.agent.md": agent(name) for name in ("aide", "chef")}
    base["plugins/kit/.github/plugin/plugin.json"] = manifest()
    base["plugins/kit/agents/aide.md"] = {"symlink": f"../../../{path}"}
    made = change(base, {path: agent("aide", extra="user-invokable: true\n")})
    assert [f["path"] for f in made.check("--format", "json").json["findings"]] == [path]


def test_a_broken_entry_is_no_model_for_a_new_one(change):
    base = {MARKET: market("kit").replace('"source"', '"path"'), MANIFEST: manifest()}
    [finding] = change(base, {"plugins/box/.claude-plugin/plugin.json": manifest("box")}).findings
    assert (finding["rule"], finding.get("fix")) == ("plugin-unlisted", None)


@pytest.mark.parametrize("path", [MANIFEST, FOR_CODEX, "plugins/kit/gemini-extension.json"])
def test_a_manifest_without_a_name_gets_its_folders(change, path):
    made = change({}, {path: '{\n  "version": "1.0.0"\n}\n'} | skills("sow"))
    assert made.fixed(path) == manifest(version="1.0.0")


@pytest.mark.parametrize(
    ("path", "own"),
    [
        (MARKET, MANIFEST),
        (".agents/plugins/marketplace.json", FOR_CODEX),
        (".github/plugin/marketplace.json", "plugins/kit/.github/plugin/plugin.json"),
    ],
)
def test_an_entry_without_a_source_gets_its_plugins_folder(change, path, own):
    text = manifest("shop", owner={"name": "Acme"}, plugins=[{"name": "kit"}])
    made = change({own: manifest()} | skills("sow"), {path: text})
    assert json.loads(made.fixed(path)) == json.loads(market("kit"))


def test_a_deleted_plugin_is_not_taken_for_its_listed_sibling(change):
    names = ("release-tools", "release-tool")
    base = {f"plugins/{name}/.claude-plugin/plugin.json": manifest(name) for name in names}
    made = change(base | {MARKET: market(*names)}, {max(base): None})
    assert made.fixed(MARKET) == market("release-tool")


def test_skills_that_are_misplaced_together_are_one_finding(change):
    added = {f"plugins/kit/{name}/SKILL.md": agent(name) for name in ("reap", "till", "weed")}
    base = {MANIFEST: manifest(description="1 skill")} | skills("sow")
    made = change(base, added | skills("water"))
    count, misplaced = sorted(made.findings, key=lambda finding: finding["path"])
    assert "leaves 5 skills" in count["message"]
    assert misplaced["message"].endswith("The same goes for 2 more skills beside it.")


def test_an_entry_with_neither_a_source_nor_a_folder_is_an_error(change):
    made = change({}, {MARKET: market("kit").replace('"source"', '"path"')})
    assert made.said == [("error", "manifest-broken", MARKET)]


@pytest.mark.parametrize(
    ("text", "is_stale"),
    [
        ("**2** skills for beds.", True),
        ("- **1** agent, **2 skills**", True),
        ("Ships 2 skills.", True),
        ("A kit. This plugin includes 1 agent and 2 skills.", True),
        ("Load **2** skills at once.", False),
        ("Each phase includes 2 skills.", False),
        ("Pick 2 skills.", False),
    ],
)
def test_a_small_count_in_a_readme_counts_where_it_tells_what_there_is(change, text, is_stale):
    readme = "plugins/kit/README.md"
    base = {MANIFEST: manifest(), readme: f"# Kit\n\n{text}\n"} | skills("sow", "water")
    expected = [("warning", "stale-count", readme)] if is_stale else []
    assert change(base, skills("reap")).said == expected


def test_a_copy_of_a_shipped_skill_is_not_told_to_take_its_place(change):
    made = change(
        {MANIFEST: manifest()} | skills("sow"), {"plugins/kit/sow/SKILL.md": agent("sow")}
    )
    assert made.said == [("notice", "skill-undiscovered", "plugins/kit/sow/SKILL.md")]
    assert "ships `plugins/kit/skills/sow/SKILL.md`" in made.findings[0]["message"]


def test_a_count_of_names_holds_when_another_plugin_ships_a_copy(change):
    base = {"README.md": "## Skills (2)\n", MANIFEST: manifest()} | skills("sow", "water")
    shed = {"plugins/shed/.claude-plugin/plugin.json": manifest("shed")}
    assert change(base, shed | skills("sow", plugin="shed")).said == []


def test_a_count_may_be_corrected_to_those_in_the_top_folder(change):
    top = {f"agents/{team}/{name}.md": agent(name) for team, name in ("xa", "xb", "yc")}
    base = top | {MANIFEST: manifest(), "plugins/kit/agents/d.md": agent("d")}
    made = change(base | {"README.md": "## Agents (4)\n"}, {"README.md": "## Agents (3)\n"})
    assert made.said == []


def test_a_count_is_not_taken_for_another_that_the_change_removes(change):
    parts = "## Skills (2)\n"
    base = {MANIFEST: manifest(), "README.md": "## Skills (3)\n" + parts}
    assert change(base | skills("sow", "water", "reap"), {"README.md": parts}).said == []
