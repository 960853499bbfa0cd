"""not-loaded, fields-lost, manifest-broken, skill-invalid and skill-undiscovered."""

import pytest

from rules.model.config import Collection, Config
from rules.model.fix import apply_fixes
from tests.support.files import agent, content, report

RULES = {"not-loaded", "fields-lost", "manifest-broken", "skill-invalid", "skill-undiscovered"}
TOML = ".codex/agents/a.toml"
HEAD = 'name = "a"\ndescription = "Use for a."\n'
TAIL = 'developer_instructions = "Work."\n'
GOOD = HEAD + TAIL
LINES = '"""\nRead.\nWork.\n"""\n'
USES_CODEX = {TOML: GOOD}
USES_COPILOT = {".github/agents/z.agent.md": agent("z")}


def found(files, **config):
    return [f for f in report(files, config=Config(**config)).findings if f.rule in RULES]


def kinds(files, **config):
    return [(f.rule, f.severity) for f in found(files, **config)]


def mended(path, text):
    (finding,) = found({path: text})
    after = apply_fixes(content(text), [finding.fix])
    assert found({path: after}) == []
    return finding, after.decode()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "line", "words", "after"),
    [
        (HEAD + 'prompt = "Work."\n', 3, "`prompt` is not a key", GOOD),
        (HEAD + 'instructions = "Work."\n', 3, "no `developer_instructions`", GOOD),
        (HEAD + f"body = {LINES}", 3, "Rename `body`", f"{HEAD}developer_instructions = {LINES}"),
        (HEAD + '[instructions]\ntext = "Work."\n', 3, "`[instructions]` table", GOOD),
        (GOOD + '[metadata]\nby = "me"\n# Kept\n', 4, "`metadata`", GOOD + "# Kept\n"),
        ("[agent]\n" + GOOD, 1, "`[agent]`", GOOD),
        (HEAD + "[tools]\n" + TAIL, 4, "`[tools]` takes", GOOD + "[tools]\n"),
        (GOOD.replace("name", "Name"), 1, "`Name`", GOOD),
        (GOOD.replace('name = "a"\n', ""), 1, "no `name`", GOOD),
        (GOOD.replace('"a"', "a"), 1, "not quoted", GOOD),
        (GOOD.replace('"a"', "“a”"), 1, "curly quotes", GOOD),
        (GOOD.replace("name =", "name\u00a0="), 1, "non-breaking", GOOD),
        (GOOD.replace("name =", "name:"), 1, "colon", GOOD),
        (f"```toml\n{GOOD}```\n", 1, "code fence", GOOD),
        (GOOD + TAIL, 4, "set twice", GOOD),
        (GOOD + "nickname_candidates = []\n", 4, "is empty", GOOD),
        (GOOD.replace("Work", 'Say "hi"'), 3, "quote inside", GOOD.replace("Work", r"Say \"hi\"")),
        (
            GOOD.replace("Work", r"A\nB C:\Users\new"),
            3,
            "backslash",
            GOOD.replace("Work", r"A\nB C:\\Users\\new"),
        ),
        (
            GOOD + 'sandbox_mode = "Read_Only" # Kept\n',
            4,
            "must be `read-only`",
            GOOD + 'sandbox_mode = "read-only" # Kept\n',
        ),
    ],
)
def test_a_codex_agent_is_explained_and_mended(before, line, words, after, ending):
    finding, text = mended(TOML, before.replace("\n", ending))
    assert (finding.rule, finding.severity, finding.line) == ("not-loaded", "error", line)
    assert finding.message.startswith("Codex 0.177.3 skips this agent: ")
    assert words in finding.message
    assert text == after.replace("\n", ending)


@pytest.mark.parametrize(
    "text",
    [
        GOOD + 'tools = ["Read"]\n',
        GOOD + 'allowed_tools = ["Read"]\n',
        GOOD + 'prompt = "More."\n',
        GOOD + 'name = "b"\n',
        'name = "a"\n' + TAIL,
        GOOD + "x = " + "[" * 5000,
    ],
)
def test_no_fix_drops_a_limit_or_invents_a_text(text):
    (finding,) = found({TOML: text})
    assert (finding.rule, finding.fix) == ("not-loaded", None)


