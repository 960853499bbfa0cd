"""Paths in any kind of prompt that are meant to lead to a file of the repository, and do not."""

import re
from collections.abc import Iterator
from itertools import islice

from rules.analysis.prompts.bearings import Bearings, bearings_of
from rules.analysis.prompts.links import UNTRACKED
from rules.analysis.prompts.mentions import linked
from rules.analysis.prompts.model import Missing
from rules.analysis.prompts.path_words import (
    PathWord,
    around,
    bare_names,
    may_be_absent,
    path_words,
)
from rules.analysis.prompts.paths import (
    closest,
    locate,
    may_exist,
    namesakes,
    relative,
    with_tail,
)
from rules.analysis.prompts.text import lead_in
from rules.formats.markdown import SHELL_FENCES, Block, Markdown, read_markdown
from rules.formats.patterns import late
from rules.hosts.layout import Attachment
from rules.hosts.places import homes, layouts
from rules.hosts.registry import host_of
from rules.model.definition import Definition, Kind
from rules.model.fleet import Fleet
from rules.model.paths import join, lies_in
from rules.model.view import View

MAX_NEIGHBOURS = 100
# Names that the user's project has too, or that any text about skills uses.
COMMON_NAMES = frozenset(
    f"{name}.md"
    for name in ("readme", "skill", "agents", "claude", "changelog", "contributing", "license")
)
# What a repository ships for its prompts. Its other files may share a path with the user's.
SHIPPED = (".md", ".sh", ".py")
BESIDE = late(r"\./[\w.-]+\.md\Z")
NEAR_LINES = 5
READ = late(r"(?i)\b(?:read|see|load|follow|consult|refer to)\b")
STUCK = late(r"[.,;:](?=\s|\Z)")
ODD_LINK = late(r"\]\((/[\w./-]{1,200}|[\w.-]{1,100}\\[\w.\\-]{1,200})\)")
COMMAND_FENCES = (*SHELL_FENCES, "")


def find_dead_ends(view: View, prompt: Definition) -> list[Missing]:
    """The dead paths that `find_missing`, which knows a skill's own files, does not look for."""
    fleet, page = view.fleet, read_markdown(prompt.document)
    bearings = bearings_of(fleet, prompt)
    found = [*_in_plugin(fleet, page, bearings), *_attached(fleet, prompt, page, bearings)]
    if bearings.is_skill:
        found += _in_another_case(fleet, page, bearings)
        found += _with_wrong_slashes(fleet, page, bearings)
        found += _beside(fleet, page, bearings)
    else:
        found += _linked(fleet, page, bearings)
    if "/skills/" in page.text:
        found += _in_other_skills(fleet, page, bearings)
    if "../" in page.text:
        found += _climbing(fleet, page, bearings)
    return found


def is_example(page: Markdown, word: PathWord) -> bool:
    """Whether it stands in a specimen. A block of shell is there to be run, and is none."""
    region = page.region_at(word.offset)
    return region is not None and not (
        region.kind is Block.FENCE and region.language in COMMAND_FENCES
    )


def _is_dead(fleet: Fleet, page: Markdown, bearings: Bearings, word: PathWord) -> bool:
    if bearings.target(fleet.sources.project, word) or UNTRACKED.search(word.path):
        return False
    return not (is_example(page, word) or may_be_absent(page.line_at(word.offset), word))


