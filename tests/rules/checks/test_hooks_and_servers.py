import json

import pytest

from rules.model.fix import apply_fixes
from tests.support.files import agent, content, report, script
from tests.support.parts import (
    HOOKS,
    PLUGIN,
    SETTINGS,
    dump,
    guard,
    hook,
    hooks_file,
    settings,
    skill,
)

ROOT, HERE = "${CLAUDE_PLUGIN_ROOT}", "$CLAUDE_PROJECT_DIR"
KIT = PLUGIN | {"kit/run.sh": script()}
FLAT = {"command": "date"}
URL = {"url": "https://example.com/mcp"}


def serious(files, before=None):
    return [f for f in report(files, before=before).findings if f.severity != "notice"]


def servers(table):
    return {SETTINGS: "{}", ".mcp.json": dump(table)}


@pytest.mark.parametrize(
    ("files", "rule", "written"),
    [
        (KIT | hooks_file("./run.sh -v"), "hook-broken", rf'"\"{ROOT}/run.sh\" -v"'),
        (KIT | hooks_file(f"'{ROOT}/run.sh'"), "hook-broken", rf'"\"{ROOT}/run.sh\""'),
        (KIT | hooks_file(f'"{ROOT}/hooks/run.sh"'), "hook-broken", rf'"\"{ROOT}/run.sh\""'),
        (KIT | hooks_file(f'"{ROOT}/Run.sh"'), "hook-broken", f"{ROOT}/run.sh"),
        (KIT | hooks_file(f"sh {ROOT}/run.sh"), "fragile-hook", rf'"sh \"{ROOT}/run.sh\""'),
        (KIT | {HOOKS: dump(guard("exit 2"))}, "hook-broken", '  "hooks": {\n    "PreToolUse"'),
        (settings(hooks={"Stop": [FLAT]}), "hook-broken", '\n        "hooks": [\n          {\n'),
        (settings(hooks={"PreToolUse": [FLAT | {"matcher": "Bash"}]}), "hook-broken", '"hooks": ['),
        ({".codex/hooks.json": json.dumps({"hooks": {"Stop": FLAT}})}, "hook-broken", '[{"hooks"'),
        (settings(hooks=guard("exit 2", "bash")), "hook-broken", '"matcher": "Bash"'),
        (settings(hooks=hook("date", "sessionStart")), "hook-broken", '"SessionStart"'),
        (settings(hooks=guard("./g.sh")) | {"g.sh": script()}, "fragile-hook", "PROJECT_DIR}/g.sh"),
        (settings(hooks=hook(f"{ROOT}/g.sh")) | {"g.sh": script()}, "hook-broken", "PROJECT_DIR}"),
        (
            settings(hooks=hook(f'"{HERE}/g.sh"')) | {"g.sh": script("#!/bin/sh\r\ndate\r\n")},
            "hook-broken",
            "#!/bin/sh\ndate\n",
        ),
        ({SETTINGS: '{"permissions": {"deny": ["Bash",]}}'}, "settings-ignored", '["Bash"]'),
        (servers({"mcpServers": {"a": URL}}), "server-broken", '"type": "http",\n'),
        (servers({"servers": {"a": {"command": "a"}}}), "server-broken", '"mcpServers"'),
        (servers({"a": {"command": "a"}}), "server-broken", '"mcpServers"'),
    ],
)
@pytest.mark.parametrize("before", [None, {}])
def test_a_fault_comes_with_its_fix(files, rule, written, before):
    [finding] = [f for f in serious(files, before) if f.rule != "privilege-gained"]
    assert finding.rule == rule
    mended = apply_fixes(content(files[finding.path]), [finding.fix]).decode()
    assert written in mended
    assert serious(files | {finding.path: mended}) == []


