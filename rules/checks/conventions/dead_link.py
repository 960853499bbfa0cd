import posixpath
from collections.abc import Iterator

from rules.analysis.conventions.guides import Guide, find_guides
from rules.analysis.prompts.bearings import Bearings
from rules.analysis.prompts.links import UNTRACKED
from rules.analysis.prompts.mentions import STAND_IN, PathForm, PathMention, linked
from rules.analysis.prompts.model import Missing
from rules.analysis.prompts.moves import destination
from rules.analysis.prompts.paths import closest, locate, may_exist, relative, with_tail
from rules.analysis.prompts.rewrites import find_rewritten
from rules.analysis.prompts.text import lines_matching
from rules.checks.paths import TAKEN_AWAY, path_spots, was_broken
from rules.checks.spots import gather
from rules.formats.markdown import Markdown, without_code
from rules.formats.patterns import late
from rules.model.finding import Hit, Severity
from rules.model.fleet import Fleet
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code

IMPORT = late(r"@(?<!\S@)([\w.][\w./-]{0,200}\.md)(?![\w/-])")
FILES = {"docs/testing.md": "Run the tests.\n"}


@rule(
    "convention-dead-link",
    Severity.NOTICE,
    reach=Reach.TREE,
    what="A link or an `@` import in `AGENTS.md`, `CLAUDE.md`, `GEMINI.md` or Copilot's "
    "instructions leads nowhere.",
    why="Agents work without the page that they were sent to. It is a warning when the link worked "
    "before the change, or the change adds the import, or puts a dead path in the place of a "
    "sound one.",
    fix="Writes the path that the file has now.",
    bad=FILES | {"AGENTS.md": "See [testing](testing.md).\n"},
    good=FILES | {"AGENTS.md": "See [testing](docs/testing.md).\n"},
)
def check(view: View) -> Iterator[Hit]:
    for guide in view.fact(find_guides).values():
        dead = list(_dead(view.fleet, guide))
        broken = {m.written: found for m in dead if (found := _broken(view, guide, m))}
        new = [m._replace(moved=broken[m.written].moved) for m in dead if m.written in broken]
        rewritten = {m.written: m for m in _rewritten(view, guide) if m.written not in broken}
        new, broken = [*new, *rewritten.values()], broken | rewritten
        spots = list(path_spots(guide.document, new, was_broken, lambda _: TAKEN_AWAY))
        for hit in gather(guide.path, spots, ""):
            yield hit._replace(severity=hit.severity or Severity.WARNING)
        added = _added_imports(view, guide) - broken.keys()
        unmet = [missing for missing in dead if missing.written in added]
        spots = list(path_spots(guide.document, unmet, _is_dead, lambda _: None))
        for hit in gather(guide.path, spots, ""):
            yield hit._replace(severity=hit.severity or Severity.WARNING)
        old = [missing for missing in dead if missing.written not in {*broken, *added}]
        hits = gather(
            guide.path, list(path_spots(guide.document, old, _is_dead, lambda _: None)), ""
        )
        yield from (hit for hit in hits if hit.severity is None)


def _before_edit(view: View, guide: Guide) -> Guide | None:
    """The guide as it was, if the change edits it."""
    is_edited = guide.path in view.changed
    return view.before.fact(find_guides).get(guide.path) if view.before and is_edited else None


def _rewritten(view: View, guide: Guide) -> Iterator[Missing]:
    if was := _before_edit(view, guide):
        bearings = Bearings(posixpath.dirname(guide.path), False, None, guide.folder)
        yield from find_rewritten(view.fleet, was.page, guide.page, bearings)


def _added_imports(view: View, guide: Guide) -> set[str]:
    """The paths that the change has an existing guide import."""
    was = _before_edit(view, guide)
    if was is None:
        return set()
    now, earlier = ({m.written for m in each.page.derive(_imports)} for each in (guide, was))
    return now - earlier


def _is_dead(missing: Missing) -> str:
    return f"Agents are sent to {code(missing.written)}, which does not exist."


def _imports(page: Markdown) -> tuple[PathMention, ...]:
    return tuple(
        PathMention(line.number, match[1], PathForm.LINK, "")
        for line in lines_matching(page, (IMPORT,), page.prose)
        for match in IMPORT.finditer(without_code(line.text))
        if not STAND_IN.search(match[1])
    )


def _dead(fleet: Fleet, guide: Guide) -> Iterator[Missing]:
    project, folder = fleet.sources.project, posixpath.dirname(guide.path)
    page = guide.page
    for mention in sorted({*page.derive(linked), *page.derive(_imports)}, key=lambda m: m[:2]):
        path = locate(folder, mention.path)
        # An agent that starts at the root also finds a path that is written from there.
        places = (path, locate(guide.folder, mention.path), locate("", mention.path))
        if path is None or UNTRACKED.search(mention.path):
            continue
        if not any(place and may_exist(project, place) for place in places):
            others = with_tail(fleet, mention.path)
            is_telling = len(others) == 1 or mention.path.count("/") > 1
            found = closest(folder, others) if is_telling else None
            moved = found and relative(found, folder, mention.written)
            yield Missing(mention.line, mention.written, path, moved)


def _broken(view: View, guide: Guide, missing: Missing) -> Missing | None:
    """The link with its target's new place, if the change is what broke it."""
    if view.before is None:
        return None
    head, base = view.fleet.sources.project, view.before.fleet.sources.project
    folders = (posixpath.dirname(view.old_path(guide.path)), guide.folder, "")
    places = (locate(folder, missing.written) for folder in folders)
    old = next((place for place in (*places, missing.path) if place and base.exists(place)), None)
    if old is None:
        return None
    new = destination(view, old) or (old if head.exists(old) else None)
    folder = posixpath.dirname(guide.path)
    return missing._replace(moved=relative(new, folder, missing.written) if new else missing.moved)
