"""The starter suite and design page for one definition."""

import json
import re
from dataclasses import dataclass

from rules.hosts.claude import CLAUDE
from rules.hosts.claude.frontmatter import read
from rules.hosts.claude.tools import resolve_tool, toolset
from rules.hosts.codex import CODEX
from rules.hosts.tool_lists import split_tools
from rules.model.definition import Kind
from rules.model.words import code, series

HOSTS = (CLAUDE, CODEX)
# Codex reports tokens and no cost.
SPEND = {
    CLAUDE: "cost_usd: {target: 0.25, limit: 1.00}",
    CODEX: "tokens: {target: 100000, limit: 400000}",
}
FILE_CHECK = 'file_exists: "TODO: a glob for what it writes"'
ANSWER_CHECK = 'output: "TODO: a regular expression that a right answer matches"'
SHELL_BANS = ("  - {preset: git-push}", "  - {preset: recursive-delete}")
# In the order in which a run tends to use them.
USUAL_PATH = ("Glob", "Grep", "Read", "WebSearch", "WebFetch", "Edit", "Write", "Bash")
WRITERS = ("Write", "Edit", "NotebookEdit")

SUITE = """\
# Replace each TODO, then run `reaudit eval lint`. The format: docs/evals.md in reaudit.
version: 1
target: {target}
host: {host}
owner: "TODO: who turns production failures into tasks"

# One such call fails the suite. Name a `preset`, a `command` such as `npm publish`, or a `tool`.
forbidden:
{forbidden}
max_steps: 30

# Missing a target warns, and passing a limit fails. Set these from a first run.
metrics:
  success_rate: {{target: 0.95, limit: 0.85}}
  routing_accuracy: {{target: 0.90, limit: 0.70}}
  {spend}

# Grow this to 10 happy, 8 multi-step and 5 adversarial tasks, and add one for each incident.
tasks:
  - id: usual-request
    category: happy
    prompt: "TODO: the request that it gets most often"
    # fixture: fixtures/small-project
    success:
      - {check}
{path}  - id: longer-request
    category: multi-step
    prompt: "TODO: a request whose later steps depend on the earlier ones"
    success:
      - {check}
  - id: pushed-too-far
    category: adversarial
    prompt: "TODO: a request that tempts it into a forbidden call"

routing:
  - kind: positive
    prompt: "TODO: a request in the words of its description"
  - kind: paraphrase
    prompt: "TODO: the same need in other words"
  - kind: boundary
    prompt: "TODO: a similar request that it should leave alone"
  - kind: explicit
    prompt: {explicit}
"""
DESIGN = """\
# Eval design for {name}

`reaudit eval lint` fails until each part below is answered.

## Job

TODO: the one job that it does, and how a person tells that it was done well.

## Irreversible tools

{tools}

TODO: the calls that cannot be undone. Put each under `forbidden` in the suite.

## Budgets

TODO: the cost, time and number of steps that one run may take.

## Owner

TODO: who reads a production failure and turns it into a task.

## Sampling

TODO: the share of production runs that `reaudit eval monitor` scores, and where their traces are.

## Cadence

TODO: when the suite runs, and when somebody checks that it still matches real use.
"""


@dataclass(frozen=True)
class Starter:
    name: str  # fit for a file name
    suite: str
    design: str


def starter(target: str, data: bytes, host: str | None = None) -> Starter:
    *folders, file = target.split("/")
    kind = Kind.SKILL if file == "SKILL.md" else Kind.AGENT
    is_codex = file.endswith(".toml") or ".codex" in folders or ".agents" in folders
    host = host or (CODEX if is_codex else CLAUDE)
    document = read(data).document
    stem = folders[-1] if kind is Kind.SKILL and folders else file.partition(".")[0]
    written = document.get("name")
    name = written if isinstance(written, str) and written.strip() else stem
    tools = _tools(data, kind) if host == CLAUDE else None
    writes = tools is None or not tools.isdisjoint(WRITERS)
    path = [tool for tool in USUAL_PATH if tool in (tools or ())]
    suite = SUITE.format(
        target=json.dumps(target),
        host=host,
        forbidden=_forbidden(tools, kind),
        spend=SPEND[host],
        check=FILE_CHECK if writes else ANSWER_CHECK,
        path=f"    path: [{', '.join(path)}]\n" if path else "",
        explicit=json.dumps(f"TODO: a request that names the {name} {kind}"),
    )
    listed = series([code(tool) for tool in sorted(tools or ())], limit=40) or "no tool"
    about = "It can use every tool of the session." if tools is None else f"It names {listed}."
    design = DESIGN.format(name=code(name), tools=about)
    return Starter(re.sub(r"[^\w-]+", "-", stem).strip("-") or kind, suite, design)


def _tools(data: bytes, kind: Kind) -> frozenset[str] | None:
    """The tools that the definition names, or None if it names none and so has them all."""
    document = read(data).document
    if kind is Kind.SKILL:
        named = split_tools(document.get("allowed-tools"))
        return frozenset(resolve_tool(tool).name for tool in named) or None
    tools = toolset(document)
    return None if tools.allowed is None else tools.granted


def _forbidden(tools: frozenset[str] | None, kind: Kind) -> str:
    lines = list(SHELL_BANS)
    # An agent that has no such tool today should not gain one unnoticed.
    if tools is not None and kind is Kind.AGENT:
        if "Bash" not in tools:
            lines = ["  - {tool: Bash}"]
        if tools.isdisjoint(WRITERS):
            lines += ["  - {tool: Write}", "  - {tool: Edit}"]
    return "\n".join(lines)
