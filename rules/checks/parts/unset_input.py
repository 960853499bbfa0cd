"""A further check of `hook-broken`: a hook that looks for its tool call in variables."""

from collections.abc import Iterator

from rules.analysis.parts.inventory import configured_parts, declared_parts
from rules.checks.parts import broken
from rules.formats.patterns import late
from rules.hosts.registry import host_named
from rules.model.definition import Kind
from rules.model.finding import Hit, Severity, subjects
from rules.model.parts import Launch, PartKind, Parts
from rules.model.rule import Reach, part_of
from rules.model.view import View
from rules.model.words import code, sentences, series

VARIABLE = late(r"\$\{?([A-Z_]+)\b(?!:?[-=])")  # one with a default is known to be optional


@part_of(broken.HOOK_BROKEN, reach=Reach.TREE)
def check(view: View) -> Iterator[Hit]:
    return _hits(view.fact(configured_parts))


@part_of(broken.HOOK_BROKEN, reach=Reach.FILE, kinds=Kind)
def in_definitions(view: View) -> Iterator[Hit]:
    return _hits(declared_parts(view))


def _hits(parts: Parts) -> Iterator[Hit]:
    for part in parts.found:
        host = host_named(part.host)
        if part.kind is not PartKind.HOOK or not part.launch:
            continue
        if unset := _unset(part.launch, host.mistaken_variables):
            message = sentences(
                f"{host.label} does not set {series([code(f'${name}') for name in unset], 'or')}, "
                f"so this {code(part.name)} hook never sees the call",
                "It gets the call as JSON on standard input: read that, as with `jq`",
            )
            subject = subjects(f"{part.name} ${name}" for name in unset)
            yield Hit(part.path, part.line, part.line, message, subject, severity=Severity.WARNING)


def _unset(launch: Launch, mistaken: tuple[str, ...]) -> list[str]:
    """Those of the variables that the script reads, and never names without a `$`, as to set it."""
    read = [name for name in VARIABLE.findall(launch.script) if name.startswith(mistaken)]
    rest = " ".join((VARIABLE.sub("", launch.script), *launch.environment)) if read else ""
    return [name for name in dict.fromkeys(read) if name not in rest]
