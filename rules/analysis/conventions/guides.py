"""Find a project's guides: the files of standing instructions that hosts load by themselves."""

import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from rules.analysis.conventions.globs import split_globs
from rules.formats.frontmatter import BOM, cut
from rules.formats.markdown import Markdown, read_markdown
from rules.formats.patterns import late
from rules.formats.yaml import STRICT, parse_yaml
from rules.hosts.cache import by_content
from rules.hosts.site import is_fixture
from rules.model.definition import Document
from rules.model.fleet import Fleet
from rules.model.snapshot import Unreadable

ENDINGS = ("AGENTS.md", "CLAUDE.md", "instructions.md")
GUIDE = late(
    r"""(?:(.*?)/)??(?:
        AGENTS\.md | (?:\.claude/)?CLAUDE\.md
      | \.github/(?:copilot-instructions\.md | instructions/.*\.instructions\.md)
    )""",
    re.VERBOSE,
)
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
    def limit(self) -> frozenset[str] | None:
        """What narrows it to some of its folder's files, or None if it is for all of them."""
        if not self.path.endswith(".instructions.md"):
            return None
        globs = frozenset(split_globs(self.document.get("applyTo")))
        # With no pattern, it applies only when somebody attaches it.
        return None if globs & {"**", "**/*"} else globs or frozenset({self.path})


def find_guides(fleet: Fleet) -> Mapping[str, Guide]:
    """By path. A `CLAUDE.md` that links to `AGENTS.md` is the same guide."""
    project, found = fleet.sources.project, {}
    for path in sorted(path for path in project.entries if path.endswith(ENDINGS)):
        if (
            not (match := GUIDE.fullmatch(path))
            or fleet.config.ignores(path)
            or "/.claude/agents/" in f"/{path}"
        ):
            continue
        folder = match[1] or ""
        if is_fixture(folder) or not SAMPLES.isdisjoint(posixpath.dirname(path).split("/")):
            continue
        with suppress(Unreadable):
            entry = project.entry(path)
            if entry.size <= MAX_BYTES and not fleet.config.ignores(entry.path):
                found[entry.path] = Guide(entry.path, folder, _read(project.blobs.get(entry)))
    return found


@by_content
def _read(data: bytes) -> Document:
    text = data.decode(errors="replace").removeprefix(BOM)
    if parts := cut(text):
        return Document(data, parse_yaml(parts.yaml, STRICT, 2).fields, parts.body, parts.body_line)
    return Document(data, body=text)
