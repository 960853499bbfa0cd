"""Choose what a model is shown: only the project's own definitions, with their secrets masked."""

from collections.abc import Iterable, Iterator, Sequence

from rules.analysis.overlap.members import is_described, own_name
from rules.analysis.overlap.shortlist import neighbours_of
from rules.analysis.screening.secrets import secrets_of
from rules.formats.secrets import mask
from rules.model.definition import Definition, Document
from rules.model.fleet import Fleet
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import clip
from rules.opinion.model import Brief, Listed
from rules.opinion.questions import CRITERIA, LONGEST_TEXT
from rules.review import Request, bench_of

LONGEST_DESCRIPTION = 1500
LONGEST_NAME = 200
LONGEST_SECRET = 8000


def find_briefs(request: Request, named: Sequence[str] = ()) -> list[Brief]:
    """A brief for each named path. Raises BlobsNeeded.

    With no names, there is one for each changed definition, or for each of all if there is no
    change.
    """
    with bench_of(request) as bench:
        view = bench.audit.view
        briefs = []
        paired: set[frozenset[str]] = set()
        for definition in _definitions(view.fleet, named or view.fleet.by_path):
            before = None if named else view.earlier(definition)
            if before and before.document.data == definition.document.data:
                continue
            is_reworded = before is None or _wording(before) != _wording(definition)
            near = _unpaired_neighbours(view, definition, paired) if is_reworded else ()
            briefs.append(Brief(_listed(definition), definition.kind, _text(definition), near))
        return briefs


def main_reading(fleet: Fleet, path: str) -> Definition | None:
    """A host's reading of the file that loads and is fit to be sent, if there is one."""
    # One with a role stands in a settings file, among things that are no part of it.
    fit = [
        reading
        for reading in fleet.readings_of(fleet.real(path))
        if reading.is_sound
        and reading.kind in CRITERIA
        and not reading.role
        and in_project(reading.path)
    ]
    return max(fit, key=lambda d: (d.is_hosted, d.path == d.real, is_described(d)), default=None)


def _definitions(fleet: Fleet, paths: Iterable[str]) -> Iterator[Definition]:
    """One definition for each file, however many links lead hosts to it."""
    files = dict.fromkeys(map(fleet.real, paths))
    return filter(None, (main_reading(fleet, file) for file in files))


def _unpaired_neighbours(
    view: View, definition: Definition, paired: set[frozenset[str]]
) -> tuple[Listed, ...]:
    """The neighbours that it has not been paired with yet. They are added to `paired`.

    A pair goes to the first of the two, so that only one is told to change.
    """
    found = []
    for other in neighbours_of(view, definition.real):
        if (pair := frozenset([definition.real, other.real])) not in paired:
            paired.add(pair)
            found.append(_listed(other))
    return tuple(found)


def _listed(definition: Definition) -> Listed:
    written = definition.description if is_described(definition) else None
    description = " ".join(_masked(definition, written or "", LONGEST_DESCRIPTION * 2).split())
    name = _masked(definition, own_name(definition), LONGEST_NAME)
    return Listed(definition.path, name, clip(description, LONGEST_DESCRIPTION))


def _wording(definition: Definition) -> tuple[str, str]:
    listed = _listed(definition)
    return listed.name, listed.description


def _text(definition: Definition) -> str:
    settings = "\n".join(_plain_settings(definition.document))
    return _masked(definition, f"{settings}\n\n{definition.document.body.strip()}", LONGEST_TEXT)


def _masked(definition: Definition, text: str, limit: int) -> str:
    """The text with secrets masked, cut to `limit`.

    It is masked first, because half a secret would no longer be recognised.
    """
    # The text may repeat a secret of its file without the label that marks it as one.
    known = secrets_of(definition.path, definition.document.data)
    masked = clip(known.mask(mask(text[: limit + LONGEST_SECRET])), limit)
    return masked.encode(errors="replace").decode()


def _plain_settings(document: Document) -> Iterator[str]:
    """A line for each setting that is a word, a list of words or a set of switches.

    Deeper ones, such as servers and hooks, are where credentials stand, and are left out.
    """
    for key, (value, *_) in document.fields.items():
        if isinstance(value, dict) and all(isinstance(each, bool) for each in value.values()):
            yield f"{key}: " + ", ".join(f"{name}: {each}" for name, each in value.items())
        elif isinstance(value, list) and all(isinstance(each, str) for each in value):
            yield f"{key}: {', '.join(value) or '[]'}"
        elif isinstance(value, str | int | float) and value != document.body:
            yield f"{key}: {value}"
