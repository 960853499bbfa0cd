"""Split a description into what it claims and what it disclaims."""

import re

from rules.formats.patterns import late

# Routing is decided by a description's opening, and a limit keeps every later step cheap.
LONGEST = 1500
EXAMPLE = late(r"<(example|commentary)>.*?(?:</\1>|\Z)", re.S | re.I)
EXAMPLES = late(r"\bExamples?:\s*(?:-\s*)?(?:(?:Context|user):.*)?\Z", re.S)
# It starts with the space and looks back from there, which is several times quicker.
SENTENCE_END = late(
    r"\s(?:(?<=[.!?;]\s)(?<!e\.g\.\s)(?<!i\.e\.\s)\s*|(?<=[.!?][\"']\s)\s*(?=[A-Z])"
    r"|(?<=\n)(?:\s*\n|\s*(?=[-*] )))"
)
REFUSAL = late(
    r"\b(?:(?:do not|don't|never|not to be|(?:should|must) not be|not) "
    r"(?:use[d]?|invoke[d]?|trigger(?:ed)?|call|intended|meant|suitable|for|when)"
    r"|(?:does not|doesn't|will not|won't) (?:handle|cover|do|apply|review|write|touch)"
    r"|except|excluding|excludes|unless|out of scope|skip (?:for|when|if))\b"
    r"|(?:^|(?<=, ))(?:but )?"
    r"(?:not(?! just| only)|never|does not|doesn't|avoid for|leaves?(?= .* to ))\b",
    re.I,
)
REDIRECT = late(r"^for\b.*\b(?:use|see|prefer)\b|\b(?:use|see|prefer)\b.*\binstead\b(?! of)", re.I)
# A refusal has one of these, which are far quicker to look for.
REFUSAL_HINTS = ("not", "n't", "never", "exc", "unless", "scope", "skip", "avoid", "leave")


def without_examples(description: str) -> str:
    # A plain YAML value keeps `\n` as two characters.
    text = description[: LONGEST * 10].replace("\\n", "\n").replace("\u2019", "'")
    rest = (EXAMPLE.sub(" ", text) if "<" in text else text).rstrip()
    return (EXAMPLES.sub("", rest) if "Example" in rest else rest).strip() or text


def split_claims(description: str) -> tuple[list[str], list[str]]:
    """The sentences that invite requests, and the clauses that turn some away."""
    text = without_examples(description)
    if len(text) > LONGEST:
        # A boundary is usually added at the end.
        text = f"{text[: LONGEST - 300]}. {text[-300:]}"
    claims: list[str] = []
    refusals = []
    for part in SENTENCE_END.split(text):
        sentence = " ".join(part.split())
        folded = sentence.casefold()
        may_redirect = claims and (folded.startswith("for") or "instead" in folded)
        may_refuse = any(map(folded.__contains__, REFUSAL_HINTS))
        if may_redirect and REDIRECT.search(sentence):
            refusals.append(sentence)
        elif may_refuse and (match := REFUSAL.search(sentence)):
            claims.append(sentence[: match.start()])
            refusals.append(sentence[match.start() :])
        else:
            claims.append(sentence)
    return list(filter(None, claims)), refusals
