"""Why a file's frontmatter was not found, and how to put its `---` lines right."""

import re

from rules.formats.entries import KEY, TAG, is_filler, is_prose, split_entries
from rules.formats.frontmatter import BOM, CLOSER, KNOWN_KEYS, TEXT_KEYS, Lines
from rules.formats.patterns import late
from rules.model.definition import Fault
from rules.model.fix import Fix
from rules.model.words import code

INVISIBLE = "\ufeff\u200b\u200c\u200d\u2060\u00a0"
LOOKALIKE = late(
    rf"[\s{INVISIBLE}]*(?:[-\u2010-\u2015\u2212] ?){{1,80}}(?:ya?ml)?[\s{INVISIBLE}]*"
    r"|(?:\.{3}|\+{3}|={3}|_{3}|\*{3}|\u2026)\s*"
)
MAX_LEAD = 12  # lines of text above a frontmatter that is still taken for one
PROMPT_START = late(r"You(?: |'re )|#+ ")


def fence_fault(data: bytes) -> Fault:
    file = Lines.of(data)
    lines = [line.removeprefix(BOM) for line in file.lines[:1]] + file.lines[1:]
    is_opened = lines and re.fullmatch(r"---[ \t]*\r?\n?", lines[0])
    if is_opened and not data.startswith(BOM.encode() * 2):
        return _unclosed(file)
    first = next((i for i, line in enumerate(lines) if line.strip().strip(INVISIBLE)), 0)
    if lines and KEY.match(lines[first]) and _opens_fields(lines[first:]):
        reason = "the frontmatter has no opening `---`"
        return _fault("bad-fence", reason, file.fix("Add the opening `---`", 0, first, ["---"]))
    if fault := _shifted(file, lines) or _as_code(file, lines):
        return fault
    for index, line in enumerate(lines[: first + MAX_LEAD]):
        if LOOKALIKE.fullmatch(line) and _opens_fields(lines[index + 1 :]):
            return _late(file, index) if index else _bad_opener(file, line)
        if index > first and line.startswith("```"):
            break  # an example in a document
    if lines and (glued := re.match(r"--- *(?=(?:name|description):)", lines[0])):
        fixes = file.fix("Put `---` on its own line", 0, 1, ["---", lines[0][glued.end() :]])
        return _fault("bad-fence", "the opening `---` shares its line with a key", fixes)
    remedy = "Start the file with `name` and `description` between two `---` lines."
    reason = "it has no frontmatter" if lines else "it is empty"
    return Fault("no-frontmatter", reason, remedy=remedy)


def _fault(cause: str, reason: str, fixes: list[Fix], line: int = 1) -> Fault:
    remedy = "Put exactly `---` on line 1, and again on a line of its own after the last field."
    return Fault(cause, reason, line, line, remedy, lambda: fixes)


def _opens_fields(lines: list[str]) -> bool:
    """Whether the lines start with a run of fields that holds `name` or `description`."""
    for line in [line for line in lines[:30] if not (is_filler(line) or line[0] in " -")]:
        match = KEY.match(line)
        if match and match[2].lower() in ("name", "description"):
            return True
        if not (match and (match[2][0].islower() or match[2].lower() in KNOWN_KEYS)):
            break
    return False


def _shifted(file: Lines, lines: list[str]) -> Fault | None:
    """The fault of frontmatter that is indented as a whole, as when pasted from a chat."""
    end = next((i for i, line in enumerate(lines) if i and line.strip() == "---"), 0)
    if not end or not (opener := re.match(r"([ \t]+)---\s*$", lines[0])):
        return None
    new = [line.removeprefix(opener[1]) for line in lines[: end + 1]]
    if not lines[1].startswith(opener[1]) or not _opens_fields(new[1:]):
        return None
    fixes = file.fix("Remove the frontmatter's indentation", 0, end + 1, new)
    return _fault("bad-fence", "the frontmatter is indented", fixes)


def _as_code(file: Lines, lines: list[str]) -> Fault | None:
    if not (lines and re.match(r"```ya?ml\s*$", lines[0]) and _opens_fields(lines[1:])):
        return None
    end = next((i for i, line in enumerate(lines) if line.strip() in ("```", "---")), 0)
    if end < 2 or lines[end].strip() == "---":
        return None
    fixes = file.fix("Write `---` for the code fence", 0, end + 1, ["---", *lines[1:end], "---"])
    return _fault("bad-fence", "the fields stand in a code fence", fixes)


