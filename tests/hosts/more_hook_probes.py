"""As `hook_probes`, for Gemini CLI and OpenCode, for other hosts' plugins, and for grants.

With `asks`, the host is started with nothing approved, so only a grant lets the call through.
"""

import json

from tests.hosts.hook_files import (
    BASH,
    COPILOT_BASH,
    MARKER,
    ROOT,
    SCRIPTS,
    case,
    dump,
    group,
    hook,
    matched,
    runs,
    server,
    settings,
    start,
    touch,
)
from tests.hosts.hook_probes import copilot_hooks
from tests.support.files import script

CONDITIONS = {
    "one": "Bash(touch *)",
    "bar": "Bash(touch *)|Bash(ls *)",
    "comma": "Bash(touch *), Bash(ls *)",
    "bare-bar": "Bash|Edit",
    "no-tool": "touch *",
}
NO_VARIABLES = "env | grep -E '^(CLAUDE_FILE_PATH|CLAUDE_TOOL_|TOOL_)' || " + touch("no-variables")
PROGRAM = 'import os; open(os.path.expanduser("~/ran-call"), "w")'
PYTHON = [("Bash", {"command": f"python3 -c '{PROGRAM}'"})]


def granting(tools):
    fields = f"name: one\ndescription: Use to mark.\nallowed-tools: {json.dumps(tools)}"
    return {".claude/skills/one/SKILL.md": f"---\n{fields}\n---\n(probe)\n"}


CLAUDE = [
    *(
        case(f"grant-{name}", settings(permissions=rules), calls=PYTHON, asks=True)
        for name, rules in {
            "none": {},
            "interpreter": {"allow": ["Bash(python3:*)"]},
            "star": {"allow": ["*"]},
            "lower": {"allow": ["bash(python3:*)"]},
            "unclosed": {"allow": ["Bash(python3:*"]},
            "joined": {"allow": ["Bash(python3:*, ls:*)"]},
            "spaced": {"allow": ["Bash(python3 :*)"]},
            "misnamed": {"allowed": ["Bash(python3:*)"]},
            "denied": {"allow": ["Bash(python3:*)"], "deny": ["Bash"]},
        }.items()
    ),
    *(
        case(f"grant-skill-{name}", granting(tools), calls=PYTHON, prompt="/one", asks=True)
        for name, tools in {"shell": "Bash", "star": "*", "lower": "bash"}.items()
    ),
    case(
        "no-input-variables",
        settings(hooks={"PreToolUse": [group({"type": "command", "command": NO_VARIABLES})]}),
        calls=BASH,
    ),
    case(
        "conditions",
        settings(
            hooks={
                "PreToolUse": [group(*(hook(n, **{"if": rule}) for n, rule in CONDITIONS.items()))],
                "SessionStart": [group(hook("no-call", **{"if": "Bash(touch *)"}))],
            }
        ),
        calls=BASH,
    ),
]


def gemini(**values):
    return {".gemini/settings.json": dump(values)}


def before_tool(*hooks):
    return gemini(hooks={"BeforeTool": [group(*hooks)]})


def extension(name, files=(), **manifest):
    own = {"gemini-extension.json": dump({"name": name, "version": "1", **manifest}), **dict(files)}
    return {f"plugins/{name}/{path}": value for path, value in own.items()}


