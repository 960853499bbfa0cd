"""Files that look like definitions but are not audited: strays, fixtures and ignored files."""

import re
from collections.abc import Container, Iterable, Iterator

from rules.formats.patterns import late
from rules.hosts.claude import CLAUDE
from rules.hosts.codex import CODEX
from rules.hosts.copilot import COPILOT
from rules.hosts.site import Site, is_fixture
from rules.model.fix import decode
from rules.model.fleet import Stray
from rules.model.paths import join
from rules.model.snapshot import Unreadable

DEFINITION_PATH = late(r"(?:^|/)(?:SKILL\.md|agents/.*\.(?:md|toml))$")
AGENT_FOLDER = late(r"(?:^|/)(?:[\w-]*agents?|categories|personas|roles)(?:/|$)", re.I)
DOCS_FOLDER = late(r"(?:^|/)(?:\.[^/]*|docs?|website|content|blog|skills|commands)(?:/|$)")
BUILT_IN = late(r"(?:^|/)(?:built-?in|bundled)(?:/|\Z)")  # what a program loads for itself
PLAIN_DOCUMENT = late(r"[A-Z_-]+\.md|index\.md|(?:pyproject|Cargo|config)\.toml")
DATA_ENDINGS = (".yml", ".yaml", ".json")
DATA_KEY = late(r'(?m)(?:^|^[ \t]{1,4}"|\A\{"|, ?")(description|prompt)"?:')
# Strays are only a hint, so a few files stand for their folder and few folders are tried.
SAMPLES, MAX_FOLDERS, MAX_SIZE = 2, 30, 100_000


def find_left_out(site: Site, audited: Container[str], ignored: Iterable[str]) -> tuple[str, ...]:
    found = set(ignored)
    for folder, names in site.sources.project.folders.items():
        if is_fixture(folder) or (site.config.ignore and "SKILL.md" in names):
            paths = (join(folder, name) for name in names if name.endswith((".md", ".toml")))
            found.update(p for p in paths if is_fixture(folder) or site.config.ignores(p))
    return tuple(sorted(p for p in found if p not in audited and DEFINITION_PATH.search(p)))


def find_linked_in(site: Site) -> set[str]:
    """The ignored files to which a link leads, be it to the file or to a hidden folder that has it.

    Loaders note the definitions among them. Settings, hooks and servers are read later.
    """
    tree = site.project
    for link in site.sources.project.links if site.config.ignore else ():
        if tree.ignores(link) or tree.file(link):
            continue
        if link.startswith(".") or "/." in link:
            tree.walk(link, lambda parts: len(parts) == 1)
    return tree.linked_in


def find_strays(site: Site, audited: Container[str]) -> tuple[Stray, ...]:
    strays: list[Stray] = []
    for _, paths in zip(range(MAX_FOLDERS), _candidates(site, audited), strict=False):
        hosts = [host_by_shape(site, path) for path in paths[:SAMPLES]]
        if host := next(filter(None, hosts), None):
            rest = [p for p in paths[SAMPLES:] if p.endswith(".toml") == (host == CODEX)]
            strays += [Stray(p, h) for p, h in zip(paths, hosts, strict=False) if h]
            strays += [Stray(path, host) for path in rest]
    return tuple(strays)


def _candidates(site: Site, audited: Container[str]) -> Iterator[list[str]]:
    """Per folder, shallowest first, the files whose path alone suggests an agent."""
    folders = site.sources.project.folders
    likely = [f for f in folders if AGENT_FOLDER.search(f) and not DOCS_FOLDER.search(f)]
    if "agent" in site.sources.name.lower():
        likely.append("")
    for folder in sorted(likely, key=lambda folder: (folder.count("/"), folder)):
        names = [n for n in folders[folder] if n.endswith((".md", ".toml"))]
        paths = [join(folder, name) for name in names if not PLAIN_DOCUMENT.fullmatch(name)]
        paths = [p for p in paths if p not in audited and not site.config.ignores(p)]
        if paths and not is_fixture(folder):
            yield paths


def host_by_shape(site: Site, path: str) -> str | None:
    file = site.project.file(path)
    try:
        if file is None or file.size > MAX_SIZE:
            return None
        return file.parsed(agent_shape, path)
    except Unreadable:
        return None


def agent_shape(data: bytes, path: str) -> str | None:
    """The host for which a file seems to be written, if it looks like an agent."""
    if path.lower().endswith(".toml"):
        return CODEX if re.search(rb"^developer_instructions[ \t]*=", data, re.M) else None
    if path.lower().endswith(DATA_ENDINGS):
        return CLAUDE if len({key[1] for key in DATA_KEY.finditer(decode(data))}) > 1 else None
    head = re.match(rb"(?:\xef\xbb\xbf)?---[ \t]*\r?\n(.*?)\n---", data, re.S)
    keys = set(re.findall(rb"^(name|description):", head[1], re.M)) if head else set()
    if path.endswith(".agent.md") and b"description" in keys:
        return COPILOT
    return CLAUDE if len(keys) == 2 else None