@pytest.mark.parametrize(
    "command",
    [
        "npx prettier --write .",
        "python3 -m tools.check",
        "bash -c 'echo a/b.sh'",
        "~/.claude/hooks/mine.sh",
        '"$HOME/bin/notify.sh"',
        f'"{HERE}/node_modules/.bin/eslint" .',
        f'node "{HERE}/dist/hook.js"',
        f'[ -x "{HERE}/mine.sh" ] && "{HERE}/mine.sh"',
        "cd web && ./check.sh",
        "uv run --directory api tools/check.py",
        f'sh "{HERE}/plain.sh"',
    ],
)
def test_commands_that_may_well_work_are_quiet(command):
    assert serious(settings(hooks=guard(command)) | {"plain.sh": script(executable=False)}) == []


@pytest.mark.parametrize(
    "matcher",
    ["Bash|bash", "Task(Create|Update)", "mcp__db__.*", "Bash(.*)", "^(?!Read)", "NewTool"],
)
def test_matchers_that_may_match_are_quiet(matcher):
    assert serious(settings(hooks=guard("exit 2", matcher))) == []


def test_a_renamed_script_is_one_error_that_names_its_new_place():
    files = settings(hooks=guard(f'"{HERE}/old.sh"'))
    [finding] = serious(files | {"new.sh": script()}, before=files | {"old.sh": script()})
    assert (finding.rule, finding.path, finding.line) == ("hook-broken", SETTINGS, 9)
    assert "this change removes `old.sh`" in finding.message and "new.sh" in finding.fix.replacement


def test_a_file_outside_the_plugin_is_not_installed():
    files = PLUGIN | hooks_file(f'"{ROOT}/../shared.sh"') | {"shared.sh": script()}
    assert "outside the plugin" in serious(files)[0].message


def test_a_plugin_that_its_hooks_drop_has_one_error():
    files = PLUGIN | {HOOKS: dump(guard("exit 2")), "kit/agents/a.md": agent("a")}
    result = report(files)
    assert [(f.rule, f.subject) for f in result.findings] == [("manifest-broken", "bad-hooks")]
    assert not any(definition.is_sound for definition in result.definitions)


def test_a_definitions_hook_is_reported_on_its_line():
    fields = "hooks:\n  PreToolUse:\n    - matcher: Bash(rm *)\n      hooks: []\n"
    for files in (skill(fields), {".claude/agents/a.md": agent("a", extra=fields)}):
        [finding] = serious(files)
        assert (finding.rule, finding.line) == ("hook-broken", 6)


def test_a_checkout_that_git_converted_to_crlf_is_no_error():
    files = settings(hooks=hook(f'"{HERE}/g.sh"')) | {"g.sh": "#!/bin/sh\ndate\n"}
    converted = {path: text.replace("\n", "\r\n") for path, text in files.items()}
    assert [finding.severity for finding in serious(converted)] == ["warning"]


@pytest.mark.parametrize("odd", [None, 1, "x", [], [1], [[]], {}, {"hooks": 1}, [{"hooks": [1]}]])
def test_odd_values_are_findings_or_are_passed_over(odd):
    table = {"hooks": {"PreToolUse": odd, "Stop": odd}, "mcpServers": {"a": odd}}
    for value in (odd, table, dict.fromkeys(("hooks", "mcpServers", "permissions", "env"), odd)):
        paths = (SETTINGS, ".mcp.json", HOOKS, ".codex/hooks.json", ".github/hooks/a.json")
        files = PLUGIN | dict.fromkeys(paths, json.dumps(value))
        assert {finding.path for finding in serious(files, before={})} <= set(files)


@pytest.mark.parametrize(
    ("events", "written"),
    [
        (guard("exit 2", "run_shell_command"), '"BeforeTool"'),
        (hook("exit 2", "BeforeTool", matcher="Bash|Edit"), '"run_shell_command|replace"'),
    ],
)
def test_a_hook_in_another_hosts_words_is_translated(events, written):
    [finding] = serious({".gemini/settings.json": dump({"hooks": events})})
    assert written in finding.fix.replacement and "go ahead unchecked" in finding.message


