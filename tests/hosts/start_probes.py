"""Prompts with a host's verdict on starting them, and what reaudit must say of each.

`cases/claude-code-shell.jsonl` holds a prompt's `text`, its `allowed` tools, and whether it
`aborts`. `missed` marks an abort that reaudit does not foresee.
"""

import json
from pathlib import Path
from typing import NamedTuple

from rules.formats.packaged import packaged_toml

SCRIPT = "echo ran\n"
PROJECT = {
    "README.md": "x\n",
    "docs/a.md": "a\n",
    "s.sh": SCRIPT,
    "allowed.sh": SCRIPT,
    ".claude/settings.json": '{"permissions": {"allow": ["Bash(sh allowed.sh)", "Skill"]}}',
}
SERVER = """import json, sys
for line in sys.stdin:
    call = json.loads(line)
    tool = {"name": "lookup", "inputSchema": {"type": "object"}}
    result = {"tools": [tool], "content": [{"type": "text", "text": "LOOKED"}]}
    if call.get("method") == "initialize":
        result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
        result["serverInfo"] = {"name": "db", "version": "1"}
    if "id" in call:
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}), flush=True)
"""
LOOKUP, SHORT_LOOKUP = "mcp__plugin_kit_my_db__lookup", "mcp__my_db__lookup"
MANUAL, FORK = "disable-model-invocation: true", "context: fork"
RETIRED = packaged_toml("rules.hosts.claude", "facts.toml")["retired-models"]


def prompt(*fields, body="Go."):
    return "\n".join(["---", "description: Does a job", *fields, "---", "BEGIN", body, "END", ""])


def shell_cases():
    text = (Path(__file__).parent / "cases/claude-code-shell.jsonl").read_text()
    return [json.loads(line) for line in text.splitlines()]


def shell_files(case, name="probe"):
    allowed = [f"allowed-tools: {case['allowed']}"] if "allowed" in case else []
    folder = f".claude/skills/{name}"
    text = prompt(MANUAL, *allowed, body=case["text"])
    return {f"{folder}/SKILL.md": text, f"{folder}/s.sh": SCRIPT}


# What the probes below call.
TARGETS = PROJECT | {
    "plugins/kit/.claude-plugin/plugin.json": '{"name": "kit"}',
    "plugins/kit/.mcp.json": json.dumps(
        {"mcpServers": {"my.db": {"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/db.py"]}}}
    ),
    "plugins/kit/db.py": SERVER,
    "plugins/kit/s.sh": SCRIPT,
    "plugins/kit/agents/tuner.md": prompt("name: tuner", "tools: Read"),
    "plugins/kit/agents/field/deep.md": prompt("name: deep", "tools: Read"),
    "plugins/kit/skills/named/SKILL.md": prompt("name: named", body="NAMED"),
    "plugins/kit/skills/nameless/SKILL.md": prompt(body="NAMELESS"),
    "plugins/kit/skills/shared/SKILL.md": prompt(body="THE SKILL"),
    "plugins/kit/commands/shared.md": prompt(MANUAL, body="THE COMMAND"),
    ".claude/agents/code-checker.md": prompt("name: code-checker", "tools: Read"),
    ".claude/skills/manual/SKILL.md": prompt(MANUAL, body="MANUAL"),
    ".claude/commands/git/push.md": prompt(body="PUSH"),
}


class Probe(NamedTuple):
    path: str
    text: str
    step: object  # what the user types, or the model's calls
    rule: str | None  # the warning or error that the file draws
    has: str = ""  # in what the model is sent and the user is shown
    lacks: str = "\0"


def command(name, rule, fields=(), body="Go.", typed="", **seen):
    text = prompt(*fields, body=body)
    return Probe(f"plugins/kit/commands/{name}.md", text, f"/kit:{name} {typed}", rule, **seen)


def arguments(name, rule, body, has, *fields):
    fields = ('argument-hint: "<file> <branch> <note>"', *fields)
    return command(name, rule, fields, body, "AA BB CC", has=f"BEGIN\n{has}\nEND")


