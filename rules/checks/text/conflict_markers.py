from collections.abc import Iterator
from contextlib import suppress

from rules.analysis.prompts.bearings import prompts
from rules.checks.examples import agent
from rules.formats.markdown import Markdown
from rules.formats.patterns import late
from rules.model.definition import Document
from rules.model.finding import Hit, Severity
from rules.model.fix import decode
from rules.model.paths import upwards
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.snapshot import Snapshot, Unreadable
from rules.model.view import View

MARKER = late(r"\n(?:<{7}|>{7}) \S")
TEXT_FILES = (".md", ".txt", ".py", ".sh", ".js", ".ts", ".json", ".yaml", ".yml", ".toml")
MESSAGE = "This is a marker of an unresolved merge, so {}. Keep one side, and delete the markers."


def _example(body: str) -> dict[str, str]:
    return {".claude/agents/reviewer.md": agent("reviewer", "Use to review a diff.", body=body)}


@rule(
    "conflict-markers",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    what="A prompt, or a file of a skill that the change edits, holds an unresolved merge.",
    why="The host loads it as it is, and the model is given both sides. Markers in the code "
    "blocks of a text about conflicts do not count.",
    bad=_example("<<<<<<< HEAD\nBe brief.\n=======\nBe thorough.\n>>>>>>> topic"),
    good=_example("Be brief."),
)
def check(view: View) -> Iterator[Hit]:
    folders = set()
    for prompt in prompts(view):
        if line := prompt.document.fact(_prompts_marker):
            yield Hit(prompt.path, line, line, MESSAGE.format("the model is given both sides"))
        if prompt.folder:
            folders.add(view.fleet.real(prompt.folder))
    if view.before:
        yield from _in_folders(view, view.before, folders)


def _in_folders(view: View, before: View, folders: set[str]) -> Iterator[Hit]:
    """A skill's other files are read only when the change edits them."""
    head, base = view.fleet.sources.project, before.fleet.sources.project
    for path in sorted(view.changed):
        if not path.endswith(TEXT_FILES) or folders.isdisjoint(upwards(path)):
            continue
        if view.fleet.readings_of(path) or not (line := _files_marker(head, path)):
            continue
        if not _files_marker(base, view.old_path(path)):
            yield Hit(path, line, line, MESSAGE.format("the skill ships both sides"))


def _prompts_marker(document: Document) -> int | None:
    return _first_marker(document.data)


def _files_marker(project: Snapshot, path: str) -> int | None:
    with suppress(Unreadable):
        return project.parsed(path, _first_marker)
    return None


def _first_marker(data: bytes) -> int | None:
    """The line of the first marker that is no example."""
    if b"<<<<<<< " not in data and b">>>>>>> " not in data:
        return None
    page = Markdown(decode(data), 1)
    teaches = "conflict" in page.text.lower()
    for marker in MARKER.finditer(page.text):
        if not (teaches and page.region_at(marker.end())):
            return page.number(marker.end())
    return None
