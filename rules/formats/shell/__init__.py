"""The shell reader: the simple commands that a script holds, wherever they stand. Nothing is run.

    script = read_shell("cd app && sudo git push")
    [command.name for command in script.commands]  # ["cd", "sudo", "git"]

Check `script.problem` before you conclude that a command is absent.
"""

from rules.formats.shell.model import (
    Assignment,
    Expansion,
    ExpansionKind,
    Nesting,
    Redirection,
    ShellCommand,
    ShellProblem,
    ShellScript,
    Word,
)
from rules.formats.shell.reader import read_shell

__all__ = [
    "Assignment",
    "Expansion",
    "ExpansionKind",
    "Nesting",
    "Redirection",
    "ShellCommand",
    "ShellProblem",
    "ShellScript",
    "Word",
    "read_shell",
]