def test_an_extension_that_shares_another_hosts_hooks_is_quiet():
    files = KIT | hooks_file(f'"{ROOT}/run.sh"', "PreToolUse", matcher="Bash")
    assert serious(files | {"kit/gemini-extension.json": '{"name": "kit", "version": "1"}'}) == []


def test_a_script_that_a_subfolders_settings_never_had_is_a_warning():
    files = {f"starter/{SETTINGS}": dump({"hooks": hook(f'"{HERE}/setup.sh"')})}
    assert [finding.severity for finding in serious(files)] == ["warning"]


def test_a_plugins_server_that_only_one_of_its_hosts_starts_is_a_warning():
    server = {"command": f"{ROOT}/run.sh"}
    files = {"kit/.codex-plugin/plugin.json": '{"name": "kit"}', "kit/run.sh": script()}
    files["kit/.mcp.json"] = dump({"mcpServers": {"a": server}})
    for more, level in (({}, "error"), (PLUGIN, "warning")):
        [finding] = serious(files | more)
        assert finding.severity == level and finding.message.startswith("Codex")


def test_an_unknown_event_is_a_warning():
    [finding] = serious(settings(hooks=hook("make lint", "PreCommit")))
    assert finding.severity == "warning" and "no event `PreCommit`" in finding.message


GAUGE = ".claude/skills/water/scripts/gauge.sh"


@pytest.mark.parametrize(
    "body",
    [
        "```sh\n${CLAUDE_SKILL_DIR}/scripts/gauge.sh\n```\n",
        '```bash\n$ LEVEL=$("${CLAUDE_SKILL_DIR}/scripts/gauge.sh" <bed>)\n```\n',
        "```\ndate | ./scripts/gauge.sh\n```\n",
        "Run `scripts/gauge.sh`.\n",
        f"Measure with `{GAUGE} --all`.\n",
    ],
)
def test_a_script_that_a_prompt_starts_loses_its_mode(body):
    before = skill(body=body) | {GAUGE: script()}
    assert serious(before) == []
    [finding] = serious(before | {GAUGE: script(executable=False)}, before)
    assert (finding.rule, finding.path) == ("script-cannot-start", GAUGE)


@pytest.mark.parametrize(
    "body",
    [
        "Run `sh scripts/gauge.sh`.\n",
        "- `scripts/gauge.sh` measures a bed.\n",
        "```\nscripts/gauge.sh  # measures a bed\n```\n",
        "```sh\nsh \\\n  scripts/gauge.sh\n```\n",
        "```sh\nchmod +x scripts/gauge.sh\nscripts/gauge.sh\n```\n",
        '```sh\necho \'{"beds": "' + "a" * 120 + "\"}' | sh scripts/gauge.sh\n```\n",
        "```python\nscripts/gauge.sh\n```\n",
    ],
)
def test_a_script_that_is_only_named_needs_no_mode(body):
    assert serious(skill(body=body) | {GAUGE: script(executable=False)}) == []


def test_a_model_that_is_told_to_run_a_python_file_names_the_interpreter():
    files = skill(body="Run `gauge/all.py` on each bed.\n")
    assert serious(files | {".claude/skills/water/gauge/all.py": script(executable=False)}) == []


@pytest.mark.parametrize("command", [f'source "{HERE}/.env"; date', f'node "{HERE}/tools/check"'])
def test_a_personal_env_file_and_a_module_without_its_ending_are_not_missing(command):
    assert serious(settings(hooks=hook(command)) | {"tools/check.js": ""}) == []


@pytest.mark.parametrize(("program", "rules"), [("python3", ["hook-broken"]), ("bash", [])])
def test_a_byte_order_mark_hides_a_scripts_interpreter(program, rules):
    files = settings(hooks=guard(f'"{HERE}/g"')) | {"g": script(f"\ufeff#!/bin/{program}\n")}
    assert [finding.rule for finding in serious(files)] == rules


def test_a_wrong_value_in_a_well_shaped_hook_draws_no_advice_on_shape():
    entry = {"hooks": [{"type": "command", "command": "date", "timeout": "30"}]}
    [finding] = serious(settings(hooks={"Stop": [entry]}))
    assert finding.message.endswith("Correct that value.")


