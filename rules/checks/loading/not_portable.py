from collections.abc import Iterator
from functools import partial

from rules.checks.examples import agent
from rules.checks.loading.hits import fault_hit, is_published
from rules.formats import faults, repair
from rules.formats.frontmatter import BOM
from rules.hosts.registry import host_title, runtimes
from rules.model.definition import Definition
from rules.model.finding import Hit, Severity
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.view import View

PATH = ".claude/agents/reviewer.md"


@rule(
    "not-portable",
    Severity.NOTICE,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    stops_early=True,
    what="The frontmatter is not valid YAML, and loads only because a host repairs it.",
    why="Copilot reads the same folders with a strict parser and skips the file, as do most other "
    "tools. The repair also covers one-line values only, so wrapping the line breaks it. "
    "A change that does this to a sound file is a warning, as is one that puts a byte order mark "
    "before the frontmatter of a definition that others install.",
    fix="Quotes the value.",
    bad={PATH: agent("reviewer", "Use to review a diff. Example: check my branch.")},
    good={PATH: agent("reviewer", '"Use to review a diff. Example: check my branch."')},
)
def check(view: View) -> Iterator[Hit]:
    for path, definitions in view.by_path.items():
        hosts = [d for d in definitions if d.is_hosted]
        repaired = next((d for d in hosts if d.document.repaired), None)
        # Where a target skips it, that is the finding.
        if not hosts or any(d.faults for d in hosts):
            continue
        if repaired is None:
            yield from _newly_marked(view, hosts[0])
            continue
        document = repaired.document
        fixes = partial(repair.portable_fix, document)
        line = next((fix.line for fix in fixes()), document.span("description")[0])
        strict = next(host.short_title for host in runtimes() if host.is_strict_with_yaml)
        message = (
            f"This is not valid YAML. {host_title(repaired.host)} repairs it, but {strict} and "
            "other strict readers skip the file. Quote the value."
        )
        severity = Severity.WARNING if _is_newly_broken(view, repaired) else None
        yield Hit(path, line, line, message, severity=severity, fixes=fixes)


def _is_newly_broken(view: View, repaired: Definition) -> bool:
    """Whether it was valid YAML until this change."""
    earlier = view.earlier(repaired)
    return bool(earlier and earlier.document.fields and not earlier.document.repaired)


def _newly_marked(view: View, definition: Definition) -> Iterator[Hit]:
    """The hit for a byte order mark that the change adds to a file which others install."""
    data, mark = definition.document.data, BOM.encode()
    if not data.startswith(mark + b"---") or not is_published(view.fleet.by_path[definition.path]):
        return
    earlier = view.earlier(definition)
    if earlier and not earlier.document.data.startswith(mark):
        fault = faults.bom_fault(data)
        message = (
            "This change puts a byte order mark before the frontmatter. "
            f"{host_title(definition.host)} reads past it, but other readers then find no "
            f"frontmatter. {fault.remedy}"
        )
        yield fault_hit(definition.path, fault, message, Severity.WARNING)
