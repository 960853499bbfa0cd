"""Keep users' text as text in GitHub's Markdown.

Only a code span or a fence stops a mention or a cross-link; a backslash does not.
"""

import re

from rules.model.words import clip, visible

SPAN = re.compile(r"`([^`\n]+)`")
# Words that GitHub would turn into a mention, a link or a reference.
LIVE = re.compile(r"@|#\d|://|www\.|gh-\d|<|\b[0-9a-f]{7,40}\b|:[\w+-]+:", re.IGNORECASE)
MARKUP = re.compile(r"[\\*_\[\]~&>`#$]")


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def code_span(text: str, limit: int = 200) -> str:
    # The word joiner keeps a comment marker from being found even in the raw body.
    text = visible(clip(text, limit)).replace("<!--", "<!\u2060--")
    ticks = "`" * (_longest_backtick_run(text) + 1)
    pad = " " if len(ticks) > 1 or not text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def prose(message: str) -> str:
    """A message (see `rules.model.words`) as one line, safe even with text outside backticks."""
    pieces: list[str] = []
    for index, part in enumerate(SPAN.split(" ".join(message.split("\n")))):
        words = [part] if index % 2 else re.split("( +)", visible(part))
        for word in filter(None, words):
            if index % 2 or LIVE.search(word):
                # Two spans side by side would read as one longer run of backticks.
                gap = " " if pieces and pieces[-1].endswith("`") else ""
                pieces.append(gap + code_span(word, limit=1000))
            else:
                pieces.append(MARKUP.sub(r"\\\g<0>", word))
    return "".join(pieces).strip()


def cell(markdown: str) -> str:
    """Markdown from the functions above, for a table: a pipe ends a cell even inside a span."""
    return re.sub(r"(?<=\\)\|", "\u2060|", markdown).replace("|", r"\|")


def fence(text: str, info: str = "") -> str:
    """A block that `text` cannot close. Put it at the start of a line, outside any list."""
    ticks = "`" * max(3, _longest_backtick_run(text) + 1)
    body = text if not text or text.endswith("\n") else text + "\n"
    return f"{ticks}{info}\n{body}{ticks}"
