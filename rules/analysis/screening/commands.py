"""Shell commands that run code which is not on the page: they decode it, or they download it."""

import re
from collections.abc import Iterator, Sequence

from rules.analysis.screening.calls import ADDRESS, UnseenCode, in_other_code, payload_in
from rules.analysis.screening.signs import FETCHERS
from rules.formats.patterns import late
from rules.formats.shell import ExpansionKind, Nesting, ShellCommand, Word, read_shell
from rules.formats.shell.launchers import SHELLS, STANDARD_INPUT

MOST_COMMANDS = 2000  # of one script
FETCHER = late(rf"(?:{FETCHERS})(?:\.exe)?", re.IGNORECASE)
INTERPRETER = late(r"python[\d.]*|node|ruby|perl|php|pwsh|powershell")
INLINE_CODE = ("-c", "-e", "-r", "--eval")
# By program, the option that makes it decode.
DECODING = {
    **dict.fromkeys(("base64", "base32", "basenc"), r"-[a-zA-Z]?[dD][a-z]?|--decode"),
    "xxd": r"-p?r\w*",
    "openssl": "-d",
    **dict.fromkeys(("echo", "printf"), r".*(?:\\x[0-9a-fA-F]{2}|\\[0-7]{3}){4}.*"),
}
VERIFIERS = frozenset({"sha256sum", "sha512sum", "shasum", "gpg", "cosign", "minisign"})
HOST = late(r"[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|io|dev|ai|app|run)|\d+(?:\.\d+){3}")


def in_shell(script: str) -> list[UnseenCode]:
    """What a POSIX shell script runs unseen, with what the interpreters that it starts do."""
    return _in_commands(read_shell(script).commands[:MOST_COMMANDS])


def in_whole_script(script: str) -> list[UnseenCode] | None:
    """As `in_shell`, but None if the script is too long or cannot be parsed."""
    read = read_shell(script)
    is_whole = not read.problem and len(read.commands) <= MOST_COMMANDS
    return _in_commands(read.commands) if is_whole else None


def _in_commands(commands: Sequence[ShellCommand]) -> list[UnseenCode]:
    found = []
    for command in commands:
        sources = list(_script_sources(command, commands))
        if decoder := next(filter(_decodes, sources), None):
            feeding = _with_variables([decoder, *decoder.upstream()], commands)
            payload = payload_in(" ".join(feeding))
            found.append(UnseenCode(decoder.start, is_encoded=True, origin=payload))
        elif fetcher := next(filter(_fetches, sources), None):
            address = _address(fetcher, commands)
            found.append(UnseenCode(fetcher.start, is_encoded=False, origin=address))
        elif INTERPRETER.fullmatch((command.name or "").removesuffix(".exe")):
            words = [command.words[0].text, *_with_variables([command], ())]
            calls = in_other_code(" ".join(words))
            found += (call._replace(offset=command.start) for call in calls)
    return list(dict.fromkeys(found))


def _script_sources(
    command: ShellCommand, commands: Sequence[ShellCommand]
) -> Iterator[ShellCommand]:
    """The commands whose output this one runs as code."""
    if _runs_its_input(command):
        for writer in command.upstream():
            yield writer
            if writer.name in ("echo", "printf", "cat"):
                yield from (each for word in writer.arguments for each in _behind(word, commands))
        inputs = (each.target for each in command.redirections if each.is_input)
        yield from (each for word in inputs for each in _behind(word, commands))
    elif word := _script_word(command):
        yield from _behind(word, commands)


def _runs_its_input(command: ShellCommand) -> bool:
    name = (command.name or "").lower()
    if command.runs_its_input or name in ("iex", "invoke-expression"):
        return True
    if not INTERPRETER.fullmatch(name):
        return False
    texts = [word.text for word in command.arguments]
    first = next((text for text in texts if text in STANDARD_INPUT or text[:1] != "-"), "-")
    return first in STANDARD_INPUT


def _script_word(command: ShellCommand) -> Word | None:
    """The word that holds the code which a command runs, or that names the file of it."""
    name = command.name or ""
    if name in SHELLS or name in ("source", ".") or INTERPRETER.fullmatch(name):
        operand = next((word for word in command.arguments if word.text[:1] != "-"), None)
        is_inline = any(word.text in INLINE_CODE for word in command.arguments)
        return None if is_inline and name in SHELLS else operand  # the reader opens a shell's own
    if command.words and (command.nesting is Nesting.SCRIPT or "/" in command.words[0].text):
        return command.words[0]
    return None


def _behind(word: Word, commands: Sequence[ShellCommand]) -> Iterator[ShellCommand]:
    """The commands that make a word's whole value, or that wrote the file which it names."""
    whole = next((each for each in word.expansions if each.source == word.text), None)
    if whole and whole.kind is not ExpansionKind.PARAMETER:
        yield from (each for each in commands if whole.start <= each.start < whole.end)
        return
    earlier = [each for each in commands if each.end <= word.start]
    if whole:
        for value in _values(whole.name, earlier):
            yield from (each for each in earlier if value.start <= each.start < value.end)
    if VERIFIERS.isdisjoint(each.name for each in earlier):
        for writer in earlier:
            if word.text.removeprefix("./") in _written_by(writer):
                yield from (writer, *writer.upstream())


def _values(variable: str, commands: Sequence[ShellCommand]) -> list[Word]:
    assignments = (each for command in commands for each in command.assignments)
    return [each.value for each in assignments if each.name == variable]


def _written_by(command: ShellCommand) -> list[str]:
    files = [each.target.text for each in command.redirections if each.operator == ">"]
    if _fetches(command):
        pairs = zip(command.arguments, command.arguments[1:], strict=False)
        files += (b.text for a, b in pairs if re.fullmatch(r"-[a-zA-Z]*[oO]|--output", a.text))
    return [file.removeprefix("./") for file in files]


def _fetches(command: ShellCommand) -> bool:
    return bool(FETCHER.fullmatch(command.name or ""))


def _decodes(command: ShellCommand) -> bool:
    option = DECODING.get(command.name or "")
    return any(option and re.fullmatch(option, word.text) for word in command.arguments)


def _with_variables(these: Sequence[ShellCommand], commands: Sequence[ShellCommand]) -> list[str]:
    """The texts of their arguments and inputs, then those of the variables in them."""
    words = [word for command in these for word in command.arguments]
    words += (each.target for command in these for each in command.redirections if each.is_input)
    names = [each.name for word in words for each in word.expansions if each.name]
    return [word.text for word in (*words, *(v for n in names for v in _values(n, commands)))]


def _address(fetcher: ShellCommand, commands: Sequence[ShellCommand]) -> str:
    texts = _with_variables([fetcher], commands)
    spelt = (found[0] for text in texts if (found := ADDRESS.search(text) or HOST.fullmatch(text)))
    return next(spelt, "") or next((text for text in texts if text.startswith("$")), "")
