"""One file that reaches several hosts: the table of who loads it, and fixes that cost nobody."""

import pytest

from rules.model.config import Collection, Config
from tests.support.files import agent, cli, report, write
from tests.support.fixing import fixed, said

TITLE = "Who loads the shared files"
CLAUDE = ".claude/agents/rev.md"
USES_COPILOT = {".github/agents/other.agent.md": agent("other")}
MANIFESTS = {
    ".claude-plugin/plugin.json": '{"name": "kit"}',
    "gemini-extension.json": '{"name": "kit", "version": "1.0.0"}',
}


def in_a_shared_folder(text):
    return USES_COPILOT | {CLAUDE: text}


def linked(folder, text):
    """Claude Code reaches another host's folder through a link."""
    return {f"{folder}/agents/rev.md": text, ".claude/agents": {"symlink": f"../{folder}/agents"}}


def under_two_manifests(text):
    return MANIFESTS | {"agents/rev.md": text}


def check(root, files, *options):
    return cli("check", write(root, files), "--no-user", *options)


RED = agent("rev", extra="color: red\n")


@pytest.mark.parametrize(
    ("files", "path", "other"),
    [
        (in_a_shared_folder(RED), CLAUDE, {"copilot": "loads"}),
        (linked(".gemini", RED), ".gemini/agents/rev.md", {"gemini": "skipped"}),
        (under_two_manifests(RED), "agents/rev.md", {"gemini": "skipped"}),
    ],
    ids=["folder", "link", "manifests"],
)
def test_json_says_who_loads_it(tmp_path, files, path, other):
    shared = check(tmp_path, files, "--format", "json").json["shared"]
    assert shared == [{"kind": "agent", "paths": [path], "hosts": {"claude-code": "loads"} | other}]


@pytest.mark.parametrize(
    ("format", "line"),
    [
        ("text", "loads        skipped     `agents/rev.md`"),
        ("markdown", "| `agents/rev.md` | loads | skipped |"),
        ("html", '<code>agents/rev.md</code></th><td><span class="badge good">loads</span>'),
    ],
)
def test_each_format_has_the_table(tmp_path, format, line):
    out = check(tmp_path, under_two_manifests(RED), "--format", format).out
    assert TITLE in out and line in out


def test_a_file_that_one_host_reads_has_no_table(tmp_path):
    files = {CLAUDE: RED, ".claude/skills/tag/SKILL.md": agent("tag")}
    assert TITLE not in check(tmp_path, files).out


def test_hundreds_of_files_that_fare_alike_take_one_line(tmp_path):
    skills = {f"skills/s{n}/SKILL.md": agent(f"s{n}") for n in range(200)}
    out = check(tmp_path, under_two_manifests(RED) | skills, "--format", "markdown").out
    table = out[out.index(TITLE) :].partition("\n\n")[0].splitlines()
    assert table[2:] == [
        "| `agents/rev.md` | loads | skipped |",
        "| 200 skills in `skills/` | loads | loads |",
    ]


def test_a_path_stays_text_in_the_table(tmp_path):
    files = MANIFESTS | {"agents/a|<b>@c.md": RED}
    assert "| `agents/a\\|<b>@c.md` | loads |" in check(tmp_path, files, "--format", "markdown").out
    assert "<b>@c" not in check(tmp_path, files, "--format", "html").out


def test_a_pull_request_hears_only_of_its_own_files():
    from bot.render.markdown import render_markdown

    before = linked(".gemini", agent("rev")) | {".gemini/agents/old.md": agent("old")}
    out = render_markdown(report(before | {".gemini/agents/rev.md": RED}, before))
    assert "| `.gemini/agents/rev.md` | loads | skipped |" in out and "old.md" not in out


SCRIPT = "You run it.\n```bash\n${CLAUDE_PLUGIN_ROOT}/x.sh\n```\n"


@pytest.mark.parametrize(
    ("files", "payer"),
    [
        (in_a_shared_folder(agent("rev", extra="model: Claude Sonnet 4.5\n")), "Copilot CLI"),
        (linked(".gemini", RED), "Claude Code"),
        (linked(".gemini", agent("Rev")), "Claude Code"),
        (linked(".gemini", agent("rev", extra="max_turns: 3\n")), "Gemini CLI"),
        (linked(".opencode", agent("rev", extra="tools: Read, Grep\n")), "Claude Code"),
        (linked(".opencode", agent("rev", extra="model: sonnet\n")), "Claude Code"),
        (under_two_manifests(agent("rev", extra="model: sonnet\n")), "Claude Code"),
        (under_two_manifests(agent("rev", body=SCRIPT)) | {"x.sh": ""}, "Claude Code"),
    ],
)
def test_a_fix_for_one_host_does_not_cost_another(files, payer):
    [finding] = said(files)
    assert finding.fix is None
    assert f"would change the file for {payer} too" in finding.message


def test_a_collection_for_two_hosts_is_not_translated_for_one():
    config = Config(collections=tuple(Collection("a/*.md", h) for h in ("claude-code", "gemini")))
    [finding] = said({"a/rev.md": agent("rev", extra="color: red\nmaxTurns: 3\n")}, config)
    assert finding.fix is None


@pytest.mark.parametrize(
    "files",
    [
        in_a_shared_folder(agent("rev", extra="tools: Raed, Grep\n")),
        in_a_shared_folder(agent("rev", extra="model: sonet\n")),
        in_a_shared_folder(agent("rev", extra="allowed-tools: Read\n")),
        linked(".gemini", agent("rev", "Use when: a change needs a review.")),
        under_two_manifests(agent("rev", "Use when: a change needs a review.")),
    ],
)
def test_a_fix_that_costs_nobody_is_offered(files):
    assert said(files) and not said(fixed(files))