SAMPLES = {
    TOML: GOOD.replace("Work", "Café"),
    ".codex/skills/a/SKILL.md": agent("a", body="Café\n"),
    ".github/agents/a.agent.md": agent("a", body="Café\n"),
    ".github/skills/a/SKILL.md": agent("a", body="Café\n"),
}
SAVED = {
    "crlf": (lambda text: text.replace("\n", "\r\n").encode(), ["", "", "", ""]),
    "no-final-newline": (lambda text: text.rstrip().encode(), ["", "", "", ""]),
    "bom": (lambda text: text.encode("utf-8-sig"), ["", "byte order mark", "", ""]),
    "utf-16": (lambda text: text.encode("utf-16"), ["UTF-16"] * 4),
    "latin-1": (lambda text: text.encode("latin-1"), ["Latin-1", "Latin-1", "Latin-1", ""]),
    "cr": (lambda text: text.replace("\n", "\r").encode(), ["carriage return"] * 4),
}


@pytest.mark.parametrize("path", SAMPLES)
@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(path, form):
    save, causes = SAVED[form]
    data, cause = save(SAMPLES[path]), causes[list(SAMPLES).index(path)]
    if cause:
        finding, text = mended(path, data)
        assert cause in finding.message
        assert text == SAMPLES[path]
    else:
        assert [f for f in found({path: data}) if f.severity != "notice"] == []


def test_extra_keys_let_a_newer_hosts_keys_pass():
    files = {TOML: GOOD + "speed = 3\n", ".codex/config.toml": "[agents]\nmax_agents = 4\n"}
    assert sorted(kinds(files)) == [("manifest-broken", "error"), ("not-loaded", "error")]
    assert found(files, extra_keys=("speed", "max_agents")) == []


@pytest.mark.parametrize(
    ("path", "text", "words"),
    [
        (".codex/agents/b.md", agent("b"), "only TOML"),
        (".codex/agents/b.TOML", GOOD, "only TOML"),
        (".codex/agent/b.toml", GOOD, "`.codex/agent` is not read"),
        (".claude/agents/b", agent("b"), "does not end in `.md`"),
        (".claude/agents/b.yaml", "description: d\nprompt: Work.\n", "Write it as Markdown"),
        (".claude/agents/b.json", '{"description": "d", "prompt": "p"}', "Write it as Markdown"),
        (".github/agents/b.MD", agent("b"), "only Markdown"),
        (".github/agents/b.md", "You are a reviewer.\n", "no frontmatter"),
        (".codex/agents/b.toml", {"symlink": "../../lib/b.toml"}, "cannot spawn"),
        (".codex/skills/b/SKILL.md", {"symlink": "../../../lib/b.md"}, "symbolic link"),
    ],
)
def test_a_definition_in_the_wrong_form_or_place(path, text, words):
    (finding,) = found({path: text, "lib/b.toml": GOOD, "lib/b.md": agent("b")})
    assert (finding.rule, finding.severity, finding.path) == ("not-loaded", "error", path)
    assert words in finding.message


@pytest.mark.parametrize("path", [".codex/agents/README.md", ".github/agents/README.md"])
def test_a_document_beside_agents_is_no_finding(path):
    assert found({path: "# Agents\n\nYou will find them here.\n"}) == []


def test_a_broken_config_is_one_finding_for_all_that_it_takes():
    result = report(USES_CODEX | {".codex/config.toml": 'model = "a"\n[agents\n'})
    assert [(f.rule, f.line) for f in result.findings] == [("manifest-broken", 2)]
    assert [d.status for d in result.definitions] == ["skipped"]


def test_a_config_may_adjust_a_server_that_another_layer_defines():
    files = USES_CODEX | {".codex/config.toml": "[mcp_servers.docs]\nenabled = false\n"}
    assert kinds(files) == [("manifest-broken", "warning")]
    assert found(files | {"~/.codex/config.toml": '[mcp_servers.docs]\ncommand = "x"\n'}) == []


def test_each_broken_role_is_reported_on_its_line():
    roles = '[agents.a]\n[agents.b]\ndescription = "B."\nconfig_file = "b.toml"\n'
    assert [f.line for f in found({".codex/config.toml": roles})] == [1, 4]


