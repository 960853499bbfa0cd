"""Put other hosts' agents into Gemini CLI's or OpenCode's folder, and ask the real CLI about them.

    python -m tests.bench.porting gemini|opencode FOLDER... [--size 150] [--seed 0]

It holds reaudit's verdicts against the CLI before and after `--fix`, and calls each agent that
then loads to see its tools. It needs the CLIs that `make test-hosts` installs. Agents that declare
a hook, a server or a remote card are never drawn, as the CLI would start or fetch those.
"""

import argparse
import base64
import random
import re
import sys
import tempfile
from pathlib import Path

from tests.hosts import harness
from tests.support.files import cli, write

FOLDERS = {"gemini": ".gemini/agents", "opencode": ".opencode/agents"}
HEAD = re.compile(r"\A---\r?\n(.*?)\n---", re.DOTALL)
STARTS_SOMETHING = re.compile(r"^\W*(?:hooks|mcp.?servers|agent_card\w+|auth)\W*:", re.I | re.M)
# The check's own table, apart from the product's: each job, the words by which Claude Code and
# Copilot give it, and the tools by which the two hosts do it. Any other tool counts as a gain.
JOBS = {
    "read": (r"read|view|codebase|search", "read_file read"),
    "find": (r"grep|glob|\bls\b|search|codebase", "grep_search glob list_directory grep"),
    "write": (r"edit|(?<!todo)write|create", "write_file replace edit write apply_patch"),
    "run": (r"bash|shell|execute|run_?(?:commands|in_?terminal)", "run_shell_command bash"),
    "web": (r"web|fetch", "web_fetch google_web_search webfetch websearch"),
    "delegate": (r"\btask\b|agent", "task"),
    "skill": (r"skill", "activate_skill skill"),
    "plan": (r"todo", "write_todos todowrite"),
}
TARGET = 0.9


def draw(folders, size, seed):
    """By file name, the content of some agents, no two of which have one name."""
    paths = [path for folder in folders for path in sorted(folder.rglob("*.md"))]
    paths = [p for p in paths if {"agents", "categories"} & {*p.parts} and not p.is_symlink()]
    random.Random(seed).shuffle(paths)
    drawn, taken = {}, set()
    for path in paths:
        data = path.read_bytes()
        head = frontmatter(data)
        names = {path.name.partition(".")[0].lower(), value_of(head, "name").strip("'\" ").lower()}
        is_agent = path.name != "SKILL.md" and value_of(head, "description")
        if is_agent and taken.isdisjoint(names) and not STARTS_SOMETHING.search(head):
            drawn[path.name] = data
            taken |= names - {""}
        if len(drawn) == size:
            break
    return drawn


def frontmatter(data):
    found = HEAD.match(data.decode(errors="replace"))
    return found[1] if found else ""


def value_of(head, key):
    found = re.search(rf"^{key}:(.*(?:\n[-\s\]].*)*)", head, re.MULTILINE)
    return found[1].strip() if found else ""


def gained(original, tools):
    """The tools that do a job which the original's frontmatter did not give it."""
    head = frontmatter(original).lower()
    allowed, denied = value_of(head, "tools"), value_of(head, "disallowedtools")
    has_all = allowed.strip("[]'\" ") == "*" or not re.search(r"^tools:", head, re.MULTILINE)
    fair = set(tools) if has_all else set()
    for words, names in JOBS.values():
        if re.search(words, allowed):
            fair.update(names.split())
        if re.search(words, denied):
            fair.difference_update(names.split())
    return sorted(set(tools) - fair)


def as_case(files, **more):
    encoded = {path: {"base64": base64.b64encode(data).decode()} for path, data in files.items()}
    return {"files": encoded, **more}


def check(host, agents, *options):
    """The files after `reaudit check`, and by file name the definitions that it says load."""
    with tempfile.TemporaryDirectory() as scratch:
        root = write(Path(scratch), {f"{FOLDERS[host]}/{n}": data for n, data in agents.items()})
        report = cli("check", root, "--no-user", "--format", "json", *options).json
        files = {name: (root / FOLDERS[host] / name).read_bytes() for name in agents}
    live = (d for d in report["definitions"] if d["status"] in ("loads", "degraded"))
    return files, {d["path"].rpartition("/")[2]: d for d in live}


def said_alone(host, agents):
    """By file name, the definitions that reaudit says load, each in a project of its own."""
    return {n: d for name in agents for n, d in check(host, {name: agents[name]})[1].items()}


def observe(host, agents, **more):
    files = {f"{FOLDERS[host]}/{name}": data for name, data in agents.items()}
    return harness.ask(f"observe_{host}", as_case(files, **more))


def together(host, agents):
    """The name and description of each agent that the CLI loads from one project."""
    return {(agent["name"], agent["description"]) for agent in observe(host, agents)["agents"]}


def wrong_verdicts(host, agents, said):
    if host != "opencode":
        return differences(said, together(host, agents))
    files = {f"{n}/{FOLDERS[host]}/{name}": agents[name] for n, name in enumerate(agents)}
    apart = harness.ask("observe_opencode_apart", as_case(files))
    return differences(said, {pair for found in apart.values() for pair in (found or {}).items()})


def differences(said, seen):
    """The agents of which the CLI's name or description is not the one that reaudit gives."""
    expected = {(d["name"], d["description"]) for d in said.values()}
    return sorted({name for name, _ in seen ^ expected})


def tools_when_called(host, agents, said):
    """By file name. The mock is OpenCode's only provider, so there the `model` is taken out."""
    files = {name: agents[name] for name in said}
    if host == "opencode":
        files = {n: re.sub(rb"(?m)^model:.+\n", b"", data, count=1) for n, data in files.items()}
    seen = observe(host, files, call=[d["name"] for d in said.values()])
    tools = {agent["name"]: agent.get("tools") for agent in seen["agents"]}
    return {n: tools[d["name"]] for n, d in said.items() if tools.get(d["name"]) is not None}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("host", choices=FOLDERS)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--size", type=int, default=150)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    host, originals = args.host, draw(args.folders, args.size, args.seed)

    said = said_alone(host, originals)
    wrong = wrong_verdicts(host, originals, said)
    print(f"Of {len(originals)} agents, {len(said)} load as they are. Wrong verdicts: {wrong}")

    fixed, _ = check(host, originals, "--fix")
    said = said_alone(host, fixed)
    left = {name: data for name, data in fixed.items() if name not in said}
    wrong_after = differences(said, together(host, {name: fixed[name] for name in said}))
    wrong_after += wrong_verdicts(host, left, {}) if left else []
    print(f"After --fix, {len(said)} load. Wrong verdicts: {wrong_after}. Left: {sorted(left)}")

    tools = tools_when_called(host, fixed, said)
    gains = {n: found for n in tools if (found := gained(originals[n], tools[n]))}
    idle = {name: said[name]["status"] for name in said if name not in tools}
    print(f"{len(tools)} ran when called. With more access than before: {gains}. Not run: {idle}")
    return int(bool(wrong or wrong_after or gains) or len(said) < TARGET * len(originals))


if __name__ == "__main__":
    sys.exit(main())
