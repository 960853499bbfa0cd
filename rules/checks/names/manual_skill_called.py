from collections.abc import Iterator, Sequence

from rules.analysis.references import answering, skills_ordered
from rules.checks.examples import agent, reviewer
from rules.hosts.host import CallForm, ExplicitCall
from rules.hosts.registry import host_of
from rules.model.definition import Definition, Kind
from rules.model.finding import Hit, Severity
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import code


def _example(*fields: str) -> dict[str, str]:
    skill = agent("house-style", "Use when writing Python.", *fields)
    return {".claude/skills/house-style/SKILL.md": skill} | reviewer("skills: [house-style]")


@rule(
    "manual-skill-called",
    Severity.WARNING,
    reach=Reach.CALLS,
    kinds=ALL_PROMPTS,
    what="An agent preloads, or a prompt calls, a skill that only the user can start.",
    why="With `disable-model-invocation`, Claude Code leaves the skill out of an agent's preload "
    "without a word, and refuses it when the model asks for it.",
    bad=_example("disable-model-invocation: true"),
    good=_example(),
)
def check(view: View) -> Iterator[Hit]:
    hosts = view.tally(_count_refused)
    for caller in (d for d in view.sound() if d.host in hosts and in_project(d.path)):
        host, told = host_of(caller), set()
        calls = [c for c in host.calls(caller) if c.form is not CallForm.SLASH]
        for call in (*calls, *caller.document.fact(skills_ordered)):
            found = answering(view, caller.host, call) if call.kind is Kind.SKILL else []
            if found and all(host.is_manual(d) and d.real != caller.real for d in found):
                if found[0].path not in told:
                    yield _hit(caller, call, found[0])
                told.add(found[0].path)


def _count_refused(readings: Sequence[Definition]) -> list[tuple[str, int]]:
    """By host, the skills that it holds back from the model even when asked for them by name."""
    unlisted = (d for d in readings if not d.listed)
    return [(d.host, 1) for d in unlisted if host_of(d).refuses_manual and host_of(d).is_manual(d)]


def _hit(caller: Definition, call: ExplicitCall, skill: Definition) -> Hit:
    named = f"the {skill.kind} {code(skill.label)}"
    outcome = f"starts this agent without {named}" if call.is_preload else f"refuses to run {named}"
    other_way = "drop the entry" if call.is_preload else "have the user run it"
    message = (
        f"{host_of(caller).title} {outcome}, as only the user can start it. Remove "
        f"`disable-model-invocation` from {code(skill.path, 200)}, or {other_way}."
    )
    return Hit(caller.path, call.line, call.line, message, subject=skill.label)
