"""Projects whose hooks and servers each leave a mark. `cases/hooks.json` has the marks that the
real CLIs left. One project holds many probes, where they cannot affect each other."""

import json

from tests.hosts.hook_files import (
    BASH,
    COPILOT_BASH,
    EXEC,
    MARKER,
    ROOT,
    SCRIPTS,
    SETTINGS,
    STOPPER,
    beside_a_sound_hook,
    case,
    dump,
    group,
    guard,
    hook,
    hooks_file,
    matched,
    plugin,
    runs,
    server,
    settings,
    start,
    touch,
)
from tests.support.files import script

MATCHERS = {
    "exact": "Bash",
    "either": "Edit|Bash",
    "spaced": "Edit | Bash",
    "comma": "Edit, Bash",
    "star": "*",
    "empty": "",
    "regex": "Ba.*",
    "grouped": "(Edit|Bash)",
    "lower": "bash",
    "arguments": "Bash(touch *)",
    "prefix-rule": "Bash(touch:*)",
    "any-arguments": "Bash(*)",
    "bad-regex": "Bash[",
    "expression": 'tool == "Bash"',
    "file": "*.py",
}
PLUGIN_COMMANDS = {
    "quoted": f'"{ROOT}/sound.sh"',
    "unbraced": '"$CLAUDE_PLUGIN_ROOT/sound.sh"',
    "single-quoted": f"'{ROOT}/sound.sh'",
    "unquoted": f"{ROOT}/sound.sh",
    "relative": "./sound.sh",
    "from-project": '"$CLAUDE_PROJECT_DIR/sound.sh"',
    "made-up-variable": '"${CLAUDE_PLUGIN_DIR}/sound.sh"',
    "codex-variable": '"${PLUGIN_ROOT}/sound.sh"',
    "from-home": "~/sound.sh",
    "by-node": f'node "{ROOT}/sound.sh"',
    "by-python": f'python3 "{ROOT}/sound.sh"',
    "missing": f'"{ROOT}/gone.sh"',
    "plain": f'"{ROOT}/plain.sh"',
    "plain-by-sh": f'sh "{ROOT}/plain.sh"',
    "crlf": f'"{ROOT}/crlf.sh"',
    "crlf-by-bash": f'bash "{ROOT}/crlf.sh"',
    "crlf-by-python": f'python3 "{ROOT}/crlf.py"',
    "bom": f'"{ROOT}/bom.sh"',
}
WRONG_STATUS = f"{touch('guard')}; echo Blocked >&2; exit 1"
SERVERS = {
    "sound": server("sound"),
    "stdio": server("stdio", type="stdio"),
    "local": server("local", type="local"),
    "text-args": {"command": "sh", "args": touch("text-args")},
    "list-command": {"command": ["sh", "-c", touch("list-command")]},
    "number-env": server("number-env", env={"PORT": 1}),
    "extra-key": server("extra-key", description="More"),
    "one-line": {"command": f"sh -c '{touch('one-line')}'"},
}
LOST_SERVERS = {"url-only": {"url": "http://127.0.0.1:9/mcp"}, "none": {}}
SKILL_COMMANDS = (
    '"${CLAUDE_SKILL_DIR}/s.sh" ran-dir',
    f'"{ROOT}/s.sh" ran-root',
    "./s.sh ran-near",
)
SKILL_HOOKS = {"PreToolUse": [group(hook("skill"), *map(runs, SKILL_COMMANDS))]}
OTHER = {"UserPromptSubmit": [group(hook("other"))]}

