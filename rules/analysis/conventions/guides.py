"""Find a project's guides: the files of standing instructions that hosts load by themselves."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from rules.analysis.conventions.globs import split_globs
from rules.formats.frontmatter import BOM, cut
from rules.formats.markdown import Markdown, read_markdown
from rules.formats.yaml import STRICT, parse_yaml
from rules.hosts.host import Host
from rules.hosts.places import homes, layouts
from rules.hosts.registry import runtimes
from rules.hosts.site import is_fixture
from rules.model.definition import Document, Kind
from rules.model.snapshot import Snapshot, Unreadable
from rules.model.view import View

# A guide in one of these is written for some other project.
SAMPLES = frozenset({"assets", "examples", "samples", "template", "templates"})
MAX_BYTES = 2**20


class Guide(NamedTuple):
    path: str  # links followed
    folder: str  # that it governs
    document: Document

    @property
    def page(self) -> Markdown:
        return read_markdown(self.document)

    @property
    def scoping(self) -> tuple[Host, str] | None:
        """The host that applies it to some files only, and the key that holds their patterns."""
        for host in runtimes():
            ending, key = host.layout.scoped_guides or ("", "")
            if ending and self.path.endswith(ending):
                return host, key
        return None

    @property
    def globs(self) -> list[str]:
        return split_globs(self.document.get(self.scoping[1])) if self.scoping else []

    @property
    def limit(self) -> frozenset[str] | None:
        """What narrows it to some of its folder's files, or None if it is for all of them."""
        if self.scoping is None:
            return None
        globs = frozenset(self.globs)
        if globs & {"**", "**/*"}:
            return None
        # With no pattern, it applies only when somebody attaches it.
        return globs or frozenset({self.path})


@cache
def guide_pattern() -> re.Pattern[str]:
    """Matches a guide's whole path. The group is the folder that it governs."""
    guides = "|".join(guide for layout in layouts() for guide in layout.guides)
    return re.compile(rf"(?:(.*?)/)??(?:{guides})")


def guide_paths(project: Snapshot) -> list[tuple[str, str]]:
    """For `Snapshot.from_names`: each guide's path, with the folder that it governs."""
    guides = "|".join(guide for layout in layouts() for guide in layout.guides)
    is_likely = re.compile(rf"(?:{guides})\Z").search  # far quicker than the whole pattern
    agents = tuple(f"/{folder}/" for folder in homes(Kind.AGENT))
    found = []
    for path in sorted(p for p in project.entries if p.endswith(".md") and is_likely(p)):
        match = guide_pattern().fullmatch(path)
        if match and not any(folder in f"/{path}" for folder in agents):
            found.append((path, match[1] or ""))
    return found


def find_guides(view: View) -> Mapping[str, Guide]:
    """The guides by real path, so that a link adds none. Ask through `View.fact`."""
    project, config = view.fleet.sources.project, view.fleet.config
    found = {}
    for path, folder in project.from_names(guide_paths):
        is_sample = is_fixture(folder) or not SAMPLES.isdisjoint(path.split("/")[:-1])
        if is_sample or config.ignores(path):
            continue
        with suppress(Unreadable):
            entry = project.entry(path)
            if entry.size <= MAX_BYTES and not config.ignores(entry.path):
                found[entry.path] = Guide(entry.path, folder, project.blobs.parsed(entry, _read))
    return found


def _read(data: bytes) -> Document:
    text = data.decode(errors="replace").removeprefix(BOM)
    if parts := cut(text):
        return Document(data, parse_yaml(parts.yaml, STRICT, 2).fields, parts.body, parts.body_line)
    return Document(data, body=text)
