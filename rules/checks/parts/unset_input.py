"""A further check of `hook-broken`: a hook that looks for its tool call in variables."""

import re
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
    return _hits(view, view.fact(configured_parts))


@part_of(broken.HOOK_BROKEN, reach=Reach.FILE, kinds=Kind)
def in_definitions(view: View) -> Iterator[Hit]:
    return _hits(view, declared_parts(view))


def _hits(view: View, parts: Parts) -> Iterator[Hit]:
    for part in parts.found:
        host = host_named(part.host)
        if part.kind is not PartKind.HOOK or not part.launch:
            continue
        names = _unset(part.launch, host.mistaken_variables)
        if unset := [name for name in names if not _is_a_key(view, part.path, name)]:
            message = sentences(
                f"{host.label} does not set {series([code(f'${name}') for name in unset], 'or')}, "
                f"so this {code(part.name)} hook never sees the call",
                "It gets the call as JSON on standard input: read that, as with `jq`",
            )
            subject = subjects(f"{part.name} ${name}" for name in unset)
            yield Hit(part.path, part.line, part.line, message, subject, severity=Severity.WARNING)


def _is_a_key(view: View, path: str, name: str) -> bool:
    """Whether the hook's file gives the variable a value, as a table for the environment does."""
    return f'"{name}":'.encode() in view.fleet.sources.read(path)


def _unset(launch: Launch, mistaken: str) -> list[str]:
    """Those of the variables that the script reads, and never names without a `$`, as to set it."""
    read = [name for name in VARIABLE.findall(launch.script) if re.fullmatch(mistaken, name)]
    rest = " ".join((VARIABLE.sub("", launch.script), *launch.environment)) if read else ""
    return [name for name in dict.fromkeys(read) if name not in rest]
