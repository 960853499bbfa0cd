"""Files that look like definitions but are not audited: strays, fixtures and ignored files."""

import re
from collections.abc import Iterator

from rules.formats.patterns import late
from rules.hosts.cache import by_content
from rules.hosts.claude import CLAUDE
from rules.hosts.codex import CODEX
from rules.hosts.copilot import COPILOT
from rules.hosts.site import Site, is_fixture
from rules.hosts.tree import File, join
from rules.model.fix import decode
from rules.model.fleet import Stray
from rules.model.snapshot import Unreadable

DEFINITION_PATH = late(r"(?:^|/)(?:SKILL\.md|agents/.*\.(?:md|toml))$")
AGENT_FOLDER = late(r"(?:^|/)(?:[\w-]*agents?|categories|personas|roles)(?:/|$)", re.I)
DOCS_FOLDER = late(r"(?:^|/)(?:\.[^/]*|docs?|website|content|blog|skills|commands)(?:/|$)")
PLAIN_DOCUMENT = late(r"[A-Z_-]+\.md|index\.md|(?:pyproject|Cargo|config)\.toml")
HOST_FOLDER = late(r"(?:^|/)\.(?:claude|codex|agents|github|copilot)/")
NO_SKILL_FOLDERS = frozenset({"agents", "commands", "docs", "references", "templates"})
DATA_ENDINGS = (".yml", ".yaml", ".json")
DATA_KEY = late(r'(?m)(?:^|^[ \t]{1,4}"|\A\{"|, ?")(description|prompt)"?:')
NEAR_SKILL_NAMES = ("skills.md", "skill.md.txt", "skill.md.md", "skill.txt")
# Strays are only a hint, so a few files stand for their folder and few folders are tried.
SAMPLES, MAX_FOLDERS, MAX_SIZE = 2, 30, 100_000


def find_left_out(site: Site, audited: set[str]) -> tuple[str, ...]:
    found = set(site.project.ignored)
    for folder, names in site.sources.project.folders.items():
        if is_fixture(folder) or (site.config.ignore and "SKILL.md" in names):
            paths = (join(folder, name) for name in names if name.endswith((".md", ".toml")))
            found.update(p for p in paths if is_fixture(folder) or site.config.ignores(p))
    return tuple(sorted(filter(DEFINITION_PATH.search, found - audited)))


def find_strays(site: Site, audited: set[str]) -> tuple[Stray, ...]:
    strays: list[Stray] = []
    for _, paths in zip(range(MAX_FOLDERS), _candidates(site, audited), strict=False):
        hosts = [_host_of(site, path) for path in paths[:SAMPLES]]
        if host := next(filter(None, hosts), None):
            rest = [p for p in paths[SAMPLES:] if p.endswith(".toml") == (host == CODEX)]
            strays += [Stray(p, h) for p, h in zip(paths, hosts, strict=False) if h]
            strays += [Stray(path, host) for path in rest]
    return tuple(strays)


def _candidates(site: Site, audited: set[str]) -> Iterator[list[str]]:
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


def _host_of(site: Site, path: str) -> str | None:
    file = site.project.file(path)
    try:
        if file is None or file.size > MAX_SIZE:
            return None
        return agent_shape(file.read(), path)
    except Unreadable:
        return None


@by_content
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


def skill_files(site: Site) -> list[File]:
    """The project's `SKILL.md` files, and those that are called so in another case."""
    found = []
    for name in (name for name in site.index if name.lower() == "skill.md"):
        for folder in site.index[name]:
            # A skill may well be called `tests`.
            if is_fixture(folder.rpartition("/")[0]):
                continue
            file = site.project.file(join(folder, name))
            # Another tool's folder of links only mirrors files that lie elsewhere.
            if file is None or (file.is_link and is_for_other_tool(file.path)):
                continue
            if name == "SKILL.md" or _is_misnamed_skill(site, file, folder):
                found.append(file)
    return sorted(found, key=lambda file: file.path)


def near_skills(site: Site) -> Iterator[tuple[File, str]]:
    """Skills under another file name in a host's or plugin's `skills`, and where each belongs."""
    for home in site.index.get("skills", ()):
        folder = join(home, "skills")
        is_hosts = HOST_FOLDER.fullmatch(home.rpartition("/")[2] + "/")
        if is_fixture(home) or not (is_hosts or home in site.index.get(".claude-plugin", ())):
            continue
        names = site.project.names(folder)
        for name in names:
            is_plain = PLAIN_DOCUMENT.fullmatch(name) or re.search(
                "(?i)^_|template|^skill.md", name
            )
            stem, inside = name.removesuffix(".md"), site.project.names(join(folder, name))
            if is_plain or "skill.md" in map(str.lower, inside):
                continue
            paths = [
                join(name, n) for n in inside if n.lower() in (*NEAR_SKILL_NAMES, name + ".md")
            ]
            paths += [name] * (stem != name and stem not in names)
            for path in (join(folder, path) for path in paths):
                if _host_of(site, path) and (file := site.project.file(path)):
                    yield file, join(folder, stem, "SKILL.md")


def is_for_other_tool(path: str) -> bool:
    """Whether a path lies in a hidden folder, such as `.cursor`, that is no audited host's."""
    folder = f"/{path}".rpartition("/")[0].replace("/.claude-plugin/", "/")
    return "/." in folder and not HOST_FOLDER.search(path)


def _is_misnamed_skill(site: Site, file: File, folder: str) -> bool:
    """`docs/skill.md` and `commands/skill.md` are only files about skills."""
    if "SKILL.md" in site.project.names(folder):
        return False
    if "skills" in folder.split("/")[-2:-1]:
        return True
    if not NO_SKILL_FOLDERS.isdisjoint(folder.split("/")):
        return False
    try:
        return agent_shape(file.read(), file.name) is not None
    except Unreadable:
        return False
