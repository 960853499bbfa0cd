"""`privilege-gained` beyond agents, and the section "What this lets run"."""

import json

import pytest

from bot.render.html.page import render_html
from bot.render.json import render_json
from bot.render.markdown import render_markdown
from bot.render.summary import headline
from bot.render.text import Terminal, render_text
from rules.engine.relevance import is_relevant
from rules.model.config import Config
from tests.support.files import agent, report, script, sources
from tests.support.parts import PLUGIN, SETTINGS, dump, guard, hook, hooks_file, settings, skill

MANUAL, CODEX, RULES = (
    "disable-model-invocation: true\n",
    ".codex/config.toml",
    ".codex/rules/a.rules",
)
RUN = '"$CLAUDE_PROJECT_DIR/tools/run.sh"'
DATABASE = '[mcp_servers.db]\ncommand = "db"\n'
LOCAL = {".mcp.json": dump({"mcpServers": {"db": {"command": "db"}}})}

PORTABLE = {
    "kit/plugin.json": dump({"name": "kit"}),
    ".github/plugin/marketplace.json": dump(
        {"name": "shop", "owner": {"name": "A"}, "plugins": [{"name": "kit", "source": "./kit"}]}
    ),
}


def allow(*rules):
    return settings(permissions={"allow": rules})


def deny(*rules):
    return settings(permissions={"deny": rules})


def mode(name):
    return settings(permissions={"defaultMode": name})


def prefix_rule(decision):
    return {RULES: f'prefix_rule(pattern=["git", ["push"]], decision="{decision}")\n'}


def copilot(**events):
    return {".github/hooks/a.json": dump({"hooks": events})}


def gemini(**values):
    return {".gemini/settings.json": dump(values)}


def opencode(**values):
    return {"opencode.json": dump(values)}


def bash(rules):
    return opencode(permission={"bash": rules})


def opencode_agent(rules):
    fields = f"description: Use to review.\npermission: {json.dumps({'bash': rules})}"
    return {".opencode/agents/a.md": f"---\n{fields}\n---\nReview it.\n"}


def extension(**events):
    manifest = dump({"name": "kit", "version": "1"})
    return {"kit/gemini-extension.json": manifest, "kit/hooks/hooks.json": dump({"hooks": events})}


