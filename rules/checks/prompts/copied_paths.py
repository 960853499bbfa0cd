"""A further check of `install-path`: a plugin that looks for its files in the host's folder."""

from collections.abc import Iterator
from dataclasses import replace

from rules.analysis.prompts.dead_ends import COMMON_NAMES, is_example
from rules.analysis.prompts.installed import READ, RUN
from rules.analysis.prompts.model import Missing
from rules.analysis.prompts.path_words import PathWord, around, may_be_absent, path_words
from rules.checks.paths import path_spots
from rules.checks.prompts import install_path
from rules.checks.spots import gather
from rules.formats.markdown import read_markdown
from rules.formats.patterns import late
from rules.hosts.registry import host_of
from rules.model.definition import Definition, Scope
from rules.model.finding import Hit, SharedCause
from rules.model.paths import join
from rules.model.rule import ALL_PROMPTS, Reach, part_of
from rules.model.snapshot import Snapshot
from rules.model.view import View
from rules.model.words import code

# A prompt that puts files there means what it says.
COPIES = late(r"(?i)\b(?:cp|ln|copy|copie[sd]|symlink|scaffold\w*)\b")


@part_of("install-path", reach=Reach.FILE, kinds=ALL_PROMPTS)
def check(view: View) -> Iterator[Hit]:
    project = view.fleet.sources.project
    shipped = (d for d in view.sound() if d.scope is Scope.PLUGIN)
    found = {d.path: (d, dead) for d in shipped if (dead := list(_in_hosts_folder(project, d)))}
    told = {hit.path for hit in install_path.check(replace(view, paths=frozenset(found)))}
    for prompt, dead in (each for path, each in found.items() if path not in told):
        yield from _hits(prompt, dead)


def _hits(prompt: Definition, dead: list[Missing]) -> Iterator[Hit]:
    cause = SharedCause(f"{prompt.root} copied", "Paths fail in the same way")
    return gather(prompt.path, list(path_spots(prompt.document, dead, _fault, lambda _: cause)), "")


def _in_hosts_folder(project: Snapshot, prompt: Definition) -> Iterator[Missing]:
    layout, body = host_of(prompt).layout, prompt.document.body
    folders = tuple(f"{folder}/" for folder in layout.folders)
    if not layout.plugin_variable or not any(folder in body for folder in folders):
        return
    page = read_markdown(prompt.document)
    for word in page.derive(path_words):
        is_there = word.anchor in ("", "~/") or word.variable == "HOME"
        if not is_there or not word.path.startswith(folders) or project.exists(word.path):
            continue
        inner, line = _own_file(project, prompt.root, word), page.line_at(word.offset)
        before, _ = around(line, word)
        if not inner or not (RUN.search(before) or READ.search(before)) or COPIES.search(body):
            continue
        if not (is_example(page, word) or may_be_absent(line, word)):
            meant = f"${{{layout.plugin_variable}}}/{inner}"
            yield Missing(line.number, word.written, join(prompt.root, inner), meant)


def _own_file(project: Snapshot, root: str, word: PathWord) -> str | None:
    """The end of the path, with a folder in it, that leads from the plugin's root to a file."""
    names = word.path.split("/")
    tails = ("/".join(names[start:]) for start in range(1, len(names) - 1))
    found = next((tail for tail in tails if join(root, tail) in project.entries), None)
    return None if word.name.lower() in COMMON_NAMES else found


def _fault(missing: Missing) -> str:
    return f"Installing the plugin puts no file at {code(missing.written)}."
