"""The Claude Code loader: recorded verdicts, files as people save them, and fixes."""

import json
import re

import pytest

from rules.hosts.claude import CLAUDE
from rules.hosts.load import load_fleet
from rules.model.config import Config
from tests.hosts import claude_probes, probes
from tests.support.files import agent, content, sources

PATH = ".claude/agents/a.md"
GOOD = agent("a", "Reviews the café.", "tools: Read\n")


def fleet(files, **options):
    return load_fleet(sources(files, **options), Config(hosts=(CLAUDE,)))


def load(files, **options):
    return {d.path: d for d in fleet(files, **options).definitions if d.host == CLAUDE}


def fixed(files):
    return probes.fixed({"id": "claude-code/x", "files": files})[0]["files"]


@pytest.mark.parametrize("case", claude_probes.read_cases(), ids=probes.case_id)
def test_the_verdict_is_the_hosts(case):
    live = {found["path"]: found for found in claude_probes.expectations(case)}
    wanted = [want for want in case["expect"] if want["loads"] is True]
    assert live.keys() == {want["path"] for want in wanted}
    for want in wanted:
        recorded = {key: value for key, value in want.items() if key != "degraded"}
        assert {key: live[want["path"]][key] for key in recorded} == recorded
        if want.get("degraded"):
            assert load(case["files"])[want["path"]].status == "degraded"
    for want in case["expect"]:
        if want["loads"] == "undefined":
            assert load(case["files"])[want["path"]].status == "ambiguous"


@pytest.mark.parametrize(
    "saved", ["\ufeff" + GOOD, GOOD.replace("\n", "\r\n"), GOOD.rstrip(), GOOD.encode("latin-1")]
)
def test_harmless_ways_to_save_a_file(saved):
    found = load({PATH: saved})[PATH]
    assert (found.status, found.faults, found.document.span("tools")) == ("loads", (), (4, 4))


@pytest.mark.parametrize(
    ("saved", "named"),
    [
        (GOOD.encode("utf-16"), "UTF-16"),
        (GOOD.encode("utf-16-be"), "UTF-16"),
        (GOOD.replace("\n", "\r"), "carriage return"),
        ("\n" + GOOD, "blank line"),
        ("\n" + GOOD.replace("name", "Name"), "blank line"),
        ("\u200b" + GOOD, "U+200B"),
        (GOOD.replace("---", "\u2014"), "U+2014"),
        (GOOD.replace("tion: ", "tion:\xa0"), "U+00A0"),
        (GOOD.replace("name", "Name"), "case-sensitive"),
        (GOOD.replace("tion: ", "tion: |\n\t"), "tab"),
        (GOOD.replace("Read\n---", "Read\n"), "no closing"),
        (GOOD.removeprefix("---\n"), "no opening"),
        (f"```markdown\n{GOOD}```\n", "code fence"),
        (GOOD.replace("tools", "PreToolUse: [{hooks: []}]\ntools"), "outside `hooks`"),
    ],
)
def test_a_skip_names_its_cause_and_is_fixed(saved, named):
    assert named in load({PATH: saved})[PATH].faults[0].reason
    after = load(fixed({PATH: saved}))[PATH]
    assert (after.status, after.description.strip()) == ("loads", "Reviews the café.")
    assert after.document.get("tools") == "Read"


def test_fixes_keep_every_word_and_restore_the_fields_below():
    case, written = claude_probes.careless_agents(80, seed=1)
    after, changed = probes.fixed(case)
    assert len(changed) > 40
    for path, found in load(after["files"]).items():
        assert (found.status, found.document.get("tools")) == ("loads", "Read, Grep")
        if path not in changed:  # its second line happens to be a valid key
            continue
        assert re.findall(r"\w+", found.description) == re.findall(r"\w+", written[path])
        data = content(after["files"][path])
        assert b"# kept" in data
        assert data.count(b"\r") in (0, data.count(b"\n"))
    assert probes.fixed(after)[1] == set()


@pytest.mark.parametrize(
    "extra",
    [
        "x: " + "[" * 20_000,
        "x: &r [*r]",
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
    ],
    ids=["nesting", "recursion", "bomb"],
)
def test_enormous_values_are_a_fault(extra):
    found = load({PATH: agent("a", extra=extra + "\n")})[PATH]
    assert [fault.cause for fault in found.faults] == ["too-complex"]


def test_a_document_is_silent_and_a_bare_prompt_or_bad_link_is_not():
    files = {"README.md": "You are here.", "notes.md": "# Notes", "b.md": "You review code."}
    files |= {"c.md": {"symlink": "c.md"}, "d.md": {"symlink": "../../../x.md"}}
    found = load({f".claude/agents/{name}": text for name, text in files.items()})
    causes = [[fault.cause for fault in d.faults] for d in found.values()]
    assert causes == [[], ["no-frontmatter"], ["broken-link"], ["unreadable"], []]


def test_packages_stand_alone_and_managed_agents_win():
    files = {PATH: GOOD, f"web/{PATH}": GOOD, f"api/{PATH}": GOOD}
    assert {d.status for d in load(files).values()} == {"loads"}
    found = load(files | {f"/etc/claude-code/{PATH}": GOOD})
    assert [path for path, d in found.items() if d.status == "loads"] == [
        f"/etc/claude-code/{PATH}"
    ]


@pytest.mark.parametrize(
    "fields", [{"commands": "c/x.md"}, {"hooks": "h.json"}, {"version": 2}, {"name": "a@b"}]
)
def test_a_refused_manifest_takes_the_agents_until_it_is_fixed(fields):
    manifest = json.dumps({"name": "p"} | fields, indent=2)
    files = {"p/.claude-plugin/plugin.json": manifest, "p/agents/a.md": GOOD, "p/h.json": "{}"}
    files["p/c/x.md"] = "Do it.\n"
    assert [fault.lost[0] for fault in fleet(files).manifest_faults] == ["p/agents/a.md"]
    assert load(fixed(files))["p/agents/a.md"].status == "loads"