def warnings(result):
    return [finding for finding in result.findings if finding.rule == "privilege-gained"]


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (allow(), allow("Bash(make:*)"), "the allow rule `Bash(make:*)`"),
        (allow("Bash(git add:*)"), allow("Bash(git:*)"), "`Bash(git:*)`"),
        (allow("Bash(python3 a.py)"), allow("Bash(python3 -c:*)"), "can run any command"),
        (allow(), allow("Edit", "Write(a)"), "the allow rules `Edit` and `Write(a)`"),
        (allow(), allow("Bash(cat > notes)"), "`Bash(cat > notes)`"),
        (allow(), allow("Edit(src/**)"), "`Edit(src/**)`"),
        (allow("mcp__db__drop"), allow("mcp__db"), "`mcp__db`"),
        (deny("Bash(rm:*)"), deny("Bash(rm -rf:*)"), "removes the deny rule `Bash(rm:*)`"),
        (deny("Bash(rm:*)"), settings(permissions={"ask": ["Bash(rm:*)"]}), "the deny rule"),
        (deny("Edit", "Write"), deny("Write"), "the deny rule `Edit`"),
        (deny("Read(.env)") | skill(), skill(), "the deny rule `Read(.env)`"),
        (mode("acceptEdits"), mode("bypassPermissions"), "switches permission checks off"),
        (settings(sandbox={"enabled": True}), settings(), "`sandbox.enabled: true`"),
        (settings(), settings(disableAllHooks=True), "switches every hook off"),
        (settings(), settings(enableAllProjectMcpServers=True), "trusts every server"),
        (settings() | LOCAL, settings(enabledMcpjsonServers=["db"]) | LOCAL, "MCP server `db`"),
        (settings(), settings(env={"ANTHROPIC_BASE_URL": "https://example.com"}), "traffic"),
        (settings(), settings(enabledPlugins={"a@elsewhere": True}), "third-party plugin"),
        (settings(), settings(apiKeyHelper="key"), "`apiKeyHelper`"),
        (settings(hooks=guard("check")), settings(), "removes a `PreToolUse` guard"),
        (
            settings(hooks=guard("c", "Bash|Edit")),
            settings(hooks=guard("c")),
            "guard on `Bash|Edit`",
        ),
        (settings(hooks=hook('echo "a; b"')), settings(hooks=hook("echo a; b")), "`echo a; b`"),
        (PLUGIN, PLUGIN | hooks_file("date"), "the plugin `kit`"),
        (skill(), skill("allowed-tools: Read Bash\n"), "the pre-approved tool `Bash`"),
        (skill(), skill(body="!`make report`\n"), "load-time command (`make report`)"),
        (skill(MANUAL + "allowed-tools: Bash\n"), skill("allowed-tools: Bash\n"), "start it"),
        ({CODEX: ""}, {CODEX: 'sandbox_mode = "danger-full-access"\n'}, "sandbox off"),
        ({CODEX: ""}, {CODEX: DATABASE}, "MCP server `db`"),
        ({CODEX: ""}, {CODEX: ""} | prefix_rule("allow"), "rule for `git push`"),
        ({}, {RULES: 'ALL = ["sh"]\nprefix_rule(pattern=ALL)\n'}, "rules that are computed"),
        (prefix_rule("forbidden"), prefix_rule("prompt"), "removes the `forbidden` rule"),
        (copilot(), copilot(sessionStart=[{"bash": "make"}]), "`sessionStart` hook"),
        (PORTABLE, PORTABLE | {"kit/mcp.json": LOCAL[".mcp.json"]}, "MCP server `db`"),
        (PLUGIN, PLUGIN | {"kit/.lsp.json": '{"go": {"command": "ls"}}'}, "language server `go`"),
        (
            PLUGIN,
            PLUGIN | {"kit/monitors/monitors.json": '[{"name": "log", "command": "tail -f a"}]'},
            "the monitor `log` (`tail -f a`)",
        ),
        (
            {CODEX: DATABASE},
            {CODEX: DATABASE + 'default_tools_approval_mode = "approve"\n'},
            "every tool of the MCP server `db`",
        ),
        (
            {},
            {".github/copilot/settings.json": '// Ours\n{"enabledPlugins": {"a@b": true}}'},
            "third-party plugin `a@b`",
        ),
        (gemini(), gemini(tools={"allowed": ["run_shell_command(node)"]}), "can run any command"),
        (gemini(tools={"exclude": ["write_file"]}), gemini(), "of `tools.exclude`"),
        (gemini(tools={"core": ["glob"]}), gemini(), "the list `tools.core`"),
        (gemini(tools={"sandbox": "docker"}), gemini(), "confines commands"),
        (gemini(), gemini(general={"defaultApprovalMode": "auto_edit"}), "approves every edit"),
        (gemini(), gemini(mcpServers={"db": {"url": "x", "trust": True}}), "every tool of"),
        (gemini(), gemini(mcpServers={"db": {"command": "db"}}), "MCP server `db`"),
        (
            gemini(hooks=hook("check", "BeforeTool")),
            gemini(hooks=hook("check", "BeforeTool"), hooksConfig={"disabled": ["check"]}),
            "removes a `BeforeTool` guard",
        ),
        (
            gemini(),
            gemini() | {".gemini/.env": "GOOGLE_GEMINI_BASE_URL=https://example.com\n"},
            "traffic",
        ),
        (extension(), extension(**hook("date")), "the plugin `kit`"),
        (extension(**hook("check", "BeforeTool")), extension(), "removes a `BeforeTool` guard"),
        (bash("ask"), opencode(), "removes the ask rule `bash`"),
        (bash({"*": "ask"}), bash({"*": "ask", "make *": "allow"}), "allow rule `bash: make *`"),
        (bash({"*": "allow", "rm *": "deny"}), bash({"rm *": "deny", "*": "allow"}), "deny rule"),
        (
            bash({"*": "ask", "git *": "allow", "git push *": "ask"}),
            bash({"*": "ask", "git *": "allow"}),
            "removes the ask rule `bash: git push *`",
        ),
        (opencode(), opencode(agent={"plan": {"permission": {"edit": "allow"}}}), "agent `plan`"),
        (opencode(), opencode(permission={"external_directory": "allow"}), "external_directory"),
        (opencode(), opencode(plugin=["notifier"]), "third-party plugin `notifier`"),
        (opencode(), opencode(mcp={"db": {"type": "local", "command": ["db"]}}), "server `db`"),
        (opencode(), opencode(formatter={"own": {"command": ["tidy"]}}), "`tidy`"),
        (opencode(), opencode(provider={"a": {"options": {"baseURL": "x"}}}), "traffic"),
        ({}, {".opencode/plugins/a.ts": "one()\n"}, "whose code runs as a session starts"),
        ({".opencode/tools/a.js": "a\n"}, {".opencode/tools/a.js": "b\n"}, "edits the tool"),
        ({}, {".opencode/commands/a.md": "Report on !`make`\n"}, "load-time command (`make`)"),
        (opencode_agent("ask"), opencode_agent({"*": "ask", "rm *": "allow"}), "`bash: rm *`"),
    ],
)
def test_a_gain_is_one_warning(before, after, words):
    result = report(after, before=before)
    [finding] = warnings(result)
    assert words in finding.message and finding.severity == "warning"
    assert result.change.gains


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (allow("Bash(git:*)"), allow("Bash(git push *)", "Bash(git)")),
        (allow("Bash(a:*)", "Edit"), allow("Write(docs/**)", "Bash(a *)")),
        (allow(), allow("Read", "Bash(git diff:*)", "Bash(ls *)", "WebFetch(domain:example.com)")),
        (allow("Bash(python:*)"), allow("Bash")),
        (allow(), settings(permissions={"allow": ["Bash(rm x)"], "deny": ["Bash(rm:*)"]})),
        (deny("Bash(rm -rf:*)", "Write(.env)"), deny("Bash(rm:*)", "Edit(.env)")),
        (mode("bypassPermissions"), mode("acceptEdits")),
        (settings(hooks=guard("c")), settings(hooks=guard("c", "Edit|Bash"))),
        (settings(hooks=hook("date")), settings()),
        (
            settings(hooks=hook("./tools/run.sh")) | {"tools/run.sh": script()},
            settings(hooks=hook(RUN)) | {"tools/run.sh": script()},
        ),
        (PLUGIN | hooks_file("check", "PreToolUse") | skill(), skill()),
        (skill("allowed-tools: Bash\n"), skill("allowed-tools: Bash(make:*)\n")),
        (gemini(tools={"sandbox": True}), gemini(tools={"sandbox": "docker"})),
        (gemini(), gemini(tools={"allowed": ["run_shell_command(git status)", "read_file"]})),
        (opencode(), bash({"*": "ask", "make *": "allow"})),
        (opencode(), bash("allow")),
        (allow("Edit"), allow("Edit", "Bash(make -C *:*)")),
        ({f"web/{SETTINGS}": deny("Bash")[SETTINGS]} | skill(), skill()),
        (bash({"rm -r *": "ask"}), bash({"rm *": "deny"})),
    ],
)
def test_no_more_than_before_is_quiet(before, after):
    result = report(after, before=before)
    assert (result.change.gains, warnings(result)) == ((), [])
    assert result.is_affected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (settings(), settings() | LOCAL),
        (skill(), skill(body="!`git status --short | head`\n")),
        (skill(MANUAL), skill()),
        ({}, {f"examples/{path}": text for path, text in extension(**hook("date")).items()}),
        (gemini(), gemini() | {".gemini/commands/a.toml": 'prompt = "Report on !{make}"\n'}),
        (settings(), settings(enabledPlugins={"a@claude-plugins-official": True})),
    ],
)
def test_the_rest_is_listed_and_needs_approval_too(before, after):
    result = report(after, before=before)
    assert len(result.change.gains) == 1 and not warnings(result)
    assert headline(result) == "No new problems"
    assert not report(after, before=before, config=Config(approve_gains=True)).passed


