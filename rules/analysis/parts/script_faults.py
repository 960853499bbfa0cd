"""Why a hook's or a server's script cannot start."""

import posixpath
import re
import shlex
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from rules.analysis.parts.git_ignored import ignoring_file
from rules.analysis.parts.inventory import configured_parts
from rules.analysis.parts.misfits import paths_astray, wrong_reader
from rules.analysis.parts.scripts import SHELLS, ScriptUse, path_of, script_uses, scripts_of
from rules.formats.frontmatter import Lines
from rules.hosts import part_source
from rules.model.fix import Fix, decode
from rules.model.parts import Launch, Part, PartKind
from rules.model.paths import lies_in, upwards
from rules.model.snapshot import Mode, Snapshot, Unreadable
from rules.model.view import View
from rules.model.words import code

# What a build or an install makes, or what each person keeps for themselves.
UNTRACKED = re.compile(
    r"(?:^|/)(?:dist|build|out|target|bin|node_modules|vendor|\.?venv|tmp)/|\blocal\b"
    r"|(?:^|/)(?:\.?gen|_build|\.cache)/|(?<![a-z])generated(?![a-z])"
    r"|(?:^|/)\.env(?:rc|\.\w+)?$"
)
# These add the ending themselves to a script that is named without one.
GUESS_ENDINGS = ("node", "tsx", "ts-node")
SAVE_WITH_LF = "Save it with LF line endings"
# What an interpreter ends with when it finds no script. That of `sh` depends on which shell it is.
NOT_FOUND = {"python": 2, "perl": 2, "node": 1, "ruby": 1, "php": 1, "bash": 127, "": 127}


class ScriptFault(NamedTuple):
    cause: str
    path: str  # where to mend it
    line: int
    reason: str
    remedy: str
    exit_code: int | None = 127  # None where it depends on the script
    is_certain: bool = True
    fixes: Callable[[], Iterable[Fix]] | None = None


def script_faults(view: View, part: Part) -> Iterator[ScriptFault]:
    launch = part.launch
    if launch and part.kind is PartKind.HOOK and (slip := _slip(launch.script)):
        reason, remedy = f"its command is not valid shell, as {slip}", "Correct the command."
        cause = f"syntax:{part.name}:{slip}"
        yield ScriptFault(
            cause, part.path, part.line, reason, remedy, exit_code=None, is_certain=False
        )
    elif launch and part.kind in (PartKind.HOOK, PartKind.SERVER):
        for use in script_uses(launch):
            is_clear = launch.is_observed or use.variable
            if is_clear and (fault := _Script(view, part, launch, use).fault()):
                yield fault._replace(is_certain=fault.is_certain and launch.is_observed)
        yield from _astray(view, part, launch)


def _astray(view: View, part: Part, launch: Launch) -> Iterator[ScriptFault]:
    """A project may mean the copy in each user's home, unless the change turns it to that."""
    if not launch.folders or not launch.is_observed:
        return
    anchor, root = next(iter(launch.folders.items()))
    for each in paths_astray(view.fleet.sources.project, launch, root):
        if part.owner.kind != "plugin":
            is_set = (root, each.variable) in view.fact(configured_parts).variables
            is_lost = each.is_personal or _ran_before(view, part, each.path)
            if each.variable == "PWD" or is_set or not is_lost:
                continue
        meant = f"${{{anchor}}}/{posixpath.relpath(each.path, root or '.')}"
        reason = f"{code(each.written)} does not lead to {code(each.path)} for whoever uses it"
        cause, remedy = f"astray:{each.path}", f"Write {code(meant)}."
        yield ScriptFault(cause, part.path, part.line, reason, remedy, None, is_certain=False)


def _ran_before(view: View, part: Part, script: str) -> bool:
    earlier = view.before.fact(configured_parts).found if view.before else ()
    same = [each.launch for each in earlier if each.path == part.path]
    return part.launch not in same and any(script in scripts_of(launch) for launch in same)


def _slip(script: str) -> str | None:
    from rules.formats.shell.slips import sure_slip  # late: most projects have no hook

    return sure_slip(script)


def rewritten(view: View, part: Part, before: str, after: str) -> list[Fix]:
    """The edit that replaces one text value of a part, on its line or on one soon after."""
    data = view.fleet.sources.read(part.path)
    edits = (
        part_source.reword(data, line, before, after) for line in range(part.line, part.line + 10)
    )
    return next(filter(None, edits), [])


def with_line_feeds(data: bytes) -> list[Fix]:
    return Lines.of(data).rewrite(SAVE_WITH_LF, decode(data).replace("\r\n", "\n"))


