import ast
import posixpath
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress

from rules.analysis.parts.git_ignored import ignoring_file
from rules.analysis.parts.inventory import configured_parts
from rules.analysis.parts.scripts import scripts_of
from rules.analysis.prompts.mentions import linked
from rules.analysis.prompts.pages import page_at
from rules.formats.frontmatter import BOM
from rules.formats.markdown import Markdown
from rules.formats.open_fences import OpenFence, fence_faults
from rules.formats.patterns import late
from rules.formats.yaml import Dialect
from rules.hosts import manifests
from rules.hosts.markdown import cut_at, parse_like_libyaml, yaml_fault
from rules.hosts.places import layouts
from rules.hosts.site import is_fixture
from rules.model.definition import SKILL_FILE, Fault, Field
from rules.model.finding import Hit, Severity, subjects
from rules.model.fix import decode
from rules.model.fleet import Fleet
from rules.model.paths import join, upwards
from rules.model.rule import Reach, rule
from rules.model.snapshot import Mode, Snapshot, Unreadable
from rules.model.view import View
from rules.model.words import code, sentences, series

ID = "support-file-broken"
MOST_FILES, LARGEST_FILE = 200, 300_000
FENCE = late(r"(?m)^---[^\S\n]*+(?:\n|\Z)")
COMMENT = late(r"(?<!:)//|(?<![^\s{\[,])/\*")
LENIENT_JSON = late(r"(?:^|/)[jt]sconfig[^/]*\Z")  # its readers take a comma after the last item
# Samples and templates may be broken on purpose, and their paths are the user's project's.
SAMPLE = late(r"(?i)(?:^|/)(?:assets|evals|examples?|samples?)/|template")
# Syntax that a later Python accepts, and the one that runs the audit may not.
NEWER_PYTHON = late(r"""(?i)\b(?:r?[ft]|[ft]r)["']|^\s*(?:type \w|except |.*(?:def|class) \w+\[)""")
FOLDER = ".claude/skills/release"
SKILL = {
    f"{FOLDER}/SKILL.md": "---\nname: release\ndescription: Use to cut a release.\n---\n"
    "Run `scripts/tag.py`, then check the tag.\n"
}


@rule(
    ID,
    Severity.WARNING,
    reach=Reach.TREE,
    what="A change breaks a file that was sound: the links or fences of a skill's reference, the "
    "syntax of its Python or JSON or of a hook's Python, a helper that a script imports, or the "
    "frontmatter of a prompt or instructions file.",
    why="The skill still loads, so the fault shows only when the model reaches that file. An "
    "editor passes over frontmatter that it cannot read.",
    before=SKILL | {f"{FOLDER}/scripts/tag.py": "print('tagged')\n"},
    bad=SKILL | {f"{FOLDER}/scripts/tag.py": "print('tagged'\n"},
    good=SKILL | {f"{FOLDER}/scripts/tag.py": "print('done')\n"},
)
def check(view: View) -> Iterator[Hit]:
    if view.before is None:
        return
    fleet = view.fleet
    after, before = fleet.sources.project, view.before.fleet.sources.project
    endings = tuple(ending for layout in layouts() for ending in layout.other_prompts)
    edited = (p for p in sorted(view.changed) if _is_plain(after, p) and _is_plain(before, p))
    wanted = [
        path
        for path in edited
        if path not in fleet.by_path and not fleet.config.ignores(path) and not is_fixture(path)
        if path.endswith(endings) or _skill_of(fleet, path) is not None or _is_started(view, path)
    ]
    for path in wanted[:MOST_FILES]:
        with suppress(Unreadable):
            if path.endswith(endings):
                yield from _newly_faulty(path, _frontmatter_fault(after, path), before)
                yield from _renamed_keys(path, after, before)
            elif path.endswith(".md"):
                yield from _newly_dead_links(view, path, before)
                yield from _newly_open_fence(path, after, before)
            elif (fault := _syntax_fault(after, path)) and not _syntax_fault(before, path):
                yield _hit(path, fault)


def _is_plain(project: Snapshot, path: str) -> bool:
    entry = project.entries.get(path)
    return entry is not None and entry.mode is Mode.FILE and entry.size <= LARGEST_FILE


def _is_started(view: View, path: str) -> bool:
    """Whether it is Python that a hook or a server runs."""
    parts = view.fact(configured_parts).found if path.endswith(".py") else ()
    return any(path in scripts_of(part.launch) for part in parts)


def _skill_of(fleet: Fleet, path: str) -> str | None:
    """The folder of the skill that ships this Markdown, Python or JSON for its own use."""
    if not path.endswith((".md", ".py", ".json")):
        return None
    above = (folder for folder in upwards(path)[1:] if folder)
    folder = next((each for each in above if join(each, SKILL_FILE) in fleet.by_path), None)
    if folder is None:
        return None
    inner = path.removeprefix(f"{folder}/")
    # A hidden folder or `hooks` is a plugin's, and has rules of its own.
    return None if SAMPLE.search(inner) or inner.startswith((".", "hooks/")) else folder


