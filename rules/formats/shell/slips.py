"""Syntax errors that are sure. The parser alone also stumbles over some valid scripts."""

from rules.formats.patterns import late
from rules.formats.shell.reader import read_shell

# With these, quotes and brackets need not pair up, or the text is for a shell of Windows.
UNCLEAR = late(r"""<<|\$'|`|#|\bcase\b|\beval\b|\$\{[^}]*['"()]|\$env:|[A-Z]:\\""")
IN_DOUBLE_QUOTES = late(r'(?s)\\.|\$\(|"')
OUTSIDE_QUOTES = late(r"""(?s)\\.|'[^']*'|\$\(|['"()]""")
QUOTED = late(r"""(?s)\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""")
LAST_OPERATOR = late(r"(&&|\|\|?)\s*\Z")
BLOCKS = ((late(r"[;\n]\s*then\s"), "then", "fi"), (late(r"[;\n]\s*do\s"), "do", "done"))
MAX_LENGTH = 10_000


def sure_slip(script: str) -> str | None:
    """What is wrong with a script's syntax, as a clause. None if it is sound, or in doubt."""
    if len(script) > MAX_LENGTH or UNCLEAR.search(script):
        return None
    slip = _unclosed(script) or _unfinished(QUOTED.sub("x", script))
    return slip if slip and read_shell(script).problem else None


def _unclosed(script: str) -> str | None:
    opened: list[str] = []
    position = 0
    while True:
        is_quoted = opened[-1:] == ['"']
        found = (IN_DOUBLE_QUOTES if is_quoted else OUTSIDE_QUOTES).search(script, position)
        if not found:
            return f"a `{opened[-1]}` is never closed" if opened else None
        sign, position = found[0], found.end()
        if sign == "'":
            return "a `'` is never closed"
        if sign == ")" and not opened:
            return "a `)` closes nothing"
        if sign == ")" or (sign == '"' and is_quoted):
            opened.pop()
        elif sign in ('"', "(", "$("):
            opened.append(sign)


def _unfinished(unquoted: str) -> str | None:
    if last := LAST_OPERATOR.search(unquoted):
        return f"nothing follows the last `{last[1]}`"
    for start, opener, closer in BLOCKS:
        if start.search(unquoted) and closer not in unquoted:
            return f"a `{opener}` has no `{closer}`"
    return None