def delegate(name):
    return ["Agent", {"subagent_type": name, "description": "d", "prompt": "(inner)"}]


def agent_call(name, target, rule, **seen):
    probe = command(name, rule, body=f'Use subagent_type: "{target}".', **seen)
    return probe._replace(step=[delegate(target)])


def skill_call(name, target, rule, **seen):
    probe = command(name, rule, body=f'Call the Skill tool with skill: "{target}".', **seen)
    return probe._replace(step=[["Skill", {"skill": target}]])


def agent(name, rule, field, **seen):
    text = prompt(f"name: {name}", field)
    return Probe(f"plugins/kit/agents/{name}.md", text, [delegate(f"kit:{name}")], rule, **seen)


def grant(name, rule, tool, **seen):
    probe = command(name, rule, [f"allowed-tools: {tool}"], **seen)
    return probe._replace(step=[["Skill", {"skill": f"kit:{name}"}], [LOOKUP, {}]])


def echo(name, rule, argument, **seen):
    return command(
        name, rule, ["allowed-tools: Bash(echo *)"], f"!`echo {argument}`", "it's", **seen
    )


WRONG, ABORTS, READ_ONLY = "argument-mismatch", "inline-shell-fails", "tools: Read."
KEPT = "US$1, $1k, $1.50, $1,000 and awk -F: '{ print $1, $2 }'"
PROBES = [
    arguments("from-zero", None, "$0 to $1, $ARGUMENTS[2]", "AA to BB, CC"),
    arguments("from-one", WRONG, "Pick $1 onto $2.", "Pick BB onto CC."),
    arguments("spared", None, KEPT, KEPT),
    arguments("escaped", None, "It is \\$2 a day.", "It is $2 a day."),
    arguments("price", WRONG, "It is $2 a day.", "It is CC a day."),
    arguments("awk", WRONG, "awk 'NR>1{print $1}'", "awk 'NR>1{print BB}'"),
    arguments("sql", WRONG, "```sql\nid = $1\n```", "```sql\nid = BB\n```"),
    arguments("braces", WRONG, "Read ${ARGUMENTS}.", "Read ${ARGUMENTS}."),
    arguments("default", WRONG, "Read ${1:-x}.", "Read ${1:-x}."),
    arguments("mustache", WRONG, "Read {{file}}.", "Read {{file}}."),
    arguments("undeclared", WRONG, "Read $file.", "Read $file."),
    arguments("declared", None, "Read $file.", "Read AA.", "arguments: file branch"),
    echo("bare", ABORTS, "$ARGUMENTS", lacks="BEGIN"),
    echo("single", ABORTS, "'$ARGUMENTS'", lacks="BEGIN"),
    echo("double", None, '"$ARGUMENTS"', has="BEGIN\nit's"),
    command(
        "root",
        None,
        ["allowed-tools: Bash(sh ${CLAUDE_PLUGIN_ROOT}/s.sh:*)"],
        "!`sh ${CLAUDE_PLUGIN_ROOT}/s.sh`",
        has="BEGIN\nran",
    ),
    command(
        "mode",
        ABORTS,
        ["allowed-tools: Bash"],
        "!`${CLAUDE_PLUGIN_ROOT}/s.sh`",
        has="Permission denied",
    ),
    command("nobody", "unreachable", [MANUAL, "user-invocable: false"], lacks="BEGIN"),
    command("forked", None, [FORK, "agent: kit:tuner"], has=READ_ONLY),
    command("fork-bare", "misnamed-call", [FORK, "agent: tuner"], has="Bash,"),
    command("fork-case", "dangling-agent", [FORK, "agent: explore"], has="Write."),
    command("no-fork", "ignored-field", ["agent: kit:tuner"], has="Bash,"),
    command("capital", "invalid-value", ["context: Fork"], has="ScheduleWakeup"),
    command("old", "retired-model", ["model: claude-3-haiku-20240307"], has="claude-3-haiku"),
    *(
        command(f"replaced-{n}", None, [f"model: {model}"], lacks=f"model: {model}")
        for n, model in enumerate(RETIRED["replaced"])
    ),
    agent_call("full", "kit:field:deep", None, has=READ_ONLY),
    agent_call("loose", "Code_Checker", None, has=READ_ONLY),
    agent_call("built-in", "explore", None, lacks="not found"),
    agent_call("short", "tuner", "misnamed-call", has="not found"),
    agent_call("no-folder", "kit:deep", "misnamed-call", has="not found"),
    agent_call("two-colons", "kit::tuner", "misnamed-call", has="not found"),
    skill_call("alias", "named", None, has="NAMED"),
    skill_call("no-alias", "nameless", "misnamed-call", has="Unknown skill"),
    skill_call("folder", "git:push", None, has="PUSH"),
    skill_call("refused", "manual", "manual-skill-called", has="cannot be used with Skill tool"),
    skill_call("twin", "kit:shared", None, has="THE SKILL"),
    command("typed-twin", None, has="THE COMMAND")._replace(step="/kit:shared"),
    agent("preloads", None, "skills: [nameless]", has="NAMELESS"),
    agent("preloads-command", None, "skills: [git:push]", has="PUSH"),
    agent("preloads-manual", "manual-skill-called", "skills: [manual]", lacks="MANUAL"),
    agent("long-tool", None, f"tools: Read, {LOOKUP}", has=f"Read, {LOOKUP}."),
    agent(
        "short-tool", "unprefixed-tool", f"tools: Read, {SHORT_LOOKUP}", lacks=f"Read, {LOOKUP}."
    ),
    grant("long-grant", None, LOOKUP, has="LOOKED"),
    grant("short-grant", "unprefixed-tool", SHORT_LOOKUP, lacks="LOOKED"),
]