def _hit(path: str, fault: Fault) -> Hit:
    message = sentences(f"This change breaks the file: {fault.reason}", fault.remedy)
    return Hit(path, fault.line, fault.line, message, fault.cause, fixes=fault.fixes)


def _newly_faulty(path: str, fault: Fault | None, before: Snapshot) -> Iterator[Hit]:
    if fault and not _frontmatter_fault(before, path):
        yield _hit(path, fault)


def _frontmatter_fault(project: Snapshot, path: str) -> Fault | None:
    data = project.read(path)
    cut = cut_at(decode(data).removeprefix(BOM), FENCE)
    if cut is None:
        return Fault("no-frontmatter", "its frontmatter is lost", remedy="Restore it.")
    error = parse_like_libyaml(cut.yaml, Dialect(indented=False)).error
    return error and yaml_fault(data, error)


def _renamed_keys(path: str, after: Snapshot, before: Snapshot) -> Iterator[Hit]:
    """Keys that an editor read, and whose values now stand under keys that it does not know."""
    known = {key for layout in layouts() for key in layout.other_prompt_keys}
    new, old = (project.parsed(path, _fields) for project in (after, before))
    gone = {key: field.value for key, field in old.items() if key in known and key not in new}
    for key, field in new.items():
        meant = next((each for each, value in gone.items() if value == field.value), None)
        if meant and key not in known and key not in old:
            reason, remedy = f"no host reads {code(key)}", f"Keep {code(meant)}."
            yield _hit(path, Fault(f"key:{key}", reason, field.line, field.line, remedy))


def _fields(data: bytes) -> Mapping[str, Field]:
    cut = cut_at(decode(data).removeprefix(BOM), FENCE)
    return parse_like_libyaml(cut.yaml, Dialect(indented=False)).fields if cut else {}


def _syntax_fault(project: Snapshot, path: str) -> Fault | None:
    data = project.read(path)
    if path.endswith(".json"):
        fault = manifests.parse_manifest(data, path).unread
        # Many tools take comments, and a file need not hold an object.
        is_lenient = LENIENT_JSON.search(path) or COMMENT.search(decode(data))
        return fault if fault and "not valid JSON" in fault.reason and not is_lenient else None
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(data)
    except SyntaxError as error:
        if "f-string" not in error.msg and not NEWER_PYTHON.search(error.text or ""):
            line, reason = error.lineno or 1, f"Python cannot read it ({code(error.msg)})"
            return Fault("syntax", reason, line, line, "Correct the syntax.")
    except (ValueError, RecursionError, MemoryError):
        pass
    return None


def _newly_open_fence(path: str, after: Snapshot, before: Snapshot) -> Iterator[Hit]:
    page = page_at(after, path)
    last = next(reversed(page.derive(fence_faults)), None)
    is_costly = isinstance(last, OpenFence) and last.heading
    if last and is_costly and not page_at(before, path).derive(fence_faults):
        line = page.number(last.opener.start)
        reason = "this code fence is never closed, so the sections after it read as sample text"
        yield _hit(path, Fault("open-fence", reason, line, line, "Close it."))


def _newly_dead_links(view: View, path: str, before: Snapshot) -> Iterator[Hit]:
    """A file that had dead links may be a copy of a web page, so there a sound one must be lost."""
    after = view.fleet.sources.project
    now, was = (page_at(each, path).derive(_local_links) for each in (after, before))
    dead = {t: line for t, line in now.items() if t not in was and _is_dead(after, path, t)}
    if not dead:
        return
    sound = {target for target in was if not _is_dead(before, path, target)}
    if len(sound) == len(was) or sound - now.keys():
        line, targets = min(dead.values()), series([*map(code, sorted(dead))])
        message = f"This change links to {targets}, where there is no file. Correct the path."
        yield Hit(path, line, line, message, subjects(dead))


def _local_links(page: Markdown) -> dict[str, int]:
    """Each linked file with the first line that links to it."""
    return {link.path: link.line for link in reversed(linked(page))}


def _is_dead(project: Snapshot, path: str, target: str) -> bool:
    """One that is found from a folder above is not, since the model may start there."""
    places = [posixpath.normpath(posixpath.join(each, target)) for each in upwards(path)[1:]]
    if places[0].startswith(("/", "..")) or not target.endswith((".md", ".py", ".sh")):
        return False
    starts = places[:1] if target.startswith(".") else places
    if any(project.exists(place) or project.in_submodule(place) for place in starts):
        return False
    return not ignoring_file(project, places[0])