def test_a_copilot_server_gets_its_missing_tools():
    server = "mcp-servers:\n  docs:\n{}    type: http\n    url: https://example.com\n"
    finding, text = mended(".github/agents/a.md", agent("a", extra=server.format("")))
    assert (finding.line, text) == (5, agent("a", extra=server.format('    tools: ["*"]\n')))


def test_a_skill_at_the_top_of_copilots_folder_is_one_finding():
    files = {f".github/skills/{at}SKILL.md": agent(at[:-1] or "skills") for at in ("", "a/", "b/")}
    (finding,) = found(files)
    assert (finding.rule, finding.path) == ("manifest-broken", ".github/skills/SKILL.md")
    assert "2 definitions" in finding.message


def test_copilot_blocks_only_where_it_is_a_target():
    files = {".claude/agents/a.md": agent("a", extra="skills: pdf\n")}
    assert kinds(files) == [("not-loaded", "notice")]
    assert kinds(files | USES_COPILOT) == [("not-loaded", "error")]
    assert kinds(files | {".agents/skills/b/SKILL.md": agent("b")}) == [("not-loaded", "notice")]


def test_the_shared_folder_warns_when_only_one_possible_host_skips():
    files = {".agents/skills/a/SKILL.md": agent("a", "Use when: asked")}
    assert kinds(files) == [("not-loaded", "warning")]
    assert kinds(files | USES_COPILOT) == [("not-loaded", "error")]
    assert kinds(files | USES_CODEX) == []


def test_a_cause_that_hosts_share_is_one_finding():
    files = USES_CODEX | USES_COPILOT | {".claude/skills": {"symlink": "../.agents/skills"}}
    (finding,) = found(files | {".agents/skills/a/SKILL.md": "\n" + agent("a")})
    assert (finding.rule, finding.path) == ("not-loaded", ".agents/skills/a/SKILL.md")
    assert all(host in finding.message for host in ("Claude Code", "Codex", "Copilot"))


def test_fields_lost_speaks_alone():
    files = {".claude/skills/a/SKILL.md": agent("a", "Use it.\n  When: asked")}
    assert kinds(files) == [("fields-lost", "error")]


@pytest.mark.parametrize(
    ("text", "without_a_host"),
    [(agent("other"), "warning"), (agent("a", extra="argument-hint: file\n"), "notice")],
)
def test_the_specification_blocks_only_when_asked(text, without_a_host):
    assert kinds({"skills/a/SKILL.md": text}) == [("skill-invalid", without_a_host)]
    files = {".claude/skills/a/SKILL.md": text}
    assert kinds(files) == [("skill-invalid", "notice")]
    assert kinds(files, rules={"skill-invalid": "error"}) == [("skill-invalid", "error")]
    assert kinds(files, hosts=("claude-code", "agentskills-spec")) == [("skill-invalid", "error")]


@pytest.mark.parametrize(
    ("path", "raised"),
    [
        (".claude/skills/a/skill.md", True),
        (".claude/skills/a/SKILLS.md", True),
        (".claude/skills/a/SKILL.md.txt", True),
        (".claude/skills/a/a.md", True),
        (".claude/skills/a/notes.md", False),
        (".claude/skills/group/a/SKILL.md", True),
        (".github/skills/a/SKILL.md", True),
        ("skills/a/SKILL.md", True),
        (".claude/skills/a/SKILL.md", False),
        (".claude/skills/b/templates/a/SKILL.md", False),
        (".claude/commands/skill.md", False),
        ("examples/a/SKILL.md", False),
        ("published/a/SKILL.md", False),
    ],
)
def test_a_skill_that_no_target_finds(path, raised):
    published = Collection("published/**/SKILL.md", "agentskills-spec")
    result = kinds({path: agent("a")}, hosts=("claude-code",), collections=(published,))
    assert result == [("skill-undiscovered", "warning")] * raised


MANIFEST = "p/.claude-plugin/plugin.json"


def plugin(members=""):
    return {MANIFEST: f'{{\n  "name": "p"{members}\n}}\n'}


