"""Paths that lead to a file in the repository, and to none where the prompt is used."""

import posixpath
import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from rules.analysis.prompts.dead_ends import COMMON_NAMES, is_example
from rules.analysis.prompts.path_words import MAX_WORDS, PathWord, around, may_be_absent, path_words
from rules.analysis.prompts.paths import locate, relative
from rules.formats.markdown import Markdown, read_markdown
from rules.formats.patterns import late
from rules.hosts.registry import host_of
from rules.model.definition import Definition, Kind, Scope
from rules.model.fleet import Fleet
from rules.model.paths import join, lies_in

# Words before a path which show that the model is to run the file, or to read it.
RUN = late(
    r"""(?:\b(?:python3?|bash|sh|zsh|node|bun|deno\ run|uv\ run|tsx|source|cat|[Rr]un|[Ee]xecute)
      (?:\ -[\w-]+)*:?\ )[`"']*\Z""",
    re.VERBOSE,
)
READ = late(
    r"\b(?:read|load|follow|consult|open)(?: [\w'-]+){0,5}:? [`\"'*]*(?:\[[^\]]*\]\()?\Z",
    re.IGNORECASE,
)
CITED = late(r"\b(?:see|refer to)(?: the)?:? \[[^\]]*\]\(\Z", re.IGNORECASE)
# A prompt that says where its paths start, or how to get there, has dealt with the matter.
ORIENTED = late(
    r"\b(?:relative to|resolved? (?:from|against)|from) (?:this|the) [\w' ]{0,20}(?:plugin|skill)"
    r"|\bcd [\"']?\$",
    re.IGNORECASE,
)

# Somebody's home folder, but for the names that stand for anybody's or for a container's.
HOMES = ("/Users/", "/home/")
IN_A_HOME = late(
    r"""(?<![\w./~}:-])(?P<link>file://)?/(?P<homes>Users|home)/
      (?!(?i:\w*(?:user|name|example)\w*|you\w*|my\w*|me|x+|foo|test|dev\w*|shared|admin|app|node
        |runner|vscode|ubuntu|agent|sandbox|alice|bob|j(?:ohn|ane)\w*)/)
      [^\W\d][\w.-]*/(?P<rest>[\w./-]{1,200}\.[A-Za-z]\w*)""",
    re.VERBOSE,
)
# A line that warns of such paths.
AGAINST_HOMES = late(r"(?i)\b(?:absolute|avoid|bad|hard-?cod\w+|incorrect|wrong)\b|\u274c")


class Snag(Enum):
    OUTSIDE = auto()  # the file lies outside the plugin's folder
    RELATIVE = auto()  # the path is taken from the user's project
    BY_HAND = auto()  # the path is that of a skill which was copied into a host's folder
    UNREPLACED = auto()  # the host does not replace the variable, and the shell has no such one
    PERSONAL = auto()  # the path is that of one person's checkout


class Stranded(NamedTuple):
    line: int
    written: str
    snag: Snag
    mended: str | None  # what to write in its place


def find_stranded(fleet: Fleet, prompt: Definition) -> Iterator[Stranded]:
    """For one host's reading. Each path's file is there, so an example seldom draws one."""
    layout, page = host_of(prompt).layout, read_markdown(prompt.document)
    in_plugin = prompt.scope is Scope.PLUGIN
    variables = [name for name in (layout.skill_variable, layout.plugin_variable) if name]
    # The host's variables start alike, and so do those that authors only suppose it has.
    family = tuple(name.rsplit("_", 1)[0] for name in variables)
    if any(home in page.text for home in HOMES):
        yield from _PathJudge(fleet, prompt, page).personal()
    if not in_plugin and not any(start in page.text for start in family):
        return
    judge = _PathJudge(fleet, prompt, page)
    for word in page.derive(path_words):
        found = judge.with_variable(word) if word.variable.startswith(family) else None
        if in_plugin and not found:
            found = judge.outside(word) or judge.by_hand(word) or judge.relative(word)
        if found and not (is_example(page, word) or may_be_absent(page.line_at(word.offset), word)):
            yield Stranded(page.number(word.offset), word.written, *found)


Verdict = tuple[Snag, str | None] | None


