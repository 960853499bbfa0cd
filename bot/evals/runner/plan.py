"""Work out all that will run before anything does, and put it in words."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace

from bot.errors import CannotRun
from bot.evals.loading import LoadedSuite
from bot.evals.runner.claude import ClaudeDriver
from bot.evals.runner.codex import CodexDriver
from bot.evals.runner.copying import Folder
from bot.evals.runner.driver import Driver
from bot.evals.runner.job import Job
from bot.evals.runner.options import RunOptions
from bot.evals.runner.scratch import inherited
from bot.evals.runner.target import Target, find_target
from rules.evals.judging.patterns import Matcher, Undecided
from rules.evals.results.comparison import Variant
from rules.evals.suites.suite import Routing, Task
from rules.hosts.claude import CLAUDE
from rules.hosts.codex import CODEX
from rules.hosts.registry import host_title
from rules.model.words import code, count, nearest, series

DRIVERS: dict[str, type[Driver]] = {CLAUDE: ClaudeDriver, CODEX: CodexDriver}
HOST_SETTINGS = (".claude/settings.json", ".claude/settings.local.json", ".mcp.json", ".codex")
NO_SANDBOX = "This is not a security sandbox: a forbidden call is recorded, and may really run."


@dataclass(frozen=True)
class Plan:
    loaded: LoadedSuite
    options: RunOptions
    drivers: Mapping[Variant, Driver]
    jobs: list[Job]
    is_whole: bool  # it covers every task and routing prompt

    @property
    def driver(self) -> Driver:
        return self.drivers[Variant.HEAD]

    @property
    def cases(self) -> list[Job]:
        return [job for job in self.jobs if job.repeat == 1 and job.variant is Variant.HEAD]

    @property
    def lacks_base(self) -> bool:
        return self.options.base is not None and Variant.BASE not in self.drivers

    def obstacles(self) -> list[str]:
        found = self.driver.obstacles()
        if not shutil.which("git"):
            found.append("`git` is not on PATH. Install it.")
        return found


def make_plan(loaded: LoadedSuite, options: RunOptions, base: Target | None = None) -> Plan:
    """All the jobs to run.

    It raises CannotRun for any fault in the suite now, so that none shows after money is spent.
    """
    suite, chosen = loaded.suite, _choose(loaded, options)
    head = find_target(loaded)
    targets = {Variant.HEAD: head}
    if base:
        targets[Variant.BASE] = base
    if options.without:
        if not any(isinstance(case, Task) for _, case in chosen):
            raise CannotRun("--without compares tasks, and none is chosen to run.")
        targets[Variant.WITHOUT] = replace(head, is_left_out=True)
    drivers = {variant: DRIVERS[suite.host](each, options) for variant, each in targets.items()}
    answers = {loaded.path.resolve(), loaded.results_path.resolve()}  # for `fixture: .`
    jobs = []
    for repeat in range(1, options.repeats + 1):  # so that a cap cuts repeats before tasks
        for label, case in chosen:
            task = case if isinstance(case, Task) else None
            fixture = loaded.fixture(case)
            job = Job(
                case=case,
                label=label,
                repeat=repeat,
                fixture=Folder(fixture, skip=answers.__contains__) if fixture else None,
                forbidden=suite.forbidden_for(task),
                max_steps=suite.steps_for(task) or options.max_steps,
            )
            # Side by side, so that a slow hour or a cap falls on each variant alike.
            jobs += [replace(job, variant=v) for v in drivers if task or v is not Variant.WITHOUT]
    is_whole = len(chosen) == len(suite.tasks + suite.routing)
    plan = Plan(loaded=loaded, options=options, drivers=drivers, jobs=jobs, is_whole=is_whole)
    if faults := sorted({fault for job in plan.cases for fault in _faults(job)}):
        raise CannotRun("\n".join(f"{loaded.path}:{line}: {text}" for line, text in faults))
    return plan


def _choose(loaded: LoadedSuite, options: RunOptions) -> list[tuple[str, Task | Routing]]:
    suite = loaded.suite
    ids = [task.id for task in suite.tasks]
    for wanted in options.tasks:
        if wanted not in ids:
            close = nearest(wanted, ids)
            known = f"It has {series([code(id) for id in ids]) or 'none'}."
            hint = f"Did you mean {code(close)}?" if close else known
            raise CannotRun(f"{loaded.path} has no task {code(wanted)}. {hint}")
    chosen: list[tuple[str, Task | Routing]] = []
    if options.only != "routing":
        chosen += [(t.id, t) for t in suite.tasks if t.id in (options.tasks or ids)]
    if options.only != "tasks" and not options.tasks:
        chosen += [(f"routing-{n}", case) for n, case in enumerate(suite.routing, 1)]
    if not chosen:
        raise CannotRun(f"nothing in {loaded.path} is chosen to run.")
    return chosen


def _faults(job: Job) -> list[tuple[int, str]]:
    conditions = job.task.success if job.task else ()
    calls = [*job.forbidden, *(call for each in conditions for call in each.calls)]
    patterns = [(call.line, pattern) for call in calls for pattern in call.patterns]
    patterns += [(each.line, each.value) for each in conditions if each.kind == "output"]
    faults = []
    for line, pattern in patterns:
        try:
            Matcher().search(pattern, ())
        except Undecided as why:
            faults.append((line, f"the {why}"))
    if not job.case.prompt.strip():
        faults.append((job.case.line, f"{code(job.label)} has no prompt."))
    return faults


def describe(plan: Plan, judge: str | None = None) -> list[str]:
    driver, target = plan.driver, plan.driver.target
    own = target.definition
    beside = f", with {count(len(target.neighbours), 'neighbour')}" if target.neighbours else ""
    tasks = [job.task for job in plan.cases if job.task]
    # Commands are shown in full, since they run on this machine.
    rows = {
        "Target": [f"the {own.kind} {code(target.name)} in {own.path}{beside}"],
        "Host": [f"{host_title(own.host)} ({driver.path or 'not found'})"],
        "Model": [_model(plan)],
        "Runs": _runs(plan),
        "Compared": _compared(plan),
        "Set-up": list(dict.fromkeys(f"$ {each}" for task in tasks for each in task.setup)),
        "Checks": list(dict.fromkeys(f"$ {c}" for t in tasks for c in t.conditions("command"))),
        "Rubrics": _rubrics(tasks, judge),
        "Fixtures": _fixtures(plan),
        "Permissions": _permissions(plan),
        "Variables": [", ".join([*inherited(), *driver.variables])],
        "Each run": [_caps(plan)],
        "Cost cap": _cost(plan),
    }
    lines = [
        f"  {'' if index else title:<13}{text}"
        for title, texts in rows.items()
        for index, text in enumerate(texts)
    ]
    return [f"Plan for {plan.loaded.path}", *lines, NO_SANDBOX]


def _permissions(plan: Plan) -> list[str]:
    if plan.options.bypass_permissions:
        return ["BYPASSED: every call runs without approval"]
    return plan.driver.permissions(plan.cases)


def _model(plan: Plan) -> str:
    driver = plan.driver
    text = code(plan.options.model) if plan.options.model else "as the target or the host chooses"
    if driver.endpoint:
        text += f", at {driver.endpoint}"
    if driver.is_scripted:
        text += "; scripted, so the results are no evidence"
    return text


def _runs(plan: Plan) -> list[str]:
    tasks = sum(job.task is not None for job in plan.cases)
    parts = [(tasks, "task"), (len(plan.cases) - tasks, "routing prompt")]
    what = series([count(number, noun) for number, noun in parts if number])
    times = f", {plan.options.repeats} times each" if plan.options.repeats > 1 else ""
    part = "" if plan.is_whole else " (part of the suite)"
    prompts = [f"{job.label}: {code(' '.join(job.case.prompt.split()), 70)}" for job in plan.cases]
    pace = f"; {plan.options.jobs} at a time" if plan.options.jobs > 1 else ""
    return [f"{len(plan.jobs)}: {what}{times}{part}{pace}", *prompts]


def _compared(plan: Plan) -> list[str]:
    lines = []
    if plan.lacks_base:
        lines.append(f"not with {code(plan.options.base)}: the host loads no such definition there")
    elif plan.options.base:
        lines.append(f"each also runs with the definition at {code(plan.options.base)}")
    if plan.options.without:
        lines.append("each task also runs without the definition")
    return lines


def _rubrics(tasks: list[Task], judge: str | None) -> list[str]:
    if not any(task.conditions("rubric") for task in tasks):
        return []
    if judge is None:
        return ["NOT GRADED without --judge-url, so their tasks cannot pass"]
    return [f"graded by {code(judge)}, whose cost is outside the cap"]


def _fixtures(plan: Plan) -> list[str]:
    lines = []
    for name, folder in {job.case.fixture: job.fixture for job in plan.cases}.items():
        if folder is None:
            continue
        lines.append(str(name))
        if left_out := folder.left_out():
            names = series([code(path) for path in left_out])
            lines.append(f"  not copied (a link out of it, or no file): {names}")
        if settings := [code(path) for path in HOST_SETTINGS if (folder.source / path).exists()]:
            lines.append(f"  its {series(settings)} may approve tools or start commands")
    return lines


def _caps(plan: Plan) -> str:
    steps = sorted({job.max_steps for job in plan.jobs})
    span = f"{steps[0]} to " if len(steps) > 1 else ""
    options = plan.options
    caps = [f"{options.timeout:g} s", span + count(steps[-1], "step")]
    if plan.driver.reports_cost:
        caps.append(dollars(min(options.max_run_cost, options.max_cost)))
    else:
        caps.append(count(options.max_run_tokens, "token"))
    return f"stopped past {series(caps, 'or')}"


def _cost(plan: Plan) -> list[str]:
    options, runs = plan.options, len(plan.jobs)
    if not plan.driver.reports_cost:
        tokens = count(runs * options.max_run_tokens, "token")
        return [f"NONE in dollars, since Codex reports no cost; about {tokens} at most"]
    most = min(options.max_cost, runs * options.max_run_cost)
    return [f"{dollars(most)} in all; the reply that passes a cap is still paid for"]


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.2g}"
