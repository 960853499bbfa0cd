"""The Markdown files that the model reads beside the definitions, such as a skill's references."""

import posixpath
from collections.abc import Iterable, Iterator
from itertools import islice

from rules.analysis.prompts.moves import files_in
from rules.formats.markdown import Markdown
from rules.formats.patterns import late
from rules.hosts.site import is_fixture
from rules.model.definition import SKILL_FILE, Definition
from rules.model.fix import decode
from rules.model.fleet import Fleet
from rules.model.paths import join, upwards
from rules.model.snapshot import Mode, Snapshot

MOST_PAGES, LARGEST_PAGE = 100, 200_000  # as each is fetched
# Samples and templates speak of the user's project, and histories of what is gone.
NO_REFERENCE = late(
    r"(?i)(?:^|/)(?:assets|evals|examples?|samples?|\.[^/]+)/|template|changelog|history|readme"
)


def is_page(fleet: Fleet, path: str) -> bool:
    """Whether it is Markdown of a size to read, and no definition."""
    entry = fleet.sources.project.entries.get(path)
    if not entry or entry.mode is not Mode.FILE or entry.size > LARGEST_PAGE:
        return False
    is_other = fleet.readings_of(path) or fleet.config.ignores(path) or is_fixture(path)
    return path.endswith(".md") and not is_other


def skill_with(fleet: Fleet, path: str) -> Definition | None:
    """The skill that has this page as a reference. One at the root has none."""
    for folder in upwards(path)[1:] if is_page(fleet, path) else ():
        if folder and (readings := fleet.readings_of(join(folder, SKILL_FILE))):
            is_sample = NO_REFERENCE.search(path.removeprefix(f"{folder}/"))
            return None if is_sample else readings[0]
    return None


def references_of(fleet: Fleet, skills: Iterable[Definition]) -> Iterator[str]:
    """The first of these skills' reference pages."""
    folders = dict.fromkeys(posixpath.dirname(skill.real) for skill in skills)
    project = fleet.sources.project
    paths = (path for each in folders if each for path in sorted(files_in(project, each)))
    return islice((path for path in paths if skill_with(fleet, path)), MOST_PAGES)


def page_at(project: Snapshot, path: str) -> Markdown:
    """Raises Unreadable."""
    return project.parsed(path, _page)


def _page(data: bytes) -> Markdown:
    return Markdown(decode(data))
