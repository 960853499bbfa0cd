"""Start Codex for one job."""

import json
import re
from pathlib import Path
from typing import Any

import tomli_w

from bot.evals.runner.driver import Driver, records_with
from bot.evals.runner.job import Job
from bot.evals.runner.process import ProcessLaunch
from bot.evals.runner.scratch import Scratch
from rules.evals.traces.values import compact, mapping
from rules.model.words import code

KEY = "CODEX_API_KEY"
# An agent file is a layer of configuration. These keys name it, widen what it may do, or
# choose where the key is sent, and are left out.
NOT_TAKEN = frozenset(
    {"name", "description", "nickname_candidates", "profile", "profiles", "projects", "notify"}
    | {"sandbox_mode", "sandbox_workspace_write", "permissions", "default_permissions"}
    | {"approval_policy", "approvals_reviewer", "shell_environment_policy"}
    | {"model_provider", "model_providers", "openai_base_url", "chatgpt_base_url"}
)
# The first two fetch catalogues from the network, and a snapshot would write the key to disk.
FEATURES_OFF = {"plugins": False, "apps": False, "shell_snapshot": False}
# Codex does not mark what its sandbox stopped. These are the system's words for it.
SANDBOX_ERRORS = re.compile(
    r"Read-only file system|Operation not permitted|Could not resolve host|Network is unreachable"
    r"|Temporary failure in name resolution|bwrap: [\w ]{1,80}|rejected by user approval settings"
)


class CodexDriver(Driver):
    program = "codex"
    package = "@openai/codex"
    keys = (KEY, "OPENAI_API_KEY")
    url_variable = "OPENAI_BASE_URL"
    reports_cost = False
    refusal_remedy = (
        "Its sandbox has no network, and lets nothing write to `.git` or outside the copy. "
        "Do such steps in the task's `setup`."
    )

    def launch(self, job: Job, scratch: Scratch, budget: float) -> ProcessLaunch:
        home = scratch.home / ".codex"
        home.mkdir()
        config = self._config(job, scratch)
        (home / "config.toml").write_bytes(tomli_w.dumps(config).encode())
        command = [str(self.path), "exec", "--json"]
        if (scratch.repo / ".codex/config.toml").exists():  # it outranks the home's
            texts = {key: value for key, value in config.items() if isinstance(value, str)}
            command += [f"--config={tomli_w.dumps({k: v}).strip()}" for k, v in texts.items()]
        if self.options.model:
            command += ["--model", self.options.model]
        if self.options.bypass_permissions:
            command += ["--dangerously-bypass-approvals-and-sandbox"]
        else:
            command += ["--sandbox", "workspace-write"]
        key = next(self.variables[name] for name in self.keys if name in self.variables)
        env = scratch.environment() | self.variables | {"CODEX_HOME": str(home), KEY: key}
        prompt = self.invoke_skill(job, "$").encode(errors="replace")
        return ProcessLaunch([*command, "-"], env, stdin=prompt)

    def _config(self, job: Job, scratch: Scratch) -> dict[str, Any]:
        config: dict[str, Any] = {}
        if job.task and self.target.is_agent and not self.target.is_left_out:
            # Codex cannot start as an agent, and whether it delegates is up to the model.
            fields = self.target.definition.document.fields
            config = {key: field.value for key, field in fields.items() if key not in NOT_TAKEN}
        config |= {
            "approval_policy": "never",  # nobody is there to ask, so the sandbox has the last word
            "sandbox_workspace_write": {"exclude_slash_tmp": True},
            "shell_environment_policy": {"exclude": list(self.keys)},
            "projects": {str(scratch.repo): {"trust_level": "trusted"}},  # or no agent loads
            "features": FEATURES_OFF | config.get("features", {}),
            "check_for_update_on_startup": False,
            "analytics": {"enabled": False},
        }
        if url := self.variables.get(self.url_variable):
            provider = {"name": "reaudit", "base_url": url, "env_key": KEY}
            config |= {"model_provider": "reaudit", "model_providers": {"reaudit": provider}}
        return config

    def traces(self, scratch: Scratch) -> list[Path]:
        """The rollout files, as only they hold delegated runs. Without them, standard output."""
        rollouts = sorted(scratch.home.glob(".codex/sessions/**/rollout-*.jsonl"))
        thread = _thread(scratch.stdout)
        main = [path for path in rollouts if thread and path.stem.endswith(thread)]
        if not main:
            return [scratch.stdout]
        return [*main, *(path for path in rollouts if path not in main)]

    def refusals(self, traces: list[Path]) -> list[str]:
        payloads = (mapping(r.get("payload")) for r in records_with(b'_call_output"', traces))
        errors = (SANDBOX_ERRORS.search(compact(payload.get("output"))) for payload in payloads)
        return [f"a command, with {code(error[0])}" for error in errors if error]

    def obstacles(self) -> list[str]:
        found = super().obstacles()
        if self.options.allow_tools:
            found.append(
                "--allow-tool is for Claude Code: Codex has a sandbox, and no list of tools."
            )
        return found

    def permissions(self, jobs: list[Job]) -> list[str]:
        return ["Codex's `workspace-write` sandbox; a command that asks to leave it is refused"]


def _thread(stdout: Path) -> str | None:
    with stdout.open("rb") as file:
        first = file.readline(4096)
    try:
        return str(json.loads(first)["thread_id"])
    except (ValueError, KeyError, TypeError):
        return None
