"""Seeded descriptions, with copies, siblings and near misses among them."""

import json
import random

from rules.analysis.overlap.lexicon import term
from rules.formats.packaged import packaged_text
from rules.hosts.load import load_fleet
from rules.model.config import Config
from tests.support.files import agent, sources


def described(count, seed=0, vocabulary=None):
    """(name, description) pairs whose words are as common as in real descriptions."""
    rng = random.Random(seed)
    rows = [
        line.split()
        for line in packaged_text("rules.analysis.overlap", "rarity.txt").splitlines()[2:]
    ]
    counted = [(word, int(row[0])) for row in rows for word in row[1:] if term(word) == word]
    words, weights = zip(*counted[:vocabulary], strict=True)
    texts = []
    for number in range(count):
        text = rng.choices(words, weights, k=rng.randint(8, 40))
        if texts and rng.random() < 0.15:
            change = rng.choice([0, 0.1, 0.3, 0.5])
            earlier = rng.choice(texts)[1].split()
            text = [rng.choice(words) if rng.random() < change else word for word in earlier]
        texts.append((f"{text[0]}-{text[1]}-n{number}", " ".join(text)))
    return texts


def fleet_of(texts):
    """A fleet of project agents with these names and descriptions, each in a file of its name."""
    files = {f".claude/agents/{name}.md": agent(name, json.dumps(text)) for name, text in texts}
    return load_fleet(sources(files), Config())
