import posixpath
from collections.abc import Iterator
from functools import partial

from rules.analysis.prompts.bearings import prompts
from rules.analysis.prompts.breakage import find_breakage, removed_names
from rules.analysis.prompts.bundled import find_broken_links
from rules.analysis.prompts.dead_ends import find_dead_ends
from rules.analysis.prompts.links import find_missing
from rules.analysis.prompts.model import Missing
from rules.analysis.prompts.moves import destination, left_behind
from rules.analysis.prompts.paths import locate, relative
from rules.checks.examples import agent
from rules.checks.paths import TAKEN_AWAY, path_spots, was_broken
from rules.checks.spots import gather
from rules.formats.markdown import read_markdown
from rules.model.definition import Definition, Document, Kind
from rules.model.finding import Hit, Severity, SharedCause
from rules.model.fleet import Fleet
from rules.model.rule import ALL_PROMPTS, Reach, part_of, rule
from rules.model.view import View
from rules.model.words import code


def _example(path: str) -> dict[str, str]:
    skill = agent("release", "Use to cut a release.", body=f"Follow [the checklist]({path}).")
    folder = ".claude/skills/release"
    return {f"{folder}/SKILL.md": skill, f"{folder}/references/checklist.md": "Tag it.\n"}


@rule(
    "broken-reference",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    what="A prompt points at a file that should be in the repository, and the file is not there.",
    why="The model's read fails, and it carries on without that material. A name in another "
    "letter case fails on Linux. Examples, outputs, files of the user's project, files of another "
    "skill that is named, and paths that resolve from the plugin's or the repository's root do "
    "not count. When a change moves or deletes a file, or rewrites a sound path, every mention "
    "counts, in code too. A skill's references are read only when a change moves or deletes one "
    "of its files, or rewrites a sound path. A path outside the repository or in a submodule "
    "cannot be checked. In a file that a change only links or lists, a dead path is a notice.",
    fix="Writes the path that the file has now.",
    bad=_example("checklist.md"),
    good=_example("references/checklist.md"),
)
def check(view: View) -> Iterator[Hit]:
    removed = removed_names(view)
    for prompt in prompts(view):
        found, old = _missing(view, prompt), set()
        if view.before and (was := view.earlier(prompt)):
            old = {missing.written for missing in _missing(view.before, was)}
            if prompt.folder is not None:
                found = _in_change(view, view.before.fleet, was, prompt, found)
        found = _joined(found, find_breakage(view, prompt, removed))
        found = [m._replace(is_deleted=m.path in view.changed and not m.moved) for m in found]
        if found:
            fault, cause = partial(_fault, prompt.kind), partial(_cause, view, prompt)
            spots = list(path_spots(prompt.document, found, fault, cause))
            for hit in gather(prompt.path, spots, "", old):
                is_inherited = hit.cause != TAKEN_AWAY and _is_newly_read(view, prompt)
                yield hit._replace(severity=Severity.NOTICE) if is_inherited else hit


@part_of("broken-reference", reach=Reach.FILE, kinds=[Kind.SKILL])
def in_bundled_files(view: View) -> Iterator[Hit]:
    for page, found in find_broken_links(view, view.before) if view.before else ():
        document = Document(view.fleet.sources.read(page))
        spots = list(path_spots(document, found, was_broken, lambda _: TAKEN_AWAY))
        yield from gather(page, spots, "")


def _is_newly_read(view: View, prompt: Definition) -> bool:
    """Whether the file was there as it is, and a host has only now come to read it."""
    return bool(view.before) and prompt.real not in view.changed and not view.earlier(prompt)


def _fault(kind: Kind, missing: Missing) -> str:
    fate = "this change deletes" if missing.is_deleted else "the model will not find"
    return f"This {kind} points at {code(missing.written)}, which {fate}."


def _cause(view: View, prompt: Definition, missing: Missing) -> SharedCause | None:
    """The change's moves are one cause, and so is a prompt whose paths start in the wrong place."""
    if view.before:
        has_moved = view.old_path(prompt.real) != prompt.real
        if has_moved or view.before.fleet.sources.project.exists(missing.path):
            return TAKEN_AWAY
    return SharedCause(prompt.real, "Other paths miss their files") if missing.moved else None


def _missing(view: View, prompt: Definition) -> list[Missing]:
    own = find_missing(view, prompt) if prompt.folder is not None else []
    return _joined(own, find_dead_ends(view, prompt))


def _joined(first: list[Missing], more: list[Missing]) -> list[Missing]:
    """By line. A path that both lists have stands once, with its new place if either knows it."""
    found = list(first)
    for missing in more:
        twins = (i for i, known in enumerate(found) if _is_twin(known, missing))
        if (index := next(twins, None)) is None:
            found.append(missing)
        elif not found[index].moved and found[index].written == missing.written:
            found[index] = missing
    return sorted(found, key=lambda missing: missing[:2])


def _is_twin(one: Missing, other: Missing) -> bool:
    """One detector keeps a path's variable or its `./`, and another leaves it off."""
    short, long = sorted((one.written, other.written), key=len)
    return one.line == other.line and f"/{long}".endswith(f"/{short}")


def _in_change(
    view: View, before: Fleet, was: Definition, skill: Definition, found: list[Missing]
) -> list[Missing]:
    """The missing files, also those that the change removed, each with any new place."""
    base, head = before.sources.project, view.fleet.sources.project
    old_folder = posixpath.dirname(was.real)
    folder = posixpath.dirname(skill.real)
    page, seen = read_markdown(skill.document), {(m.line, m.path) for m in found}
    lost = left_behind(page, base, old_folder, head, folder)
    result = []
    for missing in (*found, *(m for m in lost if (m.line, m.path) not in seen)):
        if missing.written.startswith("$"):
            result.append(missing)  # it starts at the plugin's folder
            continue
        # If the skill itself moved, the file is where the path used to lead.
        old = locate(old_folder, missing.written) or missing.path
        new = destination(view, old) or (old if head.exists(old) else None)
        moved = relative(new, folder, missing.written) if new else missing.moved
        result.append(missing._replace(moved=moved))
    return sorted(result, key=lambda missing: missing[:2])