CLAUDE = [
    case(
        "plugin-shapes",
        plugin("sound", hooks_file(**start("sound"))),
        plugin("bare-guard", {"hooks/hooks.json": dump(matched("PreToolUse", {"bare-guard": ""}))}),
        plugin("bare-start", {"hooks/hooks.json": dump(start("bare-start"))}),
        plugin("bad-json", {"hooks/hooks.json": dump({"hooks": start("bad-json")}) + ","}),
        plugin("bom", {"hooks/hooks.json": "\ufeff" + dump({"hooks": start("bom")})}),
        plugin("list", {"hooks/hooks.json": dump({"hooks": [group(hook("list"))]})}),
        plugin("empty", {"hooks/hooks.json": "{}"}),
        plugin("extra", {"hooks/hooks.json": dump({"version": 1, "hooks": start("extra")})}),
        beside_a_sound_hook("flat", SessionStart=[hook("flat")]),
        beside_a_sound_hook("flat-guard", PreToolUse=[hook("flat-guard")]),
        beside_a_sound_hook("no-list", SessionStart=group(hook("no-list"))),
        beside_a_sound_hook("event", sessionStart=[group(hook("event"))]),
        beside_a_sound_hook("no-type", SessionStart=[group({"command": touch("no-type")})]),
        beside_a_sound_hook("timeout", SessionStart=[group(hook("timeout", timeout="5"))]),
        beside_a_sound_hook(
            "words",
            SessionStart=[
                group(runs(["sh", "x"]), hook("words-sibling")),
                group(hook("words-next")),
            ],
        ),
        plugin("inline", hooks=start("inline")),
        plugin("inline-flat", hooks={"SessionStart": [hook("inline-flat")]}),
        plugin("inline-guard", hooks={"PreToolUse": [hook("inline-guard")]}),
        plugin("inline-wrapped", hooks={"hooks": start("inline-wrapped")}),
        plugin("named", {"more.json": dump({"hooks": start("named")})}, hooks="./more.json"),
        plugin(
            "named-guard",
            {"more.json": dump({"hooks": {"PreToolUse": [hook("named-guard")]}})},
            hooks="./more.json",
        ),
        plugin("both", hooks_file(**start("both-default")), hooks=start("both-inline")),
        plugin("absent", hooks="./gone.json"),
        plugin(
            "misplaced",
            {
                ".claude-plugin/hooks.json": dump({"hooks": start("misplaced")}),
                ".claude-plugin/hooks/hooks.json": dump({"hooks": start("misplaced-folder")}),
                ".claude-plugin/.mcp.json": dump({"mcpServers": {"a": server("misplaced-server")}}),
            },
        ),
        calls=BASH,
    ),
    case(
        "plugin-scripts",
        plugin(
            "with space",
            SCRIPTS,
            hooks={
                "SessionStart": [
                    group(*(runs(f"{text} ran-{name}") for name, text in PLUGIN_COMMANDS.items())),
                    group(runs(f"{ROOT}/sound.sh", args=["ran-with-args"])),
                ]
            },
        ),
    ),
    case(
        "matchers",
        settings(
            hooks=matched("PreToolUse", MATCHERS)
            | matched("SessionStart", {"startup": "startup|resume", "start-tool": "Bash"})
            | matched("Stop", {"stop": "Bash(x)"})
        ),
        calls=BASH,
    ),
    case("guard-sound", guard("./g.sh ran-guard"), {"g.sh": script(STOPPER)}, calls=BASH),
    case("guard-status", guard(WRONG_STATUS), calls=BASH),
    case("guard-missing", guard("./g.sh ran-guard"), calls=BASH),
    case("guard-plain", guard("./g.sh ran-guard"), {"g.sh": script(STOPPER, False)}, calls=BASH),
    case(
        "guard-crlf",
        guard("./g.sh ran-guard"),
        {"g.sh": script(STOPPER.replace("\n", "\r\n"))},
        calls=BASH,
    ),
    case("guard-missing-python", guard("python3 g.py ran-guard"), calls=BASH),
    case("guard-missing-bash", guard("bash g.sh ran-guard"), calls=BASH),
    case("guard-missing-node", guard("node g.js ran-guard"), calls=BASH),
    case(
        "guard-after-cd",
        guard("./g.sh"),
        {"g.sh": script("#!/bin/sh\ngrep -q touch && exit 2\nexit 0\n"), "sub/x": ""},
        calls=[("Bash", {"command": "cd sub"}), *BASH],
    ),
    *(
        case(
            f"settings-{name}",
            settings(hooks={"UserPromptSubmit": [group(hook("other"))], **events}, **more),
            calls=BASH,
        )
        for name, events, more in [
            ("flat", {"SessionStart": [hook("flat")]}, {}),
            ("flat-guard", {"PreToolUse": [hook("flat")]}, {"permissions": {"deny": ["Bash"]}}),
            ("event", {"preToolUse": [group(hook("event"))]}, {}),
            ("outside", {}, {"PreToolUse": [group(hook("outside"))]}),
            ("disabled", {}, {"disableAllHooks": True}),
            ("bad-rules", {}, {"permissions": {"deny": "Bash"}}),
        ]
    ),
    case(
        "settings-comment",
        {SETTINGS: "// Ours\n" + dump({"hooks": start("a"), "permissions": {"deny": ["Bash"]}})},
        calls=BASH,
    ),
    case("settings-bom", {SETTINGS: "\ufeff" + dump({"hooks": start("bom")})}),
    case(
        "settings-variables",
        SCRIPTS,
        settings(
            hooks={
                "SessionStart": [
                    group(
                        runs('"$CLAUDE_PROJECT_DIR"/sound.sh ran-project'),
                        runs(f'"{ROOT}/sound.sh" ran-plugin'),
                    )
                ]
            }
        ),
    ),
    case(
        "skill",
        {
            ".claude/skills/one/SKILL.md": f"---\nhooks: {json.dumps(SKILL_HOOKS)}\n---\n(probe)\n",
            ".claude/skills/one/s.sh": script(MARKER),
        },
        calls=BASH,
        prompt="/one",
    ),
    case(
        "skill-flat",
        {
            ".claude/skills/one/SKILL.md": "---\nhooks: "
            + json.dumps({"PreToolUse": [hook("flat")], "PostToolUse": [group(hook("other"))]})
            + "\n---\n(probe)\n"
        },
        calls=BASH,
        prompt="/one",
    ),
    case(
        "skill-flat-later",
        {
            ".claude/skills/one/SKILL.md": "---\nhooks: "
            + json.dumps({"PostToolUse": [hook("flat")], "PreToolUse": [group(hook("other"))]})
            + "\n---\n(probe)\n"
        },
        calls=BASH,
        prompt="/one",
    ),
    case(
        "plugin-skill",
        plugin(
            "kit",
            {
                "skills/two/SKILL.md": f"---\nhooks: {json.dumps(SKILL_HOOKS)}\n---\n(probe)\n",
                "s.sh": script(MARKER),
            },
        ),
        calls=BASH,
        prompt="/kit:two",
    ),
    case(
        "more-shapes",
        plugin(
            "siblings",
            hooks={"SessionStart": [hook("flat"), group(hook("sibling"))], **OTHER},
        ),
        plugin("inline-event", hooks={"sessionStart": [group(hook("event"))], **start("beside")}),
        plugin("inline-list", hooks=[start("in-list")]),
        plugin("wrapped-guard", hooks={"hooks": matched("PreToolUse", {"wrapped-guard": ""})}),
        plugin(
            "bad-json",
            {"hooks/hooks.json": dump({"hooks": matched("PreToolUse", {"j": ""})}) + ","},
        ),
        plugin("one-url", mcpServers={"a": LOST_SERVERS["url-only"]}),
        plugin("wrapped-servers", mcpServers={"mcpServers": {"a": server("wrapped-servers")}}),
        calls=BASH,
    ),
    case("guard-async", guard("exit 2", **{"async": True}), calls=BASH),
    case(
        "servers",
        settings(enableAllProjectMcpServers=True),
        {".mcp.json": dump({"mcpServers": SERVERS | LOST_SERVERS})},
    ),
    case(
        "servers-bare",
        settings(enableAllProjectMcpServers=True, mcpServers={"a": server("in-settings")}),
        {".mcp.json": dump({"bare": server("bare")})},
    ),
    case(
        "plugin-servers",
        plugin("bare", {".mcp.json": dump({"bare": server("bare")})}),
        plugin("mixed", {".mcp.json": dump({"mcpServers": SERVERS | LOST_SERVERS})}),
        plugin("other-key", {".mcp.json": dump({"servers": {"a": server("other-key")}})}),
        plugin("bad-json", {".mcp.json": dump({"mcpServers": {"a": server("bad-json")}}) + ","}),
        plugin("inline", mcpServers={"a": server("inline")}),
        plugin("inline-bad", mcpServers={"a": server("inline-bad")} | LOST_SERVERS),
        plugin("named", {"s.json": dump({"a": server("named")})}, mcpServers="./s.json"),
        plugin(
            "with space",
            SCRIPTS,
            mcpServers={
                "root": {"command": f"{ROOT}/sound.sh", "args": ["ran-root"]},
                "relative": {"command": "sh", "args": ["./sound.sh", "ran-relative"]},
                "plain": {"command": f"{ROOT}/plain.sh", "args": ["ran-plain"]},
            },
        ),
    ),
]


