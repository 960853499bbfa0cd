"""A run: a folder with one line for each reviewed commit, and each review's whole JSON."""

import json
import resource
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.bench.history.clones import (
    ReplayError,
    ScratchTree,
    environment,
    find_clone,
    folder_name,
)

TIMEOUT_SECONDS = 600
FINDING_KEYS = ("rule", "severity", "path", "line", "message", "related")


def read_commits(path):
    """The records of a JSON Lines file, each of which names a repository and a commit."""
    records = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except ValueError as error:
            raise ReplayError(f"{path}:{number} is not JSON: {error}") from error
        if not isinstance(record, dict) or not {"repository", "commit"} <= record.keys():
            raise ReplayError(f"{path}:{number} needs a repository and a commit")
        records.append(record)
    return records


def write_commits(path, records):
    """Replace the file in one step, so that an interruption leaves no half line."""
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    partial.replace(path)


def key(record):
    return record["repository"], record["commit"]


def read_results(folder):
    return read_commits(folder / "results.jsonl")


def report_path(folder, record):
    return folder / "reports" / folder_name(record["repository"]) / f"{record['commit']}.json"


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass
class Replay:
    folder: Path
    clones: Path
    work: Path
    command: list[str]
    revert: bool
    configs: Path | None

    def run(self, commits):
        """The result of each commit. Those that the folder holds already are not reviewed again."""
        results = {key(result): result for result in self._resume(commits)}
        for entry in commits:
            if key(entry) in results:
                continue
            try:
                outcome = self._review(entry)
            except (ReplayError, subprocess.TimeoutExpired) as error:
                outcome = {"error": str(error)}
            results[key(entry)] = {**entry, **outcome}
            write_commits(self.folder / "results.jsonl", results.values())
        return list(results.values())

    def _resume(self, commits):
        """The results to keep. A folder that another set-up wrote is refused."""
        setup = {
            "command": self.command,
            "revert": self.revert,
            "configs": str(self.configs),
            "commits": commits,
        }
        recorded = self.folder / "setup.json"
        if recorded.exists():
            if json.loads(recorded.read_text()) != setup:
                raise ReplayError(f"{self.folder} holds a run of another list, command or option")
            return [result for result in read_results(self.folder) if "error" not in result]
        self.folder.mkdir(parents=True, exist_ok=True)
        write_commits(self.folder / "results.jsonl", [])
        recorded.write_text(json.dumps(setup))
        return []

    def _config(self, repository):
        if self.configs is None:
            return None
        config = self.configs / f"{folder_name(repository)}.yml"
        return config if config.exists() else None

    def _review(self, entry):
        repository = entry["repository"]
        tree = ScratchTree(self.work / folder_name(repository), find_clone(self.clones, repository))
        reverted = self.revert or "files" in entry
        base = tree.open_pull_request(
            entry["commit"], reverted=reverted, config=self._config(repository)
        )
        # The tree is an argument and not the working directory, from which Python would import.
        check = ["check", tree.path, "--base", base, "--no-user", "--format", "json"]
        started = children_cpu()
        done = subprocess.run(
            [*self.command, *check], env=environment(), capture_output=True, timeout=TIMEOUT_SECONDS
        )
        cpu_seconds = children_cpu() - started
        try:
            report = json.loads(done.stdout)
        except ValueError:
            said = done.stderr.decode(errors="replace").strip()[-1000:]
            raise ReplayError(f"exit {done.returncode} without a report: {said}") from None
        saved = report_path(self.folder, entry)
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_bytes(done.stdout)
        return {
            "reverted": reverted,
            "passed": report["passed"],
            "headline": report["headline"],
            "cpu_seconds": round(cpu_seconds, 2),
            "findings": [{name: f[name] for name in FINDING_KEYS} for f in report["findings"]],
        }
