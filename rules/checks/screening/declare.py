"""What these rules share: the files that they see, and how they tell findings apart."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from rules.analysis.screening.files import Role, Screened, configured_files, definition_files
from rules.formats.secrets import mask
from rules.model.definition import Kind
from rules.model.finding import Hit
from rules.model.fix import encode
from rules.model.rule import Check, Reach, part_of
from rules.model.snapshot import Unreadable
from rules.model.view import View
from rules.model.words import code

T = TypeVar("T")
FileCheck = Callable[[View, Screened], Iterable[Hit]]
LONGEST_MASKED = 4000


def in_definitions(view: View, check: FileCheck) -> Iterator[Hit]:
    for file in definition_files(view):
        yield from check(view, file)


def also_in_settings(id: str, check: FileCheck) -> Check:
    """Give a rule its part for settings, manifests and their scripts."""

    @part_of(id, reach=Reach.TREE, kinds=Kind)
    def in_settings(view: View) -> Iterator[Hit]:
        for file in configured_files(view):
            yield from check(view, file)

    return in_settings


def before_change(
    view: View, file: Screened, parse: Callable[..., Sequence[T]], *args: Hashable
) -> Sequence[T]:
    """What `parse` found in the file before the change, so that a finding can stand on the new."""
    if view.before:
        with suppress(Unreadable):
            return view.before.fleet.sources.parsed(view.old_path(file.path), parse, *args)
    return ()


def whose(file: Screened) -> str:
    """A sentence that says why a file which no host loads matters. Empty for any other."""
    if file.role is Role.PULLED and file.definition:
        return f"The {file.definition.kind} {code(file.definition.label)} brings this file with it"
    return ""


def quoted(text: str, limit: int = 200) -> str:
    """Text that was decoded or that may hold a token, for a message."""
    return code(" ".join(mask(text[:LONGEST_MASKED]).split()), limit)


def fingerprint(*texts: str) -> str:
    """A subject that changes with the texts, and that holds none of them."""
    import hashlib  # late: it loads OpenSSL, and most projects have no such finding

    return hashlib.sha256(encode("\0".join(texts))).hexdigest()[:16]
