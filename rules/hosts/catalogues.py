"""Guess which folders are catalogues: definitions kept for others to install, in no host's place.

A few files stand for their folder, so the guess reads little. A broken file does not undo it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress

from rules.formats.patterns import late
from rules.hosts.host import Host
from rules.hosts.likeness import FRONTMATTER, KEY, Likeness, likeness
from rules.hosts.outside import AGENT_FOLDER, BUILT_IN, PLAIN_DOCUMENT
from rules.hosts.places import plugin_manifests
from rules.hosts.registry import runtimes, specification
from rules.hosts.site import Site, is_fixture
from rules.hosts.skill_files import OTHER_PLUGINS
from rules.model.definition import SKILL_FILE, Kind
from rules.model.fleet import Catalogue
from rules.model.paths import join, upwards
from rules.model.snapshot import Mode, Snapshot, Unreadable

MOST_FOLDERS, SAMPLES, LARGEST_SAMPLE = 150, 7, 100_000
FEWEST = 2  # files that make a catalogue, unless one alone is unmistakable
LEAST_FREE = 0.75  # of its skills: a project may well use a few of those that it publishes
SITE = late(r"docs?|documentation|website|site|blog|_posts|_site|public|dist|build", re.I)
LANGUAGES = "ar|cn|cs|de|es|fa|fr|he|hi|id|ja|jp|ko|nl|pl|pt|ru|th|tr|tw|uk|vi|zh"
LOCALE = rf"(?:{LANGUAGES})(?:[-_](?:[A-Za-z]{{2}}|Han[st]))?"
TRANSLATED_FOLDER = late(rf"i18n|l10n|locales?|translations?|(?:\w+[-_.])?{LOCALE}")
TRANSLATED_FILE = late(rf"\.{LOCALE}\.md\Z")
SAMPLE_FOLDERS = frozenset({"assets", "evals", "example", "examples", "samples"})
TEMPLATE = late(r"\A_|\Atemplate\.|[-_.]template\.")


def guess_catalogues(
    site: Site, targets: Container[str], is_free: Callable[[str], bool]
) -> tuple[Catalogue, ...]:
    """`is_free` is False for the files that are ignored, or that a host or a collection reads.

    There are none with a working directory, which asks what a host loads when it starts there.
    """
    if not site.config.guesses_catalogues or site.sources.cwd is not None:
        return ()
    project, wanted = site.sources.project, site.config.hosts
    hosts = [host for host in runtimes() if not wanted or host.id in wanted]
    hosts.sort(key=lambda host: host.id not in targets)
    found = [each for each in _of_files(project, is_free) if not wanted or each.host in wanted]
    for folder, paths in _skill_folders(project, is_free, site.config.ignores):
        if host := _host_for_skills(project, paths, hosts, targets):
            found.append(Catalogue(folder, host.id, Kind.SKILL))
    return tuple(found)


def catalogue_of(
    project: Snapshot, catalogues: Sequence[Catalogue]
) -> Callable[[str], Catalogue | None]:
    """A function that tells to which of these a path belongs."""
    of_skills = {each.folder: each for each in catalogues if each.kind is Kind.SKILL}
    of_files = {each.folder: each for each in catalogues if each.kind is not Kind.SKILL}
    skills = project.from_names(_skill_candidates)

    def find(path: str) -> Catalogue | None:
        if path in skills:
            return of_skills.get(skills[path])
        catalogue = of_files.get(path.rpartition("/")[0])
        is_member = catalogue and _is_file(project, path) and may_be_catalogued(path)
        return catalogue if is_member else None

    return find


def may_be_catalogued(path: str) -> bool:
    """Whether a file's path allows it to be an agent or a command of a catalogue."""
    folder, _, name = path.rpartition("/")
    if not name.endswith((".md", ".toml")) or PLAIN_DOCUMENT.fullmatch(name):
        return False
    if TRANSLATED_FILE.search(name) or TEMPLATE.search(name):
        return False
    return may_be_a_catalogue(folder)


def may_be_a_catalogue(folder: str) -> bool:
    """Hidden folders, samples, fixtures, translations and documentation sites hold none."""
    names = folder.split("/")
    is_aside = any(name.startswith(".") or name in SAMPLE_FOLDERS for name in names)
    if is_aside or is_fixture(folder) or BUILT_IN.search(folder):
        return False
    if any(map(TRANSLATED_FOLDER.fullmatch, names)):
        return False
    # Below `agents`, a folder called `docs` is a category.
    for name in names:
        if SITE.fullmatch(name):
            return False
        if AGENT_FOLDER.fullmatch(name) or name in ("skills", "commands"):
            break
    return True


def _of_files(project: Snapshot, is_free: Callable[[str], bool]) -> list[Catalogue]:
    folders: dict[str, list[Likeness]] = {}
    sizes = {}
    for folder, paths in project.from_names(_candidates):
        if len(folders) < MOST_FOLDERS and (free := [path for path in paths if is_free(path)]):
            folders[folder], sizes[folder] = _alike(project, free), len(free)
    by_top = Counter(f.partition("/")[0] for f, found in folders.items() for _ in found)
    common = {(each[0].host, each[0].kind) for each in folders.values() if len(each) >= FEWEST}
    return [
        Catalogue(folder, found[0].host, found[0].kind)
        for folder, found in sorted(folders.items())
        if found
        and (
            by_top[folder.partition("/")[0]] >= FEWEST
            or (found[0].host, found[0].kind) in common
            or found[0].is_unmistakable
            or (AGENT_FOLDER.search(folder) and sizes[folder] >= FEWEST)
        )
    ]


