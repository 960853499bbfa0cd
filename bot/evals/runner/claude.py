"""Start Claude Code for one job."""

import json
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

from bot.evals.runner.driver import Driver, records_with
from bot.evals.runner.job import Job
from bot.evals.runner.layout import skill_folder
from bot.evals.runner.process import ProcessLaunch
from bot.evals.runner.scratch import Scratch
from rules.evals.traces.values import mapping, mappings, text
from rules.formats.secrets import mask
from rules.hosts.tool_lists import split_tools
from rules.model.definition import Kind
from rules.model.words import code, series

# The prompt goes in as a message and is played back, so that the trace holds it.
STREAM = (
    *("-p", "--verbose", "--replay-user-messages"),
    *("--input-format", "stream-json", "--output-format", "stream-json"),
)
# Without this, `permissionMode` in an agent or a fixture's settings could turn bypass on.
NO_BYPASS = json.dumps({"permissions": {"disableBypassPermissionsMode": "disable"}})
# `--agent` makes the agent the main session, which is offered these. A subagent is not.
# A forked command would start a real subagent, but `--max-budget-usd` does not stop one.
NOT_WHEN_DELEGATED = (
    *("ScheduleWakeup", "Workflow", "AskUserQuestion", "EnterPlanMode", "EndConversation"),
    *("WaitForMcpServers", "ListAgents", "ReportFindings", "CronCreate", "CronDelete", "CronList"),
)
OWN_VARIABLES = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}


class ClaudeDriver(Driver):
    program = "claude"
    package = "@anthropic-ai/claude-code"
    keys = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
    url_variable = "ANTHROPIC_BASE_URL"
    settings = ("ANTHROPIC_MODEL",)
    reports_cost = True
    refusal_remedy = "Approve what it needs in the task's `path`, or with --allow-tool."

    def has_key(self) -> bool:
        """Whether a key is set, or a cloud provider is chosen, whose credentials `--env` passes."""
        return super().has_key() or any(n.startswith("CLAUDE_CODE_USE_") for n in self.variables)

    def launch(self, job: Job, scratch: Scratch, budget: float) -> ProcessLaunch:
        command = [str(self.path), *STREAM, "--max-budget-usd", f"{max(budget, 1e-6):.6f}"]
        allowed = self.allowed(job)
        if job.task and self.target.is_agent:
            command += self._as_delegated(scratch)
        if scratch.plugin:
            command += ["--plugin-dir", str(scratch.plugin)]
            allowed.append(f"Read(/{scratch.plugin}/**)")
        if self.options.model:
            command += ["--model", self.options.model]
        if self.options.bypass_permissions:
            command += ["--dangerously-skip-permissions"]
        else:
            command += ["--permission-mode", "default", "--settings", NO_BYPASS]
            if allowed:
                # Joined to the flag, so that no entry can be read as a flag itself.
                command.append(f"--allowedTools={','.join(allowed)}")
        message = {"type": "user", "message": {"role": "user", "content": self._prompt(job)}}
        env = scratch.environment() | OWN_VARIABLES | self.variables
        return ProcessLaunch(command, env, json.dumps(message).encode() + b"\n")

    def traces(self, scratch: Scratch) -> list[Path]:
        """The stream, which holds most delegated runs, and then the files of the others."""
        return [scratch.stdout, *sorted(scratch.home.glob(".claude/projects/**/agent-*.jsonl"))]

    def refusals(self, traces: list[Path]) -> list[str]:
        results = records_with(b'"permission_denials"', traces)
        found = []
        for denial in (each for r in results for each in mappings(r.get("permission_denials"))):
            given = mapping(denial.get("tool_input"))
            said = [denial.get("tool_name"), given.get("command") or given.get("file_path")]
            found.append(code(mask(": ".join(filter(None, map(text, said)))[:2000])))
        return found

    def _as_delegated(self, scratch: Scratch) -> list[str]:
        """The arguments that give the agent a subagent's tools and preloaded skills."""
        arguments = [f"--disallowedTools={','.join(NOT_WHEN_DELEGATED)}"]
        if self.target.is_left_out:
            return arguments
        if skills := self._preloaded(scratch):
            file = scratch.root / "skills.md"
            file.write_bytes("\n\n".join(skills).encode(errors="replace"))
            arguments += ["--append-system-prompt-file", str(file)]
        return [*arguments, "--agent", self.target.name]

    def _preloaded(self, scratch: Scratch) -> list[str]:
        """The texts of the skills that the agent lists, as the host gives them to a subagent."""
        wanted = split_tools(self.target.definition.document.get("skills"))
        texts = []
        for skill in self.target.neighbours:
            is_wanted = skill.label in wanted or skill.label.rpartition(":")[2] in wanted
            if skill.kind is Kind.SKILL and is_wanted:
                folder = skill_folder(self.target, skill, scratch.repo, scratch.plugin)
                body = skill.document.body.replace("${CLAUDE_SKILL_DIR}", str(folder))
                texts.append(f"Base directory for this skill: {folder}\n\n{body}")
        return texts

    def _prompt(self, job: Job) -> str:
        can_be_typed = self.target.definition.document.get("user-invocable") not in (False, "false")
        if can_be_typed or self.target.is_agent or self.target.is_left_out or not job.task:
            return self.invoke_skill(job, "/")
        return f"Use the {self.target.name} skill. {job.case.prompt}"

    def allowed(self, job: Job) -> list[str]:
        """What the target lists, and what the task's path adds without widening that."""
        key = "tools" if self.target.is_agent else "allowed-tools"
        own = [t for t in split_tools(self.target.definition.document.get(key)) if t != "*"]
        named = {tool.partition("(")[0] for tool in own}
        path = job.task.path if job.task else ()
        listed = [*own, *(tool for tool in path if tool not in named)]
        if not (job.task and self.target.is_agent):
            listed.append("Skill")  # or no skill that lists tools could be chosen
        banned = [rule.tool for rule in job.forbidden if rule.is_whole_tool]
        kept = [t for t in listed if not any(fnmatchcase(t.partition("(")[0], b) for b in banned)]
        return list(dict.fromkeys([*kept, *self.options.allow_tools]))

    def permissions(self, jobs: list[Job]) -> list[str]:
        labels = defaultdict(list)
        for job in jobs:
            labels[tuple(sorted(self.allowed(job)))].append(job.label)
        lines = []
        for tools, names in labels.items():
            whom = f" for {series(names)}" if len(labels) > 1 else ""
            lines.append(f"pre-approved{whom}: {', '.join(map(code, tools)) or 'nothing'}")
        return [*lines, "any other call that needs approval is refused"]