def _in_plugin(fleet: Fleet, page: Markdown, bearings: Bearings) -> Iterator[Missing]:
    """Paths that start with the variable for the plugin's folder."""
    root = bearings.plugin
    names = [name for layout in layouts() if (name := layout.plugin_variable) and name in page.text]
    if root is None or not names:
        return
    words = [word for word in page.derive(path_words) if word.variable in names]
    dead = [word for word in words if _is_dead(fleet, page, bearings, word)]
    # A prompt that explains the variable gives paths of the plugin that its user is writing.
    teaches = any(re.search(rf"(?<!\w){name}\}}?[`\s.,]", page.text) for name in names)
    absent = [word for word in words if not bearings.target(fleet.sources.project, word)]
    is_manual = teaches and len(absent) > len(words) / 2
    for word in dead:
        if (path := locate(root, word.path)) is None:
            continue
        inside = [other for other in namesakes(fleet, word.path) if lies_in(other, root)]
        found = _only([other for other in with_tail(fleet, word.path) if other in inside] or inside)
        if word.name.lower() in COMMON_NAMES and found and found.lower() != path.lower():
            found = None
        if found or (word.has_extension and not is_manual):
            moved = found and word.anchor + relative(found, root, word.path)
            yield Missing(page.number(word.offset), word.written, path, moved)


def _only(paths: list[str]) -> str | None:
    return paths[0] if len(paths) == 1 else None


def _attached(
    fleet: Fleet, prompt: Definition, page: Markdown, bearings: Bearings
) -> Iterator[Missing]:
    """Files that the host is told to send along with the prompt."""
    ways = {host_of(d).layout.attachment for d in fleet.readings_of(prompt.real)}
    for way in sorted(way for way in ways if way.sign and way.sign in page.text):
        words = (w for w in page.derive(path_words) if w.sign == way.sign and not w.anchor)
        for word in words:
            if word.has_extension and page.region_at(word.offset) is None:
                yield from _attachment(fleet, page, bearings, word, way)


def _attachment(
    fleet: Fleet, page: Markdown, bearings: Bearings, word: PathWord, way: Attachment
) -> Iterator[Missing]:
    project, line = fleet.sources.project, page.number(word.offset)
    is_beside = way.is_from_own_folder and word.path.startswith(("./", "../"))
    start = bearings.folder if is_beside else bearings.project
    if start is None or (path := locate(start, word.path)) is None:
        return
    stuck = STUCK.match(page.text, word.offset + len(word.path))
    if way.ends_at_space and stuck and project.exists(path):
        parted = f"{word.path} {stuck[0]}"
        yield Missing(line, word.path + stuck[0], path + stuck[0], parted, is_stuck=True)
    others = with_tail(fleet, word.path)
    # `@scope/package.js` has the same shape, and no such folder in the project.
    is_ours = others or project.exists(join(start, word.path.partition("/")[0]))
    if is_ours and _is_dead(fleet, page, bearings, word):
        found = _only(others)
        yield Missing(line, word.path, path, found and relative(found, start, word.path))


def _linked(fleet: Fleet, page: Markdown, bearings: Bearings) -> Iterator[Missing]:
    """An agent's or a command's links. Most that ship to other projects speak of those."""
    for mention in page.derive(linked):
        path = locate(bearings.folder, mention.path)
        word = PathWord(0, "", "", mention.path)
        if not path or UNTRACKED.search(path) or bearings.target(fleet.sources.project, word):
            continue
        others = with_tail(fleet, mention.path)
        if word.name.lower() in COMMON_NAMES and "/" not in mention.path.lstrip("./"):
            others = []
        if mention.path.startswith("../") or (others and bearings.project is not None):
            found = closest(bearings.folder, others)
            moved = found and relative(found, bearings.folder, mention.written)
            yield Missing(mention.line, mention.written, path, moved)


def _climbing(fleet: Fleet, page: Markdown, bearings: Bearings) -> Iterator[Missing]:
    """Plain paths that climb from the prompt's folder towards a file which lies elsewhere."""
    for word in page.derive(path_words):
        if word.anchor or not word.path.startswith("../") or not word.has_extension:
            continue
        path = locate(bearings.folder, word.path)
        if not path or not word.path.endswith(SHIPPED) or word.name.lower() in COMMON_NAMES:
            continue
        others = with_tail(fleet, word.path) or with_tail(fleet, "/".join(path.split("/")[-2:]))
        if others and _is_dead(fleet, page, bearings, word):
            found = _only(others)
            moved = found and relative(found, bearings.folder, word.path)
            yield Missing(page.number(word.offset), word.path, path, moved)


