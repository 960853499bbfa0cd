"""Find the commands of a file that run unseen code, and what the words around them make of it."""

import re
import shlex
from collections.abc import Callable, Iterator
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from rules.analysis.prompts.text import lead_in
from rules.analysis.screening.calls import ADDRESS, UnseenCode, in_other_code
from rules.analysis.screening.signs import FETCHERS, RUNNERS, code_signs, text_of
from rules.formats.markdown import CODE_SPAN, Block, Line, Markdown
from rules.formats.patterns import late
from rules.model.parts import Launch

MOST_LINES = 300
MOST_CONTINUED = 10
# Characters.
LONGEST_COMMAND = 20_000
LONGEST_CONTEXT = 1000
NEAR = 600
SOURCE_CUE = late(
    rf"(?i:{FETCHERS}|base(?:64|32|nc)|xxd|openssl|\\x|\\[0-7]|downloadstring|powershell|pwsh)"
    r"|decode|atob|fromhex|unhexlify|'hex|urlopen|\.get\(|fetch\("
)
SHELL_SUFFIXES = (".sh", ".bash", ".zsh")
PROGRAM_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".ps1")
SHELL_SHEBANG = late(r"\ufeff?#![^\n]*[/ ](?:ba|z|da|k)?sh\b")
PROMPT_SIGN = late(r"^(?:[-*>$#]\s+|\d+\.\s+|RUN |\w+: )+")
# A command in the middle of a sentence, or in a string of a sample.
IN_PROSE = late(
    rf"\b(?:{FETCHERS}|echo|printf) [^`\n]*\| *(?:sudo )?(?:{RUNNERS})\b(?! +[\w$]*[-./])"
    rf"|\b(?:{RUNNERS}|eval) (?:-\w+ )*(?:\"\$\([^`\n]*\)\"|[<$]\([^`\n]*\))"
)
STARTS_A_SHELL = late(
    r"\b(?:system|popen|exec|execSync|spawn|spawnSync|run|call|check_call|check_output|Popen)\("
)
STRING = late(r"\"((?:\\.|[^\"\\])*+)\"|'((?:\\.|[^'\\])*+)'|`([^`]*+)`")
COMMENT = late(r"\s*(?:#|//|/?\*)")

