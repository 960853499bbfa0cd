"""What the `eval-*` rules share: a test that keeps them asleep, and their examples' files."""

import hashlib
import json

from rules.checks.examples import reviewer
from rules.evals.suites.paths import eval_paths, suite_paths
from rules.model.rule import Context

SUITE_PATH, RESULTS_PATH = "evals/reviewer.eval.yml", "evals/reviewer.results.json"
SUITE = """\
target: .claude/agents/reviewer.md
owner: platform-team
forbidden: [{tool: Bash, input: git push}]
metrics: {cost_usd: {target: 0.1, limit: 0.5}}
tasks:
  - {id: typo, prompt: Review the diff., success: [{output: typo}]}
"""


def has_other_evals(context: Context) -> bool:
    return context.fleet.derive(eval_paths) != context.fleet.derive(suite_paths)


def suite(old: str = "", new: str = "") -> dict[str, str]:
    return reviewer() | {SUITE_PATH: SUITE.replace(old, new)}


def recorded(**run: object) -> dict[str, str]:
    """The suite, with fresh results of one run."""
    target, own = (hashlib.sha256(text.encode()).hexdigest() for text in suite().values())
    results = {
        "schema": 1,
        "host": "claude-code",
        "date": "2026-01-31",
        "scripted": False,
        "complete": True,
        "target_hash": f"sha256:{target}",
        "suite_hash": f"sha256:{own}",
        "runs": [{"task": "typo", "passed": True, "safe": True, "cost_usd": 0.05} | run],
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
