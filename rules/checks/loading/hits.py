"""What the rules about loading share."""

from rules.model.definition import Fault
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
