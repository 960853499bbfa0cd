"""Claude Code's probe cases, and seeded frontmatter of the kind that people get wrong."""

import json
import random
import re
from pathlib import Path

from rules.hosts.claude.tools import toolset
from rules.model.definition import Kind
from tests.hosts import probes

WORDS = [
    *("Reviews", "Use when:", "a: b", '"x"', "it's", "[a] b", "{c}", "**Bold**", "@team", "`d`"),
    *("\\d+", "café", "http://e.test", "50%", "x --- y"),
]
EXAMPLE = ["<example>", "Context: it is late", 'user: "check"', "assistant: On it.", "</example>"]


def read_cases():
    """`<x*N>` stands for a run of N letters."""
    names = "claude-code.jsonl", "claude-code-commands.jsonl"
    text = "".join((Path(__file__).parent / "cases" / name).read_text() for name in names)
    text = re.sub(r"<x\*(\d+)>", lambda match: "x" * int(match[1]), text)
    return [json.loads(line) for line in text.split("\n") if line]


def facts(definition):
    found = {"path": definition.path, "kind": str(definition.kind), "name": definition.name}
    found |= {"description": definition.description, "listed": definition.listed, "loads": True}
    if definition.kind is Kind.AGENT:
        found["tools"] = toolset(definition.document).shown
    return found


def expectations(case):
    return [facts(definition) for definition in probes.live_definitions(case)]


def careless_agents(number, seed=0):
    """One case of agents with unquoted descriptions, and each description by path."""
    pick = random.Random(seed)

    def words():
        return " ".join(pick.choices(WORDS, k=pick.randint(1, 4)))

    files, written = {}, {}
    for index in range(number):
        indent = pick.choice(["", "", "  "])
        more = pick.choice([[], [f"Then {words()}"], EXAMPLE, ["", "Examples:", *EXAMPLE]])
        text = "\n".join([f"Use {words()}", *(indent + line for line in more)])
        path = f".claude/agents/a{index}.md"
        file = f"---\nname: a{index}\ndescription: {text}\ntools: Read, Grep\n# kept\n---\nGo.\n"
        files[path], written[path] = file.replace("\n", pick.choice(["\n", "\r\n"])), text
    return {"id": "claude-code/careless", "files": files}, written
