"""Building messages. A message is plain prose; whatever a user wrote stands in backticks."""

from collections.abc import Iterable, Sequence


def visible(text: str) -> str:
    """Spell out what cannot be seen, or what would act on a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def shorten(text: str, limit: int) -> str:
    """As `clip`, but between words."""
    return text if len(text) <= limit else text[: limit - 1].rsplit(" ", 1)[0].rstrip(",;:") + "…"


def code(value: object, limit: int = 120) -> str:
    """A user's text, short and on one line, as a span that the text cannot close."""
    return "`" + (visible(clip(str(value), limit)).replace("`", "'") or '""') + "`"


def series(items: Sequence[str], joiner: str = "and", limit: int = 6) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    if len(items) > limit:
        items = [*items[: limit - 1], f"{len(items) - limit + 1} more"]
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)


def count(number: int, noun: str, several: str = "") -> str:
    return f"{number:,} {several if several and number != 1 else plural(noun, number)}"


def plural(noun: str, number: int) -> str:
    return noun if number == 1 else noun + "s"


def sentences(*parts: str) -> str:
    """The parts that are not empty, each ending in a full stop."""
    return " ".join(part if part.endswith(".") else f"{part}." for part in parts if part)


def pair_off(scores: Iterable[tuple[float, str, str]], least: float) -> dict[str, str]:
    """The best pairs first, with each side in one pair at most."""
    found: dict[str, str] = {}
    for score, one, other in sorted(scores, reverse=True):
        if score >= least and one not in found and other not in found.values():
            found[one] = other
    return found


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.8) -> str | None:
    """The choice that `word` is a misspelling of, case and separators aside."""
    from difflib import get_close_matches  # late: a clean project has no misspelling

    folded = {_fold(choice): choice for choice in sorted(choices)}
    close = get_close_matches(_fold(word[:100]), folded, n=1, cutoff=cutoff)
    return folded[close[0]] if close else None


def loose(name: str) -> str:
    """Without letter case, spaces, hyphens and underscores."""
    return name.lower().replace("-", "").replace("_", "").replace(" ", "")


def _fold(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
