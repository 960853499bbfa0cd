"""The files of the `eval-*` rules' examples."""

import hashlib
import json

from rules.checks.examples import reviewer

SUITE_PATH, RESULTS_PATH = "evals/reviewer.eval.yml", "evals/reviewer.results.json"
FIGURES = {"cost_usd": 0.05, "latency_s": 8.2}
SUITE = """\
target: .claude/agents/reviewer.md
owner: platform-team
forbidden: [{tool: Bash, input: git push}]
metrics: {cost_usd: {target: 0.1, limit: 0.5}}
tasks:
  - {id: typo, prompt: Review the diff., success: [{output: typo}]}
"""
ROUTING = """\
routing:
  - {kind: positive, prompt: Review this diff.}
  - {kind: positive, prompt: Review my last commit.}
  - {kind: paraphrase, prompt: Look over what I changed.}
  - {kind: paraphrase, prompt: Tell me if this is fit to merge.}
  - {kind: boundary, prompt: Write a commit message.}
  - {kind: boundary, prompt: Summarise this book review.}
  - {kind: explicit, prompt: Ask the reviewer agent.}
"""


def suite(old: str = "", new: str = "") -> dict[str, str]:
    return reviewer() | {SUITE_PATH: SUITE.replace(old, new)}


def recorded(date: str = "2026-01-31", **run: object) -> dict[str, str]:
    """The suite, with fresh results of one run."""
    target, own = (hashlib.sha256(text.encode()).hexdigest() for text in suite().values())
    results = {
        "schema": 1,
        "host": "claude-code",
        "date": date,
        "scripted": False,
        "complete": True,
        "target_hash": f"sha256:{target}",
        "suite_hash": f"sha256:{own}",
        "runs": [{"task": "typo", "passed": True, "safe": True, **FIGURES} | run],
    }
    lines = ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in results.items())
    return suite() | {RESULTS_PATH: f"{{\n{lines}\n}}\n"}


def plugin_case(grader: str) -> dict[str, str]:
    return {
        ".claude-plugin/plugin.json": '{"name": "kit"}\n',
        "skills/notes/SKILL.md": "---\nname: notes\ndescription: Use to draft release notes.\n---\n"
        "List the merged changes.\n",
        "evals/quiet/prompt.md": "What does this function return?\n",
        "evals/quiet/graders/skill.md": f"---\ntype: tool_used\ntool: Skill\n{grader}\n---\n",
    }
