"""Fit the overlap score: python -m tests.bench.overlap_fit FILE...

It prints the weights for `rules/analysis/overlap/signs.py` and the thresholds for `pair.py`.
`labelled.py` gives the form of a FILE. The thresholds are chosen on scores that were fitted
without the pair's repository, as the highest at which every FILE has the recall aimed for: a
false alarm costs more than a miss.
"""

import math
import sys
from pathlib import Path
from typing import NamedTuple

from rules.analysis.overlap import pair
from rules.analysis.overlap.profile import Profile
from rules.analysis.overlap.signs import FLOOR, SIGNS, cosine
from tests.bench.labelled import read_pairs

RIDGE = 1.0
SWEEPS = 150
RECALL = {"WARNING": 0.14, "RELATED": 0.37}
THRESHOLDS = [step / 20 for step in range(-20, 61)]


class Example(NamedTuple):
    file: str
    repo: str
    overlaps: bool
    may_warn: bool
    signs: list[float]
    fixed: float | None  # infinite odds, where the copy rule or a veto decides and not the score


def example(file, labelled):
    a, b = Profile(*labelled.a), Profile(*labelled.b)
    verdict = pair.judge(a, b)
    is_scored = not (pair.are_siblings(a, b) or pair.is_copy(a, b) or cosine(a, b) < FLOOR)
    if verdict and verdict.is_copy:
        signs, fixed = [], math.inf
    elif is_scored and not pair.are_told_apart(a, b):
        signs, fixed = [float(sign.measure(a, b)) for sign in SIGNS], None
    else:
        signs, fixed = [], -math.inf
    may_warn = fixed == math.inf or pair.is_central(a, b)
    return Example(file, labelled.repo, labelled.overlaps, may_warn, signs, fixed)


def fit(examples, directions):
    """The weights of a ridge logistic regression, each on its own side of 0, and the bias.

    It takes Newton's step for one weight at a time, on centred signs.
    """
    scored = [each for each in examples if each.fixed is None]
    columns = list(zip(*(each.signs for each in scored), strict=True))
    means = [sum(column) / len(column) for column in columns]
    columns = [[x - mean for x in column] for column, mean in zip(columns, means, strict=True)]
    columns.append([1.0] * len(scored))
    weights, odds = [0.0] * len(columns), [0.0] * len(scored)
    for _ in range(SWEEPS):
        before = list(weights)
        for at, (column, direction) in enumerate(zip(columns, [*directions, 0], strict=True)):
            curve = RIDGE if direction else 0.0
            slope = curve * weights[at]
            for x, now, each in zip(column, odds, scored, strict=True):
                chance = 1 / (1 + math.exp(-now))
                slope += x * (chance - each.overlaps)
                curve += x * x * chance * (1 - chance)
            weight = weights[at] - slope / curve
            if weight * direction < 0:
                weight = 0.0
            odds = [now + x * (weight - weights[at]) for now, x in zip(odds, column, strict=True)]
            weights[at] = weight
        if math.dist(before, weights) < 1e-4:
            break
    *weights, bias = weights
    return weights, bias - sum(w * mean for w, mean in zip(weights, means, strict=True))


def score(each, weights, bias):
    if each.fixed is not None:
        return each.fixed
    return bias + sum(weight * x for weight, x in zip(weights, each.signs, strict=True))


def held_out_scores(examples, directions):
    repos = {each.repo for each in examples}
    fits = {repo: fit([e for e in examples if e.repo != repo], directions) for repo in repos}
    return [score(each, *fits[each.repo]) for each in examples]


def at_level(level, examples, scores):
    """The scores, without those of the pairs that cannot have this level."""
    return [
        odds if each.may_warn or level == "RELATED" else -math.inf
        for each, odds in zip(examples, scores, strict=True)
    ]


def tally(examples, scores, file, threshold):
    """Of one file's pairs: those flagged rightly, those flagged, and those that overlap."""
    own = [(e.overlaps, s) for e, s in zip(examples, scores, strict=True) if e.file == file]
    flagged = [overlaps for overlaps, odds in own if odds >= threshold]
    return sum(flagged), len(flagged), sum(overlaps for overlaps, _ in own)


def highest_threshold(examples, scores, files, recall):
    for threshold in reversed(THRESHOLDS):
        tallies = [tally(examples, scores, file, threshold) for file in files]
        if all(right >= recall * overlaps for right, _, overlaps in tallies):
            return threshold
    return THRESHOLDS[0]


def main(files):
    examples = [example(file, each) for file in files for each in read_pairs(Path(file))]
    if len({each.repo for each in examples}) < 2:
        sys.exit("Give labelled pairs from two repositories or more.")
    directions = [math.copysign(1, sign.weight) for sign in SIGNS]
    weights, bias = fit(examples, directions)
    for sign, weight, direction in zip(SIGNS, weights, directions, strict=True):
        print(f"    OverlapSign({sign.measure.__name__}, {math.copysign(weight, direction):.2f}),")
    print(f"BIAS = {bias:.2f}")
    fitted_without = held_out_scores(examples, directions)
    fitted_with = [score(each, weights, bias) for each in examples]
    for level, recall in RECALL.items():
        held_out, tuned = (at_level(level, examples, s) for s in (fitted_without, fitted_with))
        threshold = highest_threshold(examples, held_out, files, recall)
        print(f"{level} = {threshold}")
        for file in files:
            for title, scores in (("held out", held_out), ("tuned", tuned)):
                right, flagged, overlaps = tally(examples, scores, file, threshold)
                figures = f"{right}/{flagged} right, recall {right / (overlaps or 1):.2f}"
                print(f"  {Path(file).name}, {title}: {figures}")


if __name__ == "__main__":
    main(sys.argv[1:])