def codex_hooks(**events):
    return {".codex/hooks.json": dump({"hooks": events})}


CODEX = [
    case("matchers", codex_hooks(**matched("PreToolUse", MATCHERS)), calls=EXEC),
    case("flat", codex_hooks(SessionStart=[hook("flat")], **OTHER)),
    case("words", codex_hooks(SessionStart=[group(runs(["sh", "x"]))], **OTHER)),
    case("no-type", codex_hooks(SessionStart=[group({"command": touch("no-type")})], **OTHER)),
    case("event", codex_hooks(sessionStart=[group(hook("event"))], **OTHER)),
    case("bare", {".codex/hooks.json": dump(start("bare"))}),
    case("extra", {".codex/hooks.json": dump({"version": 1, "hooks": start("extra")})}),
    case("bom", {".codex/hooks.json": "\ufeff" + dump({"hooks": start("bom")})}),
    case(
        "toml",
        {
            ".codex/config.toml": "[[hooks.SessionStart]]\n[[hooks.SessionStart.hooks]]\n"
            f"type = 'command'\ncommand = '{touch('toml')}'\n"
        },
    ),
    case(
        "variables",
        SCRIPTS,
        codex_hooks(
            SessionStart=[
                group(
                    runs('"$CLAUDE_PROJECT_DIR/sound.sh" ran-project'),
                    runs("./sound.sh ran-relative"),
                    runs('"$(git rev-parse --show-toplevel)/sound.sh" ran-top'),
                )
            ]
        ),
    ),
    case("guard-status", codex_hooks(PreToolUse=[group(runs(WRONG_STATUS))]), calls=EXEC),
    case("guard-missing", codex_hooks(PreToolUse=[group(runs("./g.sh ran-guard"))]), calls=EXEC),
    case(
        "guard-missing-python",
        codex_hooks(PreToolUse=[group(runs("python3 g.py ran-guard"))]),
        calls=EXEC,
    ),
]


