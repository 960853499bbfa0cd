"""Where the formats say that a finding lies, and that a definition loads from."""

import re

from tests.support.files import agent, cli, write

FAULTY = agent("alpha", extra="allowed-tools: Read\n")
PLUGIN = {"kit/agents/alpha.md": agent("alpha"), "kit/skills/beta/SKILL.md": agent("beta")}
MANIFEST = "kit/.claude-plugin/plugin.json"


def check(path, *flags):
    return cli("check", path, "--no-user", *flags)


def sarif_results(path):
    return check(path, "--format=sarif").json["runs"][0]["results"]


def test_annotations_and_sarif_name_the_file_that_git_holds(tmp_path):
    write(tmp_path, {"team/alpha.md": FAULTY, ".claude/agents": {"symlink": "../team"}})
    annotated = re.findall(r"^::error file=(.*?),", check(tmp_path, "--format=github").out, re.M)
    assert annotated == ["team/alpha.md"]
    (finding,) = check(tmp_path, "--format=json").json["findings"]
    assert (finding["path"], finding["file"]) == (".claude/agents/alpha.md", "team/alpha.md")
    (result,) = sarif_results(tmp_path)
    for place in (
        result["locations"][0]["physicalLocation"],
        result["fixes"][0]["artifactChanges"][0],
    ):
        assert place["artifactLocation"]["uri"] == "team/alpha.md"


def test_a_link_that_leads_nowhere_is_annotated_itself(tmp_path):
    write(tmp_path, {"team/a.md": {"symlink": "gone.md"}, ".claude/agents": {"symlink": "../team"}})
    assert "::error file=team/a.md," in check(tmp_path, "--format=github").out


def test_code_scanning_can_tell_findings_apart_and_follow_them(tmp_path):
    def fingerprints(text):
        results = sarif_results(write(tmp_path, {".claude/agents/alpha.md": text}))
        return {result["partialFingerprints"]["primaryLocationLineHash"] for result in results}

    first = fingerprints(agent("alpha", extra="colour: red\nallowed-tools: Read\n"))
    assert len(first) == 2
    assert fingerprints(agent("alpha", extra="allowed-tools: Grep\ncolour: red\n")) == first


def test_a_broken_manifest_names_what_it_costs_and_their_cards_name_it(tmp_path):
    write(tmp_path, PLUGIN | {MANIFEST: '{"name": "kit", "agents": 5}'})
    (finding,) = check(tmp_path, "--format=json").json["findings"]
    assert "2 definitions, `alpha` and `beta`," in finding["message"]
    assert finding["related"] == list(PLUGIN)
    for name in ("alpha", "beta"):
        card = check(tmp_path, "--card", name, "--format=markdown").out
        assert f"**Lost in Claude Code:** Because of `{MANIFEST}`: `agents` is not" in card


def test_a_skill_is_said_to_load_from_where_it_does(tmp_path):
    skills = {
        ".claude/skills/own/SKILL.md": agent("own"),
        "~/.claude/skills/my/SKILL.md": agent("my"),
    }
    write(tmp_path / "project", PLUGIN | {MANIFEST: '{"name": "kit"}'} | skills)
    home = (tmp_path / "project/~").rename(tmp_path / "home")
    for name, folder in [
        ("kit:beta", "kit/skills"),
        ("own", ".claude/skills"),
        ("my", "~/.claude/skills"),
    ]:
        run = cli(
            "check", tmp_path / "project", "--user-dir", home, "--card", name, "--format=markdown"
        )
        assert f"loading from `{folder}`\n" in run.out
