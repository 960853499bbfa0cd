"""Claude Code is a JavaScript program, and measures, trims and prints values as that does."""

from typing import Any

from rules.hosts.claude import facts

SPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)


def limit(name: str) -> int:
    return int(facts()["limits"][name])


def trim(text: str) -> str:
    return text.strip(SPACE)


def length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


def shorten(text: str, units: int, mark: str) -> str:
    if length(text) <= units:
        return text
    return text.encode("utf-16-le")[: 2 * (units - len(mark))].decode("utf-16-le", "ignore") + mark


def string(value: Any) -> str:
    if isinstance(value, list):
        return ",".join("" if item is None else string(item) for item in value)
    if isinstance(value, dict):
        return "[object Object]"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        names = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}
        return names.get(str(value), str(value).removesuffix(".0"))
    return str(value)


def scalar_text(value: Any) -> str:
    """Trimmed text, a number or a boolean. Anything else is empty."""
    return "" if value is None or isinstance(value, list | dict) else trim(string(value))