def _bad_opener(file: Lines, line: str) -> Fault:
    written = line.rstrip("\r\n")
    reason = f"line 1 is {code(written)}, not `---`"
    if odd := next((c for c in written if not c.isascii()), None):
        what = "an invisible character" if odd in INVISIBLE else "a typographic dash"
        reason = f"line 1 holds {what} (U+{ord(odd):04X}), so it is not `---`"
    elif written[:1].isspace():
        reason = "the opening `---` is indented"
    return _fault("bad-fence", reason, file.fix("Open the frontmatter with `---`", 0, 1, ["---"]))


def _late(file: Lines, opener: int) -> Fault:
    lines = file.lines
    lead = [lines[0].removeprefix(BOM), *lines[1:opener]]
    text = "".join(lead).strip().strip(INVISIBLE)
    title = "Move the frontmatter to line 1"
    closer = next((i for i in range(opener + 1, len(lines)) if CLOSER.match(lines[i])), None)
    if not text:
        what, fixes = "a blank line", file.fix(title, 0, opener, [])
    elif re.fullmatch(r"`{3,}\w*", text):
        what = "a code fence"
        ends = [i for i in range(opener, len(lines)) if re.fullmatch(r"`{3,}\s*", lines[i])]
        end = next((i for i in ends if i - 1 == closer), ends[-1] if ends else len(lines))
        fixes = file.rewrite("Remove the code fence", "".join(lines[opener:end] + lines[end + 1 :]))
    else:
        what = "a comment" if text.startswith("<!--") else "text"
        fixes = file.fix(title, 0, closer + 1, lines[opener : closer + 1] + lead) if closer else []
    return _fault("late-frontmatter", f"{what} stands before the opening `---`", fixes)


def _unclosed(file: Lines) -> Fault:
    lines, end = file.lines, 1
    for index, line in enumerate(lines[1:], 1):
        if LOOKALIKE.fullmatch(line) and line.strip() != "-":
            reason = f"the frontmatter ends in {code(line.rstrip())}, not `---`"
            fixes = file.fix("Close the frontmatter with `---`", index, index + 1, ["---"])
            return _fault("unclosed", reason, fixes, index + 1)
        key = KEY.match(line)
        is_known = key and key[2] in KNOWN_KEYS
        if is_prose(line) or (end < index and not (is_filler(line) or is_known or line[0] == " ")):
            break
        if not is_filler(line):
            end = index + 1
    # With a known key further down, the prose may be part of a description.
    is_clear = end > 1 and not any(
        (m := KEY.match(line)) and not m[1] and m[2] in KNOWN_KEYS for line in lines[end : end + 30]
    )
    fixes = file.fix("Close the frontmatter with `---`", end, end, ["---"]) if is_clear else []
    return _fault("unclosed", "the frontmatter has no closing `---`", fixes)


def runs_into_prompt(file: Lines) -> bool:
    """Whether the first `---` after line 1 is a rule in the prompt, and no closing fence."""
    entries = split_entries(file.lines[1 : file.closer])
    seen = [each.key for each in entries]
    for number, each in enumerate(entries):
        for index, line in enumerate(each.lines):
            if LOOKALIKE.fullmatch(line) and not line[0].isspace() and line.strip() != "-":
                return KNOWN_KEYS.isdisjoint(seen[number + 1 :])
            if not is_prose(line):
                continue
            above = [text for text in each.lines[:index] if text.strip()][-1:]
            is_apart = index > 0 and is_filler(each.lines[index - 1])
            is_prompt = any(PROMPT_START.match(text) for text in (line, *above))
            if each.key in TEXT_KEYS:
                is_prompt = is_prompt and is_apart and not TAG.match(line)
            else:
                is_prompt = bool(each.key) and (is_prompt or is_apart)
            return is_prompt and KNOWN_KEYS.isdisjoint(seen[number + 1 :])
    return False


def close_before_prompt(file: Lines) -> list[Fix]:
    if not runs_into_prompt(file):
        return []
    fixes = _unclosed(file).fixes
    return list(fixes()) if fixes else []
