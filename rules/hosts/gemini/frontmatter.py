"""Where Gemini CLI finds the frontmatter of an agent or a skill."""

import re

from rules.formats.frontmatter import Cut

FRONTMATTER = re.compile(r"\ufeff?---[ \t]*+\r?\n(.*?)\r?\n---[ \t]*+(?:\r?\n|\Z)", re.DOTALL)


def cut(text: str) -> Cut | None:
    found = FRONTMATTER.match(text)
    return found and Cut(found[1], text[found.end() :], found[0].count("\n") + 1)
