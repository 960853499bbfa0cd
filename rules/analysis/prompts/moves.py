"""Paths that a change broke, and the edit that points a path at where its file went."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from rules.analysis.prompts.model import Missing
from rules.analysis.prompts.paths import may_exist
from rules.analysis.prompts.text import lines_matching
from rules.formats.markdown import Markdown
from rules.model.definition import Document
from rules.model.fix import Fix, decode, encode, fix_between, split_lines
from rules.model.snapshot import Snapshot
from rules.model.view import View

MAX_REMOVED = 200  # of one skill's files; each is searched for


def destination(view: View, path: str) -> str | None:
    """Where the change moved a file or a folder."""
    if path in view.renames:
        return view.renames[path]
    inside = ((old, new) for old, new in view.renames.items() if old.startswith(f"{path}/"))
    homes = {new[: len(path) - len(old)] for old, new in inside if new.endswith(old[len(path) :])}
    return homes.pop() if len(homes) == 1 else None


def left_behind(
    page: Markdown, before: Snapshot, old_folder: str, after: Snapshot, folder: str
) -> Iterator[Missing]:
    """Any mention, in code too, of a file that the folder had and has no more."""
    inside = (path.removeprefix(f"{old_folder}/") for path in files_in(before, old_folder))
    gone = (name for name in inside if not may_exist(after, posixpath.join(folder, name)))
    for name in islice(gone, MAX_REMOVED):
        # A bare name such as `README.md` may as well be the user's file.
        lead = r"(?:(?<![\w./-])(?:\./)?|(?<=\}/))" if "/" in name else r"(?:(?<!\.)\./|\}/|\]\()"
        pattern = re.compile(rf"{lead}{re.escape(name)}(?![\w/-]|\.\w)")
        for line in lines_matching(page, (re.compile(re.escape(name)),), page.text):
            if pattern.search(line.text):
                yield Missing(line.number, name, posixpath.join(folder, name))


def files_in(snapshot: Snapshot, folder: str) -> Iterator[str]:
    """The files below a folder, at any depth."""
    pending = [folder]
    while pending:
        path = pending.pop()
        if path in snapshot.folders:
            pending += (posixpath.join(path, name) for name in snapshot.folders[path])
        else:
            yield path


def rewriting(title: str, document: Document, edits: Iterable[tuple[int, str, str]]) -> list[Fix]:
    """One fix for all the edits, each of which is a line, a path on it, and its replacement."""
    text = split_lines(decode(document.data))
    for line, old, new in dict.fromkeys(edits):
        path = rf"(?:(?<![\w./-])|(?<=\}}/)|(?<=[^.]\./)){re.escape(old)}(?![\w/-]|\.\w)"
        if line <= len(text):
            text[line - 1] = new.join(re.split(path, text[line - 1]))
    # In TOML the prompt is itself a field, which the edit has to be allowed to change.
    body = document.body.strip()
    keys = frozenset(key for key in document.fields if str(document.get(key)).strip() == body)
    fix = fix_between(title, document.data, encode("".join(text)), keys)
    return [fix] if fix else []
