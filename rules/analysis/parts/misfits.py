"""Scripts that are in the repository, and that a command looks for elsewhere or starts wrongly."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from rules.formats.patterns import late
from rules.model.parts import Launch
from rules.model.paths import join
from rules.model.snapshot import Snapshot

SCRIPT_PATH = late(
    r"""(?<![\w/.}-])(?P<start>~|\$(?P<bare>\w+)|\$\{(?P<braced>\w+)\}|/(?:Users|home)/[\w.-]+)
        "?/(?P<rest>[\w./-]{1,200}\.(?:sh|py|[cm]?js|ts))(?![\w./-])""",
    re.VERBOSE,
)
# With one of these, the command may put the script there, look for it, or do without it.
PREPARED = late(r"\|\||\[|\b(?:test|cp|ln|install|for|read|source|eval)\s|(?:^|[;&]\s*)\. ")
LANGUAGES = {
    "Python": (("python",), (".py",)),
    "JavaScript": (("node",), (".js", ".mjs", ".cjs")),
    "shell": (("sh", "bash", "zsh"), (".sh", ".bash")),
}
BASH_ONLY = late(
    r"(?m)^[ \t]*(?:(?:if|elif|while) (?:! )?\[\[ |(?:local |declare )?\w+=\(|source \S)"
    r"|^[^#\n]*\$\{BASH_SOURCE\["
)
# It asks which shell runs it, starts again in `bash`, or holds text for another program.
MINDS_ITS_SHELL = late(r"BASH_VERSION|\bexec \S*(?:env )?bash\b|<<|\bawk\b[^'\n]*'[^'\n]*\n")


class Astray(NamedTuple):
    written: str
    variable: str  # empty for a home folder
    path: str  # where the script does lie
    is_personal: bool  # it names one person's home folder


def paths_astray(project: Snapshot, launch: Launch, root: str) -> Iterator[Astray]:
    """Paths that end like a script under `root`, and start where the host does not put it."""
    text = launch.script or " ".join(launch.words)
    if "/" not in text or PREPARED.search(text):
        return
    given = " ".join((text, *launch.environment))
    for match in SCRIPT_PATH.finditer(text):
        variable = match["bare"] or match["braced"] or ""
        is_judged = variable in launch.folders or variable in launch.unset
        is_set = f"{variable}=" in given or (variable == "PWD" and "cd " in text)
        if variable and (is_judged or is_set or "DATA" in variable):
            continue
        names = match["rest"].split("/")
        # Of a longer path, the last name alone says too little.
        tails = ("/".join(names[start:]) for start in range(max(len(names) - 1, 1)))
        if path := next((p for tail in tails if (p := join(root, tail)) in project.entries), None):
            yield Astray(match[0].replace('"', ""), variable, path, match["start"][0] == "/")


def wrong_reader(data: bytes, path: str, runner: str) -> tuple[str, str] | None:
    """Why the program that is given a script cannot read it, and the remedy.

    `runner` is empty where the script is started directly.
    """
    first = data[:200].partition(b"\n")[0].decode(errors="replace")
    ending, runner = posixpath.splitext(path)[1], runner.rstrip("0123456789.")
    written = next((name for name, (_, ends) in LANGUAGES.items() if ending in ends), None)
    read = next((name for name, (programs, _) in LANGUAGES.items() if runner in programs), None)
    has_line = first.lstrip("\ufeff").startswith("#!")
    if written is None or not data.strip():
        return None
    if not runner and not has_line and written != "shell":
        return f"is {written} with no `#!` line, so a shell tries to run it", "Add that line."
    # The ending alone may mislead, and some scripts are written for two readers.
    if read and read != written and not (has_line and runner in first):
        return f"is {written}, and is given to `{runner}`", "Name the script's own interpreter."
    is_for_sh = runner == "sh" or (not runner and has_line and first.endswith(("/sh", " sh")))
    text = data.decode(errors="replace") if is_for_sh else ""
    if not MINDS_ITS_SHELL.search(text) and BASH_ONLY.search(text):
        reason = "has syntax that only `bash` reads, and is run by `sh`, which fails on Debian"
        return reason, "Run it with `bash`."
    return None