@pytest.mark.parametrize("name", ["hooks.json", "hooks/hooks.json"])
def test_hooks_that_are_moved_beside_the_manifest(name):
    text, path = dump({"hooks": hook("date")}), f"kit/.claude-plugin/{name}"
    [finding] = serious(KIT | {path: text}, before=KIT | {HOOKS: text})
    assert (finding.rule, finding.path) == ("hook-broken", path)
    assert finding.message.endswith(f"Move it to `{HOOKS}`.")
    manifest = dump({"name": "kit", "hooks": f"./.claude-plugin/{name}"})
    assert serious(KIT | {path: text, "kit/.claude-plugin/plugin.json": manifest}) == []


def test_the_command_that_sets_a_mode_can_be_pasted():
    files = settings(hooks=hook(f'"{HERE}/a b;c.sh"')) | {"a b;c.sh": script(executable=False)}
    [finding] = serious(files)
    assert "--chmod=+x 'a b;c.sh'" in finding.message


@pytest.mark.parametrize(
    "command",
    [
        f'bash "{HERE}/w.sh" 2>/dev/null || bash "{HERE}/web/w.sh"',
        f'npm run build && node "{HERE}/lib/out.js"',
        f'CLAUDE_PLUGIN_ROOT={HERE}; "$CLAUDE_PLUGIN_ROOT/web/w.sh"',
        "env -C web ./w.sh",
        "uv run --directory=web app/main.py",
        "pnpm -F web exec tsx src/index.ts",
        "yarn workspace web tsx src/index.ts",
        "npx esbuild --outfile gen/a.js",
        "npx -y acme/next.js",
    ],
)
def test_a_script_that_may_well_be_found_is_not_missing(command):
    assert serious(settings(hooks=hook(command)) | {"web/w.sh": script()}) == []


@pytest.mark.parametrize("command", ["npx tsx tools/gone.ts", f'"{HERE}/gone.sh" || true'])
def test_a_script_that_nothing_stands_in_for_is_missing(command):
    assert [finding.rule for finding in serious(settings(hooks=hook(command)))] == ["hook-broken"]


def test_a_project_generators_template_is_left_out():
    assert serious({f"{{{{cookiecutter.name}}}}/{SETTINGS}": "{ {% if x %}{% endif %} }"}) == []
    assert serious({".claude/agents/{{team}}/a.md": "---\nname: a\n---\nReview it.\n"})


@pytest.mark.parametrize(
    ("ignores", "level"),
    [
        ({".gitignore": "tools/made/\n"}, "warning"),
        ({".gitignore": "\ufeff*.js\r\n"}, "warning"),
        ({"tools/.gitignore": "/made\n"}, "warning"),
        ({".gitignore": "*.js\n!h.js\n"}, "error"),
        ({"web/.gitignore": "*.js\n", ".gitignore": "!\n[\n"}, "error"),
    ],
)
def test_a_missing_script_that_git_ignores_is_a_warning(ignores, level):
    [finding] = serious(settings(hooks=hook(f'node "{HERE}/tools/made/h.js"')) | ignores)
    assert finding.severity == level
    assert ("keeps out of git" in finding.message) == (level == "warning")


def test_a_generated_script_is_not_missing():
    assert serious(settings(hooks=hook(f'node "{HERE}/.claude/generated/h.js"'))) == []


def test_a_variable_that_the_settings_set_is_set():
    hooks, env = hook(f'"{ROOT}/g.sh"'), {"CLAUDE_PLUGIN_ROOT": "."}
    local = {".claude/settings.local.json": dump({"env": env})}
    assert serious(settings(hooks=hooks, env=env)) == []
    assert serious(settings(hooks=hooks) | local) == []
    assert serious(settings(hooks=hooks, env={"OTHER": "."}))