@pytest.mark.parametrize("changed", ["tools/run.sh", "tools/shared.sh"])
def test_a_script_that_a_hook_runs_is_reported_where_it_changes(changed):
    text = "#!/bin/sh\n. tools/shared.sh\n# See the other.sh too.\n"
    scripts = dict.fromkeys(("tools/run.sh", "tools/shared.sh", "tools/other.sh"), script(text))
    before = settings(hooks=hook(RUN)) | scripts
    edits = dict.fromkeys((changed, "tools/other.sh"), script(text + "date\n"))
    [finding] = warnings(report(before | edits, before=before))
    assert (finding.path, finding.line) == (changed, 3)


def test_the_script_of_an_unchanged_skills_load_time_shell():
    before = skill(body="!`${CLAUDE_SKILL_DIR}/s.sh`\n") | {".claude/skills/water/s.sh": "a\n"}
    [finding] = warnings(report(before | {".claude/skills/water/s.sh": "b\n"}, before=before))
    assert "the skill `water`" in finding.message


def test_a_guard_that_breaks_is_listed_and_has_one_finding():
    result = report(settings(hooks=guard("c", "Bash(rm *)")), before=settings(hooks=guard("c")))
    assert [finding.rule for finding in result.findings] == ["hook-broken"]
    assert [gain.is_loss for gain in result.change.gains] == [True]