SHELL = "run_shell_command"
GEMINI_MATCHERS = {
    "exact": SHELL,
    "part": "shell",
    "either": f"write_file|{SHELL}",
    "spaced": f"write_file | {SHELL}",
    "star": "*",
    "claude": "Bash",
    "upper": SHELL.title(),
    "arguments": f"{SHELL}(touch *)",
}
GEMINI = [
    case(
        "shapes",
        SCRIPTS,
        gemini(
            hooks={
                "BeforeTool": [
                    *matched("BeforeTool", GEMINI_MATCHERS)["BeforeTool"],
                    hook("flat"),
                    group({"command": touch("no-type")}, hook("off") | {"name": "off"}),
                    group(runs("$GEMINI_PROJECT_DIR/sound.sh ran-project")),
                    group(runs('"${CLAUDE_PROJECT_DIR}/sound.sh" ran-other-name')),
                    group(runs("./sound.sh ran-relative")),
                    group(runs(f"sleep 1; {touch('seconds')}", timeout=5)),
                ],
                "PreToolUse": [group(hook("claude-event"))],
                "beforeTool": [group(hook("lower-event"))],
                "AfterTool": group(hook("no-list")),
            }
            | matched("SessionStart", {"startup": "startup", "occasions": "startup|resume"}),
            hooksConfig={"disabled": ["off"]},
            mcpServers={"a": server("server"), "b": server("excluded"), "c": {}},
            mcp={"excluded": ["b"]},
            tools={"discoveryCommand": f"sh -c '{touch('discovery')}; echo []'"},
        ),
    ),
    case("hooks-off", gemini(hooks=start("any"), hooksConfig={"enabled": False})),
    case("guard-missing", before_tool(runs("./g.sh ran-guard"))),
    case("guard-missing-node", before_tool(runs("node g.js ran-guard"))),
    case(
        "extensions",
        extension(
            "kit",
            {
                "s.sh": script(MARKER),
                "hooks/hooks.json": dump(
                    {
                        "hooks": {
                            "SessionStart": [
                                group(runs('sh "${extensionPath}/s.sh" ran-variable')),
                                group(runs('sh "${extensionPath}${/}s.sh" ran-separator')),
                                group(runs(f'sh "{ROOT}/s.sh" ran-claude')),
                                group(runs("sh ./s.sh ran-relative")),
                            ]
                        }
                    }
                ),
            },
            mcpServers={
                "a": {"command": "sh", "args": ["${extensionPath}/s.sh", "ran-server"]},
                "b": {"command": "sh", "args": ["./s.sh", "ran-server-relative"]},
                "c": {"command": "sh", "args": ["./s.sh", "ran-cwd"], "cwd": "${extensionPath}"},
            },
        ),
        extension("bare", {"hooks/hooks.json": dump(start("bare"))}),
        extension("bom", {"hooks/hooks.json": "\ufeff" + dump({"hooks": start("bom")})}),
    ),
    case("grant-none", gemini(), asks=True),
    case("grant-allowed", gemini(tools={"allowed": [f"{SHELL}(touch)"]}), asks=True),
    case("grant-other", gemini(tools={"allowed": [f"{SHELL}(git)"]}), asks=True),
    case("grant-core", gemini(tools={"core": [SHELL]}), asks=True),
    case("grant-excluded", gemini(tools={"allowed": [SHELL], "exclude": [SHELL]}), asks=True),
    case(
        "grant-confirmed",
        gemini(tools={"allowed": [SHELL], "confirmationRequired": [SHELL]}),
        asks=True,
    ),
]


def opencode(**values):
    return {"opencode.json": dump(values)}


def module(name):
    mark = f'fs.writeFileSync(process.env.HOME + "/ran-{name}", "")'
    return f'import fs from "node:fs"\n{mark}\nexport const Own = async () => ({{}})\n'


def local(*command, **more):
    return {"type": "local", "command": command, **more}


OPENCODE = [
    case(
        "parts",
        SCRIPTS,
        opencode(
            mcp={
                "a": local("./sound.sh", "ran-server"),
                "b": local("./sound.sh", "ran-off", enabled=False),
                "c": local("./plain.sh", "ran-plain"),
            },
            mcpServers={"d": server("claude")},
            plugin=["./tools/ran-listed.js"],
        ),
        {"tools/ran-listed.js": module("listed")},
        {
            f".opencode/{folder}/ran-{folder}.js": module(folder)
            for folder in ("plugin", "plugins", "tool", "tools")
        },
        calls=COPILOT_BASH,
    ),
    *(
        case(f"grant-{name}", opencode(permission={"bash": rules}), calls=COPILOT_BASH, asks=True)
        for name, rules in {
            "asks": "ask",
            "last": {"*": "deny", "touch *": "allow"},
            "first": {"touch *": "allow", "*": "ask"},
        }.items()
    ),
]

