"""Rebuild rules/analysis/overlap/rarity.txt from a folder of agents and skills.

python -m tests.overlap.word_statistics FOLDER > rules/analysis/overlap/rarity.txt
"""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import tomli
from ruamel.yaml import YAML, YAMLError

from rules.analysis.overlap.clauses import split_claims
from rules.analysis.overlap.lexicon import terms

HEADER = "# Format 1. The number of descriptions; then a count, and the stems found in that many."
# Rarer words all count the same, so the file holds no word that is peculiar to one author.
FEWEST = 4


def settings(path):
    text = path.read_text(errors="replace")
    if path.suffix == ".toml":
        try:
            return tomli.loads(text)
        except tomli.TOMLDecodeError:
            return {}
    if not (match := re.match(r"---\n(.*?)\n---", text, re.S)):
        return {}
    try:
        return YAML(typ="safe").load(match[1])
    except YAMLError:
        return dict(re.findall(r"^(name|description): *(.*)", match[1], re.M))


def named_descriptions(folder):
    """Each description once, however often it was copied."""
    paths = [p for p in sorted(folder.rglob("*")) if p.suffix in (".md", ".toml") and p.is_file()]
    found = [s for s in map(settings, paths) if isinstance(s, dict) and "name" in s]
    names = {s["description"]: s["name"] for s in found if isinstance(s.get("description"), str)}
    return [(str(name), text) for text, name in names.items()]


def descriptions(folder):
    return [text for _, text in named_descriptions(folder)]


def statistics(texts):
    counts = Counter(t for text in texts for t in set(terms(" ".join(split_claims(text)[0]))))
    by_count = defaultdict(list)
    for word, count in sorted(counts.items()):
        if count >= FEWEST:
            by_count[count].append(word)
    rows = [f"{count} {' '.join(by_count[count])}" for count in sorted(by_count, reverse=True)]
    return "\n".join([HEADER, str(len(texts)), *rows])


if __name__ == "__main__":
    if len(sys.argv) != 2 or not (found := descriptions(Path(sys.argv[1]))):
        sys.exit("Give one folder that holds agents or skills.")
    print(statistics(found))
