"""A skill's `agents/openai.yaml`: what Codex takes from it, and what it passes over."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from rules.formats.edits import replace_word
from rules.formats.patterns import late
from rules.formats.yaml import parse_yaml
from rules.hosts.codex import facts
from rules.hosts.marketplaces import is_gone
from rules.hosts.misspelt import meant_keys
from rules.hosts.shapes import mismatches
from rules.hosts.site import Site, is_fixture
from rules.hosts.tree import File
from rules.hosts.typed_fields import line_of
from rules.model.definition import SKILL_FILE, Document, Fault
from rules.model.finding import Hit, subjects
from rules.model.fix import decode
from rules.model.paths import join, lies_in, upwards
from rules.model.snapshot import Unreadable
from rules.model.words import code, sentences, series

METADATA = "agents/openai.yaml"
BARE_PATH = "openai.yaml"
NEAR_PATHS = ("agents/openai.yml", "agent/openai.yaml", BARE_PATH)
ICONS = ("icon_small", "icon_large")
COLOUR = late(r"#[0-9a-fA-F]{6}")


class SkillMetadata(NamedTuple):
    document: Document
    refusal: Fault | None = None  # why Codex passes over the whole file

    def section(self, key: str) -> Mapping[str, Any]:
        return {} if self.refusal else self.document.get(key) or {}

    @property
    def is_for_codex(self) -> bool:
        products = self.section("policy").get("products") or ["codex"]
        return "codex" in map(str.lower, products)

    @property
    def is_listed(self) -> bool:
        """Whether the model is told of the skill."""
        return self.section("policy").get("allow_implicit_invocation") is not False


def read_metadata(data: bytes) -> SkillMetadata:
    if not data:
        return SkillMetadata(Document())
    parsed = parse_yaml(decode(data).lstrip("\ufeff"))
    document = Document(data, parsed.fields)
    if error := parsed.error:
        reason = f"it is not valid YAML ({error.reason})"
        return SkillMetadata(document, Fault("bad-yaml", reason, error.line, error.line))
    for key, shape in facts()["skill_metadata"]["sections"].items():
        if (value := document.get(key)) is None:
            continue
        # An empty value counts as an absent one.
        if isinstance(value, dict):
            value = {inner: each for inner, each in value.items() if each is not None}
        if wrong := next(mismatches(value, shape, (key,)), None):
            line = line_of(document, wrong.path)
            return SkillMetadata(document, Fault(f"{key}-type", wrong.reason, line, line))
    return SkillMetadata(document)


def metadata_faults(site: Site) -> Iterator[Hit]:
    """The file is written for Codex alone, so it is judged wherever its skill lies."""
    project = site.sources.project
    for folder in project.holders.get(SKILL_FILE, ()):
        if is_fixture(posixpath.dirname(folder)):
            continue
        path = join(folder, METADATA)
        if path not in project.entries:
            yield from _misplaced(site, folder)
        elif file := site.project.file(path):
            with suppress(Unreadable):
                yield from _faults(site, folder, file)


def _misplaced(site: Site, folder: str) -> Iterator[Hit]:
    for path in (join(folder, near) for near in NEAR_PATHS):
        if path not in site.sources.project.entries or site.project.has(join(folder, METADATA)):
            continue
        # Outside a folder for agents, a file of that name may hold the settings of an API.
        if path != join(folder, BARE_PATH) or site.parsed(path, _has_a_section):
            message = f"Codex does not read this file. Move it to {code(join(folder, METADATA))}."
            yield Hit(path, 1, 1, message, "misplaced")


def _has_a_section(data: bytes) -> bool:
    written = read_metadata(data).document.fields
    return not written.keys().isdisjoint(facts()["skill_metadata"]["sections"])


def _faults(site: Site, folder: str, file: File) -> Iterator[Hit]:
    metadata = file.parsed(read_metadata)
    if fault := metadata.refusal:
        is_manual = b"allow_implicit_invocation" in metadata.document.data
        cost = "its policy too" if is_manual else "so the skill loses its title and icons"
        message = f"Codex passes over this whole file, {cost}: {fault.reason}. Correct it."
        yield Hit(file.path, fault.line, fault.line, message, fault.cause)
        return
    document, interface = metadata.document, metadata.section("interface")
    yield from _unread_keys(file.path, metadata)
    for key, reason in _dropped_values(interface):
        line = line_of(document, ("interface", key))
        yield Hit(file.path, line, line, f"Codex drops {code(key)}: {reason}.", key)
    icons = {key: path for key in ICONS if isinstance(path := interface.get(key), str) and path}
    lost = {key: why for key in icons if (why := _icon_problem(site, folder, icons[key]))}
    if lost:
        line = line_of(document, ("interface", next(iter(lost))))
        reasons = series([*dict.fromkeys(f"{code(icons[key])} {lost[key]}" for key in lost)])
        message = sentences(
            f"Codex shows this skill without its icon: {reasons}",
            "Keep it in the skill's `assets/`, and name it from the skill's folder.",
        )
        yield Hit(file.path, line, line, message, subjects(icons[key] for key in lost))


def _unread_keys(path: str, metadata: SkillMetadata) -> Iterator[Hit]:
    document, sections = metadata.document, facts()["skill_metadata"]["sections"]
    outside = meant_keys(document.fields, sections)
    for section, known in sections.items():
        written = metadata.section(section)
        stray = (key for key in document.fields if key in known and key not in written)
        outside |= {key: f"{section}.{key}" for key in stray}
        for key, meant in meant_keys(written, known).items():
            line = line_of(document, (section, key))
            fixes = partial(replace_word, document, section, key, meant)
            message = f"Codex ignores {code(key)}. The key is {code(meant)}."
            yield Hit(path, line, line, message, key, fixes=fixes)
    if outside:
        line = document.span(next(iter(outside)))[0]
        keys, meant = (series([*map(code, each)]) for each in (outside, outside.values()))
        message = f"Codex ignores {keys} here. Write {meant}."
        yield Hit(path, line, line, message, subjects(outside))


def _dropped_values(interface: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each key whose value Codex does not keep, with the reason."""
    for key, most in facts()["skill_metadata"]["max_characters"].items():
        if (length := len(" ".join(str(interface.get(key)).split()))) > most:
            yield key, f"it has {length:,} characters, and the limit is {most:,}"
    colour = interface.get("brand_color", "")
    if colour != "" and not COLOUR.fullmatch(str(colour).strip()):
        yield "brand_color", 'it must be six hex digits in quotes, such as `"#3B82F6"`'


def _icon_problem(site: Site, folder: str, path: str) -> str | None:
    """A clause on why no icon is shown. A plugin's skill may also use the plugin's `assets`."""
    place = posixpath.normpath(posixpath.join(folder, path))
    if ".." in path.split("/"):
        roots = (above for above in upwards(folder) if _is_plugin(site.project.names(above)))
        homes = [join(root, "assets") for root in roots]
    else:
        homes = [join(folder, "assets")]
    if not any(lies_in(place, home) for home in homes):
        return "lies outside `assets/`"
    return "does not exist" if is_gone(site, place) else None


def _is_plugin(names: list[str]) -> bool:
    return any(name.endswith(("-plugin", "plugin.json")) for name in names)
