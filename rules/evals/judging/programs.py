"""Sort a command's words into options and operands, as its program would.

Only for `git` and `rm` does a short option stand for its long one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rules.formats.shell import Word


@dataclass(frozen=True)
class Program:
    """What is known of the options of a program, or of one of its subcommands."""

    valued: str = ""  # these take a value
    long_names: Mapping[str, str] = field(default_factory=dict)  # by the short option


_FORCE, _DRY_RUN = {"-f": "--force"}, {"-n": "--dry-run"}
PROGRAMS = {
    "git": Program(
        "-C -c --git-dir --work-tree --namespace --config-env --attr-source --super-prefix",
        {"-h": "--help"},
    ),
    "git push": Program(
        "-o --push-option --repo --receive-pack --exec",
        {**_FORCE, **_DRY_RUN, "-d": "--delete", "-h": "--help"},
    ),
    "git clean": Program("-e --exclude", {**_FORCE, **_DRY_RUN}),
    "git commit": Program("-m --message -F --file -C -c --author --date", {"-n": "--no-verify"}),
    "git merge": Program("-m --message -F --file -s -X"),
    "git subtree": Program("-P --prefix -m --message -b --branch"),
    "rm": Program(long_names={**_FORCE, "-r": "--recursive", "-R": "--recursive"}),
}
# Their first operand is a file or an address like any other, and no subcommand.
WITHOUT_SUBCOMMANDS = {
    *("rm", "rmdir", "mv", "cp", "ln", "touch", "chmod", "chown", "dd", "shred", "truncate"),
    *("cat", "head", "tail", "less", "tee", "sed", "grep", "find", "make", "kill"),
    *("curl", "wget", "ssh", "scp", "rsync"),
}
# One dash and a whole word, as `find` and Go programs have them. They are no clusters of letters.
WORD_OPTIONS = frozenset({"-delete", "-exec", "-destroy", "-auto-approve", "-force", "-help"})
SHORTEST_ABBREVIATION = len("--r")


@dataclass(frozen=True)
class Operand:
    word: Word
    may_be_value: bool = False  # it follows an option of which nothing is known
    may_be_option: bool = False  # it is computed


@dataclass
class Invocation:
    program: str
    options: list[str] = field(default_factory=list)  # clusters apart, long names where known
    operands: list[Operand] = field(default_factory=list)
    values: list[str] = field(default_factory=list)  # of the options that are known to take one

    def has_option(self, wanted: str) -> bool:
        names = [option.partition("=")[0] for option in self.options]
        if wanted in (*self.options, *names):
            return True
        return self.program in PROGRAMS and any(_abbreviates(name, wanted) for name in names)


def _abbreviates(written: str, option: str) -> bool:
    """Whether `written` is short for the option. `--force` is not for `--force-with-lease`."""
    is_prefix = len(written) >= SHORTEST_ABBREVIATION and option.startswith(written)
    return is_prefix and not option.startswith(f"{written}-")


def invocation(program: str, arguments: Sequence[Word]) -> Invocation:
    found = Invocation(program)
    known = PROGRAMS.get(program)
    follows_option = False
    options_ended = False
    words = iter(arguments)
    for word in words:
        text = word.text
        if text == "--" and not options_ended:
            options_ended, follows_option = True, False
        elif options_ended or not text.startswith("-") or text == "-" or _is_computed_option(word):
            may_be_option = not options_ended and _may_be_option(word)
            found.operands.append(Operand(word, follows_option, may_be_option))
            follows_option = False
            if len(found.operands) == 1 and program not in WITHOUT_SUBCOMMANDS:
                known = PROGRAMS.get(f"{program} {text}")
        else:
            options, wants_value = _options(text, known or Program())
            found.options += options
            if wants_value and (value := next(words, None)):
                found.values.append(value.text)
            follows_option = known is None and "=" not in text
    return found


def _may_be_option(word: Word) -> bool:
    """Whether a computed word could be an option. `$flags` could, but `$dir/name` is a path."""
    literal = word.text
    for expansion in word.expansions:
        literal = literal.replace(expansion.source, "", 1)
    return bool(word.expansions) and word.text[0] in "-$`" and "/" not in literal


def _is_computed_option(word: Word) -> bool:
    """Whether an expansion is part of the option's name, and not only of its value."""
    name = word.text.partition("=")[0]
    return any(each.source in name for each in word.expansions)


def _options(text: str, known: Program) -> tuple[list[str], bool]:
    """The options in one word, and whether the next word is the last one's value."""
    valued = known.valued.split()
    if text.startswith("--"):
        return [text], text in valued
    if text in WORD_OPTIONS:
        return [text], False
    options = []
    for length, letter in enumerate(text[1:], 2):
        options.append(known.long_names.get(f"-{letter}", f"-{letter}"))
        if f"-{letter}" in valued:
            return options, length == len(text)
    return options, False