def _alike(project: Snapshot, paths: Sequence[str]) -> list[Likeness]:
    """The samples of a folder's commonest form, if at least half of all its samples have it."""
    first, last = _likeness(project, paths[0]), _likeness(project, paths[-1])
    if not (first or last or AGENT_FOLDER.search(paths[0].rpartition("/")[0])):
        return []
    samples = _spread(paths)
    forms = defaultdict(list)
    for found in filter(None, [_likeness(project, path) for path in samples]):
        forms[found.host, found.kind].append(found)
    commonest = max(forms.values(), key=len, default=[])
    return commonest if 2 * len(commonest) >= len(samples) else []


def _spread(paths: Sequence[str]) -> list[str]:
    """Some from first to last."""
    places = {round(n * (len(paths) - 1) / (SAMPLES - 1)) for n in range(SAMPLES)}
    return [paths[place] for place in sorted(places)]


def _likeness(project: Snapshot, path: str) -> Likeness | None:
    with suppress(Unreadable):
        if project.entries[path].size <= LARGEST_SAMPLE:
            return project.parsed(path, likeness, path)
    return None


def _skill_folders(
    project: Snapshot, is_free: Callable[[str], bool], ignores: Callable[[str], bool]
) -> Iterator[tuple[str, list[str]]]:
    """Where a host or a plugin reads many of a folder's skills, the others were left out."""
    by_top = defaultdict(list)
    for path, top in project.from_names(_skill_candidates).items():
        by_top[top].append(path)
    for top, paths in sorted(by_top.items()):
        paths = [path for path in paths if not ignores(path)]
        free = [path for path in paths if is_free(path)]
        if len(free) >= max(FEWEST, LEAST_FREE * len(paths)):
            yield top, free


def _host_for_skills(
    project: Snapshot, paths: Sequence[str], hosts: Sequence[Host], targets: Container[str]
) -> Host | None:
    """The host whose own keys they use, or else the project's. None leaves the specification."""
    keys: set[str] = set()
    for path in _spread(paths):
        with suppress(Unreadable):
            keys |= project.parsed(path, _keys)
    keys -= set(specification().known_keys(Kind.SKILL))
    readers = [host for host in hosts if Kind.SKILL in host.layout.homes]
    by_keys = (host for host in readers if not keys.isdisjoint(host.known_keys(Kind.SKILL)))
    in_use = (host for host in readers if host.id in targets)
    return next(by_keys, None) or next(in_use, None)


def _keys(data: bytes) -> frozenset[str]:
    head = FRONTMATTER.match(data.decode(errors="replace"))
    return frozenset(KEY.findall(head[1]) if head else ())


def _candidates(project: Snapshot) -> list[tuple[str, list[str]]]:
    """For `Snapshot.from_names`: folders with the files that count, the likeliest first."""
    owned, found = project.from_names(_owned), []
    for folder, names in project.folders.items():
        if may_be_a_catalogue(folder) and owned.isdisjoint(upwards(folder)):
            paths = (join(folder, name) for name in names if name.endswith((".md", ".toml")))
            files = [p for p in paths if _is_file(project, p) and may_be_catalogued(p)]
            if files:
                found.append((folder, files))

    def likelihood(item: tuple[str, list[str]]) -> tuple[bool, int, str]:
        is_telling = AGENT_FOLDER.search(item[0]) or re.search(r"\bcommands\b", item[0])
        return not is_telling, item[0].count("/"), item[0]

    return sorted(found, key=likelihood)


def _skill_candidates(project: Snapshot) -> dict[str, str]:
    """For `Snapshot.from_names`: the skills of no other skill or plugin, with their top folders.

    That of a skill whose own folder lies in the repository's root is "".
    """
    owned, found = project.from_names(_owned), {}
    if any(path in project.entries for path in _plugin_files()):
        owned = owned | {"skills"}
    for folder in sorted(filter(None, project.holders.get(SKILL_FILE, ()))):
        above, path = folder.rpartition("/")[0], join(folder, SKILL_FILE)
        if path.startswith(".") or "templates" in above.split("/"):
            continue
        is_unowned = owned.isdisjoint(upwards(above))
        if is_unowned and may_be_a_catalogue(above) and _is_file(project, path):
            found[path] = above.partition("/")[0]
    return found


def _plugin_files() -> list[str]:
    return [path for path in plugin_manifests() if "marketplace" not in path]


def _owned(project: Snapshot) -> set[str]:
    """The folders of skills and of plugins. One at the root shares it with everything else."""
    folders = set(project.holders.get(SKILL_FILE, ()))
    for manifest in (*_plugin_files(), *OTHER_PLUGINS):
        holders = project.holders.get(manifest.partition("/")[0], ())
        folders.update(folder for folder in holders if _is_there(project, join(folder, manifest)))
    return folders - {""}


def _is_there(project: Snapshot, path: str) -> bool:
    return path in project.entries or path in project.folders


def _is_file(project: Snapshot, path: str) -> bool:
    """A link only mirrors a file that lies elsewhere."""
    return path in project.entries and project.entries[path].mode is Mode.FILE