@pytest.mark.parametrize("text", ['{"name": "{{ name }}"}', '{"name": "<%= n %>", <% a %>}'])
def test_a_plugins_template_is_no_error_until_it_is_offered(text):
    path = "starter/.claude-plugin/plugin.json"
    entry = {"name": "starter", "source": "./starter"}
    market = dump({"name": "shop", "owner": {"name": "O"}, "plugins": [entry]})
    assert serious({path: text}) == []
    assert not report({path: text, ".claude-plugin/marketplace.json": market}).passed
    assert not report({path: text}, before={path: '{"name": "starter"}'}).passed


STRAY_HOOKS, STRAY_SERVERS = dump({"hooks": hook("date")}), dump({"mcpServers": {"a": FLAT}})
MANIFEST = "kit/.claude-plugin/plugin.json"


@pytest.mark.parametrize(
    ("files", "proper"),
    [
        ({".claude/hooks.json": STRAY_HOOKS}, SETTINGS),
        ({SETTINGS: "{}", ".claude/.mcp.json": STRAY_SERVERS}, ".mcp.json"),
        (PLUGIN | {"kit/hooks.json": STRAY_HOOKS}, HOOKS),
    ],
)
@pytest.mark.parametrize("before", [None, {}])
def test_a_file_where_the_host_never_looks_is_a_warning(files, proper, before):
    [finding] = serious(files, before)
    assert finding.severity == "warning"
    assert f"Move its entries to `{proper}`" in finding.message


@pytest.mark.parametrize(
    "files",
    [
        {MANIFEST: dump({"name": "kit", "hooks": "./hooks.json"}), "kit/hooks.json": STRAY_HOOKS},
        {
            MANIFEST: dump({"name": "kit", "hooks": "./.claude/hooks.json"}),
            "kit/.claude/hooks.json": STRAY_HOOKS,
        },
        PLUGIN
        | {"kit/.github/plugin/plugin.json": '{"name": "kit"}', "kit/hooks.json": STRAY_HOOKS},
        PLUGIN | {"kit/.cursor-plugin/plugin.json": "{}", "kit/hooks.json": STRAY_HOOKS},
        PLUGIN | {"kit/hooks.json": dump({"version": 1, "hooks": {"sessionStart": [FLAT]}})},
        {SETTINGS: "{}", ".claude/hooks.json": "[", ".claude/.mcp.json": "{}"},
    ],
)
def test_a_file_that_something_else_may_read_is_no_stray(files):
    assert not [f for f in serious(files) if "does not look" in f.message]


@pytest.mark.parametrize(
    ("command", "slip"),
    [
        ('echo "done', '`"` is never closed'),
        ("echo it's done", "`'` is never closed"),
        ("echo $(date", "`$(` is never closed"),
        ("date &&", "nothing follows"),
        ("if true; then date", "no `fi`"),
        ('echo "$(echo "it\'s")" \\|', None),
        ("case $1 in a) date;; esac", None),
        ("date # it's late", None),
        ("echo 'a; then b' \"(\"", None),
    ],
)
def test_a_sure_syntax_error_in_a_hook_is_a_warning(command, slip):
    found = [(f.severity, slip in f.message) for f in serious(settings(hooks=hook(command)))]
    assert found == ([("warning", True)] if slip else [])


def test_a_skills_missing_script_is_judged_again_when_git_stops_ignoring_it():
    extra = f"hooks: {json.dumps(hook(f'{HERE}/made/h.sh'))}\n"
    files = {".claude/skills/a/SKILL.md": agent("a", extra=extra)}
    [finding] = serious(files | {".gitignore": ""}, files | {".gitignore": "made/\n"})
    assert (finding.rule, finding.severity) == ("hook-broken", "error")


def test_an_empty_file_of_servers_is_an_error_only_when_a_change_empties_it():
    plugin = {".claude-plugin/plugin.json": '{"name": "kit"}'}
    empty, sound = (plugin | {".mcp.json": text} for text in ("", '{"mcpServers": {}}'))
    assert [f.severity for f in report(empty).findings] == ["notice"]
    assert [f.severity for f in report(empty, before=sound).findings] == ["error"]
