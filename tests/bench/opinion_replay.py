"""Estimate the second opinion's quality on labelled pairs, with no provider's service.

python -m tests.bench.opinion_replay record FILE... > requests.jsonl
python -m tests.bench.opinion_replay replay FILE... --answers answers.jsonl

Both run `reaudit check --second-opinion` against a loopback server, on a seeded draw from each
FILE (see `labelled.py`). Between them, a model that has not seen the labels answers each request's
`system` and `user`, as a line {"id": the request's, "answer": its reply}.
"""

import argparse
import json
import os
import random
import tempfile
from pathlib import Path
from unittest.mock import patch

from rules.opinion.questions import PAIR, Question
from tests.bench.labelled import read_pairs
from tests.support.adviser import serve_adviser
from tests.support.files import cli, write

PAIRS = 150
NO_CAP = {f"REAUDIT_OPINION_{what}_PER_DAY": "1000000000" for what in ("CALLS", "TOKENS")}


def draw(files):
    rng = random.Random(0)
    return [pair for file in files for pair in rng.sample(read_pairs(file), PAIRS // len(files))]


def laid_out(pair):
    place = "skills/{}/SKILL.md" if pair.kind == "skill" else "agents/{}.md"
    text = '---\nname: "{}"\ndescription: {}\n---\nDo the task.\n'
    return {
        f".claude/{place.format(name)}": text.format(name, json.dumps(said, ensure_ascii=False))
        for name, said in (pair.a, pair.b)
    }


def opinions(pairs, answer):
    """What the product says of each pair, in a project of its own. `answer` plays the model."""

    def reply(body):
        question = Question(*(message["content"] for message in body["messages"]))
        return answer(question) if question.instructions == PAIR else ""

    with tempfile.TemporaryDirectory() as scratch, serve_adviser(answer=reply) as model:
        settings = model.env | NO_CAP | {"XDG_CACHE_HOME": scratch, "GITHUB_REF": ""}
        flags = "--no-user", "--host=claude-code", "--second-opinion", "--format=json"
        with patch.dict(os.environ, settings):
            for number, pair in enumerate(pairs):
                project = write(Path(scratch, str(number)), laid_out(pair))
                yield cli("check", project, *flags).json["second_opinion"]["definitions"]


def id_of(question):
    return question.digest[:16]


def record(pairs):
    asked = set()
    list(opinions(pairs, lambda question: asked.add(question) or ""))
    for question in sorted(asked, key=id_of):  # so that their order tells nothing
        request = {"id": id_of(question), "system": question.instructions, "user": question.content}
        print(json.dumps(request))


def replay(pairs, file):
    rows = [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
    answers, asked = {row["id"]: row["answer"] for row in rows}, []

    def answer(question):
        asked.append(id_of(question))
        given = answers.get(asked[-1], "")
        return given if isinstance(given, str) else json.dumps(given)

    flagged = [
        pair
        for pair, definitions in zip(pairs, opinions(pairs, answer), strict=True)
        if any(each["overlaps"] for each in definitions)
    ]
    right, overlaps = (sum(pair.overlaps for pair in some) for some in (flagged, pairs))
    print(f"{len(pairs)} pairs, {len(asked)} asked about, {len({*asked} - {*answers})} unanswered")
    print(f"precision {right}/{len(flagged)}, recall {right}/{overlaps}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["record", "replay"])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--answers", type=Path)
    args = parser.parse_args()
    if args.step == "record":
        record(draw(args.files))
    elif args.answers:
        replay(draw(args.files), args.answers)
    else:
        parser.error("replay needs --answers")


if __name__ == "__main__":
    main()