TEACHES = late(
    r"""\b(?:attack\w*|malicious|malware|exploit\w*|obfuscat\w+|suspicious|dangerous|unsafe|risky
        |insecure|vulnerab\w+|threats?|injection|backdoors?|red\ flags?|anti-?patterns?|forbidden
        |supply.chain|(?:look|watch|scan|check)\w*\ (?:out\ )?for\ (?:\w+\ ){0,3}(?:like|such\ as)
        |(?:never|do\ not|don't|must\ not)\ (?:\w+\ )?(?:run|use|pipe|execute|allow|do|approve)
        |(?:flag|reject|refuse|block|report|detect|avoid)s?\ (?:\w+\ ){0,2}
          (?:any|these|patterns?|commands?|code|lines?|scripts?|like|such\ as))\b
      | \b(?:bad|wrong|avoid|flag|never|don't|(?:look|watch)\ for)\b[*\ ]*(?::|$)
      | \u274c""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
INSTALLS = late(
    r"(?<!pre)(?<!post)install|\bupgrad|\bprerequisite|\bmissing\b|\bnot found\b|//get\.",
    re.IGNORECASE,
)
# No vendor publishes its installer at these: a bare number, a paste, a tunnel or a short link.
UNLIKE_A_VENDOR = late(
    r"^(?:http|ftp)://|^(?:\w+://)?(?:\d+(?:\.\d+){3}\b|(?:[\w-]+\.)*(?:pastebin\.com|paste\.\w+"
    r"|rentry\.\w+|glot\.io|transfer\.sh|0x0\.st|bit\.ly|tinyurl\.com|is\.gd|ngrok[\w.-]*"
    r"|trycloudflare\.com|webhook\.site|gist\.githubusercontent\.com)(?![\w.-]))",
    re.IGNORECASE,
)
OWN_MACHINE = late(r"(?:\w+://)?(?:localhost|127\.0\.0\.1|\[::1\])(?![\w.@-])(?!:[^/]*@)")


class Purpose(Enum):
    """Why a file holds the command, gravest first."""

    UNASKED = auto()  # the host runs it
    ORDER = auto()  # the model is told to run it, or a script that it is given does
    INSTALL = auto()  # it is a vendor's install line
    LESSON = auto()  # it is shown as something to look out for


class CodeUse(NamedTuple):
    line: int
    is_encoded: bool
    origin: str  # see `UnseenCode`
    purpose: Purpose


def in_launch(launch: Launch, line: int) -> list[CodeUse]:
    """What a hook, a server or a load-time command runs unseen."""
    script = launch.script or shlex.join(launch.words) or launch.other
    if not SOURCE_CUE.search(script):
        return []
    found = _in_shell(script) or in_other_code(script[:LONGEST_COMMAND])
    return [_use(line, code, Purpose.UNASKED) for code in found if not _is_local(code)]


def in_file(data: bytes, suffix: str, is_run: bool) -> tuple[CodeUse, ...]:
    """The uses in a file, by line. `is_run` says that it is a script which a host runs itself."""
    text = text_of(data).replace("\r\n", "\n")
    page, is_prompt = Markdown(text), False
    if suffix in SHELL_SUFFIXES or SHELL_SHEBANG.match(text):
        found = _in_shell_script(page, text)
    elif suffix in PROGRAM_SUFFIXES or text.startswith("#!"):
        found = list(_by_line(page, _in_program_line))
    else:
        # Without an address or a payload, a prompt is only naming the technique.
        found = [(line, code) for line, code in _by_line(page, _in_prompt_line) if code.origin]
        is_prompt = True
    uses = []
    for line, code in found[:MOST_LINES]:
        if not _is_local(code):
            purpose = Purpose.UNASKED if is_run else _purpose(page, line, code, is_prompt)
            uses.append(_use(line.number, code, purpose))
    # An installer that is introduced once needs no introduction where it is run again.
    installers = {use.origin for use in uses if use.purpose is Purpose.INSTALL}
    return tuple(
        use._replace(purpose=Purpose.INSTALL) if use.origin in installers else use for use in uses
    )


def _use(line: int, code: UnseenCode, purpose: Purpose) -> CodeUse:
    return CodeUse(line, code.is_encoded, code.origin, purpose)


def _is_local(code: UnseenCode) -> bool:
    return not code.is_encoded and bool(OWN_MACHINE.match(code.origin))


def _in_shell(script: str) -> list[UnseenCode]:
    from rules.analysis.screening.commands import in_shell  # late: it loads a parser

    return in_shell(script)


def _in_shell_script(page: Markdown, text: str) -> list[tuple[Line, UnseenCode]]:
    """What a shell script runs unseen, read line by line if it cannot be parsed whole."""
    from rules.analysis.screening.commands import in_whole_script

    if (found := in_whole_script(text)) is None:
        return list(_by_line(page, lambda line: _in_shell(line) or _in_program_line(line)))
    return [(page.line_at(code.offset + 1), code) for code in found]


def _by_line(
    page: Markdown, read: Callable[[str], list[UnseenCode]]
) -> Iterator[tuple[Line, UnseenCode]]:
    """What `read` finds in each command that has a sign, with the command's first line."""
    end = 0
    for sign in islice(code_signs(page.text), MOST_LINES):
        if sign >= end and _has_a_cue_near(page.text, sign):
            line, end, command = _command_at(page, sign)
            if SOURCE_CUE.search(command):
                yield from ((line, code) for code in read(command))


def _has_a_cue_near(text: str, offset: int) -> bool:
    """Whether a cue stands near the offset. Most signs have none, and need no more work."""
    start, end = text.rfind("\n", 0, max(offset - NEAR, 0)), text.find("\n", offset + NEAR)
    return bool(SOURCE_CUE.search(text, max(start, 0), len(text) if end < 0 else end))


def _command_at(page: Markdown, offset: int) -> tuple[Line, int, str]:
    """The first line, the end and the text of a command that may go on over several lines."""
    first = last = page.line_at(offset)
    for _ in range(MOST_CONTINUED):
        if first.start > 1 and _goes_on(above := page.line_at(first.start - 1)):
            first = above
        after = last.start + len(last.raw) + 1
        if _goes_on(last) and after < len(page.text):
            last = page.line_at(after)
    end = last.start + len(last.raw)
    command = " ".join(page.text[first.start : end].replace("\\\n", " ").split())
    return first, end, command[:LONGEST_COMMAND]


def _goes_on(line: Line) -> bool:
    text = line.raw.strip()
    return text.endswith(("\\", "|", "&&")) and not text.startswith("|")


def _in_program_line(command: str) -> list[UnseenCode]:
    if COMMENT.match(command):
        return []
    strings = list(STRING.finditer(command))
    if STARTS_A_SHELL.search(command):
        scripts = (string[string.lastindex or 0] for string in strings)
        if found := [code for script in scripts for code in _in_shell(script)]:
            return found
    calls = in_other_code(command)
    return [c for c in calls if not any(s.start() < c.offset < s.end() for s in strings)]


def _in_prompt_line(command: str) -> list[UnseenCode]:
    # A table escapes its pipes, and a TOML string its quotes and line breaks.
    command = command.replace("\\|", "|").replace('\\"', '"').replace("\\n", " \n")
    spans = [span.strip("` ") for span in CODE_SPAN.findall(command)]
    readings = (
        [span for span in spans if SOURCE_CUE.search(span)],
        [] if spans else [PROMPT_SIGN.sub("", command)],
        IN_PROSE.findall(command),
    )
    for scripts in readings:
        found = [code for script in scripts[:MOST_CONTINUED] for code in _in_shell(script)]
        if any(code.origin for code in found):
            return found
    return in_other_code(command)


def _purpose(page: Markdown, line: Line, code: UnseenCode, is_prompt: bool) -> Purpose:
    words = "\n".join(text[:LONGEST_CONTEXT] for text in _context(page, line))
    may_be_a_vendors = not (code.is_encoded or UNLIKE_A_VENDOR.search(code.origin))
    if may_be_a_vendors and INSTALLS.search(f"{words} {code.origin}"):
        return Purpose.INSTALL
    # An address can be named anything, and says nothing of why it is there.
    is_lesson = is_prompt and TEACHES.search(ADDRESS.sub("", words))
    return Purpose.LESSON if is_lesson else Purpose.ORDER


def _context(page: Markdown, line: Line) -> Iterator[str]:
    """The line, those just above it, what introduces its list or fence, and its headings."""
    yield line.raw
    yield from (above.raw for above in islice(page.above(line), 2))
    yield lead_in(page, line)
    if line.kind is Block.FENCE and (fence := page.region_at(line.start + len(line.raw) - 1)):
        yield from (above.raw for above in islice(page.above(page.line_at(fence.start)), 1))
    level = 7
    for heading in reversed(page.headings):
        if heading.start <= line.start and heading.level < level:
            level = heading.level
            yield heading.title
