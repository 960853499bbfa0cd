"""The repository's files that a prompt sends the model to."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from rules.analysis.prompts.bearings import Bearings, bearings_of
from rules.analysis.prompts.path_words import words_ending_in
from rules.formats.markdown import Markdown, read_markdown
from rules.model.definition import Definition, Document
from rules.model.fleet import Fleet
from rules.model.limits import MAX_FILE_BYTES
from rules.model.paths import join, lies_in
from rules.model.snapshot import Mode, Snapshot

# Outside its own folder or plugin, a prompt that names source code is only pointing at its work.
FOLLOWED_ANYWHERE = (".md", ".mdx", ".txt", ".sh", ".bash", ".zsh", ".ps1")
BINARY = (
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".bmp", ".mp3", ".mp4", ".mov", ".wav"),
    *(".pdf", ".docx", ".xlsx", ".pptx", ".woff", ".woff2", ".ttf", ".otf", ".db", ".sqlite"),
    *(".zip", ".gz", ".tgz", ".xz", ".tar", ".jar", ".whl", ".wasm", ".pyc", ".so", ".dll", ".exe"),
)


def pulled_in(fleet: Fleet, definition: Definition) -> list[str]:
    """The text files that its prompt mentions, by their real paths."""
    if not definition.document.body:
        return []
    project = fleet.sources.project
    # Each trial of a fix asks again, about the same names.
    known = project.from_names(_remembered).setdefault(definition.document, {})
    bearings = bearings_of(fleet, definition)
    if bearings not in known:
        mentioned = _mentioned(project, read_markdown(definition.document), bearings)
        known[bearings] = list(dict.fromkeys(mentioned))
    real = dict.fromkeys(map(fleet.real, known[bearings]))
    return [path for path in real if is_text(project, path) and not fleet.config.ignores(path)]


def is_text(project: Snapshot, path: str) -> bool:
    """Whether it is a file that may hold text, as far as the listing shows."""
    entry = project.entries.get(path)
    if entry is None or entry.mode is not Mode.FILE or not 0 < entry.size <= MAX_FILE_BYTES:
        return False
    return not path.lower().endswith(BINARY)


def _remembered(project: Snapshot) -> WeakKeyDictionary[Document, dict[Bearings, list[str]]]:
    return WeakKeyDictionary()


def _mentioned(project: Snapshot, page: Markdown, bearings: Bearings) -> Iterator[str]:
    folder = bearings.folder
    if bearings.is_skill:
        beside = (n for n in project.folders.get(folder, ()) if "." in n and n in page.text)
        yield from (join(folder, name) for name in beside)
    homes = [home for home in (bearings.is_skill and folder, bearings.plugin) if home]
    words = {word.written: word for word in words_ending_in(page, project.holders)}
    for word in words.values():
        if target := bearings.target(project, word):
            _, path = target
            if path.endswith(FOLLOWED_ANYWHERE) or any(lies_in(path, home) for home in homes):
                yield path
