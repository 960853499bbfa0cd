"""What the detectors give back."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Secret:
    """Where a secret is, in characters. It holds none of the text, so it is safe to log."""

    start: int
    end: int
    kind: str  # for a message, such as "GitHub Token" or "Password in a URL"
    is_sure: bool  # otherwise it is worth masking, and not worth a finding