class _PathJudge:
    def __init__(self, fleet: Fleet, prompt: Definition, page: Markdown) -> None:
        self.project, self.prompt, self.page = fleet.sources.project, prompt, page
        self.layout = host_of(prompt).layout
        self.folder = posixpath.dirname(prompt.path)
        self.replaced: dict[str, str] = {}  # each variable that the host replaces, to its folder
        if prompt.folder is not None and self.layout.skill_variable:
            self.replaced[self.layout.skill_variable] = prompt.folder
        if prompt.scope is Scope.PLUGIN and self.layout.plugin_variable:
            self.replaced[self.layout.plugin_variable] = prompt.root

    def with_variable(self, word: PathWord) -> Verdict:
        name = word.variable
        if name in self.replaced and word.anchor.startswith(f"${{{name}}}"):
            return None
        if name in self.layout.other_variables:
            return None
        if re.search(rf"(?<![\w$]){name}=", self.page.text) or "-" in word.anchor:
            return None  # the prompt sets it, or gives it a default
        starts = [self.replaced[name]] if name in self.replaced else self._likely_starts()
        path = self._file(word.path, *starts)
        if path is None:
            return None
        if name in self.replaced:
            return Snag.UNREPLACED, word.written.replace(f"${name}", f"${{{name}}}", 1)
        return Snag.UNREPLACED, None if '"' in word.anchor else self._anchored(path, word)

    def personal(self) -> Iterator[Stranded]:
        """Paths in one person's home folder. On Linux that may be a server's, so it takes more."""
        for match in islice(IN_A_HOME.finditer(self.page.text), MAX_WORDS):
            word, names = PathWord(match.start(), "", "", match[0]), match["rest"].split("/")
            tails = ("/".join(names[start:]) for start in range(1, len(names) - 1))
            path = next((tail for tail in tails if tail in self.project.entries), None)
            if path is None and (match["homes"] == "home" or self.page.region_at(word.offset)):
                continue
            line = self.page.line_at(word.offset)
            if is_example(self.page, word) or may_be_absent(line, word):
                continue
            if AGAINST_HOMES.search(line.text.replace(word.path, "")):
                continue
            mended = self._shared(path, word) if path and not match["link"] else None
            yield Stranded(self.page.number(word.offset), word.path, Snag.PERSONAL, mended)

    def _shared(self, path: str, word: PathWord) -> str | None:
        """The path as it holds for everybody who uses the prompt."""
        anchored, root = self._anchored(path, word), self.prompt.root
        if anchored is None and self.prompt.scope is Scope.PROJECT and lies_in(path, root):
            return relative(path, root, word.path)
        return anchored

    def _likely_starts(self) -> list[str]:
        """For a variable that stands for nothing here: its folder, or the one above its kind's."""
        above = posixpath.dirname(self.folder)
        return [self.folder, above, posixpath.dirname(above)]

    def outside(self, word: PathWord) -> Verdict:
        start = self.replaced.get(word.variable) if word.anchor else self.folder
        if start is None or "../" not in word.path:
            return None
        path = self._file(word.path, start)
        if not path or lies_in(path, self.prompt.root):
            return None
        before, _ = around(self.page.line_at(word.offset), word)
        is_cited = CITED.search(before) and word.name.lower() not in COMMON_NAMES
        return (Snag.OUTSIDE, None) if word.anchor or is_cited or self._is_used(word) else None

    def by_hand(self, word: PathWord) -> Verdict:
        if word.anchor not in ("", "~/") and word.variable != "HOME":
            return None
        homes = self.layout.homes.get(Kind.SKILL, ())
        home = next((home for home in homes if word.path.startswith(f"{home}/")), None)
        if home is None or not word.has_extension:
            return None
        skills = posixpath.dirname(self.folder) if self.prompt.folder is not None else None
        inner = word.path.removeprefix(f"{home}/")
        path = self._file(inner, skills, join(self.prompt.root, "skills"))
        if path and path != word.path and lies_in(path, self.prompt.root) and self._is_used(word):
            return Snag.BY_HAND, self._anchored(path, word)
        return None

    def relative(self, word: PathWord) -> Verdict:
        """A skill is told its own folder, so only its paths from elsewhere are at fault."""
        if word.anchor or not word.has_extension:
            return None
        if self.prompt.folder is not None and self._file(word.path, self.folder):
            return None
        if not self.layout.plugin_variable and self.prompt.kind is not Kind.COMMAND:
            return None  # the host may tell the model where the prompt lies
        path = self._file(word.path, self.folder, self.prompt.root, "")
        if not path or not lies_in(path, self.prompt.root) or not self._is_plugins_own(path, word):
            return None
        if self._is_used(word) and not ORIENTED.search(self.page.text):
            return Snag.RELATIVE, self._anchored(path, word)
        return None

    def _is_plugins_own(self, path: str, word: PathWord) -> bool:
        """A plugin at the root shares its folder with a project that its prompts may speak of."""
        if self.prompt.root:
            return "/" in word.path.strip("./") or word.name.lower() not in COMMON_NAMES
        before, _ = around(self.page.line_at(word.offset), word)
        is_script = path.endswith((".js", ".mjs", ".py", ".sh", ".ts"))
        is_run = (
            (self.prompt.kind is Kind.COMMAND or is_script) and "/" in path and RUN.search(before)
        )
        return bool(is_run) or path.startswith(tuple(f"{kind}s/" for kind in Kind))

    def _file(self, written: str, *starts: str | None) -> str | None:
        paths = (locate(start, written) for start in starts if start is not None)
        return next((p for p in paths if p and p != "." and self.project.exists(p)), None)

    def _is_used(self, word: PathWord) -> bool:
        before, _ = around(self.page.line_at(word.offset), word)
        starts_a_command = self.page.region_at(word.offset) and not before.strip(" \t\"'")
        is_run = RUN.search(before) or (starts_a_command and word.path.endswith((".sh", ".py")))
        return bool(word.sign or is_run or READ.search(before))

    def _anchored(self, path: str, word: PathWord) -> str | None:
        """The path by way of the nearest variable that the host replaces."""
        for name, folder in self.replaced.items():
            if lies_in(path, folder):
                return f"${{{name}}}/{relative(path, folder, word.path.removeprefix('./'))}"
        return None
