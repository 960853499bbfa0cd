from collections.abc import Iterator

from rules.checks.loading.hits import fault_hit
from rules.checks.loading.restoring import with_restoring
from rules.hosts.causes import find_causes, hosts_do
from rules.hosts.outside import PLAIN_DOCUMENT
from rules.model.definition import Definition, Kind
from rules.model.finding import Hit, Severity
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.view import View
from rules.model.words import sentences

SKILL = ".claude/skills/release/SKILL.md"
TEXT = (
    "---\nname: release\ndescription: Use to cut a release {} tag it, then publish it.\n"
    "disable-model-invocation: true\n---\nTag the commit, then check that the tag exists.\n"
)


@rule(
    "fields-lost",
    Severity.ERROR,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    breaks=True,
    what="A file loads, but bad YAML or an early `---` costs it fields.",
    why="It looks as if it works, while a limit such as `tools` or `disable-model-invocation` "
    "does not hold. A README that a host takes for an agent is a warning.",
    bad={SKILL: TEXT.format("---")},
    good={SKILL: TEXT.format("and")},
    fix="Repairs the value, and so restores the keys below it.",
)
def check(view: View) -> Iterator[Hit]:
    for cause in find_causes(view.definitions, view.fleet):
        # Where another host skips the file for the same cause, not-loaded speaks for both.
        if cause.skippers or cause.fault.outcome:
            continue
        cause = with_restoring(view, cause)
        definition, fault = cause.met[0]
        outcome = f"{hosts_do(cause.losers, 'load')} this {definition.kind} with fields lost"
        severity = None
        if fault.cause == "no-frontmatter" and _is_document(view, definition):
            # It has no field to lose, and costs only a useless entry among the agents.
            outcome = f"{hosts_do(cause.losers, 'take')} this document for an agent"
            severity = Severity.WARNING
        message = sentences(f"{outcome}: {fault.reason}", fault.remedy)
        hit = fault_hit(cause.path, fault, message, severity)
        yield hit._replace(subject=cause.subject, fixes=cause.fixes)


def _is_document(view: View, definition: Definition) -> bool:
    """Whether it is such as a README among the agents, and never had frontmatter."""
    if definition.kind is not Kind.AGENT or b"description:" in definition.document.data[:500]:
        return False
    was = view.earlier(definition)
    is_named_so = PLAIN_DOCUMENT.fullmatch(definition.path.rpartition("/")[2])
    return bool(is_named_so) and not (was and was.document.fields)
