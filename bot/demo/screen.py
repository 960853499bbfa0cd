"""Show in a terminal what GitHub's pages would show."""

import re
from collections.abc import Sequence

from bot.render.text import BOLD, DIM, GREEN, RED, Terminal
from bot.sandbox.model import CheckRun, ReviewComment
from rules.model.words import count, visible

HIDDEN = re.compile(r"^<!--.*?-->$|^<details>.*?^</details>$", re.MULTILINE | re.DOTALL)
MAX_LINES = 80


class Screen:
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal

    def step(self, text: str) -> None:
        print(self._terminal.paint(f"==> {text}", BOLD), flush=True)

    def check(self, check: CheckRun) -> None:
        colour = GREEN if check.conclusion == "success" else RED
        verdict = self._terminal.paint(str(check.conclusion), BOLD, colour)
        print(f"\nCheck {check.name}: {verdict}, {count(len(check.annotations), 'annotation')}")
        self._quote(check.summary or "")

    def review(self, comments: Sequence[ReviewComment]) -> None:
        for comment in comments:
            lines = "-".join(str(line) for line in (comment.start_line, comment.line) if line)
            print(f"Review comment on {visible(comment.path)}:{lines}")
            self._quote(comment.body)

    def _quote(self, markdown: str) -> None:
        """Folded sections stay folded."""
        lines = re.sub(r"\n{3,}", "\n\n", HIDDEN.sub("", markdown)).strip().split("\n")
        if len(lines) > MAX_LINES:
            lines[MAX_LINES:] = [f"… {count(len(lines) - MAX_LINES, 'more line')}"]
        bar = self._terminal.paint("  │", DIM)
        narrow = Terminal(width=self._terminal.width - 4)
        for line in lines:
            keeps_shape = line.startswith(("|", " ", "+", "-"))
            text = visible(line) if keeps_shape else narrow.wrap(line.removesuffix("\\"))
            for part in text.split("\n"):
                print(f"{bar} {part}".rstrip())
        print(flush=True)
