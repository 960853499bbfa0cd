from collections.abc import Iterator

from rules.analysis.conventions.guides import find_guides
from rules.analysis.prompts.text import lines_matching, sentences, unquoted
from rules.checks.examples import agent
from rules.formats.markdown import Markdown
from rules.formats.patterns import late
from rules.hosts.registry import runtimes
from rules.model.definition import Kind
from rules.model.finding import Hit, Severity, subjects
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import series

HOSTS = {host.short_title: host.id for host in runtimes()}
CUES = [late(name.lower()) for name in HOSTS]
CLAIM = late(
    r"\b(?:skills?|plugins?)\b[^|:]{0,80}?\b(?:(?:works?|runs?|tested|verified|validated|supported)"
    r"(?: \w+ly)? (?:with|in|on|across|against)|compatible with|supports?)\b"
    r"|^\W*supported (?:runtimes|hosts)\W*:"
    r"|^\W*(?P<bare>works with|tested (?:with|on)|compatible with|(?:multi|cross)-\w+ support)"
)
HEDGE = late(
    r"\b(?:not|never|untested|should|must|may|might|if|when|ensure|make sure|check|verify|only)\b"
    r"|n't|\[ \]|\?"
)
SKILL = {".agents/skills/release/SKILL.md": agent("release", "Use to cut a release.")}


@rule(
    "convention-unverified-runtime",
    Severity.NOTICE,
    reach=Reach.TREE,
    what="An instructions file says that the skills work on a host for which no run is recorded.",
    why="A skill that loads may still never be chosen, or be followed badly. The claim stands once "
    "any skill in the repository has a current, passing run on that host.",
    bad=SKILL | {"AGENTS.md": "Our skills work with Codex.\n"},
    good=SKILL | {"AGENTS.md": "Our skills are written for Codex, and not yet tested there.\n"},
)
def check(view: View) -> Iterator[Hit]:
    for guide in view.fact(find_guides).values():
        for line, names in guide.page.derive(_claims):
            bare = [name for name in names if HOSTS[name] in view.fact(_unverified)]
            if bare:
                message = f"This claims support for {series(bare)}, but no skill has a current "
                message += "recorded run there. Record one with `reaudit eval`, or say that it is "
                yield Hit(guide.path, line, line, message + "untested.", subjects(bare))
                break


def _claims(page: Markdown) -> tuple[tuple[int, tuple[str, ...]], ...]:
    found = []
    for line in lines_matching(page, CUES, page.folded):
        text = unquoted(line.text).lower()
        for sentence in (text[start:end] for start, end in sentences(text)):
            if (claim := CLAIM.search(sentence)) and not HEDGE.search(sentence):
                rest = sentence[claim.end() :][:120]
                names = tuple(name for name in HOSTS if name.lower() in rest)
                # With no subject, a claim about one host is more likely about some product.
                if len(names) > bool(claim["bare"]):
                    found.append((line.number, names))
    return tuple(found)


def _unverified(view: View) -> set[str]:
    from rules.evals.results.evidence import skill_evidence  # late: few guides make a claim

    paths = {skill.path for skill in view.sound(Kind.SKILL)}
    runs = (run for path in paths for run in skill_evidence(view, path).runtimes.items())
    return set(HOSTS.values()) - {host for host, run in runs if run.passed} if paths else set()
