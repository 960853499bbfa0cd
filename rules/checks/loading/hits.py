"""What the rules about loading share."""

from collections.abc import Iterable

from rules.model.definition import Definition, Fault, Scope
from rules.model.finding import Hit, Severity


def fault_hit(path: str, fault: Fault, message: str, severity: Severity | None = None) -> Hit:
    """A hit on a fault's lines, with its cause as the subject and with its fixes."""
    return Hit(
        path=path,
        line=fault.line,
        end_line=fault.end_line,
        message=message,
        subject=fault.cause,
        severity=severity,
        fixes=fault.fixes,
    )


def is_published(readings: Iterable[Definition]) -> bool:
    """Whether a file is there for others to install, and not for a host in this project."""
    return all(d.scope in (Scope.PLUGIN, Scope.COLLECTION) for d in readings if d.is_hosted)