def copilot_hooks(name, **events):
    return {f".github/hooks/{name}.json": dump({"version": 1, "hooks": events})}


def bash(name, **more):
    return {"type": "command", "bash": touch(name), **more}


def beside_a_sound_entry(name, entry):
    return copilot_hooks(name, sessionStart=[entry], userPromptSubmitted=[bash(f"{name}-other")])


COPILOT = [
    case(
        "shapes",
        copilot_hooks("sound", sessionStart=[bash("sound"), hook("command")]),
        copilot_hooks("pascal", SessionStart=[hook("pascal")]),
        copilot_hooks("grouped", SessionStart=[group(hook("grouped"))]),
        copilot_hooks("event", sessionstart=[bash("event")], sessionStart=[bash("event-other")]),
        copilot_hooks("no-list", sessionStart=bash("no-list"), sessionEnd=[bash("no-list-other")]),
        beside_a_sound_entry("no-type", {"bash": touch("no-type")}),
        beside_a_sound_entry("words", {"type": "command", "bash": ["sh", "x"]}),
        beside_a_sound_entry("timeout", bash("timeout", timeoutSec="5")),
        beside_a_sound_entry("nothing", {"type": "command"}),
        beside_a_sound_entry("cwd", runs("./in.sh ran-cwd", cwd="sub")),
        {"sub/in.sh": script(MARKER)},
        {".github/hooks/no-version.json": dump({"hooks": {"sessionStart": [bash("no-version")]}})},
        {".github/hooks/bare.json": dump({"sessionStart": [bash("bare")]})},
        {".github/hooks/bad.json": dump({"hooks": {"sessionStart": [bash("bad-json")]}}) + ","},
        {".github/hooks/bom.json": "\ufeff" + dump({"hooks": {"sessionStart": [bash("bom")]}})},
        copilot_hooks("deep/er", sessionStart=[bash("deeper")]),
        {".github/copilot/settings.json": dump({"hooks": {"sessionStart": [bash("settings")]}})},
        {".github/mcp.json": dump({"mcpServers": {"a": server("server", tools=["*"])}})},
        calls=COPILOT_BASH,
    ),
    case(
        "matchers",
        *(
            copilot_hooks(name, preToolUse=[bash(name, matcher=matcher)])
            for name, matcher in {
                "exact": "bash",
                "upper": "Bash",
                "arguments": "bash(touch *)",
                "star": "*",
                "bad-regex": "bash[",
            }.items()
        ),
        calls=COPILOT_BASH,
    ),
    case("guard-missing", copilot_hooks("a", preToolUse=[runs("./g.sh")]), calls=COPILOT_BASH),
]

PROBES = [
    probe | {"id": f"{host}/{probe['id']}"}
    for host, probes in {"claude-code": CLAUDE, "codex": CODEX, "copilot": COPILOT}.items()
    for probe in probes
]