class _Script(NamedTuple):
    view: View
    part: Part
    launch: Launch
    use: ScriptUse

    @property
    def project(self) -> Snapshot:
        return self.view.fleet.sources.project

    @property
    def is_installed(self) -> bool:
        """Whether it runs from a copy of its plugin."""
        return self.launch.start is None or self.part.owner.kind == "plugin"

    def fault(self) -> ScriptFault | None:
        use, launch = self.use, self.launch
        if use.variable in launch.unset and f"{use.variable}:" not in use.text:
            return self._unset()
        if use.is_unexpanded and use.variable in launch.folders and not launch.is_filled_in:
            reason = f"single quotes keep {code('$' + use.variable)} from being filled in"
            fixes = self._writing(use.text)
            return self._at_command("unexpanded", reason, "Use double quotes.", fixes)
        if use.is_relative and launch.start is None:
            return self._relative()
        path = path_of(use, launch)
        if path is None:
            return None
        if use.variable and self.is_installed and not self._stays_inside(path):
            reason = f"{code(use.text)} lies outside the plugin, and is not installed with it"
            return self._at_command("outside", reason, "Move the file into the plugin.")
        if path.startswith(".."):
            return None
        return self._unfit(path) if self.project.exists(path) else self._missing(path)

    def _stays_inside(self, path: str) -> bool:
        return lies_in(path, self.launch.folders[self.use.variable]) and not path.startswith("..")

    def _at_command(
        self, cause: str, reason: str, remedy: str, fixes: Callable[[], list[Fix]] | None = None
    ) -> ScriptFault:
        """The fault of a path that leads to no file."""
        exit_code = NOT_FOUND.get(self.use.runner.rstrip("0123456789.") or self.use.runner)
        path, line = self.part.path, self.part.line
        cause = f"{cause}:{self.use.rest}"
        return ScriptFault(cause, path, line, reason, remedy, exit_code, fixes=fixes)

    def _writing(self, word: str) -> Callable[[], list[Fix]]:
        """The edit that puts this word in the script's place."""
        script = self.launch.script
        start, end = self.use.span
        if script:
            before, after = script, f'{script[:start]}"{word}"{script[end:]}'
        else:
            before, after = self.use.text, word
        return lambda: rewritten(self.view, self.part, before, after)

    def _anchored(self) -> str | None:
        """The path from one of the host's variables at which the file does lie."""
        rest = posixpath.normpath(self.use.rest)
        for variable, folder in self.launch.folders.items():
            if posixpath.normpath(posixpath.join(folder, rest)) in self.project.entries:
                return f"${{{variable}}}/{rest}"
        return None

    def _unset(self) -> ScriptFault | None:
        if self.use.is_optional or f"{self.use.variable}=" in self.launch.script:
            return None
        given = self.view.fact(configured_parts).variables
        if not self.is_installed and (self.part.owner.root, self.use.variable) in given:
            return None
        reason = f"{code('$' + self.use.variable)} is not set here"
        if meant := self._anchored():
            return self._at_command("unset", reason, f"Write {code(meant)}.", self._writing(meant))
        anchors = [f"${{{name}}}" for name in self.launch.folders]
        anchor = next(iter(anchors), "$(git rev-parse --show-toplevel)")
        return self._at_command("unset", reason, f"Start the path with {code(anchor)}.")

    def _relative(self) -> ScriptFault | None:
        meant = self._anchored() if self.use.is_placed else None
        if meant is None:
            return None  # it may well be a file of the user's project
        reason = f"{code(self.use.text)} is looked for in the user's project, not in the plugin"
        return self._at_command("relative", reason, f"Write {code(meant)}.", self._writing(meant))

    def _missing(self, path: str) -> ScriptFault | None:
        entries = self.project.entries
        if any(entries[p].mode is not Mode.FILE for p in upwards(path) if p in entries):
            return None  # behind a submodule, or a link that leaves the repository
        if self.use.runner in GUESS_ENDINGS and {f"{path}.js", f"{path}.ts"} & entries.keys():
            return None
        before = self.view.before
        was_there = before is not None and before.fleet.sources.project.exists(path)
        is_doubtful = not was_there and (self.use.is_optional or UNTRACKED.search(self.use.rest))
        is_shipped = self.is_installed and not self.use.is_optional
        if is_doubtful and (not is_shipped or "node_modules" in path or "venv" in path):
            return None
        reason = f"this change removes {code(path)}" if was_there else f"there is no {code(path)}"
        remedy, fixes = "Correct the path, or add the file.", None
        if word := self._moved(path):
            remedy, fixes = f"Write {code(word)}.", self._writing(word)
        elif ignoring := ignoring_file(self.project, path):
            reason += f", which {code(ignoring)} keeps out of git"
            remedy = "Commit the file, unless everyone generates it first."
            is_doubtful = True
        fault = self._at_command("missing", reason, remedy, fixes)
        if self.use.is_optional:
            fault = fault._replace(exit_code=None)
        # Settings in a subfolder may be a template, whose scripts come from elsewhere.
        is_template = not (was_there or self.is_installed) and self.part.owner.root
        return fault._replace(is_certain=not (is_doubtful or is_template))

    def _moved(self, path: str) -> str | None:
        """The word for the one file that this path surely meant."""
        home = path_of(self.use._replace(rest="."), self.launch)
        home = "" if home in (None, ".") else str(home)
        folder, name = posixpath.split(path)
        found = [posixpath.join(each, name) for each in self.project.holders.get(name, ())]
        if self.view.before:
            before = self.view.before.fleet.sources.project
            added = (p for p in self.view.changed if p not in before.entries)
            found += [p for p in added if _same_content(before, path, self.project, p)]
        siblings = self.project.folders.get(folder, ())
        found += [posixpath.join(folder, each) for each in siblings if each.lower() == name.lower()]
        found = [each for each in {*found} if lies_in(each, home) and each in self.project.entries]
        if len(found) != 1:
            return None
        anchor = self.use.text.removesuffix(self.use.rest) or "./"
        return anchor + found[0].removeprefix(home).lstrip("/")

    def _unfit(self, path: str) -> ScriptFault | None:
        """The fault of a file that is there."""
        runner, config_path = self.use.runner, self.part.path
        with suppress(Unreadable):
            entry = self.project.entry(path)
            is_made_fit = "chmod" in self.launch.script or not self.launch.needs_mode
            if not runner and entry.is_executable is False and not is_made_fit:
                reason = f"{code(path)} is not executable"
                command = f"git update-index --chmod=+x {shlex.quote(entry.path)}"
                remedy = f"Run {code(command, 300)}."
                return ScriptFault(
                    f"mode:{config_path}", entry.path, 1, reason, remedy, exit_code=126
                )
            if (not runner or runner in SHELLS) and self.project.parsed(path, _starts_with_crlf):
                return self._crlf(entry.path, f"crlf:{config_path}")
            if not runner and self.project.parsed(path, _has_hidden_interpreter):
                reason = f"a byte order mark hides the `#!` line of {code(path)}"
                remedy = "Save it as UTF-8 without the mark."
                return ScriptFault(
                    f"bom:{config_path}",
                    entry.path,
                    1,
                    reason,
                    remedy,
                    exit_code=None,
                    is_certain=False,
                )
            if misfit := self.project.parsed(path, wrong_reader, path, runner):
                reason, remedy = f"{code(path)} {misfit[0]}", misfit[1]
                # Where the command names no interpreter, the script's first line is at fault.
                where = (config_path, self.part.line) if runner else (entry.path, 1)
                return ScriptFault(f"reader:{path}", *where, reason, remedy, None, is_certain=False)
        return None

    def _crlf(self, path: str, cause: str) -> ScriptFault:
        data = self.project.read(path)
        is_unstarted = not self.use.runner and data.startswith(b"#!")
        # Then git has most likely converted the whole checkout, and not the repository's copy.
        is_converted = b"\r\n" in self.view.fleet.sources.read(self.part.path)
        return ScriptFault(
            cause,
            path,
            line=1,
            reason=f"{code(path)} is saved with CRLF, which a shell on Linux or macOS misreads",
            remedy=f"{SAVE_WITH_LF}, and keep them with `eol=lf` in `.gitattributes`.",
            exit_code=127 if is_unstarted else None,
            is_certain=is_unstarted and not is_converted,
            fixes=lambda: with_line_feeds(data),
        )


def _starts_with_crlf(data: bytes) -> bool:
    return data[:500].partition(b"\n")[0].endswith(b"\r") and b"\0" not in data[:500]


def _has_hidden_interpreter(data: bytes) -> bool:
    """Whether a byte order mark hides a `#!` line that names something other than a shell.

    A shell then runs the file itself, which does a shell script no harm.
    """
    first = data[:500].partition(b"\n")[0]
    return first.startswith(BOM_UTF8 + b"#!") and not re.search(rb"sh\b", first)


def _same_content(before: Snapshot, path_before: str, after: Snapshot, path_after: str) -> bool:
    try:
        entry_before, entry_after = before.entry(path_before), after.entry(path_after)
        return entry_before.size == entry_after.size and before.read(path_before) == after.read(
            path_after
        )
    except Unreadable:
        return False