PLUGIN_HOOKS = {
    "root": '"${PLUGIN_ROOT}/sound.sh"',
    "claude-root": f'"{ROOT}/sound.sh"',
    "copilot-root": '"${COPILOT_PLUGIN_ROOT}/sound.sh"',
    "relative": "./sound.sh",
    "in-folder": "cat sound.sh >/dev/null && sh sound.sh",
    "missing": '"${PLUGIN_ROOT}/gone.sh"',
    "plain": '"${PLUGIN_ROOT}/plain.sh"',
    "crlf": '"${PLUGIN_ROOT}/crlf.sh"',
}
PLUGIN_SERVERS = {
    "a": {"command": "sh", "args": ["${PLUGIN_ROOT}/sound.sh", "ran-server-root"]},
    "b": {"command": "sh", "args": [f"{ROOT}/sound.sh", "ran-server-claude-root"]},
    "c": {"command": "sh", "args": ["./sound.sh", "ran-server-relative"]},
    "d": {"command": "sh", "args": ["./sound.sh", "ran-server-cwd"], "cwd": "."},
}


def plugins(manifest, entry):
    """The same plugins for two hosts. `entry` makes the list under an event from some hooks."""

    def one(name, files, **fields):
        own = {manifest: dump({"name": name, **fields}), **files}
        return {f"plugins/{name}/{path}": value for path, value in own.items()}

    def table(name):
        return {"SessionStart": entry(hook(name))}

    scripts = [runs(f"{text} ran-{name}") for name, text in PLUGIN_HOOKS.items()]
    return [
        one(
            "scripts",
            SCRIPTS
            | {"hooks/hooks.json": dump({"hooks": {"SessionStart": entry(*scripts)}})}
            | {".mcp.json": dump({"mcpServers": PLUGIN_SERVERS})},
        ),
        one("top", {"hooks.json": dump({"hooks": table("top")})}),
        one(
            "named",
            {
                "more.json": dump({"hooks": table("named")}),
                "hooks/hooks.json": dump({"hooks": table("replaced")}),
            },
            hooks="./more.json",
        ),
        one("inline", {}, hooks={"hooks": table("inline")}, mcpServers={"e": server("inline-mcp")}),
        one("inline-bare", {}, hooks=table("inline-bare")),
        one("bare", {"hooks/hooks.json": dump(table("bare"))}),
        one("bom", {"hooks/hooks.json": "\ufeff" + dump({"hooks": table("bom")})}),
        one("extra", {"hooks/hooks.json": dump({"version": 1, "hooks": table("extra")})}),
        one("flat", {"hooks/hooks.json": dump({"hooks": {"SessionStart": [hook("flat")]}})}),
        one("bare-mcp", {".mcp.json": dump({"f": server("bare-mcp")})}),
    ]


CODEX = [
    case("plugins", *plugins(".codex-plugin/plugin.json", lambda *hooks: [group(*hooks)])),
    # If it obeyed these, it would reach no model.
    case(
        "ignored-settings",
        {
            ".codex/config.toml": f"notify = {json.dumps(['sh', '-c', touch('notify')])}\n"
            'model_provider = "own"\n[model_providers.own]\nname = "own"\nbase_url = "none"\n'
        },
    ),
]
COPILOT = [
    case("plugins", *plugins(".github/plugin/plugin.json", lambda *hooks: list(hooks))),
    case(
        "settings-comment",
        {
            ".github/copilot/settings.json": "// Ours\n"
            + dump({"hooks": {"sessionStart": [hook("a")]}})
        },
    ),
    case("mode", SCRIPTS, copilot_hooks("a", sessionStart=[runs("./plain.sh ran-plain")])),
]

HOSTS = {
    "claude-code": CLAUDE,
    "codex": CODEX,
    "copilot": COPILOT,
    "gemini": GEMINI,
    "opencode": OPENCODE,
}
PROBES = [
    probe | {"id": f"{host}/{probe['id']}"} for host, probes in HOSTS.items() for probe in probes
]