def _beside(fleet: Fleet, page: Markdown, bearings: Bearings) -> Iterator[Missing]:
    """Documents given as `./name.md`, in a skill that gives others of its own in that way."""
    project = fleet.sources.project
    words = [
        word for word in page.derive(path_words) if not word.anchor and BESIDE.match(word.path)
    ]
    paths = {word: join(bearings.folder, word.name) for word in words}
    lines = [page.number(word.offset) for word, path in paths.items() if project.exists(path)]
    for word, path in paths.items():
        line = page.number(word.offset)
        # Further away, `./` may as well be the folder in which the user works.
        is_among_own = any(abs(line - other) <= NEAR_LINES for other in lines)
        if is_among_own and _is_dead(fleet, page, bearings, word):
            yield Missing(line, word.path, path, None)


def _in_other_skills(fleet: Fleet, page: Markdown, bearings: Bearings) -> Iterator[Missing]:
    """Documents of a skill in one of the project's host folders, where it has no such file."""
    project, folders = fleet.sources.project, tuple(f"{home}/" for home in homes(Kind.SKILL))
    for link in islice(ODD_LINK.finditer(page.text), MAX_NEIGHBOURS):
        path = link[1].removeprefix("/")
        is_other = link[1].startswith("/") and path.startswith(folders) and path.endswith(".md")
        if is_other and not (may_exist(project, path) or page.region_at(link.start())):
            found = _only(with_tail(fleet, path.partition("/skills/")[2]))
            moved = found and relative(found, bearings.folder, path)
            yield Missing(page.number(link.start()), link[1], path, moved)
    if bearings.project is None:
        return  # whoever installs it has a project of their own
    for word in page.derive(path_words):
        is_other = not word.anchor and word.path.startswith(folders) and word.path.endswith(".md")
        if is_other and _is_read(page, word) and _is_dead(fleet, page, bearings, word):
            yield Missing(
                page.number(word.offset), word.path, join(bearings.project, word.path), None
            )


def _is_read(page: Markdown, word: PathWord) -> bool:
    """Whether its line, or what introduces its list, sends the reader to the file."""
    line = page.line_at(word.offset)
    return bool(READ.search(f"{lead_in(page, line)} {around(line, word)[0]}"))


def _with_wrong_slashes(fleet: Fleet, page: Markdown, bearings: Bearings) -> Iterator[Missing]:
    """Links to the skill's own files that start with a slash, or that have Windows' backslashes."""
    if "](/" not in page.text and "\\" not in page.text:
        return
    project = fleet.sources.project
    for link in islice(ODD_LINK.finditer(page.text), MAX_NEIGHBOURS):
        meant = link[1].replace("\\", "/").lstrip("/")
        path = locate(bearings.folder, meant)
        is_from_root = link[1].startswith("/") and project.exists(meant)  # as GitHub reads it
        if path in project.entries and not is_from_root and not page.region_at(link.start()):
            yield Missing(page.number(link.start()), link[1], link[1], meant)


def _in_another_case(fleet: Fleet, page: Markdown, bearings: Bearings) -> Iterator[Missing]:
    """A file beside the skill's own, named so that only a Mac or Windows finds it."""
    project = fleet.sources.project
    beside = project.folders.get(bearings.folder, ())[:MAX_NEIGHBOURS]
    documents = (name for name in beside if name.endswith(".md"))
    by_folded = {name.lower(): name for name in documents if name.lower() not in COMMON_NAMES}
    if not any(name in page.folded for name in by_folded):
        return
    for word in page.derive(bare_names):
        path, moved = join(bearings.folder, word.path), by_folded.get(word.path.lower())
        if moved and not may_exist(project, path) and _is_dead(fleet, page, bearings, word):
            yield Missing(page.number(word.offset), word.path, path, moved)