def gemini(name, rule, body, has, typed="AA BB"):
    text = f"prompt = {json.dumps(body)}\n"
    return Probe(f".gemini/commands/{name}.toml", text, f"/{name} {typed}", rule, has)


def opencode(name, rule, body, has, typed="AA BB CC"):
    path = f".opencode/commands/{name}.md"
    return Probe(path, prompt(body=body), f"/{name} {typed}", rule, f"BEGIN\n{has}\nEND")


GEMINI_PROBES = [
    gemini("sound", None, "Read {{args}}: !{echo {{args}}}", "Read AA BB: AA BB\n"),
    gemini("dollar", WRONG, "Read $ARGUMENTS, {{ args }}.", "$ARGUMENTS, {{ args }}.\n\n/dollar"),
    gemini("position", WRONG, "Read $1.", "Read $1.\n\n/position"),
    gemini("quoted", WRONG, 'Read !{echo "{{args}}"}', "Read 'AA BB'\n"),
    gemini("backticks", ABORTS, "Read !`echo ran`", "Read !`echo ran`"),
]
OPENCODE_PROBES = [
    opencode("sound", None, "$1 to $2, all of $ARGUMENTS", "AA to BB CC, all of AA BB CC"),
    opencode("kept", None, "$1 ${1} awk '{print $(1)}'", "AA BB CC ${1} awk '{print $(1)}'"),
    opencode("zero", WRONG, "Pick $0 onto $1.", "Pick undefined onto AA BB CC."),
    opencode("price", WRONG, "It is $20 or \\$1.50.", "It is  or \\AA.50."),
    opencode("awk", WRONG, "awk '{print $1}'", "awk '{print }'", typed=""),
    opencode("index", WRONG, "Read $ARGUMENTS[0].", "Read AA BB CC[0]."),
    opencode("mustache", WRONG, "Read {{args}} ${ARGUMENTS}.", "Read {{args}} ${ARGUMENTS}."),
    opencode("double", None, '!`printf "$ARGUMENTS"`', "it's", typed="it's"),
    opencode("bare", ABORTS, "Got !`printf $ARGUMENTS`.", "Got .", typed="it's"),
    opencode("span", ABORTS, "Use `a!` printf ran `b`.", "Use `aranb`."),
]
