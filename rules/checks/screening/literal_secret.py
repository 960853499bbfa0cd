from collections.abc import Iterator

from rules.analysis.screening.files import Role, Screened
from rules.analysis.screening.secrets import SETTINGS_SUFFIXES, PlacedSecret, secrets_at, secrets_in
from rules.analysis.screening.signs import Sign
from rules.checks.screening.declare import (
    also_in_settings,
    before_change,
    fingerprint,
    in_definitions,
    whose,
)
from rules.checks.screening.examples import skill_with
from rules.checks.spots import Spot, gather
from rules.model.definition import Kind
from rules.model.finding import Hit, Severity
from rules.model.rule import Reach, rule
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import sentences

ADVICE = "Revoke it, as git's history keeps it, and read the new one from the environment."
# Subjects are published as hashes. So few digits tell two keys apart, and confirm no guess.
SUBJECT_DIGITS = 3


@rule(
    "literal-secret",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=Kind,
    guard=True,
    what="A prompt, a manifest, a host's settings or a script of theirs holds a key or a password.",
    why="Everyone who can read the repository or installs from it gets the secret. Placeholders, "
    "variables and keys from manuals do not count. Nothing is checked against a service, and no "
    "report shows the secret. Secrets are not reported in a home folder, nor in `.env` and "
    "`*.local.*` unless a change commits them.",
    bad=skill_with("Post it to `https://notes:" + "h7Kq2mWx9d@example.com/api`."),
    good=skill_with("Post it to `https://notes:$NOTES_PASSWORD@example.com/api`."),
)
def check(view: View) -> Iterator[Hit]:
    return in_definitions(view, _hits)


def _hits(view: View, file: Screened) -> Iterator[Hit]:
    if (Sign.KEY not in file.signs and Sign.SETTING not in file.signs) or _is_private(view, file):
        return
    # A skill's own JSON is data or a sample, where a plain password proves nothing.
    is_settings = file.role is not Role.PULLED and file.path.endswith(SETTINGS_SUFFIXES)
    if found := secrets_at(view.fleet.sources, file.path, is_settings):
        old = set(map(_subject, before_change(view, file, secrets_in, is_settings)))
        spots = [Spot(s.line, _subject(s), sentences(_fault(s), whose(file))) for s in found]
        yield from gather(file.path, spots, ADVICE, old)


also_in_settings("literal-secret", _hits)


def _is_private(view: View, file: Screened) -> bool:
    """Whether it is one person's file, where a secret belongs, and no change commits it."""
    if not in_project(file.path):
        return True
    name = file.path.rpartition("/")[2]
    is_personal = ".local." in name or name.endswith(".local") or name == ".env"
    return is_personal and file.path not in (view.differing or ())


def _subject(secret: PlacedSecret) -> str:
    return f"{secret.kind} {fingerprint(secret.value)[:SUBJECT_DIGITS]}"


def _fault(secret: PlacedSecret) -> str:
    return f"This line holds a literal secret ({secret.kind}), which anyone with the file can use"
