"""A folder of agent files, laid out as the projects that the benchmarks audit."""

import random
import re

AGENTS = ".claude/agents/"
WORD = re.compile(rb"\b[A-Za-z]{6,}\b")
DESCRIPTION = re.compile(rb"(?ms)^description:(.*?)(?=^[a-z-]+:|^---)")
NAME = re.compile(rb"(?m)^(name: *[\"']?)")


def read(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in sorted(folder.rglob("*.md"))}


def flat(files):
    found = {}
    for number, (path, data) in enumerate(files.items()):
        name = path.rpartition("/")[2]
        found[AGENTS + (f"{number}-{name}" if AGENTS + name in found else name)] = data
    return found


def multiplied(files, times):
    """Each copy has names and prompts of its own, and swaps the descriptions' longer words."""
    descriptions = (match[1] for data in files.values() if (match := DESCRIPTION.search(data)))
    words = sorted({word for text in descriptions for word in WORD.findall(text)})
    found = dict(files)
    for copy in range(1, times):
        swap = dict(zip(words, random.Random(copy).sample(words, len(words)), strict=True))

        def reword(match, swap=swap):
            return b"description:" + WORD.sub(lambda word: swap.get(word[0], word[0]), match[1])

        for path, data in files.items():
            data = NAME.sub(rb"\1c%d-" % copy, DESCRIPTION.sub(reword, data, count=1), count=1)
            found[f"{AGENTS}c{copy}-{path.removeprefix(AGENTS)}"] = data + b"\nCopy %d.\n" % copy
    return found