@pytest.mark.parametrize(
    "files",
    [
        {".claude/agents/a.yaml": "description: d\nprompt: p\n", ".claude/agents/a.md": agent("a")},
        {".claude/agents/index.json": '{\n  "name": "all",\n  "description": "d"\n}'},
        {".claude/agents/LICENSE": "You are free to copy this.\n"},
        {".claude/skills/a/SKILL.md": agent("a"), ".claude/skills/a/a.md": agent("a")},
        plugin(', "skills": "./skills/a/SKILL.md"') | {"p/skills/a/SKILL.md": agent("a")},
        plugin(', "agents": "./.claude-plugin/agents/a.md"')
        | {"p/.claude-plugin/agents/a.md": agent("a")},
    ],
)
def test_what_only_looks_misplaced_is_no_finding(files):
    assert found(files) == []


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("p/.claude-plugin/agents/a.md", "Move `agents/` up"),
        ("p/.claude-plugin/skills/a/SKILL.md", "Move it to `p/skills/a/`"),
        ("p/skills/group/a/SKILL.md", "Move it to `p/skills/a/`"),
        ("p/skills/a.md", "Move it to `p/skills/a/SKILL.md`"),
    ],
)
def test_a_plugins_misplaced_file_is_sent_to_its_place_in_the_plugin(path, words):
    (finding,) = found(plugin() | {path: agent("a")})
    assert (finding.path, words in finding.message) == (path, True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (',\n  "agents": "./agents/"', ""),
        (',\n  "agents": ["./agents"],\n  "version": "1"', ',\n  "version": "1"'),
        ('\n  "version": "1"', ',\n  "version": "1"'),
        (',\n  "agents": ["./agents/*.md"]', None),
        (', "commands": "."', None),
        (',\n  "agents": ["./agents", "./more/b.md"]', None),
    ],
)
def test_a_manifests_slip_is_one_finding(before, after):
    files = plugin(before) | {"p/agents/a.md": agent("a")}
    (finding,) = found(files)
    result = finding.fix and apply_fixes(content(files[MANIFEST]), [finding.fix]).decode()
    assert result == (None if after is None else plugin(after)[MANIFEST])


def test_a_manifest_that_lists_a_skills_file_gets_its_folder():
    (finding,) = found(plugin(', "skills": "./x/a/SKILL.md"') | {"p/x/a/SKILL.md": agent("a")})
    assert (finding.rule, finding.severity) == ("manifest-broken", "error")
    assert finding.fix.replacement == '  "name": "p", "skills": "./x/a/"\n'


def test_a_skills_misspelt_key_is_one_finding():
    files = {".claude/skills/a/SKILL.md": agent("a", extra="allowed_tools: Read\n")}
    assert [finding.rule for finding in report(files).findings] == ["ignored-field"]


@pytest.mark.parametrize(
    ("line", "words", "after"),
    [
        ("hide_agent_reasoning = True", "capital letter", "hide_agent_reasoning = true"),
        ("// a note", "starts no comment", "# a note"),
    ],
)
def test_another_languages_habit_in_toml(line, words, after):
    finding, text = mended(TOML, f"{GOOD}{line}\n")
    assert (words in finding.message, text) == (True, f"{GOOD}{after}\n")


def test_a_docstring_inside_a_toml_prompt():
    (finding,) = found({TOML: HEAD + 'developer_instructions = """\nWrite """this""".\n"""\n'})
    assert (finding.line, "ends it early" in finding.message) == (4, True)


def test_a_package_hides_an_agent_only_when_the_host_starts_there():
    files = {".claude/agents/a.md": agent("a"), "pkg/.claude/agents/a.md": agent("a", "Other.")}
    (finding,) = [f for f in report(files).findings if f.rule == "shadowed"]
    assert finding.message.startswith("In Claude Code started in `pkg`, the agent `a` comes from")


def test_a_key_with_its_letters_jumbled_is_renamed():
    finding, after = mended(".claude/agents/b.md", agent("a").replace("name", "nmae"))
    assert "`nmae`" in finding.message
    assert after == agent("a")


@pytest.mark.parametrize("text", ["", "\r\n", "Review it.\n"])
@pytest.mark.parametrize("names", ["ab", "abc"])
def test_a_catalogues_agent_that_a_change_empties_is_a_warning(text, names):
    before = {f"team/agents/{name}.md": agent(name, extra="tools: Read\n") for name in names}
    [finding] = report(before | {"team/agents/a.md": text}, before).findings
    assert (finding.rule, finding.severity) == ("not-loaded", "warning")
    assert report(dict(list(before.items())[1:]), before).findings == ()
