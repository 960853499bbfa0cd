"""Mutations that know the formats. Flipping bytes alone seldom gets past a parser's first check."""

import json
import re

from rules.formats.frontmatter import KNOWN_KEYS
from rules.model.fix import decode, encode, split_lines

PIECES = [
    *"\t\r\n\0\x1b\x85\xa0\u2028\ufeff\u201c\uff1a\udce9\U0001f600\"'#:,[]{}|>&*!?-\\=.",
    *("---", "---\n", "...\n", ": ", " #", "- ", "  ", "\r\n", "&a ", "*a", "<<: ", "? ", "|+2\n"),
    *("!!set ", "!!int ", '"""', "'''", "\\ud800", "\\U00110000", "\\0", "<example>\n", "```\n"),
    *("!`", "```!\n", "!{", "$1", "$ARGUMENTS", "{{args}}", "$(", "subagent_type: ", " /kit:a"),
    *("%YAML 1.1\n", "[agents.a]\n", "[[a]]\n", "../", "**", "# reaudit: ignore[a]"),
    *(
        "\n```sh\n",
        "\n\n## A\n",
        "\n<<<<<<< a\n",
        " @a/b.md",
        " #file:./a.md,",
        "$CLAUDE_SKILL_DIR/",
    ),
]
WRITTEN_VALUES = [
    *("", "[]", "{}", "~", "true", "0", "-1", "1e999", ".nan", "nan", "2026-01-01", "9" * 400),
    *('""', '" "', '"\\ud800"', '"\\u0000"', '"\\e[2J"', '"a\\nb"', "[[a]]", "[1, null]", "[{}]"),
    *("{a: 1}", "{a = 1}", "|", ">-", "a: b", "Read, grep", "Bash(", '"../.."', '"/"', "10:30:00"),
]
VALUES = [
    *(None, True, 0, -1, 1.5, 1e308, 10**400, float("nan"), float("inf"), [], {}, [None], [[]]),
    *("", " ", ".", "./", "..", "/", "./kit", "./agents", "a\0", "\ud800", "\x1b[2J", "a\nb", [{}]),
]


def mutate(data, random):
    """None when the fuzzer's own mutations should take this turn."""
    text = decode(data)
    way = random.choice([_json, _json, _value, _line, _piece, _piece, None])
    edited = way(text, random) if way and len(text) > 1 else None
    return None if edited is None else encode(edited)


def _piece(text, random):
    at = random.choice([m.start() for m in re.finditer(r"\b|$|^", text, re.M)])
    return text[:at] + random.choice(PIECES) + text[at + random.randrange(2) :]


def _value(text, random):
    if not (values := list(re.finditer(r"(?<=[:=] )[^\r\n]*", text))):
        return None
    start, end = random.choice(values).span()
    return text[:start] + random.choice(WRITTEN_VALUES) + text[end:]


def _line(text, random):
    lines = split_lines(text)
    at = random.randrange(len(lines))
    field = f"{random.choice(sorted(KNOWN_KEYS))}: {random.choice(WRITTEN_VALUES)}\n"
    line = lines[at]
    lines[at] = random.choice(["", "  " + line, line + random.choice(lines), line + field])
    return "".join(lines)


def _json(text, random):
    """Change one value in a document, or in one line of many."""
    lead, brace, rest = text.partition("{")
    for parts in ([brace + rest], split_lines(brace + rest) or [""]):
        at = random.randrange(len(parts))
        try:
            root = [json.loads(parts[at])]
            slots = list(_slots(root))
        except (ValueError, RecursionError):
            continue
        (holder, key), (other, its_key) = random.choice(slots), random.choice(slots)
        copy = json.loads(json.dumps(other[its_key]))
        holder[key] = random.choice([copy, [copy], *random.sample(VALUES, 4)])
        if holder is not root and random.randrange(6) == 0:
            del holder[key]
        parts[at] = json.dumps(root[0]) + "\n"
        return lead + "".join(parts)
    return None


def _slots(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _slots(holder[key])