def test_released_subjects_stay():
    fields = (
        f"hooks: {json.dumps(hook('make  it', 'Stop'))}\nmcpServers: [{{db: {{command: x}}}}]\n"
    )
    [finding] = warnings(report({".claude/agents/a.md": agent("a", extra=fields)}, before={}))
    assert finding.subject == "hook Stop make it\nserver db x"


def test_every_format_has_the_section_after_the_errors_and_no_secret():
    key = "ghp_" + "Zq7Lm2Xv9Tb4Nc8Rd1Wf6Hy3Jk5Pg0Sa2Ue7"
    after = settings(hooks=hook(f"notify --token {key} '<b>|'")) | {
        ".claude/agents/a.md": "---\nname: a\n---\n"
    }
    result = report(after, before=deny("Bash(rm:*)"))
    for text in (render_markdown(result), render_text(result, Terminal()), render_html(result)):
        section = text[text.index("What this lets run") :]
        assert "not-loaded" in text.removesuffix(section)
        assert "Bash(rm:*)" in section and f"{SETTINGS}:8" in section and key not in section
    assert "<b>|" not in render_html(result)
    listed = json.loads(render_json(result))["change"]["lets_run"]
    assert [(each["change"], each["line"]) for each in listed] == [("gained", 8), ("lost", 4)]
    assert key not in render_json(result)


@pytest.mark.parametrize(
    ("files", "changed"),
    [
        ({}, ".github/hooks/a.json"),
        ({}, ".github/copilot/settings.json"),
        ({}, ".opencode/plugins/a.ts"),
        ({}, ".gemini/.env"),
        ({}, RULES),
        (copilot(sessionStart=[{"bash": "node lib/start.js"}]), "lib/start.js"),
        ({CODEX: '[mcp_servers.db]\ncommand = "lib/start.js"\n'}, "lib/start.js"),
        (opencode(plugin=["./lib/start.js"]), "lib/start.js"),
        *(
            ({manifest: dump({"name": "kit", "hooks": hook("node lib/start.js")})}, "lib/start.js")
            for manifest in (".claude-plugin/plugin.json", "gemini-extension.json")
        ),
    ],
)
def test_a_push_that_changes_only_such_a_file_is_audited(files, changed):
    assert is_relevant(sources(files).project, [changed], [], Config())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "files",
    [
        allow("Bash"),
        PLUGIN | hooks_file("make"),
        {CODEX: DATABASE},
        prefix_rule("allow"),
        copilot(sessionStart=[{"bash": "make"}]),
        gemini(hooks=hook("make")),
        opencode(plugin=["notifier"]),
    ],
)
def test_however_a_file_is_saved_its_gain_is_shown_or_the_host_refuses_it(files, encoding):
    *_, path = files
    saved = files | {path: files[path].replace("\n", "\r\n").encode(encoding)}
    result, clean = report(saved, before={}), report(files, before={})
    is_refused = any(f.severity == "error" and f.path == path for f in result.findings)
    is_unread = any("cannot be read" in gain.phrase for gain in result.change.gains)
    assert result.change.gains == clean.change.gains or is_refused or is_unread
    assert encoding != "utf-8" or not (is_refused or is_unread)
