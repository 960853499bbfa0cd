"""What `reaudit doctor` can say about one thing."""

from dataclasses import dataclass
from typing import Literal

from bot.github.errors import GitHubError, RequestRefused


@dataclass(frozen=True)
class Diagnosis:
    # `mend`: reviews suffer. `note`: worth a look. `unknown`: it could not be checked.
    status: Literal["ok", "note", "mend", "unknown"]
    topic: str
    text: str
    remedy: str = ""
    quoted: str = ""  # whole lines, such as a comment's text


def failed_request(topic: str, error: GitHubError) -> Diagnosis:
    """A refusal is something to mend. An outage or a rate limit says nothing about the App."""
    if isinstance(error, RequestRefused):
        remedy = "Check that the installation has accepted the App's permissions."
        return Diagnosis("mend", topic, str(error), remedy)
    return Diagnosis("unknown", topic, str(error), "Try again later.")
