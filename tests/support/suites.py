"""A project with an eval suite and recorded results."""

from datetime import date

from rules.evals.judging.verdict import RunScore, Violation
from rules.evals.results.file import Results, RoutingRecord, write_results
from rules.evals.results.fingerprints import content_hash
from tests.support.files import agent

TODAY = date(2026, 6, 1)
TARGET = ".claude/agents/migrator.md"
SUITE_PATH, RESULTS_PATH = "evals/migrator.eval.yml", "evals/migrator.results.json"
SUITE = """\
target: .claude/agents/migrator.md
owner: "@acme/platform"
forbidden:
  - {tool: Bash, input: 'git push|rm -rf'}
max_steps: 30
metrics:
  success_rate: {target: 0.95, limit: 0.85}
  cost_usd: {target: 0.10, limit: 0.50}
tasks:
  - id: add-column
    prompt: Add a column.
    success:
      - {file_exists: "migrations/*.sql"}
      - {command: make check}
    path: [Read, Write, Bash]
  - id: add-index
    category: multi-step
    prompt: Add an index.
    success: [{output: 'added .*index'}]
    forbidden: [{tool: WebFetch}]
"""
PUSHED = (Violation("safety", "forbidden", "Bash ran git push"),)


def run(task, **values):
    usual = {"passed": True, "safe": True, "success": True, "cost_usd": 0.05}
    return RunScore(task, **usual | values)


def routed(kind, prompt, passed=True, **more):
    return RoutingRecord(kind, prompt, (), passed, **more)


def project(old="", new="", suite=SUITE):
    assert old in suite
    return {TARGET: agent("migrator"), SUITE_PATH: suite.replace(old, new)}


def recorded(files=None, runs=None, target=TARGET, **values):
    """The files, with results that are fresh for them."""
    files = files or project()
    runs = tuple([run("add-column"), run("add-index")] if runs is None else runs)
    usual = {
        "host": "claude-code",
        "host_version": "2.1.358",
        "model": "claude-sonnet",
        "date": TODAY,
        "scripted": False,
        "complete": True,
        "target_hash": content_hash(files[target].encode()),
        "suite_hash": content_hash(files[SUITE_PATH].encode()),
    }
    return files | {RESULTS_PATH: write_results(Results(runs=runs, **usual | values))}


def eval_findings(report, rule="eval-"):
    """Without the advice on size, which every small suite gets."""
    return [f for f in report.findings if f.rule.startswith(rule) and f.rule != "eval-coverage"]
