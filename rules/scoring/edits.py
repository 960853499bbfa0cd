"""Candidate edits that follow from a card. Whoever offers one proves it first."""

from rules.formats import edits, toml_edits
from rules.hosts.claude import CLAUDE
from rules.hosts.claude.tools import resolve_tool, split_tools, toolset
from rules.hosts.codex import CODEX
from rules.model.definition import Definition, Document
from rules.model.fix import Fix, apply_fixes, fix_between
from rules.model.words import code, series
from rules.scoring.access import copilot_name
from rules.scoring.model import Tier
from rules.scoring.tiers import EFFORT_KEYS, suited


def to_tier(agent: Definition, tier: Tier) -> list[Fix]:
    best, document = suited(agent.host, tier), agent.document
    if not best:
        return []
    if agent.host == CLAUDE:
        return edits.set_value(document, "model", best["model"])
    # An effort that the old model had may be one that the new model lacks.
    values = {"model": best["model"], EFFORT_KEYS[CODEX]: best.get("effort", "low")}
    data = document.data
    for key, value in values.items():
        edit = toml_edits.set_value if key in document.fields else toml_edits.add_key
        data = apply_fixes(data, edit(Document(data), key, value)[:1])
    title = f"Use {code(best['model'])} at {values[EFFORT_KEYS[CODEX]]} effort"
    fix = fix_between(title, document.data, data, values)
    return [fix] if fix else []


def without_tools(agent: Definition, spare: list[str]) -> list[Fix]:
    """Only ever takes away."""
    document, names = agent.document, series([*map(code, spare)])
    value = document.get("tools")
    if agent.host == CLAUDE and toolset(document).allowed is None:
        # A list of allowed tools would also drop MCP tools that the prompt may rely on.
        denied = [*split_tools(document.get("disallowedTools")), *spare]
        return edits.set_value(document, "disallowedTools", ", ".join(denied), f"Deny {names}")
    kept = [
        entry
        for entry in split_tools(value)
        if (resolve_tool(entry).name if agent.host == CLAUDE else copilot_name(entry)) not in spare
    ]
    if not kept or "*" in kept:
        return []
    written = kept if isinstance(value, list) else ", ".join(kept)
    return edits.set_value(document, "tools", written, f"Remove {names}")


def with_sentence(agent: Definition, sentence: str, title: str) -> list[Fix]:
    """A last paragraph for a Markdown prompt."""
    data = agent.document.data
    if agent.host == CODEX:
        return []
    ending = b"\r\n" if b"\r\n" in data else b"\n"
    after = data + ending * (1 if data.endswith(b"\n") else 2) + sentence.encode() + ending
    fix = fix_between(title, data, after)
    return [fix] if fix else []
